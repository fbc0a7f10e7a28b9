"""Pronunciations that the user gives: `[word](/phonemes/)` in a text, or a lexicon file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.errors import InputError
from voiceclone_cli.files import read_text

# A link to /docs/ looks the same. But phonemes of more than one syllable have a stress mark, so
# those in ASCII alone have one vowel at most.
_CONSONANTS = "[bdfhjklmnpstvwzT]*"
MARKUP = re.compile(
    r"\[([^\[\]\n]+)\]\(/(?!(?i:\1)/)"
    rf"((?=[^/\n)]*[^!-~])[^/\n)]+|{_CONSONANTS}[AIOQWYaiu]?{_CONSONANTS}(?<!/))/\)"
)
_FIRST_STAND_IN = 0xF0000  # a private range of Unicode, which no rule of reading touches
STAND_IN = re.compile("[\U000f0000-\U000ffffd]")
_ENTRY = re.compile(r"([^=\t]*[^=\s])\s*[=\t]\s*(\S.*)")
_SOUNDS = re.compile("[ a-zAIOQSTWYæçðøŋœβθχᵊᵝᵻꭧ\u0250-\u02ff\u0303\u0329\u0361↓→↗↘'.,;:!?—…-]+")
# Plain IPA, as a dictionary prints it, to Kokoro's alphabet.
_IPA = {
    "\u0361": "", "\u0329": "", "eɪ": "A", "aɪ": "I", "aʊ": "W", "ɔɪ": "Y", "oʊ": "O", "əʊ": "Q",
    "dʒ": "ʤ", "tʃ": "ʧ", "ɝ": "ɜɹ", "ɫ": "l", "g": "ɡ", "'": "ˈ", "-": "",
}  # fmt: skip


@dataclass(frozen=True)
class Pronounced:
    word: str
    phonemes: str


def set_aside(text: str) -> tuple[str, dict[str, Pronounced]]:
    """The text with one character standing in for each `[word](/phonemes/)`, and what they are."""
    stand_ins: dict[Pronounced, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if fault := _fault(match[2]):
            raise InputError(f"{match[0]}: {fault}")
        phonemes = match[2].strip()
        for sound, spelling in _IPA.items():
            phonemes = phonemes.replace(sound, spelling)
        given = Pronounced(match[1], phonemes)
        return stand_ins.setdefault(given, chr(_FIRST_STAND_IN + len(stand_ins)))

    text = MARKUP.sub(stand_in, STAND_IN.sub("", text))
    return text, {character: given for given, character in stand_ins.items()}


def words_only(text: str) -> str:
    return MARKUP.sub(r"\1", text)


class Lexicon:
    """Words or phrases, each with a respelling or /phonemes/.

    An entry in lower case matches any case. One with a capital matches only as it is written.
    """

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries = {_key(word): said for word, said in entries.items()}
        words = (
            f"(?{'i' * (word == word.lower())}:{re.escape(word)})".replace(r"\ ", r"\s+").replace(
                "'", "['’]"
            )
            for word in sorted(self._entries, key=len, reverse=True)
        )
        self._pattern = re.compile(
            rf"{MARKUP.pattern}|(?<!\w)(?P<word>{'|'.join(words) or '(?!)'})(?!\w)"
        )

    @classmethod
    def read(cls, path: Path) -> "Lexicon":
        entries = {}
        for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
            if not line or line.startswith("#"):
                continue
            entry = _ENTRY.fullmatch(line)
            fault = (
                _entry_fault(entry[2])
                if entry
                else "Write `word = respelling` or `word = /phonemes/`."
            )
            if fault or not entry:
                raise InputError(f"{path}, line {number}, cannot be used. {fault}")
            entries[entry[1]] = entry[2]
        return cls(entries)

    def apply(self, text: str) -> str:
        """What the text itself marks is left as it is."""

        def said(match: re.Match[str]) -> str:
            if not (word := match["word"]):
                return match[0]
            entry = self._entries.get(_key(word)) or self._entries.get(_key(word).lower(), word)
            if not entry.startswith("/"):
                return entry
            label = re.sub(r"[\[\]]", "", _key(word))
            return f"[{label}](/ {entry[1:]})"  # the space tells it from a link

        return self._pattern.sub(said, text)


def _key(word: str) -> str:
    return " ".join(word.replace("’", "'").split())


def _entry_fault(said: str) -> str | None:
    if not said.startswith("/"):
        return "Put phonemes between slashes." if re.search("[\u0250-\u02ff]", said) else None
    if len(said) < len("/a/") or not said.endswith("/"):
        return "Put phonemes between two slashes."
    return _fault(said[1:-1])


def _fault(phonemes: str) -> str | None:
    if wrong := _SOUNDS.sub("", phonemes):
        return f"{wrong[0]!r} is not a phoneme. `say --dry-run` shows how words are written."
    return None if phonemes.strip() else "There are no phonemes between the slashes."
