"""Finding an NSF-HiFiGAN in what people have: a model file, a folder, or a zip of either."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats import burnpack
from voiceclone_cli.formats.bounded import Archive, first_bytes, open_binary, read_all
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.formats.onnx import ONNX_START, parse_onnx, read_onnx
from voiceclone_cli.formats.pickle import Foreign
from voiceclone_cli.formats.torch import Tensor, TorchFile
from voiceclone_cli.vocoders.nsf.onnx_weights import lift_weights
from voiceclone_cli.vocoders.nsf.settings import MAX_SETTINGS_BYTES, NsfSettings, parse_settings

MAX_NESTING = 2  # zips within zips

# A file's format is told by its content. Names only pick it out of a folder, best first.
_MODEL_SUFFIXES = (".ckpt", "", ".pt", ".pth", ".bpk", ".onnx", ".oudep", ".zip")
_SETTINGS_NAMES = ("config.json", "vocoder.yaml", "config.yaml")
_MANIFEST = "vocoder.yaml"
_FIRST_LAYER = "conv_pre.bias"


@dataclass(frozen=True, eq=False)
class NsfFile:
    label: str
    tensors: dict[str, Array]  # by upstream's names, without any prefix
    settings: NsfSettings
    settings_label: str | None
    onnx: Path | bytes | None = None  # the graph that the tensors came from, for onnxruntime


@dataclass(frozen=True)
class _Place:
    """A folder or a zip. Only its listed names are ever opened, so nothing leads out of it."""

    label: str
    names: list[str]
    open: Callable[[str], IO[bytes]]
    folder: Path | None = None
    nesting: int = 0

    def label_of(self, name: str) -> str:
        return str(self.folder / name) if self.folder else f"{self.label}/{name}"


def read_nsf(path: Path) -> NsfFile:
    if path.is_dir():
        found = filter(Path.is_file, [*path.glob("*"), *path.glob("*/*")])
        place = _folder(path, [file.relative_to(path).as_posix() for file in found])
        return _read(place, _pick_model(place))
    beside = [name for name in _SETTINGS_NAMES if (path.parent / name).is_file()]
    return _read(_folder(path.parent, beside), path.name)


def _folder(path: Path, names: list[str]) -> _Place:
    return _Place(str(path), names, lambda name: open_binary(require_model_file(path / name)), path)


def _pick_model(place: _Place) -> str:
    visible = [
        path
        for path in map(PurePosixPath, place.names)
        if str(path) in place.names and not path.name.startswith(".")
    ]
    models = [
        path
        for path in visible
        if path.suffix.lower() in _MODEL_SUFFIXES and (path.suffix or path.name == "model")
    ]
    manifests = [path for path in visible if path.name == _MANIFEST]
    if len(manifests) == 1:
        named = _settings(place, str(manifests[0])).model
        if isinstance(named, str) and manifests[0].parent / named in visible:
            return str(manifests[0].parent / named)
    if not models:
        raise InputError(
            f"{place.label} holds no vocoder: no model.ckpt, .onnx, .oudep or .bpk file. Give the"
            " model's own file.",
            run_command("models download pc-nsf-hifigan", to="install one"),
        )

    least_depth = min(len(path.parts) for path in models)
    models = [path for path in models if len(path.parts) == least_depth]
    models = [path for path in models if path.stem == "model"] or models
    if len({path.with_suffix("") for path in models}) > 1:
        listed = ", ".join(sorted(map(str, models))[:5])
        raise InputError(f"{place.label} holds several models ({listed}). Give just one of them.")
    return str(min(models, key=lambda path: _MODEL_SUFFIXES.index(path.suffix.lower())))


def _read(place: _Place, name: str) -> NsfFile:
    label = place.label_of(name)
    with place.open(name) as stream:
        head, is_checkpoint = first_bytes(stream), TorchFile.recognises(stream, label)
        if Archive.recognises(head) and not is_checkpoint:
            if place.nesting == MAX_NESTING:
                raise InputError(f"{label} lies too deep among zip files. Unpack it first.")
            archive = Archive(stream, label)
            inner = _Place(label, archive.names, archive.open, nesting=place.nesting + 1)
            return _read(inner, _pick_model(inner))

        settings, settings_label = _settings_for(place, name)
        if is_checkpoint:
            tensors = _from_checkpoint(TorchFile(stream, label))
        elif head.startswith(burnpack.MAGIC):
            tensors = _generator(burnpack.parse_burnpack(read_all(stream, label), label), label)
        elif head.startswith(ONNX_START):
            onnx = place.folder / name if place.folder else read_all(stream, label)
            graph = read_onnx(onnx) if isinstance(onnx, Path) else parse_onnx(onnx, label)
            return NsfFile(label, *lift_weights(graph, settings), settings_label, onnx)
        else:
            raise InputError(
                f"{label} is not a vocoder. Give a PyTorch checkpoint, an .onnx, .oudep or .bpk"
                " file, or a release's zip or folder."
            )
    return NsfFile(label, tensors, settings, settings_label)


def _settings_for(place: _Place, model: str) -> tuple[NsfSettings, str | None]:
    for name in (str(PurePosixPath(model).with_name(name)) for name in _SETTINGS_NAMES):
        if name in place.names:
            return _settings(place, name), place.label_of(name)
    return NsfSettings(), None


def _settings(place: _Place, name: str) -> NsfSettings:
    label = place.label_of(name)
    with place.open(name) as stream:
        return parse_settings(read_all(stream, label, MAX_SETTINGS_BYTES), label)


def _from_checkpoint(checkpoint: TorchFile) -> dict[str, Array]:
    state = checkpoint.root
    for key in ("state_dict", "model", "generator"):
        if isinstance(state, dict) and key in state:
            state = state[key]
    if isinstance(state, Foreign):
        raise InputError(
            f"{checkpoint.label} would have to run {state.name!r} to be read, and a checkpoint's"
            " code is never run. Use a file of plain weights, such as a state_dict."
        )
    items = state.items() if isinstance(state, dict) else ()
    tensors = {name: value for name, value in items if isinstance(value, Tensor | np.ndarray)}
    wanted = _generator(tensors, checkpoint.label)
    return {name: checkpoint.array(tensor) for name, tensor in wanted.items()}


def _generator(tensors: dict[str, Any], label: str) -> dict[str, Any]:
    """The generator's share of the tensors, less the prefix that a trainer gave them."""
    prefixes = [name.removesuffix(_FIRST_LAYER) for name in tensors if name.endswith(_FIRST_LAYER)]
    if not prefixes:
        raise InputError(
            f"{label} holds no HiFi-GAN generator. Give a vocoder, not an acoustic model."
        )
    prefix = min(prefixes, key=lambda prefix: (not prefix.endswith("generator."), len(prefix)))
    return {name[len(prefix) :]: tensors[name] for name in tensors if name.startswith(prefix)}
