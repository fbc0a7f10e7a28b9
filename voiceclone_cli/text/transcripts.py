"""The spoken words of a transcript, without the times that subtitles and aligners put in it."""

import html
import os
import re
from collections.abc import Iterator
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import read_text

_CLOCK = r"\d{1,2}(?::\d\d){1,2}(?:[.,]\d{1,3})?"
_SECONDS = r"\d{1,12}(?:[.,]\d{1,9})?"
_CUE_TIMES = re.compile(rf" *{_CLOCK} *(?:-->|,) *{_CLOCK}(?: +\w+:\S+)*\s*")  # SRT, WebVTT, SBV
_CUE_MARKUP = re.compile(r"<[^<>]{1,200}>|\{\\[^{}]{1,200}\}|\[[^\[\]]{1,200}\]")
_VTT_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
_LEADING_TIMES = re.compile(
    rf"\[{_CLOCK}(?: *--> *{_CLOCK})?\]"  # Whisper's screen output, and LRC
    rf"|{_SECONDS}\t{_SECONDS}(?=\t|$)"  # Audacity's labels, and Whisper's TSV
    r"|[\d.]{1,15} [\d.]{4,15}(?= )"  # an aligner's .lab
    rf"|{_CLOCK}$"  # as copied from a video's page
)
_HEADING = re.compile(r"start\s+end\s+text|\[[a-z]+:.*\]")
_STRUCTURED = re.compile(r'\[?\s*\{\s*"|File type = "ooText|\[Script Info\]|<\?xml|\{\\rtf')

_SUFFIXES = {".txt", ".srt", ".vtt", ".sbv", ".lrc", ".lab", ".tsv", ".md", ".json", ".docx"}


def text_or_file(given: str) -> str:
    """A transcript, given as words or as a path. A mistyped path is an error, not the words."""
    has_suffix = re.search(r"\.[A-Za-z]\w{0,7}$", given)
    signs = [has_suffix, re.search(r"[/\\]", given), " " not in given]
    is_name = sum(map(bool, signs)) >= 2 or Path(given).suffix.lower() in _SUFFIXES
    if is_name or (os.path.exists(given) and not os.path.isdir(given)):
        return read_transcript(Path(given))
    return spoken_words(given)


def read_transcript(path: Path) -> str:
    text = read_text(path)
    if _STRUCTURED.match(text) or "\0" in text:
        raise InputError(
            f"{path} is not plain text or subtitles. Save the words as UTF-8 .txt, .srt or .vtt."
        )
    if not (words := spoken_words(text)):
        notify("left out", f"{path} holds no words, so it is unused.")
    return words


def spoken_words(text: str) -> str:
    """`text` without time stamps and cue markup. Text that has none is returned as it is."""
    lines = [line.strip() for line in text.splitlines()]
    if any(map(_CUE_TIMES.fullmatch, lines)):
        words = html.unescape(_CUE_MARKUP.sub("", " ".join(_cue_lines(lines))))
        return " ".join(words.split())
    lines = [line for line in lines if line and not _HEADING.fullmatch(line)]
    times = list(map(_LEADING_TIMES.match, lines))
    if not (times and times[0] and 3 * sum(map(bool, times)) >= len(lines)):
        return text.strip()
    rests = (line[time.end() :] if time else line for line, time in zip(lines, times, strict=True))
    return " ".join(" ".join(rests).split())


def _cue_lines(lines: list[str]) -> Iterator[str]:
    in_aside, is_vtt = False, next(filter(None, lines)).startswith("WEBVTT")
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if not line or _CUE_TIMES.fullmatch(line):
            in_aside = False
        elif is_vtt and not before and _VTT_ASIDE.match(line):
            in_aside = True
        # A cue's number or name comes just before its times.
        elif not (in_aside or (_CUE_TIMES.fullmatch(after) and (line.isdigit() or not before))):
            yield line
