"""Voices to export."""

import numpy as np

from voiceclone_cli.tts.kokoro.voice_file import mean_voice

ODD_NAME = "it's {é} #1 $(x) `y` & z;"

# For the model of the `export` fixture, which has these two biases.
FIRST, SECOND = "decoder.decoder.encode.norm1.fc.bias", "decoder.decoder.encode.norm2.fc.bias"
BIAS = np.arange(4, dtype=np.float32)
VOICE = mean_voice()
ADAPTED = VOICE | {SECOND: np.full(4, 0.5, np.float32)}


def _adain_channels():
    """Of each of the decoder's AdaIN layers, by its name in kokoro 0.9.4 and mlx-audio 0.6.5."""
    blocks = {"encode": (514, 1024), "decode.3": (1090, 512)}
    blocks |= {f"decode.{index}": (1090, 1024) for index in range(3)}
    for block, widths in blocks.items():
        yield from zip((f"{block}.norm1", f"{block}.norm2"), widths, strict=True)
    blocks = {"noise_res.0": 256, "noise_res.1": 128}
    blocks |= {f"resblocks.{index}": 256 if index < 3 else 128 for index in range(6)}
    for block, width in blocks.items():
        yield from ((f"generator.{block}.adain{n}.{i}", width) for n in (1, 2) for i in range(3))


def real_biases(seed):
    """Random values for the real model's 58 biases, by their names within its decoder."""
    rng = np.random.default_rng(seed)
    return {
        f"{layer}.fc.bias": rng.standard_normal(2 * width, np.float32)
        for layer, width in _adain_channels()
    }


REAL_OFFSETS = real_biases(seed=1)
WITH_REAL_ADAPTER = VOICE | {f"decoder.decoder.{name}": x for name, x in REAL_OFFSETS.items()}
