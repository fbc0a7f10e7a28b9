import json

import pytest

from tests.sounds import saved
from tests.support import SAMPLES
from voiceclone_cli.audio.io.reading import read_audio


def test_compare_tells_a_speaker_from_a_stranger(cli, shared, campplus):
    first, again = sorted((shared / "speech/1998").iterdir())[:2]
    stranger = next((shared / "speech/3005").iterdir())
    for encoder, score, unused, gap in [
        (campplus, "similarity", "spectral_match", 0.5),
        ("spectral", "spectral_match", "similarity", 0.2),
    ]:
        run = cli("compare", first, again, stranger, "--speaker-encoder", encoder, "--json")
        itself, same, other = json.loads(run.out)["recordings"]
        assert (itself[score], itself[unused]) == (pytest.approx(1), None)
        assert same[score] > other[score] + gap
        assert abs(same["semitones"]) < 1.5
        assert other["semitones"] < -10


def test_compare_prints_a_table_and_labels_the_weak_loss(cli):
    run = cli("compare", SAMPLES / "ref.wav", SAMPLES / "ref.wav", "--speaker-encoder", "spectral")
    assert run.out.count("1.00") == 2
    assert "weaker" in run.out


def test_telephone_audio_gets_a_warning_about_the_score(cli, tmp_path):
    samples = read_audio(SAMPLES / "ref.wav").at(8000).samples
    call = saved(tmp_path / "call.wav", samples, 8000, "ULAW")
    run = cli("compare", SAMPLES / "ref.wav", call, "--speaker-encoder", "spectral")
    assert run.code == 0
    assert "call.wav" in run.err and "scores are unreliable" in run.err and "ref.wav" not in run.err
