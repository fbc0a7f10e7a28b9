"""A voice in the files that another program loads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.output import no_wider_than, write_bytes
from voiceclone_cli.config.settings import ConfigLike, load_config
from voiceclone_cli.export import kokoro, own, supertonic
from voiceclone_cli.export.bundle import Bundle, Export
from voiceclone_cli.export.folder import write_export
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.kokoro.three_files import companions
from voiceclone_cli.tts.library import language_of
from voiceclone_cli.tts.loading import is_adapted, model_for_voice, open_model, read_voice
from voiceclone_cli.tts.synthesizer import voice_file
from voiceclone_cli.tts.voice import Family, unfinished_note

TARGETS: dict[str, dict[Family, Callable[[Export], Bundle]]] = {
    "kokoro-onnx": {"kokoro": kokoro.kokoro_onnx},
    "sherpa-onnx": {"kokoro": kokoro.sherpa_onnx, "supertonic": supertonic.sherpa_onnx},
    "kokoro-js": {"kokoro": kokoro.kokoro_js},
    "kokoro": {"kokoro": kokoro.kokoro},
    "kokoro-fastapi": {"kokoro": kokoro.kokoro},
    "mlx-audio": {"kokoro": kokoro.mlx_audio},
    "supertonic": {"supertonic": supertonic.supertonic},
    "voiceclone": {"kokoro": own.voiceclone, "supertonic": own.voiceclone},
}
_LICENCES: dict[Family, str] = {
    "kokoro": "hexgrad's licence, Apache-2.0",
    "supertonic": "Supertone's licence, Open RAIL-M, whose limits on use go with every copy",
}


@dataclass(frozen=True)
class Exported:
    target: str
    voice: str  # its name there
    files: list[Path]
    usage: str  # a few lines that speak with it
    adapted: bool  # whether the export carries an adapter
    licence: str | None  # of the copied model
    notes: list[str]


def export(
    voice: PathLike,
    target: str,
    output: PathLike,
    *,
    model: PathLike | None = None,
    adapter: bool = True,
    config: ConfigLike = None,
    threads: int | None = None,
) -> Exported:
    """Write what `target` needs to speak in `voice` into the folder `output`."""
    settings, folder = load_config(config), Path(output)
    if target not in TARGETS:
        raise InputError(f"There is no target '{target}'. {suggestion(target, TARGETS)}")
    if (file := voice_file(voice)) is None:
        raise InputError(
            f"{voice} is not a file. Give a voice file; `voiceclone voices` lists them."
        )
    style = read_voice(file, adapter)
    if style.family not in TARGETS[target]:
        fitting = ", ".join(name for name, families in TARGETS.items() if style.family in families)
        raise InputError(
            f"{file} is a {style.family.title()} voice, which {target} cannot speak. Export it for"
            f" one of: {fitting}."
        )
    inputs, threads = [file], threads or settings.threads

    @cache
    def opened() -> VoiceModel:
        source = model or model_for_voice(file, settings) or "supertonic-3"
        found = open_model(locate(source, settings.models), settings, threads)
        found.read_voice(file, adapter)  # which refuses a voice of another model
        inputs.extend(found.files)
        return found

    language = language_of(file.stem, style) or settings.say.lang
    with using_threads(threads), no_wider_than([file]):
        bundle = TARGETS[target][style.family](Export(file.stem, style, language, folder, opened))
        if bundle.is_own and adapter and _is_set_in(folder, file, bundle):
            write_bytes(file, bundle.files[file.name])
            files = [folder / file.name]
        else:
            files = write_export(bundle, file.stem, target, folder, inputs)

    adapted = is_adapted(style) and (bundle.has_model or bundle.is_own)
    licence = _LICENCES[style.family] if bundle.has_model else None
    notes = [note] if (note := unfinished_note(file, style)) else []
    if licence:
        notes.append(f"The copied model is under {licence}.")
    if adapted and bundle.has_model:
        notes.append("The adapter is written into this model, so it suits this one voice only.")
    elif is_adapted(style) and not adapted:
        notes.append(
            f"{target} cannot carry the voice's adapter, so the likeness will be lower."
            " kokoro-onnx, sherpa-onnx, kokoro-js and `voiceclone serve` keep it."
        )
    if bundle.name != file.stem:
        notes.append(
            f"The voice is called {bundle.name} there, to suit {target}'s rules for names and to"
            " replace no preset."
        )
    notes += bundle.notes
    if not bundle.is_own:
        notes.append(f"{target} does not mark its audio as synthetic. Say so when you publish it.")
    return Exported(target, bundle.name, files, bundle.usage, adapted, licence, notes)


def _is_set_in(folder: Path, file: Path, bundle: Bundle) -> bool:
    """Whether the export would take the place of its own voice of three files, which loses nothing.

    The other two stay, since a renamed copy of the voice may still need them.
    """
    is_there = file.name in bundle.files and folder.is_dir() and folder.samefile(file.parent)
    return is_there and bool(companions(file))
