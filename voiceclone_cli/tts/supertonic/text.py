"""Supertonic's text rules: from what a user types to the character ids that the model reads."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array
from voiceclone_cli.text.language import language_tag
from voiceclone_cli.text.normalise import normalise
from voiceclone_cli.text.pronunciations import MARKUP, words_only
from voiceclone_cli.text.sentences import split_text
from voiceclone_cli.text.unspeakable import NothingToSpeakError, has_words, warn_of_unknown

MOST_IDS = 1000  # the length of the vector estimator's table of positions

LANGUAGES = {
    1: "en",
    2: "en ko es pt fr",
    3: "en ko ja ar bg cs da de el es et fi fr hi hr hu id it lt lv nl pl pt ro ru sk sl sv tr uk"
    " vi na",  # na: any other language
}
_CHUNK_CHARACTERS = 300
_SYLLABIC_CHUNK_CHARACTERS = 120  # for scripts in which each is a whole syllable

_EMOJI = re.compile(
    "[\u2600-\u27bf\U0001f1e6-\U0001f1ff\U0001f300-\U0001f64f\U0001f680-\U0001faff]"
)
# The makers list a few more, which NFKD or the emoji rule has removed by this point.
_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("–—", "-")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("‘’`", "'")
    | dict.fromkeys("_[]|/#←→", " ")
    | dict.fromkeys("©\\", "")
    | {"@": " at "}
)
_STAND_INS = {"\N{HYPHEN}": "-", "\N{MINUS SIGN}": "-"}  # only version 3 knows these
_CLOSING_MARKS = tuple(".!?;:,'\")]}…。」』】〉》›»")


def spoken(text: str, lang: str) -> tuple[str, str]:
    """The words to say, and the model's name for their language, which has no region."""
    return normalise(words_only(text), lang), language_tag(lang).partition("-")[0]


def chunk_size(lang: str) -> int:
    return _SYLLABIC_CHUNK_CHARACTERS if lang in ("ko", "ja") else _CHUNK_CHARACTERS


class TextRules:
    """`indexer` maps a code point to its id, or to -1 where the model does not know it."""

    def __init__(self, indexer: list[int], version: int) -> None:
        self.languages: tuple[str, ...] = tuple(LANGUAGES[version].split())
        self._ids = {chr(point): index for point, index in enumerate(indexer) if index >= 0}
        self._tags_language = version > 1

    def chunks(self, text: str, lang: str) -> list[str]:
        """The pieces to speak one at a time."""
        self.check_language(lang)
        chunks = list(self._split(self._without_unknown(text)[0], lang, chunk_size(lang)))
        if not chunks:
            raise NothingToSpeakError
        return chunks

    def ids(self, text: str, lang: str) -> Array:
        """One chunk as int64 [T]."""
        self.check_language(lang)
        read = _as_the_model_reads(self._without_unknown(text)[0])
        if not has_words(read):
            raise NothingToSpeakError
        tagged = self._tagged(read, lang)
        if len(tagged) > MOST_IDS:
            raise InputError(
                f"The text has {len(tagged)} characters, and the model reads at most {MOST_IDS}"
                " at a time. Split it into chunks."
            )
        return np.array([self._ids[character] for character in tagged], dtype=np.int64)

    def check_language(self, lang: str) -> None:
        if lang not in self.languages:
            raise InputError(
                f"This model does not speak {lang!r}. Choose from: {', '.join(self.languages)}."
            )

    def check_text(self, text: str, lang: str) -> None:
        words, lang = spoken(text, lang)
        self.check_language(lang)
        warn_of_unknown(self._without_unknown(words)[1])
        if MARKUP.search(text):
            notify(
                "left out",
                "Supertonic reads letters, so it cannot use /phonemes/. Give a respelling.",
            )

    def _without_unknown(self, text: str) -> tuple[str, set[str]]:
        """The text less unknown characters, and those. An unknown accent leaves its letter."""
        unknown: set[str] = set()
        known_parts = {}
        for character in set(text):
            parts = _respell(character)
            if lost := {part for part in parts if part not in self._ids and not part.isspace()}:
                known_parts[ord(character)] = "".join(
                    _STAND_INS.get(part, "") if part in lost else part for part in parts
                )
                unknown |= lost - _STAND_INS.keys()
        return text.translate(known_parts), unknown

    def _split(self, text: str, lang: str, most: int) -> Iterator[str]:
        for chunk in split_text(text, most):
            read = _as_the_model_reads(chunk)
            if len(self._tagged(read, lang)) > MOST_IDS:  # one ligature can be 18 letters
                yield from self._split(chunk, lang, most // 2)
            elif has_words(read):
                yield chunk

    def _tagged(self, text: str, lang: str) -> str:
        return f"<{lang}>{text}</{lang}>" if self._tags_language else text


def _respell(text: str) -> str:
    """Decompose letters, drop emoji and simplify marks, one character at a time."""
    return _EMOJI.sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN_MARKS)


def _as_the_model_reads(text: str) -> str:
    text = _respell(text).replace("e.g.,", "for example, ").replace("i.e.,", "that is, ")
    text = re.sub(r" (?=[,.!?;:'])", "", text)
    text = re.sub(r"""(["'])\1+""", r"\1", text)
    text = " ".join(text.split())
    return text if text.endswith(_CLOSING_MARKS) else f"{text}."
