import kaldi_native_fbank as kaldi
import numpy as np
import pytest

from tests.support import SAMPLES, assert_pullback
from voiceclone_cli.audio.features.fbank import FLOOR, fbank, log_mel_energies
from voiceclone_cli.audio.io.reading import read_audio

pytestmark = pytest.mark.parametrize("front_end", ["3d-speaker", "wespeaker"])


def kaldi_energies(x, front_end):
    window, scale = {"3d-speaker": ("povey", 1), "wespeaker": ("hamming", 32768)}[front_end]
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, window
    options.mel_opts.num_bins = 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(16000, (scale * x).tolist())
    bank.input_finished()
    return np.stack([bank.get_frame(index) for index in range(bank.num_frames_ready)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_speech_with_digital_silence_matches_kaldi(front_end, dtype):
    x = read_audio(SAMPLES / "ref.wav").at(16000).samples.astype(dtype)
    expected = kaldi_energies(x, front_end)
    # 80 dB under a frame's peak, Kaldi's own float32 rounding can pass 1e-3. It shows as a
    # disagreement with itself at another gain, which those few bins are allowed on top.
    faint = expected < expected.max(axis=1, keepdims=True) - np.log(1e8)
    louder = kaldi_energies(1.3 * x, front_end) - 2 * np.log(1.3)
    rounding = np.abs(louder - expected)[expected > np.log(FLOOR) + 0.01].max()
    assert rounding < 5e-3
    assert np.all(np.abs(log_mel_energies(x, front_end)[0] - expected) < 1e-3 + faint * rounding)

    features, pullback = fbank(x, front_end)
    assert features.dtype == pullback(features).dtype == dtype


@pytest.mark.parametrize("speaker", ["1998", "2414", "3005"])
def test_real_speech_matches_kaldi_in_every_bin(shared, front_end, speaker):
    x = read_audio(min((shared / "speech" / speaker).iterdir())).samples
    expected = kaldi_energies(x, front_end)
    assert np.abs(log_mel_energies(x, front_end)[0] - expected).max() < 1e-3
    assert np.abs(fbank(x, front_end)[0] - (expected - expected.mean(0))).max() < 1e-3


def test_noise_matches_kaldi_in_every_bin(rng, front_end):
    x = 0.1 * rng.standard_normal(8000, np.float32)
    expected = kaldi_energies(x, front_end)
    assert np.abs(fbank(x, front_end)[0] - (expected - expected.mean(0))).max() < 1e-3


@pytest.mark.parametrize("op", [fbank, log_mel_energies])
def test_the_pullback(rng, front_end, op):
    x = 0.1 * rng.standard_normal(1111)
    assert_pullback(lambda x: op(x, front_end)[0], x, op(x, front_end)[1], step=1e-7)


def test_the_floor_stops_the_gradient(rng, front_end):
    energies, pullback = log_mel_energies(1e-12 * rng.standard_normal(800), front_end)
    assert not pullback(np.ones_like(energies)).any()
