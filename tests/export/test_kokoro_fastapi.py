"""The copy of kokoro-v1_0.pth."""

import json
import os
import pickle
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from tests.export.voices import ODD_NAME, REAL_OFFSETS, VOICE, WITH_REAL_ADAPTER, real_biases
from voiceclone_cli.formats import torch_writer as writer
from voiceclone_cli.formats.arrays import zip_bytes
from voiceclone_cli.formats.torch import TorchFile

BIASES = real_biases(seed=0) | {"generator.conv_post.bias": np.ones(22, np.float32)}
MODELS = Path("api/src/models/v1_0")


def checkpoint(biases=BIASES, prefix="module.", extra=b""):
    """As `torch.save` writes {"decoder": state dict}, with all the vectors in one storage."""
    values = np.concatenate(list(biases.values()))
    kind = writer._global("torch", "FloatStorage")
    names = (writer._text(word) for word in ("0", "cpu"))
    storage = writer._tuple(writer._text("storage"), kind, *names, writer._int(len(values)))
    items, start = b"", 0
    for name, bias in biases.items():
        items += writer._text(prefix + name) + writer._call(
            writer._global("torch._utils", "_rebuild_tensor_v2"),
            storage + pickle.BINPERSID,
            writer._int(start),
            *(writer._tuple(writer._int(n)) for n in (len(bias), 1)),
        )
        start += len(bias)

    def mapping(items):
        return pickle.EMPTY_DICT + pickle.MARK + items + pickle.SETITEMS

    root = mapping(writer._text("decoder") + mapping(items) + extra)
    return zip_bytes({"k/data.pkl": b"\x80\x02" + root + b".", "k/data/0": values.tobytes()})


def assert_adapted(path, prefix="module."):
    with Path(path).open("rb") as stream:
        file = TorchFile(stream, "copy")
        state = file.root["decoder"]
        assert list(state) == [prefix + name for name in BIASES]
        for name, bias in BIASES.items():
            expected = bias + REAL_OFFSETS.get(name, 0)
            np.testing.assert_array_equal(file.array(state[prefix + name]), expected, strict=True)


@pytest.fixture
def fastapi(export):
    def run(content, *more, voice=WITH_REAL_ADAPTER, name="me"):
        Path("theirs.pth").write_bytes(content)
        return export("kokoro-fastapi", *more, voice=voice, name=name, model="theirs.pth")

    return run


@pytest.mark.parametrize("prefix", ["module.", ""])
def test_the_copy_has_the_adapter_and_says_whom_it_suits(fastapi, prefix):
    run = fastapi(original := checkpoint(prefix=prefix))
    assert_adapted("out/kokoro-v1_0.pth", prefix)
    assert Path("theirs.pth").read_bytes() == original
    for remark in ("suits this one voice", "is not the released", "short replies"):
        assert remark in run.out


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
def test_the_recipe_installs_both_files_and_keeps_the_original(fastapi):
    for folder in (MODELS, voices := Path("api/src/voices/v1_0")):
        folder.mkdir(parents=True)
    (MODELS / "kokoro-v1_0.pth").write_bytes(checkpoint())
    usage = json.loads(fastapi(checkpoint(), "--json", "-o", ODD_NAME, name=ODD_NAME).out)["usage"]
    for _ in range(2):
        subprocess.run(["sh", "-c", usage], check=True)
    assert_adapted(MODELS / "kokoro-v1_0.pth")
    assert (MODELS / "original.pth").read_bytes() == checkpoint()
    assert [path.suffix for path in voices.iterdir()] == [".pt"]


def test_the_pickle_is_not_run(fastapi):
    hook = writer._text("hook") + writer._call(writer._global("os", "mkdir"), writer._text("ran"))
    assert (fastapi(checkpoint(extra=hook)).code, Path("ran").exists()) == (0, False)


@pytest.mark.parametrize("model", [None, "kokoro", "model"])
def test_an_adapter_is_never_dropped_unasked(export, model):
    run = export("kokoro-fastapi", voice=WITH_REAL_ADAPTER, model=model)
    assert (run.code, "--model" in run.err, "--no-adapter" in run.err) == (2, True, True)
    assert export("kokoro-fastapi", "--no-adapter", voice=WITH_REAL_ADAPTER, model=None).code == 0


def test_an_adapter_is_added_only_once(fastapi):
    fastapi(checkpoint())
    assert "is itself an export" in fastapi(Path("out/kokoro-v1_0.pth").read_bytes()).err


def test_the_users_own_file_is_not_replaced(export):
    Path("out").mkdir()
    Path("out/kokoro-v1_0.pth").write_bytes(checkpoint())
    assert "also an input" in export("kokoro-fastapi", voice=WITH_REAL_ADAPTER, model="out").err


def test_another_voices_copy_is_not_replaced(fastapi):
    fastapi(checkpoint(), name="ann")
    assert "export of ann" in fastapi(checkpoint()).err


def flipped(content):
    return content[:-2000] + bytes([content[-2000] ^ 1]) + content[-1999:]


UNUSABLE = {
    "cut short": (checkpoint()[:50_000], "damaged or incomplete"),
    "one bit": (flipped(checkpoint()), "damaged or incomplete"),
    "empty": (b"", "not Kokoro 1.0's checkpoint"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    "other zip": (zip_bytes({"a.txt": b""}), "no data.pkl"),
    "a voice": (writer.torch_bytes(VOICE["style"]), "not Kokoro 1.0's checkpoint"),
    "a layer less": (checkpoint(dict(list(BIASES.items())[1:])), "encode.norm1"),
    "other shapes": (checkpoint({name: x[:8] for name, x in BIASES.items()}), "values"),
}


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unknown_or_damaged_file_is_refused(fastapi, kind):
    content, cause = UNUSABLE[kind]
    run = fastapi(content)
    assert (run.code, cause in run.err, "theirs.pth" in run.err) == (2, True, True)
    assert not Path("out").exists()


@pytest.mark.slow
def test_pytorch_loads_the_copy_of_a_file_that_it_saved(fastapi):
    torch = pytest.importorskip("torch")
    state = {f"module.{name}": torch.from_numpy(bias) for name, bias in BIASES.items()}
    torch.save({"decoder": state, "bert": torch.nn.Linear(2, 2).state_dict()}, "saved.pth")
    fastapi(Path("saved.pth").read_bytes())
    copy = torch.load("out/kokoro-v1_0.pth", weights_only=True)
    assert list(copy) == ["decoder", "bert"]
    for name, offset in REAL_OFFSETS.items():
        np.testing.assert_array_equal(copy["decoder"][f"module.{name}"], BIASES[name] + offset)
    with zipfile.ZipFile("out/kokoro-v1_0.pth") as archive:
        assert b"Changed by voiceclone" in archive.read("saved/voiceclone.txt")
