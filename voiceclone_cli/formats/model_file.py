"""Refusing a model file that is missing, empty or a Git LFS pointer."""

import os
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import reading
from voiceclone_cli.base.remedies import run_command

_LFS_POINTER = b"version https://git-lfs"
_FETCH_AGAIN = run_command("models download NAME", to="get the whole model again")


def require_model_file(path: Path) -> Path:
    """`path`, unless it is missing, unreadable, empty or a Git LFS pointer."""
    if not os.path.exists(path):
        raise InputError(
            f"{path} is missing. Check the path; if it is right, the folder is incomplete.",
            _FETCH_AGAIN,
        )
    with reading(path), path.open("rb") as file:
        start = file.read(len(_LFS_POINTER))
    refuse_lfs_pointer(path, start)
    if not start:
        raise InputError(f"{path} is empty, as after a broken download.", _FETCH_AGAIN)
    return path


def refuse_lfs_pointer(path: Path, content: bytes) -> None:
    if content.startswith(_LFS_POINTER):
        raise InputError(
            f"{path} is a Git LFS pointer, not the file itself. Run `git lfs install` and"
            " `git lfs pull` in that clone."
        )
