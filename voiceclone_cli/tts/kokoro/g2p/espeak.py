"""espeak-ng's pronunciations, in Kokoro's alphabet."""

import atexit
import functools
import logging
import os
import re
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.text.sentences import split_text

_VOICES = {"en-US": "en-us", "en-GB": "en-gb", "fr": "fr-fr", "pt": "pt-br"}
_WHOLE_CLAUSE = 600  # IPA letters; at about twice this, espeak silently cuts a clause short
# The marks that Kokoro reads as tokens. Those inside 3.5, 1,000 or 10:30 are espeak's.
_MARK = re.compile(r"""([;!?—…"“”()]|\.(?!\w)|(?<!\d)[,:]|[,:](?!\d))""")
_SYLLABIC = "\N{COMBINING VERTICAL LINE BELOW}"

# Replacements, in order. A caret ties the letters of one sound.
_ANY = {"a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "ɔ^ɪ": "Y", "d^ʒ": "ʤ", "t^ʃ": "ʧ"}
_FOREIGN = _ANY | {"o^ʊ": "O", "ə^ʊ": "Q", "d^z": "ʣ", "t^s": "ʦ", "s^s": "S", "-": ""}
_ENGLISH = _ANY | {
    f"ʔˌn{_SYLLABIC}": "tn", f"ʔn{_SYLLABIC}": "tn", f"n{_SYLLABIC}": "ᵊn", f"l{_SYLLABIC}": "ᵊl",
    f"m{_SYLLABIC}": "ᵊm", "ə^l": "ᵊl", "ʲo": "jo", "ʲə": "jə", "ʲ": "", "ɚ": "əɹ", "r": "ɹ",
    "x": "k", "ç": "k", "ɐ": "ə", "ɬ": "l", "ɾ": "T", "ʔ": "t", "\N{COMBINING TILDE}": "",
}  # fmt: skip
_LONE_VOWELS = {"e": "A", "o": "ɔ"}
_SPELLINGS = {
    "en-US": _ENGLISH | {"o^ʊ": "O", "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɪə": "iə", "ː": ""} | _LONE_VOWELS,
    "en-GB": _ENGLISH | {"e^ə": "ɛː", "iə": "ɪə", "ə^ʊ": "Q"} | _LONE_VOWELS,
}

_lock = threading.Lock()  # espeak keeps its state in globals


def pronounce(text: str, lang: str) -> str:
    """The phonemes of `text`, with its punctuation and spacing."""
    pieces = _MARK.split(text)  # words, a mark, words, ...
    pieces[::2] = [_clause(words, lang) for words in pieces[::2]]
    return " ".join("".join(pieces).split())


def _clause(words: str, lang: str) -> str:
    """The phonemes of words between two marks, keeping a space at each end that had one."""
    if not words.strip():
        return words
    ipa = _ipa(words, lang)
    for sound, spelling in _SPELLINGS.get(lang, _FOREIGN).items():
        ipa = ipa.replace(sound, spelling)
    before, after = (" " if re.match(r"\W*\s", end) else "" for end in (words, words[::-1]))
    return before + re.sub(f"[{_SYLLABIC}^\N{COMBINING BRIDGE BELOW}]", "", ipa) + after


@functools.lru_cache(4096)  # a novel's names come again and again
def _ipa(words: str, lang: str) -> str:
    with _lock:
        ipa = " ".join(_backend(lang).phonemize([words], strip=True))
    if len(ipa) <= _WHOLE_CLAUSE:
        return ipa
    return " ".join(_ipa(half, lang) for half in split_text(words, len(words) // 2))


@functools.cache
def _backend(lang: str) -> Any:
    for package in ("espeakng_loader", "phonemizer"):
        require_extra("kokoro", package, "Reading text with Kokoro")
    import espeakng_loader
    from phonemizer.backend import EspeakBackend
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(str(_at_ascii_path(Path(espeakng_loader.get_data_path()))))
    quiet = logging.getLogger(f"{__name__}.backend")
    quiet.setLevel(logging.ERROR)  # it would warn whenever a number becomes several words
    return EspeakBackend(
        _VOICES.get(lang, lang),
        punctuation_marks=_MARK,
        with_stress=True,
        tie="^",
        language_switch="remove-flags",
        logger=quiet,
    )


@functools.cache
def _at_ascii_path(data: Path) -> Path:
    """espeak's data folder, or a copy for this run if its path is not ASCII.

    On Windows espeak cannot open such a path, and then exits the process. A link or a short name
    would not help, since phonemizer resolves it.
    """
    if str(data.resolve()).isascii():
        return data
    # Windows keeps the temporary folder under the user's name too.
    for place in (tempfile.gettempdir(), *map(os.environ.get, ("PROGRAMDATA", "PUBLIC"))):
        if place and os.path.realpath(place).isascii():
            with suppress(OSError):
                folder = tempfile.mkdtemp(prefix="voiceclone-", dir=place)
                atexit.register(shutil.rmtree, folder, ignore_errors=True)
                return shutil.copytree(data, Path(folder, data.name))
    raise VoicecloneError(
        f"espeak cannot read {data}, whose path has letters outside A to Z. Install voiceclone in"
        " a folder without them, or set TEMP to such a folder."
    )
