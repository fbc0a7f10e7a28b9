"""Draw docs/singing.png: a synthetic take, sung out of tune, before and after `--snap auto`."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
from scipy.ndimage import uniform_filter1d

from voiceclone_cli import vocode

RATE, BEAT = 16_000, 0.55  # Hz, and seconds
TUNE = [(62.3, 1), (65.65, 1), (69.35, 2), (0, 0.5), (67.0, 1), (63.6, 1), (61.3, 1), (61.7, 2)]


def main() -> None:
    notes, beats = np.array(TUNE).T
    steps = np.repeat(notes, (beats * BEAT * RATE).astype(int))
    seconds, is_sung = np.arange(len(steps)) / RATE, steps > 0
    pitch = uniform_filter1d(np.interp(seconds, seconds[is_sung], steps[is_sung]), RATE // 12)
    pitch += 0.2 * np.sin(2 * np.pi * 5.5 * seconds)
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitch - 69) / 12)) / RATE
    voice = np.sum([np.sin(k * phase) / k**1.5 for k in range(1, 12)], axis=0)
    with tempfile.TemporaryDirectory() as folder:
        take = Path(folder, "take.wav")
        soundfile.write(take, voice * uniform_filter1d(0.2 * is_sung, RATE // 50), RATE)
        vocode(take, folder, snap="auto", plot=Path(__file__).parent.parent / "docs/singing.png")


if __name__ == "__main__":
    main()
