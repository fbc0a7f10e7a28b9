"""Money, measures, fractions, ranges and plain numbers."""

import re
import unicodedata

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.english.spelling import INTEGER, NUMBER
from voiceclone_cli.text.rule import (
    Match,
    after,
    before,
    one_of,
    rewrites,
    spaced,
    word_after,
    word_before,
)

# An irregular plural follows its singular, after a bar.
_CURRENCIES = {
    "$": ("dollar", "cent"),
    "£": ("pound", "penny|pence"),
    "€": ("euro", "cent"),
    "¥": ("yen|yen", ""),
    "₹": ("rupee", "paisa|paise"),
    "₩": ("won|won", ""),
}
_CODES = {"USD": "$", "GBP": "£", "EUR": "€", "JPY": "¥", "INR": "₹"}
_DOLLARS = {
    "US": "US ",
    "A": "Australian ",
    "AU": "Australian ",
    "C": "Canadian ",
    "CA": "Canadian ",
    "NZ": "New Zealand ",
    "HK": "Hong Kong ",
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}
_UNITS = {
    "nm": "nanometer", "µm": "micrometer", "μm": "micrometer", "mm": "millimeter",
    "cm": "centimeter", "m": "meter", "km": "kilometer", "in": "inch|inches", "ft": "foot|feet",
    "yd": "yard", "yds": "yard", "mi": "mile", "ha": "hectare",
    "µg": "microgram", "μg": "microgram", "mcg": "microgram", "mg": "milligram", "g": "gram",
    "kg": "kilogram", "oz": "ounce", "lb": "pound", "lbs": "pound",
    "ml": "milliliter", "mL": "milliliter", "dL": "deciliter", "l": "liter", "L": "liter",
    "fl oz": "fluid ounce", "gal": "gallon", "tsp": "teaspoon", "tbsp": "tablespoon",
    "Tbsp": "tablespoon",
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
    "°N": "degree north|degrees north", "°S": "degree south|degrees south",
    "°E": "degree east|degrees east", "°W": "degree west|degrees west",
    "°": "degree", "%": "percent|percent", "‰": "per mille|per mille", "¢": "cent",
}  # fmt: skip
_UNITS |= {typed: _UNITS[typed.lower()] for typed in ("Kg", "KG", "Km", "KM", "CM", "MPH", "Hrs")}
_POWERS = {"²": "square ", "2": "square ", "sq": "square ", "³": "cubic ", "3": "cubic "}
_MEASURES = ("cup", "teaspoon", "tablespoon", "inch", "mile", "pound", "ounce", "hour")
_PARTS = {2: "half|halves", 4: "quarter"}

_UNIT = one_of(_UNITS)
_SIGN = f"[{''.join(_CURRENCIES)}]"
_SCALE = (
    r"(?:\s(?:(?i:thousand|[mb]illion|trillion)|[mb]n|[KMB](?![.&'’-]\w))|[kKmMbBT]|[mb]n|MM|tn)\b"
)
_FRACTION = r"(?:([0-9]{1,3})[ -])?([0-9]{1,2})[/⁄]([0-9]{1,3})(?:(?:rd|th)s?)?"
_PER = r"(?:/([a-z]+|dL|L)(?:\b|(?=²)))?"
_INNER_DOT = r"((?<=[a-z])\.(?= [a-z]|[,;)]))"  # of a unit, where the sentence goes on
_PRICED = re.compile(
    "bill|note|coin|fee|fine|deal|grant|loan|budget|prize|bonus|ticket|project|contract|investment"
    "|fund|package|plan|house|home|salary|reward|settlement|donation"
)
_SIZED = re.compile(
    "(?:tablet|pill|capsule|dose|vial|injection|bottle|can|tin|jar|bag|box|pack|packet|carton|tub"
    "|tank|pan|dish|bar|dumbbell|race|battery|bulb|charger|cable|drive|card|lens|screw|bolt"
    "|sprint|engine|motor|limit|zone|discount)s?"
)
_DETERMINER = re.compile("(?i)the|my|your|his|her|its|our|their|this|that|each|every|another|one")
_FUNCTION_WORD = re.compile(
    "of|the|an?|to|and|or|in|on|at|by|for|with|is|was|are|were|as|that|more|less|full|[A-Z].*|"
)
# After "the 5 km", these show that the amount is itself the noun.
_NO_NOUN = re.compile(
    "[a-z]{2,}(?:ed|ly)|he|she|it|we|you|they|which|but|if|so|from|into|per|each|every|once|twice"
    "|back|away|ago|left|home|up|down|over|off|out|between|before|after|when|while|than|will|would"
    "|can|could|should|may|must|has|have|had|did|does|took|takes|went|felt|came|gave|made|now|too"
    "|today|yesterday|tomorrow|last|next|this|again|instead|apart|ahead|behind|across|through"
)
_COUNTED = re.compile(
    r" (?:(?:more|other|new) )?(?:people|men|women|children|percent|of|[a-z]{2,}[^\Waisu']s"
    rf"|{_UNIT.replace('|in|', '|')})\b"
)
_PER_WHAT = (
    "second|sec|minute|min|hour|hr|h|day|night|week|wk|month|mo|year|yr|annum|person|head|capita"
    "|user|seat|serving|portion|dose|unit|item|piece|page|share|mile|km|gallon|lit(?:er|re)|kg|lb"
    "|acre|hectare|game|session|visit|ml|mL|dL|L|s"
)


def is_counting(rest: str) -> bool:
    """Whether `rest`, the text after a number, begins with what the number counts."""
    return bool(_COUNTED.match(rest))


@rewrites(
    rf"(?<![\w/])([A-Za-zµμ]+|[0-9%]+)((?: ?/ ?(?:{_PER_WHAT})){{1,3}})(?![\w/'’-])", needs="/"
)
def rate(match: Match) -> str:
    """The slash of "40 litres/day" is "per". That of "day/night" or "page/s" is not."""
    head, units = match[1], [unit.strip() for unit in match[2].split("/")[1:]]
    has_number = re.search(r"[0-9](?: [a-z]+)?[ -]?$", before(match)) or not head.isalpha()
    if head in _UNITS and len(units) == 1 and re.search(r"[0-9][ -]?$", before(match)):
        return match[0]  # left to `measure`
    is_amount = re.fullmatch("[a-z]{2,}[^s]s|cost|price", head) or head in _UNITS
    if not (has_number or is_amount) or (units == ["s"] and not has_number and head not in _UNITS):
        return match[0]
    if re.search(rf"{_SIGN}[0-9.,]*$", before(match)) and len(units) == 1 and head.isdecimal():
        return match[0]  # left to `money`
    if not has_number and head in _UNITS:
        head = _counted(_UNITS[head], False)
    return head + "".join(map(_per, units))


@rewrites(
    r"(?<=[0-9]) ?([℃℉]|[°º˚] ?(?:[CF]\b)?)(?<! )|(?<=degrees )[CF]\b", needs="[℃℉°º˚]|degrees"
)
def degree_sign(match: Match) -> str:
    if not match[1]:
        return "Celsius" if match[0] == "C" else "Fahrenheit"
    return "°" + re.sub("[^CF]", "", unicodedata.normalize("NFKC", match[1]))


@rewrites(r"(?<![\w.])([0-9](?:\.[0-9]+)?)e([-+]?)0?([0-9]{1,2})\b|(?<=[a-zA-Z)])\^([23])\b")
def exponent(match: Match) -> str:
    if match[4]:
        return " squared" if match[4] == "2" else " cubed"
    return f"{match[1]} times ten to the power of {'minus ' * (match[2] == '-')}{match[3]}"


@rewrites(
    r"(?i:\b(?:oven|bake|heat|preheat|temp|highs?|lows?|fever)\w*\b[^.0-9]{0,30}"
    r"[0-9]{2,3})(?= ?[CF]\b)"
)
def missing_degree_sign(match: Match) -> str:
    return f"{match[0]}°"


@rewrites(
    rf"({_SIGN}{NUMBER}|[0-9] ?(?:{_UNIT})) ?/ ?(?={NUMBER}[kKM]? ?(?:[a-z]{{3,}}s|h|g|ml|km)\b)"
)
def rate_of_several(match: Match) -> str:
    """As in "$2/1M tokens" and "4 g/24 h"."""
    return f"{match[1]} per "


@rewrites(r"([0-9] [a-z]{2,}[^\Ws]s)/(?=10|[a-z]{2,}(?:[^\Ws]|ss)\b(?![/'’]))")
def rate_of_things(match: Match) -> str:
    """A counted plural over a singular, as in "5 pupils/class", but not "2 cats/dogs"."""
    return f"{match[1]} per "


@rewrites("[¼-¾⅐-⅞]")
def fraction_sign(match: Match) -> str:
    return " " * before(match)[-1:].isdigit() + unicodedata.normalize("NFKC", match[0])


@rewrites(r"(?<=€)[0-9]+,[0-9]{2}(?![0-9]|,[0-9])|(?<![\w.,])[0-9]+,[0-9]{2}(?= ?€)")
def decimal_comma(match: Match) -> str:
    return match[0].replace(",", ".")


@rewrites(
    rf"\b({'|'.join(_CODES)}) ?({NUMBER})"
    rf"|(?<![\w.,$])({NUMBER}(?:{_SCALE})?) ?({'|'.join(_CODES)}|[€£](?![0-9]))(?!\w)"
)
def currency_code(match: Match) -> str:
    currency = match[1] or match[4]
    return _CODES.get(currency, currency) + (match[2] or match[3])


@rewrites(
    rf"(?<![\w)%°/.,-])[-−–](?={_SIGN}?\.?[0-9])(?<![0-9] .)|−"
    r""
    r"|(?:(?<=[0-9²³] )|(?<=[0-9 (][a-z] ))-(?= [0-9.a-z]{1,4}(?:[ ^²³0-9+)-]|\b[a-z]\b){0,12}=)"
)
def minus(match: Match) -> str:
    return " " * before(match)[-1:].isalnum() + "minus" + " " * (after(match)[:1] != " ")


@rewrites(
    rf"(?:\b({'|'.join(_DOLLARS)}))?({_SIGN}) ?({NUMBER})({_SCALE})?"
    rf"(?:(?: ?[-–] ?\2?| to \2)({NUMBER})({_SCALE})?)?{_PER}"
)
def money(match: Match) -> str:
    country, sign, amount, scale, upper, upper_scale, per = match.groups("")
    unit, hundredth = _CURRENCIES[sign]
    unit, lower = _DOLLARS.get(country, "") + unit, ""
    if upper:
        lower, amount, scale = f"{_scaled(amount, scale)} to ", upper, upper_scale
    whole, _, cents = amount.partition(".")
    if scale or len(cents) != 2 or not hundredth:
        is_price = _is_adjective(match) or bool(_PRICED.fullmatch(word_after(match)))
        is_one = (amount == "1" and not scale) or is_price
        words = f"{_scaled(amount, scale)} {_counted(unit, is_one)}"
    else:
        parts = [(whole, unit), (cents.lstrip("0"), hundredth)]
        said = [
            f"{spelling.number(n)} {_counted(name, n == '1')}" for n, name in parts if n.strip("0")
        ]
        words = " and ".join(said) or f"zero {_counted(unit, False)}"
    return spaced(match, lower + words + _per(per))


@rewrites(r"(?<![\w.,])(?:100|1,?000)['’]?s(?= of\b)")
def multitude(match: Match) -> str:
    return "thousands" if "000" in match[0] else "hundreds"


@rewrites(rf"(?<![0-9.,])({NUMBER}(?: ?(?:{_UNIT}))?) ?[x×] ?(?=[0-9])(?![0-9.]+ ?=)")
def dimensions(match: Match) -> str:
    """4x4 is "four by four". But 3 × 10⁸ is a product, and "2 x 400 g tins" a count."""
    if re.match(r"10 ?[\^²³]", after(match)):
        return f"{match[1]} times "
    packs = re.match(r"[0-9.]+ ?(?:k?g|m?[lL]|mg|oz|lb) (\w+)", after(match))
    return f"{match[1]} " if packs and _SIZED.fullmatch(packs[1]) else f"{match[1]} by "


@rewrites(r"(?<![\w/.,])([0-9]{1,3}(?:\.[0-9])?)/(5|10|20|100)(?![\w/]|[.,][0-9])")
def score(match: Match) -> str:
    is_rated = re.search(r"(?i)\b(?:scor|rat(?:ed|ing)|grade|give it|gave it)\D*$", before(match))
    is_score = is_rated or "." in match[1] or word_after(match) == "stars"
    return f"{match[1]} out of {match[2]}" if is_score else match[0]


@rewrites(
    rf"(?<![\w.-])({NUMBER}(?: ?(?:{_UNIT})(?=[-–])|{_UNIT}|st|nd|rd|th|x)?)(?:[-–]| – | - )"
    r"(?=\.?[0-9])(?![0-9]+-[0-9])"
)
def number_range(match: Match) -> str:
    """The dash of 3-5 is "to". That of 3-1/2 or 50-50 is silent."""
    is_mixed = re.match(r"[0-9]{1,2}/[0-9]", after(match)) and not before(match).endswith("/")
    return match[1] + (" " if is_mixed or word_after(match) == match[1] else " to ")


@rewrites(r"""\b([0-9])(?:['′’]| ?ft\.?) ?([0-9]{1,2})(?:["″”]|''| in\b(?! (?:the|an?)\b))""")
def height(match: Match) -> str:
    return f"{match[1]} ft {match[2]}in"


@rewrites(r"""(?<![\w.,'"“])([0-9]+(?:\.[0-9]+)?(?: [0-9][/⁄][0-9]+)?)(?:″|["”](?= ?[a-z0-9×]))""")
def inch_mark(match: Match) -> str:
    """The mark of a 9" pan is told from the end of a quotation by counting those before it."""
    lead = match.string[max(match.start() - 400, 0) : match.start()]
    is_quoted = re.search(r"""(?:“|(?<![^\s(])")[^"”]*$""", lead) and not match[0].endswith("″")
    if is_quoted:
        return match[0]
    is_one = match[1] == "1" or not _FUNCTION_WORD.fullmatch(word_after(match))
    is_one = is_one and word_after(match) not in ("long", "wide", "tall", "high", "deep", "thick")
    return f"{match[1]} {_counted(_UNITS['in'], is_one)}"


@rewrites(r"(?<![\w.,])([0-9]{1,3}) ?h(?:rs?)? ?([0-5]?[0-9])(?: ?m(?:ins?)?\b|(?<=h..)\b)")
def duration(match: Match) -> str:
    """The m of "1h 30m" is not metres."""
    return f"{match[1]} h {int(match[2])} min"


@rewrites(r"(?<![\w.,])([1-9][0-9]?)([pc])\b(?!\.?[\w-])|(?<=[0-9] )[cC]\.(?= [a-z])")
def small_change_or_cup(match: Match) -> str:
    """50p and 99c after a word for cost, and the c. of a recipe."""
    if not match[1]:
        return (
            "cup"
            if re.search(r"(?<![0-9] )\b1 $|(?<![0-9] )[0-9][/⁄][0-9] $", before(match))
            else "cups"
        )
    if not re.search(
        r"(?i)\b(?:costs?|for|only|just|pa(?:y|id)|price|by|at|is|was) $", before(match)
    ):
        return match[0]
    hundredth = _CURRENCIES["£" if match[2] == "p" else "$"][1]
    return f"{match[1]} {_counted(hundredth, match[1] == '1')}"


@rewrites(r"\b(([QH])[1-4]) ?[-–] ?(?=\2[1-4]\b)")
def quarter_range(match: Match) -> str:
    return f"{match[1]} to "


@rewrites(r"\b([4-7])['′’](1[01]|[0-9])\b")
def height_without_inches(match: Match) -> str:
    return f"{match[1]} foot {match[2]}"


@rewrites(
    rf"(?<![\w/.,]){_FRACTION}(?![0-9/]|[.,][0-9])"
    rf"(?: ?({_UNIT})(?<!in(?!\. [a-z]))(?!\w){_INNER_DOT}?)?"
)
def fraction(match: Match) -> str:
    whole, top, bottom, unit = match[1], int(match[2]), int(match[3]), match[4]
    if not 0 < top < bottom or (top, bottom) == (9, 11):  # 24/7 and 50/50, or a score of 10/10
        joint = " out of " if top == bottom and top in (5, 10) else " "
        joint = " over " if top > bottom and bottom < 7 else joint
        return match[0].replace("/", joint).replace("⁄", " over ")
    if (whole, top, bottom, unit) == (None, 1, 2, None) and word_after(match) in ("a", "an", "the"):
        return "half"
    part = _counted(_PARTS.get(bottom, spelling.ordinal(bottom).removeprefix("one ")), top == 1)
    count = "a" if whole and top == 1 and bottom != 8 else spelling.cardinal(top)
    words = f"{spelling.number(whole)} and {count} {part}" if whole else f"{count} {part}"
    if top > 1 and not whole and (unit or word_after(match) in _MEASURES):
        words += (
            " of an" if re.match("[aeio]|hour", _UNITS.get(unit, word_after(match))) else " of a"
        )
    return f"{words} {_counted(_UNITS[unit], not whole)}" if unit else spaced(match, words)


@rewrites(
    rf"(?<![\w.,])({NUMBER})([ -]?)(?:(sq)\.? )?({_UNIT})((?<=[mt])[23]|[²³])?{_PER}"
    rf"(?![^\W²]|['’]|\.\w){_INNER_DOT}?"
)
def measure(match: Match) -> str:
    amount, gap, square, symbol, power, per, dot = match.groups("")
    if symbol == "in" and gap and not (dot or square):
        return match[0]
    if symbol == "s" and not gap and re.fullmatch("[0-9]{2}[1-9]", amount):  # Boeing 737s
        return match[0]
    is_one = amount == "1" or gap == "-" or _is_adjective(match)
    unit = _POWERS.get(square or power, "") + _counted(_UNITS[symbol], is_one)
    return f"{spelling.number(amount)} {unit}{_per(per)}"


@rewrites(rf"(?<![\w.,])({NUMBER})([kKMB]|bn)\b")
def scaled_number(match: Match) -> str:
    """1.5M and "20k users" are amounts, but seat 12B and a 4K screen are not."""
    is_amount = "." in match[1] or match[2] in ("k", "bn", "M")
    counts = re.fullmatch("people|[a-z]{3,}s", word_after(match))
    return _scaled(match[1], match[2]) if is_amount or counts else match[0]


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


def _scaled(amount: str, scale: str) -> str:
    scale = scale.strip().lower()
    name = scale if len(scale) > 2 else _SCALES.get(scale[:1], "")
    return f"{spelling.number(amount)} {name}".rstrip()


def _counted(name: str, is_one: bool) -> str:
    singular, _, plural = name.partition("|")
    return singular if is_one else plural or f"{singular}s"


def _per(unit: str) -> str:
    return f" per {_counted(_UNITS.get(unit, unit), True)}" if unit else ""


def _is_adjective(match: Match) -> bool:
    """Whether an amount describes the next noun, as in "a 5 km run", and so is singular."""
    lead, noun = word_before(match), word_after(match)
    if _FUNCTION_WORD.fullmatch(noun):
        return False
    if lead.lower() in ("a", "an"):
        return True
    is_determined = _DETERMINER.fullmatch(lead) and not _NO_NOUN.fullmatch(noun)
    return bool(is_determined or (_SIZED.fullmatch(noun) and noun != "can"))
