import socket
import sys

import av
import numpy as np
import pytest
import soundfile

from tests.sounds import saved, saved_by_av, vowel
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


@pytest.mark.parametrize("length", [24_000, 24_001])
def test_a_flac_that_ends_in_a_tag_is_read_to_its_last_sample(tmp_path, caplog, rng, length):
    soundfile.write(path := tmp_path / "a.flac", rng.uniform(-0.5, 0.5, length), 16_000)
    whole = read_audio(path).samples
    path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    assert np.array_equal(read_audio(path).samples, whole) and not caplog.text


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
    dense_then_sparse = np.concatenate([0.2 * rng.standard_normal(9600), vowel(seconds=6)])
    path = saved(tmp_path / "a.mp3", dense_then_sparse, 48000, "MPEG_LAYER_III", "MP3")
    content = path.read_bytes()
    path.write_bytes(content + b"APETAGEX" + bytes(5000))
    assert read_audio(path).seconds == 6.2

    second_frame = content.index(b"\xff\xfb", content.index(b"Xing") + 160)
    path.write_bytes(content * 2 if fault == "joined" else content[second_frame:])
    assert read_audio(path).seconds == pytest.approx(12.4 if fault == "joined" else 6.2, abs=0.15)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(InputError, match=r"a\.mp3 is not intact .* pip install \"\.\[media\]\""):
        read_audio(path)


@pytest.mark.parametrize(
    ("name", "codec", "how"),
    [
        ("-моя: memo.m4a", "aac", {}),
        ("lossless.m4a", "alac", {}),
        ("film.mov", "aac", {"video_seconds": 3}),
        ("film.mkv", "flac", {"video_seconds": 3}),
        ("browser.webm", "libopus", {"live": "1"}),  # which states no length
    ],
)
def test_media_is_read_with_no_program_installed(tmp_path, monkeypatch, caplog, name, codec, how):
    monkeypatch.setenv("PATH", "")
    path = saved_by_av(tmp_path / name, np.outer(vowel(), (0, 1)), codec=codec, **how)
    sound = read_audio(path)
    assert (sound.rate, sound.seconds) == (48000, pytest.approx(2, abs=0.03))
    assert distance(sound.samples[:96000], vowel()) < 5e-2
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_stream_may_change_its_rate_and_channels(tmp_path):
    first = saved_by_av(tmp_path / "a.aac", vowel(24000, 6), 24000)
    second = saved_by_av(tmp_path / "b.aac", np.outer(vowel(), (1, 1)))
    first.write_bytes(first.read_bytes() + second.read_bytes())
    sound = read_audio(first)
    assert (sound.rate, sound.seconds) == (24000, pytest.approx(8, abs=0.15))


def test_media_has_the_same_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"a\.mka is damaged: it holds NaN"):
        read_audio(saved_by_av(tmp_path / "a.mka", [0, np.nan], codec="pcm_f32le"))
    monkeypatch.setattr(files, "MAX_SECONDS", 1)
    with pytest.raises(InputError, match=r"a\.m4a is longer than"):
        read_audio(saved_by_av(tmp_path / "a.m4a", vowel()))


@pytest.mark.parametrize("content", [b"", b"not audio", b"\0\0\0\x20ftypM4A " + bytes(100)])
def test_what_is_not_audio_is_refused(tmp_path, content):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.wav is not audio"):
        read_audio(tmp_path / "a.wav")


def test_a_video_without_sound_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        video = file.add_stream("mpeg4", 5, width=16, height=16)
        file.mux(video.encode(av.VideoFrame(16, 16)) + video.encode())
    with pytest.raises(InputError, match=r"a\.mp4 has no sound"):
        read_audio(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"),
        ("a.m4a", "ffconcat version 1.0\nfile {}\n"),
    ],
)
def test_a_playlist_leads_to_no_other_file_and_no_url(tmp_path, name, playlist):
    saved_by_av(tmp_path / "other.aac", vowel())
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in ("other.aac", f"http://127.0.0.1:{server.getsockname()[1]}/other.aac"):
            (tmp_path / name).write_text(playlist.format(target))
            with pytest.raises(InputError, match="is not audio"):
                read_audio(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
