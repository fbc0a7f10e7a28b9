"""Whisper's word errors on Kokoro's speech: in each language, and on a page of Markdown.

    python benchmarks/reading.py [--voice FILE] [--only es page]

Without --voice, each language is spoken by one of its own presets. It exits with 1 if a target is
missed.
"""

import argparse
import sys
import tomllib
from pathlib import Path

import numpy as np
from measuring import KOKORO_PRESETS, report

from voiceclone_cli import Synthesizer
from voiceclone_cli.asr.whisper import open_whisper
from voiceclone_cli.asr.word_errors import word_errors, words_in
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.text.normalise import normalise

MOST_ERRORS = 0.15
NO_TARGET = ("hi",)  # whisper-base writes Hindi in Urdu's script or in English
WINDOW = 25  # seconds; Whisper hears no more than 30 at a time


def heard(speaker: Synthesizer, text: str, voice: str, lang: str, threads: int | None) -> str:
    windows = [np.zeros(0, np.float32)]
    for samples in speaker.stream(text, voice, lang=lang):
        if len(windows[-1]) + len(samples) > WINDOW * speaker.sample_rate:
            windows.append(samples)
        else:
            windows[-1] = np.concatenate([windows[-1], samples])
    stretches = (Sound(window, speaker.sample_rate).at(RATE).samples for window in windows)
    return " ".join(open_whisper(load_config(None), threads).transcribe(stretches, lang))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--voice")
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    texts = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    cases = {
        lang: (case["text"], case["text"], case["preset"], lang)
        for lang, case in texts["languages"].items()
    } | {"page": (texts["page"]["markdown"], texts["page"]["spoken"], "af_heart", "en-US")}

    speaker = Synthesizer("kokoro", presets=KOKORO_PRESETS, threads=options.threads)
    met = []
    for name in options.only or cases:
        text, expected, preset, lang = cases[name]
        words = heard(speaker, text, options.voice or preset, lang, options.threads)
        # Whisper writes numbers as digits.
        errors = word_errors(expected, normalise(words, lang))
        share = errors / (count := len(words_in(expected)))
        line = f"{name}: {errors} of {count} words, {share:.1%}\n       {words}"
        met.append(report(line, share <= MOST_ERRORS or name in NO_TARGET))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
