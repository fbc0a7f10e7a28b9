"""Telling the mark of a citation or a footnote, as in "It fell [1].", from numbers to be read."""

import re

from voiceclone_cli.text.rule import Match, after, before, rewrites

_MARK = re.compile(r"( ?)\[(?:(\^[\w-]+)\]:?|([0-9]{1,3}(?:[,–-] ?[0-9]{1,3})*)\](?!\(/))")
# A citation follows a word, perhaps with its punctuation. One letter is a variable, as in a[1].
_CITED = re.compile(r"""(?:([^\W\d_]{2,})|[^\x00-\u2e7f]|[\d%)])([.,;!?。，"”’')]*)$""")
# After these, the sentence would be broken without the number.
_LEADS_ON = re.compile(
    "an|the|is|are|was|were|be|equals?|to|of|in|into|at|by|for|from|with|as|than|between|and|or"
    "|not|see|press|type|enter|choose|select|pick|dial|returns?|gives?|gets?|prints?|becomes?"
    "|number|option|item|step|page|paras?|paragraphs?|room|list|array|index|value|answer"
    "|est|sont|es|son|é|è|de|di|en|em|et|ou|le|la|el|il|un|une|una|um|uma",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"""[.,;:!?)”"\[]|\s*$""")
_RAISED = "[⁰¹²³⁴-⁹]"
_SHORT_WORDS = (
    "[Aa][mnst]|[BbHhMmWw]e|[BbMm]y|[DdGgNnSsTt]o|[Ii][fst]|[Oo][fnr]|[Uu][ps]|US|UK|EU|UN|AI|TV"
    "|[dlst][eao]|e[lnt]|il|ou|tu|yo|eu"
)
# What can be raised to a power: a number that is no year, a variable, a unit or a bracketed sum.
_BASE = re.compile(
    rf"(?:(?<![0-9])(?!1[0-9]{{3}}$|20[0-9]{{2}}$)[0-9]+|(?<![^\W\d_])(?<!['’])(?!(?:{_SHORT_WORDS})$)"
    r"(?:[^\W\d_]{1,2}|sin|cos|tan|log|sec|mol|[a-z]*met(?:er|re)s?|miles?|feet|inch(?:es)?)"
    r"|\((?:(?![^\W\d_]{4}|[0-9]{4})[^()])*\))$"
)


def without_citations(text: str) -> str:
    """Remove citation marks. A doubtful one stays, since a listener cannot notice a lost number."""
    last_end = -1

    def kept(mark: re.Match[str]) -> str:
        nonlocal last_end
        follows_one = last_end >= 0 and text[last_end : mark.start()] in ("", ",", ".")
        if mark[2] or follows_one or _cites(mark, text[max(mark.start() - 40, 0) : mark.start()]):
            last_end = mark.end()
            return ""
        return mark[0]

    return _MARK.sub(kept, text)


def _cites(mark: re.Match[str], before: str) -> bool:
    cited, numbers = _CITED.search(before), [int(n) for n in re.findall(r"\d+", mark[3])]
    if not cited or 0 in numbers:
        return False
    if not mark[1]:
        return True
    # Within a clause it may be any number, as in "Add [2] eggs."
    ends_clause = _CLAUSE_END.match(mark.string, mark.end())
    is_needed = _LEADS_ON.fullmatch(cited[1] or "")
    return len(numbers) == 1 and bool(cited[2] or (ends_clause and not is_needed))


@rewrites(rf"⁽{_RAISED}+⁾|(?<![⁺⁻])(?:{_RAISED}+(?:[,˒–⁻]{_RAISED}+)*|[†‡]+)", needs="[¹²³⁰-⁾†‡]")
def footnote_mark(match: Match) -> str:
    """Remove the mark of "they disagree²", but not the figures of x², m², ¹⁴C or Ca²⁺."""
    is_isotope = not before(match)[-1:].strip() and re.match(
        r"(?:[B-HJ-Z]|Cs|Sr|Pu)\b", after(match)
    )
    is_in_formula = re.match("[⁺⁻⁄]", after(match)) or _BASE.search(before(match))
    if re.fullmatch(f"{_RAISED}+", match[0]) and (is_isotope or is_in_formula):
        return match[0]
    return " " * (before(match)[-1:].isalnum() and after(match)[:1].isalnum())
