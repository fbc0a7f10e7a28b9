"""How a voice is fitted into one family of models."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A config can change the first three. The rest go together, and belong to the family."""

    steps: int  # at most, for 10 s of speech
    learning_rate: float
    speed: float = 1.0  # at which the makers' runtime plays, unless told otherwise

    start_presets: int  # the start is the mean of this many nearest presets
    fastest: float  # how much the start's pace may be raised before words are dropped
    sentences_per_prompt: int = 1
    crop_share: float = 0  # of the steps, that copy the recording. It needs a decoder.
    style_share: float = 0  # of the steps, that come before an adapter's and fit the style alone

    momentum: float
    warm_up: int = 1  # steps over which the rate rises
    final_rate: float = 1  # the share of the rate that a cosine decay leaves at the last step
    # A short fit keeps the mean of its last steps. A long one is checked on other sentences every
    # so often. It keeps its best voice, halves its rate when that stops improving, and then ends.
    averaged_share: float = 0
    check_every: int = 0

    views: int  # disturbed copies of the audio that an encoder's gradient is averaged over
    models_the_room: bool = False  # the loss hears the voice with the recording's noise and echo
    spectral_weight: float  # of the mean spectrum, beside a speaker encoder
    pitch_weight: float = 0  # of the pitch as heard in the waveform
    guard_weight: float
    largest_term: float = 0  # limits each term's gradient to this, times the speaker term's
