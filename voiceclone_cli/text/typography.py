"""Undoing what typesetting did to a text, in any language."""

import re
import unicodedata
from collections.abc import Callable

from voiceclone_cli.base.events import notify
from voiceclone_cli.text.rule import Match, after, before

# Ligatures, wide forms, Roman numerals, the raised letters of 1ᵉʳ, and the bold of social media.
_STYLED_LETTERS = re.compile("[\ufb00-\uffef\u2160-\u217fᵃᵈᵉᵍᵐᵒᵗʳˢˡʰ\U0001d400-\U0001d7ff]")
_PLAIN = str.maketrans(
    dict.fromkeys("\t\xa0\u2002\u2003\u2007\u2009\u200a\u202f", " ")
    | dict.fromkeys("\u2010\u2011\u2012", "-")
    | dict.fromkeys("\xad\u200b\u2060\ufeff\ufe0f\u20e3™®", "")
)
_SMALL_FRACTION = re.compile("[⁰¹²³⁴-⁹]+[/⁄][₀-₉]+")  # as in 1¹⁄₂
_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]++)-([^\S\n]*\n[^\S\n]*| )([^\W\d_]+)")
_BROKEN_RANGE = re.compile(r"(?<=[0-9][-–])[^\S\n]*\n[^\S\n]*(?=\w)")
_KEEP_THEIR_HYPHEN = re.compile(
    "(?i)well|self|half|non|all|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
# A hyphen before one of these may wait for its word, as in "pre- and post-war".
_CONJUNCTION = re.compile("and|or|nor|to|but|through|versus|vs|as|[yeou]|et|ou|ed|und|oder|en|of")
# With no dictionary, these show that a hyphen and a space are a dash, as in "the plan- which".
_WHOLE_WORD = re.compile(
    "the|an?|i[fnst]|he|she|we|you|they|this|that|which|who|what|when|was|were|are|not?|so|well|just"
    "|for|with|like|then|my|his|oh|wait|que|qui|che|mais|pero|mas?|les?|la|el|il|un"
)
# A tag in backticks is only being talked about.
_THINKING_TAG = re.compile(
    r"(?<!`)<(/?)(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)(?:\s[^<>]{0,80})?>",
    re.IGNORECASE,
)


def without_thinking(text: str) -> str:
    """Remove a language model's reasoning: `<think>...</think>` and the like.

    Some models leave out the start tag, and a reply that was cut short lacks the end tag.
    """
    kept: list[str] = []
    done = depth = start = 0
    for count, tag in enumerate(_THINKING_TAG.finditer(text)):
        if not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth == 1 or (count == 0 and text[tag.end() : tag.end() + 1] in ("\n", "\r")):
            kept.append(text[done:start])
            done, depth = tag.end(), 0
        elif depth:
            depth -= 1
    if depth and not text[:start].strip() and text[start:].partition(">")[2].startswith("\n"):
        done = len(text)
    if not done:
        return text
    notify("left out", "Left out a language model's reasoning, marked by <think> or a like tag.")
    return " ".join([*kept, text[done:]]).lstrip()


def plain(text: str, is_word: Callable[[str], bool] | None = None) -> str:
    """Undo ligatures, special spaces, line breaks and the hyphens of broken words.

    `is_word` is a dictionary, which tells "tem-perature" from "long-term" at a line's end.
    """

    # Not NFKC throughout, which would turn 1½ into 11/2.
    text = _STYLED_LETTERS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    text = _SMALL_FRACTION.sub(lambda form: " " + unicodedata.normalize("NFKC", form[0]), text)
    text = re.sub("\xad\r?\n", "", unicodedata.normalize("NFC", text)).translate(_PLAIN)
    if re.search(r"[-–]\s", text):
        text = _BROKEN_RANGE.sub("", _BROKEN_WORD.sub(lambda word: _mended(word, is_word), text))
    paragraphs = re.split(r"\n\s*\n", text)
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def unaccented(word: str) -> str:
    return unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()


def _mended(match: Match, is_word: Callable[[str], bool] | None) -> str:
    """Join the halves of a word. In pasted text, the line's end between them may be a space."""
    head, gap, tail = match.groups()
    is_one_word = bool(is_word and is_word(head + tail))
    if _CONJUNCTION.fullmatch(tail):
        has_partner = tail != "to" and re.match(r" \w+-", after(match))
        if has_partner or (not is_one_word and (is_word or gap == " ")):
            return match[0]
    if is_word:
        is_compound = is_word(head) and is_word(tail) and not is_one_word
        may_be_dash = not is_one_word and is_word(tail)
    else:
        is_compound = bool(_KEEP_THEIR_HYPHEN.fullmatch(head))
        closes_aside = re.search(r"(?<!\S)-\w[^-]*$", before(match))  # -dijo ella- mientras
        may_be_dash = bool(closes_aside or _WHOLE_WORD.fullmatch(tail))
    is_stutter = tail.lower().startswith(head.lower())
    if gap == " " and (may_be_dash or is_stutter or len(head) == 1 or not tail.islower()):
        return match[0]
    return f"{head}-{tail}" if is_compound or tail.istitle() else head + tail
