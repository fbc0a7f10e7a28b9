import shutil

import numpy as np
import pytest
import soundfile

from tests.studio.client import RefusedError
from voiceclone_cli.studio import people, takes


def altered(speech, path, change):
    samples, rate = soundfile.read(speech)
    soundfile.write(path, change(samples), rate, "FLOAT")
    return path


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda x: x / 100, "too quiet"),
        (lambda x: np.clip(8 * x / x.max(), -1, 1), "clipped"),
        (lambda x: x + np.random.default_rng(0).normal(0, x.std() / 2, len(x)), "noisy"),
    ],
)
def test_a_faulty_take_is_named_and_not_counted(studio, speech, tmp_path, change, fault):
    person = studio.new_person()
    studio.upload(f"{person}/takes", altered(speech, tmp_path / "bad.wav", change))
    view = studio.get(person)
    assert fault in " ".join(view["takes"][0]["faults"]) and view["good_seconds"] == 0


@pytest.mark.slow
def test_another_persons_take_is_left_out(start, shared, campplus):
    studio = start(speaker_encoder=campplus)
    person = studio.new_person()
    ann, bo = (sorted((shared / "speech" / name).glob("*.flac")) for name in ("1998", "3331"))
    for path in (ann[0], bo[0], ann[1]):
        studio.upload(f"{person}/takes", path)
    listed = studio.get(person)["takes"]
    assert ["another person" in " ".join(take["faults"]) for take in listed] == [False, True, False]
    assert [take["speech_seconds"] > 3 for take in listed] == [True, False, True]


def test_a_refused_retake_costs_nothing(studio, speech, folder, tmp_path, monkeypatch):
    person = studio.new_person()
    studio.upload(f"{person}/takes", speech, text="The words.")
    before = sorted(folder.glob("studio/recordings/*/*"))
    (tmp_path / "junk.mp3").write_text("no audio")
    monkeypatch.setattr(takes, "MOST_MINUTES", 0.2)
    for path, reason in (
        (altered(speech, tmp_path / "silent.wav", np.zeros_like), "This recording is silent"),
        (altered(speech, tmp_path / "long.wav", lambda x: np.tile(x, 9)), "This recording lasts"),
        (tmp_path / "junk.mp3", "This recording"),
    ):
        with pytest.raises(RefusedError, match=f"400: {reason}[^/]*$"):
            studio.upload(f"{person}/takes", path, replaces="memo.wav", text="Other words.")
    monkeypatch.setattr(people, "MOST_TAKES", 1)
    with pytest.raises(RefusedError, match="room for 1 takes"):
        studio.upload(f"{person}/takes", speech)
    assert sorted(folder.glob("studio/recordings/*/*")) == before and len(before) == 4


def test_a_take_that_was_stored_and_never_judged_is_found(start, speech, folder):
    person = start().new_person()
    shutil.copy(speech, folder / "studio/recordings" / person.split("/")[-1])
    view = start().get(person)
    assert [take["id"] for take in view["takes"]] == ["memo.wav"] and view["good_seconds"] > 3


def test_a_removed_take_keeps_its_name_and_its_words(studio, speech):
    person = studio.new_person()
    studio.upload(f"{person}/takes", speech, text="First.")
    deleted = studio.delete(f"{person}/takes/memo.wav")["deleted"]
    studio.upload(f"{person}/takes", speech, text="Second.")
    studio.post(f"/api/deleted/{deleted}")
    listed = [(take["name"], take["text"]) for take in studio.get(person)["takes"]]
    assert listed == [("memo", "First."), ("memo 2", "Second.")]


def test_a_take_that_is_named_like_a_preview_is_listed(studio, speech):
    person = studio.new_person()
    added = studio.upload(f"{person}/takes", speech, name="memo.preview.wav")
    assert [take["id"] for take in studio.get(person)["takes"]] == [added["id"]]


def test_no_voice_is_restored_to_where_a_fit_will_write(studio, speech, voice_file):
    studio.upload("/api/voices", voice_file)
    deleted = studio.delete("/api/voices/Ann")["deleted"]
    person = studio.new_person("Ann")
    studio.upload(f"{person}/takes", speech)
    studio.post(f"{person}/job", consent=True)
    studio.post(f"{person.replace('people', 'jobs')}/cancel")
    with pytest.raises(RefusedError, match="being made under that name"):
        studio.post(f"/api/deleted/{deleted}")
    assert deleted in [entry["id"] for entry in studio.get("/api/deleted")]


def test_a_fit_needs_consent_and_speech(studio, speech):
    person = studio.new_person()
    with pytest.raises(RefusedError, match="seconds of speech are needed"):
        studio.post(f"{person}/job", consent=True)
    studio.upload(f"{person}/takes", speech)
    with pytest.raises(RefusedError, match="consent"):
        studio.post(f"{person}/job", consent=False)
    assert studio.get(person)["job"] is None


@pytest.mark.slow
def test_a_fit_replaces_no_voice_and_holds_its_takes_until_it_is_discarded(
    studio, speech, folder, voice_file
):
    studio.upload("/api/voices", voice_file)
    person = studio.new_person("ANN")
    studio.upload(f"{person}/takes", speech)
    studio.post(f"{person}/job", consent=True)
    with pytest.raises(RefusedError, match="being made from these takes"):
        studio.delete(f"{person}/takes/memo.wav")
    assert studio.upload("/api/voices", voice_file) == {"name": "Ann 3"}  # the fit has "ANN 2"
    studio.delete(f"{person}/job")
    studio.delete(f"{person}/takes/memo.wav")
    assert sorted(path.name for path in folder.iterdir()) == ["Ann 3.bin", "Ann.bin", "studio"]
