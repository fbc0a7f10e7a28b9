"""Subtitles in the user's own spelling, timed from the audio that was made."""

import difflib
import html
import re
import textwrap
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.base.types import Array
from voiceclone_cli.text.sentences import split_sentences, split_text

_LINE = 42  # characters; a cue has two lines
_FRAME = 0.01  # seconds
_QUIET = 0.02  # of a chunk's loud frames, in amplitude
_DRIFT = 0.25  # seconds by which a pause typically misses the place that the letters predict
_SHORTEST_PAUSE = 0.03  # seconds
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Cue:
    start: float  # seconds
    end: float
    words: str


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (".srt", ".vtt"):
        raise InputError(f"{path} does not name a format of subtitles. End it in .srt or .vtt.")


def time_cues(words: str, samples: Array, rate: int, start: float) -> list[Cue]:
    """The cues of one chunk that begins at `start`.

    The letters share out the time that is not silent, and each cut moves to a pause near it.
    """
    lines = [line for s in split_sentences(words) for line in split_text(s, 2 * _LINE)]
    hop = round(_FRAME * rate)
    level = np.pad(samples, (0, -len(samples) % hop)).reshape(-1, hop).std(axis=1)
    sounding = np.flatnonzero(~(level < _QUIET * np.percentile(level, 95))) * hop / rate
    silences = np.diff(sounding) - _FRAME
    letters = np.cumsum([sum(map(str.isalnum, line)) + 1 for line in lines])

    cuts = [0]  # places in `sounding`
    for share in letters[:-1] / letters[-1]:
        places = np.arange(1, len(sounding))
        nearness = np.exp(-0.5 * ((places - share * len(sounding)) * _FRAME / _DRIFT) ** 2)
        scores = nearness * np.maximum(silences, _SHORTEST_PAUSE) ** 2
        cuts.append(max(int(scores.argmax()) + 1, cuts[-1]) if len(scores) else 0)
    ends = np.minimum(sounding + _FRAME, len(samples) / rate)
    return [
        Cue(start + sounding[first], start + ends[max(last - 1, first)], line)
        for line, (first, last) in zip(lines, pairwise([*cuts, len(sounding)]), strict=True)
    ]


def as_written(cues: list[Cue], text: str) -> list[Cue]:
    """The cues with "$4M" again in place of "four million dollars"."""
    written, spoken = text.split(), [word for cue in cues for word in cue.words.split()]
    said, wrote = (
        [re.sub(r"\W", "", word.lower()) for word in words] for words in (spoken, written)
    )
    places = np.full(len(spoken) + 1, len(written))  # of each spoken word among the written
    for _, a, b, c, d in difflib.SequenceMatcher(None, said, wrote).get_opcodes():
        places[a:b] = np.ceil(np.linspace(c, d, b - a, endpoint=False))
    places[0] = 0

    bounds = places[np.cumsum([0, *(len(cue.words.split()) for cue in cues)])]
    restored: list[Cue] = []
    for cue, (first, last) in zip(cues, pairwise(bounds), strict=True):
        if first < last:
            restored.append(Cue(cue.start, cue.end, " ".join(written[first:last])))
        elif restored:  # the rest of a long number
            restored[-1] = Cue(restored[-1].start, cue.end, restored[-1].words)
    return restored


def write_subtitles(path: Path, cues: list[Cue]) -> None:
    is_vtt = path.suffix.lower() == ".vtt"
    blocks = ["WEBVTT"] if is_vtt else []
    for number, cue in enumerate(cues, 1):
        times = " --> ".join(_clock(t, "." if is_vtt else ",") for t in (cue.start, cue.end))
        words = _CONTROLS.sub("", cue.words)
        width = _LINE if len(words) <= _LINE else len(words) // 2 + 8
        lines = textwrap.fill(words, width, break_long_words=False, break_on_hyphens=False)
        # SubRip has no escapes, but an invisible character keeps a tag or an arrow from forming.
        inert = re.sub(r"[<{]|--(?=>)", "\\g<0>\N{WORD JOINER}", lines)
        blocks.append(f"{number}\n{times}\n{html.escape(lines, False) if is_vtt else inert}")
    write_bytes(path, "".join(f"{block}\n\n" for block in blocks).encode())


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(int(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".replace(".", point)
