import json
from pathlib import Path

import pytest

from tests.hub_server import local_hub
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.store.manifests import manifest_of


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with local_hub(tmp_path, monkeypatch) as server:
        yield server


@pytest.fixture
def kokoro(hub):
    hub.publish(load_config().models["kokoro"])


def statuses(run):
    files = [file for model in json.loads(run.out) for file in model["files"]]
    return {Path(file["path"]).name: file["status"] for file in files}


def test_list_shows_models_and_encoders_without_the_network(cli, hub):
    entries = {entry["name"]: entry for entry in json.loads(cli("models", "list", "--json").out)}
    assert entries["supertonic-3"]["status"] == entries["campplus"]["status"] == "not installed"
    assert entries["spectral"]["status"] == "built in"
    assert "non-commercial" in cli("models", "list").out
    assert "nothing was checked" in cli("models", "check").out
    assert not hub.requests


def test_download_check_and_repair(cli, kokoro):
    run = cli("models", "download", "kokoro", "--json")
    folder = Path(json.loads(run.out)[0]["path"])
    assert run.err.startswith("Licence of kokoro: Apache-2.0")
    assert str(folder) in cli("models", "list").out

    run = cli("models", "check", "--json")
    assert run.code == 0
    assert statuses(run) == {"model.onnx": "verified", "tokenizer.json": "no hash known"}
    assert statuses(cli("models", "check", folder, "--json")) == statuses(run)

    (folder / "onnx/model.onnx").write_bytes(b"onnx/mo")
    run = cli("models", "check", "kokoro")
    assert (run.code, "wrong hash" in run.out, "download --force" in run.err) == (1, True, True)
    assert cli("models", "download", "--force", "kokoro").code == 0
    assert cli("models", "check", "kokoro").code == 0


def test_the_licence_comes_before_a_failed_download(cli, hub):
    Path("my.toml").write_text(f'[models.pc-nsf-hifigan]\nurl = "{hub.url}/gone.zip"')
    run = cli("models", "download", "pc-nsf-hifigan", "--config", "my.toml")
    assert run.code == 1
    assert run.err.index("non-commercial") < run.err.index("could not be downloaded")


@pytest.mark.parametrize("command", ["download", "check"])
def test_a_mistyped_name_gets_a_suggestion(cli, hub, command):
    run = cli("models", command, "kokor")
    assert (run.code, hub.requests) == (2, [])
    assert "Did you mean 'kokoro'?" in run.err


def test_check_never_downloads(cli, hub, kokoro):
    run = cli("models", "check", "kokoro", "spectral")
    assert (run.code, hub.requests) == (1, [])
    assert "voiceclone models download kokoro" in run.err
    assert "spectral: built in" in run.out


def test_a_supertonic_folder_is_held_to_the_hashes_of_its_version(cli):
    source = load_config().models["supertonic-2"]
    Path("mine/onnx").mkdir(parents=True)
    for file in manifest_of(source).files[:-1]:
        Path("mine", file).write_text('{"tts_version": "v1.6.0"}')
    Path("mine/onnx/text_encoder.onnx").write_text("version https://git-lfs.github.com/spec/v1")

    run = cli("models", "check", "mine", "--json")
    files = {Path(file["path"]).stem: file for file in json.loads(run.out)[0]["files"]}
    assert run.code == 1
    assert files["vocoder"]["status"] == "wrong hash"
    assert files["vocoder"]["expected"].startswith("19bd51f4")
    assert "git lfs pull" in files["text_encoder"]["problem"]
    assert "is missing" in files["vector_estimator"]["problem"]


@pytest.mark.parametrize(
    ("file", "status"), [("model.ckpt", "no hash known"), ("vocoder.zip", "wrong hash")]
)
def test_an_archives_hash_is_not_held_against_a_file_from_inside(cli, file, status):
    Path(file).write_text("weights")
    Path("my.toml").write_text(f'[models.pc-nsf-hifigan]\npath = "{file}"')
    assert statuses(cli("models", "check", "--config", "my.toml", "--json")) == {file: status}


def test_a_configured_path_that_is_gone_or_empty_fails(cli):
    Path("my.toml").write_text('[encoders.mine]\npath = "gone"')
    assert "Correct its path" in cli("models", "check", "--config", "my.toml").err
    Path("gone").mkdir()
    assert "holds no model files" in cli("models", "check", "--config", "my.toml").err
