import numpy as np
import pytest

from tests.singing import hertz_of, melody, sung
from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.melody import track_melody, warn_of_notes_out_of_range
from voiceclone_cli.audio.features.mel import OPENVPI
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound


def tracked(sound):
    times = OPENVPI.times(int(sound.seconds * 44_100 / 512))
    f0 = track_melody(sound, times, threads=1)
    warn_of_notes_out_of_range(sound, times, f0, "take.wav", threads=1)
    return times, f0


@pytest.mark.parametrize("note", [40, 57, 76])
def test_vibrato_is_followed_within_a_cent_or_two(note):
    times, f0 = tracked(sung([note], seconds=1, vibrato=0.5))
    truth = hertz_of(melody([note], 16_000, 1, 0.5))[(16_000 * times).astype(int)]
    assert np.median(np.abs(1200 * np.log2((f0 / truth)[5:-5]))) < 1.5


@pytest.mark.parametrize("vowel", "aiu")
@pytest.mark.parametrize("note", [85, 86, 91, 95])
def test_a_leap_to_the_sixth_octave_is_tracked(vowel, note, caplog):
    times, f0 = tracked(sung([57, 59, note, 57], vowel, seconds=0.4))
    np.testing.assert_allclose(f0[np.abs(times - 1) < 0.14], hertz_of(note), rtol=0.03)
    assert not caplog.text


@pytest.mark.parametrize("seconds", [0.05, 0.5])
def test_a_whistle_in_speech_is_not(seconds, caplog):
    speech = read_audio(SAMPLES / "ref.wav").at(16_000).samples[:48_000]
    whistle = 0.1 * np.sin(2 * np.pi * 1500 * np.arange(16_000 * seconds) / 16_000)
    _, f0 = tracked(Sound(np.concatenate([speech[:24_000], whistle, speech[24_000:]]), 16_000))
    assert 100 < f0.max() < 600
    assert not caplog.text


@pytest.mark.parametrize(("note", "name"), [(23, "B0"), (28, "E1"), (100, "E7")])
def test_a_note_out_of_range_is_named_with_the_range(note, name, caplog):
    tracked(sung([45, note, 45], seconds=0.6, vibrato=0.1))
    assert f"({name})" in caplog.text
    assert "from 47 to 2093 Hz" in caplog.text
