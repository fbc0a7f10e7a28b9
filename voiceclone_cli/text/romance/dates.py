"""Dates and clock times. Their days and years stay in digits, for the rules that follow."""

import re
from datetime import date

from babel.dates import format_date

from voiceclone_cli.text.numerals import spelled
from voiceclone_cli.text.romance.language import Language
from voiceclone_cli.text.rule import (
    Match,
    after,
    before,
    full_stop,
    one_of,
    rewrites,
    word_after,
    word_before,
)

_LEAP_YEAR = 2000  # stands in for a year that is not given
_LAST_SHORT_YEAR = 49  # 5/3/49 is in 2049, and 5/3/50 in 1950


@rewrites(
    r"(?<![\w/.,-])(?:(?P<iso>[12][0-9]{3})-([01][0-9])-([0-3][0-9])"
    r"|([0-9]{1,2})º?([/.-])([0-9]{1,2})(?:\5([12][0-9]{3}|[0-9]{2}))?)(?![\w/%]|[.,-][0-9])"
)
def numeric_date(match: Match, language: Language) -> str:
    """The day comes first, unless that cannot be. With no year, it may be a fraction."""
    year, month, day = match.group(1, 2, 3) if match["iso"] else match.group(7, 6, 4)
    if not year:
        is_led = re.fullmatch(language.words.before_a_date, word_before(match).lower())
        is_fraction = len(day + month) == 2 and (
            int(day) < int(month) <= 4 or word_after(match) == language.words.of
        )
        is_padded = (len(day + month) == 4 and "0" in (day[0], month[0])) or "º" in match[0]
        if match[5] != "/" or is_fraction or not (is_led or is_padded) or match[0] == "24/7":
            return match[0]
    elif len(year) == 2:
        if match[5] != "/" and len(day + month) < 4:  # a version
            return match[0]
        year = ("20" if int(year) <= _LAST_SHORT_YEAR else "19") + year
    if year and int(month) > 12:
        day, month = month, day
    try:
        when = date(int(year or _LEAP_YEAR), int(month), int(day))
    except ValueError:
        return match[0]
    pattern = "long" if year else language.locale.datetime_skeletons["MMMMd"]
    return format_date(when, pattern, language.locale)


@rewrites(
    lambda language: (
        rf"(?i)(?<![\w-])({one_of(language.months | language.weekdays)})\.? ?[-–] ?"
        rf"({one_of(language.months | language.weekdays)})(?![\w-])\.?"
    ),
    needs="[-–]",
)
def named_range(match: Match, language: Language) -> str:
    """Of months or of weekdays, as in ene-mar and lun.-ven."""
    first, last = match[1].lower(), match[2].lower()
    for names in (language.months, language.weekdays):
        if first in names and last in names:
            return f"{names[first]} {language.to} {names[last]}{full_stop(match)}"
    return match[0]


@rewrites(
    lambda language: (
        rf"(?i)(?:\b({one_of(language.weekdays)})(\.?,? ))?(?<![\w.,])"
        rf"(3[01]|[12][0-9]|0?[1-9])(?:er|\.?[º°])?( (?:de )?)({one_of(language.months)})\b(\.?)"
    )
)
def day_and_month(match: Match, language: Language) -> str:
    """Only the first of a month is an ordinal."""
    weekday, gap, day, of, month, dot = match.groups("")
    in_full = language.months[month.lower()]
    if in_full != month.lower():
        # Some short names are words, as in "3 set", "a 5 de mar" and "2 ago".
        if not (dot or weekday or re.match(r" (?:de )?[12][0-9]{3}|[,;)]|$| [-–] ", after(match))):
            return match[0]
        dot = full_stop(match)
    if weekday:
        weekday = language.weekdays[weekday.lower()] + gap.lstrip(".")
    said = language.ordinal(1) if int(day) == 1 else language.cardinal(int(day))
    return f"{weekday}{said}{of}{in_full}{dot}"


@rewrites(
    r"(?<![\w:.,])([0-9]{1,2}(?:[:h][0-5][0-9]| ?h)?) ?[-–] ?"
    r"(?=[0-9]{1,2}(?::[0-5][0-9]| ?h(?![a-z])))"
)
def time_range(match: Match, language: Language) -> str:
    return f"{match[1]} {language.to} "


@rewrites(
    r"(?<![\w:.,])(2[0-4]|[01]?[0-9])(?:( ?[hH] ?|[:.])([0-5][0-9])(?::([0-5][0-9]))?"
    r"(?: ?(min|mn|h|hs|hrs|horas|heures)\b)?|( ?h)(?!\w))(?![\w%°]|[:.,][0-9])"
)
def clock_time(match: Match, language: Language) -> str:
    hour, mark, minutes, seconds, unit, lone_h = match.groups("")
    is_led = re.search(rf"(?i)\b(?:{language.words.before_a_time}) $", before(match))
    is_amount = re.match(r" ?(?:[€$]|euro|k?[mg]\b)", after(match))
    if (mark == "." and not (is_led or unit.startswith("h"))) or (is_amount and mark == "."):
        return match[0]
    hours = language.unit("duration-hour", int(hour))
    said = language.cardinal(int(hour), hours)
    has_minutes = bool(int(minutes or 0))
    is_written = lone_h or "h" in mark.lower() or (unit.startswith("h") and not has_minutes)
    if is_written or language.words.says_hours:
        said += f" {hours}"
    elif int(hour) == 1:  # with no "ora" after it, the Italian "una" is not elided
        said = spelled(1, "cardinal-feminine", language.code)
    if has_minutes:
        said += language.joint + language.cardinal(
            int(minutes), "" if language.words.says_and else "minute"
        )
    if int(seconds or 0):
        said += f" {language.and_} {int(seconds)} {language.unit('duration-second', int(seconds))}"
    return said
