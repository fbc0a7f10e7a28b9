"""Kokoro's PyTorch and MLX weights, rebuilt from its ONNX export, where the hub lacks them.

    python benchmarks/kokoro_from_onnx.py DIR

It needs `kokoro`. DIR becomes a hub cache, for HF_HUB_CACHE, with both libraries' default models.
"""

import argparse
import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.store.catalog import locate

Named = Iterator[tuple[str, Array]]


def weights_in(path: Path) -> Named:
    """By KModel's names. Exporting renamed each weight that it transposed or normalised."""
    graph = onnx.load(path).graph
    arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    yield from ((_unwrapped(name), array) for name, array in arrays.items())
    reader = {name: node for node in graph.node for name in node.input}
    for node in graph.node:
        if node.op_type == "LSTM":
            yield from _lstm(_module_of(node), *(arrays[name] for name in node.input[1:4]))
        elif node.op_type == "MatMul" and node.input[1] in arrays:
            [bias] = set(reader[node.output[0]].input) - {node.output[0]}
            yield _unwrapped(bias).replace(".bias", ".weight"), arrays[node.input[1]].T
        elif node.op_type.startswith("Conv"):
            module = _unwrapped(node.input[2])[:-5] if node.input[2:] else _module_of(node)
            yield f"{module}.weight_v", (weight := arrays[node.input[1]])
            yield f"{module}.weight_g", np.sqrt((weight**2).sum((1, 2), keepdims=True))


def _unwrapped(name: str) -> str:
    return name.partition(".")[2]


def _module_of(node: onnx.NodeProto) -> str:
    path = ".".join(node.name.split("/")[2:-1])
    return re.sub(r"^(?=F0|N\.|shared)", "predictor.", path)


def _lstm(module: str, input_weights: Array, hidden_weights: Array, biases: Array) -> Named:
    """ONNX orders the gates i, o, f, g, and PyTorch i, f, g, o."""
    for direction, suffix in enumerate(["l0", "l0_reverse"]):
        parts = input_weights[direction], hidden_weights[direction], *np.split(biases[direction], 2)
        for name, part in zip(["weight_ih", "weight_hh", "bias_ih", "bias_hh"], parts, strict=True):
            i, o, f, g = np.split(part, 4)
            yield f"{module}.{name}_{suffix}", np.concatenate([i, f, g, o])


def snapshot(cache: Path, repo: str, config: object) -> Path:
    root, commit = cache / f"models--{repo.replace('/', '--')}", "0" * 40
    for folder in (root / "refs", root / "snapshots" / commit):
        folder.mkdir(parents=True, exist_ok=True)
    (root / "refs" / "main").write_text(commit)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def main() -> None:
    import torch
    from kokoro import KModel

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache", type=Path)
    cache = parser.parse_args().cache
    config = json.loads((files("kokoro_onnx") / "config.json").read_bytes())
    found = dict(
        weights_in(Path(str(locate("kokoro", load_config().models).path), "onnx/model.onnx"))
    )

    checkpoint = snapshot(cache, "hexgrad/Kokoro-82M", config) / "kokoro-v1_0.pth"
    torch.save({}, checkpoint)
    names = KModel("hexgrad/Kokoro-82M", config, str(checkpoint)).state_dict()
    # Nothing reads the pooler, so the export lacks it. Instance norms have no stored weights.
    found |= {name: np.zeros(names[name].shape, np.float32) for name in names if "pooler" in name}
    weights: Tensors = {name: found[name].copy() for name in names if ".norm." not in name}
    modules: dict[str, dict[str, object]] = {}
    for name, weight in weights.items():
        module, _, key = name.partition(".")
        modules.setdefault(module, {})[f"module.{key}"] = torch.from_numpy(weight)
    torch.save(modules, checkpoint)

    folder = snapshot(cache, "mlx-community/Kokoro-82M-bf16", config)
    safetensors.numpy.save_file(weights, folder / "kokoro-v1_0.safetensors")


if __name__ == "__main__":
    main()
