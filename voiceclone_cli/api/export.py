"""A voice in the files that another program loads."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import collecting_warnings
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import shell_line, suggestion
from voiceclone_cli.base.output import no_wider_than, write_bytes
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.export.folder import write_export
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.speech.voices import Voices, voice_file
from voiceclone_cli.tts.bundle import Bundle, Export
from voiceclone_cli.tts.family import Family, families

_OWN_TARGET = "voiceclone"


@dataclass(frozen=True)
class ExportOptions(Options):
    voice: PathLike
    target: str  # the program that is to speak
    output: PathLike  # a folder
    _: KW_ONLY
    model: PathLike | None = None
    adapter: bool = True


@dataclass(frozen=True)
class Exported:
    target: str
    voice: str  # its name there
    files: list[Path]
    usage: str  # a few lines that speak with it
    adapted: bool  # whether the export carries an adapter
    licence: str | None  # of the copied model
    notes: list[str]


@command(ExportOptions)
def export(options: ExportOptions) -> Exported:
    """Write what `target` needs to speak in `voice` into the folder `output`."""
    target, folder = options.target, Path(options.output)
    targets = {_OWN_TARGET, *(name for each in families().values() for name in each.exporters)}
    if target not in targets:
        raise InputError(f"There is no target '{target}'. {suggestion(target, targets)}")
    if (file := voice_file(options.voice)) is None:
        remedy = run_command("voices", to="list the voice files")
        raise InputError(f"{options.voice} is not a file.", remedy)
    with collecting_warnings() as warnings:
        speaker = Voices(options.settings, options.model).find(file, adapter=options.adapter)
    family = families()[speaker.voice.family]
    exporters = {**family.exporters, _OWN_TARGET: _as_one_file}
    if target not in exporters:
        raise InputError(
            f"{file} is a {family.name.title()} voice, which {target} cannot speak. Export it for"
            f" one of: {', '.join(exporters)}."
        )

    request = Export(file.stem, speaker.voice, speaker.lang, folder, lambda: speaker.model)
    with using_threads(options.settings.threads), no_wider_than([file]):
        bundle = exporters[target](request)
        if bundle.is_own and options.adapter and _joins_its_own_files(bundle, folder, file, family):
            write_bytes(file, bundle.files[file.name])
            files = [folder / file.name]
        else:
            inputs = [file, *(speaker.model.files if bundle.has_model else ())]
            files = write_export(bundle, file.stem, target, folder, inputs)

    has_adapter = family.has_adapter(speaker.voice)
    licence = family.licence if bundle.has_model else None
    notes = [*map(str, warnings), *_notes(bundle, target, file.stem, has_adapter, licence)]
    adapted = has_adapter and (bundle.has_model or bundle.is_own)
    return Exported(target, bundle.name, files, bundle.usage, adapted, licence, notes)


def _as_one_file(request: Export) -> Bundle:
    family = families()[request.voice.family]
    file = request.name + family.voice_suffixes[0]
    usage = shell_line("voiceclone", "say", "Hello there.", "--voice", request.folder / file)
    return Bundle(request.name, {file: family.voice_bytes(request.voice)}, usage, is_own=True)


def _joins_its_own_files(bundle: Bundle, folder: Path, file: Path, family: Family) -> bool:
    """Whether a voice of several files is exported onto itself, which loses nothing.

    The other files stay, since a renamed copy of the voice may still need them.
    """
    is_there = file.name in bundle.files and folder.is_dir() and folder.samefile(file.parent)
    return is_there and bool(family.companions(file))


def _notes(
    bundle: Bundle, target: str, name: str, has_adapter: bool, licence: str | None
) -> list[str]:
    notes = [f"The copied model is under {licence}."] if licence else []
    if has_adapter and bundle.has_model:
        notes.append("The adapter is written into this model, so it suits this one voice only.")
    elif has_adapter and not bundle.is_own:
        notes.append(
            f"{target} cannot carry the voice's adapter, so the likeness will be lower. The"
            " targets that get a copy of the model keep it, and so does voiceclone's own server."
        )
    if bundle.name != name:
        notes.append(
            f"The voice is called {bundle.name} there, to suit {target}'s rules for names and to"
            " replace no preset."
        )
    notes += bundle.notes
    if not bundle.is_own:
        notes.append(f"{target} does not mark its audio as synthetic. Say so when you publish it.")
    return notes
