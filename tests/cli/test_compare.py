import json

import pytest

from tests.support import SAMPLES


def test_compare_tells_a_speaker_from_a_stranger(cli, shared, campplus):
    first, again = sorted((shared / "speech/1998").iterdir())[:2]
    stranger = next((shared / "speech/3005").iterdir())
    for encoder, gap in ((campplus, 0.5), ("spectral", 0.2)):
        run = cli("compare", first, again, stranger, "--speaker-encoder", encoder, "--json")
        itself, same, other = json.loads(run.out)["recordings"]
        assert itself["similarity"] == pytest.approx(1)
        assert same["similarity"] > other["similarity"] + gap
        assert abs(same["semitones"]) < 1.5
        assert other["semitones"] < -10


def test_compare_prints_a_table_and_labels_the_weak_loss(cli):
    run = cli("compare", SAMPLES / "ref.wav", SAMPLES / "ref.wav", "--speaker-encoder", "spectral")
    assert run.out.count("1.00") == 2
    assert "weaker" in run.out
