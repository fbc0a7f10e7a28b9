"""Audio is read whole, or a warning says how much was read and why."""

import io
import re
import sys

import numpy as np
import pytest
import soundfile

from tests.sounds import saved, saved_by_av, vowel
from tests.support import SAMPLES, distance, piped
from voiceclone_cli.audio.io import containers, reading
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError

RATE = 16000
SPEECH = read_audio(SAMPLES / "ref.wav").at(RATE).samples[: 6 * RATE]
FORMATS = ["WAV", "WAVEX", "AIFF", "AU", "W64", "RF64", "FLAC", "OGG", "MP3"]


def encoded(samples, container, subtype=None, rate=RATE):
    return saved(io.BytesIO(), samples, rate, subtype, container).getvalue()


@pytest.fixture(params=["without av", "with av"])
def read(request, tmp_path, monkeypatch):
    if request.param == "without av":
        monkeypatch.setitem(sys.modules, "av", None)

    def read(content):
        (path := tmp_path / "take").write_bytes(content)
        return read_audio(path)

    return read


def seconds_told(caplog):
    (message,) = caplog.messages
    return float(re.search(r"take: ([\d.]+) s were read; \w", message)[1])


@pytest.mark.parametrize("container", [*FORMATS, "CAF"])
def test_an_intact_file_gets_no_warning(read, caplog, container):
    assert read(encoded(SPEECH, container)).seconds == 6
    assert not caplog.messages


@pytest.mark.parametrize(
    "kind", [("OGG", "VORBIS"), ("OGG", "OPUS"), ("FLAC", None), ("WAV", None), ("AIFF", None)]
)
def test_joined_recordings_are_all_read(read, caplog, kind):
    parts = [encoded(third, *kind) for third in np.split(SPEECH, 3)]
    apart = np.concatenate([soundfile.read(io.BytesIO(part))[0] for part in parts])
    assert distance(read(b"".join(parts)).samples, apart) < 0.02  # each loses its own offset
    assert not caplog.messages


def test_the_links_of_an_ogg_may_differ_and_share_the_limits(read, monkeypatch):
    stereo = encoded(np.outer(vowel(48000), (1, 1)), "OGG", "OPUS", 48000)
    content = encoded(SPEECH, "OGG") + stereo
    assert distance(read(content).samples[6 * RATE :], vowel(RATE)) < 0.1
    monkeypatch.setattr(containers, "MAX_PARTS", 2)
    with pytest.raises(InputError, match="joins over 2"):
        read(content * 2)
    monkeypatch.setattr(reading, "MAX_SECONDS", 7)
    with pytest.raises(InputError, match="longer than"):
        read(content)


@pytest.mark.parametrize("stated", [0, 2])
@pytest.mark.parametrize(
    "kind", [("WAV", "PCM_16"), ("WAV", "FLOAT"), ("WAVEX", "PCM_24"), ("AIFF", "PCM_16")]
)
def test_a_length_that_was_never_updated_is_corrected(read, caplog, kind, stated):
    whole, early = encoded(SPEECH, *kind), encoded(SPEECH[: stated * RATE], *kind)
    header = len(encoded(SPEECH[:0], *kind))
    assert distance(read(early[:header] + whole[header:]).samples, SPEECH) < 0.02
    assert seconds_told(caplog) == 6
    assert "header" in caplog.text


@pytest.mark.parametrize("container", ["FLAC", "AU", "CAF", "RF64"])
def test_a_stale_length_in_another_format_is_told_of(read, caplog, container):
    whole, early = encoded(SPEECH, container), encoded(SPEECH[: 2 * RATE], container)
    header = 42 if container == "FLAC" else len(encoded(SPEECH[:0], container))
    seconds = read(early[:header] + whole[header:]).seconds
    assert seconds == 6 or seconds_told(caplog) == round(seconds, 1)


@pytest.mark.parametrize("container", FORMATS)
def test_what_is_left_of_a_cut_off_file_is_read_with_a_warning(read, caplog, container):
    content = encoded(SPEECH, container)
    seconds = read(content[: len(content) // 2]).seconds
    assert 1.5 < seconds < 4
    assert seconds_told(caplog) == round(seconds, 1)


@pytest.mark.parametrize("container", ["FLAC", "OGG", "MP3"])
def test_a_hole_in_the_middle_is_told_of(read, caplog, container):
    content = encoded(SPEECH, container)
    seconds = read(content[: len(content) // 2] + content[len(content) * 2 // 3 :]).seconds
    assert seconds_told(caplog) == round(seconds, 1)


@pytest.mark.parametrize(
    "after",
    [
        b"LIST" + (5000).to_bytes(4, "little") + b"INFO" + b"x" * 4996,
        b"odd \1\0\0\0x\0" + b"id3 " + (3001).to_bytes(4, "little") + b"x" * 3001,
        b"ID3\3\0" + b"x" * 5000,
        b"TAG" + b"x" * 125,
        bytes(5000),
    ],
    ids=["list", "two chunks", "ID3v2", "ID3v1", "padding"],
)
def test_tags_after_the_samples_are_not_taken_for_more(read, caplog, after):
    assert read(encoded(SPEECH, "WAV") + after).seconds == 6
    assert not caplog.messages


@pytest.mark.parametrize("unknown", [0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_from_a_pipe_need_not_know_its_length(tmp_path, caplog, unknown):
    content = bytearray(encoded(SPEECH, "WAV"))
    content[4:8] = content[40:44] = unknown.to_bytes(4, "little")
    assert read_audio(piped(tmp_path / "pipe", content)).seconds == 6
    assert not caplog.messages


@pytest.mark.parametrize("resumes", [False, True], ids=["cut off", "hole"])
@pytest.mark.parametrize(
    ("name", "codec", "how"),
    [
        ("a.m4a", "aac", {"movflags": "faststart"}),
        ("a.aac", "aac", {}),
        ("a.webm", "libopus", {}),
        ("a.webm", "libopus", {"live": "1", "cluster_time_limit": "500"}),
    ],
)
def test_damaged_media_is_told_of_too(tmp_path, caplog, name, codec, how, resumes):
    content = saved_by_av(tmp_path / name, SPEECH, RATE, codec, **how).read_bytes()
    assert read_audio(piped(tmp_path / "pipe", content)).seconds == pytest.approx(6, abs=0.1)
    assert not caplog.messages
    rest = content[len(content) * 2 // 3 :] if resumes else b""
    seconds = read_audio(piped(tmp_path / "take", content[: len(content) // 2] + rest)).seconds
    assert 2 < seconds < 5.5
    assert seconds_told(caplog) == round(seconds, 1)


@pytest.mark.parametrize("level", [0.02, 0.9])
@pytest.mark.parametrize("kind", ["hum", "buzz", "hiss", "late hum"])
def test_a_channel_of_hum_gives_way_to_the_speech(tmp_path, caplog, rng, kind, level):
    seconds = np.arange(len(SPEECH)) / RATE
    hum = np.sin(2 * np.pi * 50 * seconds)
    other = {
        "hum": hum,
        "buzz": np.sign(np.sin(2 * np.pi * 60 * seconds)),
        "hiss": rng.uniform(-1, 1, len(seconds)),
        "late hum": hum * (seconds > 2.03),
    }[kind]
    path = saved(tmp_path / "a.wav", np.stack([level * other, 0.1 * SPEECH], axis=1), RATE)
    assert distance(read_audio(path).samples, 0.1 * SPEECH) < 0.02
    assert "left out channel 1" in caplog.text


def test_a_held_note_is_no_hum_beside_a_dead_channel(tmp_path, rng):
    note = 0.3 * np.sin(2 * np.pi * 220 * np.arange(4 * RATE) / RATE)
    dead = 1e-3 * rng.standard_normal(len(note))
    dead[1000] = 0.2
    path = saved(tmp_path / "a.wav", np.stack([note, dead], axis=1), RATE)
    assert distance(read_audio(path).samples, note) < 1e-6
