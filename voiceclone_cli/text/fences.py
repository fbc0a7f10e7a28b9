"""Telling fenced code from prose that has tildes or backticks for ornament.

By Markdown's own rule, one stray fence would turn the rest of a book into code.
"""

import re

from voiceclone_cli.base.events import notify
from voiceclone_cli.text.formulas import escaped_for_markdown

# It may be inside a quotation or a list item. Backticks that close on their line are inline code.
_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(~{3,}+|`{3,}+(?!.*`))(.*)")
_LANGUAGE = re.compile(r"[a-z][\w+#.-]*(?: +\S*[={].*)?|\{.*\}")
_CODE = re.compile(r"[={}]|\w\(|\w_\w|^\s*\$ | --?[a-z]")


def without_code(text: str) -> str:
    """Remove blocks of code, and escape TeX, so that the rest can be parsed as Markdown.

    Any other fence becomes a scene break, or the words on its line.
    """
    lines = text.split("\n")
    fences = [(at, found) for at, line in enumerate(lines) if (found := _FENCE.match(line))]
    listings = resume = 0
    for index, (start, fence) in enumerate(fences):
        if start < resume:
            continue
        mark, info = fence[1], fence[2].strip()
        later = (fences[i] for i in range(index + 1, len(fences)))
        stop, closer = next(((at, f) for at, f in later if f[1].startswith(mark)), (0, None))
        if closer and not closer[2].strip() and _is_code(mark, info, lines[start + 1 : stop]):
            listings, resume = listings + 1, stop + 1
            lines[start:resume] = [""] * (resume - start)
        else:
            lines[start] = f"\n{info.strip('~ ') or '***'}\n"
    if listings:
        notify("left out", f"Left out {listings} block{'s' * (listings > 1)} of code.")
    return escaped_for_markdown("\n".join(lines))


def _is_code(mark: str, info: str, body: list[str]) -> bool:
    """Whether two fences hold code. Tildes, or blank lines inside, suggest scene breaks."""
    is_set_off = bool(body) and not body[0].strip() and not body[-1].strip()
    if not is_set_off and (mark[0] == "`" or _LANGUAGE.fullmatch(info)):
        return True
    written = [line for line in body if line.strip()]
    return 2 * sum(bool(_CODE.search(line)) for line in written) > len(written)
