"""Abbreviations and signs."""

import re

from voiceclone_cli.text.english.units import is_counting
from voiceclone_cli.text.rule import (
    CAPITAL,
    Match,
    after,
    before,
    full_stop,
    one_of,
    rewrites,
    word_after,
    word_before,
)

# These lead to a name or a number, so their dot never ends a sentence.
_TITLES = {
    "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz", "Prof": "Professor", "Rev": "Reverend",
    "Fr": "Father", "Hon": "Honorable", "Pres": "President", "Gov": "Governor", "Sen": "Senator",
    "Rep": "Representative", "Gen": "General", "Col": "Colonel", "Maj": "Major", "Capt": "Captain",
    "Lt": "Lieutenant", "Sgt": "Sergeant", "Cpl": "Corporal", "Adm": "Admiral", "Mt": "Mount",
    "Ft": "Fort", "Messrs": "Messers", "Cmdr": "Commander", "Pvt": "Private", "Det": "Detective",
    "Drs": "Doctors", "Sts": "Saints", "MR": "MISTER", "MRS": "MISSUS", "DR": "DOCTOR",
    "Mme": "Madame", "Mlle": "Mademoiselle",
}  # fmt: skip
_NEED_NO_DOT = ("Mr", "Mrs", "Ms", "Prof", "Capt", "Lt", "Sgt", "Mt", "Mme", "Mlle")
_LABELS = {
    "no": "number", "nos": "numbers", "vol": "volume", "ch": "chapter", "chap": "chapter",
    "fig": "figure", "figs": "figures", "eq": "equation", "sec": "section", "art": "article",
    "p": "page", "pp": "pages", "op": "opus", "apt": "apartment", "ste": "suite", "rm": "room",
    "ext": "extension", "tel": "telephone", "ca": "circa", "c": "circa", "est": "established",
}  # fmt: skip
_LINKS = {
    "vs": "versus", "e.g": "for example", "i.e": "that is", "cf": "compare", "viz": "namely",
    "approx": "approximately", "incl": "including", "esp": "especially", "a.k.a": "also known as",
}  # fmt: skip
# These may stand last in a sentence.
_ENDINGS = {
    "Jr": "Junior", "Sr": "Senior", "Esq": "Esquire", "Ph.D": "PhD", "Inc": "Incorporated",
    "Ltd": "Limited", "Corp": "Corporation", "Co": "Company", "Bros": "Brothers",
    "Dept": "Department", "dept": "department", "Univ": "University", "govt": "government",
    "Ave": "Avenue", "Blvd": "Boulevard", "Rd": "Road", "Ln": "Lane", "Hwy": "Highway",
    "etc": "etcetera", "et al": "and others", "misc": "miscellaneous",
}  # fmt: skip
_SAINT_OR_STREET = {"St": ("Saint", "Street"), "Dr": ("Doctor", "Drive")}
_SIGNS = {
    "&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "×": "times",
    "±": "plus or minus", "≈": "about", "≤": "at most", "≥": "at least", "≠": "is not",
    "<": "less than", ">": "greater than", "→": "to", "->": "to", "§": "section", "°": "degrees",
    "©": "copyright", "№": "number", "#": "number", "~": "about", "$": "dollars", "£": "pounds",
    "€": "euros", "<=": "at most", ">=": "at least", "!=": "is not", "=>": "to", "-->": "to",
    "⇒": "to", "−": "minus", "÷": "divided by", "∕": "over", "^": "to the power of", "²": "squared",
    "³": "cubed", "√": "the square root of", "∛": "the cube root of", "∞": "infinity",
    "∑": "the sum of", "∏": "the product of", "∫": "the integral of", "∂": "partial", "∈": "in",
    "′": "prime", "‼": "factorial", "∝": "is proportional to", "≡": "is equivalent to",
    "∪": "union", "∩": "intersection", "∠": "angle", "⋅": "times",
}  # fmt: skip
_ALWAYS_SAID = "".join(sign for sign in _SIGNS if len(sign) == 1 and sign not in "<>#~^")
_BEFORE_NO = re.compile(
    r"\b(?:said|says?|saying|or|voted?|answer(?:ed| is| was|'s)|(?:told|tell) \w+|[Oo]h,?|but"
    r"|an?(?: (?:very|big|simple))?(?: (?!size|new)[a-z]+)) $"
)
_NUMBERED = re.compile(
    r"(?:\b(?i:the|see|in|at|and|room|item|order|flight|bus|track|issue|ranked|world)|\w [A-Z]\w+"
    r"|[0-9],?|Symphony|Concerto|Sonata) $|\($"
)
_VERB = re.compile(
    " (?:shows|gives|says|states|lists|reads|goes|does|takes|comes|makes|opens|begins|ends|wins"
    "|remains|stands|covers|applies|contains|describes|illustrates|provides|requires)"
)
_OPENERS = re.compile(
    "(?:The|A|An|It|He|She|We|They|I|You|This|That|There|Then|But|And|In|On|At|If|When|His|Her|My"
    "|Our|Their|Its|What|So|Now|Turn|Please|Call|However|After|These|Those|Why|How)(?:['’][a-z]+)?"
)
_OPENS_A_MENU = re.compile(r"(?i) > |\b(?:go to|open|select|choose|click|tap|under|settings)\b")
_SAINTS = re.compile(
    "(?:Albans|Andrew|Anne?|Anthony|Augustine|Clair|Croix|Francis|George|Helen|James|John|Joseph"
    "|Jude|Laurent|Lawrence|Louis|Lucia|Lucie|Luke|Mark|Martin|Mary|Michael|Nicholas|Patrick|Paul"
    "|Peter|Petersburg|Stephen|Thomas|Valentine|Vincent)['’]?s?"
)
_BEFORE_A_SAINT = re.compile("[A-Z][a-z]+day|Mount|Port|Fort|Lake|Old|East|West|North|South|The")
# These go on with a name, as in "Wall St. Journal", so the dot before them ends no sentence.
_REST_OF_A_NAME = re.compile(
    "Station|Bridge|Market|Journal|Day|High|School|Boulevard|Blvd|Avenue|Ave|Pictures|Studios"
    "|CEO|President|Inc|Ltd|North|South|East|West|NW|NE|SW|SE|Apt|Suite"
)


def _stop_after_a_name(match: Match) -> str:
    return "" if _REST_OF_A_NAME.fullmatch(word_after(match)) else full_stop(match)


@rewrites(
    rf"\b({one_of(_TITLES)})(\.\s?|\s)(?={CAPITAL}|and Mrs|& Mrs|(?:de|van|von) )", needs="[A-Z]"
)
def title(match: Match) -> str:
    if match[1].isupper() and not word_after(match).isupper():  # "He went to the DR. Then"
        return match[0]
    return f"{_TITLES[match[1]]} " if "." in match[2] or match[1] in _NEED_NO_DOT else match[0]


@rewrites(r"\b(St|Dr)\b(?!['’])\.?")
def saint_or_street(match: Match) -> str:
    """St. and Dr. are Saint and Doctor before a name, and Street and Drive after one."""
    leading, trailing = _SAINT_OR_STREET[match[1]]
    name, lead, following = word_before(match), before(match), word_after(match)
    has_name_after = re.match(rf"\s*{CAPITAL}", after(match)) and not _OPENERS.fullmatch(following)
    starts_sentence = re.search(r"""(?:^|[.!?:"“\n])\s*\w+ $""", lead)
    has_name_before = re.fullmatch(r"[A-Z]\w*|[0-9]+(?:st|nd|rd|th)", name)
    is_address = re.search(r"\b[0-9]+ (?:[A-Z]\w* )+$|[0-9](?:st|nd|rd|th) $", lead)
    is_no_saint = _REST_OF_A_NAME.fullmatch(following) or not (
        starts_sentence or _SAINTS.fullmatch(following) or _BEFORE_A_SAINT.fullmatch(name)
    )
    is_street = has_name_before and (
        not has_name_after or is_address or (match[1] == "St" and is_no_saint)
    )
    if is_street or (match[1] == "St" and not has_name_after):
        return trailing + _stop_after_a_name(match)
    return leading + (" " * after(match)[:1].isalpha() if has_name_after else full_stop(match))


@rewrites(
    rf"(?<![\w.'’°])((?i:{one_of(_LABELS)}))\.\s?(?=[0-9]|[IVX]{{2,}}\b|(?<=Vol\. )[IVX]\b)",
    needs=r"\.\s?[0-9IVX]",
)
def label(match: Match) -> str:
    written = match[1]
    is_a_unit = written in ("sec", "figs", "c", "C", "EST") and word_before(match).isdecimal()
    if is_a_unit or _ends_a_sentence(match):
        return match[0]
    words = _LABELS[written.lower()]
    if words == "established" and not re.match(r"[12][0-9]{3}\b", after(match)):
        words = "estimated"
    return f"{words.capitalize() if written[0].isupper() else words} "


def _ends_a_sentence(label: Match) -> bool:
    """Whether a label is really a word, as in "a firm no. 5 people left"."""
    written, lead = label[1], before(label)
    if written not in ("no", "No", "art", "fig", "figs", "chap", "sec", "C", "P"):
        return False
    if written.lower() == "no":
        is_word = written == "no" and _BEFORE_NO.search(lead)
    else:
        is_word = re.search(r"\b(?:was|is|or|of|the|a|[Vv]itamin) $", lead)
    rest = after(label).lstrip("0123456789,")
    is_numbered = _NUMBERED.search(lead) or rest.startswith(" of the ")
    return bool(is_word or (is_counting(rest) and not is_numbered and not _VERB.match(rest)))


@rewrites(rf"(?<![\w.])((?i:{one_of(_LINKS)}))\b\.?|(?<=[a-z] )v\.(?= [A-Z])|\bw/o?(?= )")
def link(match: Match) -> str:
    if not match[1]:
        return {"v.": "versus", "w/": "with", "w/o": "without"}[match[0]]
    # "Namely" follows a pause, which the viz of "data viz" does not.
    is_noun = (
        match[1].lower() == "viz"
        and word_before(match)
        and not (match[0].endswith(".") and re.match(r"[,:]| [a-z0-9]", after(match)))
    )
    if is_noun or match[0].rstrip(".") in ("VS", "CF", "ESP", "Viz", "VIZ"):
        return match[0]
    return _LINKS[match[1].lower()]


@rewrites(
    rf"\b({one_of(_ENDINGS)})(?:\.|\b(?<!Co)(?<!Ave)(?<!Ln)(?![/-])|(?<=[a-z] Ave)\b(?! Maria))"
)
def ending(match: Match) -> str:
    is_rank = match[1] in ("Jr", "Sr") and word_before(match).lower() in ("a", "the", "as", "our")
    return _ENDINGS[match[1]] + ("" if is_rank else _stop_after_a_name(match))


@rewrites(r"(?<![\w.])(?:[A-Z]\.){2,}")
def initialism(match: Match) -> str:
    """The last dot of "U.S." is dropped, unless a sentence ends there."""
    ends = _OPENERS.fullmatch(word_after(match)) or not word_after(match)
    return match[0][:-1] + (full_stop(match) if ends else "")


@rewrites(r"(?<=[A-Za-z]{2}) >(?= [A-Z][A-Za-z])", needs=" > ")
def menu_path(match: Match) -> str:
    """The sign of "Go to Settings > Wi-Fi" is only a pause."""
    is_in_a_path = _OPENS_A_MENU.search(before(match)) or " > " in after(match)
    return "," if is_in_a_path else match[0]


@rewrites(r"(?<=[a-z] )No(?= [0-9])", needs="No [0-9]")
def number_without_a_dot(match: Match) -> str:
    """The British "world No 1", which would be "no one"."""
    return match[0] if is_counting(after(match)[1:].lstrip("0123456789")) else "Number"


@rewrites(r"\b([Tt])h['’](?!\w)")
def elided_article(match: Match) -> str:
    return f"{match[1]}he"


@rewrites(
    rf"[<>!]=|[-=]+>|=+|[{_ALWAYS_SAID}]"
    r"|(?<=\s)[<>^](?=\s)|(?<=[\w)])\^(?=[\w(−-])|(?<=\b[A-G])#",
    needs=r"[^A-Za-z .,'’“”]",
)
def sign(match: Match) -> str:
    lead = " " * bool(re.search(r"""[^\s("“]$""", before(match)))
    trail = " " * bool(re.match(r"[\w$£€(]", after(match)))
    if match[0] == "$" and re.match("[A-Z]{2}", after(match)):  # a share's ticker, or a variable
        return lead
    if match[0] == "‼" and not before(match).endswith(" "):  # the emoji
        return "!"
    return lead + ("sharp" if match[0] == "#" else _SIGNS.get(match[0], "equals")) + trail


@rewrites(r"(?<![\w$£€])[#~<>≈] ?(?=[0-9$£€])")
def sign_before_a_number(match: Match) -> str:
    return f"{_SIGNS[match[0].strip()]} "
