"""Numbers as English words."""

from voiceclone_cli.text.numerals import MOST_DIGITS, spelled

# Grouped in threes, or the Indian way as in 1,00,000.
INTEGER = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,2}(?:,[0-9]{2}){1,4},[0-9]{3})(?![0-9])|[0-9]+)"
NUMBER = rf"(?:{INTEGER}(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"

_SCALES = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}


def cardinal(value: int) -> str:
    return spelled(value, "cardinal", "en")


def ordinal(value: int) -> str:
    return spelled(value, "ordinal", "en")


def year(value: int) -> str:
    return spelled(value, "numbering-year", "en").replace("oh-", "oh ")


def digits(written: str) -> str:
    return " ".join(cardinal(int(digit)) for digit in written if digit.isdecimal())


def number(written: str) -> str:
    """The words for a match of NUMBER. A leading zero makes it a code, read digit by digit."""
    whole, _, decimals = written.replace(",", "").partition(".")
    is_code = len(whole) > MOST_DIGITS or whole.startswith("0") or not whole
    words = digits(whole) if is_code else cardinal(int(whole))
    return f"{words} point {digits(decimals)}".lstrip() if decimals else words


def scaled(written: str, scale: str) -> str:
    """A number and its scale, which may be "million", "M", "bn" or nothing."""
    scale = scale.strip().lower()
    name = scale if len(scale) > 2 else _SCALES.get(scale[:1], "")
    return f"{number(written)} {name}".rstrip()


def pair(written: str) -> str:
    """Two digits that follow others, as the minutes do in "eight oh five"."""
    return f"oh {digits(written[1])}" if written[0] == "0" else cardinal(int(written))


def plural(words: str) -> str:
    if words.endswith("ty"):
        return f"{words[:-1]}ies"
    return f"{words}es" if words.endswith("x") else f"{words}s"
