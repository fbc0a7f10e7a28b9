"""Consents and custom voices, through OpenAI's own client."""

import io
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openai
import pytest
import soundfile

from tests.enrolling import QUICK
from tests.support import SAMPLES
from voiceclone_cli.audio.io.encoding import FORMATS, encode_stream
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Notice
from voiceclone_cli.server import consents, custom_voices, jobs, run, uploads
from voiceclone_cli.tts.voice_files import stored_metadata


def wav(samples, rate=16_000, form="WAV"):
    soundfile.write(content := io.BytesIO(), samples, rate, format=form)
    return content.getvalue()


SPEECH, RATE = soundfile.read(SAMPLES / "ref.wav")
RECORDING = wav(SPEECH[: 4 * RATE], RATE)


def agree(client, name="Ann", recording=RECORDING, language="en-US"):
    create = client.audio.voice_consents.create
    return create(name=name, language=language, recording=("../../a.wav", recording))


def create(client, consent, name="Ann", sample=RECORDING):
    return client.audio.voices.create(name=name, consent=consent, audio_sample=("a.wav", sample))


def speak(client, voice):
    return client.audio.speech.create(model="tts-1", input="Hi.", voice=voice).content


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def client(serve):
    return serve(allow_enroll=True, api_key="key")


@pytest.fixture
def fits(monkeypatch, tiny_model):
    """Jobs copy a preset in place of fitting, once `go` is set, or fail with `error`."""

    class Fits:
        go, started, begun, error = threading.Event(), threading.Event(), 0, None

    def run(self, job):
        Fits.begun += 1
        Fits.started.set()
        assert Fits.go.wait(20)
        shutil.copy(tiny_model / "voice_styles" / "M2.json", job.arguments["output"])
        job.error = Fits.error and Notice("failed", Fits.error.format(**job.arguments))
        with self._changed:
            self._set(job, "failed" if job.error else "done")

    monkeypatch.setattr(jobs.Jobs, "_run", run)
    Fits.go.set()
    return Fits


@pytest.mark.slow
def test_a_voice_is_made_spoken_and_deleted(serve, folder, tiny_model, tmp_path):
    (config := tmp_path / "quick.toml").write_text(QUICK.format(model=tiny_model))
    client = serve(None, allow_enroll=True, config=config).with_options(timeout=300)
    before, consent = files_in(folder), agree(client)
    voice = create(client, consent.id)
    assert (voice.id, voice.name, voice.object) == ("Ann", "Ann", "audio.voice")
    assert speak(client, {"id": voice.id}) not in (speak(client, "me"), speak(client, "F1"))

    metadata = stored_metadata(folder / "Ann.json")
    record = folder / "consents" / f"{consent.id}.json"
    assert metadata["finished"]
    assert metadata["custom"]["consent"] == json.loads(record.read_bytes())
    assert str(tmp_path) not in json.dumps(metadata)
    made = files_in(folder) - before
    assert made == {folder / "Ann.json", record, record.with_suffix(".wav")}
    assert os.name == "nt" or not any(file.stat().st_mode & 0o077 for file in made)

    with pytest.raises(openai.BadRequestError, match="First delete the voices"):
        client.audio.voice_consents.delete(consent.id)
    assert client.audio.voices.delete(voice.id).deleted
    assert client.audio.voice_consents.delete(consent.id).deleted
    assert files_in(folder) == before
    with pytest.raises(openai.BadRequestError, match="no voice"):
        speak(client, voice.id)


def test_consents_are_listed_renamed_and_kept_private(client, folder):
    calls = client.audio.voice_consents
    made = [agree(client, name) for name in ("Ann", "<b>Bo</b>", "Zoë")]
    assert {(c.id, c.name) for c in calls.list(limit=2)} == {(c.id, c.name) for c in made}
    assert len(calls.list(limit=2).data) == 2
    renamed = calls.update(made[0].id, name="Anne")
    assert calls.retrieve(made[0].id) == renamed == made[0].model_copy(update={"name": "Anne"})
    stored = folder / "consents" / f"{renamed.id}.wav"
    assert stored.read_bytes() == RECORDING
    assert json.loads(stored.with_suffix(".json").read_bytes())["format"] == 1
    private = [stored.parent, *stored.parent.iterdir(), folder / ".fits"]
    assert os.name == "nt" or not any(path.stat().st_mode & 0o077 for path in private)


def test_the_routes_need_the_option_and_the_key(serve, client, cli):
    with pytest.raises(openai.NotFoundError):
        agree(serve())
    stranger = client.with_options(api_key="wrong")
    for call in (
        lambda: agree(stranger),
        lambda: create(stranger, "cons_1"),
        stranger.audio.voice_consents.list,
        lambda: stranger.audio.voices.delete("me"),
    ):
        with pytest.raises(openai.AuthenticationError):
            call()
    assert "give --voices" in cli("serve", "--allow-enroll", "--port", 0).err


def test_a_web_page_cannot_post_a_form(serve):
    page = serve(allow_enroll=True).with_options(default_headers={"Origin": "https://a.example"})
    with pytest.raises(openai.PermissionDeniedError):
        agree(page)


def test_a_name_stays_in_the_folder_and_replaces_nothing(client, fits, folder, tmp_path):
    consent, mine = agree(client).id, speak(client, "me")
    for name, expected in [
        ("../../out", "out"),
        (str(Path("/a/b.json")), "a-b-json"),
        ("ME", "ME-2"),
        ("M1", "M1-2"),
        ("nul", "nul-2"),
        ("..", "voice"),
        ("a+b, \0c", "a-b- -c"),
        ("𝒜" * 100, "𝒜" * 48),
    ]:
        voice = create(client, consent, name)
        assert (voice.id, voice.name) == (expected, name)
        assert speak(client, voice.id) == speak(client, "M2")
    assert speak(client, "me") == mine
    assert [path.name for path in tmp_path.iterdir()] == ["voices"]


def test_only_what_a_client_made_can_be_deleted(client, folder):
    for name in ("me", "M1", "../voices/me", "*"):
        for calls in (client.audio.voices, client.audio.voice_consents):
            with pytest.raises(openai.NotFoundError):
                calls.delete(name)
    assert (folder / "me.json").exists()


def test_a_client_that_times_out_and_asks_again_gets_the_one_voice(client, fits):
    consent = agree(client).id
    fits.go.clear()
    with pytest.raises(openai.APITimeoutError):
        create(client.with_options(timeout=0.3), consent)
    with ThreadPoolExecutor(1) as pool:
        again = pool.submit(create, client, consent)
        assert fits.started.wait(20)
        assert speak(client, "me")  # speech goes on meanwhile
        with pytest.raises(openai.BadRequestError, match="First delete"):
            client.audio.voice_consents.delete(consent)
        fits.go.set()
        assert again.result() == create(client, consent)
    assert fits.begun == 1


def test_stopping_in_mid_fit_tells_the_client_and_keeps_no_sample(
    serve, fits, folder, monkeypatch, capfd
):
    monkeypatch.setattr(run, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(jobs.Jobs, "cancel", lambda *_: fits.go.set())
    client, fits.error = serve(allow_enroll=True), "It was stopped."
    fits.go.clear()
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(create, client, agree(client).id)
        assert fits.started.wait(20)
        serve.last.uvicorn.should_exit = True
        with pytest.raises(openai.InternalServerError, match="is stopping"):
            reply.result()
    serve.thread.join()
    assert not files_in(folder / ".fits")
    assert "Traceback" not in capfd.readouterr().err


def test_the_numbers_of_things_are_limited(client, fits, monkeypatch):
    monkeypatch.setattr(consents, "MAX_CONSENTS", 1)
    monkeypatch.setattr(custom_voices, "MAX_FITS", 1)
    consent = agree(client).id
    with pytest.raises(openai.BadRequestError, match="limit is 1 consents"):
        agree(client)
    fits.go.clear()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(create, client, consent)
        assert fits.started.wait(20)
        with pytest.raises(openai.RateLimitError):
            create(client, consent, "Bo")
        fits.go.set()
    monkeypatch.setattr(custom_voices, "MAX_VOICES", 1)
    with pytest.raises(openai.BadRequestError, match="limit is 1 voices"):
        create(client, consent, "Bo")


def test_a_bad_upload_is_refused_before_any_fit_and_leaves_nothing(
    client, fits, folder, monkeypatch
):
    consent, before = agree(client).id, files_in(folder)
    monkeypatch.setattr(uploads, "MAX_SECONDS", 60)
    too_long = np.zeros(61 * 8000)
    for given, status, message in [
        ({"sample": b"\0" * (10 << 20) + b"\0"}, 413, "at most"),
        ({"sample": b"\0" * (11 << 20)}, 413, "at most"),
        ({"sample": wav(too_long, 8000, "FLAC")}, 400, "longer than"),
        ({"sample": b"".join(encode_stream([too_long], FORMATS[".aac"], 8000))}, 400, "longer"),
        ({"sample": b"Dear Ann"}, 400, "The recording is not audio"),
        ({"sample": b""}, 400, "The recording"),
        ({"sample": wav(np.zeros(48_000))}, 400, "The recording"),
        ({"name": " "}, 400, "`name`"),
        ({"name": "a" * 101}, 400, "`name`"),
        ({"consent": "../me"}, 404, "no consent"),
    ]:
        with pytest.raises(openai.APIStatusError, match=message) as refusal:
            create(client, **{"consent": consent} | given)
        assert refusal.value.status_code == status
        assert str(folder) not in str(refusal.value)
    with pytest.raises(openai.BadRequestError, match="audio_sample"):
        client.audio.voices.create(name="Ann", type="prompt", prompt="A calm voice.")
    with pytest.raises(openai.BadRequestError, match="en-US"):
        agree(client, language="British English")
    assert (files_in(folder), fits.begun) == (before, 0)


@pytest.mark.parametrize(
    ("cause", "status"), [("{recordings} has two speakers.", 400), ("{output} is lost.", 500)]
)
def test_a_failed_fit_is_not_retried_and_leaves_nothing(client, fits, folder, cause, status):
    consent, before, fits.error = agree(client).id, files_in(folder), cause
    with pytest.raises(openai.APIStatusError) as refusal:
        create(client.with_options(max_retries=2), consent)
    assert refusal.value.status_code == status
    assert str(folder) not in str(refusal.value)
    assert (files_in(folder), fits.begun) == (before, 1)


def test_a_killed_servers_sample_is_swept_but_not_a_live_ones(serve, folder):
    (left := folder / ".fits" / "uploads" / "recording.wav").parent.mkdir(parents=True)
    left.touch()
    serve(allow_enroll=True)
    assert not left.exists()
    left.touch()
    with pytest.raises(InputError, match="Another voiceclone"):
        serve(allow_enroll=True)
    assert left.exists()
