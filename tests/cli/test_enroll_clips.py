"""`enroll` on several clips: folders, the limit, and whose clips they are."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.enrolling import write_clip
from tests.support import SAMPLES
from voiceclone_cli.audio.io.reading import read_audio

RATE = 16_000
SPEECH = read_audio(SAMPLES / "ref.wav").at(RATE).samples


@pytest.fixture
def used(enroll):
    """The JSON of an enrollment of no steps."""

    def used(first, *more):
        run = enroll(*more, "--steps", 0, "--no-verify", "--force", "--json", ref=first)
        assert run.code == 0, run.err
        return json.loads(run.out)

    return used


@pytest.fixture(params=["spectral", "campplus"])
def encoder(request):
    name = request.param
    return "--speaker-encoder", name if name == "spectral" else request.getfixturevalue(name)


def reasons(result):
    return {Path(each["file"]).name: each["reason"] for each in result["left_out"]}


def write_short_clips(count, seconds):
    Path("short").mkdir()
    for n in range(count):
        soundfile.write(f"short/{n}.wav", SPEECH[(n + 1) * RATE // 2 :][: seconds * RATE], RATE)


def test_a_folder_gives_a_voice_of_its_name_and_the_rest_is_named(enroll, used, tmp_path, rng):
    write_clip(tmp_path / "Dr. Ann/1.wav")
    write_clip(tmp_path / "Dr. Ann/more/2.flac", 4)
    soundfile.write("Dr. Ann/hiss.wav", 0.1 * rng.standard_normal(2 * RATE), RATE)
    Path("Dr. Ann/broken.wav").write_text("These are only words.")
    Path("Dr. Ann/notes.md").write_text("Not a recording.")
    result = used("Dr. Ann/")
    assert result["voice"] == "Dr. Ann.json"
    assert 6 < result["speech_seconds"] <= 8
    assert reasons(result).keys() == {"hiss.wav", "broken.wav"}
    assert used("Dr. Ann", "Dr. Ann/1.wav")["speech_seconds"] == result["speech_seconds"]
    assert used("Dr. Ann", "ref.wav")["speech_seconds"] > result["speech_seconds"] + 6

    summary = enroll("--steps", 0, "--force", ref="Dr. Ann").out
    assert f"Left out: {Path('Dr. Ann/hiss.wav')}: no voiced speech." in summary


def test_a_folder_without_recordings_is_refused(enroll, tmp_path):
    (tmp_path / "empty").mkdir()
    run = enroll(ref="empty")
    assert (run.code, "empty holds no recordings" in run.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "seconds"), [(9, 1), (4, 2)])
def test_short_clips_add_to_a_long_one(used, count, seconds):
    soundfile.write("long.wav", np.resize(SPEECH, 45 * RATE), RATE)
    write_short_clips(count, seconds)
    together = used("long.wav", *sorted(Path("short").iterdir()))
    assert together["left_out"] == []
    assert together["speech_seconds"] > used("long.wav")["speech_seconds"] + 0.7 * count * seconds


def test_clips_of_a_second_are_enough_together(used):
    write_short_clips(9, 1)
    assert used("short")["speech_seconds"] > 6


@pytest.mark.slow
def test_speech_is_used_up_to_the_limit_and_the_rest_is_named(used):
    soundfile.write("long.wav", np.resize(SPEECH, 50 * RATE), RATE)
    soundfile.write("longer.wav", np.resize(SPEECH[RATE:], 55 * RATE), RATE)
    result = used("long.wav", "longer.wav")
    assert result["speech_seconds"] == pytest.approx(60)
    (reason,) = reasons(result).values()
    assert "over the limit of 60 s" in reason


@pytest.mark.slow
@pytest.mark.parametrize(("person", "stranger", "hertz"), [(1998, 3005, 200), (2414, 533, 120)])
def test_a_strangers_clip_is_left_out(used, shared, encoder, person, stranger, hertz):
    own = sorted((shared / f"speech/{person}").iterdir())[:2]
    other = max((shared / f"speech/{stranger}").iterdir(), key=lambda path: path.stat().st_size)
    result = used(other, *own, *encoder)
    assert reasons(result) == {other.name: "another speaker"}
    assert result["reference"]["pitch"] == pytest.approx(hertz, rel=0.05)


def test_with_no_majority_it_stops_and_says_how_to_choose(enroll, shared, encoder, tmp_path):
    (tmp_path / "both").mkdir()
    for name, person in (("her", 1998), ("him", 3005)):
        shutil.copy(min((shared / f"speech/{person}").iterdir()), f"both/{name}.flac")
    run = enroll(*encoder, ref="both")
    assert run.code == 2
    assert all(text in run.err for text in ("her.flac", "him.flac", "Name only one person's"))
    assert not list(tmp_path.glob("both.*"))


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["speech-extra/3331", "speech-extra/1688", "real/accents/p245"])
def test_a_persons_own_clips_are_all_kept(used, shared, encoder, folder):
    assert all("limit" in reason for reason in reasons(used(shared / folder, *encoder)).values())
