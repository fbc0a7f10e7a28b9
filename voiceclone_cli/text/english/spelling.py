"""Numbers as words, by Unicode's rules for spelling them."""

from functools import cache

from unicode_rbnf import RbnfEngine

# Grouped in threes, or the Indian way as in 1,00,000.
INTEGER = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,2}(?:,[0-9]{2}){1,4},[0-9]{3})(?![0-9])|[0-9]+)"
NUMBER = rf"(?:{INTEGER}(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"

_MOST_DIGITS = 15  # nobody reads quadrillions


def cardinal(value: int) -> str:
    return _spelled(value, "spellout-cardinal")


def ordinal(value: int) -> str:
    return _spelled(value, "spellout-ordinal")


def year(value: int) -> str:
    return _spelled(value, "spellout-numbering-year").replace("oh-", "oh ")


def digits(written: str) -> str:
    return " ".join(cardinal(int(digit)) for digit in written if digit.isdecimal())


def number(written: str) -> str:
    """The words for a match of NUMBER. A leading zero makes it a code, read digit by digit."""
    whole, _, decimals = written.replace(",", "").partition(".")
    is_code = len(whole) > _MOST_DIGITS or whole.startswith("0") or not whole
    words = digits(whole) if is_code else cardinal(int(whole))
    return f"{words} point {digits(decimals)}".lstrip() if decimals else words


def pair(written: str) -> str:
    """Two digits that follow others, as the minutes do in "eight oh five"."""
    return f"oh {digits(written[1])}" if written[0] == "0" else cardinal(int(written))


def plural(words: str) -> str:
    if words.endswith("ty"):
        return f"{words[:-1]}ies"
    return f"{words}es" if words.endswith("x") else f"{words}s"


def _spelled(value: int, rules: str) -> str:
    return _engine().format_number(value, ruleset_names=[rules]).text


@cache
def _engine() -> RbnfEngine:
    return RbnfEngine.for_language("en")
