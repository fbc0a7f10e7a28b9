"""The English rules, in order. Digits that one rule does not recognise are left to the next."""

import re
from collections.abc import Callable

from voiceclone_cli.text import formulas
from voiceclone_cli.text.english import (
    abbreviations,
    codes,
    dates,
    informal,
    measures,
    money,
    quantities,
    roman,
    spelling,
)
from voiceclone_cli.text.verses import verse
from voiceclone_cli.text.web import web_address

_WORDS = (
    informal.chat_spelling,
    informal.stutter,
    abbreviations.title,
    abbreviations.saint_or_street,
    abbreviations.label,
    abbreviations.number_without_a_dot,
    abbreviations.link,
    abbreviations.ending,
    abbreviations.elided_article,
    abbreviations.menu_path,
    roman.disguised_numeral,
    roman.lower_case_numeral,
    roman.numeral,
    dates.weekday_range,
    dates.month_range,
    dates.weekday,
    measures.rate,
    quantities.fraction_sign,
)
_NUMBERS = (
    abbreviations.sign_before_a_number,
    measures.missing_degree_sign,
    measures.degree_sign,
    measures.angle,
    measures.conversion,
    measures.rate_of_things,
    measures.rate_of_several,
    quantities.quarter_range,
    measures.duration,
    measures.cup,
    money.small_change,
    money.old_money,
    quantities.ratio,
    codes.telephone,
    codes.dialled_number,
    codes.version,
    codes.code,
    codes.in_pairs,
    dates.day_and_month,
    dates.month_and_day,
    dates.race_time,
    dates.time_range,
    dates.clock_time,
    quantities.exponent,
    money.decimal_comma,
    money.currency_code,
    quantities.minus,
    money.money,
    quantities.multitude,
    dates.decade,
    dates.year_range,
    measures.height,
    measures.height_without_inches,
    measures.inch_mark,
    measures.dimensions,
    quantities.score,
    quantities.number_range,
    quantities.fraction,
    quantities.operator,
    quantities.scaled_number,
    measures.measure,
    quantities.ordinal,
    dates.year,
    quantities.number,
)
_REST = (dates.lone_month, abbreviations.initialism, abbreviations.sign)


def normalise(
    text: str, day_first: bool = False, is_word: Callable[[str], bool] | None = None
) -> str:
    """Spell out all that is not a word. With `day_first`, 3/4/2025 is in April."""
    text = informal.stretched_word(web_address(text, codes.ADDRESS_MARKS), is_word)
    text = verse(text, spelling.cardinal, "to")
    text = dates.short_date(dates.numeric_date(dates.iso_date(text), day_first), day_first)
    for rule in _WORDS:
        text = rule(text)
    for rule in _NUMBERS if re.search("[0-9]", text) else ():
        text = rule(text)
    for rule in _REST:
        text = rule(text)
    return formulas.letter(text, {"a": "A"})  # a small "a" would be read as the article
