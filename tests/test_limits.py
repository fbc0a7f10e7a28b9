"""Past a limit, or with a header that lies, the program refuses under a cap on memory and time."""

import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests import nsf_support as nsf
from tests.support import ROOT, SAMPLES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
import voiceclone_cli.__main__
"""
HUGE = 3 << 30


def holding(content, then_zeros=0):
    def write(path):
        with path.open("wb") as file:
            file.write(content() if callable(content) else content)
            file.truncate(file.tell() + then_zeros)  # sparse, so it takes no disk

    return write


def npy(descr, shape, present):
    return holding(nsf.npy_of({"descr": descr, "fortran_order": False, "shape": shape}), present)


def hours_of_wav(path):
    soundfile.write(path, [0.0], 8000, "PCM_16", format="WAV")
    holding(path.read_bytes()[:40] + struct.pack("<I", HUGE), HUGE)(path)


def zip_bomb():
    content = nsf.zip_bytes({"model": bytes(10**6)}, zipfile.ZIP_DEFLATED)
    return nsf.with_declared_size(content, HUGE)


def repeated_value(*shape):
    tensor = nsf.tensor_of("0", shape, (0, 0))
    return nsf.checkpoint_bytes(tensor, storages=[np.zeros(1, np.float32)])


def crowded_pack():
    return nsf.zip_bytes({f"{number}.npy": b"" for number in range(20_000)})


def inflating_pack():
    content = nsf.zip_bytes({"ann.npy": bytes(10**6)}, zipfile.ZIP_DEFLATED)
    return nsf.with_declared_size(content, 500 << 20)


def as_adapter(write):
    def write_set(path):
        write(path)
        Path("me.bin").write_bytes(np.full((510, 256), 0.1, "<f4").tobytes())
        Path("me.bin.adapter").symlink_to(path)

    return write_set


ADAPTER = "export me.bin --for kokoro -o out"
PACK = "export x --for kokoro -o out"
VOCODER, F0 = "vocode mel.npy --f0 f0.npy --model x", "vocode mel.npy --f0 x"
CASES = {
    "recording": ("enroll x", hours_of_wav, "longer than 60 minutes"),
    "mel": ("vocode x", npy("|i1", [4_000_000, 128], 512_000_000), "limit is 60"),
    "mel header": ("vocode x", npy("<f4", [2**40, 128], 0), "limit is 536,870,912"),
    "mel strides": ("vocode x", holding(repeated_value(2**20, 128)), "limit is 60"),
    "tensor": ("vocode x", holding(repeated_value(2**30, 128)), "which is the limit"),
    "f0 text": (F0, holding(b"", HUGE), "too large"),
    "f0 rows": (F0, holding(lambda: b"0\n" * 15_000_000), "limit is 1,000,000"),
    "f0 columns": (F0, holding(lambda: b"220 " * 8_000_000), "limit is 1,000,000"),
    "zip": (VOCODER, holding(zip_bomb), "limit is 536,870,912"),
    "burnpack": (VOCODER, holding(b"NRUB\1\0\xff\xff\xff\xff"), "limit is 1,048,576"),
    "onnx": (VOCODER, holding(b"\x08\x09", HUGE), "limit is 2,147,483,648"),
    "text": ("say -", holding(b"", HUGE), "Standard input is too large"),
    "voice": ("say Hi --voice x --model tiny", holding(b"{", HUGE), "too large"),
    "voice nesting": (
        "say Hi --voice x --model tiny",
        holding(b'{"style_ttl":' + b"[" * 10**6),
        "too deeply",
    ),
    "pack": (PACK, holding(b"\x93NUMPY", HUGE), "limit is 167,772,160"),
    "pack voices": (PACK, holding(crowded_pack), "limit is 256"),
    "pack zip": (PACK, holding(inflating_pack), "limit is 167,772,160"),
    "pack strides": (PACK, holding(repeated_value(2**18, 256)), "which is the limit"),
    "pack header": (PACK, holding(b"\0\0\0\5\0\0\0\0{", 90 << 20), "limit is 1,048,576"),
    "transcript": ("enroll a.wav --transcript x", holding(b"", HUGE), "limit is 1,048,576"),
    "adapter": (ADAPTER, as_adapter(holding(b"", HUGE)), "limit is 8,388,608"),
    "adapter nesting": (ADAPTER, as_adapter(holding(b"\xff" * 8 + b"[" * 10**6)), "not a whole"),
    "config": ("models list --config x", holding(b"", HUGE), "too large"),
    "config nesting": ("models list --config x", holding(b"a = " + b"[" * 10**6), "not valid TOML"),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_refusal_needs_little_memory_and_time(case, tmp_path, tiny_model, monkeypatch):
    command, write, message = CASES[case]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves address space
    for path in (SAMPLES / "mel.npy", SAMPLES / "f0.npy"):
        Path(path.name).symlink_to(path)
    Path("tiny").symlink_to(tiny_model)
    write(given := Path("x"))
    with given.open("rb") as stdin:
        arguments = [sys.executable, "-c", CAPPED, *command.split()]
        run = subprocess.run(arguments, stdin=stdin, capture_output=True, text=True)
    given.unlink()
    assert run.returncode == 2, run.stderr
    assert message in run.stderr.splitlines()[-1]
