"""How like real speakers enrolled Kokoro voices are, on new sentences, against unheard recordings.

    python benchmarks/quality.py [--speakers 1998 bm_george] [--floor] [--jobs N] [-- FOR ENROLL]

Each speaker of ../shared/speech is enrolled from their longest clip and scored against the other
two by ../shared/tools/judge.py. GE2E is the judge: nothing in enrollment ever hears it. Needs the
`benchmarks` extra. The voices are deleted: they are of real people, and for measurement only.

A speaker may also be one of Kokoro's presets, which is then left out of the starting set. The model
can certainly make that voice, so a poor score would be the optimiser's fault.
"""

import argparse
import json
import math
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from contenders import opened
from measuring import CAMPPLUS, KOKORO_PRESETS, SHARED, Run, report, run_voiceclone
from whisper_judge import transcribe, word_errors

from voiceclone_cli import say
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.types import Array

SENTENCES = (
    "When the rain finally stopped, we carried the old table out into the garden.",
    "My sister believes that every journey should begin with a good breakfast.",
    "The museum closes early on Sundays, so please remember to bring your ticket.",
)
READ_BY_PRESETS = (
    "He had been walking since dawn, and the road showed no sign of ending. At last a farmhouse"
    " appeared beyond the hill, with smoke rising from its chimney.",
    "Nobody could explain why the old clock had stopped at midnight, though many tried.",
    "They argued for an hour about the price of the horse before shaking hands.",
)
PEOPLE = {path.name: path for path in sorted((SHARED / "speech").glob("*/"))}


@dataclass(frozen=True)
class Speaker:
    name: str
    clips: list[Path]  # longest first
    presets: Path

    @classmethod
    def named(cls, name: str, scratch: Path) -> "Speaker":
        if name in PEOPLE:
            clips = sorted(PEOPLE[name].glob("*.flac"), key=lambda p: -read_audio(p).seconds)
            return cls(name, clips, KOKORO_PRESETS)
        (others := scratch / name).mkdir()
        for preset in KOKORO_PRESETS.glob("*.bin"):
            if preset.stem != name:
                (others / preset.name).symlink_to(preset)
        clips = [scratch / f"{name}-{i}.wav" for i in range(len(READ_BY_PRESETS))]
        voice = ("--voice", KOKORO_PRESETS / f"{name}.bin", "--model", "kokoro")
        for text, clip in zip(READ_BY_PRESETS, clips, strict=True):
            run_voiceclone("say", text, "-o", clip, *voice)
        return cls(name, clips, others)


@dataclass(frozen=True)
class Score:
    campplus: float
    ge2e: float
    rank: int  # the right speaker's, under GE2E
    wrong_words: int
    words: int
    semitones: float  # above the clip that was enrolled
    harmonics_db: float  # harmonics-to-noise ratio, above the starting voice's
    run: Run


class Judges:
    def __init__(self) -> None:
        sys.path.append(str(SHARED / "tools"))
        from judge import Judge

        self.campplus = Judge(str(CAMPPLUS))
        self.ge2e = Judge(str(SHARED / "encoders" / "ge2e_resemblyzer.onnx"))

    @staticmethod
    def similarity(judge: Any, sound: Sound, speaker: Speaker) -> float:
        embedding = judge(sound.at(RATE).samples)
        unheard = [judge(read_audio(clip).at(RATE).samples) for clip in speaker.clips[1:]]
        return float(np.mean(np.stack(unheard) @ embedding))


def praat(sound: Sound) -> tuple[float, float]:
    """Median pitch, and median harmonics-to-noise ratio over the voiced frames."""
    signal = parselmouth.Sound(sound.samples.astype(float), sound.rate)
    pitch: Array = signal.to_pitch_ac(pitch_floor=50, pitch_ceiling=900).selected_array["frequency"]
    harmonicity = signal.to_harmonicity_cc().values[0]
    return float(np.median(pitch[pitch > 0])), float(np.median(harmonicity[harmonicity > -200]))


def spoken(voice: Path) -> Sound:
    output = voice.with_suffix(".wav")
    say("\n\n".join(SENTENCES), output, voice=voice, model="kokoro")
    return read_audio(output)


def starting_voice(names: list[str], path: Path) -> Path:
    model = opened("kokoro", threads=0)
    presets = model.presets(KOKORO_PRESETS)
    model.write_voice(path, model.blend([presets[name] for name in names]))
    return path


def enroll(speaker: Speaker, options: list[str], scratch: Path) -> Run:
    models = ("--model", "kokoro", "--speaker-encoder", CAMPPLUS, "--presets", speaker.presets)
    output = ("-o", scratch / f"{speaker.name}.bin", "--json")
    return run_voiceclone("enroll", speaker.clips[0], *models, *output, *options)


def score(speaker: Speaker, run: Run, judges: Judges, scratch: Path) -> Score:
    sound = spoken(scratch / f"{speaker.name}.bin")
    start = spoken(starting_voice(json.loads(run.stdout)["presets"], scratch / "start.bin"))
    others = [Speaker.named(name, scratch) for name in PEOPLE if name != speaker.name]
    ge2e, *rivals = (judges.similarity(judges.ge2e, sound, s) for s in (speaker, *others))
    pitch, harmonics = praat(sound)
    return Score(
        judges.similarity(judges.campplus, sound, speaker),
        ge2e,
        1 + sum(rival >= ge2e for rival in rivals),
        *word_errors(" ".join(SENTENCES), transcribe(sound)),
        12 * np.log2(pitch / praat(read_audio(speaker.clips[0]))[0]),
        harmonics - praat(start)[1],
        run,
    )


def floor_verdicts(scores: list[Score]) -> list[bool]:
    """What every single voice must reach, even in 40 steps."""
    campplus, ge2e = np.min([(s.campplus, s.ge2e) for s in scores], axis=0)
    errors, seconds = (
        max(s.wrong_words / s.words for s in scores),
        max(s.run.seconds for s in scores),
    )
    peak = max(s.run.peak_megabytes for s in scores)
    return [
        report(f"CAM++, lowest: {campplus:.3f}", campplus >= 0.45),
        report(f"GE2E, lowest: {ge2e:.3f}", ge2e >= 0.65),
        report(f"Word errors, most: {errors:.1%}", errors <= 0.05),
        report(f"Longest run: {seconds:.0f} s", seconds <= 360),
        report(f"Most memory: {peak:.0f} MB", peak <= 3000),
    ]


def verdicts(scores: list[Score]) -> list[bool]:
    campplus, ge2e = np.mean([(s.campplus, s.ge2e) for s in scores], axis=0)
    firsts, in_tune = sum(s.rank == 1 for s in scores), sum(abs(s.semitones) <= 1 for s in scores)
    errors = sum(s.wrong_words for s in scores) / sum(s.words for s in scores)
    harmonics, seconds = min(s.harmonics_db for s in scores), max(s.run.seconds for s in scores)
    peak, most = max(s.run.peak_megabytes for s in scores), math.ceil(5 * len(scores) / 6)
    return [
        report(f"CAM++, mean: {campplus:.3f}", campplus >= 0.58),
        report(f"GE2E, mean: {ge2e:.3f}", ge2e >= 0.72),
        report(f"Right speaker ranked first: {firsts} of {len(scores)}", firsts >= most),
        report(f"Word errors: {errors:.1%}", errors <= 0.03),
        report(f"Pitch within a semitone: {in_tune} of {len(scores)}", in_tune >= most),
        report(f"Harmonics-to-noise ratio, worst change: {harmonics:+.1f} dB", harmonics >= -2),
        report(f"Longest run: {seconds:.0f} s", seconds <= 600),
        report(f"Most memory: {peak:.0f} MB", peak <= 3000),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speakers", nargs="+", default=list(PEOPLE))
    parser.add_argument("--jobs", type=int, default=1, help="at once; give each fewer --threads")
    parser.add_argument("--floor", action="store_true", help="hold each voice to the least figures")
    parser.add_argument("options", nargs="*", help="for `voiceclone enroll`, after --")
    arguments = parser.parse_args()

    scores = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        speakers = [Speaker.named(name, scratch) for name in arguments.speakers]
        # All enrollments come first: a child's peak memory starts from that of its parent.
        with ThreadPoolExecutor(arguments.jobs) as pool:
            runs = list(pool.map(lambda s: enroll(s, arguments.options, scratch), speakers))
        judges = Judges()
        print("Speaker    CAM++   GE2E  Rank  Errors  Semitones  HNR dB  Seconds    MB")
        for speaker, run in zip(speakers, runs, strict=True):
            scores.append(s := score(speaker, run, judges, scratch))
            print(
                f"{speaker.name:9} {s.campplus:6.3f} {s.ge2e:6.3f} {s.rank:5}"
                f" {s.wrong_words:4}/{s.words}"
                f" {s.semitones:+10.1f} {s.harmonics_db:+7.1f} {run.seconds:8.0f}"
                f" {run.peak_megabytes:5.0f}",
                flush=True,
            )
    sys.exit(not all((floor_verdicts if arguments.floor else verdicts)(scores)))


if __name__ == "__main__":
    main()
