import numpy as np
import pytest

from tests.nsf_support import checkpoint_bytes, toy_input
from voiceclone_cli.audio.features.mel import OPENVPI
from voiceclone_cli.audio.io.mel_files import read_mel
from voiceclone_cli.errors import InputError

MEL, F0 = toy_input(6)
MEL = MEL.astype(np.float16).astype(np.float32)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        with (tmp_path / "mel").open("wb") as file:
            if isinstance(content, bytes):
                file.write(content)
            elif isinstance(content, dict):
                np.savez_compressed(file, **content)
            else:
                np.save(file, content)
        return read_mel(tmp_path / "mel", OPENVPI, **options)

    return read


LAYOUTS = {
    "time first": MEL,
    "time last": MEL.T,
    "onnx": MEL[None].astype(np.float16),
    "pytorch": MEL.T[None, None].astype(np.float64),
    "npz": {"mel": MEL, "pe": "parselmouth"},
    "unnamed npz": {"arr_0": MEL},
    "hifisampler": {"mel_origin": np.repeat(MEL, 4, axis=0).T},
    "tensor": checkpoint_bytes(MEL.T[None]),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_layouts(read, kind, caplog):
    [segment] = read(LAYOUTS[kind])
    np.testing.assert_array_equal(segment.features, MEL)
    assert segment.f0 is None
    assert not caplog.text


def test_one_frame(read):
    for array in (MEL[:1], MEL[:1].T, MEL[None, :1], MEL[:1].T[None]):
        np.testing.assert_array_equal(read(array)[0].features, MEL[:1])


def test_diffsinger_segments_come_in_order_of_time(read):
    square, f0 = toy_input(128)
    late = {"offset": 2.0, "mel": square[None], "f0": f0[None]}
    first, second = read(
        checkpoint_bytes([late, {"offset": 0.5, "mel": MEL[None], "f0": F0[None]}])
    )
    assert (first.start, second.start) == (22_050, 88_200)
    np.testing.assert_array_equal(first.f0, F0)
    np.testing.assert_array_equal(second.features, square)


def test_a_square_mel_needs_its_time_axis(read):
    square, _ = toy_input(128)
    with pytest.raises(InputError, match=r"128 x 128.*--time-axis"):
        read(square[None])
    np.testing.assert_array_equal(read(square, time_axis="first")[0].features, square)
    np.testing.assert_array_equal(read(square, time_axis="last")[0].features, square.T)


def test_a_log10_mel_is_suspected_until_its_base_is_given(read, caplog):
    natural = np.maximum(MEL, np.log(1e-5))
    np.testing.assert_allclose(read(natural / 2.302585, base="10")[0].features, natural, 1e-6)
    read(natural / 2.302585, base="e")
    assert not caplog.text
    read(natural / 2.302585)
    assert "--mel-base 10" in caplog.text


@pytest.mark.parametrize(("mel", "doubt"), [(8.7 * MEL, "decibels"), (np.exp(MEL), "logarithm")])
def test_other_scales_are_suspected(read, caplog, mel, doubt):
    read(mel)
    assert doubt in caplog.text


FAULTS = {
    r"\[6, 80\].*128 mel bins": MEL[:, :80],
    r"\[128\].*128 mel bins": MEL[0],
    "a batch": np.stack([MEL, MEL]),
    "no frames": MEL[:0],
    "first in frame 2": np.where(np.arange(6)[:, None] == 2, -np.inf, MEL),
    "NaN": MEL * np.nan,
    "too loud": MEL + 100,
    "real numbers": MEL * 1j,
    "named 'mel'": {"spectrogram": MEL, "f0": F0},
    "offset": checkpoint_bytes([{"offset": 1e9, "mel": MEL}]),
    "limit is 60": checkpoint_bytes([{"offset": 3600, "mel": MEL}]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(read, message):
    with pytest.raises(InputError, match=message):
        read(FAULTS[message])
