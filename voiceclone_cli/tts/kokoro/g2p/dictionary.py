"""misaki's pronouncing dictionaries, and the regular endings that they leave out."""

import functools
import re
from collections.abc import Iterator
from importlib.resources import files

import msgspec

from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.tts.kokoro.g2p import stress

# A homograph has a pronunciation for each part of speech. None there means: spell it out.
Entry = str | dict[str, str | None]

_REMEMBERED = 2**15  # words; a long novel has about this many different ones
_COMMON_IN_SILVER = "god|ads|hah|mrs|zen|amy|dee|eli|gus|hal|ida|jen|jim|joe|leo|rex|ron|roy|tim"
_FLAPS_AFTER = "[AIOWYiuæɑəɛɪɹʊʌ]"


class Dictionary:
    def __init__(self, british: bool) -> None:
        require_extra("kokoro", "misaki", "Reading English with Kokoro")
        silver, gold = (
            msgspec.json.decode(
                (files("misaki.data") / f"{'gb' if british else 'us'}_{grade}.json").read_bytes()
            )
            for grade in ("silver", "gold")
        )
        # Gold is the more reliable, so it is asked first.
        self._grades: tuple[dict[str, Entry], ...] = (gold, silver)
        gold["miz"] = "mˈɪz"
        gold["lead"] = {"DEFAULT": gold["lead"], "METAL": gold["led"]}
        self._british = british
        self.find = functools.lru_cache(_REMEMBERED)(self._find)
        self.is_homograph = functools.lru_cache(_REMEMBERED)(self._is_homograph)

    def __iter__(self) -> Iterator[str]:
        return (word for grade in self._grades for word in grade)

    def __contains__(self, word: str) -> bool:
        return self.find(word.lower()) is not None

    def is_common(self, word: str) -> bool:
        """Whether the word, in any case, is a well-known word or name."""
        return word.lower() in self._grades[0] or word.lower() in _COMMON_IN_SILVER.split("|")

    def _is_homograph(self, word: str) -> bool:
        """Whether the word's phonemes depend on its part of speech."""
        forms = (word, *(stem for stem, _ in _stems(word)))
        return any(isinstance(self._entry(form), dict) for form in forms)

    def _find(self, word: str, roles: tuple[str, ...] = ()) -> str | None:
        """The word's phonemes, or None. `roles` are its parts of speech, the most exact first."""
        if listed := self._listed(word, roles):
            return listed
        for stem, ending in _stems(word):
            stem_roles = tuple(r for r in roles if r != "ADJ") if ending == "s" else ("VERB",)
            if phonemes := self._listed(stem, stem_roles):
                return self.inflected(phonemes, ending)
        return None

    def spelled(self, letters: str) -> str:
        """The phonemes of the letters' names, with the main stress on the last."""
        names = "".join(self._listed(letter, ()) or "" for letter in letters.upper())
        head, mark, tail = stress.demoted(names).rpartition(stress.SECONDARY)
        return head + stress.PRIMARY * bool(mark) + tail

    def inflected(self, stem: str, ending: str) -> str:
        """The phonemes `stem` with an `ending` added: s, ed or ing."""
        vowel = "ɪ" if self._british else "ᵻ"
        if ending == "s":
            if stem[-1] in "szʃʒʧʤ":
                return f"{stem}{vowel}z"
            return stem + ("s" if stem[-1] in "ptkfθ" else "z")
        if ending == "ed" and stem[-1] not in "td":
            return stem + ("t" if stem[-1] in "pkfθsʃʧ" else "d")
        if not self._british:
            stem = re.sub(f"(?<={_FLAPS_AFTER})t$", "T", stem)
        elif ending == "ing" and re.search("(?:ə|[ɛɜɑɔ]ː)$", stem):
            stem += "ɹ"  # a silent r is heard again before a vowel
        return f"{stem}{vowel}d" if ending == "ed" else f"{stress.at_least_secondary(stem)}ɪŋ"

    def _listed(self, word: str, roles: tuple[str, ...]) -> str | None:
        entry = self._entry(word)
        if isinstance(entry, dict):
            role = next(role for role in (*roles, "DEFAULT") if role in entry)
            entry = entry[role] or self.spelled(word)
        return entry and entry.replace("ɾ", "T").replace("ʔ", "t")

    def _entry(self, word: str) -> Entry | None:
        """The word's entry, with or without a first capital. One in capitals must match exactly."""
        forms = [word]
        if len(word) > 1 and word[1:] == word[1:].lower():
            forms.append(word[0].swapcase() + word[1:])
        return next((grade[f] for grade in self._grades for f in forms if f in grade), None)


@functools.cache
def dictionary(lang: str) -> Dictionary:
    return Dictionary(british=lang == "en-GB")


def _stems(word: str) -> Iterator[tuple[str, str]]:
    """Each stem and ending that the word may be made of, likeliest first."""
    for pattern, restored, ending in (
        (r"(..+)(?<![s'])s", "", "s"),
        (r"(.+)'s", "", "s"),
        (r"(...+)(?<!i)es", "", "s"),
        (r"(..+)ies", "y", "s"),
        (r"(..+e)d", "", "ed"),
        (r"(...+)(?<!e)ed", "", "ed"),
        (r"(...+)ing", "", "ing"),
        (r"(..+)ing", "e", "ing"),
        (r"(.+([bdgklmnprstvz]))\2ing", "", "ing"),
    ):
        if match := re.fullmatch(pattern, word):
            yield match[1] + restored, ending
