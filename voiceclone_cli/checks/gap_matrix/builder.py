"""Recording a ggml graph as a list of calls, for a child process to replay.

ggml lists axes fastest first. So NumPy's [time, channels] is the same memory as its ne = (channels,
time). Shapes in comments are NumPy's; arguments to ggml's functions are in ggml's order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.base.types import Array, Op

F32, F16, I32 = 0, 1, 26  # enum ggml_type
FLOAT_BYTES = 4


@dataclass(frozen=True)
class GgmlTensor:
    index: int  # of the call that makes it


class Builder:
    """`g.mul(a, b)` stands for `ggml_mul(ctx, a, b)`. A NumPy argument becomes a constant."""

    def __init__(self) -> None:
        self.calls: list[tuple[Any, ...]] = []

    def constant(self, value: ArrayLike) -> GgmlTensor:
        return self._record("constant", *encode(value))

    def __getattr__(self, op: str) -> Callable[..., GgmlTensor]:
        return lambda *arguments: self._record(
            op, *(self.constant(a) if isinstance(a, np.ndarray) else a for a in arguments)
        )

    def _record(self, *call: Any) -> GgmlTensor:
        self.calls.append(call)
        return GgmlTensor(len(self.calls) - 1)


def encode(value: ArrayLike) -> tuple[int, list[int], str]:
    """A tensor's type, its four sizes, and its bytes."""
    array = np.asarray(value)
    kinds = {"float16": (F16, "float16"), "int64": (I32, "int32")}
    kind, dtype = kinds.get(array.dtype.name, (F32, "float32"))
    return kind, [*array.shape[::-1], 1, 1, 1, 1][:4], array.astype(dtype).tobytes().hex()


@dataclass(frozen=True, eq=False)
class Probe:
    """One function of `x`, written in ggml's ops and in ours."""

    x: Array
    theirs: Callable[[Builder, GgmlTensor], GgmlTensor]
    ours: Op
