"""A component's cases as one `.npz`, for ports to test against. See docs/gradients.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from voiceclone_cli.checks.gradcheck.case import Component
from voiceclone_cli.checks.gradcheck.differences import Evaluation
from voiceclone_cli.files import replacing

FORMAT_VERSION = 1


def export_path(folder: Path, component: Component) -> Path:
    return folder / f"{component.name}.npz"


def write_export(
    folder: Path, component: Component, evaluations: Sequence[Evaluation], seed: int, passed: bool
) -> Path:
    arrays: dict[str, Any] = {"version": np.int64(FORMAT_VERSION)}
    cases = []
    for point in evaluations:
        case = point.case
        weights = {k: v for k, v in case.constants.items() if isinstance(v, np.ndarray)}
        settings = {k: v for k, v in case.constants.items() if k not in weights}
        cases.append({"name": case.name, "inputs": list(case.inputs), "settings": settings})
        groups = {"weights": weights, "input": case.inputs, "gradient": point.gradients}
        for group, members in groups.items():
            arrays |= {f"{case.name}/{group}/{name}": value for name, value in members.items()}
        arrays |= {f"{case.name}/output": point.output, f"{case.name}/cotangent": point.cotangent}

    manifest = {
        "component": component.name,
        "description": component.description,
        "seed": seed,
        "passed": passed,
        "cases": cases,
    }
    # Bytes, not a string: the .npy readers of other languages seldom know NumPy's text types.
    arrays["manifest"] = np.frombuffer(msgspec.json.encode(manifest), np.uint8)
    row_major: dict[str, Any] = {key: np.asarray(x, order="C") for key, x in arrays.items()}
    path = export_path(folder, component)
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **row_major)
    return path
