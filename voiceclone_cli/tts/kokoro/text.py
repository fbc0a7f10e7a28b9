"""Kokoro's text rules: from a text to chunks of phonemes, and from phonemes to ids."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import read_text
from voiceclone_cli.base.types import Array
from voiceclone_cli.text.normalise import normalise
from voiceclone_cli.text.pronunciations import STAND_IN, Pronounced, set_aside
from voiceclone_cli.text.sentences import split_text
from voiceclone_cli.text.unspeakable import NothingToSpeakError, has_words, warn_of_unknown
from voiceclone_cli.tts.kokoro.g2p import english, espeak
from voiceclone_cli.tts.kokoro.g2p.dictionary import dictionary
from voiceclone_cli.tts.kokoro.languages import canonical, refuse_unread_script
from voiceclone_cli.tts.model import Chunk

MOST_TOKENS = 510  # a voice has a style for each length up to this
# The English prompts' phonemes are stored, so that enrolling does not need espeak, which is GPL.
PROMPT_PHONEMES_PATH = Path(__file__).parent / "data" / "prompt_phonemes.json"

CHUNK_CHARACTERS = 250
_CHUNK_TOKENS = 300  # a little above what a chunk of plain words comes to

_PLAIN_MARKS = str.maketrans("‘’[]{}«»„–。、।॥\u2212", "''()()“”“—.,..-") | str.maketrans(
    dict.fromkeys("*_|\\^`#•", " ") | dict.fromkeys("¿¡\u200c\u200d", "")
)


class _Model(msgspec.Struct):
    vocab: dict[str, int]


class _TokenizerFile(msgspec.Struct):
    model: _Model


class Tokenizer:
    def __init__(self, path: Path) -> None:
        try:
            self._ids = msgspec.json.decode(read_text(path), type=_TokenizerFile).model.vocab
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path} is not Kokoro's tokenizer ({error}). Download the model again."
            ) from error

    def ids(self, phonemes: str) -> Array:
        """One chunk as int64 [n + 2], with a 0 at each end."""
        warn_of_unknown(set(phonemes) - self._ids.keys())
        ids = [self._ids[phoneme] for phoneme in phonemes if phoneme in self._ids]
        if not ids:
            raise NothingToSpeakError
        if len(ids) > MOST_TOKENS:
            raise InputError(
                f"The text has {len(ids)} phonemes, and Kokoro reads at most {MOST_TOKENS} at a"
                " time. Split it into chunks."
            )
        return np.array([0, *ids, 0], dtype=np.int64)


def phonemize(text: str, lang: str) -> str:
    lang = canonical(lang)
    words, given = _readable(text, lang)
    return _phonemes(" ".join(words.split()), lang, given)


def check_text(text: str, lang: str) -> None:
    lang = canonical(lang)
    refuse_unread_script(text)
    # Normalising a novel takes seconds, and only a paragraph with an odd character can lose one.
    odd = _unknown_in(text.translate(_PLAIN_MARKS), lang, {})
    doubtful = (p for p in text.split("\n\n") if "](/" in p or not odd.isdisjoint(p))
    words, given = _normalised("\n\n".join(doubtful), lang)
    warn_of_unknown(_unknown_in(words, lang, given))


def spoken(text: str, lang: str) -> str:
    return _with_words(*_readable(text, canonical(lang)))


def can_read(lang: str) -> bool:
    return all(map(find_spec, ("misaki", "phonemizer", "espeakng_loader")))


def chunks(text: str, lang: str) -> list[Chunk]:
    if not can_read(lang) and text in (stored := json.loads(PROMPT_PHONEMES_PATH.read_bytes())):
        return [Chunk(text, stored[text], "en-US")]
    words, given = _readable(text, lang := canonical(lang))
    if not (found := list(_chunks(words, lang, given, CHUNK_CHARACTERS))):
        raise NothingToSpeakError
    return found


def _chunks(text: str, lang: str, given: Mapping[str, Pronounced], most: int) -> Iterator[Chunk]:
    for chunk in split_text(text, most):
        phonemes = _phonemes(chunk, lang, given)
        if len(phonemes) > _CHUNK_TOKENS and len(chunk) > 1:
            yield from _chunks(chunk, lang, given, len(chunk) * 2 // 3)
        elif has_words(phonemes):
            yield Chunk(_with_words(chunk, given), phonemes, lang)


def _with_words(text: str, given: Mapping[str, Pronounced]) -> str:
    return STAND_IN.sub(lambda mark: given[mark[0]].word, text)


def _readable(text: str, lang: str) -> tuple[str, dict[str, Pronounced]]:
    """The normalised text, less characters that espeak would name, as in "grinning face"."""
    text, given = _normalised(text, lang)
    dropped = dict.fromkeys(map(ord, _unknown_in(text, lang, given)))
    return re.sub("  +", " ", text.translate(dropped)), given


def _normalised(text: str, lang: str) -> tuple[str, dict[str, Pronounced]]:
    """The text spelt out, and the user's pronunciations, for which single characters stand in."""
    text, given = set_aside(text)
    text = normalise(text, lang, dictionary(lang).__contains__ if lang.startswith("en") else None)
    return text.translate(_PLAIN_MARKS).replace("...", "…"), given


def _unknown_in(text: str, lang: str, given: Mapping[str, Pronounced]) -> set[str]:
    return {c for c in set(text) - given.keys() if not _is_readable(c, lang)}


@lru_cache(4096)
def _is_readable(character: str, lang: str) -> bool:
    if character.isspace() or character in "—…“”€₹":
        return True
    script = unicodedata.name(character, "").partition(" ")[0]
    is_known = character <= "\xff" or script == "LATIN" or (script, lang) == ("DEVANAGARI", "hi")
    return is_known and character.isprintable()


def _phonemes(words: str, lang: str, given: Mapping[str, Pronounced]) -> str:
    sounds = {mark: given[mark].phonemes for mark in STAND_IN.findall(words)}
    if lang.startswith("en"):
        return english.pronounce(words, lang, sounds)
    pieces = re.split(f"({STAND_IN.pattern})", words)
    said = " ".join(sounds.get(piece) or espeak.pronounce(piece, lang) for piece in pieces)
    return re.sub(r" (?=[,.;:!?…”)])|(?<=[“(]) ", "", " ".join(said.split()))
