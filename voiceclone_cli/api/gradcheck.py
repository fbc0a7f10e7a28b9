"""Analytic gradients against numeric ones."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output
from voiceclone_cli.checks.gradcheck.case import Component
from voiceclone_cli.checks.gradcheck.differences import (
    Contract,
    Evaluation,
    Verdict,
    check_component,
)
from voiceclone_cli.checks.gradcheck.export import ExportFormat, export_path, write_export
from voiceclone_cli.checks.gradcheck.parity import Fault, Parity, judge
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS, select
from voiceclone_cli.config.settings import Config, ConfigLike, load_config
from voiceclone_cli.parallel.threads import using_threads

if TYPE_CHECKING:
    from voiceclone_cli.checks.gradcheck.real_weights import Subject

SEED = 0
WHOLE_VOCODERS = ("vocoder", "nsf-hifigan")  # the components that have layers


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
    # With `onnx`: the shapes of the inputs that it ran on, and the nodes behind a failure.
    inputs: dict[str, list[int]] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    reference: str = "onnxruntime"  # what `parity` is against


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
    onnx: PathLike | None = None,
    wrt: str | Iterable[str] = (),
    inputs: PathLike | None = None,
    seed: int | None = None,
    step: float | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    export: PathLike | None = None,
    export_format: ExportFormat = "npz",
    layers: bool = False,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Callable[[str, int, int], None] | None = None,
) -> GradcheckReport:
    """Check the named components, or all. With `model`, the components are that model's.

    With `onnx`, that graph is checked instead, with respect to `wrt` (by default each input that
    has a gradient), on the arrays in the .npz file `inputs` and on random ones for the rest.

    A failure is reported, not raised. `progress` hears each component's name as it starts, how
    many are done, and their total.
    """
    settings = load_config(config)
    threads, seed = threads or settings.threads, SEED if seed is None else seed
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give 0 or more.")
    contract = _contract(step=step, atol=atol, rtol=rtol)
    names, wrt = _listed(components), _listed(wrt)
    if onnx is not None and (names or model is not None or layers):
        raise InputError(
            "--onnx checks one whole graph. Leave out --component, --model and --layers."
        )
    if onnx is None and (wrt or inputs is not None):
        raise InputError("--wrt and --inputs belong to a graph. Add --onnx FILE.")
    if export_format not in get_args(ExportFormat):
        raise InputError(f"There is no export format '{export_format}'. Give npz or gguf.")
    if export is None and (layers or export_format != "npz"):
        raise InputError("--layers and --export-format describe an export. Add --export DIR.")

    subject = _subject(model, settings, threads)
    if onnx is not None:
        from voiceclone_cli.checks.gradcheck.any_graph.check import GRAPH, check_graph

        chosen = [GRAPH]
    else:
        chosen = select(names, subject.components if subject else COMPONENTS)
    if layers and not any(component.name in WHOLE_VOCODERS for component in chosen):
        raise InputError(
            "--layers needs a whole vocoder. Give --component vocoder or nsf-hifigan, or a --model"
            " that is a vocoder, such as Supertonic's vocoder.onnx."
        )
    if export is not None:
        sources = [Path(source) for source in (onnx, inputs) if source is not None]
        for component in chosen:
            check_output(export_path(Path(export), component, export_format), sources)

    verdicts, exported, graph = [], [], None

    def record(component: Component, verdict: Verdict, points: list[Evaluation]) -> None:
        verdicts.append(verdict)
        if export is not None:
            options = (seed, verdict.passed, export_format, layers)
            exported.append(write_export(Path(export), component, points, *options))

    with using_threads(threads):
        parity = judge(subject.errors_against_runtime()) if subject else []
        for done, component in enumerate(chosen):
            if progress:
                progress(component.name, done, len(chosen))
            if onnx is None:
                record(component, *check_component(component, contract, seed))
                continue
            given = None if inputs is None else Path(inputs)
            graph = check_graph(Path(onnx), wrt, given, contract, seed, threads)
            parity = graph.parity
            record(component, graph.verdict, graph.points)
    return GradcheckReport(
        passed=all(each.passed for each in parity) and all(each.passed for each in verdicts),
        seed=seed,
        atol=contract.atol,
        rtol=contract.rtol,
        model=subject.name if subject else (None if onnx is None else str(onnx)),
        parity=parity,
        components=verdicts,
        exported=exported,
        inputs=graph.shapes if graph else {},
        faults=graph.faults if graph else [],
        reference=graph.reference if graph else GradcheckReport.reference,
    )


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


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
