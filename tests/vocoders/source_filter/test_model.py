import numpy as np
import parselmouth
import pytest
from pystoi import stoi

from tests.singing import hertz_of, sung
from tests.support import SAMPLES
from voiceclone_cli.audio.features.f0 import f0_at, fill_unvoiced
from voiceclone_cli.audio.features.mel import FLOOR, OPENVPI, log_mel
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.vocoders.source_filter.model import SourceFilter

RATE = 44_100
MEL, F0 = (np.load(SAMPLES / name)[:260] for name in ("mel.npy", "f0.npy"))
RECORDING = read_audio(SAMPLES / "ref.wav")
vocoder = SourceFilter()


def praat_f0(wav):
    pitch = parselmouth.Sound(wav.astype(float), RATE).to_pitch_ac(0.01, 50, pitch_ceiling=900)
    return f0_at(OPENVPI.times(len(wav) // 512), pitch.xs(), pitch.selected_array["frequency"])


@pytest.mark.parametrize("f0", [F0, fill_unvoiced(F0)], ids=["with gaps", "filled"])
def test_speech_comes_back_intelligible_and_as_loud(f0):
    copy = Sound(vocoder(MEL, f0), RATE).at(16_000).samples
    original = RECORDING.at(16_000).samples[: len(copy)]
    assert stoi(original, copy, 16_000) >= 0.95
    assert copy.std() == pytest.approx(original.std(), rel=0.1)


@pytest.mark.parametrize("semitones", [-12, -4, 0, 4, 12])
def test_the_pitch_follows_f0_and_not_the_mel(semitones):
    f0 = F0 * 2 ** (semitones / 12)
    heard = praat_f0(vocoder(MEL, f0))
    # The f0 includes the faint ends of vowels, which Praat misses in the recording too.
    audible = (praat_f0(RECORDING.at(RATE).samples[: 512 * len(f0)]) > 0) & (f0 > 0)
    voiced = (heard > 0) & audible
    assert voiced.sum() > 0.85 * audible.sum()
    assert np.median(np.abs(1200 * np.log2(heard[voiced] / f0[voiced]))) < 25


def vowel(hertz):
    """Two seconds of harmonics under one formant, at 1200 Hz."""
    harmonics = hertz * np.arange(1, 8000 // hertz)
    levels = 0.05 / (1 + ((harmonics - 1200) / 400) ** 2)
    return levels @ np.sin(2 * np.pi * harmonics[:, None] * np.arange(2 * RATE) / RATE)


def test_a_shift_keeps_the_formant_and_drops_the_old_harmonics():
    mel = log_mel(vowel(200))
    wav = vocoder(mel, np.full(len(mel), 230))[RATE // 2 :][:RATE]
    power = np.abs(np.fft.rfft(wav * np.hanning(RATE))) ** 2  # bins of 1 Hz

    def near(frequencies):
        return sum(power[hertz - 5 : hertz + 6].sum() for hertz in frequencies)

    assert near(range(200, 1300, 200)) < 1e-3 * near(range(230, 1300, 230))
    assert power.argmax() == 1150


def test_a_step_in_f0_lands_on_its_frame():
    mel = log_mel(vowel(200))
    heard = praat_f0(vocoder(mel, np.where(np.arange(len(mel)) < 80, 200, 260)))
    np.testing.assert_allclose(heard[10:78], 200, rtol=0.01)
    np.testing.assert_allclose(heard[82:160], 260, rtol=0.01)


@pytest.mark.parametrize("hertz", [0, 1, 220, vocoder.max_f0])
def test_silence_stays_silent(hertz):
    assert np.abs(vocoder(np.full((20, 128), np.log(FLOOR)), np.full(20, hertz))).max() < 1e-3


@pytest.mark.parametrize("note", [33, 38, 79, 93])
def test_a_mel_of_a_very_low_or_high_note_is_sung_at_its_level(note):
    take = sung([note], vibrato=0).at(RATE).samples
    mel, hertz = log_mel(take), hertz_of(note - 0.5)
    wav = vocoder(mel, np.full(len(mel), hertz))
    assert wav.std() == pytest.approx(take.std(), rel=0.1)
    power = np.abs(np.fft.rfft(wav * np.hanning(len(wav)))) ** 2
    off_harmonic = np.abs((np.fft.rfftfreq(len(wav), 1 / RATE) + hertz / 2) % hertz - hertz / 2)
    assert power[off_harmonic < 6].sum() > 0.95 * power.sum()
