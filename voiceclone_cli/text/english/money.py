"""Amounts of money."""

import re

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.english.spelling import NUMBER
from voiceclone_cli.text.english.units import PER, counted, is_adjective, per
from voiceclone_cli.text.rule import (
    Match,
    after,
    full_stop,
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
    "R$": ("real|reais", "centavo"),
}
_CODES = {"USD": "$", "GBP": "£", "EUR": "€", "JPY": "¥", "INR": "₹", "Rs": "₹", "Rs.": "₹"}
_DOLLARS = {
    "US": "US ",
    "A": "Australian ",
    "AU": "Australian ",
    "C": "Canadian ",
    "CA": "Canadian ",
    "NZ": "New Zealand ",
    "HK": "Hong Kong ",
    "S": "Singapore ",
    "NT": "Taiwan ",
}
CURRENCY_SIGN = r"(?:\bR\$|[$£€¥₹₩])"
_SCALE = (
    r"(?:\s(?:(?i:thousand|[mb]illion|trillion|lakh|crore)|[mb]n|[KMB](?![.&'’-]\w))"
    r"|[kKmMbBT]|[mb]n|MM|tn)\b"
)
_CONTINENTAL = r"[0-9]+(?:\.[0-9]{3})*,[0-9]{2}"  # 1.234,56
_BEFORE_A_PRICE = re.compile("(?i)costs?|for|only|just|pay|paid|price|by|at|is|was")
_PRICED = re.compile(
    "bill|note|coin|fee|fine|deal|grant|loan|budget|prize|bonus|ticket|project|contract|investment"
    "|fund|package|plan|house|home|salary|reward|settlement|donation"
)


@rewrites(
    rf"(?:€|\bR\$) ?{_CONTINENTAL}(?![0-9]|,[0-9])|(?<![\w.,]){_CONTINENTAL}(?= ?€)", needs="[€$]"
)
def decimal_comma(match: Match) -> str:
    return match[0].replace(".", "").replace(",", ".")


@rewrites(
    rf"\b({one_of(_CODES)}) ?({NUMBER})"
    rf"|(?<![\w.,$])({NUMBER}(?:{_SCALE})?) ?(USD|GBP|EUR|JPY|INR|[€£](?![0-9]))(?!\w)"
)
def currency_code(match: Match) -> str:
    """Put the currency's sign before its amount: "20 EUR" and "20€" are €20."""
    currency = match[1] or match[4]
    return _CODES.get(currency, currency) + (match[2] or match[3])


@rewrites(
    rf"(?:\b({'|'.join(_DOLLARS)}))?({CURRENCY_SIGN}) ?({NUMBER})({_SCALE})?"
    rf"(?:(?: ?[-–] ?\2?| to \2)({NUMBER})({_SCALE})?)?{PER}"
    r"(?:[ -](dollars?|bucks|pounds|euros)\b)?"  # said twice: "$5 million dollars"
)
def money(match: Match) -> str:
    country, sign, amount, scale, upper, upper_scale, per_unit, repeated = match.groups("")
    unit, hundredth = _CURRENCIES[sign]
    country, lower = _DOLLARS.get(country, ""), ""
    if upper:
        lower, amount, scale = f"{spelling.scaled(amount, scale)} to ", upper, upper_scale
    whole, _, cents = amount.partition(".")
    if scale or len(cents) != 2 or not hundredth:
        is_price = (
            is_adjective(match)
            or bool(_PRICED.fullmatch(word_after(match)))
            or after(match).startswith(("-a-", "-per-"))
        )
        is_one = (amount == "1" and not scale) or is_price
        words = f"{spelling.scaled(amount, scale)} {country}{repeated or counted(unit, is_one)}"
    else:
        parts = [(whole, country + unit), (cents.lstrip("0"), hundredth)]
        said = [
            f"{spelling.number(n)} {counted(name, n == '1')}" for n, name in parts if n.strip("0")
        ]
        words = " and ".join(said) or f"zero {country}{counted(unit, False)}"
    return spaced(match, lower + words + per(per_unit))


@rewrites(r"(?<![\w.,])([1-9][0-9]?)([pc])\b(?!\.?[\w-])")
def small_change(match: Match) -> str:
    """50p and 99c, after a word for cost."""
    if not _BEFORE_A_PRICE.fullmatch(word_before(match)):
        return match[0]
    hundredth = _CURRENCIES["£" if match[2] == "p" else "$"][1]
    return f"{match[1]} {counted(hundredth, match[1] == '1')}"


@rewrites(
    r"(?:(£[0-9,]*[0-9]) |(?<![\w.,])(?=[0-9]+s\.? [0-9]+d\b))(1?[0-9])s\b(?:\.? (1?[0-9])d\b)?\.?",
    needs="[0-9]s",
)
def old_money(match: Match) -> str:
    """Pounds, shillings and pence, as novels have them: "£2 10s." and "3s. 6d."."""
    pounds, shillings, pence = match.groups("")
    said = f"{pounds} {shillings} {counted('shilling', shillings == '1')}".lstrip()
    if pence:
        said += f" and {pence} {counted('penny|pence', pence == '1')}"
    return said + full_stop(match)
