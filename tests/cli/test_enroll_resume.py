"""An `enroll` that is cut short keeps its work, and `--resume` finishes it."""

import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import soundfile

from tests.enrolling import fail_on_call, press_ctrl_c, shorten_recipe
from tests.support import full_disk
from voiceclone_cli.enrollment import fit
from voiceclone_cli.tts.supertonic.voice_file import read_voice


def steps_taken(monkeypatch):
    steps, step = [], fit._stepped
    monkeypatch.setattr(fit, "_stepped", lambda *given: steps.append(given[2].step) or step(*given))
    return steps


def test_ctrl_c_keeps_a_voice_and_resume_ends_as_an_unbroken_run(enroll, tmp_path, monkeypatch):
    # A correction of pace would change the noise, and with it which step scores best.
    enroll = partial(enroll, "--keep-pace")
    enroll("-o", "unbroken.json")
    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 4, press_ctrl_c)
        run = enroll()
    assert run.code == 130
    assert "step 3 of 6" in run.err
    kept = read_voice(tmp_path / "ref.json").metadata
    assert (kept["steps"], kept["finished"]) == (2, False)  # the last that was checked

    assert "--resume" in enroll().err
    assert "differs in its settings" in enroll("--resume", "--seed", 1).err
    samples, rate = soundfile.read(tmp_path / "ref.wav")
    soundfile.write(tmp_path / "other.wav", samples[rate:], rate)
    assert "its recordings" in enroll("--resume", "-o", "ref.json", ref="other.wav").err

    steps = steps_taken(monkeypatch)
    assert enroll("--resume").code == 0
    assert steps == [3, 4, 5]  # a seeded run that began again would end with the same bytes
    assert (tmp_path / "ref.json").read_bytes() == (tmp_path / "unbroken.json").read_bytes()
    assert not (tmp_path / "ref.json.checkpoint").exists()


@pytest.mark.slow
def test_resuming_is_exact_with_an_encoder_room_noise_and_threads(
    enroll, campplus, tmp_path, monkeypatch
):
    shorten_recipe(monkeypatch, models_the_room=True)
    enroll = partial(enroll, "--speaker-encoder", campplus, "--threads", 2, "--steps", 2)
    assert json.loads(enroll("-o", "unbroken.json", "--json").out)["best_step"] == 2
    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 2, press_ctrl_c)
        assert enroll().code == 130
    assert enroll("--resume").code == 0
    assert (tmp_path / "ref.json").read_bytes() == (tmp_path / "unbroken.json").read_bytes()


@pytest.mark.slow
def test_a_checkpoint_outlives_a_change_of_recipe(enroll, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 4, press_ctrl_c)
        enroll("--keep-pace")
    shorten_recipe(monkeypatch, views=1)
    steps = steps_taken(monkeypatch)
    result = json.loads(enroll("--keep-pace", "--resume", "--steps", 1, "--json").out)
    assert (steps, result["steps"], result["best_step"]) == ([], 3, 2)


@pytest.mark.slow
def test_a_checkpoint_of_format_1_goes_on_from_its_best_voice(cli, shared, tmp_path):
    release = shared / "released/e6ada09"
    with np.load(shutil.copy(release / "unfinished.json.checkpoint", tmp_path)) as arrays:
        best = arrays["best/style_ttl"]
    options = ("--resume", "--steps", 0, "--config", release / "twin.toml")
    assert cli("enroll", release / "ref.flac", "-o", "unfinished.json", *options).code == 0
    assert np.array_equal(read_voice(tmp_path / "unfinished.json")["style_ttl"], best)


def test_a_checkpoint_from_a_later_version_says_so(enroll, tmp_path):
    with (tmp_path / "ref.json.checkpoint").open("wb") as file:
        np.savez(file, header=np.frombuffer(b'{"format": 5}', np.uint8))
    assert "Upgrade voiceclone" in enroll("--resume").err


def test_a_damaged_checkpoint_gets_the_remedy(enroll, tmp_path):
    (tmp_path / "ref.json.checkpoint").write_bytes(b"PK\x03\x04 and no more")
    run = enroll("--resume")
    assert run.code == 2
    assert "not a whole checkpoint" in run.err
    assert enroll("--force", "--steps", 0).code == 0


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_good_voice(
    enroll, tmp_path, monkeypatch
):
    fail_on_call(monkeypatch, fit, "total_loss", 4, lambda loss: replace(loss, value=np.nan))
    run = enroll("--keep-pace")
    assert run.code == 1
    assert "non-finite" in run.err
    metadata = read_voice(tmp_path / "ref.json").metadata
    assert (metadata["steps"], metadata["finished"]) == (2, False)


@pytest.mark.slow
def test_a_full_disk_loses_neither_the_earlier_voice_nor_the_run(enroll, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 2, press_ctrl_c)
        enroll()
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for flag in ("--resume", "--force"):
        with full_disk(10_000):
            run = enroll(flag)
        assert run.code == 1
        assert "Free some space" in run.err
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier
    assert enroll("--resume").code == 0
