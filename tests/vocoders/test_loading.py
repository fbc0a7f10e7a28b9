import json
import zipfile

import numpy as np
import pytest

from tests import nsf_support as nsf
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.vocoders.loading import load_vocoder

TENSORS = nsf.toy_tensors()
RELEASE = nsf.checkpoint_bytes({"generator": nsf.with_weight_norm(TENSORS)})
ONNX = nsf.onnx_bytes(TENSORS)
INPUT = nsf.toy_input(5)
CONFIG = json.dumps({"mini_nsf": True, "upsample_rates": nsf.RATES}).encode()


def prefixed(tensors):
    return {f"generator.{name}": tensor for name, tensor in tensors.items()}


def training_checkpoint():
    names = ("parametrizations.weight.original0", "parametrizations.weight.original1")
    state = prefixed(nsf.with_weight_norm(TENSORS, *names))
    state["discriminator.conv_pre.bias"] = np.ones(3, np.float32)
    settings = nsf.call("pathlib", "PosixPath", "runs")
    return nsf.checkpoint_bytes({"hyper_parameters": settings, "state_dict": state})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return load_vocoder(nsf.toy_model(tmp_path_factory.mktemp("toy")))(*INPUT)


PACKAGE = {"oudep.yaml": b"id: x", "vocoder.yaml": b"model: b.onnx", "a.onnx": b"", "b.onnx": ONNX}
UNPACKED = {"r/model.ckpt": RELEASE, "r/config.json": CONFIG, "r/NOTICE.txt": b"CC"}
FILES = {
    "legacy": nsf.checkpoint_bytes({"generator": nsf.with_weight_norm(TENSORS)}, legacy=True),
    "folded": nsf.checkpoint_bytes(TENSORS),
    "training": training_checkpoint(),
    "burnpack": nsf.burnpack_bytes(prefixed(nsf.with_weight_norm(TENSORS))),
    "onnx": ONNX,
    "oudep": nsf.zip_bytes(PACKAGE),
    "release": nsf.zip_bytes(UNPACKED | {"__MACOSX/r/._model.ckpt": b"x"}, zipfile.ZIP_DEFLATED),
    "2022": nsf.zip_bytes({"nsf_hifigan\\model": RELEASE}),
    "zipped oudep": nsf.zip_bytes({"x.oudep": nsf.zip_bytes(PACKAGE)}),
}
FOLDERS = {
    "release": UNPACKED,
    "oudep": PACKAGE,
    "no extension": {"model": RELEASE, "LICENSE": b"CC"},
    "only yaml": {"x.ckpt": RELEASE, "config.yaml": b"hop_size: 512\nmodel_args: {mini_nsf: true}"},
    "bom": {"x.pt": RELEASE, "config.json": b"\xef\xbb\xbf" + CONFIG + b"\r\n"},
}


@pytest.mark.parametrize("kind", FILES)
def test_files_are_told_apart_by_content(kind, tmp_path, expected):
    path = write(tmp_path, {"model": FILES[kind]}) / "model"
    np.testing.assert_allclose(load_vocoder(str(path))(*INPUT), expected, atol=1e-5)


@pytest.mark.parametrize("kind", FOLDERS)
def test_folders(kind, tmp_path, expected):
    vocoder = load_vocoder(write(tmp_path, FOLDERS[kind]))
    np.testing.assert_allclose(vocoder(*INPUT), expected, atol=1e-5)


def test_the_older_source_from_onnx(tmp_path):
    write(tmp_path, {"old.onnx": nsf.onnx_bytes(nsf.toy_tensors(harmonic=True))})
    expected = load_vocoder(nsf.toy_model(tmp_path, harmonic=True))(*INPUT)
    np.testing.assert_allclose(load_vocoder(tmp_path / "old.onnx")(*INPUT), expected, atol=1e-5)


def test_dilations_come_from_the_graph_or_the_config(tmp_path, expected):
    config = json.dumps({"resblock_dilation_sizes": [[1, 2, 4]] * 3}).encode()
    other = nsf.onnx_bytes(TENSORS, dilations=(1, 2, 4))
    write(tmp_path, {"a/model.onnx": other, "b/model": RELEASE, "b/config.json": config})
    from_graph, from_config = (load_vocoder(tmp_path / name)(*INPUT) for name in "ab")
    np.testing.assert_allclose(from_graph, from_config, atol=1e-5)
    assert np.abs(from_graph - expected).max() > 1e-2


def test_another_size_needs_its_config(tmp_path):
    path = nsf.toy_model(tmp_path, rates=(8, 8, 2, 2), bins=80)
    with pytest.raises(InputError, match=r"80 mel bins and a hop of 256.*config\.json"):
        load_vocoder(path)
    config = {"sampling_rate": 22050, "hop_size": 256, "num_mels": 80, "fmax": 8000}
    (tmp_path / "config.json").write_text(json.dumps(config))
    vocoder = load_vocoder(path)
    assert (vocoder.sample_rate, len(vocoder(*nsf.toy_input(3, bins=80)))) == (22050, 768)


@pytest.mark.parametrize("harmonic", [False, True])
def test_the_weights_overrule_the_other_kind_of_config(harmonic, tmp_path, caplog):
    path = nsf.toy_model(tmp_path, harmonic=harmonic)
    expected = load_vocoder(path)(*INPUT)
    (tmp_path / "config.json").write_text(json.dumps({"mini_nsf": harmonic}))
    np.testing.assert_array_equal(load_vocoder(path)(*INPUT), expected)
    assert "Going by the weights" in caplog.text


def changed(**tensors):
    merged = TENSORS | {name.replace("__", "."): tensor for name, tensor in tensors.items()}
    return {"model": nsf.checkpoint_bytes({k: v for k, v in merged.items() if v is not None})}


def nested(depth):
    return nsf.zip_bytes({"model": nested(depth - 1)}) if depth else RELEASE


FAULTS = {
    "holds no vocoder": {"README.txt": b"hello"},
    "several models": {"a.ckpt": RELEASE, "b.ckpt": RELEASE},
    "Git LFS pointer": {"model.ckpt": b"version https://git-lfs.github.com/spec/v1\n"},
    "is empty": {"model.ckpt": b""},
    "incomplete zip": {"model.ckpt": RELEASE[:-100]},
    "incomplete PyTorch": {"model.ckpt": FILES["legacy"][:-2]},
    "not a whole ONNX": {"model.onnx": ONNX[:-999]},
    "is not a vocoder": {"model.ckpt": b"<html>Not found</html>"},
    "too deep": {"model": nested(3)},
    "never run": {"model": nsf.checkpoint_bytes({"generator": nsf.call("os", "getcwd")})},
    "no HiFi-GAN generator": {"model": nsf.checkpoint_bytes({"w": np.ones(1)})},
    "plain HiFi-GAN": changed(source_conv__bias=None),
    "no floating-point 'conv_post.weight'": changed(conv_post__weight=None),
    "does not fit": changed(conv_post__weight=np.ones((1, 5, 7))),
    "NaN": changed(conv_post__bias=np.array([np.nan])),
    "not a vocoder's config": {"model": RELEASE, "config.json": b"{"},
    "cannot use its kernels": {"model": RELEASE, "config.json": b'{"upsample_rates": [8, 8, 8]}'},
    "mel scale": {"model": RELEASE, "vocoder.yaml": b"mel_scale: htk"},
    "vocoder.onnx is missing": {"onnx/tts.json": b"{}", "onnx/text_encoder.onnx": ONNX},
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_vocoder(write(tmp_path, FAULTS[message]))


def test_a_package_cannot_reach_outside_itself(tmp_path):
    manifest = {"vocoder.yaml": b"model: ../outside.onnx"}
    write(tmp_path, {"outside.onnx": ONNX, "a/x.oudep": nsf.zip_bytes(manifest)})
    for package in (tmp_path / "a" / "x.oudep", write(tmp_path / "b", manifest)):
        with pytest.raises(InputError, match="holds no vocoder"):
            load_vocoder(package)


def test_a_zip_is_never_unpacked(tmp_path, expected):
    write(tmp_path, {"a/x.zip": nsf.zip_bytes({"../model.ckpt": RELEASE})})
    np.testing.assert_allclose(load_vocoder(tmp_path / "a" / "x.zip")(*INPUT), expected, atol=1e-5)
    assert [path.name for path in tmp_path.rglob("*")] == ["a", "x.zip"]
