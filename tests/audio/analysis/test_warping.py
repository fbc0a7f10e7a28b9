import numpy as np
import pytest
import soxr

from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.warping import HOP, warp
from voiceclone_cli.audio.io.reading import read_audio


@pytest.fixture(scope="module")
def speech():
    return read_audio(SAMPLES / "ref.wav").at(16_000).samples


def test_a_slower_lower_noisier_reading_with_a_pause_in_it_is_followed(speech, rng):
    slower, middle, pause = soxr.resample(speech, 16_000, 17_600), 300, 40
    recording = np.insert(slower, middle * HOP, np.zeros(pause * HOP))
    recording += 0.02 * speech.std() * rng.standard_normal(len(recording), np.float32)

    path, costs = warp(speech, recording)
    frames = np.arange(len(path))
    true = (frames - np.clip(frames - middle, 0, pause)) / 1.1
    assert np.percentile(np.abs(path - true), 85) < 2
    assert costs.mean() < warp(speech[::-1], recording).costs.mean() - 0.2


def test_a_reading_that_is_far_too_long_has_no_path(speech):
    assert warp(speech, speech[: len(speech) // 6]) is None
