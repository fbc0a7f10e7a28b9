"""Voices, phrases and pronunciations."""

import io
import json
import zipfile

import pytest

from tests.models import write_three_files
from tests.studio.client import RefusedError
from voiceclone_cli.audio.io.writing import is_synthetic
from voiceclone_cli.studio.presets import shown_as
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import read_voice


def own_voices(studio):
    return [voice["name"] for voice in studio.get("/api/voices") if voice["own"]]


def test_presets_have_plain_titles_and_a_users_voice_keeps_its_name(studio, voice_file):
    studio.upload("/api/voices", voice_file.rename(voice_file.with_name("am_i_here.bin")))
    shown = {voice["name"]: (voice["title"], voice["about"]) for voice in studio.get("/api/voices")}
    assert shown["af_heart"] == ("Heart", "Female, American English")
    assert shown["bm_george"] == ("George", "Male, British English")
    assert shown["am_i_here"][0] == "am_i_here"
    assert [*map(shown_as, ["M1", "ff_siwis"])] == [("Male 1", None), ("Siwis", "Female")]


def test_a_voice_of_several_files_is_renamed_downloaded_and_restored_whole(
    studio, folder, voice_file, tmp_path
):
    style = read_voice(voice_file)
    write_three_files(folder / "old.bin", Voice(style.family, style.tensors, {"lang": "fr"}))
    (folder / "old.preview.wav").write_text("preview")
    studio.send("PATCH", "/api/voices/old", {"name": "Dr. Who"})
    renamed = sorted(folder.glob("*.*"))
    assert [p.name for p in renamed] == ["Dr. Who.bin", "Dr. Who.bin.json", "Dr. Who.preview.wav"]
    (tmp_path / "copy.bin").write_bytes(studio.get("/api/voices/Dr. Who"))
    assert read_voice(tmp_path / "copy.bin").metadata["lang"] == "fr"

    deleted = studio.delete("/api/voices/Dr. Who")["deleted"]
    assert not list(folder.glob("*.*"))
    studio.post(f"/api/deleted/{deleted}")
    assert sorted(folder.glob("*.*")) == renamed and not studio.get("/api/deleted")


def test_no_voice_takes_the_place_of_another(studio, voice_file):
    for _ in range(2):
        studio.upload("/api/voices", voice_file)
    for name in ("ann", "af_heart"):
        with pytest.raises(RefusedError, match="is taken"):
            studio.send("PATCH", "/api/voices/Ann 2", {"name": name})
    deleted = studio.delete("/api/voices/Ann")["deleted"]
    studio.send("PATCH", "/api/voices/Ann 2", {"name": "Ann"})
    with pytest.raises(RefusedError, match="has that name now"):
        studio.post(f"/api/deleted/{deleted}")
    with pytest.raises(RefusedError, match="ready-made"):
        studio.delete("/api/voices/af_heart")
    studio.delete(f"/api/deleted/{deleted}")
    assert own_voices(studio) == ["Ann"] and not studio.get("/api/deleted")


@pytest.mark.parametrize("route", ["/api/voices", "/api/books"])
def test_the_wrong_kind_of_file_is_refused_by_its_name_alone(studio, speech, route):
    with pytest.raises(RefusedError, match=r"400: memo\.wav [^/]*$"):
        studio.upload(route, speech)
    assert not own_voices(studio) and not studio.get("/api/books")


def test_an_export_names_no_folder_of_the_studios(studio, voice_file, folder):
    studio.upload("/api/voices", voice_file)
    packed = zipfile.ZipFile(io.BytesIO(studio.get("/api/voices/Ann/apps/kokoro")))
    readme = packed.read("for-kokoro/README.txt").decode()
    assert "/where/you/unpacked/for-kokoro" in readme and str(folder) not in readme


def test_phrases_outlive_a_restart_and_only_the_made_ones_are_marked(start, speech, tmp_path):
    studio = start()
    for text in ("Yes?", "Yes"):
        studio.post("/api/phrases", text=text, category="../Answers", voice="af_heart")
    studio.upload("/api/phrases/recorded", speech, text="I love you.")
    zipfile.ZipFile(io.BytesIO(start().get("/api/phrases/zip"))).extractall(tmp_path / "out")
    exported = {
        path.relative_to(tmp_path / "out").as_posix(): (
            path.with_suffix(".txt").read_text(),
            is_synthetic(path),
        )
        for path in (tmp_path / "out").rglob("*.wav")
    }
    assert exported == {
        "Answers/Yes.wav": ("Yes?\n", True),
        "Answers/Yes 2.wav": ("Yes\n", True),
        "General/I love you.wav": ("I love you.\n", False),
    }


def test_a_newer_record_is_left_alone(studio, speech, folder):
    studio.upload("/api/phrases/recorded", speech, text="Hello.")
    [path] = folder.glob("studio/phrases/*/phrase.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    assert studio.get("/api/phrases") == [] and path.exists()


def test_a_pronunciation_acts_at_once_and_a_faulty_one_is_not_stored(studio):
    def say(text):
        return studio.post("/v1/audio/speech", input=text, voice="af_heart", response_format="pcm")

    before = say("Tea.")
    studio.post("/api/pronunciations", word="Tea", said="marmalade")
    assert say("Tea.") == say("marmalade.") != before
    for said in ("/tiː", "a\nb = c"):
        with pytest.raises(RefusedError, match=r"400: (?!.*voiceclone)"):
            studio.post("/api/pronunciations", word="Tea", said=said)
    assert studio.get("/api/pronunciations") == [{"word": "Tea", "said": "marmalade"}]
    studio.post("/api/pronunciations", word="Tea")
    assert say("Tea.") == before
