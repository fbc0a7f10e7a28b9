"""What the recordings say: their language, and the words of each stretch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from voiceclone_cli.asr.whisper import could_be_said
from voiceclone_cli.asr.word_errors import nearest_passage
from voiceclone_cli.audio.analysis.pauses import split_at_pauses, without_long_pauses
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Progress, current_events, notify
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.models import Models, tell_of_whisper
from voiceclone_cli.enrollment.recordings import Clip
from voiceclone_cli.text.language import language_name, language_tag
from voiceclone_cli.tts.family import families

Origin = Literal["transcript", "whisper"]
Match = TypeVar("Match")

_MOST_SECONDS = 14  # of a stretch that Whisper hears, since it drops what follows a long pause
_SURE = 0.7  # Whisper's probability of a language, above which it is believed


class Words(NamedTuple):
    origin: Origin
    seconds: float


def detect_language(sound: Sound, models: Models) -> str:
    """The config's language, unless Whisper is sure of another, which the model must speak."""
    usual = models.config.say.lang
    try:
        odds = models.whisper.languages(without_long_pauses(sound)) if models.whisper else {}
    except VoicecloneError as error:
        tell_of_whisper(error)
        return usual
    if odds:  # they sound alike, and a model that has either has Hindi
        odds["hi"] += odds.pop("ur")
    lang = max(odds, key=odds.__getitem__, default="")
    if odds.get(lang, 0) < _SURE or lang == language_tag(usual).partition("-")[0]:
        return usual
    spoken = {name: langs for f in families().values() for name, langs in f.languages.items()}
    if lang not in spoken[models.tts.name]:
        able = [name for name, langs in spoken.items() if lang in langs]
        raise InputError(
            f"The recording seems to be in {language_name(lang)}, which {models.tts.name} does not"
            " speak.",
            *(give("model", name, to="use a model that does") for name in able[-1:]),
            give("lang", to="have the voice speak another language, or if that is mistaken"),
        )
    return lang


def match_words(
    clips: Sequence[Clip],
    transcript: str | None,
    lang: str,
    models: Models,
    match: Callable[[Array, str], Match | None],
) -> list[tuple[Match, Words]]:
    """Each stretch of the clips whose words are found, as `match` gives it back.

    `match` takes 16 kHz samples and a text, and gives None if that text is not what they say.
    A transcript is used where it fits, and Whisper stands in for the rest. `transcript` covers all
    the recordings, and replaces the clips' own.
    """
    if transcript:
        sound = Sound(np.concatenate([clip.sound.samples for clip in clips]), RATE)
        is_cut = not all(clip.is_whole for clip in clips)
        clips = [replace(clips[0], sound=sound, text=transcript, is_shortened=is_cut)]
    found: list[tuple[Match, Words]] = []
    missed = 0.0
    for done, clip in enumerate(clips):
        current_events().report(Progress("Finding the words", done, len(clips)))
        samples = without_long_pauses(clip.sound)
        seconds, text = len(samples) / RATE, clip.text
        # Matching reads the text aloud, and a whole book would take hours to be found wrong.
        if text and clip.is_whole and could_be_said(text, seconds) and (it := match(samples, text)):
            found.append((it, Words("transcript", seconds)))
            continue
        missed += seconds
        for stretch, heard in _heard(samples, lang, models):
            candidates: dict[Origin, str] = {
                "transcript": nearest_passage(text or "", heard),
                "whisper": heard,
            }
            for origin, words in candidates.items():
                if words and (it := match(stretch, words)):
                    found.append((it, Words(origin, len(stretch) / RATE)))
                    missed -= len(stretch) / RATE
                    break
    _tell([words for _, words in found], missed, any(clip.text for clip in clips))
    return found


def _heard(samples: Array, lang: str, models: Models) -> Iterator[tuple[Array, str]]:
    stretches = split_at_pauses(Sound(samples, RATE), _MOST_SECONDS)
    try:
        if models.whisper:
            yield from zip(stretches, models.whisper.transcribe(stretches, lang), strict=True)
    except VoicecloneError as error:
        tell_of_whisper(error)


def _tell(found: Sequence[Words], missed: float, has_transcript: bool) -> None:
    heard = sum(words.seconds for words in found if words.origin == "whisper")
    if heard and has_transcript:
        notify(
            "stand-in", f"The transcript does not fit {heard:.0f} s, so Whisper's words are used."
        )
    if missed >= 1:
        notify(
            "left out",
            f"The words of {missed:.0f} s of the recording could not be found, so the voice learns"
            " less from them.",
            give("transcript", to="supply the exact words"),
        )
