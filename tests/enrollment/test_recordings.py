import numpy as np
import pytest

from tests.enrolling import reference_of, write_clip
from tests.sounds import saved
from tests.support import SAMPLES
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.enrollment.recordings import read_clips, within_limit

RATE = 16000
SPEECH = read_audio(SAMPLES / "ref.wav").at(RATE).samples


@pytest.mark.slow
@pytest.mark.parametrize(("count", "seconds"), [(20, 12), (20, 3.5), (4, 11.5)])
def test_many_clips_give_the_best_within_the_limit(tmp_path, rng, count, seconds):
    noise = 0.03 * rng.standard_normal(4 * RATE)
    paths = [
        saved(tmp_path / f"{n}.wav", SPEECH[1000 * n :][: 4 * RATE] + noise * (n < count - 4), RATE)
        for n in range(count)
    ]
    clips, left_out = within_limit(read := read_clips(paths, seconds), seconds)
    longest = max(clip.speech_seconds for clip in read.clips)  # one clip ends at a pause
    used = sum(clip.speech_seconds for clip in clips)
    assert used == pytest.approx(max(seconds, longest), abs=0.25)
    assert {clip.path for clip in clips} <= set(paths[-4:])
    whole = {clip.path for clip in clips if clip.is_whole}
    assert {each.file for each in left_out} == set(paths) - whole


def test_a_clip_that_is_of_no_use_is_named_and_skipped(tmp_path, caplog):
    write_clip(good := tmp_path / "good.wav")
    short = saved(tmp_path / "short.wav", SPEECH[: round(0.2 * RATE)], RATE)
    silent = saved(tmp_path / "silent.wav", np.zeros(2 * RATE), RATE)
    (film := tmp_path / "film.mov").write_text("no sound")
    clips, left_out = read_clips([short, good, silent, film], 60)
    assert [clip.path for clip in clips] == [good]
    assert [each.file for each in left_out] == [short, silent, film]
    assert all(f"Skipped: {path}" in caplog.text for path in (short, silent, film))

    with pytest.raises(InputError, match=r"film\.mov is not audio"):
        read_clips([good, film], 60, named=[good, film])
    with pytest.raises(InputError, match=r"short\.wav lasts 0\.20 s"):
        read_clips([short, silent], 60)
    with pytest.raises(InputError, match=r"word\.wav lasts 1\.00 s, and at least 1\.5"):
        read_clips([saved(tmp_path / "word.wav", SPEECH[RATE : 2 * RATE], RATE), silent], 60)


def test_a_click_changes_neither_the_level_nor_the_measures(tmp_path):
    quiet = 0.01 * SPEECH
    clean = reference_of(saved(tmp_path / "a.wav", quiet, RATE))
    quiet[5000:5006] = 0.99
    clicked = reference_of(saved(tmp_path / "b.wav", quiet, RATE))
    measures = [
        (each.pitch, each.syllable_rate, np.median(np.abs(each.sound.samples)))
        for each in (clicked, clean)
    ]
    assert measures[0] == pytest.approx(measures[1], rel=0.05)
