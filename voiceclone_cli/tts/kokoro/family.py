"""Kokoro as a model family."""

from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.tts.family import Family
from voiceclone_cli.tts.kokoro import three_files, voice_file
from voiceclone_cli.tts.kokoro.export.kokoro_fastapi import kokoro_fastapi
from voiceclone_cli.tts.kokoro.export.kokoro_js import kokoro_js
from voiceclone_cli.tts.kokoro.export.kokoro_onnx import kokoro_onnx
from voiceclone_cli.tts.kokoro.export.pipelines import kokoro, mlx_audio
from voiceclone_cli.tts.kokoro.export.sherpa_onnx import sherpa_onnx
from voiceclone_cli.tts.kokoro.languages import LANGUAGES
from voiceclone_cli.tts.kokoro.model import Kokoro

FAMILY = Family(
    manifest=manifests()["kokoro"],
    open=Kokoro,
    default_model="kokoro",
    licence="hexgrad's licence, Apache-2.0",
    languages={"kokoro": {lang[:2] for lang in LANGUAGES}},
    voice_suffixes=(".bin", ".pt", ".pth", ".npy", ".npz", ".safetensors"),
    style_tensors=("style",),
    recognises=voice_file.is_voice_file,
    read_voices=voice_file.read_voices,
    voice_bytes=voice_file.voice_bytes,
    companions=three_files.companions,
    average_voice=voice_file.mean_voice,
    exporters={
        "kokoro-onnx": kokoro_onnx,
        "sherpa-onnx": sherpa_onnx,
        "kokoro-js": kokoro_js,
        "kokoro": kokoro,
        "kokoro-fastapi": kokoro_fastapi,
        "mlx-audio": mlx_audio,
    },
)
