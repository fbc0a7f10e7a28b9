"""The voice files: listing, renaming, adding, deleting, and packing them for other programs."""

import os
import threading
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import msgspec

from voiceclone_cli.api.export import export
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.names import folded
from voiceclone_cli.base.output import rename
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.speech.library import Listed
from voiceclone_cli.studio.engine import Engine
from voiceclone_cli.studio.presets import shown_as
from voiceclone_cli.studio.storage import check_room, free_name, typed_name
from voiceclone_cli.studio.trash import Trash
from voiceclone_cli.studio.work import Work
from voiceclone_cli.text.language import language_name, language_tag
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.voice_files import family_of, read_voice, voice_files_in, write_voice

MOST_VOICES = 500
# The targets that need nothing but a folder of files. The others are for the command.
_APPS = {
    "sherpa-onnx": "sherpa-onnx, for phones and other devices",
    "kokoro-js": "kokoro-js, for web pages",
    "kokoro-onnx": "kokoro-onnx, for Python",
    "kokoro": "Kokoro, for PyTorch",
    "mlx-audio": "mlx-audio, for a Mac",
    "supertonic": "Supertonic's own kit",
}


class NewName(msgspec.Struct):
    name: str


class VoiceFiles:
    def __init__(self, engine: Engine, work: Work, trash: Trash) -> None:
        self._engine, self._work, self._trash = engine, work, trash
        self._folder = engine.options.folder
        self._changing = threading.Lock()

    def listing(self) -> list[dict[str, object]]:
        return [_described(entry) for entry in self._engine.voices().values()]

    def free_path(self, name: str, suffix: str) -> Path:
        return self._folder / (free_name(name, self._names_in_use()) + suffix)

    def add(self, upload: Path) -> dict[str, str]:
        voice = read_voice(upload)
        with self._changing:
            check_room(len(voice_files_in(self._folder)), MOST_VOICES, "voices")
            path = self.free_path(upload.stem, families()[voice.family].voice_suffixes[0])
            write_voice(path, voice)
        return {"name": path.stem}

    def rename(self, name: str, body: NewName) -> None:
        with self._changing:
            files, new = self._files_to_change(name), typed_name(body.name)
            old = files[0].stem
            if folded(new) != folded(old) and free_name(new, self._names_in_use()) != new:
                raise InputError(f"The name {new} is taken. Choose another.")
            moves = {file: file.with_name(new + file.name.removeprefix(old)) for file in files}
            if any(os.path.lexists(to) and not to.samefile(file) for file, to in moves.items()):
                raise InputError(f"The name {new} is taken. Choose another.")
            for file, to in moves.items():
                rename(file, to)

    def delete(self, name: str) -> dict[str, str]:
        with self._changing:
            return self._trash.put(f"The voice {name}", self._files_to_change(name))

    def apps(self, name: str) -> dict[str, str]:
        exporters = families()[read_voice(self._file(name)).family].exporters
        return {target: label for target, label in _APPS.items() if target in exporters}

    def download(self, name: str, scratch: Path) -> Path:
        """As one file, however it is stored."""
        return export(self._file(name), "voiceclone", scratch, **self._models()).files[0]

    def export(self, name: str, target: str, scratch: Path) -> Path:
        """A zip of the export's folder, with a README that tells how to speak with it."""
        if target not in self.apps(name):
            raise InputError("This voice cannot be exported for that app. Choose another.")
        folder = scratch / f"for-{target}"
        exported = export(file := self._file(name), target, folder, **self._models())
        readme = "\n\n".join([exported.usage, *exported.notes])
        for spelling in (str(scratch), scratch.as_posix()):
            readme = readme.replace(spelling, "/where/you/unpacked")
        (folder / "README.txt").write_text(f"{readme}\n", "utf-8")
        archive = scratch / f"{file.stem} for {target}.zip"
        # Stored, since a model's weights hardly shrink and would take 20 s to.
        with ZipFile(archive, "w") as packed:
            for path in (*exported.files, folder / "README.txt"):
                packed.write(path, path.relative_to(scratch))
        return archive

    def _models(self) -> dict[str, Any]:
        return {"model": self._engine.options.model, "config": self._engine.settings}

    def _file(self, name: str) -> Path:
        if file := own_file(self._engine.voice(name)):
            return file
        raise InputError(f"{name} is a ready-made voice, so it has no file of its own.")

    def _files_to_change(self, name: str) -> list[Path]:
        file = self._file(name)
        if file in self._work.files_in_use():
            raise InputError(f"{name} is in use by unfinished work. Finish or discard that first.")
        family, outputs = family_of(file), Outputs(file)
        beside = [*(family.companions(file) if family else ()), outputs.preview, outputs.checkpoint]
        return [file, *filter(os.path.lexists, beside)]

    def _names_in_use(self) -> set[str]:
        """Also of what only begins like a voice's files, such as a preview that was left."""
        files = [*self._folder.iterdir(), *self._work.files_in_use()]
        stems = {file.name[:i] for file in files for i, c in enumerate(file.name) if c == "."}
        return stems | self._engine.voices().keys()


def _described(entry: Listed) -> dict[str, object]:
    title, sex = (entry.name, None) if entry.file else shown_as(entry.name)
    return {
        "name": entry.name,
        "title": title,
        "about": ", ".join(filter(None, [sex, _language(entry.language)])),
        "finished": entry.finished,
        "own": own_file(entry) is not None,
    }


def _language(lang: str) -> str:
    """With its accent, if that has a name: "British English"."""
    base, _, region = language_tag(lang).partition("-")
    code = f"{base}_{region.upper()}"
    return language_name(base) if (name := language_name(code)) == code else name


def own_file(entry: Listed) -> Path | None:
    """None for a preset, and for a voice in a pack."""
    file = entry.file
    return file if file and entry.name in (file.stem, file.name) else None
