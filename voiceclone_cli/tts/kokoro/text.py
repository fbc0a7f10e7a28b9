"""Kokoro's text rules: from English to phonemes with espeak-ng, and from phonemes to ids."""

import functools
import logging
import re
import threading
import unicodedata
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from voiceclone_cli.errors import InputError
from voiceclone_cli.extras import require_extra
from voiceclone_cli.files import read_text
from voiceclone_cli.tts.text.sentences import split_text
from voiceclone_cli.tts.text.unspeakable import has_words, nothing_to_speak, warn_of_unknown
from voiceclone_cli.types import Array

LANGUAGES = ("en", "en-us")
MOST_TOKENS = 510  # a voice has a style for each length up to this

_CHUNK_CHARACTERS = 250
_CHUNK_TOKENS = 300  # a little above what a chunk of plain words comes to; numbers come to more
_WHOLE_CLAUSE = 600  # IPA letters; at about twice this, espeak silently cuts a clause short

# espeak keeps its text and its answer in globals, so threads would get each other's words.
_ESPEAK_LOCK = threading.Lock()

_PLAIN_MARKS = str.maketrans("‘’[]{}«»–。、\u2010\u2011\u2212", "''()()“”—.,---")
_LIGATURES_AND_WIDE_FORMS = re.compile("[\ufb00-\uffef]")
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_PRICE = re.compile(r"([$£€])(\d+(?:,\d{3})*)(\.\d+)?( (?:thousand|[mb]illion|trillion)\b)?")
_TITLE = re.compile(r"\b(Mrs?|Ms|Dr|Prof)\.(?= )")
# The marks that Kokoro reads as tokens. Those inside 3.5, 1,000, 10:30 or a.m are espeak's.
_MARK = re.compile(r"""([;!?—…"“”()]|\.(?!\w)|(?<!\d)[,:]|[,:](?!\d))""")

# espeak's IPA to Kokoro's alphabet, in order. A caret ties the letters of one sound.
_SPELLINGS = {
    "e^ɪ": "A",
    "a^ɪ": "I",
    "a^ʊ": "W",
    "ɔ^ɪ": "Y",
    "o^ʊ": "O",
    "d^ʒ": "ʤ",
    "t^ʃ": "ʧ",
    "^": "",
    "ɜː": "ɜɹ",
    "ɚ": "əɹ",
    "ː": "",
    "ɾ": "T",
    "r": "ɹ",
    "ɹɹ": "ɹ",
    "ɬ": "l",
    "\N{COMBINING VERTICAL LINE BELOW}": "",
}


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
            raise nothing_to_speak()
        if len(ids) > MOST_TOKENS:
            raise InputError(
                f"The text has {len(ids)} phonemes, and Kokoro reads at most {MOST_TOKENS} at a"
                " time. Split it into chunks."
            )
        return np.array([0, *ids, 0], dtype=np.int64)


def phonemize(text: str, lang: str) -> str:
    _check_language(lang)
    return _phonemes(_readable(text))


def phoneme_chunks(text: str, lang: str) -> list[str]:
    """The pieces to speak one at a time."""
    _check_language(lang)
    chunks = [
        chunk
        for words in split_text(_readable(text), _CHUNK_CHARACTERS)
        for chunk in split_text(_phonemes(words), _CHUNK_TOKENS)
        if has_words(chunk)
    ]
    if not chunks:
        raise nothing_to_speak()
    return chunks


def _check_language(lang: str) -> None:
    if lang not in LANGUAGES:
        raise InputError(
            f"With Kokoro, voiceclone speaks only English, not {lang!r}. Use --lang en, or a"
            " Supertonic model."
        )


def _readable(text: str) -> str:
    """Drop what espeak would describe instead of reading: "Chinese letter", "grinning face"."""
    # Not NFKC throughout, which would turn 1½ into 11/2.
    text = _LIGATURES_AND_WIDE_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    text = unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS).replace("...", "…")
    unknown = {character for character in set(text) if not _is_readable(character)}
    warn_of_unknown(unknown)
    text = text.translate(dict.fromkeys(map(ord, unknown)))
    return _TITLE.sub(r"\1", _PRICE.sub(_spoken_price, text))


def _is_readable(character: str) -> bool:
    if character.isspace() or character in "—…“”€":
        return True
    is_latin = character <= "\xff" or unicodedata.name(character, "").startswith("LATIN")
    return is_latin and character.isprintable()


def _spoken_price(price: re.Match[str]) -> str:
    """espeak alone reads $3.50 as "dollar three point five zero"."""
    sign, whole, fraction, scale = price.groups("")
    cents = ""
    if len(fraction) == len(".50") and not scale:
        cents, fraction = fraction.lstrip(".0"), ""
    amount = whole + fraction + scale
    return f"{amount} {_CURRENCIES[sign]}{'' if amount == '1' else 's'} {cents}".rstrip()


def _phonemes(text: str) -> str:
    pieces = _MARK.split(" ".join(text.split()))  # words, a mark, words, ...
    pieces[::2] = [_pronounce(words) for words in pieces[::2]]
    return " ".join("".join(pieces).split())


def _pronounce(words: str) -> str:
    """The phonemes of a run of words, with a space at each end that had one."""
    if not words.strip():
        return words
    ipa = _ipa(words)
    for sound, spelling in _SPELLINGS.items():
        ipa = ipa.replace(sound, spelling)
    before, after = (" " if re.match(r"\W*\s", end) else "" for end in (words, words[::-1]))
    return before + ipa + after


def _ipa(words: str) -> str:
    with _ESPEAK_LOCK:
        ipa = " ".join(_espeak().phonemize([words], strip=True))
    if len(ipa) <= _WHOLE_CLAUSE:
        return ipa
    return " ".join(map(_ipa, split_text(words, len(words) // 2)))


@functools.cache
def _espeak() -> Any:
    for package in ("espeakng_loader", "phonemizer"):
        require_extra("kokoro", package, "Reading text with Kokoro")
    import espeakng_loader
    from phonemizer.backend import EspeakBackend
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    quiet = logging.getLogger(f"{__name__}.espeak")
    quiet.setLevel(logging.ERROR)  # it would warn whenever a number becomes several words
    return EspeakBackend(
        "en-us",
        punctuation_marks=_MARK,
        with_stress=True,
        tie="^",
        language_switch="remove-flags",
        logger=quiet,
    )
