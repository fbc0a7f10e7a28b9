"""Sung vowels for the tests, and Praat as their judge. Notes are MIDI numbers."""

import mido
import numpy as np
import parselmouth
from scipy.ndimage import uniform_filter1d

from voiceclone_cli.audio.notes import to_semitones
from voiceclone_cli.audio.sound import Sound

FORMANTS = {"a": (800, 1150, 2900), "i": (300, 2300, 3000), "u": (350, 700, 2600)}


def hertz_of(notes):
    return 440 * 2 ** ((np.asarray(notes) - 69) / 12)


def melody(notes, rate, seconds=0.5, vibrato=0.3, glide=0.05):
    """A pitch in semitones, `rate` times a second."""
    steps = np.repeat(np.asarray(notes, float), round(seconds * rate))
    line = uniform_filter1d(steps, max(round(glide * rate), 1))
    return line + vibrato * np.sin(2 * np.pi * 5.5 * np.arange(len(line)) / rate)


def sung(notes, vowel="a", rate=16_000, **manner):
    hertz = hertz_of(melody(notes, rate, **manner))
    phase, samples = 2 * np.pi * np.cumsum(hertz) / rate, np.zeros(len(hertz))
    for k in range(1, int(7000 / hertz.min()) + 1):
        gain = sum(1 / np.hypot(1, (k * hertz - formant) / 100) for formant in FORMANTS[vowel])
        samples += (k * hertz < 7000) * gain / k * np.sin(k * phase)
    noise = 3e-4 * np.random.default_rng(0).standard_normal(len(samples))
    return Sound(0.1 * samples / samples.std() + noise, rate)


def heard_notes(sound, count):
    """The pitch in the middle of each of `count` equal parts."""
    pitch = _praat(sound).to_pitch_ac(0.005, 70, pitch_ceiling=2800)
    parts = np.array_split(pitch.selected_array["frequency"], count)
    middles = [part[len(part) // 7 : -len(part) // 7] for part in parts]
    return np.array([69 + 12 * np.log2(np.median(part) / 440) for part in middles])


def heard_line(sound):
    """Seconds, and the pitch at each: NaN where unvoiced."""
    pitch = _praat(sound).to_pitch_ac(0.005, 130)
    return pitch.xs(), to_semitones(pitch.selected_array["frequency"])


def midi_file(path, notes, channel=0):
    """`notes` are (start, end, number), in seconds. The tempo is not MIDI's default."""
    events = [(end, "note_off", number) for _, end, number in notes]
    events += [(start, "note_on", number) for start, _, number in notes]
    track, now = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=1_000_000)]), 0
    for seconds, kind, number in sorted(events):
        tick = round(480 * seconds)
        track.append(mido.Message(kind, note=number, channel=channel, time=tick - now))
        now = tick
    mido.MidiFile(tracks=[track]).save(path)
    return path


def harmonics_to_noise(sound):
    return np.median(_praat(sound.at(16_000)).to_harmonicity_cc(0.02).values)


def _praat(sound):
    return parselmouth.Sound(sound.samples.astype(float), sound.rate)
