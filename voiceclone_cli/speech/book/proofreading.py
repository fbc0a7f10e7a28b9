"""Whisper hears each piece, and one that has lost or gained words is made again another way."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from voiceclone_cli.asr.whisper import Whisper
from voiceclone_cli.asr.word_errors import words_in
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.base.cache import content_digest
from voiceclone_cli.parallel.threads import spread
from voiceclone_cli.speech.book.pieces import Pieces
from voiceclone_cli.speech.plan import Utterance

_WORD = re.compile(r"[\w\u0900-\u0963]+(?:['’]\w+)*")  # as it is spelt, for the lexicon
_WINDOW = 29.0  # seconds. Whisper takes as long over a word as over 30 s, so pieces share it.
_GAP = 0.3  # seconds between them
_LEAST_LETTERS = 5  # lost or gained. Whisper itself slips on "a" and "the".
_LEAST_LIKENESS = 0.5  # of a word's letters to what was heard; more is only another spelling


class Slip(NamedTuple):
    kind: Literal["lost", "gained", "misheard"]
    expected: str
    heard: str
    span: range  # of the expected words


class Proofreader:
    """`retakes` gives other ways to speak an utterance, the most promising first."""

    def __init__(
        self,
        whisper: Whisper,
        pieces: Pieces,
        retakes: Callable[[Utterance], Iterator[list[Utterance]]],
        on_step: Callable[[], object],
    ) -> None:
        self._whisper, self._pieces, self._retakes = whisper, pieces, retakes
        self._on_step = on_step
        self._listener = content_digest(sorted(whisper.folder.glob("onnx/*.onnx")))[:8]
        self.retaken = 0

    def corrected(self, utterances: Sequence[Utterance]) -> list[Utterance]:
        unheard = {self._record(u): u for u in utterances if not self._record(u).is_file()}
        if unheard:
            list(self._whisper.transcribe([], "en"))  # loaded once, before the threads need it
            spread(self._hear_together, list(self._windows(list(unheard.values()))))
        takes = spread(self._best_take, utterances)
        self._whisper.unload()  # speaking the next chapter needs the memory
        self.retaken += sum(take != [first] for take, first in zip(takes, utterances, strict=True))
        return [utterance for take in takes for utterance in take]

    def slips(self, utterance: Utterance) -> list[Slip]:
        if not self._record(utterance).is_file():
            self._hear_together([utterance])
        heard = self._record(utterance).read_text("utf-8", "replace").split()
        return list(_slips(_WORD.findall(utterance.chunk.text), heard))

    def _best_take(self, utterance: Utterance) -> list[Utterance]:
        best, least = [utterance], self._letters_astray([utterance])
        for take in self._retakes(utterance) if least else ():
            self._pieces.make(take, lambda _: self._on_step())
            if (astray := self._letters_astray(take)) < least:
                best, least = take, astray
            if not least:
                break
        return best

    def _letters_astray(self, take: list[Utterance]) -> int:
        slips = (slip for utterance in take for slip in self.slips(utterance))
        return sum(abs(len(s.expected) - len(s.heard)) for s in slips if s.kind != "misheard")

    def _windows(self, utterances: list[Utterance]) -> Iterator[list[Utterance]]:
        """Each is of one language, and as full as the next few pieces can make it."""
        waiting = [(u, self._pieces.sound(u).seconds + _GAP) for u in utterances]
        while waiting:
            (first, seconds), window = waiting.pop(0), []
            for utterance, length in waiting[:20]:
                if seconds + length <= _WINDOW and utterance.chunk.lang == first.chunk.lang:
                    window.append(utterance)
                    waiting.remove((utterance, length))
                    seconds += length
            yield [first, *window]

    def _hear_together(self, window: list[Utterance]) -> None:
        """Record what is heard of each. Whisper may skip one, so one in doubt is heard alone."""
        self._on_step()
        gap, speaker = np.zeros(round(_GAP * RATE), np.float32), window[0].speaker
        sounds = [x for u in window for x in (gap, self._pieces.sound(u).at(RATE).samples)]
        (text,) = self._whisper.transcribe([np.concatenate(sounds)], speaker.lang)
        expected = [_WORD.findall(utterance.chunk.text) for utterance in window]
        heard = _WORD.findall(speaker.model.spoken(text, speaker.lang))
        faults = [s for s in _slips(list(chain(*expected)), heard) if s.kind != "misheard"]
        spans = pairwise(accumulate(map(len, expected), initial=0))
        for utterance, (start, end), got in zip(
            window, spans, _shared_out(heard, expected), strict=True
        ):
            if len(window) > 1 and any(
                s.span.start <= end and start <= s.span.stop for s in faults
            ):
                self._hear_together([utterance])
            else:
                self._pieces.keep(self._record(utterance), " ".join(got).encode())

    def _record(self, utterance: Utterance) -> Path:
        return self._pieces.path(utterance).with_suffix(f".{self._listener}.heard")


def _differences(expected: list[str], heard: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    one, other = ([_letters([word]) for word in words] for words in (expected, heard))
    return SequenceMatcher(None, one, other, autojunk=False).get_opcodes()


def _letters(words: list[str]) -> str:
    return "".join(words_in(" ".join(words)))


def _shared_out(heard: list[str], expected: list[list[str]]) -> Iterator[list[str]]:
    """The words of `heard` that belong to each of the pieces."""
    steps = _differences(list(chain(*expected)), heard)
    start = 0
    for end in accumulate(map(len, expected[:-1])):
        _, low, high, first, last = next((s for s in steps if s[2] > end), steps[-1])
        cut = first + round((last - first) * (end - low) / max(high - low, 1))
        yield heard[start:cut]
        start = cut
    yield heard[start:]


def _slips(expected: list[str], heard: list[str]) -> Iterator[Slip]:
    for _, low, high, first, last in _differences(expected, heard):
        wanted, got = _letters(expected[low:high]), _letters(heard[first:last])
        words = " ".join(expected[low:high]), " ".join(heard[first:last])
        more_words, more_letters = (last - first) - (high - low), len(got) - len(wanted)
        if abs(more_letters) >= _LEAST_LETTERS and more_words * more_letters > 0:
            yield Slip("gained" if more_words > 0 else "lost", *words, range(low, high))
        elif len(wanted) >= _LEAST_LETTERS and _likeness(wanted, got) < _LEAST_LIKENESS:
            yield Slip("misheard", *words, range(low, high))


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
