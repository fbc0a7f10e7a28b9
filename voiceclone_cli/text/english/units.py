"""The names of units, and how they agree with an amount and the words around it."""

import re

from voiceclone_cli.text.rule import Match, one_of, word_after, word_before

# An irregular plural follows its singular, after a bar.
UNITS = {
    "nm": "nanometer", "µm": "micrometer", "μm": "micrometer", "mm": "millimeter",
    "cm": "centimeter", "m": "meter", "km": "kilometer", "in": "inch|inches", "ft": "foot|feet",
    "yd": "yard", "yds": "yard", "mi": "mile", "ha": "hectare",
    "µg": "microgram", "μg": "microgram", "mcg": "microgram", "mg": "milligram", "g": "gram",
    "kg": "kilogram", "oz": "ounce", "lb": "pound", "lbs": "pound",
    "ml": "milliliter", "mL": "milliliter", "dL": "deciliter", "l": "liter", "L": "liter",
    "fl oz": "fluid ounce", "gal": "gallon", "tsp": "teaspoon", "tbsp": "tablespoon",
    "Tbsp": "tablespoon", "Tbs": "tablespoon", "doz": "dozen|dozen", "pkg": "package",
    "ns": "nanosecond", "µs": "microsecond", "μs": "microsecond", "ms": "millisecond",
    "s": "second", "sec": "second", "secs": "second", "min": "minute", "mins": "minute",
    "h": "hour", "hr": "hour", "hrs": "hour", "wk": "week", "mo": "month", "yr": "year",
    "yrs": "year",
    "mph": "mile per hour|miles per hour", "kph": "kilometer per hour|kilometers per hour",
    "mpg": "mile per gallon|miles per gallon", "fps": "frame per second|frames per second",
    "rpm": "revolution per minute|revolutions per minute",
    "bpm": "beat per minute|beats per minute", "psi": "PSI|PSI", "qt": "quart",
    "mmHg": "millimeter of mercury|millimeters of mercury", "IU": "international unit",
    "mmol": "millimole", "MP": "megapixel", "cc": "CC|CC", "pts": "point",
    "Hz": "hertz|hertz", "kHz": "kilohertz|kilohertz", "MHz": "megahertz|megahertz",
    "GHz": "gigahertz|gigahertz", "dB": "decibel",
    "kB": "kilobyte", "KB": "kilobyte", "MB": "megabyte", "GB": "gigabyte", "TB": "terabyte",
    "KiB": "kibibyte", "MiB": "mebibyte", "GiB": "gibibyte", "px": "pixel",
    "kbps": "kilobit per second|kilobits per second",
    "Mbps": "megabit per second|megabits per second",
    "Gbps": "gigabit per second|gigabits per second",
    "V": "volt", "mV": "millivolt", "kV": "kilovolt", "mA": "milliamp", "mAh": "milliamp hour",
    "W": "watt", "kW": "kilowatt", "MW": "megawatt", "GW": "gigawatt", "Wh": "watt hour",
    "kWh": "kilowatt hour", "kJ": "kilojoule", "kcal": "kilocalorie", "cal": "calorie",
    "kPa": "kilopascal", "hPa": "hectopascal", "hp": "horsepower|horsepower", "Ω": "ohm",
    "°C": "degree Celsius|degrees Celsius", "°F": "degree Fahrenheit|degrees Fahrenheit",
    "Nm": "newton meter", "ft-lb": "foot-pound", "VAC": "volt AC|volts AC",
    "VDC": "volt DC|volts DC",
    "°N": "degree north|degrees north", "°S": "degree south|degrees south",
    "°E": "degree east|degrees east", "°W": "degree west|degrees west",
    "°": "degree", "%": "percent|percent", "‰": "per mille|per mille", "¢": "cent",
}  # fmt: skip
UNITS |= {typed: UNITS[typed.lower()] for typed in ("Kg", "KG", "Km", "KM", "CM", "MPH", "Hrs")}
UNIT = one_of(UNITS)
PER = r"(?:/([a-z]+|dL|L)(?:\b|(?=²)))?"  # the "/day" that may follow an amount
# The dot of a unit, where the sentence goes on: "1 lb. 4 oz. of flour".
INNER_DOT = r"((?<=[a-z])\.(?= [a-z]|[,;)]| [0-9]+ ?(?:oz|in)\b))"
# The number after one of these is a name, and measures nothing: "Figure 2g", "Step 1 - 2 eggs".
LABEL = re.compile(
    "(?i)apartment|flat|seat|gate|terminal|figure|table|chapter|part|step|item|day|lesson|question"
)
# Nouns that an amount describes, as in "two 10 ml doses".
SIZED = re.compile(
    "(?:tablet|pill|capsule|dose|vial|injection|bottle|can|tin|jar|bag|box|pack|packet|carton|tub"
    "|tank|pan|dish|bar|dumbbell|race|battery|bulb|charger|cable|drive|card|lens|screw|bolt"
    "|sprint|engine|motor|limit|zone|discount)s?"
)
FUNCTION_WORD = re.compile(
    "of|the|an?|to|and|or|in|on|at|by|for|with|is|was|are|were|as|that|more|less|full|[A-Z].*|"
)
_DETERMINER = re.compile("(?i)the|my|your|his|her|its|our|their|this|that|each|every|another|one")
# After "the 5 km", these show that the amount is itself the noun.
_NO_NOUN = re.compile(
    "[a-z]{2,}(?:ed|ly)|he|she|it|we|you|they|which|but|if|so|from|into|per|each|every|once|twice"
    "|back|away|ago|left|home|up|down|over|off|out|between|before|after|when|while|than|will|would"
    "|can|could|should|may|must|has|have|had|did|does|took|takes|went|felt|came|gave|made|now|too"
    "|today|yesterday|tomorrow|last|next|this|again|instead|apart|ahead|behind|across|through"
)
_COUNTED = re.compile(
    r" (?:(?:more|other|new) )?(?:people|men|women|children|percent|of|[a-z]{2,}[^\Waisu']s"
    rf"|{UNIT.replace('|in|', '|')})\b"
)


def counted(name: str, is_one: bool) -> str:
    """The singular or the plural of a name such as "mile" or "foot|feet"."""
    singular, _, plural = name.partition("|")
    return singular if is_one else plural or f"{singular}s"


def per(unit: str) -> str:
    return f" per {counted(UNITS.get(unit, unit), True)}" if unit else ""


def is_counting(rest: str) -> bool:
    """Whether `rest`, the text after a number, begins with what the number counts."""
    return bool(_COUNTED.match(rest))


def is_adjective(match: Match) -> bool:
    """Whether an amount describes the next noun, as in "a 5 km run", and so is singular."""
    lead, noun = word_before(match), word_after(match)
    if FUNCTION_WORD.fullmatch(noun):
        return False
    if lead.lower() in ("a", "an"):
        return True
    is_determined = _DETERMINER.fullmatch(lead) and not _NO_NOUN.fullmatch(noun)
    return bool(is_determined or (SIZED.fullmatch(noun) and noun != "can"))
