"""ggml's support for each op: as `ggml.toml` states it, and as measured."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

Support = Literal["OK", "MISSING", "unknown"]
Status = Literal["OK", "MISSING", "WRONG"]

GPU_BACKENDS = ("cuda", "metal", "vulkan", "opencl")


@dataclass(frozen=True)
class ProbeResult:
    status: Status  # of the gradient that the CPU backend computed
    graph_backward: Status  # whether ggml could build the backward graph at all
    error: float | None  # the largest difference from ours, over our largest value
    detail: str  # ggml's error message, or which result was wrong


@dataclass(frozen=True)
class Measurement(ProbeResult):
    backends: dict[str, str]  # what each other backend says that it supports


@dataclass(frozen=True)
class GapRecipe:
    name: str
    closes: list[str]  # the ggml ops that it replaces
    formula: str
    error: float  # 0 if it is exact
    measured: Measurement | None = None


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
class StatedGgml:
    version: Literal[1]
    source: str
    revision: str
    differentiable: frozenset[str]
    missing: frozenset[str]
    onnx: dict[str, list[str]]
    paths: dict[str, StatedPath]
    row_ops: dict[str, list[str]]
    recipes: list[GapRecipe]

    def ops_of(self, row: StatedRow) -> list[str]:
        return self.row_ops.get(row.op) or row.op.split(", ")

    def support(self, onnx_op: str) -> Support:
        ops = self.onnx.get(onnx_op, [])
        if self.missing.intersection(ops):
            return "MISSING"
        return "OK" if ops and self.differentiable.issuperset(ops) else "unknown"


def load_ggml() -> StatedGgml:
    return msgspec.toml.decode(Path(__file__).with_name("ggml.toml").read_bytes(), type=StatedGgml)
