"""The English rules, in order. Digits that one rule does not recognise are left to the next."""

import re
from collections.abc import Callable

from voiceclone_cli.text import formulas
from voiceclone_cli.text.english import abbreviations, codes, dates, informal, quantities, roman
from voiceclone_cli.text.web import web_address

_WORDS = (
    informal.chat_spelling,
    informal.stutter,
    abbreviations.title,
    abbreviations.saint_or_street,
    abbreviations.label,
    abbreviations.link,
    abbreviations.ending,
    abbreviations.elided_article,
    roman.disguised_numeral,
    roman.lower_case_numeral,
    roman.numeral,
    dates.weekday_range,
    dates.month_range,
    dates.weekday,
    quantities.rate,
    quantities.fraction_sign,
)
_NUMBERS = (
    abbreviations.sign_before_a_number,
    quantities.missing_degree_sign,
    quantities.degree_sign,
    quantities.rate_of_things,
    quantities.rate_of_several,
    quantities.quarter_range,
    quantities.duration,
    quantities.small_change_or_cup,
    codes.telephone,
    codes.dialled_number,
    codes.version,
    codes.code,
    codes.in_pairs,
    dates.day_and_month,
    dates.month_and_day,
    dates.time_range,
    dates.clock_time,
    quantities.exponent,
    quantities.decimal_comma,
    quantities.currency_code,
    quantities.minus,
    quantities.money,
    quantities.multitude,
    dates.decade,
    dates.year_range,
    quantities.height,
    quantities.height_without_inches,
    quantities.inch_mark,
    quantities.dimensions,
    quantities.score,
    quantities.number_range,
    quantities.fraction,
    quantities.measure,
    quantities.scaled_number,
    quantities.ordinal,
    quantities.operator,
    dates.year,
    quantities.number,
)
_REST = (dates.lone_month, abbreviations.initialism, abbreviations.sign)


def normalise(
    text: str, day_first: bool = False, is_word: Callable[[str], bool] | None = None
) -> str:
    """Spell out all that is not a word. With `day_first`, 3/4/2025 is in April."""
    text = informal.stretched_word(web_address(text, codes.ADDRESS_MARKS), is_word)
    text = dates.short_date(dates.numeric_date(dates.iso_date(text), day_first), day_first)
    for rule in _WORDS:
        text = rule(text)
    for rule in _NUMBERS if re.search("[0-9]", text) else ():
        text = rule(text)
    for rule in _REST:
        text = rule(text)
    return formulas.letter(text, {"a": "A"})  # a small "a" would be read as the article
