"""Dates, years and clock times."""

import re

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.rule import (
    Match,
    after,
    full_stop,
    rewrites,
    word_after,
    word_before,
)

_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_WEEKDAY = "Mon|Tues?|Wed|Thu|Thurs?|Fri|Sat|Sun"
_ANY_WEEKDAY = f"{'|'.join(_WEEKDAYS)}|{_WEEKDAY}"
_MONTH = rf"(?:{'|'.join(_MONTHS)}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
_MONTH_IN_CAPITALS = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS).upper()
_DAY = r"(?:3[01]|[12][0-9]|0?[1-9])"
_TH = r"(?:st|nd|rd|th)?"
_HALF_DAY = r"(?:[aApP]\.[mM]\b\.?|[ap]m\b|[AP]M\b)"
_BEFORE_A_YEAR = re.compile(
    "(?i)in|since|until|till|by|from|during|before|after|circa|year|the|early|late|mid|spring"
    "|summer|autumn|fall|winter|his|her|its|their"
)
_COUNTED = re.compile(r"people|men|women|children|feet|[a-z]{2,}[^\Waisu']s")


@rewrites(
    rf"(?<![\w-])([12][0-9]{{3}})([-/])(0[1-9]|1[0-2])\2({_DAY})(?![0-9-])(T(?=[0-9]))?",
    needs="[0-9]",
)
def iso_date(match: Match) -> str:
    return f"{_MONTHS[int(match[3]) - 1]} {match[4]}, {match[1]}" + " at " * bool(match[5])


@rewrites(
    r"(?<![\w/.-])([0-9]{1,2})([/.-])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})\b(?![/.-]\d)", needs="[0-9]"
)
def numeric_date(match: Match, day_first: bool) -> str:
    """Name the month in a date such as 3/4/2025. `day_first` decides only an ambiguous one."""
    first, second, year = int(match[1]), int(match[3]), match[4]
    day_leads = first > 12 or (second <= 12 and (day_first or match[2] == "."))
    day, month = (first, second) if day_leads else (second, first)
    if not (1 <= month <= 12 and 1 <= day <= 31) or (len(year) == 2 and match[2] != "/"):
        return match[0]
    name = _MONTHS[month - 1]
    date = f"{day} {name}" if day_leads else f"{name} {day}"
    return f"{date}, {spelling.year(int(year)) if len(year) == 4 else spelling.pair(year)}"


@rewrites(
    r"\b((?i:on|due|until|since|dated|[a-z]+day,?) )([0-9]{1,2})/([0-9]{1,2})"
    r"(?=[.,;:!?)](?![0-9])|$| (?:at|and|or|in|for|to)\b)",
    needs="/",
)
def short_date(match: Match, day_first: bool) -> str:
    """Name the month in a date such as "due 12/25", which would otherwise be a fraction."""
    first, second = int(match[2]), int(match[3])
    day, month = (first, second) if first > 12 or (day_first and second <= 12) else (second, first)
    if not (1 <= month <= 12 and 1 <= day <= 31) or (first, second) in ((24, 7), (9, 11)):
        return match[0]
    return f"{match[1]}{_MONTHS[month - 1]} {day}"


@rewrites(
    rf"\b({_ANY_WEEKDAY})\.? ?([-–—~/]|to|through|thru) ?({_ANY_WEEKDAY})\b(?:(?<!day)\.)?",
    needs=_WEEKDAY,
)
def weekday_range(match: Match) -> str:
    first, last = (_in_full(day, _WEEKDAYS) for day in match.group(1, 3))
    return f"{first} {_joint(match, match[2])} {last}{full_stop(match)}"


@rewrites(
    rf"\b({_MONTH}|{_MONTH_IN_CAPITALS})( {_DAY}{_TH}| [12][0-9]{{3}})?"
    r" ?([-–—~/]|to|through|thru) ?"
    rf"({_DAY}{_TH} )?({_MONTH}|{_MONTH_IN_CAPITALS})(?!\w)",
    needs="[-–—~/] ?[0-9JFMASOND]|(?:to|through|thru) [0-9JFMASOND]",
)
def month_range(match: Match) -> str:
    first, number, dash, day, last = match.groups("")
    if dash == "—" and " " in match[0]:  # an aside
        return match[0]
    first, last = _in_full(first, _MONTHS), _in_full(last, _MONTHS)
    return f"{first}{number} {_joint(match, dash)} {day}{last}{full_stop(match)}"


@rewrites(rf"\b({_WEEKDAY})\b\.?", needs=_WEEKDAY)
def weekday(match: Match) -> str:
    """A short weekday. Sat, Sun and the like are also words, so they need a date or "on"."""
    if re.match(rf",? (?:{_MONTH}|{_DAY}{_TH} {_MONTH})", after(match)):
        return _in_full(match[1], _WEEKDAYS)
    is_day = match[1] in ("Tue", "Tues", "Thur", "Thurs", "Fri") or (
        match[0].endswith(".") and word_before(match).lower() in ("on", "next", "every", "until")
    )
    return _in_full(match[1], _WEEKDAYS) + full_stop(match) if is_day else match[0]


@rewrites(
    rf"(?<![\w.,:$£€])({_DAY}){_TH}(?: ?[-–] ?({_DAY}){_TH})? (?:of )?({_MONTH})(?!\w| {_DAY}\b)"
    r"(?:(,? )([12][0-9]{3})\b)?"
)
def day_and_month(match: Match) -> str:
    days = " to the ".join(spelling.ordinal(int(day)) for day in match.group(1, 2) if day)
    article = "" if word_before(match).lower() == "the" else "the "
    year = match[4] + spelling.year(int(match[5])) if match[5] else full_stop(match)
    return f"{article}{days} of {_in_full(match[3], _MONTHS)}{year}"


@rewrites(
    rf"\b({_MONTH})(?: ({_DAY}){_TH}(?: ?[-–] ?({_DAY}){_TH})?\b(?![:%]|[.,][0-9]))?"
    r"(?:(,? )([12][0-9]{3})\b(?![-–][0-9]))?"
)
def month_and_day(match: Match) -> str:
    if not (match[2] or match[5]):
        return match[0]  # Jan is also a name
    days = " to".join(f" {spelling.ordinal(int(day))}" for day in match.group(2, 3) if day)
    year = match[4] + spelling.year(int(match[5])) if match[5] else ""
    return _in_full(match[1], _MONTHS) + days + year


@rewrites(
    r"\b(?:Feb|Apr|Aug|Sept|Oct|Nov|Dec|(?<=\b[Ii]n )(?:Jan|Mar|Jun|Jul|Sep))\.",
    needs=r"[bcglnprtv]\.",
)
def lone_month(match: Match) -> str:
    return _in_full(match[0], _MONTHS) + full_stop(match)


@rewrites(rf"([0-9](?: ?{_HALF_DAY})?) ?[-–] ?(?=[0-9]{{1,2}}(?::[0-5][0-9]|\s?{_HALF_DAY}))")
def time_range(match: Match) -> str:
    return f"{match[1]} to "


@rewrites(
    rf"(?<![\w:.,$£€])(2[0-4]|[01]?[0-9])(?:(?::|\.(?=..\s?{_HALF_DAY}))([0-5][0-9])"
    rf"(?::([0-5][0-9]))?(?![0-9]|:[0-9])|(?=\s?{_HALF_DAY}))(?:\s?({_HALF_DAY}))?"
)
def clock_time(match: Match) -> str:
    hour, minutes, seconds, half = int(match[1]), match[2] or "00", match[3], match[4]
    if hour in (0, 24) and minutes == "00" and not (seconds or half):
        return "midnight"
    words = spelling.cardinal(hour)
    if minutes != "00":
        words += f" {spelling.pair(minutes)}"
    elif not half and word_after(match) not in ("o'clock", "o’clock"):
        words += " o'clock" if 1 <= hour <= 12 else " hundred"
    if seconds and int(seconds):
        words += f" and {spelling.cardinal(int(seconds))} second{'s' * (seconds != '01')}"
    if not half:
        return words
    goes_on = re.fullmatch(
        "|".join([*_WEEKDAYS, "[A-Z]{1,3}T|UTC|Eastern|Pacific"]), word_after(match)
    )
    return f"{words} {half[0].upper()}M{'' if goes_on else full_stop(match)}"


@rewrites(r"(?<![\w:.,])([0-9]{1,2}):([0-5][0-9])\.([0-9]{1,3})\b(?!\.[0-9])", needs=":")
def race_time(match: Match) -> str:
    """Minutes, seconds and their fraction, as in 3:43.13."""
    return f"{int(match[1])} {spelling.pair(match[2])} point {spelling.digits(match[3])}"


@rewrites(r"(?:(?<!\w)['’]|(?<![\w.,]))([12][0-9]{2}0|[1-9]0)['’]?s\b")
def decade(match: Match) -> str:
    return spelling.plural(spelling.year(int(match[1])))


@rewrites(
    r"(?<![\w.,$£€-])(1[0-9]{3}|20[0-9]{2}) ?[-–—/] ?(1[0-9]{3}|20[0-9]{2}|[0-9]{2})\b(?![-/%])"
)
def year_range(match: Match) -> str:
    is_aside = len(match[2]) == 2 and " — " in match[0]
    if is_aside or (match[1].endswith("00") and _is_a_count(match)):
        return match[0]
    end = spelling.pair(match[2]) if len(match[2]) == 2 else spelling.year(int(match[2]))
    return f"{spelling.year(int(match[1]))} {_joint(match, '-')} {end}"


@rewrites(r"(?<![\w.,])(1[0-9]{3}|20[0-9]{2})(?!\w|[.,][0-9])")
def year(match: Match) -> str:
    return match[0] if _is_a_count(match) else spelling.year(int(match[0]))


def _is_a_count(match: Match) -> bool:
    """Whether a number counts things, as in "1683 soldiers" but not "in 1683 soldiers came"."""
    counted = re.match(r"(?: to [0-9,]+)? (\w+)", after(match))
    is_dated = _BEFORE_A_YEAR.fullmatch(word_before(match))
    return bool(counted and _COUNTED.fullmatch(counted[1])) and not is_dated


def _joint(match: Match, written: str) -> str:
    """The word for what is `written` between the two ends of a range."""
    if written.isalpha():
        return written
    return "and" if written == "/" or word_before(match).lower() == "between" else "to"


def _in_full(short: str, names: tuple[str, ...]) -> str:
    return next(name for name in names if name.startswith(short.rstrip(".").title()))
