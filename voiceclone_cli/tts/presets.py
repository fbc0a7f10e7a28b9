"""A model's ready-made voices."""

from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import check_voice, read_voices, voice_files_in

AVERAGE = "mean"  # the name of the voice that stands in for missing presets


def read_presets(model: Model, place: Path | None = None) -> dict[str, Voice]:
    """The voices for `model` in a folder or a pack, or else its own. Never empty.

    A file that is no such voice costs a warning, unless there is nothing else.
    """
    family, folder = families()[model.family], place or model.preset_folder
    files = [folder] if folder.is_file() else []
    if folder.is_dir():
        files = [f for f in voice_files_in(folder) if f.suffix.lower() in family.voice_suffixes]
    if not files and not place and family.average_voice:
        return {AVERAGE: family.average_voice()}

    presets: dict[str, Voice] = {}
    faults = []
    for file in files:
        try:
            for name, voice in read_voices(file, as_pack=file == place).items():
                if place:
                    check_voice(model, voice, file)
                presets.setdefault(name, voice)
        except InputError as error:
            faults.append(error)
    if not presets:
        empty = f"{folder} holds no {family.voice_suffixes[0]} voice files."
        raise faults[0] if faults else InputError(empty, give("presets", to="use other presets"))
    for fault in faults:
        notify("left out", f"Skipping a preset: {fault.message}", *fault.remedies)
    return presets
