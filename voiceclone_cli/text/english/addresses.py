"""Web and mail addresses, file names, telephone numbers and other codes."""

import re

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.english.rule import Match, before, rewrites

_DOMAINS = "com|org|net|edu|gov|io|ai|dev|app|info|co|uk|de|fr|eu|ca|au|tv"
_FILES = "txt|md|pdf|docx?|xlsx?|csv|json|toml|ya?ml|html?|py|js|sh|exe|zip|png|jpe?g|wav|mp[34]"
_PATH = r"""(?:[/?#:][^\s<>"“”]*[^\s<>"“”.,;:!?)\]'’]|/)?"""
_SIGNS = {
    ".": "dot",
    "/": "slash",
    "@": "at",
    "-": "dash",
    "_": "underscore",
    ":": "colon",
    "+": "plus",
    "~": "tilde",
}
_DIALLING = re.compile(r"(?i)\b(?:call|dial|phone|tel|fax|ring|text|number)\w*\W+(?:\w+\W+){0,2}$")


@rewrites(
    rf"(?<![\w.+-])(?:(?i:https?://|www\.)[\w-]+(?:\.[\w-]+)*{_PATH}"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    rf"|\w[\w-]*(?:\.[\w-]+)*\.(?:{_DOMAINS}|{_FILES})\b{_PATH})"
)
def web_address(match: Match) -> str:
    """A URL, mail address or file name, without the scheme and the query, which nobody says."""
    address = re.sub(r"(?i)^https?://|[?#].*", "", match[0]).rstrip("/")
    parts = re.findall(r"[^\W_]+|[./@_:+~-]", address)
    return " ".join("W W W" if part.lower() == "www" else _SIGNS.get(part, part) for part in parts)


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
    r"(\b(?:(?i:call|dial|called|dialled|dialed) (?=(?:911|999|112|[0-9]{7,})\b)"
    r"|(?:(?i:zip|code|extension|ext\.)|PIN)(?: is|:)? |(?<=, )[A-Z]{2} (?=[0-9]{5}\b)))"
    r"([0-9]{3,})\b(?![.,][0-9])"
)
def code(match: Match) -> str:
    return match[1] + spelling.digits(match[2])
