"""SubRip and WebVTT subtitles, as the words that are spoken and their times."""

import html
import re
import textwrap
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import decode_text
from voiceclone_cli.text.document import Block, Document, closed
from voiceclone_cli.text.marks import MARK
from voiceclone_cli.text.pronunciations import MARKUP

MOST_HOURS = 6

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_TOGETHER = 0.1  # seconds; cues that begin so close are one
_TIMES = r"[ \t]*-?\d+:\d[\d:.,]* *[-–—]+> *-?\d.*"
_OPENING = re.compile(rf"WEBVTT\b|(?:\d+\s+)?{_TIMES}")
_TIME_LINE = re.compile(rf"^{_TIMES}", re.MULTILINE)
_LABEL = re.compile(rf"\n[ \t]*\n(?:\ufeff?\d+[ \t]*\n+|.+\n)?(?={_TIMES})")  # a number or a name
_VTT_ASIDE = re.compile(rf"(?<=\n)[ \t]*\n(?:NOTE|STYLE|REGION)\b.*\n(?:(?!{_TIMES}).*\S.*\n)*")
_WORD_TIME = re.compile(r"<\d+:[\d:.]+>")

_TAG = re.compile(  # the <Enter> of a tutorial is none
    r"(?i:</?\s*(?:[abcipsuv]|em|strong|font|span|div|lang|ruby|rt|su[bp])(?:[\s.][^<>\n]{0,200})?>)"
    r"|[♪♫♬\0]|\x1b\[[\d;]*m"
)
_DASH = r"(?:[-‐–—]+(?!\d)|>>+)[ \t]*"  # another person begins to speak
_NEW_SPEAKER = re.compile(rf"(?:^|(?<=[.!?…] ))[ \t]*{_DASH}", re.MULTILINE)
_DESCRIPTION = re.compile(
    r"\[[^\[\]]{0,200}\](?:\(/[^()]{1,200}/\))?:?"
    r"|(?i:\((?:laugh|chuckl|sigh|gasp|cough|groan|grunt|scoff|sob|scream|whisper|inaudible)"
    r"[a-z ]*\))"
    # Within a sentence, other brackets are spoken: "markup (HTML)", "the U.S. (mostly)".
    r"|(?!(?<=[a-z] )\(\w+\))\([A-ZÀ-Þ\s,'-]{4,200}\):?"
    r"|(?:\A|(?<=[.!?…\])])(?<!\.\w\.))\s*\([^()]{0,200}\):?"
    r"|\A\s*\*[^*]{1,200}\*\s*\Z"
)
_NAME = re.compile(
    r"^[ \t]*(?!(?:STEP|PART|CHAPTER|LESSON|RULE|TIP|NOTE|WARNING|CAUTION|IMPORTANT)\b)"
    r"[A-ZÀ-Þ][A-ZÀ-Þ.'-]{1,20}(?: [A-ZÀ-Þ\d#.'-]{1,20})?(?: ?\([^()\n]{0,40}\))? ?:(?!\d)",
    re.MULTILINE,
)


class _Cue(NamedTuple):
    start: float  # seconds
    end: float
    text: str


def is_subtitles(text: str) -> bool:
    return bool(_OPENING.match(text.lstrip("\ufeff \t\r\n")[:200]))


def decode_subtitles(content: bytes, origin: object) -> str:
    """Subtitle editors still save UTF-16 and Windows' Western encoding."""
    from charset_normalizer import from_bytes

    found = from_bytes(content, cp_isolation=_ENCODINGS).best()
    return decode_text(content, origin) if found is None else str(found)


def read_subtitles(text: str, origin: object) -> Document:
    """A block for each cue that has words, in the order of their times."""
    cues = sorted(_parse(text, origin), key=lambda cue: cue.start)
    if not cues:
        raise InputError(f"{origin} has no cues, which begin like 00:00:01,000 --> 00:00:03,000.")
    if (last := max(max(cue.start, cue.end) for cue in cues)) > MOST_HOURS * 3600:
        raise InputError(
            f"{origin} runs for {last / 3600:.1f} hours, and the limit is {MOST_HOURS}. Shift its"
            " times to begin at zero, or split it."
        )
    left_out: list[str] = []
    spoken = [cue._replace(text=_spoken(cue.text, left_out)) for cue in _without_rolling(cues)]
    if left_out:
        notify(
            "left out",
            f"Left out {len(left_out)} of {origin}'s sound descriptions and speakers' names, such"
            f" as {textwrap.shorten(left_out[0], 60)!r}.",
        )
    return [Block(words, slot=(start, end)) for start, end, words in _merged(spoken)]


def _parse(text: str, origin: object) -> list[_Cue]:
    import pysubs2

    text = _WORD_TIME.sub("", re.sub(r"\r\r?\n|\r", "\n", text)).lstrip("\ufeff \n")
    text = re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", text)
    form = "vtt" if text.startswith("WEBVTT") else "srt"
    for line in _TIME_LINE.findall(text):  # pysubs2 would take it for words of the cue before
        if line.lstrip().startswith("-") or not pysubs2.SSAFile.from_string(line, form):
            raise InputError(
                f"{origin} has times that cannot be read: {line.strip()[:80]!r}. Write them like"
                f" 00:01:02{'.' if form == 'vtt' else ','}500."
            )
    # pysubs2 leaves notes and cues' names in the cue before, and drops a last line that is a
    # number. So every cue is followed by just a number.
    text = _LABEL.sub("\n\n0\n", _VTT_ASIDE.sub("", f"{text}\n") if form == "vtt" else text)
    events = pysubs2.SSAFile.from_string(f"{text}\n\n0", form, keep_html_tags=True)
    return [_Cue(event.start / 1000, event.end / 1000, event.plaintext) for event in events]


def _without_rolling(cues: list[_Cue]) -> list[_Cue]:
    """Automatic captions show the last line again, above each new one. Other repeats are meant."""
    shown = [re.findall(r"\S(?:.*\S)?", _without(_TAG, cue.text)) for cue in cues]  # their lines
    new = [
        lines[1:] if lines[:1] == above[-1:] else lines for above, lines in pairwise([[], *shown])
    ]
    rolled = [rest for rest, lines in zip(new, shown, strict=True) if rest != lines]
    if 2 * len(rolled) < len(cues) or not any(rolled):
        return cues
    return [cue._replace(text="\n".join(lines)) for cue, lines in zip(cues, new, strict=True)]


def _spoken(text: str, left_out: list[str]) -> str:
    """A cue's words on one line. What only describes them is added to `left_out`."""
    text = _without(_TAG, re.sub(r"(?i)<br\s*/?>", "\n", text))
    text = re.sub(r"&#?\w{1,12};", lambda entity: html.unescape(entity[0]), text)
    turns = []
    for turn in _NEW_SPEAKER.split(text):
        for pattern in (_NAME, _DESCRIPTION, _NAME):
            turn = _without(pattern, turn, left_out)
        turns += [" ".join(turn.split())] if turn.strip() else []
    return " ".join([*map(closed, turns[:-1]), *turns[-1:]])


def _without(pattern: re.Pattern[str], text: str, removed: list[str] | None = None) -> str:
    """Marks and pronunciations stay, though they look like tags and descriptions."""

    def replacement(found: re.Match[str]) -> str:
        if MARK.match(text, found.start()) or MARKUP.match(text, found.start()):
            return found[0]
        if removed is not None:
            removed.append(found[0].strip())
        return ""

    return pattern.sub(replacement, text)


def _merged(cues: Iterable[_Cue]) -> list[_Cue]:
    """Cues that begin together are spoken in turn, and one that is there twice is spoken once."""
    merged: list[_Cue] = []
    for cue in (cue for cue in cues if cue.text):
        if not merged or cue.start - merged[-1].start >= _TOGETHER:
            merged.append(cue)
        elif cue.text != (before := merged[-1]).text:
            words = f"{closed(before.text)} {cue.text}"
            merged[-1] = _Cue(before.start, max(before.end, cue.end), words)
    return merged
