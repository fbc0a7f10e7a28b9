"""Reading a folder of voices."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.voice import Voice

logger = logging.getLogger(__name__)


def read_presets(
    folder: Path, suffixes: Sequence[str], read_voices: Callable[[Path], dict[str, Voice]]
) -> dict[str, Voice]:
    """By name. A file that is no voice costs a warning, unless there is nothing else."""
    presets: dict[str, Voice] = {}
    faults = []
    for path in (path for suffix in suffixes for path in sorted(folder.glob(f"*{suffix}"))):
        try:
            presets |= {n: voice for n, voice in read_voices(path).items() if n not in presets}
        except InputError as error:
            faults.append(error)
    if faults and not presets:
        raise faults[0]
    if not presets:
        raise InputError(
            f"{folder} holds no {suffixes[0]} voice files. Name the folder of the model's"
            " presets with --presets."
        )
    for fault in faults:
        logger.warning("Skipping a preset: %s", fault)
    return presets
