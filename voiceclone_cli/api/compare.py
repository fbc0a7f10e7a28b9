"""How alike the speakers of some recordings are."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.events import Progress
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.enrollment.recordings import clip_of, warn_of_faults
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.speaker.embedding import speech_of
from voiceclone_cli.speaker.loading import choose_encoder
from voiceclone_cli.speaker.naming import SPECTRAL

_SHORTEST_SECONDS = 0.5  # a short sentence can be compared, though not enrolled


@dataclass(frozen=True)
class CompareOptions(Options):
    recordings: Sequence[PathLike]
    _: KW_ONLY
    speaker_encoder: PathLike | None = None


@dataclass(frozen=True)
class ComparedRecording:
    file: Path
    similarity: float | None  # to the first recording, by a speaker encoder
    spectral_match: float | None  # in place of the similarity, without a speaker encoder
    pitch: float | None  # median, in hertz
    semitones: float | None  # above the first recording


@dataclass(frozen=True)
class Comparison:
    speaker_encoder: str
    meaning: str
    recordings: list[ComparedRecording]
    passed_over: list[str]


@command(CompareOptions)
def compare(options: CompareOptions) -> Comparison:
    """Measure every recording against the first."""
    settings, paths = options.settings, map(Path, options.recordings)
    most_seconds = settings.enroll.reference_seconds
    with using_threads(settings.threads):
        clips = [clip_of(path, read_audio(path), most_seconds, _SHORTEST_SECONDS) for path in paths]
        warn_of_faults(clips)
        encoder, passed_over = choose_encoder(options.speaker_encoder, settings, settings.threads)
        embeddings, pitches, rows = [], [], []
        for done, clip in enumerate(clips):
            options.events.report(Progress("Comparing", done, len(clips)))
            embeddings.append(encoder.embed(speech_of(clip.sound)))
            pitches.append(pitch := median_pitch(clip.sound))
            score = encoder.similarity(embeddings[-1], embeddings[0])
            similarity, match = (None, score) if encoder.name == SPECTRAL else (score, None)
            semitones = 12 * math.log2(pitch / pitches[0]) if pitch and pitches[0] else None
            rows.append(ComparedRecording(clip.path, similarity, match, pitch, semitones))
    return Comparison(encoder.name, encoder.meaning, rows, passed_over)
