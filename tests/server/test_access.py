import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import openai
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import ROOT
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.server import protocol, run

BODY = json.dumps({"model": "tts-1", "input": "Hi.", "voice": "me"})
JSON = {"Content-Type": "application/json"}
PLAIN = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
VALUES = PLAIN | st.lists(PLAIN, max_size=2) | st.fixed_dictionaries({"id": PLAIN})


def ask(url, route, body=None, headers=JSON):
    connection = HTTPConnection("127.0.0.1", urlsplit(str(url)).port, timeout=60)
    connection.request("GET" if body is None else "POST", f"/v1/{route}", body, headers)
    reply = connection.getresponse()
    content = reply.read()
    connection.close()
    return reply.status, json.loads(content) if content.startswith(b"{") else content


def test_a_key_guards_speech_but_not_discovery(serve):
    client = serve(api_key="secret")
    order = {"model": "tts-1", "input": "Hi.", "voice": "me"}
    with pytest.raises(openai.AuthenticationError):
        client.audio.speech.create(**order)
    assert ask(client.base_url, "audio/speech", BODY)[0] == 401
    assert client.with_options(api_key="secret").audio.speech.create(**order).content
    assert ask(client.base_url, "audio/voices")[0] == 200


@pytest.mark.parametrize("route", ["audio/voices", "audio/models", "models", "test"])
def test_a_listing_under_another_hosts_name_needs_the_key(serve, route):
    url, foreign = serve(api_key="secret").base_url, {"Host": "example.test"}
    for headers, status in [
        (foreign, 403),
        (foreign | {"Authorization": "Bearer wrong"}, 403),
        (foreign | {"Authorization": "Bearer secret"}, 200),
        ({"Host": "localhost:8880"}, 200),
    ]:
        assert ask(url, route, headers=headers)[0] == status, headers


def test_behind_a_proxy_the_key_is_enough_to_speak(serve):
    url, foreign = serve(api_key="secret").base_url, JSON | {"Host": "example.test"}
    assert ask(url, "audio/speech", BODY, foreign)[0] == 401
    assert ask(url, "audio/speech", BODY, foreign | {"Authorization": "Bearer secret"})[0] == 200


def test_apps_find_the_voices_and_no_path(client, folder):
    voices = ask(client.base_url, "audio/voices")[1]["voices"]
    assert [voice["id"] for voice in voices] == ["me", "M1", "F1", "F2", "M2"]
    assert all(voice["name"] == voice["id"] for voice in voices)
    assert str(folder) not in str(voices)
    assert ask(client.base_url, "test") == (200, {"status": "ok"})
    assert ask(client.base_url, "audio/models")[1]["models"][0]["id"] == "tts-1"
    assert "tts-1" in [model.id for model in client.models.list()]


def test_what_a_web_page_can_send_is_refused(client):
    for route, body, headers, status in [
        ("audio/speech", BODY, JSON | {"Origin": "https://page.example"}, 403),
        ("audio/speech", BODY, JSON | {"Origin": "null"}, 403),
        ("audio/speech", BODY, {"Content-Type": "text/plain"}, 415),
        ("audio/speech", BODY, JSON | {"Host": "page.example:8880"}, 403),
        ("audio/voices", None, {"Host": "page.example:8880"}, 403),
        ("audio/voices", None, {"Host": "[odd"}, 403),
        ("audio/speech", None, {}, 405),
        ("audio/speech", BODY, JSON | {"Host": "localhost:8880"}, 200),
    ]:
        assert ask(client.base_url, route, body, headers)[0] == status, headers


def cors(url, method, route, headers, body=None):
    """The status, and the origin that the reply allows."""
    connection = HTTPConnection("127.0.0.1", url.port, timeout=60)
    connection.request(method, route, body, headers)
    with closing(connection), connection.getresponse() as reply:
        reply.read()
        return reply.status, reply.getheader("access-control-allow-origin")


@pytest.mark.parametrize("key", [None, "secret"])
def test_only_an_allowed_origin_works_from_a_browser(serve, key):
    url = serve(api_key=key, allow_origin=["HTTPS://Page.example:443/"]).base_url
    ours, other = {"Origin": "https://page.example"}, {"Origin": "https://other.example"}
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type,x-stainless-os",
    }
    keyed, route = JSON | {"Authorization": "Bearer secret"}, "/v1/audio/speech"
    assert cors(url, "OPTIONS", route, asking | ours) == (200, ours["Origin"])
    assert cors(url, "POST", route, keyed | ours, BODY) == (200, ours["Origin"])
    assert cors(url, "POST", route, JSON | ours, BODY) == (401 if key else 200, ours["Origin"])
    assert cors(url, "OPTIONS", route, asking | other) == (400, None)
    assert cors(url, "POST", route, JSON | other, BODY) == (401 if key else 403, None)


@pytest.mark.parametrize("origin", ["*", "null"])
def test_every_page_is_let_in_only_with_the_key(serve, origin):
    with pytest.raises(InputError, match="Any web page"):
        serve(allow_origin=origin)
    url, page = serve(api_key="secret", allow_origin=origin).base_url, {"Origin": "null"}
    assert cors(url, "GET", "/v1/audio/voices", page)[0] == 403
    keyed = page | {"Authorization": "Bearer secret"}
    assert cors(url, "GET", "/v1/audio/voices", keyed) == (200, origin)


@pytest.mark.parametrize("origin", ["page.example", "https://page.example/app", "https://*.x.test"])
def test_what_no_browser_would_send_is_no_origin(cli, origin):
    assert "is not an origin" in cli("serve", "--port", 0, "--allow-origin", origin).err


def test_health_needs_no_key(serve):
    assert cors(serve(api_key="secret").base_url, "GET", "/health", {"Host": "a.test"})[0] == 200


def test_bad_bodies_are_refused_in_json(client):
    for body, status in [
        ("{", 400),
        ("[]", 400),
        (b'{"input": "\xff", "voice": "me"}', 400),
        (BODY.ljust(140_000), 413),
        (iter([b" " * 140_000]), 413),  # chunked, so of no stated length
    ]:
        got, content = ask(client.base_url, "audio/speech", body)
        assert (got, content["error"]["type"]) == (status, "invalid_request_error")


def test_a_body_that_never_comes_is_given_up(client, monkeypatch):
    monkeypatch.setattr(protocol, "BODY_SECONDS", 0.05)
    assert ask(client.base_url, "audio/speech", "{", JSON | {"Content-Length": "99"})[0] == 408


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.sampled_from(protocol.SpeechRequest.__struct_fields__), VALUES)
def test_any_value_in_any_field_is_spoken_or_a_400(client, field, value):
    status, content = ask(
        client.base_url, "audio/speech", json.dumps(json.loads(BODY) | {field: value})
    )
    assert status == 200 or (status, content["error"]["code"]) == (400, "invalid_request")


@pytest.mark.parametrize(
    ("flags", "key", "message"),
    [
        ((), "", "--no-api-key"),
        ((), "secret", "Cannot listen"),
        (("--api-key", "secret"), "", "Cannot listen"),
        (("--no-api-key",), "", "Cannot listen"),
    ],
)
def test_another_host_needs_a_key_or_a_word(cli, tiny_model, monkeypatch, flags, key, message):
    def refuse(*_, **__):
        raise OSError("this test opens no socket")

    monkeypatch.setattr(run.socket, "create_server", refuse)
    monkeypatch.setenv("VOICECLONE_API_KEY", key)
    refused = cli("serve", "--host", "0.0.0.0", "--model", tiny_model, *flags)
    assert refused.code == 2
    assert message in refused.err


def test_a_port_in_use_and_a_missing_folder_are_explained(cli, tiny_model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = ("serve", "--model", tiny_model, "--port", taken.getsockname()[1])
        assert "choose another, give --port" in cli(*serve).err
        assert "lost cannot be read" in cli(*serve, "--voices", "lost").err


def test_a_model_without_presets_still_serves_the_folder(cli, serve, tiny_model, tmp_path):
    without = shutil.ignore_patterns("voice_styles")
    bare = shutil.copytree(tiny_model, tmp_path / "bare", ignore=without)
    assert "no voice to serve" in cli("serve", "--model", bare, "--port", 0).err
    assert ask(serve(bare).base_url, "audio/speech", BODY)[0] == 200


@pytest.mark.slow
def test_the_command_serves_on_loopback(folder, tiny_model):
    arguments = ["serve", "--voices", folder, "--model", tiny_model, "--port", "0"]
    command = [sys.executable, "-m", "voiceclone_cli", *arguments]
    environment = os.environ | {"VOICECLONE_API_KEY": ""}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE) as server:
        try:
            url = server.stdout.readline().decode().split(" at ")[1]
            assert url.startswith("http://127.0.0.1:")
            assert ask(url, "audio/speech", BODY)[1].startswith(b"ID3")
        finally:
            server.terminate()
