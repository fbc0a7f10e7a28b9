"""Rules for arithmetic, activations, comparisons and reductions."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from voiceclone_cli.base.types import Array, BinaryVjp, Pullback, Vjp
from voiceclone_cli.graph.rules.rule import Flag, flat_rule, rule
from voiceclone_cli.ops import activations, arithmetic, elementary, linear, reductions
from voiceclone_cli.ops.compose import identity

rule("Add", gradients=(0, 1))(arithmetic.add)
rule("Sub", gradients=(0, 1))(arithmetic.subtract)
rule("Mul", gradients=(0, 1))(arithmetic.multiply)
rule("MatMul", gradients=(0, 1))(linear.matmul)
rule("Clip")(elementary.clip)
rule("Pow")(arithmetic.power)
rule("PRelu")(activations.prelu)

for _op, _unary in {
    "Atan": elementary.atan,
    "Cos": elementary.cos,
    "Erf": elementary.erf,
    "Exp": elementary.exp,
    "Log": elementary.log,
    "Neg": elementary.negate,
    "Reciprocal": elementary.reciprocal,
    "Relu": activations.relu,
    "Sigmoid": activations.sigmoid,
    "Sin": elementary.sin,
    "Softmax": activations.softmax,
    "Softplus": activations.softplus,
    "Sqrt": elementary.sqrt,
    "Tanh": activations.tanh,
}.items():
    rule(_op)(_unary)


def _of_inputs_alone(ufunc: np.ufunc) -> Callable[..., Array]:
    return lambda *inputs: ufunc(*inputs)


for _op, _ufunc in dict[str, np.ufunc](
    And=np.logical_and,
    Equal=np.equal,
    Floor=np.floor,
    Greater=np.greater,
    GreaterOrEqual=np.greater_equal,
    Less=np.less,
    Not=np.logical_not,
    Round=np.rint,
).items():
    flat_rule(_op)(_of_inputs_alone(_ufunc))


@rule("Div", gradients=(0, 1))
def _div(a: Array, b: Array) -> BinaryVjp | tuple[Array]:
    if a.dtype.kind in "iu":  # ONNX rounds toward zero, NumPy downward
        return ((a - np.fmod(a, b)) // b,)
    return arithmetic.divide(a, b)


@rule("Where", gradients=(1, 2))
def _where(condition: Array, a: Array, b: Array) -> tuple[Array, None, Pullback, Pullback]:
    y, pull_a, pull_b = arithmetic.where(condition, a, b)
    return y, None, pull_a, pull_b


@rule("LeakyRelu")
def _leaky_relu(x: Array, *, alpha: float = 0.01) -> Vjp:
    return activations.leaky_relu(x, alpha)


@rule("Gemm", gradients=(0, 1, 2))
def _gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: Flag = 0,
    transB: Flag = 0,
) -> tuple[Array, Pullback, Pullback, Pullback]:
    def turned(matrix: Array, flag: Flag) -> Array:
        return matrix.mT if flag else matrix

    ab, pull_a, pull_b = linear.matmul(turned(a, transA), turned(b, transB))
    y, pull_ab, pull_c = arithmetic.add(
        alpha * ab, np.zeros((), ab.dtype) if c is None else beta * c
    )
    return (
        y,
        lambda grad: turned(pull_a(alpha * pull_ab(grad)), transA),
        lambda grad: turned(pull_b(alpha * pull_ab(grad)), transB),
        lambda grad: beta * pull_c(grad),
    )


def _reduction(reduce: Callable[[Array, reductions.Axes, bool], Any]) -> Callable[..., Any]:
    """The axes were an attribute until opset 18, and are an input since."""

    def function(
        x: Array,
        axes_input: Array | None = None,
        *,
        axes: tuple[int, ...] = (),
        keepdims: Flag = 1,
        noop_with_empty_axes: Flag = 0,
    ) -> Any:
        chosen = axes if axes_input is None else tuple(axes_input.tolist())
        if noop_with_empty_axes and not chosen:
            return x, identity
        return reduce(x, chosen or None, bool(keepdims))

    return function


rule("ReduceSum")(_reduction(reductions.total))
rule("ReduceMean")(_reduction(reductions.mean))
# Exporters use it to count elements, so it has no pullback.
rule("ReduceProd", gradients=())(
    _reduction(lambda x, axes, keepdims: (x.prod(axes, x.dtype, keepdims=keepdims),))
)


@rule("CumSum")
def _cum_sum(x: Array, axis: Array, *, exclusive: Literal[0] = 0, reverse: Literal[0] = 0) -> Vjp:
    return reductions.running_sum(x, axis.item())
