"""Speaking a word or two between other sentences, and cutting it out again.

Kokoro's instance norms give every utterance the average share of each kind of sound. A lone word
has too few sounds for that, so most voices add a hiss or a syllable to it. The carrier sentences
supply the sounds that it lacks, above all fricatives.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.tts.kokoro.style import SAMPLE_RATE, SAMPLES_PER_DURATION
from voiceclone_cli.tts.kokoro.text import Tokenizer

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.player import Halves

MOST_PHONEMES = 32  # about six words; longer texts are heard rightly without a carrier

BEFORE = "ɪts ʤˈʌst sˌO swˈit. "  # "It's just so sweet."
AFTER = "” “ˈIm ɔl ɹˈIt."  # the quotation marks bring a pause, and a vowel cannot leak into it
FRAMES_BEFORE, FRAMES_AFTER = 40, 11  # of the carrier that are decoded
WORD_STRETCH = 1.15  # within a passage, a word is more hurried than alone
PAUSE_STRETCH = 2.5
FADE_IN, FADE_OUT = SAMPLE_RATE // 200, SAMPLE_RATE // 20
SILENCE = (SAMPLE_RATE // 8, SAMPLE_RATE // 4)  # around the cut, as other speech has
WRAPPING = '“”()" '  # taken off the ends of a reply
CLOSING_MARKS = ".,;:!?…—"  # a reply without one gets a full stop


def speak_in_carrier(
    phonemes: str, halves: "Halves", tokenizer: Tokenizer, inputs_of: Callable[[Array], Tensors]
) -> Array:
    """The waveform of `phonemes` alone. `inputs_of` gives the model's inputs for some ids."""
    phonemes = phonemes.strip(WRAPPING)
    phonemes += "" if phonemes[-1] in CLOSING_MARKS else "."
    before, word, after = (tokenizer.ids(part) for part in (BEFORE, phonemes, AFTER))
    inputs = inputs_of(ids := np.concatenate([before[:-1], word[1:-1], after[1:]]))
    # The tokens of the full stop before the word, and of the word's own closing mark.
    opening, closing = len(before) - 3, len(ids) - len(after)
    stretch = np.ones(len(ids), np.float32)
    stretch[opening:closing], stretch[opening] = WORD_STRETCH, PAUSE_STRETCH
    frames, durations = halves.frames(inputs | {"speed": inputs["speed"] / stretch})

    pause, first_sound, stop = (
        durations[:token].sum() for token in (opening, opening + 2, closing)
    )
    start = pause + frames.energy[2 * pause : 2 * first_sound].argmin() // 2
    lead = min(FRAMES_BEFORE, start)
    samples = halves.decode(frames.cropped(start - lead, stop + FRAMES_AFTER), inputs)
    # The sound runs ahead of its tokens, so the word is over by its closing mark.
    samples = samples[lead * SAMPLES_PER_DURATION :][: (stop - start) * SAMPLES_PER_DURATION]
    steps = np.arange(len(samples), dtype=np.float32)
    fades = np.minimum(steps / FADE_IN, 1) * np.minimum(steps[::-1] / FADE_OUT, 1) ** 2
    return np.pad(samples * fades, SILENCE)
