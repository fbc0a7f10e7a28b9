"""Choosing the tensors of a graph that the gradient is taken with respect to."""

from collections.abc import Sequence

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.remedies import give
from voiceclone_cli.formats.onnx import OnnxFile
from voiceclone_cli.graph.plan import gradient_path, make_plan
from voiceclone_cli.graph.program import Steps
from voiceclone_cli.graph.rules.rule import UnsupportedError

CHOOSE_ANOTHER = give("wrt", to="choose another tensor")


def chosen_tensors(file: OnnxFile, wrt: Sequence[str]) -> list[str]:
    """The inputs and inner tensors named in `wrt`; by default, every floating-point input."""
    floats = [name for name, port in file.inputs.items() if port.is_float]
    inner = {name for node in file.nodes for name in node.outputs}
    if not wrt and not floats:
        raise InputError(
            f"{file.label} has no floating-point input.", give("wrt", to="name an inner tensor")
        )
    for name in wrt:
        if name not in floats and name not in inner:
            remedy = suggestion(name, floats) if floats else "Name an inner tensor."
            raise InputError(
                f"{file.label} has no floating-point input or inner tensor '{name}'. {remedy}"
            )
    return list(dict.fromkeys(wrt)) or floats


def with_gradient(file: OnnxFile, steps: Steps, names: Sequence[str], required: bool) -> list[str]:
    """Those of `names` that have a gradient. If they are `required`, all must have one."""
    obstacles = {name: found for name in names if (found := _obstacle(file, steps, name))}
    if obstacles and (required or len(obstacles) == len(names)):
        listed = "; ".join(f"'{name}', since {why}" for name, why in obstacles.items())
        raise InputError(f"{file.label} gives no gradient for {listed}.", CHOOSE_ANOTHER)
    for name, why in obstacles.items():
        notify("info", f"'{name}' is held fixed, since {why}.")
    return [name for name in names if name not in obstacles]


def _obstacle(file: OnnxFile, steps: Steps, name: str) -> str | None:
    if name in file.initializers:
        return "it is a layer's weight"
    if name not in gradient_path(steps, file.outputs, [name]):
        return "no output varies smoothly with it"
    try:
        make_plan(steps, file.outputs, [name])
    except UnsupportedError as error:
        return str(error)
    return None
