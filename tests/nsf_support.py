"""Toy NSF-HiFiGANs, and writers of the file formats that they come in, with no PyTorch."""

import io
import math
import pickle
import struct
import zipfile

import cbor2
import numpy as np
from onnx import TensorProto, helper, numpy_helper

RATES = (8, 8, 2, 2, 2)
STORAGES = {"float32": "Float", "float16": "Half", "float64": "Double", "uint16": "BFloat16"}


def toy_tensors(harmonic=False, width=32, kernels=(3, 7, 11), rates=RATES, bins=128, steps=3):
    """Folded weights by upstream's names, scaled so that activations stay near 1."""
    rng, tensors = np.random.default_rng(0), {}

    def add(name, shape, gain, outputs=None):
        tensors[f"{name}.weight"] = gain * rng.standard_normal(shape) / math.prod(shape[1:]) ** 0.5
        tensors[f"{name}.bias"] = 0.1 * rng.standard_normal(outputs or shape[0])

    add("conv_pre", (width, bins, 7), 0.15)
    for stage, rate in enumerate(rates):
        channels = width >> (stage + 1)
        add(f"ups.{stage}", (2 * channels, channels, 2 * rate), 0.8 * rate**0.5, channels)
        stride = math.prod(rates[stage + 1 :])
        if harmonic:
            add(f"noise_convs.{stage}", (channels, 1, 2 * stride if stride > 1 else 1), 1)
        elif stage == 1:
            add("source_conv", (channels, 1, 1), 1)
        for block, kernel in enumerate(kernels, stage * len(kernels)):
            for name in (f"convs{half}.{step}" for step in range(steps) for half in (1, 2)):
                add(f"resblocks.{block}.{name}", (channels, channels, kernel), 0.6)
    add("conv_post", (1, channels, 7), 0.3)
    if harmonic:
        add("m_source.l_linear", (1, 9), 3)
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def toy_input(frames, bins=128):
    """A mel, and a wandering f0 with an unvoiced stretch."""
    mel = np.random.default_rng(frames).normal(-5, 2, (frames, bins)).astype(np.float32)
    f0 = 220 + 60 * np.sin(np.arange(frames) / 7)
    f0[frames // 3 : frames // 2] = 0
    return mel, f0


def with_weight_norm(tensors, gain="weight_g", direction="weight_v"):
    unfolded = {}
    for name, tensor in tensors.items():
        layer, _, kind = name.rpartition(".")
        if kind == "weight" and layer.startswith(("conv_", "ups", "resblocks")):
            unfolded[f"{layer}.{gain}"] = np.sqrt((tensor**2).sum(axis=(1, 2), keepdims=True))
            unfolded[f"{layer}.{direction}"] = 2 * tensor
        else:
            unfolded[name] = tensor
    return unfolded


class Raw(bytes):
    """Pickle instructions to be written as they are."""


def call(module, name, *arguments):
    return Raw(f"c{module}\n{name}\n".encode() + pickled(arguments, []) + b"R")


def tensor_of(key, shape, strides, offset=0, storage="Float"):
    kind = Raw(f"ctorch\n{storage}Storage\n".encode())
    reference = Raw(pickled(("storage", kind, key, "cuda:0", 0), []) + b"Q")
    hooks = call("collections", "OrderedDict")
    return call(
        "torch._utils", "_rebuild_tensor_v2", reference, offset, shape, strides, False, hooks
    )


def pickled(value, storages):
    """Instructions for `value` as `torch.save` writes them. Arrays go to `storages`."""
    if isinstance(value, Raw):
        return value
    if isinstance(value, np.ndarray):
        storages.append(value := np.ascontiguousarray(value))
        strides = tuple(stride // value.itemsize for stride in value.strides)
        return tensor_of(
            str(len(storages) - 1), value.shape, strides, 0, STORAGES[value.dtype.name]
        )
    if isinstance(value, dict):
        return b"}(" + b"".join(pickled(x, storages) for pair in value.items() for x in pair) + b"u"
    if isinstance(value, list | tuple):
        items = b"".join(pickled(item, storages) for item in value)
        return b"(" + items + b"t" if isinstance(value, tuple) else b"](" + items + b"e"
    return pickle.dumps(value, 2)[2:-1]


def zip_bytes(members, compression=zipfile.ZIP_STORED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, compression)
    return content.getvalue()


def with_declared_size(content, size):
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


def npy_of(header, data=b""):
    """The header may say anything. Its lists are written as tuples."""
    text = repr(header).replace("[", "(").replace("]", ",)").replace("(,)", "()").encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + data


def checkpoint_bytes(root, legacy=False, storages=()):
    storages = list(storages)
    body = b"\x80\x02" + pickled(root, storages) + b"."
    if not legacy:
        data = {f"any/data/{key}": values.tobytes() for key, values in enumerate(storages)}
        return zip_bytes({"any/data.pkl": body, **data})
    preamble = (0x1950A86A20F9469CFC6C, 1001, {"little_endian": True})
    keys = [str(key) for key in range(len(storages))]
    data = [struct.pack("<q", values.size) + values.tobytes() for values in storages]
    return b"".join([*(pickle.dumps(x, 2) for x in preamble), body, pickle.dumps(keys, 2), *data])


def burnpack_bytes(tensors, **changes):
    """`changes` replace fields of every tensor's entry."""
    entries, data = {}, b""
    for name, tensor in tensors.items():
        offsets = [len(data), len(data) + tensor.nbytes]
        entries[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": offsets} | changes
        data += tensor.tobytes() + bytes(-tensor.nbytes % 256)
    return burnpack_of(cbor2.dumps({"tensors": entries}), data)


def burnpack_of(index, data):
    head = struct.pack("<4sHI", b"NRUB", 1, len(index)) + index
    return head + bytes(-len(head) % 256) + data


def onnx_bytes(tensors, dilations=(1, 3, 5)):
    """The flow of an export, with every name lost. It has too few ops to be run."""
    nodes, constants = [], []

    def node(op, *inputs, **attributes):
        nodes.append(helper.make_node(op, inputs, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(array):
        constants.append(numpy_helper.from_array(array, f"c{len(constants)}"))
        return constants[-1].name

    def conv(name, x, op="Conv", **attributes):
        weights = (constant(tensors[f"{name}.{kind}"]) for kind in ("weight", "bias"))
        return node(op, x, *weights, **attributes)

    source = node("Sin", "f0")
    if "m_source.l_linear.bias" in tensors:
        source = node("Conv", source, constant(np.ones((1, 1, 2, 1), np.float32)))
        source = node("MatMul", source, constant(tensors["m_source.l_linear.weight"].T))
        source = node("Add", constant(tensors["m_source.l_linear.bias"]), source)
    x = conv("conv_pre", node("Transpose", "mel"))
    stages = sum(name.startswith("ups.") for name in tensors) // 2
    each = sum(name.endswith("convs1.0.bias") for name in tensors) // stages
    for stage in range(stages):
        rate = tensors[f"ups.{stage}.weight"].shape[2] // 2
        x = conv(f"ups.{stage}", x, "ConvTranspose", strides=[rate])
        for name in (f"noise_convs.{stage}", "source_conv" if stage == 1 else ""):
            if f"{name}.bias" in tensors:
                x = node("Add", x, conv(name, source))
        branches = dict.fromkeys(range(stage * each, (stage + 1) * each), x)
        for step, dilation in enumerate(dilations):
            for block, y in reversed(branches.items()):
                inner = conv(f"resblocks.{block}.convs1.{step}", y, dilations=[dilation])
                branches[block] = node("Add", y, conv(f"resblocks.{block}.convs2.{step}", inner))
        x = node("Sum", *branches.values())
    ends = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
        for name in ("mel", "f0", conv("conv_post", x))
    ]
    graph = helper.make_graph(nodes, "vocoder", ends[:2], ends[2:], constants)
    return helper.make_model(graph).SerializeToString()


def toy_model(folder, **shape):
    """A checkpoint laid out as the release's, with no config beside it."""
    path = folder / "model.ckpt"
    path.write_bytes(checkpoint_bytes({"generator": with_weight_norm(toy_tensors(**shape))}))
    return path
