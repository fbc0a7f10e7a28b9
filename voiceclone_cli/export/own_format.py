"""The export for voiceclone itself: a voice as one file."""

from pathlib import Path

from voiceclone_cli.base.names import shell_line
from voiceclone_cli.base.output import check_output, is_our_output, keep_copies, write_bytes
from voiceclone_cli.tts.bundle import Bundle, Export
from voiceclone_cli.tts.family import families


def own_format(export: Export) -> Bundle:
    family = families()[export.voice.family]
    file = export.name + family.voice_suffixes[0]
    usage = shell_line("voiceclone", "say", "Hello there.", "--voice", export.folder / file)
    return Bundle(export.name, {file: family.voice_bytes(export.voice)}, usage, marks_audio=True)


def write_own_format(bundle: Bundle, voice: Path, folder: Path, may_replace: bool) -> list[Path]:
    """Write the bundle's one file. A different file that has its name is kept.

    With `may_replace` it can take the place of `voice` itself. The companions of a voice of several
    files then stay, since a renamed copy may still need them.
    """
    [(name, content)] = bundle.files.items()
    path = folder / name
    if may_replace and name == voice.name and folder.is_dir() and folder.samefile(voice.parent):
        write_bytes(voice, content)
        return [path]
    check_output(path, [voice])
    if is_our_output(path) and path.read_bytes() != content:
        keep_copies(path)  # it may by now be the only copy of a voice
    write_bytes(path, content, is_default_name=True)
    return [path]
