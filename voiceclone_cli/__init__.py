"""Give a frozen text-to-speech model a new voice, on a CPU, without PyTorch.

The names in `__all__` are the public API. Everything else may change between releases.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from voiceclone_cli.base.errors import CancelledError, InputError, VoicecloneError
from voiceclone_cli.base.events import Events

if TYPE_CHECKING:
    from voiceclone_cli.api.analyze import analyze
    from voiceclone_cli.api.enroll import enroll
    from voiceclone_cli.api.enroll_each import enroll_each
    from voiceclone_cli.api.gradcheck import gradcheck
    from voiceclone_cli.api.narrate import narrate
    from voiceclone_cli.api.say import say
    from voiceclone_cli.api.vocode import vocode
    from voiceclone_cli.api.vocode_each import vocode_each
    from voiceclone_cli.graph.graph import load_graph
    from voiceclone_cli.speech.synthesizer import Synthesizer
    from voiceclone_cli.vocoders.loading import load_vocoder

# onnxruntime reads this as it loads, and would otherwise report to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "CancelledError",
    "Events",
    "InputError",
    "Synthesizer",
    "VoicecloneError",
    "analyze",
    "enroll",
    "enroll_each",
    "gradcheck",
    "load_graph",
    "load_vocoder",
    "narrate",
    "say",
    "vocode",
    "vocode_each",
]

_HOMES = {
    "Synthesizer": "speech.synthesizer",
    "load_graph": "graph.graph",
    "load_vocoder": "vocoders.loading",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, f'api.{name}')}"), name)
