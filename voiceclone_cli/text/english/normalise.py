"""The English rules, in order. Digits that one rule does not recognise are left to the next."""

from functools import partial

from voiceclone_cli.text.english import abbreviations, addresses, dates, quantities, roman


def normalise(text: str, day_first: bool = False) -> str:
    """Spell out all that is not a word. With `day_first`, 3/4/2025 is in April."""
    for rule in (
        addresses.web_address,
        abbreviations.formula,
        abbreviations.title,
        abbreviations.saint_or_street,
        abbreviations.label,
        abbreviations.link,
        abbreviations.ending,
        abbreviations.elided_article,
        abbreviations.sign_before_a_number,
        roman.disguised_numeral,
        roman.lower_case_numeral,
        roman.numeral,
        dates.iso_date,
        partial(dates.numeric_dates, day_first=day_first),
        partial(dates.short_dates, day_first=day_first),
        addresses.telephone,
        addresses.version,
        addresses.code,
        dates.weekday_range,
        dates.weekday,
        dates.day_and_month,
        dates.month_and_day,
        dates.lone_month,
        dates.time_range,
        dates.clock_time,
        abbreviations.initialism,
        quantities.exponent,
        quantities.degree_sign,
        quantities.fraction_sign,
        quantities.decimal_comma,
        quantities.currency_code,
        quantities.minus,
        quantities.money,
        quantities.multitude,
        dates.decade,
        dates.year_range,
        quantities.height,
        quantities.height_without_inches,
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
        abbreviations.sign,
    ):
        text = rule(text)
    return text
