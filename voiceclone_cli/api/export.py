"""A voice in the files that another program loads."""

import re
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import collecting_warnings
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.output import no_wider_than
from voiceclone_cli.base.remedies import omit, run_command
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.export.folder import write_export
from voiceclone_cli.export.model_files import model_file
from voiceclone_cli.export.own_format import own_format, write_own_format
from voiceclone_cli.export.speech_dispatcher import speech_dispatcher
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.speech.voices import Voices, voice_file
from voiceclone_cli.tts.bundle import Bundle, Export
from voiceclone_cli.tts.family import families

_FOR_EVERY_FAMILY = {"speech-dispatcher": speech_dispatcher, "voiceclone": own_format}
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")  # controls, and bytes outside UTF-8


@dataclass(frozen=True)
class ExportOptions(Options):
    voice: PathLike
    target: str  # the program that is to speak
    output: PathLike  # a folder
    _: KW_ONLY
    model: PathLike | None = None
    adapter: bool = True
    quantized: bool = False  # copy the model's 8-bit version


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
    targets = {*_FOR_EVERY_FAMILY, *(name for f in families().values() for name in f.exporters)}
    if target not in targets:
        raise InputError(f"There is no target '{target}'. {suggestion(target, targets)}")
    if (file := voice_file(options.voice)) is None:
        remedy = run_command("voices", to="list the voice files")
        raise InputError(f"{options.voice} is not a file.", remedy)
    if _UNWRITABLE.search(file.stem):
        raise InputError(f"{file.name!a} has a character that no voice's name can hold. Rename it.")

    with collecting_warnings() as warnings, using_threads(options.settings.threads):
        request = _request(file, options)
        family = families()[request.voice.family]
        exporters = {**family.exporters, **_FOR_EVERY_FAMILY}
        if target not in exporters:
            raise InputError(
                f"{file} is a {family.name.title()} voice, which {target} cannot speak. Export it"
                f" for one of: {', '.join(exporters)}."
            )
        bundle = exporters[target](request)
    if options.quantized and not bundle.is_quantized:
        raise InputError(
            f"There is no quantised {family.name.title()} model for {target}.", omit("quantized")
        )

    companions = family.companions(file)
    with no_wider_than([file, *companions]):
        if exporters[target] is own_format:
            loses_nothing = options.adapter and bool(companions)
            files = write_own_format(bundle, file, folder, may_replace=loses_nothing)
        else:
            files = write_export(bundle, file, target, folder)

    adapted = family.has_adapter(request.voice)
    licence = family.licence if bundle.copied else None
    notes = [*map(str, warnings), *_notes(bundle, target, request.name, adapted, licence)]
    return Exported(target, bundle.name, files, bundle.usage, adapted, licence, notes)


def _request(file: Path, options: ExportOptions) -> Export:
    voices = Voices(options.settings, options.model)
    speaker = voices.find(file, adapter=options.adapter)
    source = options.model or voices.models.for_voice(speaker.voice)
    return Export(
        name=file.stem,
        voice=speaker.voice,
        language=speaker.lang,
        folder=Path(options.output),
        model=lambda: speaker.model,
        model_file=lambda name: model_file(source, name, options.settings),
        chosen_model=str(options.model) if options.model else None,
        quantized=options.quantized,
    )


def _notes(bundle: Bundle, target: str, name: str, adapted: bool, licence: str | None) -> list[str]:
    notes = [f"The copied model is under {licence}."] if licence else []
    if adapted and bundle.copied:
        notes.append(
            "The adapter is written into this model, so it suits this one voice only. Any other"
            " voice, presets included, sounds wrong in it."
        )
    if bundle.name != name:
        notes.append(
            f"The voice is called {bundle.name} there, to suit {target}'s rules for names and to"
            " replace no preset."
        )
    notes += bundle.notes
    if not bundle.marks_audio:
        notes.append(f"{target} does not mark its audio as synthetic. Say so when you publish it.")
    return notes
