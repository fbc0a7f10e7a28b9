"""What the checks of `models test` have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field

from voiceclone_cli.audio.analysis.music import gliding, is_music
from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import notify
from voiceclone_cli.config.settings import PACKAGED
from voiceclone_cli.speaker.embedding import speech_of

SAMPLE = PACKAGED.with_name("samples") / "ref.wav"
_FEWEST_GLIDES = 0.1


@dataclass(frozen=True)
class Verdict:
    passed: bool | None  # None: there was nothing to check
    summary: str  # never holds a path
    figures: dict[str, float] = field(default_factory=dict)


Check = Callable[[], Verdict]


def verdict_of(name: str, check: Check) -> Verdict:
    """A check that breaks down fails, and leaves the others to run."""
    try:
        return check()
    except Exception as error:
        notify("failed", f"{name}: {error}")  # which may name private files
        return Verdict(False, f"it could not be run ({type(error).__name__})")


def sounds_like_speech(sound: Sound) -> bool:
    """Whether it has a voice's gliding pitch and its syllables. Noise and buzzes do not."""
    speech = speech_of(sound)
    hertz = track_pitch(Sound(speech, RATE)).hertz
    return bool(gliding(hertz).mean() >= _FEWEST_GLIDES) and not is_music(speech, hertz)
