"""How like real speakers enrolled Kokoro voices are, on new sentences, against unheard recordings.

    python benchmarks/quality.py [--speakers 1998 198 bm_george] [--minute] [--no-encoder]
                                 [--jobs N] [-- FOR ENROLL]

Each speaker of ../shared/speech is enrolled from their longest clip and scored against the other
two by ../shared/tools/judge.py. One of ../shared/speech-clean is enrolled from 9 s and scored
against the rest. GE2E is the judge: nothing in enrollment ever hears it. Needs the `benchmarks`
extra, and `pip install --no-deps speechmos`. The voices are deleted: they are of real people.

A speaker may also be one of Kokoro's presets, which is then left out of the starting set. The model
can certainly make that voice, so a poor score would be the optimiser's fault.
"""

import argparse
import math
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from measuring import CAMPPLUS, KOKORO_PRESETS, SHARED, Run, report, run_voiceclone
from whisper_judge import transcribe, word_errors

from voiceclone_cli import Synthesizer
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.tts.voice_files import read_voice, write_voice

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
CLEAN = {path.name.split("-")[0]: path for path in (SHARED / "speech-clean").glob("*.flac")}


@dataclass(frozen=True)
class Speaker:
    name: str
    enrolled: list[Path]
    unheard: list[Path]
    presets: Path = KOKORO_PRESETS

    @classmethod
    def named(cls, name: str, minute: bool, scratch: Path) -> "Speaker":
        if name in PEOPLE:
            clips = sorted(PEOPLE[name].glob("*.flac"), key=lambda p: -read_audio(p).seconds)
            more = sorted((SHARED / "speech-extra" / name).glob("*.flac")) if minute else []
            return cls(name, [clips[0], *more], clips[1:])
        clips = [scratch / f"{name}-{i}.wav" for i in range(len(READ_BY_PRESETS))]
        if name in CLEAN:
            for clip, part in zip(clips, np.split(heard(CLEAN[name]), [9 * RATE]), strict=False):
                soundfile.write(clip, part, RATE)
            return cls(name, clips[:1], clips[1:2])
        (others := scratch / name).mkdir()
        for preset in KOKORO_PRESETS.glob("*.bin"):
            if preset.stem != name:
                (others / preset.name).symlink_to(preset)
        voice = ("--voice", KOKORO_PRESETS / f"{name}.bin", "--model", "kokoro")
        for text, clip in zip(READ_BY_PRESETS, clips, strict=True):
            run_voiceclone("say", text, "-o", clip, *voice)
        return cls(name, clips[:1], clips[1:], others)


@dataclass(frozen=True)
class Score:
    campplus: float
    ge2e: float
    plain: float  # CAM++ again, without the adapter
    rank: int  # the right speaker's among 213 strangers, by GE2E
    wrong_words: int
    words: int
    dnsmos: float
    semitones: float  # above the speech that was enrolled
    run: Run


class Judges:
    def __init__(self) -> None:
        sys.path.append(str(SHARED / "tools"))
        import judge

        self._judge, self._kokoro = judge, Synthesizer("kokoro")
        self._campplus = judge.Judge(str(CAMPPLUS))
        self._ge2e = judge.Judge(str(SHARED / "encoders" / "ge2e_resemblyzer.onnx"))

    def score(self, speaker: Speaker, voice: Path, run: Run) -> Score:
        made, plain = (self._spoken(voice, adapter) for adapter in (True, False))
        real = [heard(clip) for clip in speaker.unheard]
        pairs = (self._campplus, made), (self._ge2e, made), (self._campplus, plain)
        campplus, ge2e, alone = (float(np.mean([j(x) @ j(y) for y in real])) for j, x in pairs)
        enrolled = np.concatenate([heard(clip) for clip in speaker.enrolled])
        return Score(
            campplus,
            ge2e,
            alone,
            self._judge.rank(self._ge2e, [made], real),
            *word_errors(" ".join(SENTENCES), transcribe(Sound(made, RATE))),
            self._judge.dnsmos(made),
            12 * np.log2(praat_pitch(made) / praat_pitch(enrolled)),
            run,
        )

    def _spoken(self, path: Path, adapter: bool) -> Array:
        voice = path
        if not adapter:
            write_voice(
                voice := path.with_name(f"plain-{path.name}"), read_voice(path, adapter=False)
            )
        samples = np.concatenate(list(self._kokoro.stream("\n\n".join(SENTENCES), voice)))
        return Sound(samples, self._kokoro.sample_rate).at(RATE).samples


def heard(path: Path) -> Array:
    return read_audio(path).at(RATE).samples


def praat_pitch(samples: Array) -> float:
    signal = parselmouth.Sound(samples.astype(float), RATE)
    pitch: Array = signal.to_pitch_ac(pitch_floor=50, pitch_ceiling=900).selected_array["frequency"]
    return float(np.median(pitch[pitch > 0]))


def verdicts(scores: list[Score], least: tuple[float, float]) -> list[bool]:
    campplus, ge2e = np.mean([(s.campplus, s.ge2e) for s in scores], axis=0)
    firsts, in_tune = sum(s.rank == 1 for s in scores), sum(abs(s.semitones) <= 1 for s in scores)
    errors = sum(s.wrong_words for s in scores) / sum(s.words for s in scores)
    peak, most = max(s.run.peak_megabytes for s in scores), math.ceil(3 * len(scores) / 4)
    return [
        report(f"CAM++, mean: {campplus:.3f}", campplus >= least[0]),
        report(f"GE2E, mean: {ge2e:.3f}", ge2e >= least[1]),
        report(f"Right speaker ranked first: {firsts} of {len(scores)}", firsts >= most),
        report(f"Word errors: {errors:.1%}", errors <= 0.03),
        report(f"Pitch within a semitone: {in_tune} of {len(scores)}", in_tune >= most),
        report(f"Most memory: {peak:.0f} MB", peak <= 2500),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speakers", nargs="+", default=list(PEOPLE))
    parser.add_argument("--minute", action="store_true", help="add each one's speech-extra clips")
    parser.add_argument("--no-encoder", action="store_true", help="enroll without CAM++")
    parser.add_argument("--keep", type=Path, help="a folder for the voices")
    parser.add_argument("--jobs", type=int, default=1, help="at once; give each fewer --threads")
    parser.add_argument("options", nargs="*", help="for `voiceclone enroll`, after --")
    arguments = parser.parse_args()
    encoder = "spectral" if arguments.no_encoder else CAMPPLUS
    # For the six of ../shared/speech, who score about 0.08 and 0.04 above other such speakers.
    least = (
        (0.50, 0.79) if arguments.no_encoder else (0.80, 0.86) if arguments.minute else (0.74, 0.83)
    )

    scores = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(arguments.keep or folder)

        def enroll(speaker: Speaker) -> Run:
            models = "--model", "kokoro", "--speaker-encoder", encoder, "--presets", speaker.presets
            output = "-o", scratch / f"{speaker.name}.bin"
            return run_voiceclone("enroll", *speaker.enrolled, *models, *output, *arguments.options)

        speakers = [Speaker.named(name, arguments.minute, scratch) for name in arguments.speakers]
        # All enrollments come first: a child's peak memory starts from that of its parent.
        with ThreadPoolExecutor(arguments.jobs) as pool:
            runs = list(pool.map(enroll, speakers))
        judges = Judges()
        print("Speaker    CAM++   GE2E  Plain  Rank  Errors  DNSMOS  Semitones  Seconds    MB")
        for speaker, run in zip(speakers, runs, strict=True):
            scores.append(s := judges.score(speaker, scratch / f"{speaker.name}.bin", run))
            print(
                f"{speaker.name:9} {s.campplus:6.3f} {s.ge2e:6.3f} {s.plain:6.3f} {s.rank:5}"
                f" {s.wrong_words:4}/{s.words} {s.dnsmos:7.2f} {s.semitones:+10.1f}"
                f" {run.seconds:8.0f} {run.peak_megabytes:5.0f}",
                flush=True,
            )
    sys.exit(not all(verdicts(scores, least)))


if __name__ == "__main__":
    main()
