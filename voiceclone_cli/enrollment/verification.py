"""Refusing to follow the gradients of networks that we run differently from onnxruntime."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from voiceclone_cli.errors import VoicecloneError
from voiceclone_cli.store.cache import cache_folder, content_digest, remember

LARGEST_RUNTIME_ERROR = 1e-2
_PACKAGE = Path(__file__).parent.parent


def verify_once(setup: str, measure: Callable[[], Mapping[str, float]]) -> None:
    """`measure` gives each network's relative error, and `setup` identifies their content.

    A pass is remembered until that content or the software changes.
    """
    import onnxruntime

    ours = content_digest(sorted(_PACKAGE.rglob("*.py")))
    software = (ours, np.__version__, onnxruntime.__version__)
    key = hashlib.sha256(f"{setup} {software}".encode()).hexdigest()
    passed = cache_folder() / "verified" / key
    if passed.exists():
        return
    for network, error in measure().items():
        if not error <= LARGEST_RUNTIME_ERROR:
            raise VoicecloneError(
                f"The {network} gives other results in NumPy than in onnxruntime (relative"
                f" error {error:.1e}), so its gradients cannot be trusted. Check the files with"
                " `voiceclone models check`, or go on regardless with --no-verify."
            )
    remember(passed)
