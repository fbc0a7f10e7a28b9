"""Our forward passes against onnxruntime's.

Central differences show that a backward pass matches its forward pass. This checks the latter.
"""

from collections.abc import Mapping
from dataclasses import dataclass

LIMIT = 1e-3  # relative L2; what is left is onnxruntime's float32 rounding
HALF_LIMIT = 1e-2  # for a graph in float16


@dataclass(frozen=True)
class Parity:
    name: str  # of what was compared: a model's network, or a graph's output
    error: float
    limit: float
    passed: bool


@dataclass(frozen=True)
class Fault:
    """The first node of a graph that goes wrong in one direction."""

    direction: str  # forward or backward
    index: int  # among the file's nodes, from 0
    node: str  # its name, which may be empty
    op: str
    output: str
    detail: str


def judge(errors: Mapping[str, float], limit: float = LIMIT) -> list[Parity]:
    return [Parity(name, error, limit, error <= limit) for name, error in errors.items()]
