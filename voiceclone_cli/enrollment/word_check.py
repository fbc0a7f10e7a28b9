"""Making sure that a fitted voice has kept its words, and weakening it only as far as it must."""

from typing import NamedTuple

import numpy as np

from voiceclone_cli.asr.word_errors import edit_distance, words_in
from voiceclone_cli.audio.analysis.pauses import split_at_pauses, without_long_pauses
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Progress, current_events, notify
from voiceclone_cli.enrollment.models import Models, tell_of_whisper
from voiceclone_cli.enrollment.prepare import Problem
from voiceclone_cli.enrollment.result import WordCheck
from voiceclone_cli.enrollment.scores import speak
from voiceclone_cli.speech.blends import blended
from voiceclone_cli.tts.voice import Voice

_STRENGTHS = (1, 0.85, 0.7, 0.55)  # shares of the way from the starting voice to the fitted one
_SLACK = 0.03  # of the sounds: "charts" for "church" costs 0.007, and a lost word about 0.02
_WHISPER_SECONDS = 28


class Checked(NamedTuple):
    voice: Voice
    preview: Sound
    words: WordCheck | None  # None without Whisper


def check_words(voice: Voice, problem: Problem, models: Models) -> Checked:
    """The strongest form of `voice` that Whisper hears about as well as the starting voice.

    If none is, it is the strongest that is nearly the clearest. The start itself is never taken.
    """
    tries: list[Checked] = []
    allowed: float | None = None
    for strength in _STRENGTHS:
        current_events().report(Progress("Checking the words"))
        weakened = (
            voice if strength == 1 else blended([voice, problem.start], [strength, 1 - strength])
        )
        preview, misheard = _listen(weakened, problem, models)
        if misheard is None:
            return tries[0] if tries else Checked(voice, preview, None)
        tries.append(Checked(weakened, preview, WordCheck(misheard, strength)))
        if allowed is None and misheard > _SLACK:  # only now is the start worth its time
            allowed = (_listen(problem.start, problem, models)[1] or 0) + _SLACK
        if misheard <= (allowed or _SLACK):
            break
    errors = [each.words.misheard for each in tries if each.words]
    enough = allowed or _SLACK
    if min(errors) > enough:
        enough = min(errors) + _SLACK / 2
    index = next(index for index, error in enumerate(errors) if error <= enough)
    if index:
        notify(
            "stand-in",
            f"Whisper misheard {errors[0]:.0%} of the fitted voice's sounds, so it was weakened to"
            f" {_STRENGTHS[index]:.0%}. It now mishears {errors[index]:.0%}.",
        )
    elif len(errors) > 1:
        notify(
            "poor input",
            f"Whisper mishears {errors[0]:.0%} of the voice's sounds, and weakening it does not"
            " help. Listen to the preview; a clearer recording may do better.",
        )
    return tries[index]


def _listen(voice: Voice, problem: Problem, models: Models) -> tuple[Sound, float | None]:
    """The voice's preview, and the share of the check sentences' sounds that is misheard."""
    prompts, tts = problem.prompts, models.tts
    preview = speak(prompts.preview, voice, tts)
    if not models.whisper:
        return preview, None
    both = np.concatenate([speak(prompts.validation, voice, tts).samples, preview.samples])
    speech = Sound(without_long_pauses(Sound(both, tts.sample_rate).at(RATE)), RATE)
    lang, stretches = prompts.preview[0].lang, split_at_pauses(speech, _WHISPER_SECONDS)
    try:
        heard = " ".join(models.whisper.transcribe(stretches, lang))
    except VoicecloneError as error:
        tell_of_whisper(error)
        return preview, None

    def sounds(text: str) -> str:
        """Phonemes without their stress, or for a model that has none, letters."""
        try:
            chunks = tts.chunks(text, lang) if tts.can_read(lang) else []
        except InputError:  # nothing to speak
            return ""
        read = " ".join(chunk.phonemes or chunk.text for chunk in chunks) or text
        return "".join(words_in(read)).replace("ˈ", "").replace("ˌ", "")

    said = sounds(" ".join(chunk.text for chunk in (*prompts.validation, *prompts.preview)))
    return preview, min(edit_distance(said, sounds(heard)) / len(said), 1)
