"""Whatever is in a file, reading it ends in a result or in our own error."""

import contextlib
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import nsf_support as nsf
from voiceclone_cli.audio.f0_files import read_f0
from voiceclone_cli.audio.mel import OPENVPI
from voiceclone_cli.audio.mel_files import read_mel
from voiceclone_cli.errors import InputError
from voiceclone_cli.vocoders.loading import load_vocoder
from voiceclone_cli.weights.array_files import npy_bytes

TINY = {"width": 4, "kernels": (3,), "rates": (2, 2), "bins": 2, "steps": 1}
TENSORS = nsf.toy_tensors(**TINY)
CONFIG = json.dumps(
    {"hop_size": 4, "num_mels": 2, "upsample_rates": [2, 2], "resblock_dilation_sizes": [[1]]}
).encode()
MEL, F0 = nsf.toy_input(1)[0], np.array([220.0])


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def object_npy():
    content = io.BytesIO()
    np.save(content, np.array([[220.0, 0.0], [1.0, 0.0]], object))
    return content.getvalue()


def vocode(path):
    (path.parent / "config.json").write_bytes(CONFIG)
    vocoder = load_vocoder(path, threads=1)
    with np.errstate(all="ignore"):
        assert len(vocoder(np.zeros((2, vocoder.mel_format.bins)), [220, 220])) == 2 * vocoder.hop


def mel(path):
    for segment in read_mel(path, OPENVPI):
        assert np.isfinite(segment.mel).all()


def f0(path):
    track = read_f0(path, 2, OPENVPI)
    assert track.shape == (2,)
    assert (track >= 0).all()


STATE = {"generator": nsf.with_weight_norm(TENSORS)}
CHECKPOINT = nsf.checkpoint_bytes(STATE)
SEGMENTS = nsf.checkpoint_bytes([{"offset": 0.5, "mel": MEL, "f0": F0}])
# A reader, and a file that it reads. A dict is a zip whose first member is the one to be damaged,
# since damage from outside would stop at the checksum.
CASES = {
    "checkpoint": (vocode, CHECKPOINT),
    "pickle": (vocode, members_of(CHECKPOINT)),
    "legacy": (vocode, nsf.checkpoint_bytes(STATE, legacy=True)),
    "burnpack": (vocode, nsf.burnpack_bytes(TENSORS)),
    "onnx": (vocode, nsf.onnx_bytes(nsf.toy_tensors(harmonic=True, **TINY), dilations=[1])),
    "config": (vocode, {"config.json": CONFIG, "model": CHECKPOINT}),
    "yaml": (vocode, {"vocoder.yaml": CONFIG, "model": CHECKPOINT}),
    "segments": (mel, members_of(SEGMENTS)),
    "npz": (mel, {"f0.npy": npy_bytes(F0), "mel.npy": npy_bytes(MEL)}),
    "objects": (f0, object_npy()),
    "table": (f0, b'take 1\r\ntime;"f0"\r\n0,00;220,5\r\n0,01;\r\n0,02;1.046,5\r\n'),
    "column": (f0, b",0\n0,220.5\n1,nan\n"),
}


def read(case, edits, folder):
    reader, original = CASES[case]
    name = next(iter(original)) if isinstance(original, dict) else None
    content = bytearray(original[name] if name else original)
    for position, removed, inserted in edits:
        position %= len(content) + 1
        content[position : position + removed] = inserted
    path = folder / "file"
    path.write_bytes(nsf.zip_bytes(original | {name: bytes(content)}) if name else content)
    reader(path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize("case", CASES)
def test_the_undamaged_file_is_read(case, folder):
    read(case, [], folder)


overwrites = st.tuples(st.integers(0, 10**5), st.just(1), st.binary(min_size=1, max_size=1))
splices = st.tuples(
    st.integers(0, 10**5), st.integers(0, 8) | st.just(10**5), st.binary(max_size=8)
)


@pytest.mark.parametrize("case", CASES)
@given(edits=st.lists(overwrites | splices, min_size=1, max_size=3))
def test_damaged_files(case, folder, edits):
    with contextlib.suppress(InputError):
        read(case, edits, folder)


CELLS = ["0", "1", "220", "0.5", "1e999", "-1", "nan", "time", "f0", "ms", "#", '"', "\0", "²"]


@given(st.lists(st.sampled_from([*CELLS, *",,;\t \n\n\n\r"]), max_size=30))
def test_any_table(folder, pieces):
    (folder / "f0.csv").write_bytes("".join(pieces).encode())
    with contextlib.suppress(InputError):
        f0(folder / "f0.csv")
