"""What `ggml.toml` says."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

Support = Literal["OK", "MISSING", "unknown"]


@dataclass(frozen=True)
class StatedRow:
    op: str
    used_for: str
    graph_backward: str
    cpu_kernel: str
    gpu: str
    components: list[str]


@dataclass(frozen=True)
class StatedPath:
    title: str
    source: str
    notes: list[str]
    rows: list[StatedRow]


@dataclass(frozen=True)
class Ggml:
    version: Literal[1]
    source: str
    revision: str
    differentiable: frozenset[str]
    missing: frozenset[str]
    onnx: dict[str, list[str]]
    paths: dict[str, StatedPath]

    def support(self, onnx_op: str) -> Support:
        ops = self.onnx.get(onnx_op, [])
        if self.missing.intersection(ops):
            return "MISSING"
        return "OK" if ops and self.differentiable.issuperset(ops) else "unknown"


def load_ggml() -> Ggml:
    return msgspec.toml.decode(Path(__file__).with_name("ggml.toml").read_bytes(), type=Ggml)
