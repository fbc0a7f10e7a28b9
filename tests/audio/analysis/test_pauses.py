import numpy as np
import pytest

from voiceclone_cli.audio.analysis.pauses import split_at_pauses, without_long_pauses
from voiceclone_cli.audio.sound import Sound

RATE = 16_000


def bursts(rng, *seconds):
    """Noise and near silence in turn."""
    levels = np.repeat(np.resize([0.1, 1e-4], len(seconds)), (np.array(seconds) * RATE).astype(int))
    return Sound((levels * rng.standard_normal(len(levels))).astype(np.float32), RATE)


def test_long_pauses_are_shortened_and_no_speech_is_lost(rng):
    sound = bursts(rng, 1, 2.5, 1, 0.1, 1)
    kept = without_long_pauses(sound)
    assert len(kept) / RATE == pytest.approx(3.35, abs=0.1)
    assert np.sum(kept**2) == pytest.approx(np.sum(sound.samples**2), rel=0.01)


def test_stretches_are_cut_in_the_pauses_and_join_to_the_whole(rng):
    sound = bursts(rng, 5, 0.3, 6, 0.3, 4, 0.3, 7)
    stretches = split_at_pauses(sound, 8)
    assert np.array_equal(np.concatenate(stretches), sound.samples)
    assert max(map(len, stretches)) <= 8 * RATE
    assert all(np.abs(stretch[:100]).max() < 1e-3 for stretch in stretches[1:])
