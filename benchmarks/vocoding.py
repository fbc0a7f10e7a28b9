"""How well `vocode` keeps and shifts speech.

    python benchmarks/vocoding.py FOLDER [--model M] [--no-whisper]

It exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import parselmouth
from measuring import report
from pystoi import stoi
from whisper_judge import transcribe, word_errors

from voiceclone_cli.api.analyze import analyze
from voiceclone_cli.api.vocode import vocode
from voiceclone_cli.audio.features.f0 import f0_at
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

SHIFTS = (-12, -4, 4, 12)
TRANSCRIBED_SHIFTS = (-4, 0, 4)
PRAAT_RANGE_HZ = (65, 600)  # moved by the shift, so that it covers the same voices

MIN_STOI = 0.95
MAX_CENTS = 25
MAX_WORDS_CHANGED = 0.15


def quality(folder: Path, model: str, whisper: bool, threads: int | None, scratch: Path) -> bool:
    clips = sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac"))
    if not clips:
        sys.exit(f"{folder} holds no WAV or FLAC files.")
    originals = [read_audio(clip).at(RATE) for clip in clips]
    print(f"{len(clips)} clips, {sum(sound.seconds for sound in originals):.0f} s, by {model}")

    def remade(clip: Path, shift: int) -> Sound:
        parts = analyze(clip, scratch, threads=threads)
        output = scratch / "out.wav"
        vocode(parts.mel, output, f0=parts.f0, model=model, shift=shift, threads=threads)
        return read_audio(output).at(RATE)

    copies = {shift: [remade(clip, shift) for clip in clips] for shift in (0, *SHIFTS)}
    scores = [
        stoi(original.samples[: len(copy.samples)], copy.samples[: len(original.samples)], RATE)
        for original, copy in zip(originals, copies[0], strict=True)
    ]
    verdicts = [
        report(
            f"STOI: mean {np.mean(scores):.3f}, lowest {min(scores):.3f}",
            np.mean(scores) >= MIN_STOI,
        )
    ]
    for shift, sounds in copies.items():
        by_clip = [cents_off(a, b, shift) for a, b in zip(originals, sounds, strict=True)]
        cents = np.concatenate(by_clip)
        line = (
            f"Shift {shift:+3}: median {np.median(cents):.1f} cents off, worst clip"
            f" {max(map(np.median, by_clip)):.1f}; {np.mean(cents > 100):.1%} of frames beyond 100"
        )
        verdicts.append(report(line, np.median(cents) <= MAX_CENTS))
    if whisper:
        texts = [transcribe(sound) for sound in originals]
        for shift in TRANSCRIBED_SHIFTS:
            heard = map(transcribe, copies[shift])
            errors, words = np.sum(list(map(word_errors, texts, heard)), axis=0)
            line = f"Shift {shift:+3}: {errors} of {words} words differ, {errors / words:.1%}"
            verdicts.append(report(line, errors / words <= MAX_WORDS_CHANGED))
    return all(verdicts)


def cents_off(original: Sound, shifted: Sound, semitones: int) -> Array:
    """The miss in each frame that Praat finds voiced in both."""
    ratio = 2 ** (semitones / 12)
    times, before = praat_pitch(original, 1)
    after = f0_at(times, *praat_pitch(shifted, ratio))
    voiced = (before > 0) & (after > 0)
    return np.abs(1200 * np.log2(after[voiced] / (ratio * before[voiced])))


def praat_pitch(sound: Sound, ratio: float) -> tuple[Array, Array]:
    floor, ceiling = (ratio * hertz for hertz in PRAAT_RANGE_HZ)
    signal = parselmouth.Sound(sound.samples.astype(np.float64), sound.rate)
    pitch = signal.to_pitch_ac(0.01, floor, pitch_ceiling=ceiling)
    return pitch.xs(), pitch.selected_array["frequency"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="recordings of speech")
    parser.add_argument("--model", default="source-filter")
    parser.add_argument("--no-whisper", dest="whisper", action="store_false")
    parser.add_argument("--threads", type=int)
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not quality(**options, scratch=Path(scratch)))


if __name__ == "__main__":
    main()
