"""Telephone numbers, versions and other codes."""

import re

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.english.units import is_counting
from voiceclone_cli.text.rule import Match, after, before, rewrites, spaced

ADDRESS_MARKS = {
    ".": "dot", "/": "slash", "@": "at", "-": "dash", "_": "underscore", ":": "colon", "+": "plus",
    "~": "tilde", "www": "W W W",
}  # fmt: skip
_DIALLING = re.compile(r"(?i)\b(?:call|dial|phone|tel|fax|ring|text|number)\w*\W+(?:\w+\W+){0,2}$")


@rewrites(r"(?<![\w.])(?:v|V)?[0-9]{1,4}(?:\.[0-9]{1,3}){2,}(?![0-9])|\bv[0-9]{1,4}\.[0-9]{1,3}\b")
def version(match: Match) -> str:
    """A version such as 2.0.1 or, with four parts, an IP address."""
    parts = match[0].lstrip("vV").split(".")
    if len(parts) == 4:
        return " dot ".join(map(spelling.digits, parts))
    return "version " * (match[0][0] in "vV") + " point ".join(map(spelling.number, parts))


@rewrites(
    r"(?<![\w$£€.,-])(?:"
    r"\+[0-9]{1,3}(?:[ .-]?\(?[0-9]{1,5}\)?){2}(?:[ .-][0-9]{2,6}){1,4}|\+[0-9]{8,15}"
    r"|(?:1[ .-])?(?:\([0-9]{3}\) ?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}"
    r"|1-8[0-9]{2}(?=-[A-Z]{3})"
    r"|0[0-9]{2,4} [0-9]{3,6}(?: [0-9]{3,4})?"
    r"|(?=[0-9-]{9})[0-9]+(?:-[0-9]+){2,}"
    r"|(?P<local>[0-9]{3}-[0-9]{4}|[0-9]{3}[ –]0[0-9]{3})"
    r")(?![\w%]|[.,-][0-9])"
)
def telephone(match: Match) -> str:
    if re.fullmatch("..0-[1-9]..0", match["local"] or "") and not _DIALLING.search(before(match)):
        return match[0]  # 500-1000 is a range
    groups = ", ".join(map(spelling.digits, re.findall("[0-9]+", match[0])))
    return f"plus {groups}" if match[0].startswith("+") else groups


@rewrites(
    r"(\b(?:(?:(?i:zip|code|extension|ext\.)|PIN)(?: is|:)? |(?<=, )[A-Z]{2} (?=[0-9]{5}\b)))"
    r"([0-9]{3,})\b(?![.,][0-9])"
)
def code(match: Match) -> str:
    return match[1] + spelling.digits(match[2])


@rewrites(
    r"(\b(?:(?i:call(?:s|ed|ing)?|dial(?:s|l?ed|l?ing)?|r[aiu]ng(?:ing)?|(?:tele)?phon(?:ed?|ing)"
    r"|text(?:ed|ing)?|contact|(?:hot|help|life)line|emergency number)(?::| is)?"
    r"(?:(?: [\w']+){0,3} (?:on|at)| [A-Z]{2,} to)?|NHS) )"
    r"([0-9]{3,}(?:(?: | or |/)[0-9]{3,}){0,3})\b(?![.,:-][0-9]|[%°])"
)
def dialled_number(match: Match) -> str:
    """The number of "Ring 111" or "text HOME to 741741", but not of "call 200 people"."""
    is_round = re.fullmatch("[1-9][0-9]?00+|1[0-9]{3}|20[0-9]{2}", match[2])
    is_noun = re.search(r"(?i)\b(?:an?|the|this|my) $", before(match)) and " " not in match[1][:-1]
    is_emergency = match[2] in ("911", "999", "112", "111", "000")
    if not is_emergency and (is_round or is_noun or is_counting(after(match))):
        return match[0]
    groups = re.sub("(?<=[0-9]) (?=[0-9])", ", ", match[2].replace("/", " or "))
    return match[1] + re.sub("[0-9]+", lambda group: spelling.digits(group[0]), groups)


@rewrites(
    r"(?:(?<=\b[Rr]oom )|(?<=\b[Ff]light )|(?<=\bFlight [A-Z]{2})|(?<=\b[Ss]uite )|(?<=\bHighway )"
    r"|(?<![\w.,])(?=[0-9]{3}[A-Z]? (?:[A-Z][a-z]+ ){1,2}(?:Street|Avenue|Road)"
    r"|(?:1080|720|480)[pi]\b))"
    r"([1-9][0-9]?)(0[1-9]|[1-9][0-9])(?![0-9]|[.,:-][0-9])"
)
def in_pairs(match: Match) -> str:
    """Numbers that name a thing, as in "Room 101" and "1080p", are read as years are."""
    return spaced(match, f"{spelling.cardinal(int(match[1]))} {spelling.pair(match[2])}")
