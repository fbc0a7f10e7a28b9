"""Supertonic voices for other runtimes."""

import json

import numpy as np

from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.text.language import language_tag
from voiceclone_cli.tts.bundle import Bundle, Export, ascii_name, quoted, with_checksum
from voiceclone_cli.tts.supertonic.recipe import RECIPE
from voiceclone_cli.tts.supertonic.voice_file import STYLE_SHAPES, voice_bytes


def supertonic(export: Export) -> Bundle:
    """For the makers' SDK and server. The server takes only short ASCII names, and no preset's."""
    name = ascii_name(export.name)
    if name == ascii_name(""):  # it has no Latin letters
        name = with_checksum(name, export.name)
    if name.upper() in manifests()["supertonic"].presets:
        name += "_custom"
    model = str(export.voice.metadata.get("model", "supertonic-3")).removesuffix("-1")
    usage = f"""\
from supertonic import TTS
tts = TTS({quoted(model)})
style = tts.get_voice_style_from_path({export.quoted(f"{name}.json")})
wav, _ = tts.synthesize("Hello there.", style, lang={_language(export)})
# For its server, copy the file into custom_styles/ in the model's cache and ask for {name}."""
    return Bundle(name, {f"{name}.json": voice_bytes(export.voice)}, usage)


def sherpa_onnx(export: Export) -> Bundle:
    *networks, indexer = originals = export.model().files
    files = {path.name: path.read_bytes() for path in (*networks, indexer.with_name("tts.json"))}
    files["unicode_indexer.bin"] = np.array(json.loads(indexer.read_bytes()), "<i4").tobytes()
    shapes = np.array(list(STYLE_SHAPES.values()), "<i8")
    styles = (export.voice[name].astype("<f4") for name in STYLE_SHAPES)
    files["voice.bin"] = b"".join(array.tobytes() for array in (shapes, *styles))
    keywords = [*(path.stem for path in networks), "tts_json", "unicode_indexer", "voice_style"]
    arguments = "".join(
        f"\n    {keyword}={export.quoted(file)},"
        for keyword, file in zip(keywords, files, strict=True)
    )
    usage = f"""\
import sherpa_onnx as so
supertonic = so.OfflineTtsSupertonicModelConfig({arguments[:-1]})
tts = so.OfflineTts(so.OfflineTtsConfig(so.OfflineTtsModelConfig(supertonic=supertonic)))
settings = so.GenerationConfig()
settings.speed = {RECIPE.speed}  # at which the voice has its own pace
settings.extra = {{"lang": {_language(export)}}}
audio = tts.generate("Hello there.", settings)"""
    return Bundle(export.name, files, usage, copied=originals)


def _language(export: Export) -> str:
    """The voice's language as a literal, without the region, which Supertonic refuses."""
    return quoted(language_tag(export.language).partition("-")[0])
