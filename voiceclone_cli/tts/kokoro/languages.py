"""The languages that Kokoro speaks here."""

import re

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.text.language import language_tag

# By the letter that begins the names of their presets.
_BY_LETTER = {"a": "en-US", "b": "en-GB", "e": "es", "f": "fr", "i": "it", "p": "pt", "h": "hi"}
LANGUAGES = tuple(_BY_LETTER.values())

_ALIASES = {"en": "en-US", "en-uk": "en-GB"} | {lang.lower(): lang for lang in LANGUAGES}
_KANA_OR_HAN = re.compile("[\u3041-\u30ff\u3400-\u9fff]")
_CHOICES = f"Choose from: {', '.join(LANGUAGES)}."
_NO_PHONEMISER = (
    f"voiceclone has no phonemiser for Japanese or Chinese, so Kokoro cannot speak them. {_CHOICES}"
)


def canonical(lang: str) -> str:
    """One of LANGUAGES. Letter case does not matter, nor a region as in pt-BR, except English's."""
    tag = language_tag(lang)
    base = tag.partition("-")[0]
    if known := _ALIASES.get(tag if base == "en" else base):
        return known
    if base in ("ja", "jp", "zh", "cmn"):
        raise InputError(_NO_PHONEMISER)
    raise InputError(f"Kokoro does not speak {lang!r}. {_CHOICES}")


def refuse_unread_script(text: str) -> None:
    """Refuse a text that is mostly Japanese or Chinese. A few such characters are left out."""
    if 2 * len(_KANA_OR_HAN.findall(text)) > sum(map(str.isalpha, text)):
        raise InputError(_NO_PHONEMISER)


def preset_language(name: str) -> str | None:
    """The language of a preset such as af_heart. None for Japanese, Chinese and other names."""
    return _BY_LETTER.get(name[0]) if re.match("[a-z][fm](_|$)", name) else None
