"""Which of several clips are of the same person.

Agglomerative clustering: the nearest two groups merge, until no two could be one person. The
threshold is looser for short clips, since dropping a person's own clip is the worse mistake.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.speaker.embedding import SpeakerEncoder, speech_of
from voiceclone_cli.speaker.spectral import FINE_SHAPE, SpectralEncoder

_LEAST_VOICED_SECONDS = 0.08  # a short vowel
_LEAST_VOICED_SHARE = 0.05  # noise has stray voiced frames
_RELIABLE_SECONDS = 1  # of voicing; with less, pitch and spectrum depend mostly on the words

# By CAM++, whole clips of one person have a cosine of 0.57 or more, and of two 0.37 or less.
_SAME_COSINE, _COSINE_MARGIN = 0.4, 0.12  # the margin is divided by the voiced seconds, squared

# Without an encoder, the distance is in the spectrum's fine shape and in octaves, both squared.
_OCTAVE_WEIGHT = 3
_SAME_DISTANCE, _DISTANCE_MARGIN = 2.1, 0.25
# One person's pitch may move by 0.7 octaves, but seldom from a man's range into a woman's.
_LOW_HZ, _HIGH_HZ, _SAME_DISTANCE_ACROSS = 140, 170, 1.2
# Whole spectra this far apart are of two people or of two microphones.
_OUTLIER_DISTANCE = 0.75


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """A speaker's embedding and pitch, from one clip or averaged over several."""

    embedding: Array
    octave: float  # log2 of the median pitch in hertz
    voiced_seconds: float


def voiceprint(sound: Sound, encoder: SpeakerEncoder) -> Voiceprint | None:
    """The voiceprint of a clip, or None if it has no voiced speech."""
    hertz, speech = track_pitch(sound).hertz, speech_of(sound)
    voiced = hertz[hertz > 0]
    seconds = sound.seconds * len(voiced) / len(hertz)
    if seconds < max(_LEAST_VOICED_SECONDS, _LEAST_VOICED_SHARE * len(speech) / sound.rate):
        return None
    return Voiceprint(encoder.embed(speech), float(np.log2(np.median(voiced))), seconds)


def group_by_speaker(prints: Sequence[Voiceprint], encoder: SpeakerEncoder) -> list[list[int]]:
    """For each person, the indices of their clips, in order."""
    gap = _spectral_gap if isinstance(encoder, SpectralEncoder) else _encoder_gap
    groups: dict[Voiceprint, list[int]] = {}
    mergeable: dict[tuple[Voiceprint, Voiceprint], float] = {}

    def add(new: Voiceprint, indices: list[int]) -> None:
        for other in groups:
            distance, allowed = gap(new, other)
            if distance <= allowed:
                mergeable[new, other] = distance
        groups[new] = indices

    for index, each in enumerate(prints):
        add(each, [index])
    while mergeable:
        a, b = min(mergeable, key=mergeable.__getitem__)
        for pair in [pair for pair in mergeable if a in pair or b in pair]:
            del mergeable[pair]
        add(_merged([a, b]), sorted(groups.pop(a) + groups.pop(b)))
    return sorted(groups.values())


def doubtful(prints: Sequence[Voiceprint], encoder: SpeakerEncoder) -> list[int]:
    """The indices of a group's spectral outliers. A trained encoder leaves none in doubt."""
    if not isinstance(encoder, SpectralEncoder):
        return []
    long = [each for each in prints if each.voiced_seconds >= _RELIABLE_SECONDS]

    def distance(a: Voiceprint, b: Voiceprint) -> float:
        return encoder.distance(a.embedding, b.embedding)[0]

    medoid = min(long, key=lambda a: sum(distance(a, b) for b in long), default=prints[0])
    return [prints.index(each) for each in long if distance(each, medoid) > _OUTLIER_DISTANCE]


def _merged(prints: Sequence[Voiceprint]) -> Voiceprint:
    weights = [each.voiced_seconds for each in prints]
    return Voiceprint(
        np.average([each.embedding for each in prints], axis=0, weights=weights),
        float(np.average([each.octave for each in prints], weights=weights)),
        sum(weights),
    )


def _encoder_gap(a: Voiceprint, b: Voiceprint) -> tuple[float, float]:
    """The cosine distance, and the most that it would be for one person."""
    cosine = a.embedding @ b.embedding / np.linalg.norm(a.embedding) / np.linalg.norm(b.embedding)
    margin = _COSINE_MARGIN / min(a.voiced_seconds, b.voiced_seconds) ** 2
    return 1 - float(cosine), 1 - _SAME_COSINE + margin


def _spectral_gap(a: Voiceprint, b: Voiceprint) -> tuple[float, float]:
    """The distance in timbre and pitch, and the most that it would be for one person."""
    timbre = (a.embedding - b.embedding)[FINE_SHAPE]
    low, high = sorted([a.octave, b.octave])
    seconds = min(a.voiced_seconds, b.voiced_seconds)
    is_across = 2**low < _LOW_HZ and 2**high > _HIGH_HZ and seconds >= _RELIABLE_SECONDS
    margin = _DISTANCE_MARGIN / seconds**2
    return (
        float(timbre @ timbre) + _OCTAVE_WEIGHT * (high - low) ** 2,
        (_SAME_DISTANCE_ACROSS if is_across else _SAME_DISTANCE) * (1 + margin),
    )
