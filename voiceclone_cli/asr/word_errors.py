"""Edit distances between what was said and what was heard."""

import re
from collections.abc import Sequence

import numpy as np

from voiceclone_cli.base.types import Array

_MOST_ERRORS = 0.4  # of the words heard, in a passage that is taken for them


def words_in(text: str) -> list[str]:
    """Without case or punctuation. Devanagari's vowel signs are no letters to `re`."""
    return re.findall(r"[\w\u0900-\u0963]+", re.sub("['’]", "", text.lower()))


def word_errors(expected: str, heard: str) -> int:
    """How many words were changed, dropped or added."""
    return edit_distance(words_in(expected), words_in(heard))


def edit_distance(one: Sequence[str], other: Sequence[str]) -> int:
    return int(_distances(one, other, np.arange(len(other) + 1))[-1])


def nearest_passage(text: str, heard: str) -> str:
    """The run of words in `text` that was `heard`, as it is written. Empty if none is near."""
    written, got = text.split(), words_in(heard)
    keys = ["".join(words_in(word)) for word in written]
    to_ends = _distances(got, keys, np.zeros(len(keys) + 1, int))  # it may begin anywhere
    stop = len(keys) - int(to_ends[::-1].argmin())
    if to_ends[stop] > _MOST_ERRORS * len(got):
        return ""
    to_starts = _distances(got[::-1], keys[:stop][::-1], np.arange(stop + 1))
    return " ".join(written[int(to_starts[::-1].argmin()) : stop])


def _distances(one: Sequence[str], other: Sequence[str], row: Array) -> Array:
    """Levenshtein's last row: from all of `one` to each prefix of `other`. `row` is the first."""
    items, steps = np.array(list(other), str), np.arange(len(row))
    for item in one:
        best = np.concatenate([row[:1] + 1, np.minimum(row[:-1] + (items != item), row[1:] + 1)])
        row = np.minimum.accumulate(best - steps) + steps  # with any run of insertions
    return row
