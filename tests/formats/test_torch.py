import io
import pickle
import struct
import zipfile

import numpy as np
import pytest

from tests.nsf_support import (
    Raw,
    burnpack_bytes,
    call,
    checkpoint_bytes,
    npy_of,
    tensor_of,
    with_declared_size,
    zip_bytes,
)
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.formats.arrays import UNNAMED, npy_bytes, read_records
from voiceclone_cli.formats.bounded import Archive
from voiceclone_cli.formats.burnpack import parse_burnpack
from voiceclone_cli.formats.pickle import Foreign, unpickle
from voiceclone_cli.formats.torch import TorchFile

VALUES = np.arange(12, dtype=np.float32)
either_container = pytest.mark.parametrize("legacy", [False, True])


def load(content):
    checkpoint = TorchFile(io.BytesIO(content), "x.ckpt")
    return checkpoint.array(checkpoint.root)


@either_container
def test_offset_and_strides_are_honoured(legacy):
    content = checkpoint_bytes(tensor_of("0", (3, 2), (1, 4), offset=2), legacy, [VALUES])
    assert load(content).tolist() == [[2, 6], [3, 7], [4, 8]]


@either_container
def test_half_precision_is_read(legacy):
    bfloat16 = (VALUES.view(np.uint32) >> 16).astype(np.uint16)
    for stored in (VALUES.astype(np.float16), bfloat16):
        assert load(checkpoint_bytes(stored, legacy)).tolist() == VALUES.tolist()


@either_container
def test_code_in_a_checkpoint_is_not_run(legacy, tmp_path):
    marker = tmp_path / "made"
    content = checkpoint_bytes({"hook": call("os", "mkdir", str(marker)), "w": VALUES}, legacy)
    checkpoint = TorchFile(io.BytesIO(content), "x.ckpt")
    assert checkpoint.root["hook"] == Foreign("os.mkdir")
    assert checkpoint.array(checkpoint.root["w"]).tolist() == VALUES.tolist()
    assert not marker.exists()


@either_container
@pytest.mark.parametrize(
    ("shape", "strides", "offset", "message"),
    [
        ((13,), (1,), 0, "larger than its storage"),
        ((2,), (2**40,), 0, "larger than its storage"),
        ((), (), 12, "larger than its storage"),
        ((2**20, 2**20), (0, 0), 0, "limit"),
        ((4,), (-1,), 3, "impossible shape"),
    ],
)
def test_a_tensor_that_lies_is_refused(legacy, shape, strides, offset, message):
    with pytest.raises(InputError, match=message):
        load(checkpoint_bytes(tensor_of("0", shape, strides, offset), legacy, [VALUES]))


def test_a_legacy_storage_that_lies_is_refused():
    content = checkpoint_bytes(VALUES, legacy=True)
    with pytest.raises(InputError, match="limit"):
        load(content.replace(struct.pack("<q", 12), struct.pack("<q", 2**40)))


def test_a_pickle_chooses_neither_an_allocation_nor_a_recursion():
    last_memo_slot = b"Nr\xff\xff\xff\xff"
    deep_key = b"})" + b"\x85" * 100_000 + b"Ns"
    assert unpickle(io.BytesIO(last_memo_slot + b".")) is None
    assert unpickle(io.BytesIO(deep_key + b".")) == {}
    with pytest.raises(InputError, match="damaged"):
        load(checkpoint_bytes(Raw(b"\x8e" + struct.pack("<Q", 2**40))))


@pytest.mark.parametrize("protocol", [2, 3, 4])
def test_plain_data_and_arrays_unpickle_as_they_were(protocol):
    array = np.asfortranarray(VALUES.reshape(3, 4))
    plain = [None, True, -3, 2**70, 0.5, "é", (), (1, 2), (1, 2, 3, 4), {"a": [1]}, np.float32(2)]
    *again, first, second = unpickle(io.BytesIO(pickle.dumps([*plain, array, array], protocol)))
    assert again == plain
    assert first.tolist() == second.tolist() == array.tolist()


@pytest.mark.parametrize(("size", "message"), [(10, "damaged"), (2**31, "limit")])
def test_a_zip_member_that_lies_is_refused(size, message):
    content = with_declared_size(zip_bytes({"a": bytes(10**6)}, zipfile.ZIP_DEFLATED), size)
    with pytest.raises(InputError, match=message):
        Archive(io.BytesIO(content), "x.zip").open("a")


def test_a_compression_without_a_bound_is_refused():
    with pytest.raises(InputError, match="Unpack it first"):
        Archive(io.BytesIO(zip_bytes({"a": b"a"}, zipfile.ZIP_BZIP2)), "x.zip").open("a")


@pytest.mark.parametrize(
    "lie", [{"shape": [2**40]}, {"shape": [-1]}, {"data_offsets": [0, 2**50]}, {"shape": "tall"}]
)
def test_a_burnpack_that_lies_is_refused(lie):
    assert parse_burnpack(burnpack_bytes({"w": VALUES}), "x.bpk")["w"].tolist() == VALUES.tolist()
    with pytest.raises(InputError, match="damaged"):
        parse_burnpack(burnpack_bytes({"w": VALUES}, **lie), "x.bpk")


@pytest.mark.parametrize(
    ("version", "length", "message"), [(2, 0, "version 2"), (1, 2**32 - 1, "limit")]
)
def test_a_burnpack_header_is_checked(version, length, message):
    with pytest.raises(InputError, match=message):
        parse_burnpack(struct.pack("<4sHI", b"NRUB", version, length), "x.bpk")


@pytest.mark.parametrize(("count", "message"), [(10**11, "limit"), (10**3, "ends early")])
def test_an_npy_header_that_lies_is_refused(tmp_path, count, message):
    path = tmp_path / "x.npy"
    path.write_bytes(npy_of({"descr": "<f4", "fortran_order": False, "shape": [count]}))
    with pytest.raises(InputError, match=message):
        read_records(path, ())


def test_npy_orders_of_bytes_and_axes(tmp_path):
    array = np.asfortranarray(VALUES.reshape(3, 4).astype(">f8"))
    (tmp_path / "x").write_bytes(npy_bytes(array))
    assert read_records(tmp_path / "x", ())[0][UNNAMED].tolist() == array.tolist()


def test_code_in_an_npy_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return (tmp_path / "made").mkdir, ()

    np.save(tmp_path / "x.npy", np.array([MakesAFolder()]))
    with pytest.raises(InputError, match="real numbers"):
        read_records(tmp_path / "x.npy", ())
    assert not (tmp_path / "made").exists()
