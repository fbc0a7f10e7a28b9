"""Average Kokoro's English presets into the voice that the package carries.

npm pack kokoro-js@1.2.1
python scripts/make_mean_voice.py kokoro-js-1.2.1.tgz
"""

import argparse
import tarfile
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.tts.kokoro.voice_file import MEAN_VOICE_PATH, STYLE_SHAPE

ENGLISH = "package/voices/[ab]?_*.bin"  # a: American, b: British
RANK = 8  # rows change smoothly with the length of the text, so a few directions hold them all


def english_presets(tarball: Path) -> list[Array]:
    with tarfile.open(tarball) as archive:
        return [
            np.frombuffer(file.read(), "<f4").reshape(STYLE_SHAPE)
            for member in archive
            if fnmatchcase(member.name, ENGLISH) and (file := archive.extractfile(member))
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tarball", type=Path)
    tarball = parser.parse_args().tarball
    presets = english_presets(tarball)
    if not presets:
        parser.error(f"{tarball} holds no {ENGLISH}")
    mean = np.mean(presets, axis=0, dtype=np.float64)
    basis = np.linalg.svd(mean, full_matrices=False).Vh[:RANK]
    weights = mean @ basis.T
    np.savez(MEAN_VOICE_PATH, weights=weights.astype("<f4"), basis=basis.astype("<f4"))
    error = np.linalg.norm(weights @ basis - mean) / np.linalg.norm(mean)
    print(f"{MEAN_VOICE_PATH}: the mean of {len(presets)} presets, relative error {error:.1e}")


if __name__ == "__main__":
    main()
