"""Mathematics: TeX, raised and lowered figures, and Greek letters.

A formula becomes plain signs with spaces between them, and each language's rules then say those.
Until `letter` names them, its variables are full-width letters, so that 2m is not two metres.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from voiceclone_cli.text.rule import Match, rewrites, spaced

_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,80}\}){0,80}\}){0,80}\}"
_COMMANDS = (
    "[dt]?frac|sqrt|times|cdot|div|pm|leq?|geq?|neq|approx|infty|sum|int|boxed|text|mathbf|mathrm"
    "|left|right|rightarrow|sin|cos|tan|log|ln|alpha|beta|gamma|[dD]elta|theta|lambda|mu|pi|sigma"
)
_FORMULA = (
    r"\$\$(?P<display>[^$]{1,1000})\$\$"
    r"|\\\((?P<round>(?:(?!\\\().){1,400}?)\\\)"
    r"|\\\[(?P<square>(?=[^\]]{0,200}[\\=^][^\]])(?:(?!\\\[)[\s\S]){1,1000}?)\\\]"
    # Pandoc's rule tells these dollars from money: no space inside them, and no digit after.
    r"|(?<![\w$])\$(?P<inline>(?! )[^$\n]{1,400})(?<! )\$(?![\w$])"
    r"|(?<![\w$])(?<![0-9] )\$ (?P<padded>[A-Za-z]|(?=[^$]{0,200}[\\=^])[^$\n]{1,400}) \$(?! ?\d)"
    rf"|(?<![:\\])(?<![A-Za-z]{{2}})(?P<bare>\\(?:{_COMMANDS})(?![A-Za-z\\])(?:[_^]?{_BRACED}){{0,3}})"
)
# What lies between the signs of "$5, or in Quebec 5$", of "\(see below\)" and of "$$$$$".
_PROSE = re.compile(r"[0-9][^\\=^]*\b[a-z]{2,}\b[^\\=^]+|\w\w+(?:,? \w\w+)+\.?|[\W_]*")
_WORDS = {
    "sin": "sine", "cos": "cosine", "tan": "tangent", "log": "log", "ln": "log", "lim": "limit",
    "exp": "exp", "max": "max", "min": "min", "det": "det", "mod": "mod",
}  # fmt: skip
_WORDS_OR_LETTERS = re.compile(
    r"(\\(?:text\w*|mathrm|operatorname|mbox|begin|end) ?\{[^{}]*\}|\\[A-Za-z]+"
    rf"|[A-Za-z][a-z]{{3,}}|\b(?:{'|'.join(_WORDS)})\b)|[A-Za-z]"
)
_SIGNS = str.maketrans(
    {"-": " − ", "/": " ∕ ", "_": " ", "&": " ", "'": " ′ "}
    | {sign: f" {sign} " for sign in "+=<>÷±≈≠≤≥→"}
    | dict.fromkeys("*·⋅×", " ⋅ ")  # a cross between numbers would be read as "by"
)
_FULL_WIDTH = ord("ａ") - ord("a")
_GREEK = "Α-Ωα-ωϑϕϵµ∆"


@rewrites(rf"`[^`\n]{{1,400}}`|{_FORMULA}", needs=r"[$\\]")
def escaped_for_markdown(match: Match) -> str:
    """A formula on one line, and escaped so that Markdown's parser gives it back as it was."""
    if not match.lastgroup or _PROSE.fullmatch(match[match.lastgroup]) or "\n\n" in match[0]:
        return match[0]
    return re.sub(r"[\\*_]", r"\\\g<0>", " ".join(match[0].split()))


@rewrites(_FORMULA, needs=r"[$\\]")
def tex(match: Match, is_english: bool) -> str:
    source = match[match.lastgroup or 0]
    if _PROSE.fullmatch(source) or source.count("{") > 60:  # deeper nesting overflows the parser
        return match[0]
    source = re.sub(r"\^\{?\\circ\}?", "°", re.sub(r"(?<!\\)%", r"\\%", source))
    source = re.sub(r"(?<=[0-9])(?:\{,\}|\\,)(?=[0-9]{3})", "," * is_english, source)
    source = _WORDS_OR_LETTERS.sub(
        lambda found: found[1] or f" {chr(ord(found[0]) + _FULL_WIDTH)} ", source
    )
    said = _converter()(source).translate(_SIGNS)
    said = re.sub(r"\^ *([23])(?![0-9]|\.[0-9])", lambda power: "²³"[power[1] == "3"] + " ", said)
    said = re.sub(r"([∑∫∏][^^]{0,30})\^", r"\1 → ", said).replace("^", " ^ ")
    said = re.sub(r"(?<=[0-9ａ-ｚ)]) ?!", " ‼ ", said)
    if is_english:
        said = re.sub("[a-z]+", lambda word: _WORDS.get(word[0], word[0]), said)
    return spaced(match, re.sub(r" (?=[,.)²³])|(?<=\() ", "", " ".join(said.split())))


@rewrites(r"(?<![^\s(])[⁰¹²³⁴-⁹]+|[⁰¹²³⁴-⁹]*[⁺⁻](?![⁰¹²³⁴-⁹])|([⁺⁻]?[⁰¹²³⁴-⁹ⁿ]+)|[₀-₉]+")
def small_figures(match: Match) -> str:
    """10⁻³ becomes 10^−3. The figures of H₂O, ¹⁴C and Ca²⁺ are no powers. ² and ³ stay."""
    figures = unicodedata.normalize("NFKC", match[0])
    if not match[1]:
        return spaced(match, figures)
    return match[0] if figures in ("2", "3") else f"^{figures}"


@rewrites(rf"[Ａ-Ｚａ-ｚ]|(?<![Ͱ-Ͽἀ-῾])[{_GREEK}]{{1,2}}(?![Ͱ-Ͽἀ-῾])(?! [Ͱ-Ͽἀ-῾]{{3}})")
def letter(match: Match, names: Mapping[str, str]) -> str:
    """A variable, or a Greek letter that is not in a Greek word.

    `names` has those that the language does not call by the letter itself, or by its English name.
    """
    letters = unicodedata.normalize("NFKC", match[0]).replace("∆", "Δ")
    english = (
        c if c.isascii() else unicodedata.name(c).split()[-1].lower().replace("lamda", "lambda")
        for c in letters
    )
    return spaced(match, " ".join(names.get(name, name) for name in english))


@cache
def _converter() -> Callable[[str], str]:
    """A function from TeX to Unicode, which keeps what must be heard of fractions and roots."""
    from pylatexenc import latex2text, latexwalker, macrospec

    def fraction(node: Any, l2tobj: Any) -> str:
        top, bottom = (l2tobj.node_arg_to_text(node, index).strip() for index in (0, 1))
        if top.isdecimal() and bottom.isdecimal():
            return f" {top}⁄{bottom} "
        return f" {top}{',' * bool(re.search('.[-+]', top))} ∕ {bottom} "

    def root(node: Any, l2tobj: Any) -> str:
        degree, body = (l2tobj.node_arg_to_text(node, index) for index in (0, 1))
        sign = {"": "√", "2": "√", "3": "∛"}.get(degree := degree.strip("[] "))
        return f" {sign} {body} " if sign else f" ({body}) ^ (1 ∕ {degree}) "

    fractions = ("frac", "dfrac", "tfrac")
    said = dict.fromkeys(fractions, fraction) | {"sqrt": root} | {w: f" {w} " for w in _WORDS}
    said |= dict.fromkeys(("mathbb", "mathbf", "mathcal", "mathit", "vec", "hat", "bar"), "%s")
    said |= {"\\": ", ", "implies": " → ", "Rightarrow": " → ", "ne": " ≠ "}
    words = latex2text.get_default_latex_context_db()
    words.add_context_category(
        "speech", [latex2text.MacroTextSpec(name, how) for name, how in said.items()], prepend=True
    )
    syntax = latexwalker.get_default_latex_context_db()
    syntax.add_context_category(
        "speech", [macrospec.MacroSpec(name, "{{") for name in fractions], prepend=True
    )
    return partial(latex2text.LatexNodes2Text(words).latex_to_text, latex_context=syntax)
