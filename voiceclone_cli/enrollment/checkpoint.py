"""The file that an unfinished run resumes from: an .npz of the states, under a JSON header."""

import io
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.base.types import Tensors
from voiceclone_cli.enrollment.state import Calibration, Check, State
from voiceclone_cli.formats.arrays import read_npz
from voiceclone_cli.ops.adam import Adam
from voiceclone_cli.tts.voice import Voice

logger = logging.getLogger(__name__)

FORMAT = 3  # formats 1 and 2 are keyed by the processed samples, and not by the files' bytes
_VOICES = ("start", "voice", "best")
_REMEDY = "Use --force, without --resume, to start again."


class _Stage(Struct):
    calibration: Calibration
    similarities: tuple[float, ...]
    checks: tuple[Check, ...]
    updates: dict[str, int]  # how many steps have moved each fitted array


class _Header(Struct):
    format: int
    inputs: dict[str, str]
    family: str
    stages: list[_Stage]


def save_checkpoint(path: Path, inputs: Mapping[str, str], states: Sequence[State]) -> None:
    """`inputs` has a digest of each thing that must be the same for the run to go on."""
    header = _Header(FORMAT, dict(inputs), states[0].voice.family, [])
    arrays: dict[str, Any] = {}
    for index, state in enumerate(states):
        updates = {name: adam.steps for name, adam in state.moments.items()}
        header.stages.append(_Stage(state.calibration, state.similarities, state.checks, updates))
        groups = {role: getattr(state, role) for role in (*_VOICES, "running")}
        for moment in ("mean", "mean_square"):
            groups[moment] = {name: getattr(adam, moment) for name, adam in state.moments.items()}
        for role, group in groups.items():
            arrays |= {f"{index}/{role}/{name}": array for name, array in group.items()}
    arrays["header"] = np.frombuffer(msgspec.json.encode(header), np.uint8)
    np.savez(content := io.BytesIO(), **arrays)
    write_bytes(path, content.getvalue())


def load_checkpoint(
    path: Path, inputs: Mapping[str, str], samples_digest: str, may_differ: bool = False
) -> list[State]:
    """Refuses a checkpoint of a run with other inputs.

    An older format must match `samples_digest`, unless the samples `may_differ` from those that its
    release chose from the same files. It then goes on from its best voice.
    """
    damaged = InputError(f"{path} is not a whole checkpoint. {_REMEDY}")
    try:
        arrays = read_npz(path)
    except InputError as error:
        raise damaged from error
    try:
        stated = msgspec.json.decode(arrays["header"].tobytes(), type=dict)
        if stated["format"] > FORMAT:
            raise InputError(f"{path} was written by a newer voiceclone. Upgrade voiceclone.")
        if stated["format"] == 1:
            stated, arrays = _from_format_1(stated, arrays, inputs)
        header = msgspec.convert(stated, _Header)
        states = [_state(header, index, arrays) for index in range(len(header.stages))]
    except (KeyError, TypeError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise damaged from error
    if header.format < 3:
        inputs = {**inputs, "recordings": samples_digest}
    changed = [name for name, digest in inputs.items() if header.inputs.get(name) != digest]
    # The digest of the settings takes in the transcripts of the clips that were chosen.
    if header.format < 3 and may_differ and changed in (["recordings"], ["recordings", "settings"]):
        logger.info("%s is of an earlier release, so the run goes on from its best voice.", path)
        return _restarted(states)
    if changed:
        raise InputError(
            f"{path} belongs to a run that differs in its {', '.join(changed)}. Repeat that run's"
            f" command to resume it. {_REMEDY}"
        )
    return states


def _restarted(states: Sequence[State]) -> list[State]:
    """The last stage begins again at its best voice. Its scores were against other speech."""
    *earlier, last = states
    # A later stage counts only if it beats its own start.
    to_beat = last.start if earlier else last.best
    return [*earlier, State(last.start, last.best, to_beat, last.calibration)]


def _state(header: _Header, index: int, arrays: Tensors) -> State:
    start, voice, best, running, mean, square = (
        _under(f"{index}/{role}/", arrays) for role in (*_VOICES, "running", "mean", "mean_square")
    )
    shapes = [{n: x.shape for n, x in each.items()} for each in (start, voice, best, mean, square)]
    if not shapes[0] == shapes[1] == shapes[2] != {} or shapes[3] != shapes[4]:
        raise ValueError("the arrays do not match")
    stage = header.stages[index]
    moments = {name: Adam(mean[name], square[name], n) for name, n in stage.updates.items()}
    first, latest, kept = (Voice(header.family, tensors) for tensors in (start, voice, best))
    return State(
        first, latest, kept, stage.calibration, moments, running, stage.similarities, stage.checks
    )


def _under(prefix: str, arrays: Tensors) -> Tensors:
    return {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}


def _from_format_1(
    header: dict[str, Any], arrays: Tensors, inputs: Mapping[str, str]
) -> tuple[dict[str, Any], Tensors]:
    """It had one stage, and numbered its running embeddings."""
    moved = {f"0/{key}": array for key, array in arrays.items()}
    moved |= {f"0/{moment}/timbre": arrays[moment] for moment in ("mean", "mean_square")}
    for number, embedding in _under("embeddings/", arrays).items():
        name = "speaker" if number == "0" else "pitch" if embedding.size == 1 else "spectral"
        moved[f"0/running/{name}"] = embedding
    history = header["history"]
    stage = history | {"calibration": history, "updates": {"timbre": len(history["similarities"])}}
    if is_kokoro := "voice/style" in arrays:  # its checks had another loss, so they are made anew
        stage["checks"] = []
    return header | {
        # Its digest of the settings took in the recipe and the prompts, which releases change.
        "inputs": header["inputs"] | {"settings": inputs.get("settings", "")},
        "family": "kokoro" if is_kokoro else "supertonic",
        "stages": [stage],
    }, moved
