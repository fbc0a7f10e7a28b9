"""Undoing what typesetting did to a text, in any language."""

import re
import unicodedata
from collections.abc import Callable

_LIGATURES_AND_WIDE_FORMS = re.compile("[\ufb00-\uffef\u2160-\u216f]")  # and Roman numerals
_PLAIN = str.maketrans(
    dict.fromkeys("\t\xa0\u2002\u2003\u2007\u2009\u200a\u202f", " ")
    | dict.fromkeys("\u2010\u2011\u2012", "-")
    | dict.fromkeys("\xad\u200b\u2060\ufeff\ufe0f™®", "")
)
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]+)-[^\S\n]*\n[^\S\n]*([^\W\d_]+)")
_BROKEN_RANGE = re.compile(r"(?<=[0-9][-–])[^\S\n]*\n[^\S\n]*(?=\w)")
_KEEP_THEIR_HYPHEN = re.compile(
    "(?i)well|self|half|non|all|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)


def plain(text: str, is_word: Callable[[str], bool] | None = None) -> str:
    """`is_word` is a dictionary. It tells "tem-perature" from "long-term" at a line's end."""

    def mended(match: re.Match[str]) -> str:
        head, tail = match.groups()
        if is_word is None:
            is_compound = bool(_KEEP_THEIR_HYPHEN.fullmatch(head))
        else:
            is_compound = is_word(head) and is_word(tail) and not is_word(head + tail)
        return f"{head}-{tail}" if is_compound or tail.istitle() else head + tail

    # Not NFKC throughout, which would turn 1½ into 11/2.
    text = _LIGATURES_AND_WIDE_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    text = re.sub("\xad\r?\n", "", unicodedata.normalize("NFC", text)).translate(_PLAIN)
    text = _BROKEN_RANGE.sub("", _BROKEN_WORD.sub(mended, text))
    paragraphs = re.split(r"\n\s*\n", text)
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
