import numpy as np
import pytest
from scipy.signal import lfilter

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.enrollment.losses.treble import Treble, treble_of


def bursts(rng, rate):
    """White noise that comes and goes, as speech does."""
    return (rng.standard_normal(rate) * (np.arange(rate) // 4000 % 2)).astype(np.float32)


def test_a_recording_has_no_treble_if_its_rate_or_a_codec_cut_it_off(rng):
    narrow = Sound(bursts(rng, 16_000), 16_000)
    assert treble_of(narrow) is None
    assert treble_of(narrow.at(48_000)) is None
    assert treble_of(Sound(bursts(rng, 48_000), 48_000)) == pytest.approx(0, abs=0.2)


def test_a_long_faint_hiss_before_the_speech_does_not_count(rng):
    dull = lfilter([1, 1, 1], 1, bursts(rng, 48_000)).astype(np.float32)
    hiss = 1e-3 * rng.standard_normal(62 * 48_000, np.float32)
    alone, after = (
        treble_of(Sound(x, 48_000)) for x in (dull, np.concatenate([hiss, *[dull] * 9]))
    )
    assert after == pytest.approx(alone, abs=0.2)


def test_descending_it_brightens_a_dull_voice(rng):
    loss = Treble(treble_of(Sound(bursts(rng, 48_000), 48_000)), 24_000)
    white = bursts(rng, 24_000)
    dull = lfilter([1, 1], 1, white)
    value, gradient = loss(dull)
    assert value > 50 * loss(white)[0]
    assert gradient @ lfilter([1, -1], 1, white) < 0
