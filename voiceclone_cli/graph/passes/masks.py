"""A padding mask is applied at every turn, and for one unpadded text it changes nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from voiceclone_cli.base.types import Array
from voiceclone_cli.graph.plan import downstream
from voiceclone_cli.graph.program import Step, Steps

_KEEP_VALUES = ("Cast", "Expand", "Reshape", "Squeeze", "Tile", "Transpose", "Unsqueeze")


def without_masks(
    steps: Steps, constants: Mapping[str, Array], masks: Iterable[str], signal: str
) -> Steps:
    """Steps that give the same results as long as `masks` are all ones.

    A mask is dropped only from what is made from `signal`, which it must not broadcast to a larger
    shape. Elsewhere it may serve to do just that.
    """
    ones, zeros = set(masks), {name for name, x in constants.items() if x.size == 1 and not x.any()}
    carriers = downstream(steps, [signal], lambda step: not step.is_flat)
    unmasked: dict[str, str] = {}
    result: dict[str, Step] = {}
    for name, step in steps.items():
        result[name] = replace(step, inputs=tuple(unmasked.get(x, x) for x in step.inputs))
        match step.op, result[name].inputs:
            case "Mul", (x, mask) if mask in ones and x in carriers:
                unmasked[name] = x
            case "Mul", (mask, x) if mask in ones and x in carriers:
                unmasked[name] = x
            case "Where", (hidden, _, x) if hidden in zeros and x in carriers:
                unmasked[name] = x
            case "Equal", (mask, zero) if mask in ones and zero in zeros:
                zeros.add(name)
            case "Concat", parts if ones.issuperset(parts):
                ones.add(name)
            case op, (x, *_) if op in _KEEP_VALUES and x in ones | zeros:
                (ones if x in ones else zeros).add(name)
    return result
