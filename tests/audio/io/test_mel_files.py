import numpy as np
import pytest

from tests.nsf_support import checkpoint_bytes, toy_input
from tests.support import SAMPLES
from voiceclone_cli.audio.features.frames import frame
from voiceclone_cli.audio.features.mel import OPENVPI, filterbank, hann
from voiceclone_cli.audio.io.mel_files import read_mel
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError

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
    with pytest.raises(InputError, match=r"128 x 128.*time_axis"):
        read(square[None])
    np.testing.assert_array_equal(read(square, time_axis="first")[0].features, square)
    np.testing.assert_array_equal(read(square, time_axis="last")[0].features, square.T)


@pytest.fixture(scope="module", params=[1, 0.1])
def spectra(request):
    """Mels of magnitude and of power, of speech at two levels."""
    samples = request.param * read_audio(SAMPLES / "ref.wav").at(44_100).samples
    magnitudes = np.abs(np.fft.rfft(frame(samples, 2048, 512)[0] * hann(2048)))
    return magnitudes @ filterbank(OPENVPI), magnitudes**2 @ filterbank(OPENVPI)


CONVERTED = {
    "natural": lambda mel: np.log(mel.clip(1e-5)),
    "no logarithm": lambda mel: mel,
    "log10": lambda mel: np.log10(mel.clip(1e-5)),
    "log10 with a lower floor": lambda mel: np.log10(mel.clip(1e-10)),
}
REFUSED = {
    "of power, not": lambda power: np.log(power.clip(1e-10)),
    "lacks its logarithm": lambda power: power,
    "log10, of magnitude or of power": lambda power: np.log10(power.clip(1e-10)),
    "decibels": lambda power: 10 * np.log10(power.clip(1e-10)),
}


@pytest.mark.parametrize("scale", CONVERTED)
def test_a_scale_that_is_sure_is_converted(read, spectra, scale):
    [segment] = read(CONVERTED[scale](spectra[0]))
    np.testing.assert_allclose(segment.features, CONVERTED["natural"](spectra[0]), atol=1e-5)


@pytest.mark.parametrize("cause", REFUSED)
def test_a_mel_of_power_is_refused(read, spectra, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSED[cause](spectra[1]))


def test_a_base_in_doubt_must_be_given(read):
    natural = np.maximum(MEL, -11)
    with pytest.raises(InputError, match="mel_base='10'"):
        read(log10 := natural / np.log(10))
    np.testing.assert_allclose(read(log10, base="10")[0].features, natural, 1e-6)
    np.testing.assert_allclose(read(log10, base="e")[0].features, log10, 1e-6)


FAULTS = {
    r"\[6, 80\].*128 mel bins": MEL[:, :80],
    r"\[128\].*128 mel bins": MEL[0],
    "a batch": np.stack([MEL, MEL]),
    "no frames": MEL[:0],
    "first in frame 2": np.where(np.arange(6)[:, None] == 2, -np.inf, MEL),
    "NaN": MEL * np.nan,
    "too loud": 4 * MEL + 20,
    "real numbers": MEL * 1j,
    "named 'mel'": {"spectrogram": MEL, "f0": F0},
    "offset": checkpoint_bytes([{"offset": 1e9, "mel": MEL}]),
    "limit is 60": checkpoint_bytes([{"offset": 3600, "mel": MEL}]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(read, message):
    with pytest.raises(InputError, match=message):
        read(FAULTS[message])
