"""Amounts with units: lengths, temperatures, durations and rates."""

import re
import unicodedata

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.english.money import CURRENCY_SIGN
from voiceclone_cli.text.english.spelling import NUMBER
from voiceclone_cli.text.english.units import (
    FUNCTION_WORD,
    INNER_DOT,
    LABEL,
    PER,
    SIZED,
    UNIT,
    UNITS,
    counted,
    is_adjective,
    per,
)
from voiceclone_cli.text.rule import Match, after, before, rewrites, word_after, word_before

_POWERS = {"²": "square ", "2": "square ", "sq": "square ", "³": "cubic ", "3": "cubic "}
_METRIC = "k?g|m?l|[cm]m"
_IMPERIAL = "(?:fl )?oz|lbs?|in|tsp|tbsp|cups?|pints?"
_SIDES = {"N": " north", "S": " south", "E": " east", "W": " west"}
_PER_WHAT = (
    "second|sec|minute|min|hour|hr|h|day|night|week|wk|month|mo|year|yr|annum|person|head|capita"
    "|user|seat|serving|portion|dose|unit|item|piece|page|share|mile|km|gallon|lit(?:er|re)|kg|lb"
    "|acre|hectare|game|session|visit|ml|mL|dL|L|s"
)


@rewrites(
    rf"(?<![\w/])([A-Za-zµμ]+|[0-9%]+)((?: ?/ ?(?:{_PER_WHAT})){{1,3}})(?![\w/'’-])", needs="/"
)
def rate(match: Match) -> str:
    """The slash of "40 litres/day" is "per". That of "day/night" or "page/s" is not."""
    head, units = match[1], [unit.strip() for unit in match[2].split("/")[1:]]
    has_number = re.search(r"[0-9](?: [a-z]+)?[ -]?$", before(match)) or not head.isalpha()
    if head in UNITS and len(units) == 1 and re.search(r"[0-9][ -]?$", before(match)):
        return match[0]  # left to `measure`
    is_amount = re.fullmatch("[a-z]{2,}[^s]s|cost|price", head) or head in UNITS
    if not (has_number or is_amount) or (units == ["s"] and not has_number and head not in UNITS):
        return match[0]
    is_price = re.search(rf"{CURRENCY_SIGN}[0-9.,]*$", before(match)) and head.isdecimal()
    if is_price and len(units) == 1:
        return match[0]  # left to `money`
    if not has_number and head in UNITS:
        head = counted(UNITS[head], False)
    return head + "".join(map(per, units))


@rewrites(
    rf"({CURRENCY_SIGN}{NUMBER}|[0-9] ?(?:{UNIT})) ?/ ?"
    rf"(?={NUMBER}[kKM]? ?(?:[a-z]{{3,}}s|h|g|ml|km)\b)"
)
def rate_of_several(match: Match) -> str:
    """As in "$2/1M tokens" and "4 g/24 h"."""
    return f"{match[1]} per "


@rewrites(r"([0-9] [a-z]{2,}[^\Ws]s)/(?=10|[a-z]{2,}(?:[^\Ws]|ss)\b(?![/'’]))")
def rate_of_things(match: Match) -> str:
    """A counted plural over a singular, as in "5 pupils/class", but not "2 cats/dogs"."""
    return f"{match[1]} per "


@rewrites(
    r"(?i:\b(?:oven|bake|heat|preheat|temp|highs?|lows?|fever)\w*\b[^.0-9]{0,30}"
    r"[0-9]{2,3})(?= ?[CF]\b)"
    r"|\b[1-4][0-9][05](?=[CF](?:/| fan\b))|(?<=[0-9][CF]/)[1-4][0-9][05](?=[CF]\b)"
)
def missing_degree_sign(match: Match) -> str:
    """As in "Heat to 80C" and "180C/350F"."""
    return f"{match[0]}°"


@rewrites(
    r"(?<=[0-9]) ?([℃℉]|[°º˚] ?(?:[CFNSEW]\b)?)(?<! )|(?<=degrees )[CF]\b",
    needs="[℃℉°º˚]|degrees",
)
def degree_sign(match: Match) -> str:
    if not match[1]:
        return "Celsius" if match[0] == "C" else "Fahrenheit"
    return "°" + re.sub("[^CFNSEW]", "", unicodedata.normalize("NFKC", match[1]))


@rewrites(r"(?<![\w.,])([0-9]{1,3}) ?h(?:rs?)? ?([0-5]?[0-9])(?: ?m(?:ins?)?\b|(?<=h..)\b)")
def duration(match: Match) -> str:
    """The m of "1h 30m" is not metres."""
    return f"{match[1]} h {int(match[2])} min"


@rewrites(r"""\b([0-9])(?:['′’]| ?ft\.?) ?([0-9]{1,2})(?:["″”]|''| in\b(?! (?:the|an?)\b))""")
def height(match: Match) -> str:
    return f"{match[1]} ft {match[2]}in"


@rewrites(r"\b([4-7])['′’](1[01]|[0-9])\b")
def height_without_inches(match: Match) -> str:
    return f"{match[1]} foot {match[2]}"


@rewrites(r"""(?<![\w.,'"“])([0-9]+(?:\.[0-9]+)?(?: [0-9][/⁄][0-9]+)?)(?:″|["”](?= ?[a-z0-9×]))""")
def inch_mark(match: Match) -> str:
    """The mark of a 9" pan is told from the end of a quotation by counting those before it."""
    lead = match.string[max(match.start() - 400, 0) : match.start()]
    is_quoted = re.search(r"""(?:“|(?<![^\s(])")[^"”]*$""", lead) and not match[0].endswith("″")
    if is_quoted:
        return match[0]
    is_one = match[1] == "1" or not FUNCTION_WORD.fullmatch(word_after(match))
    is_one = is_one and word_after(match) not in ("long", "wide", "tall", "high", "deep", "thick")
    return f"{match[1]} {counted(UNITS['in'], is_one)}"


@rewrites(rf"(?<![0-9.,])({NUMBER}(?: ?(?:{UNIT}))?) ?(?<!\b0)[x×] ?(?=[0-9])(?![0-9.]+ ?=)")
def dimensions(match: Match) -> str:
    """4x4 is "four by four". But 3 × 10⁸ is a product, and "2 x 400 g tins" a count."""
    if re.match(r"10 ?[\^²³]", after(match)):
        return f"{match[1]} times "
    packs = re.match(r"[0-9.]+ ?(?:k?g|m?[lL]|mg|oz|lb) (\w+)", after(match))
    return f"{match[1]} " if packs and SIZED.fullmatch(packs[1]) else f"{match[1]} by "


@rewrites(
    rf"(?<![\w.,])({NUMBER})([ -]?)(?:(sq)\.? )?({UNIT})((?<=[mt])[23]|[²³])?{PER}"
    rf"(?![^\W²]|['’]|\.\w){INNER_DOT}?"
)
def measure(match: Match) -> str:
    amount, gap, square, symbol, power, per_unit, dot = match.groups("")
    if symbol == "in" and gap and not (dot or square):
        return match[0]
    is_model = re.fullmatch("[0-9]{2}[1-9]", amount) or re.search("[A-Z]-$", before(match))
    if symbol == "s" and not gap and is_model:  # 737s, B-52s
        return match[0]
    is_labelled = LABEL.fullmatch(word_before(match)) and word_before(match).istitle()
    is_street = symbol == "W" and re.match(r"\.? (?:[0-9]+\w\w|[A-Z]\w+) (?:St|Ave)", after(match))
    if is_street or (symbol in ("g", "h", "l", "L", "V", "W") and is_labelled):
        return match[0]
    is_one = amount == "1" or gap == "-" or is_adjective(match)
    unit = _POWERS.get(square or power, "") + counted(UNITS[symbol], is_one)
    return f"{spelling.number(amount)} {unit}{per(per_unit)}"


@rewrites(r"(?<=[0-9] )[cC]\.(?= [a-z])")
def cup(match: Match) -> str:
    is_one = re.search(r"(?<![0-9] )(?:\b1|[0-9][/⁄][0-9]) $", before(match))
    return counted("cup", bool(is_one))


@rewrites(
    rf"(?<=[0-9]) ?(?:(?:{_METRIC})(?= ?/ ?[0-9][0-9 .⁄]*(?:{_IMPERIAL})\b(?! serving))"
    rf"|(?:{_IMPERIAL})(?= ?/ ?[0-9.]+ ?(?:{_METRIC})\b)"
    r"|°[CF](?: fan)?(?= ?/ ?(?:[0-9]+°|(?i:gas|fan)\b)))( ?/ ?)",
    needs="/",
)
def conversion(match: Match) -> str:
    """The slash of a recipe's "200g/7oz" or "180°C/gas 4" is "or"."""
    return match[0].removesuffix(match[1]) + " or "


@rewrites(
    r"""(?<=[0-9]°) ?([0-9]{1,2})['′’](?: ?([0-9.]{1,5})["″”])?(?: ?([NSEW])\b)?""", needs="°"
)
def angle(match: Match) -> str:
    """The minutes and seconds of 51°30′26″N are not feet and inches."""
    minutes, seconds, side = match.groups("")
    return f" {minutes} min" + f" {seconds} sec" * bool(seconds) + _SIDES.get(side, "")
