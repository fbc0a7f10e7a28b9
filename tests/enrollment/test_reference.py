from types import SimpleNamespace

import numpy as np
import pytest

from tests.enrolling import write_clip
from tests.sounds import saved
from tests.support import SAMPLES
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.enrollment.reference import read_reference
from voiceclone_cli.enrollment.transcript import Transcript
from voiceclone_cli.errors import InputError
from voiceclone_cli.events import Events
from voiceclone_cli.speaker.spectral import SpectralEncoder

RATE = 16000
SPEECH = read_audio(SAMPLES / "ref.wav").at(RATE).samples


@pytest.mark.slow
@pytest.mark.parametrize(("count", "seconds"), [(20, 13), (20, 3.5), (4, 12.5)])
def test_many_clips_give_the_best_within_the_limit(tmp_path, rng, count, seconds):
    noise = 0.03 * rng.standard_normal(4 * RATE)
    paths = [
        saved(tmp_path / f"{n}.wav", SPEECH[1000 * n :][: 4 * RATE] + noise * (n < count - 4), RATE)
        for n in range(count)
    ]
    reference = read_reference(paths, seconds, 1)
    assert 0.6 * seconds < reference.sound.seconds <= seconds
    assert {clip.path for clip in reference.clips} <= set(paths[-4:])


def test_a_clip_that_is_of_no_use_is_named_and_skipped(tmp_path, caplog):
    write_clip(good := tmp_path / "good.wav")
    short = saved(tmp_path / "short.wav", SPEECH[: round(1.2 * RATE)], RATE)
    silent = saved(tmp_path / "silent.wav", np.zeros(2 * RATE), RATE)
    (film := tmp_path / "film.mov").write_text("no sound")
    reference = read_reference([short, good, silent, film], 60, 1, were_found=True)
    assert [clip.path for clip in reference.clips] == [good]
    assert all(f"Skipped: {path}" in caplog.text for path in (short, silent, film))

    with pytest.raises(InputError, match=r"film\.mov is not audio"):
        read_reference([good, film], 60, 1)
    with pytest.raises(InputError, match=r"short\.wav lasts 1\.20 s"):
        read_reference([short, silent], 60, 1)


def test_a_click_changes_neither_the_level_nor_the_measures(tmp_path):
    quiet = 0.01 * SPEECH
    clean = read_reference([saved(tmp_path / "a.wav", quiet, RATE)], 60, 1)
    quiet[5000:5006] = 0.99
    clicked = read_reference([saved(tmp_path / "b.wav", quiet, RATE)], 60, 1)
    measures = [
        (each.pitch, each.syllable_rate, np.median(np.abs(each.sound.samples)))
        for each in (clicked, clean)
    ]
    assert measures[0] == pytest.approx(measures[1], rel=0.05)


def test_a_book_is_not_read_aloud_to_align_it_with_a_sentence(tmp_path, caplog):
    write_clip(path := tmp_path / "a.wav")
    (tmp_path / "a.txt").write_text(book := "It was a dark night. " * 5000)
    reference = read_reference([path], 60, 1)
    transcript = Transcript(SimpleNamespace(whisper=None), reference, book, "en", Events())
    assert transcript._stretches("en") == []
    assert caplog.text.count("far too long") == 2


def test_the_warning_of_strangers_calls_no_spectral_score_a_similarity(tmp_path, rng, caplog):
    write_clip(speech := tmp_path / "a.wav")
    noise = saved(tmp_path / "b.wav", 0.1 * rng.standard_normal(2 * RATE), RATE)
    read_reference([speech, noise], 60, 1).warn_of_strangers(SpectralEncoder())
    assert "different people (spectral match" in caplog.text
