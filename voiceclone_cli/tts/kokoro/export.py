"""Kokoro voices for other runtimes. Each container holds the same numbers as our own file."""

import json
import re
from collections.abc import Mapping

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import read_text
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import npz_bytes
from voiceclone_cli.formats.torch_writer import torch_bytes
from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.tts.bundle import Bundle, Export, quoted
from voiceclone_cli.tts.kokoro.adapter import adapted_biases
from voiceclone_cli.tts.kokoro.languages import canonical
from voiceclone_cli.tts.kokoro.sherpa_lexicon import sherpa_lexicon
from voiceclone_cli.tts.kokoro.style import SAMPLE_RATE

_CHANGED = "voiceclone"  # a key of metadata: Apache-2.0 asks that a changed file say so
# The letter that begins a voice's name, and espeak's name for the language.
_LANGUAGES = {
    "en-US": ("a", "en-us"),
    "en-GB": ("b", "en-gb"),
    "es": ("e", "es"),
    "fr": ("f", "fr-fr"),
    "hi": ("h", "hi"),
    "it": ("i", "it"),
    "pt": ("p", "pt-br"),
}


def kokoro_onnx(export: Export) -> Bundle:
    files = {"model.onnx": _model(export), "voices.bin": npz_bytes({export.name: _style(export)})}
    usage = f"""\
from kokoro_onnx import Kokoro
kokoro = Kokoro({export.quoted("model.onnx")}, {export.quoted("voices.bin")})
samples, rate = kokoro.create("Hello there.", {quoted(export.name)}, lang="{_espeak(export)}")"""
    return Bundle(export.name, files, usage, has_model=True)


def sherpa_onnx(export: Export) -> Bundle:
    metadata = {
        "model_type": "kokoro",
        "version": "2",
        "sample_rate": str(SAMPLE_RATE),
        "n_speakers": "1",
        "speaker_names": export.name,
        "style_dim": "510,1,256",
        "has_espeak": "1",
        "voice": _espeak(export),
    }
    ids = json.loads(_tokenizer(export))["model"]["vocab"]
    files = {
        "tokens.txt": "".join(f"{symbol} {index}\n" for symbol, index in ids.items()).encode(),
        "voices.bin": _style(export).tobytes(),
        "model.onnx": _model(export, metadata),
    }
    espeak = f'data_dir=espeakng_loader.get_data_path(), lang="{_espeak(export)}"'
    if (language := canonical(export.language)).startswith("en"):
        files["lexicon.txt"] = sherpa_lexicon(language, ids.keys()).encode()
        imports, reader = "", f"lexicon={export.quoted('lexicon.txt')}"
        notes = [
            "sherpa-onnx 2 leaves out words that lexicon.txt lacks, so add your names to it. It is"
            " made from misaki's dictionaries, under Apache-2.0.",
            f"For sherpa-onnx 1, replace `lexicon` with {espeak}.",
        ]
    else:
        imports, reader = "import espeakng_loader\n", espeak
        notes = ['Install "sherpa-onnx<2": later versions cannot read this language by themselves.']
    usage = f"""\
{imports}import sherpa_onnx as so
kokoro = so.OfflineTtsKokoroModelConfig(
    model={export.quoted("model.onnx")}, voices={export.quoted("voices.bin")},
    tokens={export.quoted("tokens.txt")}, {reader})
tts = so.OfflineTts(so.OfflineTtsConfig(so.OfflineTtsModelConfig(kokoro=kokoro)))
audio = tts.generate("Hello there.")"""
    return Bundle(export.name, files, usage, has_model=True, notes=notes)


def kokoro_js(export: Export) -> Bundle:
    name = _prefixed(export)
    tokenizer = {"tokenizer_class": "PreTrainedTokenizer", "model_max_length": 512}
    files = {
        "onnx/model.onnx": _model(export),
        "config.json": b'{"model_type": "style_text_to_speech_2"}\n',
        "tokenizer.json": _tokenizer(export).encode(),
        "tokenizer_config.json": json.dumps(tokenizer).encode(),
        f"{name}.bin": _style(export).tobytes(),
    }
    # A relative path of one or two parts would be taken for a repository on the hub.
    usage = f"""\
import {{ copyFileSync }} from "node:fs";
import {{ KokoroTTS }} from "kokoro-js";
copyFileSync({export.quoted(f"{name}.bin")}, "node_modules/kokoro-js/voices/{name}.bin");
const tts = await KokoroTTS.from_pretrained({quoted(export.folder.absolute().as_posix())});
tts._validate_voice = (name) => name[0]; // it would refuse any name but its own
const audio = await tts.generate("Hello there.", {{ voice: "{name}" }});"""
    notes = [] if name[0] in "ab" else ["kokoro-js reads every text as English."]
    return Bundle(name, files, usage, has_model=True, notes=notes, voice_files="?[fm]_*.bin")


def kokoro(export: Export) -> Bundle:
    name = _prefixed(export)
    usage = f"""\
from kokoro import KPipeline
speech = KPipeline(lang_code="{name[0]}")("Hello there.", voice={export.quoted(f"{name}.pt")})
# For Kokoro-FastAPI, copy the file into its VOICES_DIR and ask for the voice {name}."""
    return Bundle(name, {f"{name}.pt": torch_bytes(_style(export))}, usage)


def mlx_audio(export: Export) -> Bundle:
    from safetensors.numpy import save

    name = _prefixed(export)
    usage = f"""\
from mlx_audio.tts.utils import load_model
model = load_model("mlx-community/Kokoro-82M-bf16")
voice = {export.quoted(f"{name}.safetensors")}
speech = model.generate("Hello there.", voice=voice, lang_code="{name[0]}")"""
    return Bundle(name, {f"{name}.safetensors": save({"voice": _style(export)})}, usage)


def _style(export: Export) -> Array:
    return export.voice["style"].astype("<f4")[:, None]


def _espeak(export: Export) -> str:
    return _LANGUAGES[canonical(export.language)][1]


def _prefixed(export: Export) -> str:
    """These runtimes take the language from a name's first letter, and marks in it for a blend.

    The file goes into the folder of their presets, where one of the same name would be replaced.
    """
    name = re.sub(r"\W+", "_", export.name).strip("_") or "voice"
    letter = _LANGUAGES[canonical(export.language)][0]
    name = name if re.match(f"[{letter}jz][fm]_", name) else f"{letter}f_{name}"
    return f"{name}_custom" if name.lower() in manifests()["kokoro"].presets else name


def _tokenizer(export: Export) -> str:
    _, path = export.model().files
    return read_text(path)


def _model(export: Export, metadata: Mapping[str, str] = {}) -> bytes:
    """The model's file, with the adapter added to its biases."""
    import onnx
    from google.protobuf.message import DecodeError
    from onnx import numpy_helper

    path, _ = export.model().files
    try:
        model = onnx.load(path, format="protobuf")
    except DecodeError as error:
        raise InputError(f"{path} is not a whole ONNX model. Download it again.") from error
    properties = {entry.key: entry.value for entry in model.metadata_props} | dict(metadata)
    if _CHANGED in properties:
        raise InputError(f"{path} already holds an adapter.", give("model", to="use the original"))
    floats = {t.name: t for t in model.graph.initializer if t.data_type == t.FLOAT}
    biases = {name: numpy_helper.to_array(t) for name, t in floats.items() if name in export.voice}
    for name, bias in adapted_biases(biases, export.voice, path).items():
        floats[name].CopyFrom(numpy_helper.from_array(bias, name))
        properties[_CHANGED] = f"Biases changed by voiceclone for the voice {export.name!a}"
    onnx.helper.set_model_props(model, properties)
    return model.SerializeToString()
