import numpy as np
import openai
import pytest


def speak(client, text, voice="M1"):
    reply = client.audio.speech.create(
        model="tts-1", voice=voice, input=text, response_format="pcm"
    )
    return np.frombuffer(reply.content, np.int16)


def test_a_request_obeys_its_marks(client):
    as_me = speak(client, "Hello there.", "me")
    assert np.array_equal(speak(client, "[voice:me] Hello there."), as_me)
    short, long = (len(speak(client, f'In. <break time="{s}s"/> Out.')) for s in (1, 3))
    assert long - short == pytest.approx(2 * 24_000, abs=2)


def test_a_voice_mark_is_never_a_path(client, folder, tiny_model):
    for path in (folder / "me.json", tiny_model / "voice_styles/F1.json", "../voices/me"):
        with pytest.raises(openai.BadRequestError, match="There is no voice"):
            speak(client, f"Hi. [voice:{path}] Ho.")


def test_a_requests_pauses_are_limited(client):
    with pytest.raises(openai.BadRequestError, match="limit is 600 s"):
        speak(client, "Hi. [pause:300s]" * 3)
