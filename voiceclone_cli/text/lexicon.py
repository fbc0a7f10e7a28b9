"""A user's lexicon: lines of `word = respelling` or `word = /phonemes/`."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import read_text
from voiceclone_cli.text.pronunciations import MARKUP, SEE_PHONEMES, fault_in

MOST_LINE = 200  # characters
_MOST_GROWTH = 100_000  # characters that respellings may add to a text

_START = re.compile(rf"{MARKUP.pattern}|(?<!\w)\S")
_WITHIN_A_WORD = re.compile(r"\w")
_ALIKE = str.maketrans("\n’", " '")


class Lexicon:
    """Words or phrases, each with a respelling or /phonemes/. The longest that fits is used.

    An entry in lower case matches any case. One with a capital matches only as it is written.
    """

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries = {_tidy(word).translate(_ALIKE): said for word, said in entries.items()}
        self._lengths = sorted(set(map(len, self._entries)), reverse=True)

    @classmethod
    def read(cls, path: Path) -> "Lexicon":
        entries = {}
        for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
            if line and not line.startswith("#"):
                try:
                    word, said = _entry(line)
                except ValueError as fault:
                    cause, *remedies = fault.args
                    message = f"{path}, line {number}, cannot be used. {cause}"
                    raise InputError(message, *remedies) from None
                entries[word] = said
        return cls(entries)

    def apply(self, text: str) -> str:
        """Replace each entry's word. A `[word](/phonemes/)` in the text is left as it is."""
        text = _tidy(text)
        plain, done = text.translate(_ALIKE), 0
        pieces: list[str] = []
        for start in _START.finditer(text):
            if (at := start.start()) >= done and not start[1] and (word := self._at(plain, at)):
                pieces += text[done:at], self._said(word)
                done = at + len(word)
        if sum(map(len, pieces)) > 10 * len(text) + _MOST_GROWTH:
            raise InputError("The lexicon makes the text ten times as long. Shorten its entries.")
        return "".join(pieces) + text[done:]

    def _at(self, text: str, start: int) -> str | None:
        for length in self._lengths:
            if not _WITHIN_A_WORD.match(text, start + length):
                word = text[start : start + length]
                if word in self._entries or word.lower() in self._entries:
                    return word
        return None

    def _said(self, word: str) -> str:
        entry = self._entries.get(word) or self._entries[word.lower()]
        if not entry.startswith("/"):
            return entry
        label = re.sub(r"[\[\]]", " ", word)
        return f"[{label}](/ {entry[1:]})"  # the space tells it from a link


def _entry(line: str) -> tuple[str, str]:
    """A line's word and its pronunciation, without quotation marks or a trailing comment."""
    if len(line) > MOST_LINE:
        raise ValueError(f"It has more than {MOST_LINE} characters.")
    if re.search("[\0-\x08\x0e-\x1f]", line):
        raise ValueError("It holds a control character. Save the file as plain UTF-8 text.")
    sides = re.split(r"\s*[=\t]\s*", re.sub(r"\s#.*", "", line).strip())
    sides = [side.strip('"“” ') for side in sides]
    if len(sides) != 2 or not all(sides):
        raise ValueError("Write `word = respelling` or `word = /phonemes/`.")
    word, said = sides
    if said.startswith("/") and said.endswith("/"):
        if fault := fault_in(said[1:-1]):
            raise ValueError(fault, SEE_PHONEMES)
    elif re.search("^/|/$|[\u0250-\u02ff]", said):
        raise ValueError("Put phonemes between two slashes.")
    return word, said


def _tidy(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFC", text))
