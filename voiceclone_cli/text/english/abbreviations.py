"""Abbreviations and signs."""

import re

from voiceclone_cli.text.english.rule import (
    CAPITAL,
    Match,
    after,
    before,
    full_stop,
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
}  # fmt: skip
_NEED_NO_DOT = ("Mr", "Mrs", "Ms", "Prof", "Capt", "Lt", "Sgt", "Mt")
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
    "€": "euros", "π": "pi",
}  # fmt: skip
_OPENERS = re.compile(
    "(?:The|A|An|It|He|She|We|They|I|You|This|That|There|Then|But|And|In|On|At|If|When|His|Her|My"
    "|Our|Their|Its|What|So|Now|Turn|Please|Call|However|After|These|Those|Why|How)(?:['’][a-z]+)?"
)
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


def _one_of(names: dict[str, str]) -> str:
    return "|".join(map(re.escape, names))


def _stop_after_a_name(match: Match) -> str:
    return "" if _REST_OF_A_NAME.fullmatch(word_after(match)) else full_stop(match)


@rewrites(rf"\b({_one_of(_TITLES)})(\.\s?|\s)(?={CAPITAL}|and Mrs|& Mrs|(?:de|van|von) )")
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


@rewrites(rf"(?<![\w.'’°])((?i:{_one_of(_LABELS)}))\.\s?(?=[0-9]|[IVX]{{2,}}\b|(?<=Vol\. )[IVX]\b)")
def label(match: Match) -> str:
    written = match[1]
    leads = (
        "said|says?|or|answer is|answer was" if written == "no" else "was|is|or|of|the|a|[Vv]itamin"
    )
    is_a_word = written in ("no", "art", "fig", "figs", "chap", "C", "P") and re.search(
        rf"\b(?:{leads}) $", before(match)
    )
    is_a_unit = written in ("sec", "figs", "c", "C", "EST") and word_before(match).isdecimal()
    words = _LABELS[written.lower()]
    if is_a_word or is_a_unit:
        return match[0]
    return f"{words.capitalize() if written[0].isupper() else words} "


@rewrites(rf"(?<![\w.])((?i:{_one_of(_LINKS)}))\b\.?|(?<=[a-z] )v\.(?= [A-Z])|\bw/o?(?= )")
def link(match: Match) -> str:
    if not match[1]:
        return {"v.": "versus", "w/": "with", "w/o": "without"}[match[0]]
    return match[0] if match[0].rstrip(".") in ("VS", "CF", "ESP") else _LINKS[match[1].lower()]


@rewrites(rf"\b({_one_of(_ENDINGS)})(?:\.|\b(?<!Co)(?<!Ave)(?<!Ln)(?![/-]))")
def ending(match: Match) -> str:
    is_rank = match[1] in ("Jr", "Sr") and word_before(match).lower() in ("a", "the", "as", "our")
    return _ENDINGS[match[1]] + ("" if is_rank else _stop_after_a_name(match))


@rewrites(r"(?<![\w.])(?:[A-Z]\.){2,}")
def initialism(match: Match) -> str:
    """The last dot of "U.S." is dropped, unless a sentence ends there."""
    ends = _OPENERS.fullmatch(word_after(match)) or not word_after(match)
    return match[0][:-1] + (full_stop(match) if ends else "")


@rewrites(r"(?<![\w$])\$\$?([A-Za-z\\][^$\n]{0,80})(?<! )\$\$?(?![0-9])")
def formula(match: Match) -> str:
    """The dollar signs around TeX are not money."""
    return match[1]


@rewrites(r"\b([Tt])h['’](?!\w)")
def elided_article(match: Match) -> str:
    return f"{match[1]}he"


@rewrites(r"[&%+@×±≈≤≥≠→§°©№$£€π]|=+|->|(?<=\s)[<>](?=\s)|(?<=\b[A-G])#")
def sign(match: Match) -> str:
    lead = " " * bool(re.search(r"""[^\s("“]$""", before(match)))
    trail = " " * bool(re.match(r"[\w$£€(]", after(match)))
    return lead + ("sharp" if match[0] == "#" else _SIGNS.get(match[0], "equals")) + trail


@rewrites(r"(?<![\w$£€])[#~<>≈] ?(?=[0-9$£€])")
def sign_before_a_number(match: Match) -> str:
    return f"{_SIGNS[match[0].strip()]} "
