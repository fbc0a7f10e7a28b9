"""What the recordings say: their language, and the words of each stretch."""

from collections import defaultdict
from collections.abc import Callable, Iterator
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
from voiceclone_cli.enrollment.recordings import Clip, Selection
from voiceclone_cli.enrollment.sources import transcript_path
from voiceclone_cli.text.language import language_name, language_tag
from voiceclone_cli.tts.family import families

Origin = Literal["transcript", "whisper"]
Match = TypeVar("Match")

_MOST_SECONDS = 14  # of a stretch that Whisper hears, since it drops what follows a long pause
# Whisper's probability of a language, above which it is sure, and below which it rules it out.
_SURE, _RULED_OUT = 0.7, 0.1
_CLEAR_LEAD = 3  # times as likely as another language


class Words(NamedTuple):
    origin: Origin
    seconds: float


def detect_language(sound: Sound, models: Models) -> str:
    """The likeliest of the model's languages, or in doubt the config's. Refuses any other."""
    usual = models.config.say.lang
    if not (odds := _odds_of_languages(sound, models)):
        return usual
    spoken = {name: langs for f in families().values() for name, langs in f.languages.items()}
    likeliest, base = max(odds, key=odds.__getitem__), language_tag(usual).partition("-")[0]
    best = max(spoken.get(models.tts.name, [base]), key=odds.__getitem__)
    if odds[likeliest] >= _SURE and odds[best] < _RULED_OUT:
        able = [name for name, langs in spoken.items() if likeliest in langs]
        raise InputError(
            f"The recording seems to be in {language_name(likeliest)}, which {models.tts.name} does"
            " not speak.",
            *(give("model", name, to="use a model that does") for name in able[-1:]),
            give("lang", to="have the voice speak another language, or if that is mistaken"),
        )
    lang = best if odds[best] > max(_CLEAR_LEAD * odds[base], _RULED_OUT) else base
    if any(other != lang and _CLEAR_LEAD * p > odds[lang] for other, p in odds.items()):
        doubt = f"The recording's language is unclear, and is taken to be {language_name(lang)}."
        notify("poor input", doubt, give("lang", to="name it"))
    return usual if lang == base else lang


def _odds_of_languages(sound: Sound, models: Models) -> dict[str, float]:
    """Empty without Whisper. A language that it does not know has 0."""
    odds: dict[str, float] = defaultdict(float)
    try:
        if models.whisper:
            odds |= models.whisper.languages(without_long_pauses(sound))
            odds["hi"] += odds.pop("ur", 0)  # they sound alike, and the models have only Hindi
    except VoicecloneError as error:
        tell_of_whisper(error)
    return odds


def match_words(
    selection: Selection,
    transcript: str | None,
    lang: str,
    models: Models,
    match: Callable[[Array, str], Match | None],
) -> tuple[list[Match], list[Words]]:
    """For each stretch of the clips whose words are found: what `match` gave, and their origin.

    `match` takes 16 kHz samples and a text, and gives None if that text is not what they say.
    A transcript is used where it fits, and Whisper stands in for the rest. `transcript` covers all
    the recordings, and replaces the clips' own.
    """
    clips = selection.clips
    if transcript:
        sound = Sound(np.concatenate([clip.sound.samples for clip in clips]), RATE)
        is_cut = bool(selection.left_out) or not all(clip.is_whole for clip in clips)
        clips = [replace(clips[0], sound=sound, text=transcript, is_shortened=is_cut)]
    found: list[tuple[Match, Words]] = []
    missed = 0.0
    for done, clip in enumerate(clips):
        current_events().report(Progress("Finding the words", done, len(clips)))
        samples = without_long_pauses(clip.sound)
        own = list(_matches_in(samples, clip, lang, models, match))
        found += own
        missed += len(samples) / RATE - sum(words.seconds for _, words in own)
        if clip.text and (heard := sum(w.seconds for _, w in own if w.origin == "whisper")):
            name = "The transcript" if transcript else transcript_path(clip.path)
            notify("stand-in", f"{name} does not fit {heard:.0f} s, so Whisper's words are used.")
    if missed >= 1:
        notify(
            "left out",
            f"The words of {missed:.0f} s of the recording could not be found, so the voice learns"
            " less from them.",
            give("transcript", to="supply the exact words"),
        )
    return [matched for matched, _ in found], [words for _, words in found]


def _matches_in(
    samples: Array,
    clip: Clip,
    lang: str,
    models: Models,
    match: Callable[[Array, str], Match | None],
) -> Iterator[tuple[Match, Words]]:
    seconds, text = len(samples) / RATE, clip.text or ""
    # Matching reads the text aloud, and a whole book would take hours to be found wrong.
    may_fit = text and (clip.is_whole or not models.whisper) and could_be_said(text, seconds)
    if may_fit and (matched := _tried(match, samples, text)):
        yield matched, Words("transcript", seconds)
        return
    for stretch, heard in _heard(samples, lang, models):
        candidates: dict[Origin, str] = {
            "transcript": nearest_passage(text, heard),
            "whisper": heard,
        }
        for origin, words in candidates.items():
            if words and (matched := _tried(match, stretch, words)):
                yield matched, Words(origin, len(stretch) / RATE)
                break


def _tried(match: Callable[[Array, str], Match | None], samples: Array, text: str) -> Match | None:
    try:
        return match(samples, text)
    except InputError:  # nothing to speak: Whisper heard music or noise
        return None


def _heard(samples: Array, lang: str, models: Models) -> Iterator[tuple[Array, str]]:
    stretches = split_at_pauses(Sound(samples, RATE), _MOST_SECONDS)
    try:
        if models.whisper:
            yield from zip(stretches, models.whisper.transcribe(stretches, lang), strict=True)
    except VoicecloneError as error:
        tell_of_whisper(error)
