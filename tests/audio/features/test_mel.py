import numpy as np
import pytest
import soundfile

from voiceclone_cli.audio.features.f0 import f0_at, fill_unvoiced
from voiceclone_cli.audio.features.mel import OPENVPI, band_edges, filterbank, log_mel


def test_mel_and_filling_match_upstream(shared):
    folder = shared / "oracles" / "nsf-hifigan" / "mel"
    expected = np.load(folder / "speech.npz")
    samples, _ = soundfile.read(folder / "speech.wav", dtype="float32")
    np.testing.assert_allclose(filterbank(OPENVPI).T, expected["mel_basis"], 0, 1e-8)
    np.testing.assert_allclose(log_mel(samples), expected["mel"], 0, 2e-3)
    np.testing.assert_allclose(fill_unvoiced(expected["f0_raw"]), expected["f0_interp"], 1e-5)


@pytest.mark.parametrize("length", [512, 1023, 1024, 300_000])
def test_silence_gives_the_floor_for_every_whole_hop(length):
    np.testing.assert_allclose(
        log_mel(np.zeros(length)), np.full((length // 512, 128), np.log(1e-5))
    )


@pytest.mark.parametrize("band", [5, 60, 127])
def test_a_tone_peaks_in_its_band(band):
    tone = np.sin(2 * np.pi * band_edges(OPENVPI)[band + 1] * np.arange(8192) / 44_100)
    assert log_mel(tone)[8].argmax() == band


def test_unvoiced_frames_are_bridged_evenly_in_pitch():
    np.testing.assert_allclose(
        fill_unvoiced(np.array([0, 100, 0, 400, 0])), [100, 100, 200, 400, 400]
    )
    assert not fill_unvoiced(np.zeros(3)).any()


def test_resampling_does_not_glide_to_zero():
    track = f0_at(np.array([0.5, 1.4, 1.6]), np.arange(3), np.array([100.0, 400, 0]))
    np.testing.assert_allclose(track, [200, 400, 0])
