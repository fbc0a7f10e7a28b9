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
_TIME_LINE = re.compile(rf"^(?:\d+[ \t])?({_TIMES})", re.MULTILINE)
_TIMES_AND_SETTINGS = re.compile(r"\S+:\S+|[-–—]+>")  # such as "align:start"
# These end the text before a cue's times.
_LABELS = {  # its number, or in WebVTT any name, after a blank line
    "srt": re.compile(r"\n[ \t]*\n[ \t\ufeff]*\d+[ \t]*\n\Z"),
    "vtt": re.compile(r"\n[ \t]*\n.+\n\Z"),
}
_NUMBER = re.compile(r"\n[ \t\ufeff]*\d+\s*\Z")  # in a file that numbers its cues
_VTT_ASIDE = re.compile(rf"(?<=\n)[ \t]*\n(?:NOTE|STYLE|REGION)\b.*\n(?:(?!{_TIMES}).*\S.*\n)*")
_WORD_TIME = re.compile(r"<\d+:[\d:.]+>")

_TAG = re.compile(  # the <Enter> of a tutorial is none, nor is {name}
    r"(?i:</?\s*(?:[abipsu]|em|strong|span|div|ruby|rt|su[bp])"
    r"(?:\.[\w.-]+|\s+[\w-]+=[^<>\n]{0,200})?\s*/?>"
    r"|</?\s*(?:[cv]|lang|font)(?:[\s.][^<>\n]{0,200})?>"
    r"|\{(?:\\[^{}]{0,400}|/?[bisu]|[ycfsp]:[^\s{}][^{}]{0,40})\})"  # SubStation's and MicroDVD's
    r"|[♪♫♬\0]|\x1b\[[\d;]*m"
)
_WINDOWS_PATH = re.compile(r"\b[A-Z]:\\|\\\\\w|%\w+%\\|(?<!\S)\.\.?\\", re.IGNORECASE)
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
    """pysubs2 reads only the times. It would take braces, backslashes and numbers out of words."""
    import pysubs2

    text = _WORD_TIME.sub("", re.sub(r"\r\r?\n|\r", "\n", text)).lstrip("\ufeff \n")
    text = re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", text)
    form = "vtt" if text.startswith("WEBVTT") else "srt"
    header, *parts = _TIME_LINE.split(_VTT_ASIDE.sub("", f"{text}\n") if form == "vtt" else text)
    is_numbered = _NUMBER.search(f"\n{header}")
    cues = []
    for at in range(0, len(parts), 2):
        line, words = parts[at : at + 2]
        events = pysubs2.SSAFile.from_string(line, form)
        if line.lstrip().startswith("-") or not events:
            raise InputError(
                f"{origin} has times that cannot be read: {line.strip()[:80]!r}. Write them like"
                f" 00:01:02{'.' if form == 'vtt' else ','}500."
            )
        if at + 2 < len(parts):
            label = _LABELS[form].search(words) or (is_numbered and _NUMBER.search(words))
            words = words[: label.start()] if label else words
        if not _WINDOWS_PATH.search(words):  # SubStation's line break and hard space
            words = words.replace(r"\N", "\n").replace(r"\h", " ")
        words = _TIMES_AND_SETTINGS.sub("", line) + words
        cues.append(_Cue(events[0].start / 1000, events[0].end / 1000, words.strip()))
    return cues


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
