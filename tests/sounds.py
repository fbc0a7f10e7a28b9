"""Audio for the tests of reading and writing."""

import numpy as np
import soundfile


def vowel(rate=48000, seconds=2.0):
    t = np.arange(round(rate * seconds)) / rate
    harmonics = sum(np.sin(2 * np.pi * 140 * k * t + k) / k for k in range(1, 12))
    return (0.2 * harmonics * np.sin(np.pi * t / seconds) ** 2).astype(np.float32)


def saved(path, samples, rate=48000, subtype="FLOAT", container="WAV"):
    soundfile.write(path, samples, rate, subtype, format=container)
    return path
