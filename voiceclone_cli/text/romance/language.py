"""What the rules know of a language: Unicode's locale data (CLDR), and words.toml for the rest."""

import re
from functools import cache, cached_property
from pathlib import Path

import msgspec
from babel import Locale
from babel.localedata import LocaleDataDict
from babel.numbers import get_currency_name
from babel.units import format_unit

from voiceclone_cli.text.numerals import MOST_DIGITS, spelled

# The same in every language. CLDR adds each language's own symbols, such as the French Go.
_UNITS = {
    "mm": "length-millimeter", "cm": "length-centimeter", "m": "length-meter",
    "km": "length-kilometer", "Km": "length-kilometer", "m²": "area-square-meter",
    "m2": "area-square-meter", "km²": "area-square-kilometer", "km2": "area-square-kilometer",
    "cm²": "area-square-centimeter", "ha": "area-hectare", "m³": "volume-cubic-meter",
    "m3": "volume-cubic-meter", "cm³": "volume-cubic-centimeter", "ml": "volume-milliliter",
    "mL": "volume-milliliter", "cl": "volume-centiliter", "dl": "volume-deciliter",
    "l": "volume-liter", "L": "volume-liter", "tbsp": "volume-tablespoon",
    "tsp": "volume-teaspoon", "µg": "mass-microgram", "mg": "mass-milligram", "g": "mass-gram",
    "gr": "mass-gram", "kg": "mass-kilogram", "Kg": "mass-kilogram", "t": "mass-tonne",
    "ms": "duration-millisecond", "s": "duration-second", "seg": "duration-second",
    "min": "duration-minute", "h": "duration-hour", "hs": "duration-hour", "hrs": "duration-hour",
    "km/h": "speed-kilometer-per-hour", "°C": "temperature-celsius",
    "°F": "temperature-fahrenheit", "°": "angle-degree", "%": "concentr-percent",
    "kB": "digital-kilobyte", "KB": "digital-kilobyte", "MB": "digital-megabyte",
    "GB": "digital-gigabyte", "TB": "digital-terabyte", "Hz": "frequency-hertz",
    "MHz": "frequency-megahertz", "GHz": "frequency-gigahertz", "V": "electric-volt",
    "W": "power-watt", "kW": "power-kilowatt", "MW": "power-megawatt",
    "kWh": "energy-kilowatt-hour", "kcal": "energy-kilocalorie",
}  # fmt: skip
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma"
    " tau upsilon phi chi psi omega"
)


class Words(msgspec.Struct, forbid_unknown_fields=True):
    """One language's table in words.toml. A bar divides two forms of a word."""

    function_words: str  # a number before one of these counts nothing, and so has no gender
    feminine: str  # a pattern for feminine nouns
    masculine: str  # and for its exceptions
    of: str  # as in "two millions of euros"
    half: tuple[str, str]  # masculine, feminine
    hundredths: dict[str, str]  # by currency; singular|plural
    ordinal_endings: dict[str, str]  # by CLDR's name for the form
    last_regnal_ordinal: int  # higher numbers of rulers and centuries are cardinals
    century: str  # this and the next four are patterns
    numbered: str  # what a Roman numeral may count
    before_a_time: str  # after these, 14.30 is a time
    before_a_date: str  # and 5/3 a date
    dialling: str  # how words begin that lead to a telephone number
    letters: str  # the Greek alphabet
    variables: dict[str, str]  # letters that would be read as words
    titles: dict[str, str]  # these come before a name; masculine|feminine
    labels: dict[str, str]  # these come before a number
    abbreviations: dict[str, str]  # these come anywhere
    units: dict[str, str]  # CLDR's names, by symbol
    signs: dict[str, str]
    third: str = ""  # where the fraction is not the ordinal
    quarter: str = ""
    says_hours: bool = False  # 14:30 is "fourteen hours thirty"
    says_and: bool = True  # before minutes and cents


class Language:
    """The words of Spanish, French, Italian or Portuguese for numbers, units and signs."""

    def __init__(self, code: str, words: Words) -> None:
        self.code, self.words, self.locale = code, words, Locale(code)
        self.and_ = self.locale.list_patterns["standard"]["end"].format("", "").strip()
        self.joint = f" {self.and_} " if words.says_and else " "
        self.to = words.signs["→"]
        self.per = self.unit("speed-meter-per-second", 1).split()[1]  # "metro por segundo"
        self.letters = dict(zip(_GREEK.split(), words.letters.split(), strict=True))
        self.letters |= words.variables
        self.months = self._in_full(self.locale.months)
        self.weekdays = self._in_full(self.locale.days)
        eras = self.locale.eras
        self.abbreviations = words.abbreviations | {
            re.sub(r"\.(?=\w)", ". ", short): eras["wide"][era]
            for era, short in eras["abbreviated"].items()
        }
        self._function_words = frozenset(words.function_words.split())

    @cached_property
    def units(self) -> dict[str, str]:
        """CLDR's name for each unit, by its symbol."""
        local = {self.unit(unit, 2, "short"): unit for unit in _UNITS.values()}
        return local | _UNITS | self.words.units

    def unit(self, unit: str, count: float, length: str = "long") -> str:
        """The unit's name, in the singular or the plural as `count` needs."""
        said = format_unit(count, unit, length, "0", self.locale)  # type: ignore[arg-type]
        return " ".join(said.lstrip("0123456789").split())

    def currency(self, code: str, count: float) -> str:
        return get_currency_name(code, count, self.locale).lower()

    def scale(self, power: int, count: float) -> str:
        """The word for 10 to a `power` of 3, 6 or 9, after `count` of them."""
        forms = self.locale.compact_decimal_formats["long"]
        form = "one" if count < 2 and (count == 1 or self.code in ("fr", "pt")) else "other"
        return forms[form][str(10**power)].pattern.lstrip("0 ")

    def is_noun(self, word: str) -> bool:
        """Whether `word`, which follows a number, may be what it counts."""
        is_elided = re.match(r"(?:qu|\w)['’]", word)
        return word.isalpha() and not is_elided and word.lower() not in self._function_words

    def gender(self, noun: str) -> str:
        """A guess from the ending of `noun`, or of its first word."""
        noun = noun.lower().partition(" ")[0]
        is_feminine = re.fullmatch(self.words.feminine, noun)
        is_exception = re.fullmatch(self.words.masculine, noun)
        return "feminine" if is_feminine and not is_exception else "masculine"

    def cardinal(self, value: int, noun: str = "") -> str:
        """`value` in words, which agree with `noun` if one is given."""
        form = f"cardinal-{self.gender(noun)}" if noun else "numbering"
        if self.code == "it" and value == 1 and re.match("[aeiou]", noun):
            form = "cardinal-masculine"  # un'ora
        elif self.code == "it" and value == 1 and re.match("s[^aeiou]|z|gn|ps", noun):
            form = form.replace("cardinal-masculine", "numbering")  # uno spicchio
        return spelled(value, form, self.code)

    def ordinal(self, value: int, form: str = "masculine", noun: str = "") -> str:
        if self.code == "es" and form == "masculine" and noun:
            form = "masculine-adjective"  # "primer piso"
        return spelled(value, f"ordinal-{form}", self.code)

    def digits(self, written: str) -> str:
        return " ".join(self.cardinal(int(digit)) for digit in written if digit.isdecimal())

    def number(self, written: str, noun: str = "") -> str:
        """A number as it is written, with its separators. Each leading zero is said."""
        whole, mark, decimals = split_number(written)
        if decimals:
            is_long = len(decimals.lstrip("0")) > 3
            rest = self.digits(decimals) if is_long else self.number(decimals)
            return f"{self.number(whole)} {self.words.signs[mark]} {rest}"
        if len(whole) > (9 if written.isdecimal() else MOST_DIGITS) or re.match("0.{3}", whole):
            return self.digits(whole)
        zeros = whole[: len(whole) - len(whole.lstrip("0") or "0")]
        return f"{self.digits(zeros)} {self.cardinal(int(whole), noun)}".lstrip()

    def counted(self, amount: str, noun: str) -> str:
        """The words `amount`, then `noun`. Round millions take "of"."""
        if not re.search(r"(?:[mb]ill?[ih]?[oóõã]\w+|mill?iard\w*)$", amount):
            return f"{amount} {noun}"
        is_elided = self.code == "fr" and noun[0] in "aeéiouh"
        return f"{amount} d'{noun}" if is_elided else f"{amount} {self.words.of} {noun}"

    @staticmethod
    def _in_full(names: LocaleDataDict) -> dict[str, str]:
        """The full names of months or weekdays, by their short and their full names."""
        full, short = names["format"]["wide"], names["format"]["abbreviated"]
        return {form[key].rstrip("."): full[key] for form in (short, full) for key in full}


def split_number(written: str) -> tuple[str, str, str]:
    """The whole part, the decimal mark and the decimals of 1.234,5 or of Mexico's 1,234.5."""
    written = re.sub("[ '’]", "", written)
    is_grouped = re.fullmatch(r"[1-9][0-9]{0,2}(?:(?:\.[0-9]{3})+|(?:,[0-9]{3}){2,}|,000)", written)
    parts = re.fullmatch(r"(.*)([.,])([0-9]+)", written)
    whole, mark, decimals = parts.groups() if parts and not is_grouped else (written, "", "")
    return re.sub("[.,]", "", whole), mark, decimals


@cache
def language(code: str) -> Language:
    tables = Path(__file__).with_name("words.toml").read_bytes()
    return Language(code, msgspec.toml.decode(tables, type=dict[str, Words])[code])
