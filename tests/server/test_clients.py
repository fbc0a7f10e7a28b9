"""What apps really send: stray texts, blends, and the fields of other servers."""

import io
import shutil
import wave

import numpy as np
import openai
import pytest
import soundfile

from voiceclone_cli import Synthesizer
from voiceclone_cli.audio.io.encoding import SYNTHETIC_TAG
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.server.protocol import OPENAI_VOICES
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import write_voice

CLAUSES = (
    "When the rain had stopped at last, we walked down to the harbour, where the boats that had"
    " been out all night were coming in."
)


def speak(client, text="Hello there.", voice="me", form="wav", **fields):
    return client.audio.speech.create(
        model="tts-1", input=text, voice=voice, response_format=form, extra_body=fields
    ).content


def heard(content):
    return soundfile.read(io.BytesIO(content))[0]


def test_a_text_with_no_words_is_a_short_silence(client):
    for text in ("...", "😀", "```\nprint(1)\n```", " \n", "", "<3", "---", "<think>Hm.</think>"):
        assert np.array_equal(heard(speak(client, text)), np.zeros(11_025)), text
    assert len(heard(speak(client, "[pause:2s]"))) == 2 * 44_100
    for form in ("mp3", "opus", "flac"):
        assert len(silence := heard(speak(client, "...", form=form)))
        assert np.abs(silence).max() < 1e-3
    with pytest.raises(openai.BadRequestError, match="no voice"):
        speak(client, "...", "nobody")


def test_words_that_the_voice_cannot_read_are_not_passed_off_as_silence(client):
    with pytest.raises(openai.BadRequestError, match="nothing to speak"):
        speak(client, "გამარჯობა")


@pytest.mark.parametrize("text", ["Hello there.", "Yes. No. Perhaps.", CLAUSES, "..."])
def test_a_wav_of_one_piece_or_sentence_states_its_length(client, text):
    with wave.open(io.BytesIO(content := speak(client, text))) as file:
        assert file.getnframes() == len(heard(content))
    assert SYNTHETIC_TAG.encode() in content


def test_a_blend_is_the_one_that_say_makes(client, tiny_model):
    speaker = Synthesizer(tiny_model, threads=1)
    for ours, spellings in {
        "F1,M1": ["F1+M1", "F1,M1", " F1 + M1 "],
        "F2:75,M1:25": ["me(3)+M1(1)", "me (3) + M1", "me:75, M1:25", "me(0.75)+M1(.25)"],
    }.items():
        [expected] = speaker.stream("Hello there.", ours)
        for voice in spellings:
            np.testing.assert_allclose(heard(speak(client, voice=voice)), expected, atol=2**-14)
    assert speak(client, "[voice:F1+M1] Hello there.") == speak(client, voice="F1+M1")


def test_a_listed_name_is_never_taken_apart(client, folder):
    for name in ("F1+M1", "me (2)", "Smith, Ann"):
        shutil.copy(folder / "me.json", folder / f"{name}.json")
        assert speak(client, voice=name) == speak(client, voice=f" {name}") == speak(client)
    assert speak(client, voice="me (2)+M1") == speak(client, voice="me+M1")


def test_a_blend_names_only_listed_voices_of_one_model(serve, folder, tiny_kokoro, tmp_path):
    shutil.copy(folder / "me.json", outside := tmp_path / "outside.json")
    write_voice(folder / "ann.bin", mean_voice())
    (config := tmp_path / "config.toml").write_text(f"[models.kokoro]\npath = '{tiny_kokoro}'")
    client = serve(config=config)
    for voice, message in [
        (f"me+{outside}", "no voice"),
        (f"me:1,{outside}:1", "no voice"),
        ("me,../outside", "no voice"),
        ("me+", "no blend"),
        ("me(-1)+M1(2)", "positive"),
        ("me(1)+M1(nan)", "positive"),
        ("+".join(["me"] * 17), "at most 16"),
        ("me+ann", "cannot be blended"),
    ]:
        with pytest.raises(openai.BadRequestError, match=message):
            speak(client, voice=voice)


def test_each_of_openais_names_speaks(client):
    assert {speak(client, "Hi.", name, "pcm") for name in OPENAI_VOICES} == {
        speak(client, "Hi.", "me", "pcm")
    }


def test_lang_code_is_a_letter_or_a_language(client):
    spanish = speak(client, "Son 3.", lang="es")
    assert speak(client, "Son 3.", lang_code="e") == spanish != speak(client, "Son 3.")
    assert speak(client, "Son 3.", lang_code="es") == spanish


def test_volume_multiplier_is_the_gain_and_never_clips(client):
    plain = heard(speak(client))
    np.testing.assert_allclose(heard(speak(client, volume_multiplier=0.5)), plain / 2, atol=2**-14)
    assert not heard(speak(client, volume_multiplier=0)).any()
    loud = heard(speak(client, volume_multiplier=10))
    assert loud.std() > 1.2 * plain.std()
    assert np.mean(np.abs(loud) > 0.999) < 0.001


def test_the_lexicon_counts_from_the_next_request(serve, tmp_path):
    (lexicon := tmp_path / "words.txt").write_text("Siobhan = shiv awn")
    client = serve(lexicon=lexicon)
    assert speak(client, "Hi Siobhan.") == speak(client, "Hi shiv awn.")
    lexicon.write_text("Siobhan = shivorn")
    assert speak(client, "Hi Siobhan.") == speak(client, "Hi shivorn.")
    lexicon.write_text("Siobhan")
    with pytest.raises(openai.InternalServerError, match="lexicon") as refusal:
        speak(client)
    assert str(tmp_path) not in str(refusal.value)
    with pytest.raises(InputError, match="line 1"):
        serve(lexicon=lexicon)
