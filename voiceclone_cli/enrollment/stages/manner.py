"""A speaker's pace, pitch range and rhythm, against a voice's for the same words.

Comparing the two on one text cancels out what the words themselves bring.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.analysis.pace import speaking_seconds
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.alignment import FRAME, Aligned
from voiceclone_cli.enrollment.stages.prosody import log_pitch_range, log_vowel_ratio
from voiceclone_cli.text.syllables import syllables_in
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Differentiable
from voiceclone_cli.tts.voice import Voice

# Of the factors. Ten seconds are a small sample, and the model garbles what is far from its own.
_RANGE_LIMITS, _RHYTHM_LIMITS = (0.7, 1.45), (0.88, 1.14)
_LONGEST_SOUND = 0.15  # seconds


class Manner(NamedTuple):
    syllable_rate: float | None  # that the speaker would have in the given sentences
    wider: float = 1  # the speaker's pitch range over the voice's
    vowels: float = 1  # and likewise the time in vowels over the time in consonants


def manner_of(
    stretches: Sequence[Aligned], model: Differentiable, voice: Voice, sentences: Sequence[Chunk]
) -> Manner:
    own = [model.predict_prosody(p, voice) for stretch in stretches for p in stretch.prompts]
    kinds = np.concatenate([prosody.kinds for prosody in own])
    own_seconds = _spoken(np.concatenate([prosody.durations for prosody in own]))
    seconds = _spoken(np.concatenate([stretch.durations for stretch in stretches]) * FRAME / RATE)
    vowels = log_vowel_ratio(seconds, kinds)[0] - log_vowel_ratio(own_seconds, kinds)[0]
    wider = (
        log_pitch_range(np.concatenate([stretch.frames.pitch for stretch in stretches]))[0]
        - log_pitch_range(np.concatenate([prosody.pitch for prosody in own]))[0]
    )

    others = [model.predict_prosody(sentence, voice) for sentence in sentences]
    share = sum(_spoken(prosody.durations).sum() for prosody in others) / own_seconds.sum()
    taken = float(share) * sum(speaking_seconds(stretch.samples) for stretch in stretches)
    return Manner(
        sum(syllables_in(p.phonemes) for p in sentences) / taken if taken else None,
        float(np.clip(np.exp(wider), *_RANGE_LIMITS)),
        float(np.clip(np.exp(vowels), *_RHYTHM_LIMITS)),
    )


def _spoken(seconds: Array) -> Array:
    """A token before a pause takes on the pause's length too."""
    return np.minimum(seconds, _LONGEST_SOUND)
