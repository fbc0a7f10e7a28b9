"""Speakers whose every trait is known: voices of the miniature Kokoro, and recordings of them."""

import math
import shutil

from tests.models import opened
from voiceclone_cli.audio.io.writing import write_audio
from voiceclone_cli.enrollment.scores import speak
from voiceclone_cli.tts.presets import read_presets

OFFLINE = """
threads = 1
[enroll]
speaker_encoders = ["spectral"]
transcriber = ""
feature_model = ""
"""
RECORDED = "The quick brown fox jumps over the lazy dog, and then it runs far away."


def record(path, tiny_kokoro, factors=None):
    """Write the preset `am_adam` reading `RECORDED` to `path`, and the transcript beside it.

    `factors` multiply its delivery. Their keys are the miniature's controls, such as `PITCH_RANGE`.
    """
    model = opened(tiny_kokoro)
    voice = read_presets(model)["am_adam"]
    change = 0 * model.part(voice, "prosody")
    for control, factor in (factors or {}).items():
        change[control] = math.log(factor)
    sound = speak(model.chunks(RECORDED, "en-US"), model.moved(voice, "prosody", change), model)
    write_audio(path, sound, 16)
    path.with_suffix(".txt").write_text(RECORDED)
    return path


def stranger_options(folder, tiny_kokoro):
    """The options of an enrollment that downloads nothing, and starts from `af_heart`."""
    (folder / "offline.toml").write_text(OFFLINE)
    (folder / "presets").mkdir()
    shutil.copy(tiny_kokoro / "voices/af_heart.bin", folder / "presets")
    return {
        "model": tiny_kokoro,
        "presets": folder / "presets",
        "config": folder / "offline.toml",
        "lang": "en-US",
        "verify": False,
    }
