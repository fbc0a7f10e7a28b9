"""With a model that says each word as a tone, and a listener that reads them back."""

from pathlib import Path

import numpy as np
import pytest

from voiceclone_cli import narrate
from voiceclone_cli.api import narrate as api
from voiceclone_cli.asr.word_errors import words_in
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.tts.kokoro.model import Kokoro
from voiceclone_cli.tts.supertonic.model import Supertonic

FIRST = "The keeper climbed the stairs before dawn. He lit the great lamp and waited."
TEXT = f"{FIRST}\n\nNobody came that day.\n\nSiobhan slept."
WORDS = [*dict.fromkeys(words_in(TEXT)), "chevron"]
RATE, LENGTH = 16_000, 3200


class Listener:
    folder, calls = Path(), 0

    def unload(self):
        pass

    def transcribe(self, stretches, lang):
        for samples in stretches:
            self.calls += 1
            sounding = np.convolve(np.abs(samples), np.ones(160) / 160, "same") > 0.02
            edges = np.flatnonzero(np.diff(sounding, prepend=False, append=False)).reshape(-1, 2)
            peaks = [np.abs(np.fft.rfft(samples[a:b], RATE)).argmax() for a, b in edges]
            yield " ".join(WORDS[round(peak / 100) - 3] for peak in peaks)


@pytest.fixture
def check(tmp_path, monkeypatch, tiny_model):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path))
    monkeypatch.setattr(api, "open_whisper", lambda *_: listener)
    (tmp_path / "book.txt").write_text(TEXT)
    listener = Listener()

    def check(fault):
        def synthesize(self, chunk, voice, speed):
            pitches = [100 * (WORDS.index(word) + 3) for word in words_in(fault(chunk.text))]
            tones = 0.3 * np.sin(2 * np.pi * np.outer(pitches, np.arange(LENGTH)) / RATE)
            return Sound(np.pad(tones, [(0, 0), (0, LENGTH // 4)]).ravel(), RATE)

        monkeypatch.setattr(Supertonic, "synthesize", synthesize)
        listener.calls = 0
        result = narrate(tmp_path / "book.txt", tmp_path / "a.m4b", model=tiny_model, check=True)
        return result, listener.calls

    return check


def test_sound_pieces_share_one_hearing_which_is_kept(check):
    result, hearings = check(str)
    assert (result.doubts, result.retaken, hearings) == ([], 0, 1)
    assert check(str)[1] == 0


@pytest.mark.parametrize("said", ["", "the great lamp the great lamp"])
def test_a_piece_that_lost_or_gained_words_is_made_again_in_halves(check, said):
    result, _ = check(lambda text: text.replace("the great lamp", said) if text == FIRST else text)
    assert (result.doubts, result.retaken, result.made) == ([], 1, 5)


def test_what_stays_wrong_is_listed_with_its_time(check):
    result, _ = check(lambda text: text.replace("that day", "").replace("Siobhan", "chevron"))
    lost, misheard = result.doubts
    assert (lost.kind, lost.expected, lost.heard) == ("lost", "that day", "")
    assert (misheard.kind, misheard.expected, misheard.heard) == ("misheard", "Siobhan", "chevron")
    assert misheard.seconds == pytest.approx(0.6 + 16 * 0.25 + 2 * 0.75, abs=0.15)


@pytest.mark.slow
def test_whisper_finds_a_dropped_phrase(tmp_path, monkeypatch, kokoro_folder):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path))
    (tmp_path / "book.txt").write_text("He lit the great lamp and waited.\n\nNobody came.")
    speak = Kokoro.synthesize

    def dropping(self, chunk, voice, speed):
        (shorter,) = self.chunks(chunk.text.replace(" and waited", ""), chunk.lang)
        return speak(self, shorter, voice, speed)

    monkeypatch.setattr(Kokoro, "synthesize", dropping)
    result = narrate(tmp_path / "book.txt", tmp_path / "a.m4b", model=kokoro_folder, check=True)
    assert [(doubt.kind, doubt.expected) for doubt in result.doubts] == [("lost", "and waited")]
