"""Marks that direct the speech: `[pause:2s]`, `<break time="2s"/>` and `[voice:NAME]`."""

import re
from typing import NamedTuple

from voiceclone_cli.base.errors import InputError

LONGEST_PAUSE = 300  # seconds

# "[Voice: a whisper]" and "[pause: she looks up]" are stage directions, and are read.
MARK = re.compile(
    r"\[(?:voice: *|(?i:voice):(?! ))(?P<voice>[^\[\]\n]{0,300})\]"
    r"|\[(?i:pause)(?:(?::(?! )|:? +(?=-?\.?\d))(?P<pause>[^\[\]\n]{0,40}))?\]"
    r"|<(?i:break)(?P<ssml>\s+\w+\s*=[^<>]{0,80}|\s*/)>(?:</(?i:break)>)?"
)
_ATTRIBUTE = re.compile(r"""(time|strength)\s*=\s*["'“”‘’]?([^"'“”‘’/]*)""", re.IGNORECASE)
_DURATION = re.compile(r"(\d+(?:[.,]\d+)?|\.\d+) ?(ms|s|secs?|seconds?|mins?|minutes?)?")
_UNITS = {"ms": 0.001, "mi": 60}  # seconds, by a unit's first two letters
_STRENGTHS = {"none": 0, "x-weak": 0.1, "weak": 0.25, "medium": 0.5, "strong": 1, "x-strong": 1.5}
_STOPS = ".,;:!?…"
_LEADING_STOPS = re.compile(rf"[{_STOPS}]+(?=\s|$)")


class Pause(NamedTuple):
    seconds: float


class VoiceChange(NamedTuple):
    name: str | None  # None goes back to the voice that the text began with


def split_at_marks(text: str) -> list[str | Pause | VoiceChange]:
    """The words and the marks, in order. A stop just after a mark closes the words before it."""
    parts: list[str | Pause | VoiceChange] = []
    start, last_words = 0, None
    for mark in [*MARK.finditer(text), None]:
        words = text[start : mark.start() if mark else None].strip()
        if start and (stops := _LEADING_STOPS.match(words)):
            words = words[stops.end() :].lstrip()
            if last_words is not None and str(parts[last_words])[-1] not in _STOPS:
                parts[last_words] = f"{parts[last_words]}{stops[0]}"
        if words:
            last_words = len(parts)
            parts.append(words)
        if mark:
            parts.append(_meaning(mark))
            start = mark.end()
    return parts


def without_marks(text: str) -> str:
    return " ".join(part for part in split_at_marks(text) if isinstance(part, str))


def _meaning(mark: re.Match[str]) -> Pause | VoiceChange:
    if mark["voice"] is not None:
        name = mark["voice"].strip()
        return VoiceChange(None if name in ("", "default") else name)
    if mark["ssml"] is None:
        return _pause(mark["pause"] or "1s", mark[0])
    given = dict(_ATTRIBUTE.findall(mark["ssml"].lower()))
    strength = given.get("strength", "medium")
    return _pause(given.get("time", str(_STRENGTHS.get(strength))), mark[0])


def _pause(duration: str, mark: str) -> Pause:
    if not (found := _DURATION.fullmatch(duration.strip().lower())):
        raise InputError(f"{mark!r} gives no length of time. Write one such as 2s or 500ms.")
    seconds = float(found[1].replace(",", ".")) * _UNITS.get((found[2] or "s")[:2], 1)
    if seconds > LONGEST_PAUSE:
        raise InputError(f"{mark!r} is too long. A pause lasts at most {LONGEST_PAUSE} s.")
    return Pause(seconds)
