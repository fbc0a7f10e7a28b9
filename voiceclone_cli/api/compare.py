"""How alike the speakers of some recordings are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.settings import ConfigLike, load_config
from voiceclone_cli.enrollment.recordings import clip_of, warn_of_faults
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.speaker.embedding import speech_of
from voiceclone_cli.speaker.loading import choose_encoder

_SHORTEST_SECONDS = 0.5  # a short sentence can be compared, though not enrolled


@dataclass(frozen=True)
class Likeness:
    file: Path
    similarity: float  # to the first recording
    pitch: float | None  # median, in hertz
    semitones: float | None  # above the first recording


@dataclass(frozen=True)
class Comparison:
    speaker_encoder: str
    meaning: str
    recordings: list[Likeness]
    passed_over: list[str]


def compare(
    recordings: Sequence[PathLike],
    *,
    speaker_encoder: PathLike | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
) -> Comparison:
    """Measure every recording against the first."""
    settings = load_config(config)
    threads, most_seconds = threads or settings.threads, settings.enroll.reference_seconds
    with using_threads(threads):
        paths = map(Path, recordings)
        clips = [clip_of(path, read_audio(path), most_seconds, _SHORTEST_SECONDS) for path in paths]
        warn_of_faults(clips)
        encoder, passed_over = choose_encoder(speaker_encoder, settings, threads)
        embeddings = [encoder.embed(speech_of(clip.sound)) for clip in clips]
        pitches = [median_pitch(clip.sound) for clip in clips]
    rows = [
        Likeness(
            clip.path,
            encoder.similarity(embedding, embeddings[0]),
            pitch,
            12 * math.log2(pitch / pitches[0]) if pitch and pitches[0] else None,
        )
        for clip, embedding, pitch in zip(clips, embeddings, pitches, strict=True)
    ]
    return Comparison(encoder.name, encoder.meaning, rows, passed_over)
