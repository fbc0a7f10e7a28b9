"""Markdown as a person reads it aloud. Plain text is Markdown too, and passes unchanged."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.text.citations import without_citations
from voiceclone_cli.text.document import Block, Document, closed
from voiceclone_cli.text.fences import without_code
from voiceclone_cli.text.marks import MARK
from voiceclone_cli.text.pronunciations import MARKUP
from voiceclone_cli.text.typography import without_thinking

MOST_NESTING = 40  # a list counts twice, with its item

_RULE = Block("* * *")
_SHIELD = "\0"  # keeps what is in `code` from passing for markup; the parser lets no other through
# Its first key is in lower case, which a name in a dialogue is not.
_FRONT_MATTER = re.compile(r"\A---\n(?=[a-z])(?:[\w-]+:.*\n(?:[ \t-].*\n)*)+---\n")
_COMMENT = re.compile(  # "the <script> tag" is only being talked about
    r"(?<!`)(?:<!--(?:(?!<!--).)*?-->|(?<![a-z] )<(script|style)\b(?:(?!<\1).)*?</\1>)", re.DOTALL
)
_TAG = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|span|code|kbd|sub|sup|small|mark|img|del|ins|abbr|cite|font|speak"
    r"|(br|p|div|h[1-6]|hr|ul|ol|li|table|thead|tbody|tr|td|th|details|summary|center|blockquote"
    r"|pre|figure|figcaption|picture|source|section))(?:\s+[\w-]+=[^<>]*)?\s*/?>"
)
_BLOCK_TAG = re.compile(
    r"<(/?(?:p|div|h[1-6]|hr|ul|ol|li|table|tr|blockquote|pre|section|summary|figcaption))"
    r"(?:\s+[\w-]+=[^<>]*)?\s*/?>"
)
# "[Ann]: Yes/no." is a line of dialogue, though it has the form of a link's definition.
_DEFINITION = re.compile(r"\[([^\[\]\n]+)\]:(?=[ \t]*\n?[ \t]*(<?\w+://|#\s)?)")
_TARGET = re.compile(r"\s*<?(?:\.{0,2}/|#|mailto:|[\w./-]+\.[a-z]{2,4}\b)")  # a path or a site
_REFERENCE = re.compile(r"\[(?!\^)([^\[\]\n]+)\](?!:)")
_ADDRESS = re.compile(r"^$|[/#]|\w\.[a-z]|^(?:mailto|tel):")  # "[sighs](softly)" is no link
_LINK = re.compile(r"\(\w+://")
_ORNAMENT = re.compile(r"[~=+*#_•·§⁂❦◆◇ -]+")
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣●][ \t]*", re.MULTILINE)  # as a pasted list has
# Chatbots write a heading as a bold line, with its text straight below.
_BOLD_LINE = re.compile(r"^\*\*[A-Z0-9][^*\n]*\w\*\*(?=[ \t]*\n[A-Z])", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in the output of a program
_BOX = re.compile(r"^\[[ xX]\]\s")  # of a task
_ALERT = re.compile(r"^\[![A-Z]+\]\s")
_PRODUCT = re.compile(r"(?<=[0-9])\*(?=[0-9])")


def read_markdown(text: str) -> Document:
    if not text.strip():
        raise InputError("The text is empty. Give some words to speak.")
    text = _COLOUR.sub("", re.sub(r"\r\n?|\f", "\n", without_thinking(text)))
    text = _COMMENT.sub("", without_code(_FRONT_MATTER.sub("", text)))
    text = _escape_dialogue(_BOLD_LINE.sub(r"# \g<0>", _BULLET.sub(r"\1- ", text)))
    tokens = _parser().parse(text)
    if _depth(tokens) > MOST_NESTING:  # the parser would drop what lies deeper, in silence
        raise InputError(
            f"The text's Markdown is nested more than {MOST_NESTING} levels deep. Flatten its"
            " lists, quotations or emphasis."
        )
    blocks = [b for b in _blocks(SyntaxTreeNode(tokens), text.split("\n")) if b.text]
    return [
        block._replace(after_break=before is _RULE)
        for before, block in zip([None, *blocks], blocks, strict=False)
        if block is not _RULE
    ]


def _escape_dialogue(text: str) -> str:
    """Keep `[Ann]: Yes.` as text. A link's definition has a URL, or a path that is referred to."""
    used = {label.casefold() for label in _REFERENCE.findall(text)}

    def escaped(found: re.Match[str]) -> str:
        is_linked = found[1].casefold() in used and _TARGET.match(text, found.end())
        return found[0] if found[2] or is_linked else f"[{found[1]}]\\:"

    return _DEFINITION.sub(escaped, text)


def _depth(tokens: list[Token]) -> int:
    return max((t.level + (1 + _depth(t.children) if t.children else 0) for t in tokens), default=0)


def _blocks(node: SyntaxTreeNode, source: list[str]) -> Iterator[Block]:
    inner = (block for child in node.children for block in _blocks(child, source))
    match node.type:
        case "hr":
            yield _RULE
        case "paragraph":
            yield from _html_blocks(_words(node))
        case "heading":
            yield Block(closed(_line(node)), "heading", level=int(node.tag[1]))
        case "tr":
            cells = [*node.children, *_surplus_cells(node, source)]
            yield Block(closed(", ".join(filter(None, map(_line, cells)))))
        case "list_item":
            first = _BOX.sub("", next(inner, Block("")).text)
            yield Block(closed(f"{node.info}. {first}".strip() if node.info else first))
            yield from inner
        case _:
            yield from inner


def _html_blocks(paragraph: str) -> Iterator[Block]:
    """A paragraph is one block, unless HTML tags divide it."""
    first, *rest = _BLOCK_TAG.split(paragraph)
    for tag, markup in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        words = _plain(markup)
        if tag == "hr":
            yield _RULE
        if _ORNAMENT.fullmatch(words):
            yield _RULE
        elif re.fullmatch(r"h\d", tag):
            yield Block(closed(words), "heading", level=int(tag[1]))
        else:
            yield Block(closed(words) if tag in ("li", "tr") else words)


def _surplus_cells(row: SyntaxTreeNode, source: list[str]) -> list[SyntaxTreeNode]:
    """The parser drops those that the header has no column for."""
    line = source[row.map[0]].lstrip("> \t").removeprefix("|") if row.map else ""
    cells = escapedSplit(line)[len(row.children) :]
    return [SyntaxTreeNode(_parser().parseInline(cell)) for cell in cells]


def _line(node: SyntaxTreeNode) -> str:
    return _plain(_words(node))


def _plain(markup: str) -> str:
    words = _TAG.sub(lambda tag: " " if tag[1] else "", markup)
    return _ALERT.sub("", without_citations(words)).replace(_SHIELD, "").strip()


def _words(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "code_inline":
        return re.sub(r"[\[<]", rf"\g<0>{_SHIELD}", node.content.replace("]\\:", "]:"))
    words = ""
    for child in node.children:
        more = _words(child)
        # A numbered link that is joined to a word is how chatbots cite.
        is_mark = child.type == "link" and more.isdigit() and re.match(r"[\w.,!?\]]", words[-1:])
        words += f"[{more}]" if is_mark else more
    return words if node.children else node.content


def _literal(state: StateInline, silent: bool) -> bool:
    """A pronunciation or a mark is no link, and the star of 2*3 is no emphasis."""
    here = state.src, state.pos
    match = MARKUP.match(*here) or _PRODUCT.match(*here)
    if not match and (mark := MARK.match(*here)) and not _LINK.match(state.src, mark.end()):
        match = mark
    if match:
        state.pending += "" if silent else match[0]
        state.pos = match.end()
    return bool(match)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_ADDRESS.search(url))


@cache
def _parser() -> MarkdownIt:
    # In a book, an indented line begins a paragraph, not a listing. Fences are settled by now.
    parser = _Parser("js-default", {"maxNesting": MOST_NESTING + 4}).disable(["code", "fence"])
    parser.inline.ruler.before("emphasis", "literal", _literal)
    return parser
