"""Fractions, ranges, arithmetic and plain numbers."""

import re
import unicodedata
from math import gcd

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.english.money import CURRENCY_SIGN
from voiceclone_cli.text.english.spelling import INTEGER, NUMBER
from voiceclone_cli.text.english.units import INNER_DOT, LABEL, UNIT, UNITS, counted
from voiceclone_cli.text.rule import (
    Match,
    after,
    before,
    rewrites,
    spaced,
    word_after,
    word_before,
)

_MEASURES = ("cup", "teaspoon", "tablespoon", "inch", "mile", "pound", "ounce", "hour")
_MULTITUDES = (
    "people|adults|children|users|viewers|listeners|followers|subscribers|customers|visitors|voters"
    "|votes|workers|jobs|homes|households|passengers|copies|views|downloads|tonnes|barrels|years"
)
_RATIOS = "ratio|scale|odds|dilution"
_PARTS = {2: "half|halves", 4: "quarter"}
_FRACTION = r"(?:([0-9]{1,3})[ -])?([0-9]{1,2})[/⁄]([0-9]{1,3})(?:(?:rd|th)s?)?"


@rewrites(r"(?<![\w.])([0-9](?:\.[0-9]+)?)e([-+]?)0?([0-9]{1,2})\b|(?<=[a-zA-Z)])\^([23])\b")
def exponent(match: Match) -> str:
    if match[4]:
        return " squared" if match[4] == "2" else " cubed"
    return f"{match[1]} times ten to the power of {'minus ' * (match[2] == '-')}{match[3]}"


@rewrites("[¼-¾⅐-⅞]")
def fraction_sign(match: Match) -> str:
    return " " * before(match)[-1:].isdigit() + unicodedata.normalize("NFKC", match[0])


@rewrites(
    rf"−|(?<![\w)%°/.,-])[-–](?={CURRENCY_SIGN}?\.?[0-9])(?<![0-9] .)"  # -5, but not 3 -5
    # A spaced hyphen between two terms of an equation.
    r"|(?:(?<=[0-9²³] )|(?<=[0-9 (][a-z] ))-(?= [0-9.a-z]{1,4}(?:[ ^²³0-9+)-]|\b[a-z]\b){0,12}=)"
)
def minus(match: Match) -> str:
    return " " * before(match)[-1:].isalnum() + "minus" + " " * (after(match)[:1] != " ")


@rewrites(r"(?<![\w.,])(?:100|1,?000)['’]?s(?= of\b)")
def multitude(match: Match) -> str:
    return "thousands" if "000" in match[0] else "hundreds"


@rewrites(r"(?<![\w/.,])([0-9]{1,3}(?:\.[0-9])?)/(5|10|20|100)(?![\w/]|[.,][0-9])")
def score(match: Match) -> str:
    is_rated = re.search(r"(?i)\b(?:scor|rat(?:ed|ing)|grade|give it|gave it)\D*$", before(match))
    is_score = is_rated or "." in match[1] or word_after(match) == "stars"
    return f"{match[1]} out of {match[2]}" if is_score else match[0]


@rewrites(
    rf"(?<![\w.-])({NUMBER}(?: ?(?:{UNIT})(?=[-–])|{UNIT}|st|nd|rd|th|x)?)(?:[-–]| – | - )"
    r"(?=\.?[0-9])(?![0-9]+-[0-9])"
)
def number_range(match: Match) -> str:
    """The dash of 3-5 is "to". That of 3-1/2 or 50-50 is silent."""
    is_title = match[0].endswith(" ") and re.match("[0-9]+ [A-Za-z]", after(match))
    if is_title and LABEL.fullmatch(word_before(match)):
        return match[0]
    is_silent = re.match(r"[0-9]{1,2}[/⁄][0-9]", after(match)) or word_after(match) == match[1]
    ends_a_fraction = before(match).endswith(("/", "⁄"))
    return match[1] + (" " if is_silent and not ends_a_fraction else " to ")


@rewrites(r"(?<![\w:.,])([0-9]+):(?=[0-9]+(?![0-9:]))", needs=":")
def ratio(match: Match) -> str:
    """1:50,000 is no time, nor is 1:10 beside a word such as "ratio"."""
    is_named = re.search(rf"(?i)\b(?:{_RATIOS})(?: of| is| was| are| were|:)? $", before(match))
    is_ratio = re.match(rf"[0-9]+(?:,[0-9]{{3}}| (?:aspect )?(?:{_RATIOS})\b)", after(match))
    return f"{match[1]} to " if is_named or is_ratio else match[0]


@rewrites(r"\b(([QH])[1-4]) ?[-–] ?(?=\2[1-4]\b)")
def quarter_range(match: Match) -> str:
    return f"{match[1]} to "


@rewrites(
    rf"(?<![\w/.,]){_FRACTION}(?![0-9/]|[.,][0-9])"
    rf"(?: ?({UNIT})(?<!in(?!\. [a-z]))(?!\w){INNER_DOT}?)?"
)
def fraction(match: Match) -> str:
    whole, top, bottom, unit = match[1], int(match[2]), int(match[3]), match[4]
    if unit == "mmHg":  # a blood pressure, which `operator` reads
        return match[0]
    if unit and unit != "%" and top > 9 and gcd(top, bottom) > 1:  # 50/60 Hz
        return match[0].replace("/", " or ")
    if not 0 < top < bottom or (top, bottom) == (9, 11):  # 24/7 and 50/50, or a score of 10/10
        joint = " out of " if top == bottom and top in (5, 10) else " "
        joint = " over " if top > bottom and bottom < 7 else joint
        return match[0].replace("/", joint).replace("⁄", " over ")
    if (whole, top, bottom, unit) == (None, 1, 2, None) and word_after(match) in ("a", "an", "the"):
        return "half"
    part = counted(_PARTS.get(bottom, spelling.ordinal(bottom).removeprefix("one ")), top == 1)
    count = "a" if whole and top == 1 and bottom != 8 else spelling.cardinal(top)
    words = f"{spelling.number(whole)} and {count} {part}" if whole else f"{count} {part}"
    if top > 1 and not whole and (unit or word_after(match) in _MEASURES):
        words += (
            " of an" if re.match("[aeio]|hour", UNITS.get(unit, word_after(match))) else " of a"
        )
    return f"{words} {counted(UNITS[unit], not whole)}" if unit else spaced(match, words)


@rewrites(rf"(?<![\w.,])({NUMBER})([kKMB]|bn|m(?= (?:{_MULTITUDES})\b))\b")
def scaled_number(match: Match) -> str:
    """1.5M, "20k users" and "67m people" are amounts, but seat 12B and a 4K screen are not."""
    is_amount = "." in match[1] or match[2] in ("k", "bn", "M", "m")
    counts = re.fullmatch("people|[a-z]{3,}s", word_after(match))
    return spelling.scaled(match[1], match[2]) if is_amount or counts else match[0]


@rewrites(rf"(?<![\w.])({INTEGER})(?i:st|nd|rd|th)(s?)\b")
def ordinal(match: Match) -> str:
    written = match[1].replace(",", "")
    return spelling.ordinal(int(written)) + match[2] if len(written) < 13 else match[0]


@rewrites(
    r"(?<=[0-9]) ?(?:[x×*](?= ?[0-9])|[x×](?![\w^]| ?[-+=<>]| minus| squared| cubed)"
    r"|[:^/÷](?=[0-9])|\^(?=minus)|÷)"
    r" ?(?<![ ](?=[a-z]))"
)
def operator(match: Match) -> str:
    """A sign after a number, as in 2*3, 3:1 and "2x faster". The x of "2x + 3" is a variable."""
    if match[0] == "x" and re.search(r"\b0$", before(match)):  # 0x1F
        return match[0]
    sign, is_joined = match[0].strip(), after(match)[:1].isalnum()
    words = {":": "to", "^": "to the power of", "/": "over", "÷": "divided by"}
    return f" {words.get(sign, 'times')}" + " " * (is_joined or match[0].endswith(" "))


@rewrites(rf"({NUMBER})(['’]?s\b)?")
def number(match: Match) -> str:
    is_code = match[1].isdecimal() and len(match[1]) > 9
    words = spelling.digits(match[1]) if is_code else spelling.number(match[1])
    if match[2]:
        words = spelling.plural(words) if match[2] == "s" else words + match[2]
    return spaced(match, words)
