"""The sentences that enrollment has a model speak."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import give
from voiceclone_cli.text.language import language_tag
from voiceclone_cli.tts.model import Chunk

PROMPTS_PATH = Path(__file__).with_name("prompts.toml")


@dataclass(frozen=True)
class Translation:
    fitting: tuple[str, ...]
    preview: tuple[str, ...]


@dataclass(frozen=True)
class Prompts:
    fitting: tuple[Chunk, ...]  # short, since a step's cost grows with their length
    validation: tuple[Chunk, ...]  # never fitted; they choose which voice is kept
    preview: tuple[Chunk, ...]  # neither fitted nor used to choose; they score the result
    tuning: Chunk  # pitch and pace are set on it
    probe: Chunk  # the least that exercises a whole model
    translations: dict[str, Translation] = field(default_factory=dict)  # by language


def load_prompts() -> Prompts:
    return msgspec.toml.decode(PROMPTS_PATH.read_bytes(), type=Prompts)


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
