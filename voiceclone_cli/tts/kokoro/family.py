"""Kokoro as a model family."""

from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.tts.family import Family
from voiceclone_cli.tts.kokoro import export, three_files, voice_file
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
        "kokoro-onnx": export.kokoro_onnx,
        "sherpa-onnx": export.sherpa_onnx,
        "kokoro-js": export.kokoro_js,
        "kokoro": export.kokoro,
        "kokoro-fastapi": export.kokoro,
        "mlx-audio": export.mlx_audio,
    },
)
