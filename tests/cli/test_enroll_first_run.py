"""What a stranger's first run may meet: unseen weights, and a poor recording."""

import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.enrolling import names_in, reference_of
from tests.sounds import RATE, speech_of_person, tune
from tests.support import SAMPLES
from voiceclone_cli.audio.stretch import Stretch
from voiceclone_cli.graph.rules.rule import RULES
from voiceclone_cli.ops import activations
from voiceclone_cli.tts.supertonic import differentiable
from voiceclone_cli.tts.supertonic.flow import Estimator

pytestmark = pytest.mark.slow


@pytest.fixture
def unverified(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.mark.parametrize(
    ("forward", "backward", "fault"), [(1.1, 1, "onnxruntime"), (1, 1.1, "central differences")]
)
def test_a_wrong_rewrite_is_left_for_the_plain_path(
    enroll, tmp_path, monkeypatch, unverified, forward, backward, fault
):
    class Wrong(Estimator):
        def step(self, *arguments):
            latent, pullback = super().step(*arguments)
            return forward * latent, lambda grad: pullback(backward * grad)

    monkeypatch.setattr(differentiable, "optimized_estimator", Wrong)
    result = json.loads(enroll("--steps", 1, "--json").out)
    [warning] = result["warnings"]
    assert "plain path" in warning
    assert fault in warning

    config = tmp_path / "quick.toml"
    config.write_text("optimize = false\n" + config.read_text())
    assert json.loads(enroll("--steps", 1, "--json", "--force").out)["after"] == result["after"]


def test_a_gradient_that_is_wrong_on_both_paths_stops_the_run(
    enroll, tmp_path, monkeypatch, unverified
):
    def without_the_shared_part(x, *, axis=-1):
        y, _ = activations.softmax(x, axis=axis)
        return y, lambda grad: grad * y

    wrong = replace(RULES["Softmax"], function=without_the_shared_part)
    monkeypatch.setitem(RULES, "Softmax", wrong)
    run = enroll()
    assert (run.code, names_in(tmp_path)) == (1, set())
    assert "central differences" in run.err


def test_a_run_estimates_its_time_and_ends_with_a_command_that_works(enroll, cli):
    run = enroll("-o", "my voice.json")
    assert len(re.findall("will take about", run.err)) == 1
    assert run.out.startswith("Wrote")
    next_, program, *arguments = shlex.split(run.out.splitlines()[-1])
    assert (next_, program, cli(*arguments).code) == ("Next:", "voiceclone", 0)


def test_a_run_that_gains_nothing_says_so_first(enroll, tmp_path):
    config = tmp_path / "quick.toml"
    config.write_text(config.read_text().replace("2e-4", "0"))
    assert enroll("--steps", 1).out.startswith("The voice is no better than it began")


def test_the_main_speaker_is_fitted_and_the_rest_is_named(enroll, shared):
    woman, man = (speech_of_person(shared, person) for person in (1998, 3005))
    parts = [tune(8), woman[0], man[0], woman[1], woman[2]]
    soundfile.write("talk.wav", np.concatenate(parts), RATE)
    run = enroll("--steps", 0, "--start", 2, "--json", ref="talk.wav")
    result = json.loads(run.out)
    speaker, music = result["warnings"]
    times = [int(second) for second in re.search(r"0:(\d\d)-0:(\d\d)", speaker).groups()]
    assert times == pytest.approx(np.cumsum([*map(len, parts)])[1:3] / RATE, abs=1.5)
    assert "more than one speaker" in speaker
    assert "music or noise is left out at 0:02-0:08" in music
    assert result["reference"]["pitch"] == pytest.approx(203, rel=0.04)


def test_a_stretch_is_cut_out_and_the_whole_files_transcript_is_not_used(enroll, tmp_path):
    samples, rate = soundfile.read("ref.wav")
    soundfile.write("cut.wav", samples[rate : round(5.5 * rate)], rate)
    (tmp_path / "ref.txt").write_text("The words of the whole file.")
    chosen = reference_of(tmp_path / "ref.wav", stretch=Stretch.between("0:01", 5.5))
    assert np.array_equal(chosen.sound.samples, reference_of(tmp_path / "cut.wav").sound.samples)
    assert chosen.clips[0].text is None
    assert Stretch.between("1:30", "1:02:03.5") == Stretch(90, 3723.5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--start", "1:75"), "not a time"),
        (("--end", "-3"), "not a time"),
        (("--start", "nan"), "not a time"),
        (("--start", "5", "--end", "0:04"), "not after"),
        (("--start", "1:30"), "lasts only 0:"),
        (("--end", "1"), "That stretch of ref.wav lasts 1.00 s"),
        ((SAMPLES / "ref.wav", "--end", "5"), "one recording"),
    ],
)
def test_a_bad_stretch_is_refused(enroll, flags, message):
    run = enroll(*flags)
    assert (run.code, message in run.err) == (2, True)
