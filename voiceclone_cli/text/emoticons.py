"""Faces and hearts that are typed with punctuation. A reader does not say them."""

import re

from voiceclone_cli.text.rule import Match, after, before, rewrites

# What stands beside "<3" when it means "less than three".
_COMPARED = re.compile(
    r"(?:\b(?:[b-hj-tv-zB-HJ-TV-Z]|(?i:is|are|was|were|be|of|if|in|for|at|with|aged?|scores?"
    r"|values?|levels?|ratio|count|pH|takes?|took))|\b[0-2](?:\.[0-9]+)?|=) ?\(?$"
)
_MEASURED = re.compile(
    r"[.,][0-9]| ?[%°]| (?:(?:second|sec|minute|min|hour|hr|day|week|month|year|time|mile|point"
    r"|star|item|word|an|año|jour|día|dia|hora|heure|minuto)s?|anni|giorni|ore|people|percent"
    r"|[kcmµ]?[mgsl]|[KMG]B|is|are|and [0-9>]|or [0-9>])\b"
)


@rewrites(r"(?<![0-9<])(?:</?3+)+(?![\w>])", needs="</?3")
def heart(match: Match, is_english: bool) -> str:
    if is_english and match[0] == "<3" and re.search(r"(?i)\b(?:I|we) $", before(match)):
        return "love"
    is_number = _COMPARED.search(before(match)) or _MEASURED.match(after(match))
    return match[0] if is_number and "/" not in match[0] else ""


@rewrites(
    r"(?<!\S)(?:>?[:;=]['’]?-?(?:\)+|\(+|[DPpOo3/|*])|[xX]D+|\^[_.-]?\^|[-T>;oO]_+[-T<;oO]|>\.<"
    r"|¯\\?_?\(ツ\)_?/¯|\\o/|:[a-z][a-z_]+[a-z0-9]:)(?=[.,!?]*(?:\s|$))"
    r"|(?<=[a-z!.])[:;]-?\)+(?!\S)",
    needs=r"[:;=^_¯\\>]|[xX]D",
)
def face(match: Match) -> str:
    """A face, or an emoji's short name such as :tada:. The ")" of "(like this:)" is no mouth."""
    closes_bracket = re.search(r"\(\w[^)]*$", before(match)) and match[0][-1] == ")"
    is_joined = before(match)[-1:].strip()
    is_maths = match[0][0] == "=" and match[0][-1] not in ")(D"
    return match[0] if is_maths or (closes_bracket and is_joined) else ""
