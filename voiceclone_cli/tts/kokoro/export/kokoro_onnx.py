"""The export for kokoro-onnx."""

from voiceclone_cli.formats.arrays import npz_bytes
from voiceclone_cli.tts.bundle import Bundle, Export, quoted
from voiceclone_cli.tts.kokoro.export.onnx_model import onnx_copy
from voiceclone_cli.tts.kokoro.export.style import espeak_language, style_array


def kokoro_onnx(export: Export) -> Bundle:
    name, lang, model = export.name, espeak_language(export), onnx_copy(export)
    files = {"model.onnx": model.content, "voices.bin": npz_bytes({name: style_array(export)})}
    usage = f"""\
from kokoro_onnx import Kokoro
kokoro = Kokoro({export.quoted("model.onnx")}, {export.quoted("voices.bin")})
samples, rate = kokoro.create("Hello there.", {quoted(name)}, lang="{lang}")"""
    return Bundle(name, files, usage, [model.note], model.originals, export.quantized)
