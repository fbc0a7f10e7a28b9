"""An English lexicon for sherpa-onnx, which since version 2 leaves out any word that it lacks."""

import re
from collections.abc import Iterator, Set

from voiceclone_cli.tts.kokoro.g2p.dictionary import dictionary
from voiceclone_cli.tts.kokoro.text import phonemize

_NUMBERS = range(2101)  # far enough for years
# A lexicon has one pronunciation for a word, so these get the one they have in mid-sentence.
_WEAK_FORMS = {"a": "ɐ", "an": "ɐn", "the": "ðə", "to": "tə", "in": "ɪn", "i": "ˌI", "am": "ɐm"}


def sherpa_lexicon(lang: str, symbols: Set[str]) -> str:
    """A line for each word, in lower case, and then its phonemes, separated by spaces."""
    words = dictionary(lang)
    entries = _WEAK_FORMS | {str(number): phonemize(str(number), lang) for number in _NUMBERS}
    # Lower case first, so that "us" is not "US".
    listed = sorted(filter(re.compile("[A-Za-z][A-Za-z']*").fullmatch, words), key=str.swapcase)
    for word in (*listed, *(form for stem in listed for form in _regular_forms(stem))):
        if word.lower() not in entries and (phonemes := words.find(word)):
            entries[word.lower()] = phonemes
    known = symbols - {" "}
    return "".join(
        f"{word} {' '.join(filter(known.__contains__, phonemes))}\n"
        for word, phonemes in entries.items()
    )


def _regular_forms(word: str) -> Iterator[str]:
    """A word's regular inflections, which the dictionary mostly lacks. Wrong ones are harmless."""
    if re.search("(?:...ed|...ing|[^su]s|ly|'.*)$", word):
        return
    yield f"{word}'s"
    yield re.sub("(?<=[^aeiou])y$", "ie", re.sub("([sxz]|[cs]h)$", r"\1e", word)) + "s"
    if word.islower():
        yield from (word.removesuffix("e") + ending for ending in ("ed", "ing"))
