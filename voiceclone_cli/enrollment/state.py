"""All that an enrollment has learnt so far, and the checkpoint file that holds it."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from voiceclone_cli.enrollment.losses.guards import LoudnessGuard, RoughnessGuard
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import write_bytes
from voiceclone_cli.formats.arrays import read_npz
from voiceclone_cli.ops.adam import Adam
from voiceclone_cli.tts.voice import Family, Voice
from voiceclone_cli.types import Array

FORMAT = 1
_VOICES = ("start", "voice", "best")
_REMEDY = "Use --force, without --resume, to start again."


class Check(Struct, frozen=True):
    """A score on the sentences that are not fitted."""

    step: int
    loss: float
    similarity: float


class History(Struct, frozen=True):
    presets: tuple[str, ...]  # that the start was blended from
    syllable_rate: float | None  # the goal; None leaves the pace alone
    loudness_guard: LoudnessGuard | None = None  # the first step sets both, by its own audio
    roughness_guard: RoughnessGuard | None = None
    similarities: tuple[float, ...] = ()  # on each step's prompt, pooled with those before
    checks: tuple[Check, ...] = ()

    @property
    def step(self) -> int:
        return len(self.similarities)

    @property
    def best(self) -> Check | None:
        return min(self.checks, key=lambda check: check.loss, default=None)


@dataclass(frozen=True, eq=False)
class State:
    """Never changed in place, so whenever a run is interrupted, it holds a whole one."""

    start: Voice
    voice: Voice
    best: Voice
    adam: Adam
    history: History
    embeddings: Sequence[Array] = ()  # pooled over the latest steps, one for each term of the loss


class _Header(Struct):
    format: int
    inputs: dict[str, str]
    history: History


def save_checkpoint(path: Path, state: State, inputs: Mapping[str, str]) -> None:
    """`inputs` has a digest of each thing that the run depends on."""
    header = msgspec.json.encode(_Header(FORMAT, dict(inputs), state.history))
    arrays = {f"{role}/{n}": style for role in _VOICES for n, style in getattr(state, role).items()}
    arrays |= {f"embeddings/{index}": array for index, array in enumerate(state.embeddings)}
    np.savez(
        content := io.BytesIO(),
        header=np.frombuffer(header, np.uint8),
        mean=state.adam.mean,
        mean_square=state.adam.mean_square,
        **arrays,
    )
    write_bytes(path, content.getvalue())


def load_checkpoint(path: Path, inputs: Mapping[str, str]) -> State:
    """Refuses a checkpoint of a run with other inputs."""
    damaged = f"{path} is not a whole checkpoint. {_REMEDY}"
    try:
        arrays = read_npz(path)
    except InputError as error:
        raise InputError(damaged) from error
    try:
        stated = msgspec.json.decode(arrays["header"].tobytes(), type=dict)
        if stated["format"] > FORMAT:
            raise InputError(f"{path} was written by a newer voiceclone. Upgrade voiceclone.")
        header = msgspec.convert(stated, _Header)
        adam = Adam(arrays["mean"], arrays["mean_square"], header.history.step)
    except (KeyError, TypeError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise InputError(damaged) from error
    if changed := [name for name, digest in inputs.items() if header.inputs.get(name) != digest]:
        raise InputError(
            f"{path} belongs to a run that differs in its {', '.join(changed)}. Repeat that run's"
            f" command to resume it. {_REMEDY}"
        )
    start, voice, best, embeddings = (
        {
            key.partition("/")[2]: array
            for key, array in arrays.items()
            if key.startswith(f"{role}/")
        }
        for role in (*_VOICES, "embeddings")
    )
    shapes = [{name: style.shape for name, style in each.items()} for each in (start, voice, best)]
    if not shapes[0] == shapes[1] == shapes[2] != {} or adam.mean.shape != adam.mean_square.shape:
        raise InputError(damaged)
    family: Family = "kokoro" if "style" in voice else "supertonic"
    first, latest, kept = (Voice(family, each) for each in (start, voice, best))
    return State(first, latest, kept, adam, header.history, list(embeddings.values()))
