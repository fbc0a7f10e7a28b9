"""Money, measures, ordinals, fractions, plain numbers and signs."""

import re
import unicodedata

from voiceclone_cli.text.romance.language import Language, split_number
from voiceclone_cli.text.rule import (
    Match,
    after,
    before,
    full_stop,
    one_of,
    rewrites,
    spaced,
    word_after,
    word_before,
)

_NUMBER = (
    r"(?:[1-9][0-9]{0,2}(?:(?:[ '’][0-9]{3}){1,4}|(?:\.[0-9]{3}){1,4}|(?:,[0-9]{3}){1,4})(?![0-9])"
    r"|[0-9]++)(?:[.,][0-9]++)?"
)
_START = r"(?<![0-9])(?<![0-9][.,])"
# People say "dollars" for a sign, and the currency's whole name for a code.
_SYMBOLS = {
    "€": "EUR",
    "$": "USD",
    "US$": "USD",
    "U$S": "USD",
    "$US": "USD",
    "R$": "BRL",
    "£": "GBP",
    "¥": "JPY",
}
_CODES = ("EUR", "USD", "BRL", "GBP", "JPY", "CHF", "CAD", "MXN", "ARS", "COP", "CLP")
_CURRENCY = one_of([*_SYMBOLS, *_CODES])
_POWERS = {"k": 3, "K": 3, "M": 6, "mln": 6, "mi": 6, "Md": 9, "Mds": 9, "mld": 9, "bi": 9}
_SCALE = rf"(?:mil )?(?:[mbt]r?ill?[ih]?[oóõã]\w+|mill?iard\w*)|mil|mila|mille|{one_of(_POWERS)}"
_PERIODS = (
    "d[ií]a|jour|giorno|semana|semaine|settimana|m[eê]s|mois|mese|año|an|ann?o|hora|heure|ora"
    "|minut[eo]|noche|nuit|notte|noite|persona|personne|pessoa|unidade?|litr[eo]|kilo"
)


@rewrites(
    r"(?<![\w.,])(?:(\+[0-9]{1,3}|\([0-9]{2,3}\))(?:[ .-]?\(?[0-9]{1,5}\)?){2,6}"
    r"|(0[0-9](?:[ .-][0-9]{2}){4})|[0-9]{4,5}-[0-9]{3,4}"
    r"|[0-9]{2,4}(?:[ .-][0-9]{2,7}){1,4})(?![\w%])"
)
def telephone(match: Match, language: Language) -> str:
    """Pairs are read as numbers, and longer groups digit by digit."""
    is_led = re.search(
        rf"(?i)\b(?:{language.words.dialling})\w*\W+(?:\w+\W+){{0,2}}$", before(match)
    )
    is_sure = match[1] or match[2] or re.fullmatch("[0-9]{5}-[0-9]{4}", match[0])
    if not (is_sure or is_led) or len(re.sub("[^0-9]", "", match[0])) < 8:
        return match[0]
    groups = re.findall("[0-9]+", match[0])
    said = ", ".join(language.number(g) if len(g) < 3 else language.digits(g) for g in groups)
    return f"+ {said}" if match[0].startswith("+") else said


@rewrites(r"(?<=[0-9]) ?(?:[°º˚] ?([CF])\b|([℃℉])|[°º](?= gra[du]))")
def degree_sign(match: Match, language: Language) -> str:
    """Keyboards have º, the mark of an ordinal, where ° is meant."""
    return f"°{match[1]}" if match[1] else unicodedata.normalize("NFKC", match[2] or "")


def _ordinals(language: Language) -> str:
    endings = " ".join(language.words.ordinal_endings.values()).split()
    return rf"(?<![\w.,])([0-9]{{1,4}})(?:\.(?=[ºª°]|er\b))?({one_of(endings)}|[°º])(?![\w°])"


@rewrites(_ordinals)
def ordinal(match: Match, language: Language) -> str:
    value, ending, noun = int(match[1]), match[2], word_after(match)
    noun = noun if language.is_noun(noun) and after(match).startswith(" ") else ""
    if ending in "°º":
        is_cold_or_hot = re.search(
            r"(?i)[-−]$|\b(?:[fh]orno|temperat|[aá]ng[ou]l|m[aáií][xns]+im)", before(match)
        )
        is_sure = ending == "º" and value < 100 and "." in match[0]
        is_degrees = is_cold_or_hot or (
            not noun and (value >= 100 or (ending == "°" and value > 9))
        )
        if not is_sure and (is_degrees or (language.code == "fr" and ending == "°")):
            return f"{value}°"
    forms = language.words.ordinal_endings.items()
    form = next((form for form, endings in forms if ending in endings.split()), "masculine")
    if ending in ("nd", "nde"):
        return f"seco{ending}"
    return language.ordinal(value, form, noun) if value else match[0]


@rewrites(
    rf"(?<![\w)%°/.,-])[-–](?=(?:{_CURRENCY})?[0-9])(?<![0-9] .)(?<!^–)|(?<=[0-9] )-(?= [0-9]+ ?=)"
)
def minus(match: Match, language: Language) -> str:
    return "−"


@rewrites(r"[~<>](?= ?[0-9])")
def sign_before_a_number(match: Match, language: Language) -> str:
    return spaced(match, language.words.signs[match[0].replace("~", "≈")])


@rewrites(rf"(?<![\w.,/-])({_NUMBER}(?: ?(?:[%€]|°C?))?)(?:[-–]| [-–] )(?=[0-9])(?![0-9]+-[0-9])")
def number_range(match: Match, language: Language) -> str:
    return f"{match[1]} {language.to} "


@rewrites(
    rf"(?<![A-Za-z0-9])(?!(?<=[0-9] )€)(?P<currency>{_CURRENCY}) ?"
    rf"(?P<amount>{_NUMBER}(?:[-–]{_NUMBER})?)"
    rf"(?: ?(?P<scale>{_SCALE})\b)?(?: (?P<code>[A-Z]{{3}}|pesos|d[oó]lares)\b)?"
)
def leading_currency(match: Match, language: Language) -> str:
    """Move the currency behind its amount, where it is said: "R$ 5 mil" is "5 mil R$"."""
    amount = match["amount"]
    if "$" in match["currency"] and re.fullmatch("[1-9][0-9]{0,2},[0-9]{3}", amount):
        amount = amount.replace(",", "")  # as Mexico writes thousands
    amount = " ".join(filter(None, (amount, match["scale"])))
    if (code := match["code"] or "") in _CODES or code.islower():
        return f"{amount} {code}"
    return f"{amount} {match['currency']} {code}".rstrip()


@rewrites(
    rf"{_START}({_NUMBER}) ?(?:({_SCALE})\.? ?(?:d[ei] |d['’])?)?({_CURRENCY}|euros?\b)"
    r"(?:(?<=€) ?([0-9]{2})(?=[.,;]?(?: [^€]|$)))?(?![A-Za-z])"
)
def money(match: Match, language: Language) -> str:
    amount, scale, sign, late_cents = match.groups("")
    code = "EUR" if sign.startswith("euro") else _SYMBOLS.get(sign, sign)
    whole, _, cents = split_number(amount)
    cents = cents or late_cents

    def name(count: float) -> str:
        in_full = language.currency(code, count)
        return in_full if sign in _CODES else in_full.split()[0]

    if scale:
        scale = language.scale(_POWERS[scale], _value(amount)) if scale in _POWERS else scale
        is_one_thousand = amount == "1" and len(scale) < 6
        said = (
            scale
            if is_one_thousand
            else f"{language.number(amount, scale if len(scale) > 5 else name(2))} {scale}"
        )
        return spaced(match, language.counted(said, name(2)))
    if len(cents) > 2:
        return spaced(match, f"{language.number(amount)} {name(2)}")
    unit, hundredths = name(_value(whole)), int(cents.ljust(2, "0"))
    has_units = whole.strip("0") or not hundredths
    parts = [language.counted(language.number(whole, unit), unit)] if has_units else []
    if hundredths:
        names = language.words.hundredths
        singular, _, plural = names.get(code, names["other"]).partition("|")
        cent = singular if hundredths == 1 else plural or f"{singular}s"
        parts.append(f"{language.cardinal(hundredths, cent)} {cent}")
    joint = " con " if language.code == "es" else f" {language.and_} "
    return spaced(match, joint.join(parts))


@rewrites(
    lambda language: (
        rf"(?<=[\w%²€$])(?<!\bkm(?=/h\b)) ?/ ?(?:({_PERIODS})|({one_of(language.units)}))"
        r"(?![\w/'’])"
    ),
    needs="/",
)
def rate(match: Match, language: Language) -> str:
    """The slash of "40 litros/día", which has an amount before it."""
    if not re.search(r"[0-9](?: ?[^\s0-9]+){0,2}$", before(match)):
        return match[0]
    return f" {language.per} {match[1] or language.unit(language.units[match[2]], 1)}"


@rewrites(r"(?<![\w.,])[0-9]{1,3}(?:\.[0-9]{1,2}){2,3}(?![0-9])")
def version(match: Match, language: Language) -> str:
    return f" {language.words.signs['.']} ".join(map(language.number, match[0].split(".")))


@rewrites(r"(?<=[0-9])( ?[hj])/(?=24\b|7\b)")
def round_the_clock(match: Match, language: Language) -> str:
    """The French 24h/24 and 7j/7."""
    return f"{match[1]} ∕ "


@rewrites(r"[¼-¾⅐-⅞]")
def fraction_sign(match: Match, language: Language) -> str:
    return " " * before(match)[-1:].isdigit() + unicodedata.normalize("NFKC", match[0])


@rewrites(
    lambda language: (
        r"(?<![\w/.,])(?:([0-9]{1,2}) (?:[ye] )?)?([0-9]{1,2})[/⁄]([0-9]{1,2})"
        r"(?![0-9/]|[.,][0-9])"
        rf"(?: ?({one_of(language.units)})(?![\w'’]))?"
    )
)
def fraction(match: Match, language: Language) -> str:
    whole, top, bottom, words = match[1], int(match[2]), int(match[3]), language.words
    if not 0 < top < bottom <= 10 or re.search(r"(?i)\b(?:not[ae]|voto|punt)", before(match)):
        return match[0]
    noun = (
        language.unit(language.units[match[4]], 2 if whole else 1)
        if match[4]
        else word_after(match)
    )
    noun = noun if language.is_noun(noun.partition(" ")[0]) else ""
    if bottom == 2:
        said = words.half[language.gender(noun) == "feminine"]
        if not whole and (language.code == "fr" or not noun):
            said = f"{language.cardinal(1, noun or said)} {said}"
    else:
        part = {3: words.third, 4: words.quarter}.get(bottom) or language.ordinal(bottom)
        if top > 1:
            part = f"{part[:-1]}i" if language.code == "it" else f"{part.removesuffix('s')}s"
        said = f"{language.cardinal(top, part)} {part}" + f" {words.of}" * bool(noun and not whole)
    if whole:
        said = f"{language.number(whole, noun)} {language.and_} {said}"
    return f"{said} {noun}" if match[4] else said


@rewrites(
    lambda language: (
        rf"(?<![\w.,])({_NUMBER}) ?(?:({_SCALE}) (?:d[ei] )?)?({one_of(language.units)})"
        r"(?![\w'’]|-\w)((?<=[a-z])\.(?= [a-z]))?"
    )
)
def measure(match: Match, language: Language) -> str:
    amount, scale, symbol, _ = match.groups("")
    if symbol == "ha" and re.match(r" \w+[aiu][dt]o\b", after(match)):  # "en 2020 ha subido"
        return match[0]
    unit = language.unit(language.units[symbol], 2 if scale else _value(amount))
    if symbol == "%":
        return f"{language.number(amount)} {unit}"
    said = f"{language.number(amount, scale or unit)} {scale}".rstrip()
    return language.counted(said, unit) + (full_stop(match) if symbol.endswith(".") else "")


@rewrites(r"(?<=[0-9])(?:(?:( ?[x*] ?)|[/⁄]|:)(?=[0-9])|(x)\b(?! ?[-+=]))")
def operator(match: Match, language: Language) -> str:
    is_score = match[1] and re.search(r"\b(?:por|em|placar de) [0-9]$", before(match))
    if match[0] == ":" or (is_score and language.code == "pt"):
        return f" {language.to} "
    return " × " if match[1] else " ×" if match[2] else " ∕ "


@rewrites(rf"{_NUMBER}")
def number(match: Match, language: Language) -> str:
    counted = re.match(r" (?:mil (?=\w+s\b))?([\w'’]+)", after(match))
    noun = counted[1] if counted else ""
    is_year = re.fullmatch("1[0-9]{3}|20[0-9]{2}", match[0]) and not noun.endswith("s")
    is_counting = language.is_noun(noun) and noun.islower() and not is_year and len(noun) > 2
    if word_before(match).lower() in language.words.labels.values():  # el número 1 mundial
        is_counting = False
    # "Uno", "dos" and "duas" need a noun that agrees with them in number.
    if language.code in ("es", "pt") and noun.endswith("s") == (match[0] == "1"):
        is_counting = is_counting and noun in ("mes", "mês", "país", "mil")
    return spaced(match, language.number(match[0], noun if is_counting else ""))


@rewrites(
    r"[&%+@×⋅÷∕±≈≠≤≥→−²³√∞€$£]|=+|(?<=\s)[<>^](?=\s)|(?<=[\w)])\^(?=[\w(−])",
    needs=r"[^\w .,'’]|[²³]",
)
def sign(match: Match, language: Language) -> str:
    written = match[0][0].replace("⋅", "×")
    if written in _SYMBOLS:
        said = language.currency(_SYMBOLS[written], 2).split()[0]
    elif written == "%":
        said = language.unit("concentr-percent", 2)
    else:
        said = language.and_ if written == "&" else language.words.signs[written]
    lead = " " * bool(re.search(r"""[^\s("“«]$""", before(match)))
    return lead + said + " " * bool(re.match(r"[\w(]", after(match)))


def _value(written: str) -> float:
    """Near enough to choose between singular and plural."""
    whole, _, decimals = split_number(written)
    return float(f"{whole[-9:]}.{decimals[:3]}") if decimals.strip("0") else int(whole[:9])
