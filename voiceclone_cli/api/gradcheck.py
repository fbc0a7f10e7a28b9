"""Analytic gradients against numeric ones."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from voiceclone_cli.checks.gradcheck.differences import Contract, Verdict, check_component
from voiceclone_cli.checks.gradcheck.export import export_path, write_export
from voiceclone_cli.checks.gradcheck.parity import Parity, judge
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS, select
from voiceclone_cli.config import Config, ConfigLike, load_config
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike, check_output
from voiceclone_cli.parallel.threads import using_threads

if TYPE_CHECKING:
    from voiceclone_cli.checks.gradcheck.real_weights import Subject

SEED = 0


@dataclass(frozen=True)
class GradcheckReport:
    passed: bool
    seed: int
    atol: float
    rtol: float
    model: str | None
    parity: list[Parity]
    components: list[Verdict]
    exported: list[Path]


def list_components(model: PathLike | None = None, *, config: ConfigLike = None) -> dict[str, str]:
    """The name and description of each built-in component, or of each of a model's."""
    settings = load_config(config)
    subject = _subject(model, settings, settings.threads)
    components = subject.components if subject else COMPONENTS
    return {name: component.description for name, component in components.items()}


def gradcheck(
    components: str | Iterable[str] = (),
    *,
    model: PathLike | None = None,
    seed: int | None = None,
    step: float | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    export: PathLike | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> GradcheckReport:
    """Check the named components, or all. With `model`, the components are that model's.

    A failure is reported, not raised. `progress` hears each component's name as it starts, how
    many are done, and their total.
    """
    settings = load_config(config)
    threads, seed = threads or settings.threads, SEED if seed is None else seed
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give 0 or more.")
    contract = _contract(step=step, atol=atol, rtol=rtol)
    names = [components] if isinstance(components, str) else components
    subject = _subject(model, settings, threads)
    chosen = select(names, subject.components if subject else COMPONENTS)
    if export is not None:
        for component in chosen:
            check_output(export_path(Path(export), component))

    verdicts, exported = [], []
    with using_threads(threads):
        parity = judge(subject.errors_against_runtime()) if subject else []
        for done, component in enumerate(chosen):
            if progress:
                progress(component.name, done, len(chosen))
            verdict, points = check_component(component, contract, seed)
            verdicts.append(verdict)
            if export is not None:
                exported.append(write_export(Path(export), component, points, seed, verdict.passed))
    return GradcheckReport(
        passed=all(each.passed for each in parity) and all(each.passed for each in verdicts),
        seed=seed,
        atol=contract.atol,
        rtol=contract.rtol,
        model=subject.name if subject else None,
        parity=parity,
        components=verdicts,
        exported=exported,
    )


def _subject(model: PathLike | None, settings: Config, threads: int) -> "Subject | None":
    if model is None:
        return None
    from voiceclone_cli.checks.gradcheck.real_weights import examine

    return examine(model, settings, threads)


def _contract(**flags: float | None) -> Contract:
    given = {name: value for name, value in flags.items() if value is not None}
    for name, value in given.items():
        if not 0 <= value < math.inf or (name == "step" and not value):
            raise InputError(f"The {name} is {value:g}. Give a small positive number, like 1e-5.")
    return Contract(**given)
