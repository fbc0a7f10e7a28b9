"""Markdown as a person reads it aloud. Plain text is Markdown too, and passes unchanged."""

import logging
import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from voiceclone_cli.errors import InputError
from voiceclone_cli.tts.text.pronunciations import MARKUP

logger = logging.getLogger(__name__)

MOST_NESTING = 40  # a list counts twice, with its item

_RULE = "\f"
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t-].*\n)*)+---\n")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->|<(script|style)\b(?:(?!<\1).)*?</\1>", re.DOTALL)
_TAG = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|span|code|kbd|sub|sup|small|mark|img|del|ins|abbr|cite|font"
    r"|(br|p|div|h[1-6]|hr|ul|ol|li|table|thead|tbody|tr|td|th|details|summary|center|blockquote"
    r"|pre|figure|figcaption|picture|source|section))(?:\s+[\w-]+=[^<>]*)?\s*/?>"
)
_NOTE = re.compile(r" ?\[(?:\^[\w-]+|[0-9]{1,3}(?:[,–-] ?[0-9]{1,3})*)\](?!\(/):?")
# "[Ann]: Hello." is a line of dialogue, though it has the form of a link's definition.
_SPEAKER = re.compile(r"^\[[^\[\]\n]+\]:(?![ \t]*\n?[ \t]*\S*?(?:[/#]|\w[.:]\w))", re.MULTILINE)
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣●][ \t]*", re.MULTILINE)  # as a pasted list has
# Chatbots write a heading as a bold line, with its text straight below.
_BOLD_LINE = re.compile(r"^\*\*[A-Z0-9][^*\n]*\w\*\*(?=[ \t]*\n[A-Z])", re.MULTILINE)
_CITATION = re.compile(r"\[?[0-9]{1,3}\]?")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # in the output of a program
_BOX = re.compile(r"^\[(?:[ xX]|![A-Z]+)\]\s")  # of a task, or of an alert
_PRODUCT = re.compile(r"(?<=[0-9])\*(?=[0-9])")
_CLOSED = re.compile(r"""[.!?:;,…—。！？।]["”’')]*$""")


def read_aloud(text: str) -> list[str]:
    """The words of each section, in paragraphs. Sections are what rules, such as * * *, divide."""
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", text.replace("\r\n", "\n")))
    text = _BOLD_LINE.sub(r"# \g<0>", _BULLET.sub(r"\1- ", _COLOUR.sub("", text)))
    tokens = _parser().parse(_SPEAKER.sub(r"\\\g<0>", text.replace(_RULE, "\n")))
    if _depth(tokens) > MOST_NESTING:  # the parser would drop what lies deeper, in silence
        raise InputError(
            f"The text's Markdown is nested more than {MOST_NESTING} levels deep. Flatten its"
            " lists, quotations or emphasis."
        )
    tree = SyntaxTreeNode(tokens)
    if listings := sum(node.type == "fence" for node in tree.walk()):
        logger.warning("Left out %d block%s of code.", listings, "s" * (listings > 1))
    sections = "\n\n".join(filter(None, _paragraphs(tree))).split(_RULE)
    return [section.strip() for section in sections if section.strip()]


def _depth(tokens: list[Token]) -> int:
    return max((t.level + (1 + _depth(t.children) if t.children else 0) for t in tokens), default=0)


def _paragraphs(node: SyntaxTreeNode) -> Iterator[str]:
    match node.type:
        case "hr":
            yield _RULE
        case "paragraph":
            yield _line(node)
        case "heading":
            yield _closed(_line(node))
        case "tr":
            yield _closed(", ".join(filter(None, map(_line, node.children))))
        case "list_item":
            paragraphs = (words for child in node.children for words in _paragraphs(child))
            first = next(paragraphs, "")
            yield _closed(f"{node.info}. {first}" if node.info else first)
            yield from paragraphs
        case _:
            for child in node.children:
                yield from _paragraphs(child)


def _line(node: SyntaxTreeNode) -> str:
    words = _TAG.sub(lambda tag: " " if tag[1] else "", _words(node))
    return _BOX.sub("", _NOTE.sub("", words)).strip()


def _words(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    words = "".join(map(_words, node.children)) if node.children else node.content
    return "" if node.type == "link" and _CITATION.fullmatch(words) else words


def _closed(words: str) -> str:
    """A heading or an item has no full stop, but the voice should fall as if it had."""
    return words if not words or _CLOSED.search(words) else f"{words}."


def _literal(state: StateInline, silent: bool) -> bool:
    """A pronunciation is no link, and the star of 2*3 is no emphasis."""
    match = MARKUP.match(state.src, state.pos) or _PRODUCT.match(state.src, state.pos)
    if match:
        state.pending += "" if silent else match[0]
        state.pos = match.end()
    return bool(match)


@cache
def _parser() -> MarkdownIt:
    # In a book, an indented line begins a paragraph, not a listing.
    parser = MarkdownIt("js-default", {"maxNesting": MOST_NESTING + 4}).disable("code")
    parser.inline.ruler.before("emphasis", "literal", _literal)
    return parser
