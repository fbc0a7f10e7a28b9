"""What a model will say for a user's text, chunk by chunk."""

from dataclasses import dataclass

from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.markdown import read_aloud
from voiceclone_cli.text.pronunciations import words_only
from voiceclone_cli.text.unspeakable import has_words, nothing_to_speak
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.prompts import Prompt

_PAUSES_AT_A_RULE = 4


@dataclass(frozen=True)
class Chunk:
    prompt: Prompt
    pauses: int  # before it, each of the configured length


@dataclass(frozen=True)
class Script:
    written: str  # the text without its markup, with numbers and the like as the user wrote them
    chunks: list[Chunk]


def read_script(model: VoiceModel, text: str, lang: str, lexicon: Lexicon | None) -> Script:
    sections = [section for section in read_aloud(text) if has_words(section)]
    if not sections:
        raise nothing_to_speak()
    chunks: list[Chunk] = []
    for section in sections:
        pauses = _PAUSES_AT_A_RULE if chunks else 0
        words = lexicon.apply(section) if lexicon else section
        for prompt in model.prompts(words, lang, quick_start=not chunks):
            chunks.append(Chunk(prompt, pauses))
            pauses = 0 if prompt.runs_on else 1
    return Script(words_only("\n\n".join(sections)), chunks)
