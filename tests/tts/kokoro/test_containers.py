import io

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save

from tests.models import model_for_voice, opened
from tests.nsf_support import checkpoint_bytes
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.formats.arrays import npy_bytes, npz_bytes
from voiceclone_cli.formats.torch_writer import torch_bytes
from voiceclone_cli.speech.voices import voice_file
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.voice_files import read_voice, read_voices

STYLE = mean_voice()["style"]
THEIRS = STYLE[:, None]


def npz(*unnamed, **named):
    np.savez(content := io.BytesIO(), *unnamed, **named)
    return content.getvalue()


CONTAINERS = {
    "pt": torch_bytes(THEIRS),
    "npy": npy_bytes(THEIRS),
    "npy, float64 and flat rows": npy_bytes(STYLE.astype(float)),
    "npz, unnamed": npz(THEIRS),
    "a pack of one": npz(af_me=THEIRS),
    "safetensors": save({"voice": THEIRS}),
    "raw, 512 rows": np.concatenate([STYLE, STYLE[:2]]).tobytes(),
}


@pytest.fixture
def kokoro(tmp_path_factory):
    """Presets need no network."""
    folder = tmp_path_factory.mktemp("kokoro")
    (folder / "tokenizer.json").write_text('{"model": {"vocab": {}}}')
    return opened(folder / "tokenizer.json")


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_numbers_whatever_its_name(tmp_path, container):
    (path := tmp_path / "voice.json").write_bytes(CONTAINERS[container])
    np.testing.assert_array_equal(read_voice(path)["style"], STYLE, strict=True)
    assert model_for_voice(path, load_config()) == "kokoro"


@settings(max_examples=20)
@given(
    names=st.sets(st.text("abé声 _-.", min_size=1, max_size=9), min_size=2, max_size=3),
    dtype=st.sampled_from(["<f2", "<f4", "<f8"]),
    rows=st.sampled_from([510, 511, 512]),
    write=st.sampled_from([npz_bytes, save, checkpoint_bytes]),
)
def test_a_pack_gives_each_name_its_own_numbers(tmp_path_factory, names, dtype, rows, write):
    rng = np.random.default_rng(0)
    pack = {name: rng.standard_normal((rows, 1, 256)).astype(dtype) for name in sorted(names)}
    (path := tmp_path_factory.getbasetemp() / "pack").write_bytes(write(pack))
    voices = read_voices(path)
    assert voices.keys() == names
    for name, array in pack.items():
        assert np.array_equal(voices[name]["style"], array[:510, 0].astype(np.float32))


def test_bfloat16_is_widened(tmp_path):
    narrow = THEIRS.astype(ml_dtypes.bfloat16)
    (path := tmp_path / "af.safetensors").write_bytes(save({"voice": narrow}))
    np.testing.assert_array_equal(read_voice(path)["style"], narrow[:, 0].astype("f"), strict=True)


def test_a_larger_pack_lists_its_names_and_serves_as_presets(tmp_path, kokoro):
    (path := tmp_path / "voices.bin").write_bytes(npz(ann=THEIRS, bo=2 * THEIRS))
    with pytest.raises(InputError, match=r"2 voices: ann, bo.*presets="):
        read_voice(path)
    assert np.array_equal(read_presets(kokoro, path)["bo"]["style"], 2 * STYLE)


def test_a_folder_of_presets_may_mix_containers_without_a_warning(tmp_path, kokoro, caplog):
    files = {
        "a.pt": "pt",
        "b.npy": "npy",
        "c.safetensors": "safetensors",
        "af.bin": "raw, 512 rows",
    }
    for name, container in files.items():
        (tmp_path / name).write_bytes(CONTAINERS[container])
    (tmp_path / "voices.bin").write_bytes(npz(d=THEIRS, e=THEIRS))
    assert sorted(read_presets(kokoro, tmp_path)) == ["a", "af", "b", "c", "d", "e"]
    assert not caplog.records


def test_an_unrelated_json_does_not_hide_the_voice(tmp_path):
    (tmp_path / "ref.json").write_text('{"transcript": "Hello."}')
    (tmp_path / "ref.bin").write_bytes(STYLE.tobytes())
    assert voice_file(tmp_path / "ref") == tmp_path / "ref.bin"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy_bytes(STYLE[0]), r"float32 \[256\]"),  # such as a speaker embedding
        (npy_bytes(STYLE.T), r"\[256, 510\]"),
        (npy_bytes(THEIRS.astype(int)), "int64"),
        (npy_bytes(THEIRS.astype(float) * 1e300), "not a finite"),
        (npz(), "holds no voice"),
        (npz(ann=THEIRS, bo=STYLE[0]), "'bo' holds"),
        (npz(**{"ann\x1b[2J": THEIRS}), "visible characters"),
        (save({str(number): STYLE[0, :1] for number in range(257)}), "limit is 256"),
        (CONTAINERS["pt"][:-40], "damaged"),
        (CONTAINERS["safetensors"][:-40], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_arrays_are_explained(tmp_path, content, message):
    (tmp_path / "voice.pt").write_bytes(content)
    with pytest.raises(InputError, match=rf"voice\.pt.*{message}"):
        read_voice(tmp_path / "voice.pt")
