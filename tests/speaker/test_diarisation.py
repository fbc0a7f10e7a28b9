import numpy as np
import pytest

from tests.sounds import RATE, speech_of_person, tune
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.speaker.diarisation import diarise
from voiceclone_cli.speaker.onnx_encoder import OnnxEncoder
from voiceclone_cli.speaker.spectral import SpectralEncoder

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def encoder(campplus):
    return OnnxEncoder("campplus", campplus)


def found_in(parts, encoder):
    """For each part, the share of it that each label was given."""
    turns = diarise(Sound(np.concatenate(parts), RATE), encoder)
    edges = np.cumsum([0, *map(len, parts)]) / RATE
    shares = [dict.fromkeys(("main", "other", "music"), 0) for _ in parts]
    for turn in turns:
        for share, start, end in zip(shares, edges, edges[1:], strict=False):
            share[turn.label] += max(min(end, turn.end) - max(start, turn.start), 0) / (end - start)
    return shares


def test_two_women_are_told_apart(shared, encoder):
    main, other = (speech_of_person(shared, person) for person in (533, 3331))
    first, second, third = found_in([main[0], other[0], main[1]], encoder)
    assert min(first["main"], second["other"], third["main"]) > 0.8
    assert second["main"] < 0.1


def test_without_an_encoder_a_man_and_music_are_told_from_a_woman(shared):
    woman, man = (speech_of_person(shared, person) for person in (1998, 3005))
    parts = [tune(6), woman[0], man[0], woman[1], woman[2], tune(6)]
    labels = ["music", "main", "other", "main", "main", "music"]
    shares = found_in(parts, SpectralEncoder())
    assert [max(share, key=share.get) for share in shares] == labels
    assert shares[2]["main"] < 0.1


@pytest.mark.parametrize("person", [1688, 3331])  # the two whose voices vary most
def test_one_person_is_not_taken_for_two(shared, encoder, person):
    sound = Sound(np.concatenate(speech_of_person(shared, person)), RATE)
    assert diarise(sound, encoder) == diarise(sound, SpectralEncoder()) == []


@pytest.mark.parametrize("samples", [tune(8), np.zeros(4 * RATE), np.zeros(10)])
def test_a_sound_with_no_speech_has_no_turns(samples):
    assert diarise(Sound(samples, RATE), SpectralEncoder()) == []
