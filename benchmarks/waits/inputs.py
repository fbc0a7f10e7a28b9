"""The texts, recordings and models that are timed. No speed was tuned on any of them."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from measuring import CAMPPLUS, KOKORO_PRESETS, SHARED, run_python, run_voiceclone

VOICE = KOKORO_PRESETS / "af_heart.bin"
SENTENCE = "Nobody in the village could remember a winter that had come so early."
OTHER_SPEAKER = SHARED / "speech-clean" / "1502-122615-0000.flac"
ENROLLING = "--model", "kokoro", "--presets", KOKORO_PRESETS, "--speaker-encoder", CAMPPLUS

_BOOK = SHARED / "real" / "books" / "childrens-literature.epub"
_SINGERS = "singing-female", "vignesh", "soprano-E4"
_CHARACTERS_A_MINUTE = 960


def prose(minutes: float) -> str:
    """Whole paragraphs that take about that long to say, from the start again if they run out."""
    text, length = "\n\n".join(paragraphs()) + "\n\n", round(minutes * _CHARACTERS_A_MINUTE)
    text *= length // len(text) + 2
    return text[: text.index("\n\n", length - 100)]


@cache
def paragraphs() -> list[str]:
    """Those of a real book that end as a sentence does, and have 41 to 499 characters."""
    book = json.loads(run_voiceclone("narrate", _BOOK, "--dry-run", "--json").stdout)
    blocks = (block for chapter in book["chapters"] for block in chapter["words"].split("\n\n"))
    return [block for block in blocks if 40 < len(block) < 500 and block[-1] in '.?!"”']


def take(seconds: int) -> Path:
    """Three singers in turn, in mono at 44.1 kHz."""
    clips = (soundfile.read(SHARED / f"real/singing/{s}.flac", dtype="int16")[0] for s in _SINGERS)
    verse, path = np.concatenate(list(clips)), Path(f"take-{seconds}.wav")
    with soundfile.SoundFile(path, "w", 44_100, 1) as file:
        while left := seconds * 44_100 - file.tell():
            file.write(verse[:left])
    return path


def recording(seconds: int) -> Path:
    """One person's speech, at 16 kHz. It repeats after about 70 s."""
    clips = sorted(SHARED.glob("speech*/2414/*.flac"), key=lambda clip: -clip.stat().st_size)
    samples = np.concatenate([soundfile.read(clip, dtype="int16")[0] for clip in clips])
    path = Path(f"speech-{seconds}.wav")
    soundfile.write(path, np.resize(samples, seconds * 16_000), 16_000)
    return path


@cache
def kokoro_folder() -> Path:
    """The installed Kokoro, with all of its presets."""
    models = json.loads(run_voiceclone("models", "list", "--json").stdout)
    installed = Path(next(model["path"] for model in models if model["name"] == "kokoro"))
    (folder := Path("kokoro-with-presets")).mkdir()
    for target in (installed / "onnx", installed / "tokenizer.json"):
        (folder / target.name).symlink_to(target)
    (folder / "voices").symlink_to(KOKORO_PRESETS)
    return folder


def kokoro_onnx() -> str:
    """Python that loads our model and voice into kokoro-onnx, as the variable `kokoro`."""
    np.savez("voices.npz", af_heart=np.fromfile(VOICE, "<f4").reshape(-1, 1, 256))
    return f"""import kokoro_onnx
kokoro = kokoro_onnx.Kokoro("{kokoro_folder()}/onnx/model.onnx", "voices.npz")"""


def spoken_by_kokoro_onnx(text: str, output: str = "'peer.wav'") -> str:
    """A whole program, which writes a WAV. `output` is Python for a file name or a descriptor."""
    return f"""{kokoro_onnx()}
import io, sys, soundfile
soundfile.write(wav := io.BytesIO(), *kokoro.create({text!r}, "af_heart"), format="WAV")
open({output}, "wb").write(wav.getvalue())"""


@cache
def miniature() -> Path:
    """A Supertonic that takes no time, but whose audio is as long as a real one's."""
    program = """import pathlib
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
build_tiny_supertonic(pathlib.Path("miniature"))"""
    run_python("-c", program)
    return Path("miniature")
