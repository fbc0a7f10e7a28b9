"""Telling what kind of model a path holds."""

from pathlib import Path

from voiceclone_cli.formats.onnx import is_onnx, read_onnx
from voiceclone_cli.store.manifests import manifests


def identify(path: Path) -> tuple[str, Path]:
    """The kind of model, and the folder or file to open it from.

    A folder has the kind of the manifest that lists its files. An ONNX file is a
    "supertonic-vocoder", an "encoder" or one network of a "tts". All else is "nsf", whose reader
    says if it is not.
    """
    if path.is_dir():
        folder = path.absolute().parent if path.absolute().name == "onnx" else path
        for kind, manifest in manifests().items():
            if any((folder / mark).exists() for mark in {*manifest.files} - {"config.json"}):
                return kind, folder
        loose = path / "vocoder.onnx"
        return identify(loose) if loose.is_file() else ("nsf", path)
    if not is_onnx(path) or "mel" in (inputs := list(read_onnx(path).inputs)):
        return "nsf", path
    if inputs == ["latent"]:
        return "supertonic-vocoder", path
    return "encoder" if len(inputs) == 1 else "tts", path
