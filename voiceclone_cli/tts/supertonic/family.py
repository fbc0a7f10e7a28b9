"""Supertonic as a model family."""

from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.tts.family import Family
from voiceclone_cli.tts.supertonic import export, voice_file
from voiceclone_cli.tts.supertonic.model import Supertonic, with_unit_rows
from voiceclone_cli.tts.supertonic.text import LANGUAGES

FAMILY = Family(
    manifest=manifests()["supertonic"],
    open=Supertonic,
    default_model="supertonic-3",
    licence="Supertone's licence, Open RAIL-M, whose limits on use go with every copy",
    languages={f"supertonic-{version}": langs.split() for version, langs in LANGUAGES.items()},
    voice_suffixes=(".json",),
    style_tensors=tuple(voice_file.STYLE_SHAPES),
    recognises=voice_file.is_voice_file,
    read_voices=lambda path, adapter: {path.stem: voice_file.read_voice(path)},
    voice_bytes=voice_file.voice_bytes,
    normalised=with_unit_rows,
    exporters={"supertonic": export.supertonic, "sherpa-onnx": export.sherpa_onnx},
)
