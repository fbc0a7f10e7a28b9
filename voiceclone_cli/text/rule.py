"""A rule of normalisation is a pattern, and a function that says what the pattern matched."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

Match = re.Match[str]

CAPITAL = "[A-ZÀ-Þ\U000f0000-\U000ffffd]"  # the private range stands in for names given by sound
_NEW_SENTENCE = re.compile(rf"""["”’')»]*(?:\s*$|\s*\n\s*\n|\s+["“‘(¿¡«—]?{CAPITAL})""")
_WORD = re.compile(r"[\w'’]+")
_NEAR = 40  # characters


def rewrites(
    pattern: str | Callable[[Any], str], needs: str = ""
) -> Callable[[Callable[..., str]], Callable[..., str]]:
    """Turn `say(match, *args)` into `rule(text, *args)`, which rewrites every match in a text.

    `pattern` may be a function of the one argument, a language. It is compiled when it is first
    used, and a text is not searched unless it has `needs`, a pattern that is quicker to find.
    """
    compiled = cache(lambda *args: re.compile(pattern(*args) if callable(pattern) else pattern))
    is_worth_a_search = re.compile(needs).search

    def decorate(say: Callable[..., str]) -> Callable[..., str]:
        def rule(text: str, *args: object) -> str:
            if not is_worth_a_search(text):
                return text
            found = compiled(*args) if callable(pattern) else compiled()
            return found.sub(lambda match: say(match, *args), text)

        return rule

    return decorate


def one_of(names: Iterable[str]) -> str:
    """A pattern for any of `names`, the longest first."""
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def before(match: Match) -> str:
    return match.string[max(match.start() - _NEAR, 0) : match.start()]


def after(match: Match) -> str:
    return match.string[match.end() : match.end() + _NEAR]


def word_before(match: Match) -> str:
    """The word before the match, or nothing if punctuation comes between."""
    text = before(match).rstrip()
    return _WORD.findall(text)[-1] if _WORD.match(text[-1:]) else ""


def word_after(match: Match) -> str:
    word = _WORD.match(after(match).lstrip())
    return word[0] if word else ""


def full_stop(match: Match) -> str:
    """The dot that closes an abbreviation, if it closes the sentence too."""
    return "." if match[0].endswith(".") and _NEW_SENTENCE.match(after(match)) else ""


def spaced(match: Match, words: str) -> str:
    """`words`, kept apart from any letters or digits that the match touches."""
    return " " * before(match)[-1:].isalnum() + words + " " * after(match)[:1].isalnum()
