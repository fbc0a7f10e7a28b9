import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from tests.sounds import saved, vowel
from tests.support import distance
from voiceclone_cli.audio.io import reading as files
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *[("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT")],
        ("FLAC", "PCM_16"),
        ("OGG", "VORBIS"),
        ("OGG", "OPUS"),
        ("MP3", "MPEG_LAYER_III"),
    ],
)
@pytest.mark.parametrize("name", ["моя 声 1.wav", "take.m4a", "take.raw"])
def test_every_format_is_read_whatever_it_is_called(tmp_path, container, subtype, name):
    path = saved(tmp_path / "plain", vowel(), 48000, subtype, container)
    kept = soundfile.read(path)[0]  # what the format keeps
    sound = read_audio(path.rename(tmp_path / name))
    assert (sound.rate, sound.seconds, sound.samples.dtype) == (48000, 2.0, np.float32)
    assert np.ptp(sound.samples - kept) < 1e-6
    assert abs(sound.samples.mean()) < 1e-3


@pytest.mark.parametrize("rate", [8000, 22050, 192000])
def test_every_rate_gives_the_same_sound(tmp_path, rate):
    sound = read_audio(saved(tmp_path / "a.wav", vowel(rate), rate))
    assert distance(sound.at(16000).samples, vowel(16000)) < 1e-4


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0, 1, 0)])
def test_channels_neither_dilute_nor_cancel_the_voice(tmp_path, gains):
    path = saved(tmp_path / "a.wav", np.outer(vowel(), gains))
    assert distance(read_audio(path).samples, vowel()) < 1e-6


def test_a_dead_channel_may_hiss_and_have_an_offset(tmp_path, rng):
    dead = 0.3 + 1e-3 * rng.standard_normal(96000)
    path = saved(tmp_path / "a.wav", np.stack([dead, vowel()], axis=1))
    assert distance(read_audio(path).samples, vowel()) < 1e-6


def test_two_live_channels_are_averaged(tmp_path, rng):
    pair = 0.1 * rng.standard_normal((96000, 2))
    assert distance(read_audio(saved(tmp_path / "a.wav", pair)).samples, pair.mean(1)) < 1e-6


def test_only_a_significant_offset_is_removed(tmp_path):
    assert distance(read_audio(saved(tmp_path / "a.wav", vowel() + 0.05)).samples, vowel()) < 1e-5
    clean = vowel() + np.float32(1e-4)
    assert np.array_equal(read_audio(saved(tmp_path / "b.wav", clean)).samples, clean)


@pytest.mark.parametrize("level", [0.0, 0.3])
def test_silence_stays_silence(tmp_path, level):
    path = saved(tmp_path / "a.wav", np.full((5000, 2), level))
    assert np.abs(read_audio(path).samples).max() < 1e-7


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        ([0, np.nan], 16000, "damaged"),
        ([0, -np.inf], 16000, "damaged"),
        ([0, 1e30], 16000, "damaged"),
        ([], 16000, "holds no audio"),
        ([0, 0.1], 1, "sample rate of 1 Hz"),
    ],
)
def test_unusable_audio_is_refused(tmp_path, samples, rate, cause):
    with pytest.raises(InputError, match=rf"a\.wav.*{cause}"):
        read_audio(saved(tmp_path / "a.wav", samples, rate))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path / "missing.wav", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            read_audio(path)


def flac_that_claims(path, length):
    content = bytearray(saved(path, vowel(), 48000, "PCM_16", "FLAC").read_bytes())
    fields = int.from_bytes(content[18:26]) >> 36 << 36  # the length is the low 36 bits
    content[18:26] = (fields | length).to_bytes(8)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("claimed", [0, 2**36 - 1])
def test_the_data_decides_the_length_not_the_header(tmp_path, monkeypatch, claimed):
    path = flac_that_claims(tmp_path / "a.flac", claimed)
    assert distance(read_audio(path).samples, vowel()) < 2e-4
    monkeypatch.setattr(files, "MAX_SECONDS", 1)
    with pytest.raises(InputError, match=r"a\.flac is longer than"):
        read_audio(path)


@pytest.mark.parametrize("fault", ["joined", "no stated length"])
def test_an_mp3_is_never_read_only_in_part(tmp_path, monkeypatch, rng, fault):
    monkeypatch.setenv("PATH", str(tmp_path))
    dense_then_sparse = np.concatenate([0.2 * rng.standard_normal(9600), vowel(seconds=6)])
    path = saved(tmp_path / "a.mp3", dense_then_sparse, 48000, "MPEG_LAYER_III", "MP3")
    content = path.read_bytes()
    path.write_bytes(content + b"APETAGEX" + bytes(5000))
    assert read_audio(path).seconds == 6.2

    second_frame = content.index(b"\xff\xfb", content.index(b"Xing") + 160)
    path.write_bytes(content * 2 if fault == "joined" else content[second_frame:])
    with pytest.raises(InputError, match="ffmpeg -i"):
        read_audio(path)


def test_without_ffmpeg_an_m4a_gets_the_command_that_converts_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    path = tmp_path / "voice memo.m4a"
    path.write_bytes(b"\0\0\0\x20ftypM4A " + bytes(100))
    with pytest.raises(InputError, match=r"ffmpeg -i ['\"].*voice memo\.m4a['\"] .*\.wav"):
        read_audio(path)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_ffmpeg_reads_an_m4a_and_refuses_a_text(tmp_path):
    source = saved(tmp_path / "a.wav", np.outer(vowel(), (0, 1)))
    memo = tmp_path / "-моя memo.m4a"
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", source, memo], check=True)
    assert distance(read_audio(memo).samples[:96000], vowel()) < 5e-2

    source.write_text("not audio")
    with pytest.raises(InputError, match=r"a\.wav is not audio"):
        read_audio(source)
