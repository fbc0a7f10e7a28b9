"""The part of a recording between two times, such as 90 and 2:15."""

import re
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import give

_TIME = re.compile(r"(\d{1,9}(:[0-5]?\d){0,2}(\.\d*)?|\.\d+)")


@dataclass(frozen=True)
class Stretch:
    start: float = 0  # seconds
    end: float | None = None

    @classmethod
    def between(cls, start: float | str | None, end: float | str | None) -> "Stretch":
        first = 0 if start is None else _seconds(start, "start")
        last = None if end is None else _seconds(end, "end")
        if last is not None and last <= first:
            raise InputError(
                f"The end, {end}, is not after the start. Both count from the beginning."
            )
        return cls(first, last)

    def of(self, sound: Sound, path: Path) -> Sound:
        if self.start and self.start >= sound.seconds:
            raise InputError(
                f"{path} lasts only {clock(sound.seconds)}.", give("start", to="start earlier")
            )
        end = None if self.end is None else round(self.end * sound.rate)
        return Sound(sound.samples[round(self.start * sound.rate) : end], sound.rate)


WHOLE = Stretch()


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _seconds(time: float | str, option: str) -> float:
    if not _TIME.fullmatch(text := time.strip() if isinstance(time, str) else f"{time:f}"):
        raise InputError(
            f"{time} is not a time in seconds, M:SS or H:MM:SS.",
            give(option, "1:30", to=f"{option} at 90 s"),
        )
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
