"""Sparing Supertonic 3's estimator the work that its guidance repeats.

The graph doubles its batch: one half hears the text and the style, and the other hears blanks.
Each function here gives steps with the same results. An estimator that is not laid out like
version 3's is left as it is.
"""

from dataclasses import replace

from voiceclone_cli.graph.plan import downstream, upstream
from voiceclone_cli.graph.program import Steps, concat_step

_NETWORK = "/vector_estimator/vector_field/"
_TRUNK = f"{_NETWORK}main_blocks.2/"  # the last block before the first attention
_VELOCITY = f"{_NETWORK}proj_out/"
_DOUBLED_INPUTS = 7  # the latent, the time, two masks, the text, and the style's keys and values
_GUIDED, _BLANK = 0, 1


def with_one_trunk(steps: Steps) -> Steps:
    """Up to the first attention the halves are equal, so only one is computed."""
    trunk = [name for name in steps if name.startswith(_TRUNK)]
    doubled = _doubled_inputs(steps)
    heard = [doubled[name] for name in upstream(steps, trunk) & doubled.keys()]
    if not trunk or any(guided != blank for guided, blank in heard):
        return steps
    return _in_halves(steps, trunk[-1], (_GUIDED, _GUIDED))


def with_halves_apart(steps: Steps) -> Steps:
    """For the first step, where nothing in the blank half depends on the style."""
    velocity = [name for name in steps if name.startswith(_VELOCITY)]
    return _in_halves(steps, velocity[-1], (_GUIDED, _BLANK)) if velocity else steps


def _in_halves(steps: Steps, joined: str, sides: tuple[int, int]) -> Steps:
    """Make `joined` from those two halves, each computed by its own copy of the steps."""
    doubled = _doubled_inputs(steps)
    if len(doubled) != _DOUBLED_INPUTS:
        return steps
    copied = (downstream(steps, doubled) & upstream(steps, [joined])) - doubled.keys()

    def half(name: str, side: int) -> str:
        if name in doubled:
            return doubled[name][side]
        return f"{name}[{side}]" if name in copied else name

    result = {}
    for name, step in steps.items():
        for side in sides if name in copied else ():
            inputs = tuple(half(source, side) for source in step.inputs)
            result[half(name, side)] = replace(step, inputs=inputs)
        result[name] = concat_step([half(name, side) for side in sides]) if name == joined else step
    return result


def _doubled_inputs(steps: Steps) -> dict[str, tuple[str, ...]]:
    """The two halves of each tensor that goes into the network."""
    read = {source for name in steps if name.startswith(_NETWORK) for source in steps[name].inputs}
    outside = {name: steps[name] for name in read & steps.keys() if not name.startswith(_NETWORK)}
    return {
        name: step.inputs[:1] * 2 if step.op == "Tile" else step.inputs
        for name, step in outside.items()
        if step.op == "Tile"  # an exporter's other way to repeat an input for both halves
        or (step.op, len(step.inputs), step.attributes.get("axis")) == ("Concat", 2, 0)
    }
