"""The export for Kokoro-FastAPI, which can take an adapter only inside its model's file."""

import hashlib
import io
import os
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import read_bytes
from voiceclone_cli.base.names import shell_line
from voiceclone_cli.base.remedies import give
from voiceclone_cli.formats.bounded import MAX_BYTES, Archive
from voiceclone_cli.formats.model_file import refuse_lfs_pointer
from voiceclone_cli.formats.torch import Tensor, TorchFile
from voiceclone_cli.formats.torch_writer import torch_bytes, with_offsets
from voiceclone_cli.tts.bundle import Bundle, Export
from voiceclone_cli.tts.kokoro.adapter import STYLE_ALONE, pytorch_offsets
from voiceclone_cli.tts.kokoro.export.style import prefixed_name, style_array

_CHECKPOINT = "kokoro-v1_0.pth"
_RELEASED_SHA256 = "496dba118d1a58f5f3db2efc88dbdc216e0483fc89fe6e47ee1f2c53f18ad1e4"
_MODELS, _VOICES = "api/src/models/v1_0", "api/src/voices/v1_0"
_CHANGED = "voiceclone.txt"  # a member of the zip: Apache-2.0 asks that a changed file say so
_SHORT_REPLIES = (
    "Kokoro-FastAPI garbles short replies. Join each to a sentence, or use voiceclone's own"
    " server, which has the same API and speaks them clearly."
)
_PUT_BACK = f"If an earlier export replaced its model, rename original.pth to {_CHECKPOINT}."


def kokoro_fastapi(export: Export) -> Bundle:
    name, folder = prefixed_name(export), export.folder.absolute()
    files, copied = {f"{name}.pt": torch_bytes(style_array(export))}, []
    notes = [_SHORT_REPLIES]
    steps = [
        f"# Run this in Kokoro-FastAPI's folder. Then start it, and ask for the voice {name}.",
        shell_line("cp", folder / f"{name}.pt", _VOICES),
    ]
    if pytorch_offsets(export.voice):
        copied.append(original := _users_checkpoint(export))
        files[_CHECKPOINT] = _adapted_checkpoint(original, export)
        steps += [
            f"mv -n {_MODELS}/{_CHECKPOINT} {_MODELS}/original.pth",
            shell_line("cp", folder / _CHECKPOINT, _MODELS),
        ]
    else:
        notes.append(_PUT_BACK)
    return Bundle(name, files, "\n".join(steps), notes, copied)


def _users_checkpoint(export: Export) -> Path:
    """The file that was given, or the one in the folder that was."""
    missing = ""
    if export.chosen_model:
        path = Path(export.chosen_model).expanduser()
        if os.path.isdir(path):
            path /= _CHECKPOINT
        if os.path.isfile(path):
            return path
        missing = f"{path} is not a file. "
    raise InputError(
        f"{missing}Kokoro-FastAPI needs the adapter written into a copy of its {_CHECKPOINT}.",
        give("model", f"{_MODELS}/{_CHECKPOINT}", to="name that file"),
        STYLE_ALONE,
    )


def _adapted_checkpoint(path: Path, export: Export) -> bytes:
    content = read_bytes(path, MAX_BYTES)
    refuse_lfs_pointer(path, content)
    if not Archive.recognises(content):
        raise _not_kokoro(path, "it is not a PyTorch zip file")
    if any(Path(name).name == _CHANGED for name in Archive(io.BytesIO(content), str(path)).names):
        raise InputError(f"{path} is itself an export.", give("model", to="use the original"))

    root, changes = TorchFile(io.BytesIO(content), str(path)).root, {}
    for name, offset in pytorch_offsets(export.voice).items():
        bias = _parameter(root, name)
        if not bias or bias.shape != offset.shape or bias.storage.dtype != offset.dtype:
            raise _not_kokoro(path, f"it has no float32 '{name}' of {len(offset)} values")
        changes[bias] = offset
    notice = f"Changed by voiceclone: biases for the voice {export.name!a}\n"
    copy = with_offsets(content, str(path), changes, {_CHANGED: notice.encode()})
    if hashlib.sha256(content).hexdigest() != _RELEASED_SHA256:
        notify(
            "poor input",
            f"{path} is not the released {_CHECKPOINT}. If its weights differ, so will the voice.",
        )
    return copy


def _parameter(root: object, name: str) -> Tensor | None:
    """The checkpoint has a state dict for each of KModel's parts, with `module.` on its keys."""
    part, _, key = name.partition(".")
    state = root.get(part) if isinstance(root, dict) else None
    found = state.get(f"module.{key}", state.get(key)) if isinstance(state, dict) else None
    return found if isinstance(found, Tensor) else None


def _not_kokoro(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} is not Kokoro 1.0's checkpoint: {reason}.",
        give("model", f"{_MODELS}/{_CHECKPOINT}", to="use Kokoro-FastAPI's own"),
    )
