"""Correcting real singing, beside Praat's PSOLA and WORLD.

    python benchmarks/retuning.py quality [--shifts S ...] [--source-filter]
    python benchmarks/retuning.py notes

The takes are those of ../shared/real/singing. Likeness is the cosine to the original by the ResNet
of ../shared/tools/judge.py, and quality is Distill-MOS. Needs the `benchmarks` extra. Exits with 1
if a target is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import mir_eval
import numpy as np
import parselmouth
import pyworld
import soundfile
from measuring import SHARED, report, run_python
from waits.singing import PSOLA, SEARCH_HZ

from voiceclone_cli import analyze, vocode
from voiceclone_cli.audio.features.f0 import f0_at
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.notes import note_number, to_hertz
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

TAKES = SHARED / "real" / "singing"
TUNED_UNTIL = 17.5  # seconds of vocadito_1
CLIPS: dict[str, list[tuple[str, float, float]]] = {  # the file, and a start and end in seconds
    "Tuned on": [
        ("vocadito_1", 0.5, 6.5),
        ("vocadito_1", 9.5, 15.8),
        ("vignesh", 0, 4),
        ("soprano-E4", 0, 2),
    ],
    "Held out": [("vocadito_1", 18.6, 25), ("vocadito_1", 25, 32), ("singing-female", 0, 7)],
}
MAX_CENTS, MIN_F_MEASURE = 5, 0.6


def ours(path: Path, shift: float, model: str | None = None) -> Sound:
    output = path.with_name("out.wav")
    vocode(path, output, model=model, shift=shift, keep_format=True, threads=1)
    return read_audio(output)


def psola(path: Path, shift: float) -> Sound:
    run_python("-c", PSOLA, path, output := path.with_name("out.wav"), shift)
    return read_audio(output)


def world(path: Path, shift: float) -> Sound:
    f0, envelope, aperiodicity, rate = _world_analysis(path)
    return Sound(pyworld.synthesize(f0 * 2 ** (shift / 12), envelope, aperiodicity, rate), rate)


@cache
def _world_analysis(path: Path) -> tuple[Array, Array, Array, int]:
    samples, rate = soundfile.read(path)
    f0, times = pyworld.harvest(samples, rate, *SEARCH_HZ)
    envelope = pyworld.cheaptrick(samples, f0, times, rate)
    return f0, envelope, pyworld.d4c(samples, f0, times, rate), rate


def cents_off(before: Array, after: Array, shift: float) -> float:
    """The median error of 16 kHz audio, by Praat's tracker."""

    def pitch(samples: Array, ratio: float) -> tuple[Array, Array]:
        low, high = (ratio * hertz for hertz in SEARCH_HZ)
        found = parselmouth.Sound(samples.astype(float), 16_000).to_pitch_ac(
            0.01, low, pitch_ceiling=high
        )
        return found.xs(), found.selected_array["frequency"] / ratio

    times, sung = pitch(before, 1)
    heard = f0_at(times, *pitch(after, 2 ** (shift / 12)))
    both = sung * heard > 0
    return float(np.median(np.abs(1200 * np.log2(heard[both] / sung[both]))))


def quality(shifts: list[float], with_source_filter: bool, scratch: Path) -> bool:
    sys.path.insert(0, str(SHARED / "tools"))
    import judge

    resnet = judge.Judge(str(next((SHARED / "encoders").glob("*.ort"))))
    shifters: dict[str, Callable[[Path, float], Sound]] = {
        "ours": ours,
        "PSOLA": psola,
        "WORLD": world,
    }
    if with_source_filter:
        shifters["source-filter"] = partial(ours, model="source-filter")

    @cache
    def original(path: Path) -> tuple[Array, Array]:
        samples = read_audio(path).at(16_000).samples
        return samples, resnet(samples)

    def scores(path: Path, shifted: Sound, shift: float) -> tuple[float, float, float]:
        (before, embedding), after = original(path), shifted.at(16_000).samples
        return embedding @ resnet(after), judge.distill_mos(after), cents_off(before, after, shift)

    verdicts = []
    for group, clips in CLIPS.items():
        paths = [scratch / f"{name}-{start}.wav" for name, start, _ in clips]
        for path, (name, start, end) in zip(paths, clips, strict=True):
            samples, rate = soundfile.read(TAKES / f"{name}.flac")
            soundfile.write(path, samples[round(start * rate) : round(end * rate)], rate, "FLOAT")
        print(f"{group}: likeness / quality / cents off")
        for shift in shifts:
            means = {
                name: np.mean([scores(path, shifter(path, shift), shift) for path in paths], axis=0)
                for name, shifter in shifters.items()
            }
            cells = (
                "{} {:.3f} / {:.2f} / {:.1f}".format(name, *row) for name, row in means.items()
            )
            is_met = all(means["ours"][:2] >= means["PSOLA"][:2]) and means["ours"][2] <= MAX_CENTS
            verdicts.append(report(f"{shift:+5g}: {', '.join(cells)}", is_met))
    return all(verdicts)


def notes(scratch: Path) -> bool:
    """A note is found if its onset is within 50 ms, and its pitch within 50 cents."""
    take = TAKES / "vocadito_1.flac"
    analyze(take, scratch, notes=True)
    rows = [line.split(",") for line in (scratch / "notes.csv").read_text().splitlines()[1:]]
    pitches = np.array([(note_number(row[2]) or 0) + int(row[3]) / 100 for row in rows])
    found = np.column_stack([np.array([row[:2] for row in rows], float), to_hertz(pitches)])
    start, hertz, length = np.loadtxt(TAKES / "vocadito_1_notes.csv", delimiter=",").T
    truth = np.column_stack([start, start + length, hertz])

    verdicts = []
    spans = {"Whole": (0, np.inf), "Tuned on": (0, TUNED_UNTIL), "Held out": (TUNED_UNTIL, np.inf)}
    for name, (low, high) in spans.items():
        theirs, own = (x[(low <= x[:, 0]) & (x[:, 0] < high)] for x in (truth, found))
        score = mir_eval.transcription.precision_recall_f1_overlap(
            theirs[:, :2], theirs[:, 2], own[:, :2], own[:, 2], offset_ratio=None
        )[2]
        verdicts.append(
            report(f"{name}: F {score:.2f}, {len(theirs)} notes", score >= MIN_F_MEASURE)
        )

    vocode(take, scratch / "same.wav", notes=scratch / "notes.csv", keep_format=True)
    is_same = np.array_equal(soundfile.read(take)[0], soundfile.read(scratch / "same.wav")[0])
    return report("With no target, the samples are the same", is_same) and all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["quality", "notes"])
    parser.add_argument("--shifts", type=float, nargs="+", default=[-4, -2, 0.5, 2, 4])
    parser.add_argument("--source-filter", action="store_true", help="score that vocoder too")
    options = parser.parse_args()
    parts: dict[str, Callable[[Path], bool]] = {
        "quality": partial(quality, options.shifts, options.source_filter),
        "notes": notes,
    }
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not parts[options.part](Path(scratch)))


if __name__ == "__main__":
    main()
