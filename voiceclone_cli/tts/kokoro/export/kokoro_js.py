"""The export for kokoro-js: a model's folder as the hub lays it out, and a page that speaks."""

import html
import json
from pathlib import Path
from string import Template
from urllib.parse import quote

from voiceclone_cli.base.names import shell_line
from voiceclone_cli.tts.bundle import Bundle, Export, quoted
from voiceclone_cli.tts.kokoro.export.onnx_model import QUANTIZED, onnx_copy
from voiceclone_cli.tts.kokoro.export.style import prefixed_name, style_array

_PAGE = Path(__file__).with_name("page.html")
_RELEASE = "kokoro-js@1.2.1"  # the page names files inside it


def kokoro_js(export: Export) -> Bundle:
    name, model, folder = prefixed_name(export), onnx_copy(export), export.folder.absolute()
    model_file, dtype = (QUANTIZED, "q8") if export.quantized else ("onnx/model.onnx", "fp32")
    tokenizer = {"tokenizer_class": "PreTrainedTokenizer", "model_max_length": 512}
    page = Template(_PAGE.read_text("utf-8")).substitute(voice=html.escape(name), dtype=dtype)
    files = {
        model_file: model.content,
        "config.json": b'{"model_type": "style_text_to_speech_2"}\n',
        "tokenizer.json": model.tokenizer.encode(),
        "tokenizer_config.json": json.dumps(tokenizer).encode(),
        f"{name}.bin": style_array(export).tobytes(),
        f"{name}.html": page.encode(),
    }
    # A relative path of one or two parts would be taken for a repository on the hub.
    usage = f"""\
import {{ copyFileSync }} from "node:fs";
import {{ KokoroTTS }} from "kokoro-js";
copyFileSync({export.quoted(f"{name}.bin")}, "node_modules/kokoro-js/voices/{name}.bin");
const tts = await KokoroTTS.from_pretrained({quoted(folder.as_posix())}, {{ dtype: "{dtype}" }});
tts._validate_voice = (name) => name[0]; // it would refuse any name but its own
const audio = await tts.generate("Hello there.", {{ voice: "{name}" }});"""
    notes = [] if name[0] in "ab" else ["kokoro-js reads every text as English."]
    notes += [model.note, _browser_steps(folder, name)]
    return Bundle(
        name, files, usage, notes, model.originals, export.quantized, voice_files="?[fm]_*.bin"
    )


def _browser_steps(folder: Path, name: str) -> str:
    return f"""\
To speak in a browser, run these and open http://127.0.0.1:8000/{quote(name)}.html
  {shell_line("npm", "install", "--ignore-scripts", "--prefix", folder, _RELEASE)}
  {shell_line("python", "-m", "http.server", 8000, "--bind", "127.0.0.1", "--directory", folder)}"""
