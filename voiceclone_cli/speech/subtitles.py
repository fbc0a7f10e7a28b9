"""Subtitles in the user's own spelling, timed from the audio that was made."""

import html
import re
import textwrap
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.editing.trim import FRAME_SECONDS, sounding_times
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.text.cuts import may_cut
from voiceclone_cli.text.sentences import split_sentences, split_text

_LINE = 42  # characters; a cue has two lines
_DRIFT = 0.25  # seconds by which a pause typically misses the place that the letters predict
_SHORTEST_PAUSE = 0.03  # seconds
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Cue(NamedTuple):
    start: float  # seconds
    end: float
    words: str


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (".srt", ".vtt"):
        raise InputError(f"{path} does not name a format of subtitles. End it in .srt or .vtt.")


def time_cues(written: str, sound: Sound, start: float, spoken: Callable[[str], str]) -> list[Cue]:
    """The cues of one utterance that begins at `start`. `spoken` spells out a line's numbers.

    The spoken letters share out the time that is not silent, and each cut moves to a pause near it.
    """
    words = " ".join(written.split())
    cuttable = partial(may_cut, spoken=spoken)
    lines = [
        line
        for sentence in split_sentences(words, cuttable)
        for line in split_text(sentence, 2 * _LINE, cuttable)
    ]
    sounding = sounding_times(sound)
    silences = np.diff(sounding) - FRAME_SECONDS
    letters = np.cumsum([sum(map(str.isalnum, spoken(line))) + 1 for line in lines])

    cuts = [0]  # places in `sounding`
    for share in letters[:-1] / letters[-1]:
        places = np.arange(1, len(sounding))
        misses = (places - share * len(sounding)) * FRAME_SECONDS
        nearness = np.exp(-0.5 * (misses / _DRIFT) ** 2)
        scores = nearness * np.maximum(silences, _SHORTEST_PAUSE) ** 2
        cuts.append(max(int(scores.argmax()) + 1, cuts[-1]) if len(scores) else 0)
    ends = np.minimum(sounding + FRAME_SECONDS, sound.seconds)
    return [
        Cue(start + sounding[first], start + ends[max(last - 1, first)], line)
        for line, (first, last) in zip(lines, pairwise([*cuts, len(sounding)]), strict=True)
    ]


def write_subtitles(path: Path, cues: list[Cue]) -> None:
    import pysubs2

    form, subtitles = path.suffix.lower()[1:], pysubs2.SSAFile()
    for cue in cues:
        words = _CONTROLS.sub("", cue.words)
        width = _LINE if len(words) <= _LINE else len(words) // 2 + 8
        lines = textwrap.fill(words, width, break_long_words=False, break_on_hyphens=False)
        # SubRip has no escapes, but an invisible character keeps a tag or an arrow from forming.
        escaped = html.escape(lines, False) if form == "vtt" else lines
        inert = re.sub(r"[<{\\]|--(?=>)", "\\g<0>\N{WORD JOINER}", escaped)
        subtitles.append(pysubs2.SSAEvent(int(1000 * cue.start), int(1000 * cue.end), inert))
    write_bytes(path, subtitles.to_string(form, keep_ssa_tags=True).encode())
