"""The file that an unfinished run resumes from: an .npz of the state, under a JSON header."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.output import replacing
from voiceclone_cli.base.remedies import give, omit
from voiceclone_cli.base.types import Tensors
from voiceclone_cli.enrollment.fit import State
from voiceclone_cli.enrollment.recordings import Selection
from voiceclone_cli.enrollment.reference import samples_digest
from voiceclone_cli.enrollment.scores import Check
from voiceclone_cli.formats.arrays import read_npz
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.voice import Voice

FORMAT = 4
_GROUPS = ("voice", "best", "optimiser", "running")
_SAVING_SHARE = 0.02  # of a fit's time. An adapter's optimiser holds over 100 MB.
_AGAIN = (give("force", True, to="start again"), omit("resume"))


class _Header(msgspec.Struct):
    format: int
    inputs: dict[str, str] = {}
    similarities: tuple[float, ...] = ()
    checks: tuple[Check, ...] = ()


@dataclass
class Checkpoint:
    path: Path
    inputs: dict[str, str]  # a digest of each thing that must be the same for the run to go on
    _due: float = 0

    def save_if_due(self, state: State) -> None:
        if time.monotonic() >= self._due:
            self.save(state)

    def save(self, state: State) -> None:
        """One that cannot be saved, as while a virus scanner holds it, does not end a fit."""
        began, header = (
            time.monotonic(),
            _Header(FORMAT, self.inputs, state.similarities, state.checks),
        )
        arrays: dict[str, Any] = {"header": np.frombuffer(msgspec.json.encode(header), np.uint8)}
        for group in _GROUPS:
            arrays |= {f"{group}/{name}": x for name, x in getattr(state, group).items()}
        try:
            with replacing(self.path) as scratch, scratch.open("wb") as file:
                np.savez(file, **arrays)
        except VoicecloneError as error:
            cause = getattr(error.__cause__, "strerror", None) or error
            lost = "The fit goes on, and can be resumed from the last step that was saved."
            notify("failed", f"{self.path} could not be saved at some step ({cause}). {lost}")
        self._due = began + (time.monotonic() - began) / _SAVING_SHARE

    def load(self, selection: Selection, restart: bool) -> State | None:
        """Refuses one that is damaged or of other inputs, unless the run may `restart`."""
        if not self.path.exists():
            if not restart:
                notify("info", f"There is no {self.path} to resume, so the run starts anew.")
            return None
        try:
            return self._read(selection)
        except InputError:
            if not restart:
                raise
            notify("info", f"{self.path} does not fit this run, so that voice starts again.")
            return None

    def _read(self, selection: Selection) -> State:
        try:
            arrays = read_npz(self.path)
            stated = msgspec.json.decode(arrays["header"].tobytes(), type=dict)
            header = msgspec.convert(stated, _Header)
            state = _state(header, stated, arrays) if header.format <= FORMAT else None
        except (InputError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{self.path} is not a whole checkpoint.", *_AGAIN) from error
        if state is None:
            raise InputError(f"{self.path} was written by a newer voiceclone. Upgrade voiceclone.")

        inputs = dict(self.inputs)
        if header.format < FORMAT:  # only its best voice is used, which the rest does not affect
            inputs = {name: inputs[name] for name in ("recordings", "model")}
        if header.format < 3:  # keyed by the samples, which are now chosen otherwise among clips
            clips = selection.clips
            is_whole = len(clips) == 1 and clips[0].is_whole
            inputs["recordings"] = (
                samples_digest(clips) if is_whole else header.inputs.get("recordings", "")
            )
        if changed := [
            name for name, digest in inputs.items() if header.inputs.get(name) != digest
        ]:
            raise InputError(
                f"{self.path} belongs to a run that differs in its {', '.join(changed)}. Repeat"
                " that run's command to resume it.",
                *_AGAIN,
            )
        return state


def _state(header: _Header, stated: dict[str, Any], arrays: Tensors) -> State:
    if header.format < FORMAT:
        # Format 1 had one stage. In 2 and 3, a later stage began at the best of the one before.
        stage = f"{len(stated['stages']) - 1}/" if header.format > 1 else ""
        start = _voice(_under(f"{stage}best/", arrays))
        return State(start, start)
    voice, best, optimiser, running = (_under(f"{group}/", arrays) for group in _GROUPS)
    return State(
        _voice(voice), _voice(best), optimiser, running, header.similarities, header.checks
    )


def _voice(tensors: Tensors) -> Voice:
    [family] = (each for each in families().values() if {*each.style_tensors} <= tensors.keys())
    return Voice(family.name, tensors)


def _under(prefix: str, arrays: Tensors) -> Tensors:
    return {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}
