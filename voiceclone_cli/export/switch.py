"""Replacing several files of a folder at one instant, and leaving its other files alone.

The files are built in a hidden folder inside it, as `new/`, and the earlier ones get second names
in `old/`. Each name in the folder then becomes a link through `live`, itself a link to `old/`.
One rename turns `live` to `new/`, and the links become plain files again. So wherever the process
is killed, all the names give the earlier files, or all give the new ones.

Where links cannot be made, as is usual on Windows, the earlier files all leave before a new one
comes. A kill can then leave files missing until `settle` is called, but never a mix.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from voiceclone_cli.base.output import rename, write_bytes

_STAGE = ".voiceclone-switch"


def switch(folder: Path, files: Mapping[str, bytes], removed: Iterable[str] = ()) -> None:
    """Write `files` and delete `removed`, all or none. The caller holds the lock."""
    stage, names = folder / _STAGE, [*files, *removed]
    try:
        for name, content in files.items():
            staged = _with_parent(stage / "new" / name)
            if (folder / name).exists():  # a replaced file keeps its permissions
                staged.touch()
                shutil.copymode(folder / name, staged)
            write_bytes(staged, content)
        if _link_earlier(folder, names):
            for name in names:
                parent = (folder / name).parent.resolve()
                _point(folder / name, os.path.relpath(_through_live(folder, name), parent), stage)
            _point(stage / "live", "new", stage)
        else:
            for name in names:
                if os.path.lexists(folder / name):
                    rename(folder / name, _with_parent(stage / "old" / name))
            rename(stage / "new", stage / "live")
    finally:
        settle(folder)


def settle(folder: Path) -> None:
    """Clean up after a switch: finish it if `live` was turned, and otherwise undo it."""
    stage = folder / _STAGE
    live = stage / ("live" if (stage / "live").exists() else "old")
    sides = (stage / "old", stage / "new", live)
    for name in {p.relative_to(side) for side in sides for p in side.rglob("*") if not p.is_dir()}:
        path = folder / name
        is_ours = path.is_symlink() and _STAGE in path.readlink().parts
        if os.path.lexists(live / name) and (is_ours or not os.path.lexists(path)):
            rename(live / name, path)
        elif is_ours:
            path.unlink()
    for leftover in (stage / "old", stage):  # in this order, or `old` could pass for live
        shutil.rmtree(leftover, ignore_errors=True)


def _link_earlier(folder: Path, names: Iterable[str]) -> bool:
    """Make `live` lead to the earlier files. False if this disk or this user has no links."""
    old = folder / _STAGE / "old"
    try:
        old.mkdir()
        for name in names:
            if (folder / name).is_symlink():
                _with_parent(old / name).symlink_to((folder / name).resolve())
            elif (folder / name).exists():
                _with_parent(old / name).hardlink_to(folder / name)
        # Windows cannot rename one link to a folder over another, even where it can make them.
        for _ in range(2):
            _point(old.with_name("live"), "old", old.parent)
    except OSError:
        old.with_name("live").unlink(missing_ok=True)
        shutil.rmtree(old, ignore_errors=True)
        return False
    return True


def _through_live(folder: Path, name: str) -> Path:
    return folder.resolve() / _STAGE / "live" / name


def _point(link: Path, target: str, stage: Path) -> None:
    """Make `link` lead to `target`, with no moment at which its name is free."""
    (scratch := stage / "link").symlink_to(target)
    scratch.replace(link)


def _with_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
