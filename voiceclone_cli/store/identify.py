"""Telling what kind of model a path holds."""

from pathlib import Path

from voiceclone_cli.formats.onnx import is_onnx, read_onnx
from voiceclone_cli.store.manifests import manifests


def identify(path: Path) -> tuple[str, Path]:
    """The kind of model, and the folder or file to open it from.

    Manifests know a folder by its files, and a network that works alone by its inputs. Any other
    ONNX file is an "encoder" or one network of a "tts". All else goes to the "nsf" reader, which
    takes many formats and says if it is none of them.
    """
    networks = [network for manifest in manifests().values() for network in manifest.networks]
    if path.is_dir():
        folder = path.absolute().parent if path.absolute().name == "onnx" else path
        # Too many models have a config.json for it to tell them apart.
        present = {
            kind: sum((folder / file).exists() for file in {*manifest.files} - {"config.json"})
            for kind, manifest in manifests().items()
        }
        if present[kind := max(present, key=present.__getitem__)]:
            return kind, folder
        loose = [file for network in networks if (file := path / network.file).is_file()]
        return identify(loose[0]) if loose else ("nsf", path)
    if not is_onnx(path) or "mel" in (inputs := list(read_onnx(path).inputs)):
        return "nsf", path
    kinds = (network.kind for network in networks if network.inputs == inputs)
    return next(kinds, "encoder" if len(inputs) == 1 else "tts"), path
