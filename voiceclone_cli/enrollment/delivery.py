"""A speaker's pace, pitch range and rhythm, against the starting voice's for the same words.

Comparing the two on one text cancels out what the words themselves bring.
"""

from collections.abc import Sequence

import numpy as np

from voiceclone_cli.audio.analysis.pace import speaking_seconds, syllable_rate
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.alignment import FRAME, Aligned
from voiceclone_cli.enrollment.prosody import Factors, log_pitch_range, log_vowel_ratio
from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.trainable import Differentiable
from voiceclone_cli.tts.voice import Voice

# Of the factors. Ten seconds are a small sample, and the model garbles what is far from its own.
_RANGE_LIMITS, _RHYTHM_LIMITS = (0.7, 1.45), (0.88, 1.14)
_LONGEST_SOUND = 0.15  # seconds; a token before a pause takes on the pause's length too
_PACE_TOKENS = 12  # about two words
_MOST_MISCOUNT = 1.6  # the factor by which syllables that are counted from peaks may be off


def aligned_factors(stretches: Sequence[Aligned], net: Differentiable, voice: Voice) -> Factors:
    own = [net.predict_prosody(chunk, voice) for stretch in stretches for chunk in stretch.chunks]
    kinds = np.concatenate([prosody.kinds for prosody in own])
    seconds = np.concatenate([stretch.durations for stretch in stretches]) * FRAME / RATE
    own_seconds = np.concatenate([prosody.durations for prosody in own])

    # The median over short runs of sounds is moved neither by pauses nor by a room's echo.
    window = np.ones(min(_PACE_TOKENS, int(np.count_nonzero(kinds))))
    taken, own_taken = (np.convolve(x[kinds != 0], window, "valid") for x in (seconds, own_seconds))
    ratio, own_ratio = (
        log_vowel_ratio(np.minimum(x, _LONGEST_SOUND), kinds)[0] for x in (seconds, own_seconds)
    )
    wider = (
        log_pitch_range(np.concatenate([stretch.frames.pitch for stretch in stretches]))[0]
        - log_pitch_range(np.concatenate([prosody.pitch for prosody in own]))[0]
    )
    return Factors(
        slower=float(np.median(taken / own_taken)),
        wider=float(np.clip(np.exp(wider), *_RANGE_LIMITS)),
        vowels=float(np.clip(np.exp(ratio - own_ratio), *_RHYTHM_LIMITS)),
    )


def reading_times(
    samples: Array, text: str, lang: str, model: Model, voice: Voice
) -> tuple[float, float] | None:
    """The seconds of speaking in 16 kHz `samples`, and in the voice's reading of `text`.

    None if the two have such different numbers of syllables that the words must be wrong.
    """
    chunks = model.chunks(text, lang)
    reading = np.concatenate([model.synthesize(chunk, voice).at(RATE).samples for chunk in chunks])
    times = speaking_seconds(samples), speaking_seconds(reading)
    counts = [
        (syllable_rate(x) or 0) * time for x, time in zip((samples, reading), times, strict=True)
    ]
    return times if min(counts) > 0 and max(counts) < _MOST_MISCOUNT * min(counts) else None
