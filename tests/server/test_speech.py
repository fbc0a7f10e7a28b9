import base64
import io
import json
import shutil
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest
import soundfile
import soxr

from voiceclone_cli import Synthesizer
from voiceclone_cli.audio.io.encoding import SYNTHETIC_TAG
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.server import connection, run, speech
from voiceclone_cli.tts.kokoro.model import Kokoro
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.supertonic.model import Supertonic
from voiceclone_cli.tts.voice_files import write_voice

TEXT = "Hello there.\n\nA second paragraph follows."
OWN_SPEED = 1.05  # the speed at which Supertonic's voices are enrolled


def speak(client, text=TEXT, voice="me", form="wav", **more):
    create = client.audio.speech.create
    return create(model="tts-1", input=text, voice=voice, response_format=form, **more).content


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def opened(client, text):
    create = client.audio.speech.with_streaming_response.create
    return create(model="tts-1", input=text, voice="me", response_format="wav")


def heard(content):
    return soundfile.read(io.BytesIO(content))[0]


@pytest.fixture(scope="module")
def expected(tiny_model):
    speaker = Synthesizer(tiny_model, threads=1)
    return lambda text=TEXT, voice="F2", **more: np.concatenate(
        list(speaker.stream(text, voice, **more))
    )


@pytest.fixture
def gate(monkeypatch):
    """The model makes one piece for each `release`, and counts those that it has begun."""
    gate = threading.Semaphore(0)
    gate.begun = 0

    def synthesize(*_, **__):
        gate.begun += 1
        assert gate.acquire(timeout=20)
        return Sound(np.full(4410, 0.1), 44_100)

    monkeypatch.setattr(Supertonic, "synthesize", synthesize)
    yield gate
    gate.release(1000)


@pytest.mark.parametrize("form", ["wav", "flac"])
def test_lossless_formats_hold_the_synthesizers_samples_and_the_tag(client, expected, form):
    with soundfile.SoundFile(io.BytesIO(speak(client, form=form, speed=1.5))) as file:
        assert (file.format, file.samplerate, file.comment) == (form.upper(), 44_100, SYNTHETIC_TAG)
        np.testing.assert_allclose(file.read(), expected(speed=1.5 * OWN_SPEED), atol=2**-15)


@pytest.mark.parametrize(("speed", "models"), [(0.25, 0.5), (4, 2)])
def test_speed_has_openais_whole_range(client, expected, speed, models):
    length = len(expected("Hi.", speed=models)) * models / speed / OWN_SPEED
    assert len(heard(speak(client, "Hi.", speed=speed))) == pytest.approx(length, abs=2)


def test_a_speed_of_one_is_the_voices_own_pace(client):
    assert speak(client, speed=1.0) == speak(client)


def test_pcm_is_at_24_khz(client, expected):
    samples = np.frombuffer(speak(client, form="pcm"), "<i2") / 32768
    np.testing.assert_allclose(samples, soxr.resample(expected(), 44_100, 24_000), atol=2**-14)


@pytest.mark.parametrize(
    ("form", "mark"), [(openai.omit, b"LAME"), ("opus", b"OpusHead"), ("aac", b"\xff\xf1")]
)
def test_lossy_formats_are_whole_and_tagged(client, expected, tmp_path, form, mark):
    (tmp_path / "reply").write_bytes(content := speak(client, form=form))
    sound, samples = read_audio(tmp_path / "reply"), expected()
    assert mark in content
    assert SYNTHETIC_TAG.encode() in content
    assert 0 <= sound.seconds - len(samples) / 44_100 + 0.001 < 0.15
    assert sound.samples.std() == pytest.approx(samples.std(), rel=0.2)


def test_events_carry_the_same_audio(client):
    lines = speak(client, stream_format="sse").decode().split("\n\n")[:-1]
    *deltas, done = (json.loads(line.removeprefix("data: ")) for line in lines)
    assert b"".join(base64.b64decode(delta["audio"]) for delta in deltas) == speak(client)
    frames = round(len(heard(speak(client))) / 44_100 * 50)
    usage = {"input_tokens": len(TEXT), "output_tokens": frames, "total_tokens": len(TEXT) + frames}
    assert done == {"type": "speech.audio.done", "usage": usage}
    assert max(map(len, lines)) < 2**16  # aiohttp's limit on a line


def test_requests_at_once_get_their_own_words_and_voice(client, expected):
    orders = [(f"Order {n}.\n\nIt has {n} parts.", ["F1", "F2", "M1"][n % 3]) for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda order: speak(client, *order), orders))
    for order, reply in zip(orders, replies, strict=True):
        np.testing.assert_allclose(heard(reply), expected(*order), atol=2**-15)


def test_a_voice_comes_changes_and_goes_without_a_restart(client, folder, tiny_model):
    for preset in ("M1", "M2"):
        shutil.copy(tiny_model / "voice_styles" / f"{preset}.json", folder / "new é.json")
        assert speak(client, "Hi.", {"id": "new é"}) == speak(client, "Hi.", preset)
    (folder / "new é.json").unlink()
    with pytest.raises(openai.BadRequestError, match="no voice"):
        speak(client, "Hi.", "new é")


@pytest.mark.parametrize("name", ["nova", "Nova"])
def test_openais_names_lead_to_a_namesake_or_the_default(serve, folder, tiny_model, name):
    shutil.copy(tiny_model / "voice_styles" / "F1.json", folder / f"{name}.json")
    (folder / "me.json").rename(folder / "Ann.json")
    plain, chosen = serve(), serve(default_voice="M2")
    assert speak(plain, "Hi.", "alloy") == speak(plain, "Hi.", "Ann")
    assert speak(chosen, "Hi.", "alloy") == speak(plain, "Hi.", "M2")
    assert speak(chosen, "Hi.", "nova") == speak(plain, "Hi.", "F1")


def test_a_path_is_no_voice(client, folder, tiny_model, monkeypatch):
    shutil.copy(folder / "me.json", folder.parent / "outside.json")
    monkeypatch.chdir(folder.parent)
    for voice in ("outside", "../outside", str(folder / "me.json"), "me.json"):
        with pytest.raises(openai.BadRequestError, match="no voice"):
            speak(client, "Hi.", voice)


def test_what_cannot_be_done_is_a_400_in_openais_form(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    for given, message in [
        ({"extra_body": {"volume_multiplier": -1}}, "volume_multiplier"),
        ({"text": "a" * 4097}, "limit is 4,096"),
        ({"text": 7}, "$.input"),
        ({"speed": 4.5}, "speed"),
        ({"form": "wma"}, "Choose from: mp3"),
        ({"form": "aac"}, "[media]"),
    ]:
        with pytest.raises(openai.BadRequestError) as refusal:
            speak(client, **given)
        assert message in refusal.value.body["message"]
        assert refusal.value.type == "invalid_request_error"


def test_a_failure_of_the_model_is_never_taken_for_speech(client, monkeypatch):
    levels = iter([np.nan, 0.1, np.nan])
    monkeypatch.setattr(Supertonic, "synthesize", lambda *_, **__: Sound([next(levels)], 44_100))
    with pytest.raises(openai.InternalServerError, match="Speaking failed"):
        speak(client)
    with pytest.raises(openai.APIConnectionError):
        speak(client)


def test_audio_comes_as_it_is_made_and_hanging_up_stops_the_work(client, gate):
    gate.release()
    with opened(client, "Hello there.\n\n" * 50) as reply:
        assert next(reply.iter_bytes(8000)).startswith(b"RIFF")
    time.sleep(0.3)  # for the server to notice
    gate.release(1000)
    speak(client, "Hello there.\n\n" * 10)  # which would take turns with the other
    assert gate.begun <= 2 + 10


def test_stopping_cuts_a_long_request_short_without_a_traceback(serve, gate, monkeypatch, capfd):
    monkeypatch.setattr(run, "GRACE_SECONDS", 0.1)
    gate.release()
    with opened(serve(), "Hello there.\n\n" * 50) as reply:
        serve.last.uvicorn.should_exit = True
        with pytest.raises(Exception, match="incomplete"):
            reply.read()
    assert "Traceback" not in capfd.readouterr().err


def ask_in_http_1_0(client, text):
    """The reply as a file, which ends when the connection does."""
    body = json.dumps({"input": text, "voice": "me", "response_format": "wav"})
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20) as link:
        link.sendall(
            "POST /v1/audio/speech HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/json"
            f"\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        return link.makefile("rb")


def test_an_http_1_0_reply_that_is_whole_ends_in_good_order(client):
    with ask_in_http_1_0(client, TEXT) as reply:
        assert reply.read().partition(b"\r\n\r\n")[2] == speak(client, TEXT, form="wav")


def test_stopping_resets_an_http_1_0_connection(serve, gate, monkeypatch):
    monkeypatch.setattr(run, "GRACE_SECONDS", 0.1)
    gate.release()
    with ask_in_http_1_0(serve(), "Hello there.\n\n" * 50) as reply:
        assert b"200" in reply.readline()
        serve.last.uvicorn.should_exit = True
        with pytest.raises(ConnectionResetError):
            reply.read()


def test_a_failure_in_mid_speech_resets_an_http_1_0_connection(client, monkeypatch):
    levels = iter([0.1, np.nan])
    monkeypatch.setattr(Supertonic, "synthesize", lambda *_, **__: Sound([next(levels)], 44_100))
    with ask_in_http_1_0(client, TEXT) as reply, pytest.raises(ConnectionResetError):
        reply.read()


def test_a_short_request_does_not_wait_for_a_long_ones_piece(client, monkeypatch):
    begun, go_on = [], {"story": threading.Semaphore(0), "Help": threading.Semaphore(0)}

    def synthesize(_, chunk, *__):
        begun.append(word := "Help" if "Help" in chunk.text else "story")
        assert go_on[word].acquire(timeout=20)
        return Sound(np.full(4410, 0.1), 44_100)

    monkeypatch.setattr(Supertonic, "synthesize", synthesize)
    with ThreadPoolExecutor(2) as pool:
        story = pool.submit(speak, client, "A story goes on and on and on.\n\n" * 5)
        wait_until(lambda: begun == ["story"])
        call = pool.submit(speak, client, "Help!")
        wait_until(lambda: begun == ["story", "Help"])
        go_on["story"].release(5)
        time.sleep(0.2)
        assert begun == ["story", "Help"]  # the story's next piece gives way
        go_on["Help"].release()
        assert heard(call.result()).any()
        assert heard(story.result()).any()


@pytest.mark.parametrize("pieces", [1, 3])
def test_a_client_that_never_reads_is_cut_off(serve, monkeypatch, pieces):
    more_than_a_socket_holds = Sound(np.full(6_000_000, 0.1, np.float32), 44_100)
    monkeypatch.setattr(Supertonic, "synthesize", lambda *_: more_than_a_socket_holds)
    monkeypatch.setattr(connection, "STALL_SECONDS", 0.2)
    client = serve()
    with opened(client, "Hello there.\n\n" * pieces) as reply:
        wait_until(lambda: not serve.last.uvicorn.server_state.connections)
        with pytest.raises(Exception, match="reset"):
            reply.read()


def test_a_client_that_never_asks_is_cut_off_but_not_one_that_waits(client, gate, monkeypatch):
    monkeypatch.setattr(connection, "STALL_SECONDS", 0.3)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(speak, client, "Hi.")
        wait_until(lambda: gate.begun)
        with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=20) as link:
            link.sendall(b"POST /v1/audio/spe")
            with pytest.raises(ConnectionResetError):
                link.recv(1)
        gate.release()
        assert heard(waiting.result()).any()


def test_a_full_queue_is_refused_at_once_and_then_clears(client, gate, monkeypatch):
    monkeypatch.setattr(speech, "MAX_REQUESTS", 1)
    gate.release()
    with opened(client, TEXT) as reply:
        with pytest.raises(openai.RateLimitError):
            speak(client)
        gate.release(1000)
        reply.read()
    assert heard(speak(client)).any()


@pytest.mark.slow
@pytest.mark.kokoro
def test_kokoro_and_supertonic_speak_side_by_side(client, folder, kokoro_folder):
    style = mean_voice()["style"]
    np.savez(folder / "pack.npz", ann=style, bo=style * 0.9)
    np.save(folder / "bo2.npy", style * 0.9)
    orders = [("Yes.", "ann"), ("No.", "bo"), ("No.", "me")]
    with ThreadPoolExecutor(3) as pool:
        _, bo, me = pool.map(lambda order: speak(client, *order), orders)
    [samples] = Synthesizer(kokoro_folder, threads=1).stream("No.", folder / "bo2.npy")
    np.testing.assert_allclose(heard(bo), samples, atol=2**-15)
    assert me == speak(client, "No.", "F2")


@pytest.mark.kokoro
def test_speaking_beside_each_other_changes_neither_reply(serve, folder, kokoro_folder):
    write_voice(folder / "ann.bin", mean_voice())
    client = serve(kokoro_folder)
    story = "The boats that had been out all night were coming in.".ljust(130)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda text: speak(client, text, "ann"), [story, "Help me!"]))
    assert together == [speak(client, story, "ann"), speak(client, "Help me!", "ann")]


@pytest.mark.kokoro
def test_an_adapter_is_played_from_when_it_appears(serve, folder, kokoro_folder, monkeypatch):
    def synthesize(_, prompt, voice, speed):
        return Sound(np.full(100, voice.get("bias", [0])[0]), 24_000)

    monkeypatch.setattr(Kokoro, "load", lambda _: None)
    monkeypatch.setattr(Kokoro, "synthesize", synthesize)
    client = serve(kokoro_folder)
    for adapter, level in [({}, 0), ({"bias": np.float32([0.5])}, 0.5)]:
        write_voice(folder / "ann.bin", mean_voice() | adapter)
        assert heard(speak(client, "Yes.", "ann"))[0] == level


@pytest.mark.parametrize("name", ["nova.bin", "nova.json", "M1.json"])
@pytest.mark.parametrize("damage", ["empty", "cut", "a lost link"])
def test_no_other_voice_stands_in_for_a_damaged_one(client, folder, name, damage):
    if damage == "a lost link":
        (folder / name).symlink_to("lost")
    else:
        (folder / name).write_bytes((folder / "me.json").read_bytes()[: 900 * (damage == "cut")])
    voice = name.partition(".")[0]
    with pytest.raises(openai.InternalServerError, match=voice) as refusal:
        speak(client, "Hi.", voice)
    assert str(folder) not in str(refusal.value)


def test_a_name_that_two_files_share_is_refused_with_both(client, folder):
    whole = speak(client, "Hi.")
    write_voice(folder / "me.bin", mean_voice())
    with pytest.raises(openai.BadRequestError, match=r"me\.bin or me\.json"):
        speak(client, "Hi.")
    assert speak(client, "Hi.", "me.json") == whole


def test_a_folder_that_has_gone_is_the_servers_fault_and_shows_no_path(client, folder):
    folder.rename(folder.with_name("elsewhere"))
    with pytest.raises(openai.InternalServerError) as refusal:
        speak(client, "Hi.")
    assert str(folder) not in str(refusal.value)
