import re

import pytest

from tests.studio.client import RefusedError
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import give, run_command
from voiceclone_cli.studio import routes, run
from voiceclone_cli.studio.storage import file_name, typed_name
from voiceclone_cli.studio.wording import Wording


def test_every_route_needs_the_token_and_the_pages_own_host_and_origin(start, monkeypatch):
    apps = []
    create_app = run.create_app
    monkeypatch.setattr(run, "create_app", lambda *a: apps.append(create_app(*a)) or apps[0])
    studio = start()
    cookie = studio.raw("GET", f"/?token={studio.token}").getheader("Set-Cookie").split(";")[0]
    key = {"Authorization": f"Bearer {studio.token}"}
    assert studio.token not in cookie and len(apps[0].routes) > 40

    for route in apps[0].routes:
        method, path = min(route.methods), re.sub(r"\{\w+\}", "app.js", route.path)
        is_page = path in ("/", "/static/app.js")
        for headers, status in (
            ({}, 401),
            ({"Authorization": "Bearer é"}, 401),
            ({"Cookie": cookie}, 200 if is_page else 401),
            (key | {"Host": "studio.example"}, 403),
            (key | {"Origin": "http://127.0.0.1:1"}, 403),
            (key | {"Origin": "null"}, 403),
        ):
            response = studio.raw(method, path, **headers)
            assert response.status == status, (path, headers)
            assert "default-src 'none'" in response.getheader("Content-Security-Policy")
            assert status == 200 or not response.getheader("Set-Cookie")
    assert studio.raw("GET", "/api/voices", **key, Origin=f"http://{studio.host}").status == 200


def test_the_last_runs_token_is_refused(start):
    old, new = start(), start()
    assert new.raw("GET", f"/?token={old.token}").status == 401


def test_no_name_leads_out_of_its_folder(studio, folder, voice_file, speech):
    person, before = studio.new_person(), set(folder.parent.iterdir())
    assert studio.upload("/api/voices", voice_file, name="../../Ann.bin") == {"name": "Ann"}
    assert studio.upload(f"{person}/takes", speech, name="..\\../a\r\nb.WAV") == {"id": "a b.wav"}
    for route in ("/static/..", "/api/phrases/..", "/api/voices/..%2FAnn", f"{person}/takes/.."):
        with pytest.raises(RefusedError, match="404"):
            studio.get(route)
    for kind in ("deleted", "people", "phrases", "books", "voices"):
        with pytest.raises(RefusedError, match="404"):
            studio.delete(f"/api/{kind}/..")
    with pytest.raises(RefusedError, match="not a take"):
        studio.delete(f"{person}/takes/person.json")
    assert set(folder.parent.iterdir()) == before


@pytest.mark.parametrize("name", ["", " ", "..", ".me", "a/b", "a\\b", "NUL", "a\0", "x" * 51])
def test_a_name_that_no_file_could_have_is_refused(name):
    with pytest.raises(InputError, match="Choose a name"):
        typed_name(name)


def test_an_uploads_name_keeps_its_suffix_and_its_letters():
    assert file_name("Zoë’s memo: 1/2.M4A") == "Zoë’s memo 1 2.m4a"
    assert file_name("con.wav") == "_con.wav"
    assert file_name("") == "Untitled"


def test_an_upload_past_its_limit_is_refused_before_it_is_read(studio, folder):
    stated = str(routes.RECORDING_MEGABYTES * 10**6 + 1)
    with pytest.raises(RefusedError, match=r"413: a\.wav is larger than 250 MB"):
        studio.send("POST", f"{studio.new_person()}/takes?name=a.wav", Content_Length=stated)
    with pytest.raises(RefusedError, match="413"):  # with no stated length
        studio.send("POST", "/api/voices?name=a.bin", iter([bytes(8 * 10**6 + 1)]))
    assert not list(folder.glob("studio/temporary/*"))


def test_a_message_keeps_its_names_and_loses_its_paths_and_flags(folder):
    words = Wording(folder)
    book = folder / "studio/temporary/tmp1/My Book.pdf"
    error = InputError(f"{book} is encrypted. Check the path.", give("force", True))
    assert words(error) == "My Book.pdf is encrypted."
    error = InputError("/opt/m/a.onnx is short. Add --force.", run_command("models download a"))
    assert words(error) == "a.onnx is short. Check the internet connection, and then try again."
    assert words(InputError("Write /abc/ and/or 1/2.")) == "Write /abc/ and/or 1/2."
