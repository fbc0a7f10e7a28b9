"""The rules, in order. Digits that one rule does not recognise are left to the next."""

import re

from voiceclone_cli.text import formulas
from voiceclone_cli.text.romance import dates, names, quantities
from voiceclone_cli.text.romance.language import language
from voiceclone_cli.text.verses import verse
from voiceclone_cli.text.web import web_address

_WORDS = (
    names.abbreviation,
    names.label,
    names.title,
    names.roman_ordinal,
    names.roman_numeral,
    dates.named_range,
    quantities.fraction_sign,
)
_NUMBERS = (
    quantities.sign_before_a_number,
    dates.numeric_date,
    quantities.telephone,
    quantities.version,
    quantities.round_the_clock,
    dates.day_and_month,
    dates.time_range,
    dates.clock_time,
    quantities.degree_sign,
    quantities.ordinal,
    quantities.rate,
    quantities.leading_currency,
    quantities.minus,
    quantities.number_range,
    quantities.money,
    quantities.fraction,
    quantities.operator,
    quantities.measure,
    quantities.number,
)


def normalise(text: str, code: str) -> str:
    """Spell out all that is not a word. `code` is es, fr, it or pt."""
    lang = language(code)
    text = web_address(text, lang.words.signs)
    text = verse(text, lang.cardinal, lang.to)
    for rule in _WORDS:
        text = rule(text, lang)
    for rule in _NUMBERS if re.search("[0-9]", text) else ():
        text = rule(text, lang)
    return formulas.letter(quantities.sign(text, lang), lang.letters)
