"""Who speaks when: the main speaker of a recording, other people, and music.

The recording is cut at its pauses into pieces of up to three seconds. Their embeddings are
clustered by average linkage, and a cluster is split again while its halves are different people.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from voiceclone_cli.audio.analysis.music import gliding, is_music
from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.analysis.quality import spans_between_pauses
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.speaker.embedding import SpeakerEncoder, speech_of
from voiceclone_cli.speaker.spectral import SpectralEncoder

Label = Literal["main", "other", "music"]

_PIECE_SECONDS = 3
_SHORTEST_PIECE_SECONDS = 0.8
_MOST_PIECES = 400  # about a quarter of an hour; a longer recording is sampled evenly
_LEAST_SECONDS = 3  # to count as a speaker or as music; less may be just an odd phrase
_PAUSE_DB = 20  # what is this far under the speech, and is not speech, is a pause
_FEWEST_GLIDES = 0.18  # of the frames; a run of pieces with fewer is music
_VOICELESS_GLIDES = 0.06
_UNCERTAIN_SECONDS = 8
_PLENTY_SECONDS = 20  # with this much speech, drop the pieces next to another speaker's

# In LibriSpeech, two clusters of one person score 0.60 or more, and of two people 0.47 or less.
_SAME_COSINE = 0.52
# Without an encoder, clusters are two people if their squared distance, in cepstrum and octaves,
# exceeds _SAME_DISTANCE + _DISTANCE_NOISE / the smaller one's seconds. Similar voices are missed.
_SAME_DISTANCE, _DISTANCE_NOISE = 0.8, 1.5


@dataclass(frozen=True)
class Turn:
    """A speaker turn, or a stretch of music."""

    label: Label
    start: float  # seconds
    end: float


@dataclass(frozen=True, eq=False)
class _Piece:
    span: slice
    seconds: float  # of sound
    power: float
    glides: float  # the share of frames in which the pitch glides
    is_music: bool
    embedding: Array | None  # only for what seems to be voiced speech


def diarise(sound: Sound, encoder: SpeakerEncoder) -> list[Turn]:
    """The turns, in order. Empty where all is one person, or where no speech can be made out.

    The main speaker is the one who speaks longest. Their turns omit edges that may hold two voices.
    """
    sound = sound.at(RATE)
    shortest = _SHORTEST_PIECE_SECONDS * RATE
    spans = [s for s in spans_between_pauses(sound, _PIECE_SECONDS) if s.stop - s.start >= shortest]
    stride = max(-(-len(spans) // _MOST_PIECES), 1)
    pieces = [_analysed(sound.samples, span, encoder) for span in spans[::stride]]
    speech = [piece for piece in pieces if piece.embedding is not None]
    if _seconds(speech) < _LEAST_SECONDS:
        return []

    labels: dict[_Piece, Label] = dict.fromkeys(_music(pieces, speech), "music")
    if speech := [piece for piece in speech if piece not in labels]:
        labels |= _speakers(speech, isinstance(encoder, SpectralEncoder))
    found = set(labels.values())
    if "main" not in found or len(found) == 1:
        return []
    return _turns([piece for piece in pieces if piece in labels], labels)


def _analysed(samples: Array, span: slice, encoder: SpeakerEncoder) -> _Piece:
    piece = Sound(samples[span], RATE)
    hertz, speech = track_pitch(piece).hertz, speech_of(piece)
    musical, glides, embedding = is_music(piece.samples, hertz), gliding(hertz), None
    if not musical and glides.mean() > _VOICELESS_GLIDES:
        embedding = encoder.embed(speech)
        if isinstance(encoder, SpectralEncoder):
            embedding = np.append(embedding, np.log2(np.median(hertz[hertz > 0])))
    power = float(piece.samples.var())
    return _Piece(span, len(speech) / RATE, power, glides.mean(), musical, embedding)


def _music(pieces: Sequence[_Piece], speech: Sequence[_Piece]) -> list[_Piece]:
    """The pieces that are music. Uncertain ones count if next to clear ones, or in a long run."""
    audible = np.median([piece.power for piece in speech]) / 10 ** (_PAUSE_DB / 10)
    few = min(_FEWEST_GLIDES, np.percentile([piece.glides for piece in speech], 75) / 2)
    maybe = np.array([(p.is_music or p.glides < few) and p.power > audible for p in pieces])
    maybe[1:-1] |= maybe[:-2] & maybe[2:]
    music: list[_Piece] = []
    for is_run, pairs in groupby(zip(maybe, pieces, strict=True), key=lambda pair: pair[0]):
        run = [piece for _, piece in pairs]
        clear = [piece for piece in run if piece.is_music]
        if is_run and (_is_enough(clear) or _seconds(run) > _UNCERTAIN_SECONDS):
            music += run
    return music


def _speakers(speech: list[_Piece], is_spectral: bool) -> dict[_Piece, Label]:
    centroids = np.array([_centroid(cluster) for cluster in _clusters(speech, is_spectral)])
    nearest = {p: int(np.linalg.norm(centroids - p.embedding, axis=1).argmin()) for p in speech}
    clusters = [[p for p in speech if nearest[p] == index] for index in set(nearest.values())]
    people = [c for c in clusters if np.mean([piece.glides for piece in c]) >= _FEWEST_GLIDES]
    main = max(people or clusters, key=lambda c: sum(p.span.stop - p.span.start for p in c))
    return {
        piece: "main" if cluster is main else "other" if cluster in people else "music"
        for cluster in clusters
        for piece in cluster
    }


def _clusters(pieces: list[_Piece], is_spectral: bool) -> list[list[_Piece]]:
    """One cluster of pieces for each person. Outliers are left out."""
    from scipy.cluster.hierarchy import linkage, to_tree

    if len(pieces) < 2:
        return [pieces]
    nodes = [to_tree(linkage(np.array([piece.embedding for piece in pieces]), "average"))]
    clusters = []
    while nodes:
        node = nodes.pop()
        children = [] if node.is_leaf() else [node.left, node.right]
        halves = [[pieces[index] for index in child.pre_order()] for child in children]
        large = [child for child, half in zip(children, halves, strict=True) if _is_enough(half)]
        if len(large) == 1 or (large and _are_two_people(halves[0], halves[1], is_spectral)):
            nodes += large
        else:
            clusters.append([pieces[index] for index in node.pre_order()])
    return clusters


def _are_two_people(first: list[_Piece], second: list[_Piece], is_spectral: bool) -> bool:
    a, b = _centroid(first), _centroid(second)
    if is_spectral:
        seconds = min(_seconds(first), _seconds(second))
        return bool((a - b) @ (a - b) > _SAME_DISTANCE + _DISTANCE_NOISE / seconds)
    return bool(a @ b < _SAME_COSINE * np.linalg.norm(a) * np.linalg.norm(b))


def _turns(pieces: list[_Piece], labels: dict[_Piece, Label]) -> list[Turn]:
    runs = [(label, list(run)) for label, run in groupby(pieces, labels.__getitem__)]
    # A change of speaker need not fall on a cut, so a turn's first and last piece may be mixed.
    inner = [
        (label, run[index > 0 : len(run) - (index < len(runs) - 1)] if label == "main" else run)
        for index, (label, run) in enumerate(runs)
    ]
    if sum(_seconds(run) for label, run in inner if label == "main") >= _PLENTY_SECONDS:
        runs = inner
    return [
        Turn(label, run[0].span.start / RATE, run[-1].span.stop / RATE)
        for label, run in runs
        if run
    ]


def _centroid(pieces: Sequence[_Piece]) -> Array:
    embeddings = np.array([piece.embedding for piece in pieces])
    return np.average(embeddings, axis=0, weights=[piece.seconds for piece in pieces])


def _seconds(pieces: Sequence[_Piece]) -> float:
    return sum(piece.seconds for piece in pieces)


def _is_enough(pieces: Sequence[_Piece]) -> bool:
    return len(pieces) > 1 and _seconds(pieces) >= _LEAST_SECONDS
