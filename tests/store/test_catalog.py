import errno
import hashlib
import json
import os
import re
import shutil
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from tests.hub_server import local_hub
from voiceclone_cli.base.cache import cache_folder
from voiceclone_cli.base.errors import CancelledError, InputError, UnavailableError, VoicecloneError
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.config.settings import Source, load_config
from voiceclone_cli.store.catalog import (
    Located,
    choose,
    download,
    fetch_presets,
    find,
    locate,
    missing_presets,
)
from voiceclone_cli.store.manifests import known_hashes, manifest_of

DEFAULTS = ["supertonic-3", "kokoro"]


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "voiceclone_cli")
    with local_hub(tmp_path, monkeypatch) as server:
        yield server


@pytest.fixture
def sources():
    config = load_config()
    return config.models | config.encoders | config.transcribers | config.feature_models


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def sdk_folder(folder, source, version):
    (folder / "onnx").mkdir(parents=True)
    for file in manifest_of(source).files:
        (folder / file).write_text(json.dumps({"tts_version": version}))
    return folder


@pytest.mark.parametrize(
    ("name", "preset", "count"),
    [("supertonic-3", "voice_styles/M5.json", 10), ("kokoro", "voices/af_heart.bin", 54)],
)
def test_a_model_is_downloaded_once_at_its_pinned_revision(hub, sources, name, preset, count):
    source, layout = sources[name], manifest_of(sources[name])
    hub.publish(source, layout.files + layout.preset_files)
    located = locate(name, sources)
    assert (located.name, located.source, located.path.name) == (name, source, source.revision)
    assert all((located.path / file).read_text() == file for file in [*layout.files, preset])
    assert len(list((located.path / preset).parent.iterdir())) == count

    hub.requests.clear()
    assert locate(name, sources) == located
    assert not hub.requests


def test_a_download_says_its_size_first_and_nothing_else(hub, sources, caplog, capfd):
    source, layout = sources["kokoro"], manifest_of(sources["kokoro"])
    for file in layout.files:
        hub.put(source, file, file.encode().ljust(1_400_000))
    reports = []

    def on_progress(progress):
        if not reports:
            assert caplog.messages == [f"Downloading kokoro (2.8 MB) from {source.repo}."]
            assert len(hub.requests) == len(hub.files)  # only asked about, so far
        reports.append(progress)

    with Events(on_progress).listening():
        locate("kokoro", sources)
    assert reports[-1] == Progress("Downloading kokoro", 2_800_000, 2_800_000, in_bytes=True)
    assert len(caplog.messages) == 1
    assert capfd.readouterr() == ("", "")


def a_day_passes():
    for note in (cache_folder() / "refused").iterdir():
        os.utime(note, (then := time.time() - 25 * 3600, then))


def test_refused_presets_are_asked_for_again_only_after_a_day_or_on_request(hub, sources, caplog):
    source, layout = sources["supertonic-3"], manifest_of(sources["supertonic-3"])
    hub.publish(source, layout.files + layout.preset_files[1:-1])
    locate("supertonic-3", sources)
    hub.publish(source, layout.preset_files)
    hub.requests.clear()
    fetch_presets(located := locate("supertonic-3", sources))
    assert (missing_presets(located), hub.requests) == (["F1", "M5"], [])
    assert [record.levelname for record in caplog.records] == ["INFO"]

    assert missing_presets(download("supertonic-3", source)) == []
    (located.path / layout.preset_files[0]).unlink()
    a_day_passes()
    fetch_presets(located)
    assert missing_presets(located) == []


def test_an_outage_is_not_taken_for_a_refusal_of_presets(hub, sources, monkeypatch):
    source, layout = sources["kokoro"], manifest_of(sources["kokoro"])
    hub.publish(source, layout.files + layout.preset_files)
    shutil.rmtree((located := locate("kokoro", sources)).path / "voices")
    hub.status = 503
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("waited to try again"))
    fetch_presets(located)
    assert len(missing_presets(located)) == 54
    hub.status = None
    fetch_presets(located)
    assert missing_presets(located) == []


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("kokoro", "onnx/model.onnx"),
        ("supertonic-3", "onnx/text_encoder.onnx"),
        ("whisper-base", "onnx/encoder_model_quantized.onnx"),
    ],
)
def test_a_download_is_held_to_the_published_hashes(hub, sources, name, file):
    hub.publish(source := sources[name])
    hub.files[f"/{source.repo}/resolve/{source.revision}/{file}"] = b"another file"
    with pytest.raises(VoicecloneError, match=f"{file} .* does not have the SHA-256"):
        locate(name, sources)
    assert find(name, source) is None


def test_the_published_hashes_are_of_the_pinned_revisions_only(sources):
    for name in ("kokoro", "supertonic-1", "supertonic-2", "supertonic-3", "whisper-base"):
        assert len(sources[name].revision) == 40
        assert known_hashes(sources[name])
        assert not known_hashes(replace(sources[name], revision="main"))


def test_a_missing_or_gated_repository_is_passed_over_with_a_word_on_logging_in(hub, sources):
    hub.publish(sources["kokoro"])
    located, [missing] = choose(None, DEFAULTS, sources)
    hub.gated.add(sources["supertonic-3"].repo)
    a_day_passes()
    _, [gated] = choose(None, DEFAULTS, sources)
    assert located.name == "kokoro"
    assert all("HTTP 401" in reason and "hf auth login" in reason for reason in (missing, gated))
    assert ("terms" in missing, "terms" in gated) == (False, True)


def test_a_rate_limit_is_named_at_once_in_one_message(hub, sources, caplog, capfd):
    hub.status = 429
    with pytest.raises(VoicecloneError, match=r"rate limit.*in a few minutes") as raised:
        choose(None, DEFAULTS, sources)
    assert "disk" not in str(raised.value)
    assert (len(hub.requests), caplog.messages, capfd.readouterr().err) == (1, [], "")


def test_a_rate_limit_in_mid_download_is_waited_out(hub, sources):
    hub.publish(sources["wespeaker-resnet34"])
    hub.limited_downloads = 3
    assert locate("wespeaker-resnet34", sources).path.is_file()


def test_a_download_that_broke_off_is_completed(hub, sources):
    hub.publish(sources["kokoro"], ["tokenizer.json"])
    with pytest.raises(UnavailableError, match=r"onnx/model\.onnx"):
        locate("kokoro", sources)
    hub.publish(sources["kokoro"])
    assert (locate("kokoro", sources).path / "onnx/model.onnx").is_file()


def test_an_unpinned_encoder_works_offline_once_cached(hub, sources):
    hub.publish(sources["wespeaker-resnet34"])
    path = locate("wespeaker-resnet34", sources).path
    hub.stop()
    assert locate("wespeaker-resnet34", sources).path == path
    assert path.read_text() == sources["wespeaker-resnet34"].file


def test_a_file_with_the_wrong_hash_is_never_used(hub, sources):
    source = sources["campplus"]
    hub.publish(source)
    for _ in range(2):
        with pytest.raises(VoicecloneError, match="does not have the SHA-256"):
            choose(None, ["campplus", "spectral"], sources)
    right = replace(source, sha256=sha256(source.file.encode()).upper())
    assert locate("campplus", {"campplus": right}).path.name == source.file


def test_paths_and_built_ins_need_no_hub(hub, sources, tmp_path):
    assert locate(tmp_path, sources) == Located(str(tmp_path), Source(), tmp_path)
    assert locate("spectral", sources) == Located("spectral", sources["spectral"], None)
    for name in ("kokoro", "pc-nsf-hifigan"):
        assert locate(name, {name: replace(sources[name], path=str(tmp_path))}).path == tmp_path
    assert not hub.requests


def test_a_folder_that_shares_a_name_is_meant_only_as_a_path(sources, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spectral").mkdir()
    assert locate("spectral", sources).path is None
    assert locate("./spectral", sources).path == locate(Path("spectral"), sources).path is not None


def test_a_configured_path_that_is_wrong_never_falls_back(sources, tmp_path):
    sources["campplus"] = replace(sources["campplus"], path=str(tmp_path / "gone.onnx"))
    with pytest.raises(InputError, match=r"gone\.onnx.*does not exist"):
        choose(None, ["campplus", "spectral"], sources)


def test_the_sdk_cache_is_reused(hub, sources, tmp_path):
    folder = sdk_folder(tmp_path / ".cache/supertonic3", sources["supertonic-3"], "v1.7.3")
    assert locate("supertonic-3", sources).path == folder
    assert download("supertonic-3", sources["supertonic-3"]).path == folder
    assert not hub.requests
    (folder / "onnx/vocoder.onnx").unlink()
    with pytest.raises(UnavailableError):
        locate("supertonic-3", sources)


def test_the_sdk_variable_serves_only_the_version_in_its_folder(sources, tmp_path, monkeypatch):
    folder = sdk_folder(tmp_path / "sdk", sources["supertonic-2"], "v1.6.0")
    monkeypatch.setenv("SUPERTONIC_CACHE_DIR", str(folder))
    assert locate("supertonic-2", sources).path == folder
    with pytest.raises(UnavailableError):
        locate("supertonic-3", sources)


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_passes_a_default_over(hub, sources, caplog, status):
    hub.status = status
    located, messages = choose(None, ["campplus", "spectral"], sources)
    assert located.name == "spectral"
    assert messages == [r.getMessage() for r in caplog.records if r.levelname == "WARNING"]
    assert len(messages) == 1
    assert f"HTTP {status}" in messages[0]


def test_the_first_default_to_be_had_is_used(hub, sources):
    hub.publish(sources["supertonic-3"])
    hub.publish(sources["kokoro"])
    assert choose(None, DEFAULTS, sources) == (locate("supertonic-3", sources), [])


@pytest.mark.parametrize("status", [429, 500, 503, "no network"])
def test_an_outage_is_an_error_that_names_what_is_installed(hub, sources, status):
    hub.publish(sources["kokoro"])
    locate("kokoro", sources)
    hub.status = status
    if status == "no network":
        hub.stop()
    with pytest.raises(VoicecloneError, match=r"could not be downloaded.*for kokoro") as raised:
        choose(None, DEFAULTS, sources)
    assert not isinstance(raised.value, UnavailableError | InputError)


def test_offline_the_defaults_fall_back_at_once_as_they_did_online(hub, sources, monkeypatch):
    hub.publish(sources["kokoro"])
    assert choose(None, DEFAULTS, sources)[0].name == "kokoro"
    hub.stop()
    a_day_passes()
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("waited to try again"))
    located, [reason] = choose(None, DEFAULTS, sources)
    assert located.name == "kokoro"
    assert "refused it when it last answered" in reason


def test_a_refused_default_is_asked_for_again_only_after_a_day(hub, sources):
    hub.publish(sources["kokoro"])
    choose(None, DEFAULTS, sources)
    hub.publish(sources["supertonic-3"])
    hub.requests.clear()
    assert (choose(None, DEFAULTS, sources)[0].name, hub.requests) == ("kokoro", [])
    a_day_passes()
    assert choose(None, DEFAULTS, sources)[0].name == "supertonic-3"


def test_a_refused_default_is_asked_for_at_once_by_name_and_then_used(hub, sources):
    hub.publish(sources["kokoro"])
    choose(None, DEFAULTS, sources)
    hub.publish(sources["supertonic-3"])
    assert locate("supertonic-3", sources) == choose(None, DEFAULTS, sources)[0]


def test_a_full_disk_and_offline_mode_are_named(hub, sources, monkeypatch):
    hub.publish(sources["kokoro"])
    full = Mock(side_effect=OSError(errno.ENOSPC, "Kein Platz"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", full)
    with pytest.raises(VoicecloneError, match="Free some disk space"):
        locate("kokoro", sources)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(VoicecloneError, match="HF_HUB_OFFLINE is set"):
        locate("kokoro", sources)


def test_what_is_given_never_falls_back(sources):
    with pytest.raises(UnavailableError, match="campplus"):
        choose("campplus", ["spectral"], sources)
    with pytest.raises(InputError, match="Did you mean 'kokoro'"):
        choose("kokoor", ["spectral"], sources)


def test_the_last_refusal_is_the_error(sources):
    with pytest.raises(UnavailableError, match=r"^kokoro"):
        choose(None, DEFAULTS, sources)


def test_a_repository_without_a_file_is_refused():
    with pytest.raises(InputError, match="Add `file`"):
        locate("mine", {"mine": Source(repo="me/mine")})


def test_an_archive_is_fetched_only_on_request(hub, sources, caplog):
    hub.files["/v.zip"] = b"zip"
    source = replace(sources["pc-nsf-hifigan"], url=f"{hub.url}/v.zip", sha256=sha256(b"zip"))
    with pytest.raises(UnavailableError, match=r"non-commercial.*voiceclone models download v"):
        locate("v", {"v": source})
    assert not hub.requests

    located = download("v", source)
    assert caplog.messages == [f"Downloading v (0.1 MB) from {source.url}."]
    assert locate("v", {"v": source}) == located
    assert located.path.is_relative_to(cache_folder())
    located.path.write_bytes(b"zi")
    assert download("v", source).path.read_bytes() == b"zip"
    assert download("v", source, force=True) == located
    assert len(hub.requests) == 3


@pytest.mark.parametrize(("file", "cause"), [("v.zip", "SHA-256"), ("gone.zip", "HTTP 404")])
def test_a_bad_archive_is_not_installed(hub, sources, file, cause):
    hub.files["/v.zip"] = b"something else"
    source = replace(sources["pc-nsf-hifigan"], url=f"{hub.url}/{file}")
    with pytest.raises(VoicecloneError, match=cause):
        download("v", source)
    with pytest.raises(UnavailableError):
        locate("v", {"v": source})


def test_an_archive_reports_its_bytes_and_can_be_cancelled(hub):
    hub.files["/v.zip"] = bytes(600_000)
    source, reports = Source(url=f"{hub.url}/v.zip"), []
    with Events(is_cancelled=lambda: True).listening(), pytest.raises(CancelledError):
        download("v", source)
    assert find("v", source) is None
    with Events(reports.append).listening():
        download("v", source)
    assert 0 < reports[0].done < 600_000
    assert reports[-1] == Progress("Downloading v", 600_000, 600_000, in_bytes=True)


def test_a_cancelled_download_from_the_hub_stops(hub, sources):
    hub.publish(source := sources["kokoro"])
    with Events(is_cancelled=lambda: True).listening(), pytest.raises(CancelledError):
        download("kokoro", source)
    assert find("kokoro", source) is None


def test_a_lost_connection_is_told_in_plain_words(hub, sources):
    hub.stop()
    for source in (sources["kokoro"], Source(url=f"{hub.url}/v.zip")):
        with pytest.raises(VoicecloneError) as raised:
            download("v", source)
        cause, remedy = str(raised.value).split(". ")
        assert re.fullmatch("v could not be downloaded: the connection( to the hub)? failed", cause)
        assert "`path` in the config" in remedy
