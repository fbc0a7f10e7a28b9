import json

import numpy as np
import pytest

from tests.enrolling import write_clip
from tests.models import opened
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.enrollment.checkpoint import Checkpoint
from voiceclone_cli.enrollment.recordings import read_clips
from voiceclone_cli.enrollment.reference import samples_digest


def load(folder, clips, header, prefix):
    """A checkpoint of an earlier format, whose best style is all twos."""
    header["inputs"] |= {"model": "ours", "settings": "of the old recipe"}
    roles = {"start": 0, "voice": 1, "best": 2}
    arrays = {f"{prefix}{role}/style": np.full(2, n, np.float32) for role, n in roles.items()}
    content = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(path := folder / "old.npz", **{"0/best/style": np.zeros(2)} | arrays, header=content)
    inputs = {"recordings": "bytes", "model": "ours", "settings": "new"}
    return Checkpoint(path, inputs).load(clips, restart=False)


@pytest.mark.parametrize(("version", "prefix"), [(1, ""), (2, "1/"), (3, "1/")])
def test_an_earlier_format_goes_on_from_its_best_voice(tmp_path, version, prefix):
    write_clip(tmp_path / "ref.wav")
    clips = read_clips([tmp_path / "ref.wav"], 60)
    key = "bytes" if version == 3 else samples_digest(clips.clips)
    header = {"format": version, "stages": [{}, {}]}
    state = load(tmp_path, clips, header | {"inputs": {"recordings": key}}, prefix)
    assert (state.step, *state.voice["style"], *state.best["style"]) == (0, 2, 2, 2, 2)
    with pytest.raises(InputError, match="differs in its recordings"):
        load(tmp_path, clips, header | {"inputs": {"recordings": "others"}}, prefix)


def test_one_keyed_by_samples_of_several_clips_is_taken_though_they_are_chosen_anew(tmp_path):
    for name, start in (("a.wav", 0), ("b.wav", 2)):
        write_clip(tmp_path / name, start)
    clips = read_clips(sorted(tmp_path.glob("*.wav")), 60)
    header = {"format": 2, "stages": [{}], "inputs": {"recordings": "an equal share of each"}}
    assert load(tmp_path, clips, header, "0/").best["style"][0] == 2


def test_a_model_plays_by_the_settings_that_stored_checkpoints_name(tiny_kokoro, tiny_model):
    assert (opened(tiny_kokoro).playback, opened(tiny_model).playback) == ("1.0", "1.05 8 0")
