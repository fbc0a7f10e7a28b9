"""A voice as the one file that voiceclone itself reads, to pass on or to keep."""

import shlex
from dataclasses import replace

from voiceclone_cli.export.bundle import Bundle, Export
from voiceclone_cli.tts.kokoro import voice_file as kokoro
from voiceclone_cli.tts.library import language_of
from voiceclone_cli.tts.supertonic import voice_file as supertonic


def voiceclone(export: Export) -> Bundle:
    voice = export.voice
    if lang := language_of(export.name, voice):  # a name such as bf_emma may be all that tells it
        voice = replace(voice, metadata=voice.metadata | {"lang": lang})
    if voice.family == "kokoro":
        file, content = f"{export.name}.bin", kokoro.voice_bytes(voice)
    else:
        file, content = f"{export.name}.json", supertonic.voice_bytes(voice)
    path = (export.folder / file).as_posix()
    usage = f'voiceclone say "Hello there." --voice {shlex.quote(path)}'
    return Bundle(export.name, {file: content}, usage, is_own=True)
