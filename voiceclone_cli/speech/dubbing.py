"""Fitting speech to the times of subtitles."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from voiceclone_cli.audio.editing.trim import trimmed
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.audio.tempo import change_tempo
from voiceclone_cli.base.events import Events, Notice
from voiceclone_cli.speech.plan import Utterance

FASTEST_CLEAR = 1.5  # times the usual pace

_BREATH = 0.05  # seconds between a hurried cue and the next
_ON_TIME = 0.05  # seconds by which a cue may be late

Rendered = tuple[Utterance, Sound]


@dataclass(frozen=True)
class Overrun:
    """A cue that is still being spoken when the next is due."""

    start: float  # in seconds, as the subtitles have it
    words: str
    seconds: float  # by which it delays the next

    def __str__(self) -> str:
        minutes, seconds = divmod(int(self.start), 60)
        return (
            f"The cue at {minutes // 60}:{minutes % 60:02}:{seconds:02} overruns by"
            f" {self.seconds:.1f} s: {textwrap.shorten(self.words, 60)!r}"
        )


class Dubbing:
    """Starts each cue at its time. No word is cut or talked over: after an overrun, a cue waits."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self.overruns: list[Overrun] = []

    def fit(self, plan: Sequence[Utterance], rendered: Iterable[Rendered]) -> Iterator[Rendered]:
        """The plan's speech, with the pauses and the pace that its cues call for.

        Speech that is not from subtitles passes unchanged.
        """
        lengths = Counter(utterance.block.slot for utterance in plan if utterance.block.slot)
        rendered, now = iter(rendered), 0.0
        for (start, end), (due, _) in pairwise([*lengths, (math.inf, 0)]):
            wait = max(start - now, 0)
            cue = _hurried(islice(rendered, lengths[start, end]), due - _BREATH - now - wait)
            cue[0] = cue[0][0]._replace(pause_before=wait), cue[0][1]
            now += _length(cue)
            if now > due + _ON_TIME:
                words = " ".join(utterance.written for utterance, _ in cue)
                self.overruns.append(overrun := Overrun(start, words, round(now - due, 2)))
                self._events.on_notice(Notice("poor input", str(overrun)))
            if due == math.inf:  # the track lasts as long as the subtitles
                cue[-1] = cue[-1][0]._replace(pause_after=max(end - now, 0)), cue[-1][1]
            yield from cue
        yield from rendered


def _hurried(cue: Iterable[Rendered], room: float) -> list[Rendered]:
    """One cue from its first sound to its last, sped up towards `room` seconds if it is longer."""
    bare = [
        (u._replace(pause_before=u.pause_before if index else 0, pause_after=0), trimmed(sound))
        for index, (u, sound) in enumerate(cue)
    ]
    fastest = FASTEST_CLEAR / (bare[0][0].speed or 1)
    tempo = max(min(_length(bare) / room if room > 0 else math.inf, fastest), 1)
    return [
        (
            u._replace(pause_before=u.pause_before / tempo, trim_start=False, trim_end=False),
            Sound(change_tempo(sound.samples, sound.rate, tempo), sound.rate),
        )
        for u, sound in bare
    ]


def _length(cue: Iterable[Rendered]) -> float:
    return sum(utterance.pause_before + sound.seconds for utterance, sound in cue)
