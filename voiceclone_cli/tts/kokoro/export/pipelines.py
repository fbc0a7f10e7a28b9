"""The exports for `kokoro` and mlx-audio, which add the adapter to their own model in memory.

mlx-audio's pipeline is a port of `kokoro`'s, with the same parameter names and methods.
"""

import json

import safetensors.numpy

from voiceclone_cli.formats.torch_writer import torch_bytes
from voiceclone_cli.tts.bundle import Bundle, Export
from voiceclone_cli.tts.kokoro import carrier
from voiceclone_cli.tts.kokoro.adapter import pytorch_offsets
from voiceclone_cli.tts.kokoro.export.style import prefixed_name, style_array
from voiceclone_cli.tts.kokoro.style import SAMPLES_PER_DURATION
from voiceclone_cli.tts.voice import ADAPTER_ENDING

_FORMAT = 1  # of the adapter's file
_ADDED_IN_MEMORY = "Add the adapter only once. The model in memory then suits this one voice only."


def kokoro(export: Export) -> Bundle:
    name, adapter = prefixed_name(export), _adapter_file(export)
    adding = f"""\
for name, offset in safetensors.torch.load_file({export.quoted(_adapter_name(export))}).items():
    pipeline.model.get_parameter(name).data += offset.to(pipeline.model.device)
"""
    usage = f"""\
import safetensors.torch, torch
from kokoro import KPipeline
pipeline = KPipeline(lang_code="{name[0]}", repo_id="hexgrad/Kokoro-82M")
pipeline.voices["{name}"] = torch.load({export.quoted(f"{name}.pt")}, weights_only=True)
{adding if adapter else ""}{_speaking(name)}"""
    notes = [
        _ADDED_IN_MEMORY,
        "Kokoro-FastAPI cannot add it. Export for kokoro-fastapi instead.",
    ]
    files = {f"{name}.pt": torch_bytes(style_array(export))} | adapter
    return Bundle(name, files, usage, notes if adapter else [])


def mlx_audio(export: Export) -> Bundle:
    name, adapter = prefixed_name(export), _adapter_file(export)
    adding = f"""\
weights = dict(tree_flatten(model.parameters()))
offsets = mx.load({export.quoted(_adapter_name(export))})
model.load_weights([(name, weights[name] + offsets[name]) for name in offsets], strict=False)
"""
    usage = f"""\
import mlx.core as mx
from mlx.utils import tree_flatten
from mlx_audio.tts.models.kokoro import KokoroPipeline
from mlx_audio.tts.utils import load_model
model = load_model(repo := "mlx-community/Kokoro-82M-bf16")
pipeline = KokoroPipeline(lang_code="{name[0]}", model=model, repo_id=repo)
pipeline.voices["{name}"] = mx.load({export.quoted(f"{name}.safetensors")})["voice"]
{adding if adapter else ""}{_speaking(name)}"""
    files = {f"{name}.safetensors": safetensors.numpy.save({"voice": style_array(export)})}
    return Bundle(name, files | adapter, usage, [_ADDED_IN_MEMORY] if adapter else [])


def _adapter_name(export: Export) -> str:
    return export.name + ADAPTER_ENDING


def _adapter_file(export: Export) -> dict[str, bytes]:
    """Its name and content. Empty for a voice without an adapter."""
    if not (offsets := pytorch_offsets(export.voice)):
        return {}
    metadata = {"voiceclone": json.dumps({"format": _FORMAT})}
    return {_adapter_name(export): safetensors.numpy.save(offsets, metadata)}


def _speaking(name: str) -> str:
    """The end of a recipe. It has a plainer form of the carrier, which needs only the durations."""
    before, after, speed = carrier.BEFORE, carrier.AFTER, round(1 / carrier.WORD_STRETCH, 2)
    # The tokens of the full stop before the reply, and of its last sound. A pad is at each end.
    pause, last_sound = len(before) - 1, -len(after) - 3
    return f"""
def speak(text):
    for _, phonemes, audio in pipeline(text, "{name}"):
        # Alone, a short reply is garbled. So speak it between two sentences, and cut it out.
        if len(phonemes) <= {carrier.MOST_PHONEMES}:
            reply = phonemes.strip('{carrier.WRAPPING}')
            reply += "" if reply.endswith(tuple("{carrier.CLOSING_MARKS}")) else "."
            passage = f"{before}{{reply}}{after}"
            [made] = pipeline.generate_from_tokens(passage, "{name}", speed={speed})
            ends = ({SAMPLES_PER_DURATION} * made.pred_dur.cumsum(0)).tolist()
            audio = made.audio[..., ends[{pause}] : ends[{last_sound}]]
        yield audio

speech = list(speak("Hello there."))  # pieces of audio, at 24 kHz"""
