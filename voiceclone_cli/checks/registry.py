"""Every component. Importing this must stay quick: no scipy, onnx or onnxruntime."""

from collections.abc import Iterable, Mapping

# isort: off
from voiceclone_cli.checks.components import (  # noqa: F401  (fill COMPONENTS, in this order)
    supertonic,
    nsf,
    convolutions,
    ops,
    onnx_rules,
    audio,
    enrollment,
)

# isort: on
from voiceclone_cli.checks.case import COMPONENTS, Component
from voiceclone_cli.config import suggestion
from voiceclone_cli.errors import InputError

__all__ = ["COMPONENTS", "select"]


def select(names: Iterable[str], among: Mapping[str, Component]) -> list[Component]:
    """The named components, each once; or all of them if none is named."""
    chosen = list(dict.fromkeys(names) or among)
    for name in chosen:
        if name not in among:
            raise InputError(f"There is no component '{name}'. {suggestion(name, among)}")
    return [among[name] for name in chosen]
