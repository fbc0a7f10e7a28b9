"""Telling a model's file from what people find in its place."""

import hashlib
from pathlib import Path

from voiceclone_cli.errors import InputError

_LFS_POINTER = b"version https://git-lfs"
_FETCH_AGAIN = "Get the whole model again, by hand or with `voiceclone models download NAME`."


def require_model_file(path: Path) -> Path:
    """`path`, unless it is missing, unreadable, empty or a Git LFS pointer."""
    try:
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
    except FileNotFoundError as error:
        raise InputError(
            f"{path} is missing. Check the path; if it is right, the folder is incomplete."
            f" {_FETCH_AGAIN}"
        ) from error
    except OSError as error:
        raise _unreadable(path, error) from error
    if start == _LFS_POINTER:
        raise InputError(
            f"{path} is a Git LFS pointer, not the file itself. Run `git lfs install` and"
            " `git lfs pull` in that clone."
        )
    if not start:
        raise InputError(f"{path} is empty, as after a broken download. {_FETCH_AGAIN}")
    return path


def sha256_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} cannot be read: {error.strerror}. Check the path.")
