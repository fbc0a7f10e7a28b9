"""Where this machine keeps the models that voices were enrolled with by path.

A voice is passed on, so it holds a random key in place of the path.
"""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import platformdirs

from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.output import check_output, write_bytes


def key_for(model: str) -> str:
    """The key of a model's absolute path, which is new only the first time."""
    known = {path: key for key, path in _places().items()}
    key = known.get(model, secrets.token_hex(8))
    if model not in known and os.path.exists(model):
        with suppress(VoicecloneError):  # the voice is still good, and --model finds the model
            check_output(_folder() / key)
            write_bytes(_folder() / key, os.fsencode(model))
    return key


def place_of(key: object) -> str | None:
    return _places().get(str(key))


def _places() -> dict[str, str]:
    with suppress(OSError):
        return {entry.name: os.fsdecode(entry.read_bytes()) for entry in _folder().glob("[!.]*")}
    return {}


def _folder() -> Path:
    """Not in the cache, which people clear."""
    return platformdirs.user_data_path("voiceclone", appauthor=False) / "models"
