"""An English lexicon for sherpa-onnx, which since version 2 leaves out any word that it lacks."""

import re
from collections.abc import Iterator, Set

from voiceclone_cli.tts.kokoro.g2p.dictionary import dictionary
from voiceclone_cli.tts.kokoro.text import phonemize

_NUMBERS = range(2101)  # far enough for years
# It cannot look at a word's neighbours, so these get the form that they have in mid-sentence.
_WEAK_FORMS = {"a": "ɐ", "an": "ɐn", "the": "ðə", "to": "tə", "in": "ɪn", "i": "ˌI", "am": "ɐm"}


def sherpa_lexicon(lang: str, symbols: Set[str]) -> str:
    """A line for each word, in lower case, with its phonemes apart."""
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
    """The dictionary lists few of these. Those that are no English do no harm."""
    if re.search("(?:...ed|...ing|[^su]s|ly|'.*)$", word):
        return
    yield f"{word}'s"
    yield re.sub("(?<=[^aeiou])y$", "ie", re.sub("([sxz]|[cs]h)$", r"\1e", word)) + "s"
    if word.islower():
        yield from (word.removesuffix("e") + ending for ending in ("ed", "ing"))
