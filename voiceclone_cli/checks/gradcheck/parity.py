"""Our forward passes against onnxruntime's.

Differences prove only that a backward pass belongs to its forward pass, not that this is right.
"""

from collections.abc import Mapping
from dataclasses import dataclass

LIMIT = 1e-3  # relative L2; what is left is onnxruntime's float32 rounding


@dataclass(frozen=True)
class Parity:
    network: str
    error: float
    limit: float
    passed: bool


def judge(errors: Mapping[str, float]) -> list[Parity]:
    return [Parity(network, error, LIMIT, error <= LIMIT) for network, error in errors.items()]
