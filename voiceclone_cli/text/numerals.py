"""Numbers as words, by Unicode's rules for spelling them, and the values of Roman numerals."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

ROMAN = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLCDM])"
MOST_DIGITS = 15  # nobody reads quadrillions

_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def spelled(value: int, ruleset: str, lang: str) -> str:
    """`value` in words. `ruleset` is one of CLDR's for `lang`, such as "ordinal-feminine"."""
    return _engine(lang).format_number(value, ruleset_names=[f"spellout-{ruleset}"]).text


def roman_value(numeral: str) -> int:
    values = [_VALUES[letter] for letter in numeral.upper()]
    return sum(-v if v < later else v for v, later in zip(values, [*values[1:], 0], strict=True))


@cache
def _engine(lang: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(lang)
