import pytest

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.batch.speakers import find_speakers


@pytest.fixture
def found(tmp_path):
    def find(*names, output="elsewhere"):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return {
            speaker.name: [path.relative_to(tmp_path).as_posix() for path in speaker.recordings]
            for speaker in find_speakers(tmp_path, tmp_path / output)
        }

    return find


def test_a_recording_or_a_subfolder_is_a_speaker(found):
    assert found("Ann Lee.WAV", "dr. bo/2.m4a", "dr. bo/1.mp3", "dr. bo/day 2/1.flac") == {
        "Ann Lee": ["Ann Lee.WAV"],
        "dr. bo": ["dr. bo/1.mp3", "dr. bo/2.m4a", "dr. bo/day 2/1.flac"],
    }


def test_hidden_files_other_files_and_our_own_output_are_not_recordings(found, caplog):
    caplog.set_level("INFO")
    others = ("._a.wav", ".git/x.wav", "notes.txt", "art/x.png", "b/.old/1.wav", "b/1.txt")
    ours = ("a.preview.wav", "voices/speech.wav")
    assert found("a.wav", "b/1.wav", *others, *ours, output="voices") == {
        "a": ["a.wav"],
        "b": ["b/1.wav"],
    }
    assert caplog.messages == ["Not taken for recordings: art, notes.txt."]


def test_sources_with_one_stem_get_different_names_even_where_case_is_ignored(found):
    assert found("a.wav", "A.flac", "a/1.wav", "a.wav.mp3", "b.wav") == {
        "A.flac": ["A.flac"],
        "a.folder": ["a/1.wav"],
        "a.wav.2": ["a.wav"],
        "a.wav": ["a.wav.mp3"],
        "b": ["b.wav"],
    }


def test_a_folder_without_recordings_is_refused(found):
    with pytest.raises(InputError, match="holds no recordings"):
        found("notes.txt")


def test_nothing_in_a_persons_folder_is_dropped_in_silence(tmp_path, caplog):
    ann, far = tmp_path / "people" / "ann", tmp_path / "far"
    for path in (ann / "a.MOV", ann / "a.txt", ann / "b.dss", far / "c.wav"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (ann / "more").symlink_to(far)
    (far / "circle").symlink_to(ann)
    (far / "everyone").symlink_to(ann.parent)
    with caplog.at_level("INFO"):
        (speaker,) = find_speakers(ann.parent, tmp_path / "voices")
    assert speaker.recordings == [ann / "a.MOV", ann / "more" / "c.wav"]
    assert caplog.messages == ["Not taken for recordings: ann/b.dss."]
