"""Reading Supertonic's vocoder from `vocoder.onnx`.

Tensor names differ between releases (one number is a bias in version 2 and a weight in version 3),
so the weights are found by walking the steps that the signal passes through.
"""

from collections import deque
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.onnx import OnnxFile, read_onnx
from voiceclone_cli.graph.passes.fusion import fuse
from voiceclone_cli.graph.plan import gradient_path
from voiceclone_cli.graph.program import Step, compile_program
from voiceclone_cli.ops.optimize import optimized
from voiceclone_cli.vocoders.supertonic.model import Denormalize, SupertonicVocoder

VOCODER_FILE = "onnx/vocoder.onnx"  # in a release's folder
_REARRANGEMENTS = ("Identity", "Reshape", "Transpose")


def vocoder_file(path: Path) -> Path:
    return path / VOCODER_FILE if path.is_dir() else path


def load_supertonic_vocoder(
    path: Path, dtype: DTypeLike = np.float32, threads: int | None = None, optimize: bool = True
) -> SupertonicVocoder:
    """`path` is `vocoder.onnx`, or a release's folder."""
    vocoder = build_supertonic_vocoder(read_onnx(vocoder_file(path)), dtype, threads)
    return optimized(vocoder) if optimize else vocoder  # once the file's own weights are freed


def build_supertonic_vocoder(
    file: OnnxFile, dtype: DTypeLike = np.float32, threads: int | None = None
) -> SupertonicVocoder:
    walk = _Walk(file, dtype)
    scale, deviation, mean = (walk.constant(op) for op in ("Div", "Mul", "Add"))
    embed, blocks = walk.take("EdgeConv").layer, []
    while walk.next_op() == "ConvNext":
        blocks.append(walk.take("ConvNext").layer)
    batch_norm, head = walk.take("BatchNormalization").layer, walk.take("EdgeConv").layer
    slope, to_samples = walk.constant("PRelu"), walk.take("Conv").layer.pointwise
    convs, packed = [embed, head, *(b.dwconv for b in blocks)], file.inputs["latent"].shape[1] or 0
    walk.require(not any(conv.right for conv in convs), "a convolution is not causal")
    walk.require(slope.size == 1, "its PRelu has several slopes")
    walk.require(to_samples is not None, "its last convolution is not 1x1")
    walk.require(walk.next_op() is None, f"it goes on to {walk.next_op()}")
    walk.require(packed > 0, "its latent has no fixed channel count")
    return SupertonicVocoder(
        factor=packed // len(mean),
        denormalize=Denormalize(scale.item(), deviation, mean),
        embed=embed,
        blocks=tuple(blocks),
        batch_norm=batch_norm,
        head=head,
        slope=slope.item(),
        to_samples=to_samples,
        threads=threads,
    )


class _Walk:
    """The steps that do arithmetic on the signal, in order, with whole layers recognised."""

    def __init__(self, file: OnnxFile, dtype: DTypeLike) -> None:
        self.label = file.label
        self.require(list(file.inputs) == ["latent"], "it takes no input named latent")
        program = compile_program(file, dtype)
        for refusal in program.refusals.values():
            self.require(False, f"it uses {refusal}")
        steps = fuse(program.steps, program.constants, ignored=_REARRANGEMENTS)
        path, self.constants = gradient_path(steps, file.outputs, ["latent"]), program.constants
        self.steps = deque(s for n, s in steps.items() if n in path and s.op not in _REARRANGEMENTS)

    def next_op(self) -> str | None:
        return self.steps[0].op if self.steps else None

    def take(self, op: str) -> Step:
        self.require(self.next_op() != "Pad", "a convolution is not causal")
        self.require(self.next_op() == op, f"it has {self.next_op()} where {op} belongs")
        return self.steps.popleft()

    def constant(self, op: str) -> Array:
        constants = [self.constants[x] for x in self.take(op).inputs if x in self.constants]
        self.require(len(constants) == 1, f"its {op} has no constant")
        return constants[0].ravel()

    def require(self, condition: bool, otherwise: str) -> None:
        if not condition:
            raise InputError(
                f"{self.label} is not a Supertonic vocoder: {otherwise}. Use the release's float32"
                " vocoder.onnx, not a quantised or converted one."
            )
