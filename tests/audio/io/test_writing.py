import sys

import av
import numpy as np
import pytest
import soundfile

from tests.sounds import saved, vowel
from tests.support import distance, full_disk
from voiceclone_cli.audio.editing.limiter import limited
from voiceclone_cli.audio.io.encoding import FORMATS, SYNTHETIC_TAG, encode_stream
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.io.writing import (
    check_audio_output,
    spool_audio,
    stream_audio,
    write_audio,
)
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError, VoicecloneError

WRITTEN = [".wav", ".flac", ".aiff", ".ogg", ".mp3"]


@pytest.mark.parametrize("extension", WRITTEN)
def test_written_audio_is_tagged_as_synthetic(tmp_path, extension):
    path = tmp_path / f"声{extension.upper()}"
    write_audio(path, Sound(vowel(44100), 44100), 16)
    with soundfile.SoundFile(path) as file:
        assert file.format == extension[1:].upper()
        assert "Synthetic" in file.comment
    assert distance(read_audio(path).samples, vowel(44100)) < 5e-2
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("extension", [".m4a", ".m4b", ".aac"])
def test_aac_is_tagged_as_synthetic_too(tmp_path, extension):
    write_audio(path := tmp_path / f"声: 1{extension}", Sound(vowel(24000), 24000), 16)
    with av.open(str(path)) as file:
        assert file.metadata["comment"] == SYNTHETIC_TAG
    delay = 1024 if extension == ".aac" else 0  # only MP4 can tell a player to skip it
    assert distance(read_audio(path).samples[delay : delay + 48000], vowel(24000)) < 5e-2
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("extension", [".opus", ".mp3", ".m4a"])
def test_a_rate_that_the_format_lacks_becomes_48_khz(tmp_path, extension):
    path = tmp_path / f"a{extension}"
    assert stream_audio(path, [vowel(40000)], 40000, 16) == 80000
    sound = read_audio(path)
    assert (sound.rate, sound.seconds) == (48000, pytest.approx(2, abs=0.03))
    assert np.corrcoef(sound.samples[:96000], vowel())[0, 1] > 0.99


def test_aac_without_av_is_refused_in_advance(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"\[media\]"):
        check_audio_output(tmp_path / "a.m4a", [], 16)


@pytest.mark.parametrize("extension", [".wav", ".mp3", ".opus", ".aac"])
def test_a_stream_keeps_up_with_its_chunks(tmp_path, extension):
    parts = list(encode_stream([vowel(24000)] * 3, FORMATS[extension], 24000))
    (tmp_path / "a").write_bytes(parts[0])
    assert read_audio(tmp_path / "a").seconds > 0.9
    (tmp_path / "a").write_bytes(b"".join(parts))
    assert read_audio(tmp_path / "a").seconds == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(("bits", "error"), [(16, 2**-16), (24, 2**-24), (32, 0)])
def test_audio_within_range_is_only_rounded(tmp_path, bits, error):
    write_audio(tmp_path / "a.wav", Sound(vowel(), 48000), bits)
    assert np.abs(read_audio(tmp_path / "a.wav").samples - vowel()).max() <= error


def test_loud_audio_is_scaled_down(tmp_path, caplog):
    write_audio(tmp_path / "a.wav", Sound(9 * vowel(), 48000), 16)
    assert distance(read_audio(tmp_path / "a.wav").samples, vowel() / abs(vowel()).max()) < 1e-4
    assert not caplog.records


@pytest.mark.parametrize("pieces", [1, 7, 500])
def test_a_loud_stream_is_ducked_at_its_peaks_wherever_it_is_cut(tmp_path, caplog, pieces):
    loud = 5 * vowel()
    assert stream_audio(tmp_path / "a.wav", np.array_split(loud, pieces), 48000, 32) == len(loud)
    written = soundfile.read(tmp_path / "a.wav")[0]
    np.testing.assert_allclose(written, limited(loud, 48000), atol=1e-6)
    np.testing.assert_array_equal(written[:9000], loud[:9000])
    middle = slice(47000, 49000)  # only the gain changes, not the shape
    assert distance(written[middle], loud[middle] / abs(loud).max()) < 0.01
    assert not caplog.records


@pytest.mark.parametrize("extension", [".opus", ".ogg", ".mp3", ".flac", ".m4a"])
def test_a_compressed_file_needs_only_its_own_room(tmp_path, extension):
    path, chunks = tmp_path / f"a{extension}", [vowel(24000)] * 5
    with full_disk(300_000):  # of 960,000 for the samples
        assert spool_audio(path, iter(chunks), 24000, 16) == 240_000
    assert read_audio(path).seconds == pytest.approx(10, abs=0.1)


def test_a_failed_stream_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "a.wav"
    path.write_bytes(b"earlier")
    with pytest.raises(VoicecloneError, match="NaN"):
        stream_audio(path, [vowel(), np.array([np.nan])], 48000, 16)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"earlier"


@pytest.mark.parametrize("extension", [*WRITTEN, ".m4a", ".aac"])
@pytest.mark.parametrize("lacking", [200, 3000])  # bytes; an MP3's last 128 only repeat its tag
def test_a_full_disk_leaves_the_earlier_file(tmp_path, extension, lacking):
    path, sound = tmp_path / f"a{extension}", Sound(vowel(), 48000)
    write_audio(path, sound, 16)
    earlier = path.read_bytes()
    with full_disk(len(earlier) - lacking), pytest.raises(VoicecloneError, match="not be written"):
        write_audio(path, sound, 16)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == earlier


@pytest.mark.parametrize(
    ("name", "bits", "cause"),
    [("a.wma", 16, r"End it in \.wav"), ("a.flac", 32, "32-bit"), ("in.wav", 16, "also an input")],
)
def test_a_bad_output_is_refused_in_advance(tmp_path, name, bits, cause):
    source = saved(tmp_path / "in.wav", vowel())
    with pytest.raises(InputError, match=cause):
        check_audio_output(tmp_path / name, [source], bits)


@pytest.mark.parametrize("level", [0.1, 3])
def test_spooled_chunks_are_scaled_as_one_sound(tmp_path, rng, level):
    chunks = [rng.uniform(-top, top, 40_000).astype(np.float32) for top in (0.1, level, 0.1)]
    write_audio(tmp_path / "whole.wav", Sound(np.concatenate(chunks), 24_000), 24)
    assert spool_audio(tmp_path / "spooled.wav", iter(chunks), 24_000, 24) == 120_000
    assert (tmp_path / "spooled.wav").read_bytes() == (tmp_path / "whole.wav").read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("bits", [16, 24])
def test_full_scale_does_not_wrap_round(tmp_path, bits):
    write_audio(path := tmp_path / "a.wav", Sound(np.array([1, -1, 0.5]), 8000), bits)
    assert soundfile.read(path)[0].tolist() == [1 - 2.0 ** (1 - bits), -1, 0.5]
