"""The sentences that enrollment has a model speak."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import give
from voiceclone_cli.text.language import language_tag
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import VoiceModel

PROMPTS_PATH = Path(__file__).with_name("prompts.toml")
PROBE = "Good morning."  # the least that exercises a whole model


class Texts(msgspec.Struct):
    fitting: list[str]
    validation: list[str]
    preview: list[str]
    tuning: str


@dataclass(frozen=True)
class Prompts:
    fitting: list[Chunk]  # short, since a step's cost grows with their length
    validation: list[Chunk]  # never fitted; they choose the voice and check its words
    preview: list[Chunk]  # never fitted; people hear them
    tuning: Chunk  # pitch and pace are set on it
    probe: Chunk


def stock_texts() -> dict[str, Texts]:
    return msgspec.toml.decode(PROMPTS_PATH.read_bytes(), type=dict[str, Texts])


def prompts_in(lang: str, model: VoiceModel) -> Prompts:
    """As the model reads them. English stands in for a language that has none, or is unreadable."""
    by_language, base = stock_texts(), language_tag(lang).partition("-")[0]
    if base not in by_language or not model.can_read(lang):
        lang = base = "en"
    texts, count = by_language[base], model.recipe.sentences_per_prompt
    joined = [" ".join(texts.fitting[i : i + count]) for i in range(0, len(texts.fitting), count)]
    fitting, validation, preview, (tuning, probe) = (
        [model.chunks(text, lang)[0] for text in each]
        for each in (joined, texts.validation, texts.preview, [texts.tuning, PROBE])
    )
    return Prompts(fitting, validation, preview, tuning, probe)


def passage_for(lang: str) -> str:
    """A few sentences for a person to read, with the sounds of that language."""
    content = PROMPTS_PATH.with_name("passages.toml").read_bytes()
    passages = msgspec.toml.decode(content, type=dict[str, str])
    if (base := language_tag(lang).partition("-")[0]) not in passages:
        raise InputError(
            f"There is no passage in '{lang}'. Choose from {', '.join(passages)}.",
            give("text", to="read a file of your own"),
        )
    return passages[base]
