"""A book as its own dictionary, for undoing what its typesetter did to words."""

import re
from collections import Counter
from collections.abc import Iterable

from voiceclone_cli.text import typography
from voiceclone_cli.text.readers.source import ROMAN

_WORD = re.compile(r"[^\W\d_]+")
_BROKEN = re.compile(r"\b(\w+)-\n(\w+)")
_COMPOUND = re.compile(r"\b\w+-\w+")
_SUFFIX = re.compile("less|ness|able|ship|ward|fully|hood|some|ever")
_OPENING = re.compile(r"[\W\d]*(?:[A-ZÀ-Þ]+(?:['’][Ss])?\b[\W\d]*)+")
_AMID_LOWER_CASE = re.compile(r"[a-z] ([A-Z]{2,4})\b(?! [A-Z]{2})")
_NUMERAL = re.compile(ROMAN)
_LONGEST_ACRONYM = 4


class Spelling:
    def __init__(self, texts: Iterable[str]) -> None:
        counts: Counter[str] = Counter()
        in_sentences: set[str] = set()
        self._compounds: set[str] = set()
        for text in texts:
            self._compounds.update(_COMPOUND.findall(text.lower()) if "-" in text else ())
            counts.update(_WORD.findall(_BROKEN.sub("", text)))
            in_sentences.update(_AMID_LOWER_CASE.findall(text))
        # The commonest form of each word that is not all capitals.
        self._usual = {w.lower(): w for w, _ in counts.most_common()[::-1] if not w.isupper()}
        self._acronyms = {"US"} | {w for w in in_sentences if counts[w] >= counts[w.lower()]}

    def plain(self, text: str) -> str:
        """In one line. "tem-perature" loses its hyphen at a line's end; "long-term" keeps it."""

        def mended(broken: re.Match[str]) -> str:
            compound = f"{broken[1]}-{broken[2]}"
            return compound if compound.lower() in self._compounds else broken[0]

        def is_word(word: str) -> bool:
            """Shorter ones are as often syllables: "be-gun", "fur-row"."""
            return len(word) > 3 and word.lower() in self._usual and not _SUFFIX.fullmatch(word)

        return typography.plain(_BROKEN.sub(mended, text), is_word)

    def recased(self, text: str) -> str:
        """ "It was dark" for "IT WAS dark", whose first word would otherwise be spelt out."""
        opening = _OPENING.match(text)
        if not opening or "[" in opening[0]:  # a mark or a pronunciation is to stay as it is
            return text
        is_phrase = len(_WORD.findall(opening[0])) > 1

        def usual(found: re.Match[str]) -> str:
            word, before = found[0], text[: found.start()]
            if re.search(r"\w['’]$", before[-2:]):
                return word.lower()
            is_acronym = word in self._acronyms and not (word == "US" and is_phrase)
            if len(word) == 1 or is_acronym or _NUMERAL.fullmatch(word):
                return word
            is_word = len(word) > _LONGEST_ACRONYM or (is_phrase and re.search("[AEIOUY]", word))
            form = self._usual.get(word.lower(), word.capitalize() if is_word else word)
            is_capital = text.isupper() or re.search(r"(?:^|[.!?] )\W*$", before)
            return form[0].upper() + form[1:] if is_capital else form

        return _WORD.sub(usual, opening[0]) + text[opening.end() :]
