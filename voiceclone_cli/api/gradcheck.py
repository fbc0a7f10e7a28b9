"""Analytic gradients against numeric ones."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Progress
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output
from voiceclone_cli.base.remedies import give, omit
from voiceclone_cli.checks.gradcheck.case import Component
from voiceclone_cli.checks.gradcheck.differences import ComponentResult, Contract, check_component
from voiceclone_cli.checks.gradcheck.export import ExportFormat, export_path, write_export
from voiceclone_cli.checks.gradcheck.parity import Fault, Parity, judge
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS, select
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.config.settings import Config, ConfigLike, load_config
from voiceclone_cli.parallel.threads import using_threads

if TYPE_CHECKING:
    from voiceclone_cli.checks.gradcheck.real_weights import Subject


@dataclass(frozen=True)
class GradcheckOptions(Options):
    components: str | Iterable[str] = ()  # by default all
    _: KW_ONLY
    model: PathLike | None = None  # check the components of this model, on its real weights
    onnx: PathLike | None = None  # check this graph instead
    wrt: str | Iterable[str] = ()  # tensors of the graph; by default each input with a gradient
    inputs: PathLike | None = None  # an .npz of inputs for the graph; the rest are random
    seed: int | None = None
    step: float | None = None
    atol: float | None = None
    rtol: float | None = None
    export: PathLike | None = None  # a folder, for each component's arrays
    export_format: ExportFormat = "npz"
    layers: bool = False  # also export each vocoder layer's output and gradient


@dataclass(frozen=True)
class GradcheckReport:
    passed: bool
    seed: int
    atol: float
    rtol: float
    model: str | None
    parity: list[Parity]
    components: list[ComponentResult]
    exported: list[Path]
    # With `onnx`: the shapes of the inputs that it ran on, and the nodes behind a failure.
    inputs: dict[str, list[int]] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    reference: str = "onnxruntime"  # what `parity` is against


@command(GradcheckOptions)
def gradcheck(options: GradcheckOptions) -> GradcheckReport:
    """Check gradients against central differences. A failure is reported, not raised."""
    names, wrt = _listed(options.components), _listed(options.wrt)
    _check_options(options, names, wrt)
    contract, seed, threads = _contract(options), options.seed or 0, options.settings.threads
    onnx, inputs = (None if file is None else Path(file) for file in (options.onnx, options.inputs))

    subject = _subject(options.model, options.settings)
    if onnx:
        from voiceclone_cli.checks.gradcheck.any_graph.check import GRAPH, check_graph

        chosen = [GRAPH]
    else:
        chosen = select(names, _components(subject))
    _check_export(options, chosen, sources=[file for file in (onnx, inputs) if file])

    results, exported, graph = [], [], None
    with using_threads(threads):
        parity = judge(subject.errors_against_runtime()) if subject else []
        for done, component in enumerate(chosen):
            options.events.report(Progress(f"Checking {component.name}", done, len(chosen)))
            if onnx:
                graph = check_graph(onnx, wrt, inputs, contract, seed, threads)
                parity, result, points = graph.parity, graph.verdict, graph.points
            else:
                result, points = check_component(component, contract, seed)
            results.append(result)
            if options.export is not None:
                how = (seed, result.passed, options.export_format, options.layers)
                exported.append(write_export(Path(options.export), component, points, *how))
    return GradcheckReport(
        passed=all(each.passed for each in parity) and all(each.passed for each in results),
        seed=seed,
        atol=contract.atol,
        rtol=contract.rtol,
        model=subject.name if subject else (str(options.onnx) if onnx else None),
        parity=parity,
        components=results,
        exported=exported,
        inputs=graph.shapes if graph else {},
        faults=graph.faults if graph else [],
        reference=graph.reference if graph else GradcheckReport.reference,
    )


def list_components(model: PathLike | None = None, *, config: ConfigLike = None) -> dict[str, str]:
    """The name and description of each built-in component, or of each of a model's."""
    components = _components(_subject(model, load_config(config)))
    return {name: component.description for name, component in components.items()}


def _check_options(options: GradcheckOptions, names: list[str], wrt: list[str]) -> None:
    if (options.seed or 0) < 0:
        raise InputError(f"The seed is {options.seed}. Give 0 or more.")
    if options.onnx is not None and (names or options.model is not None or options.layers):
        raise InputError(
            "An ONNX graph is checked whole, with no choice of components, model or layers.",
            omit("onnx", to="choose those"),
        )
    if options.onnx is None and (wrt or options.inputs is not None):
        raise InputError("Only an ONNX graph has tensors to name or supply.", give("onnx"))
    if (form := options.export_format) not in get_args(ExportFormat):
        raise InputError(f"There is no export format '{form}'. Give npz or gguf.")
    if options.export is None and (options.layers or form != "npz"):
        raise InputError("There is no folder to export to.", give("export"))


def _check_export(options: GradcheckOptions, chosen: list[Component], sources: list[Path]) -> None:
    if options.layers and not any(component.has_layers for component in chosen):
        raise InputError(
            "Exporting layers needs a whole vocoder.",
            give("components", "vocoder", to="use random weights"),
            give("model", to="use a vocoder's own file"),
        )
    if options.export is not None:
        for each in chosen:
            check_output(export_path(Path(options.export), each, options.export_format), sources)


def _contract(options: GradcheckOptions) -> Contract:
    values = {"step": options.step, "atol": options.atol, "rtol": options.rtol}
    given = {name: value for name, value in values.items() if value is not None}
    for name, value in given.items():
        if not 0 <= value < math.inf or (name == "step" and not value):
            raise InputError(f"The {name} is {value:g}. Give a small positive number, like 1e-5.")
    return Contract(**given)


def _subject(model: PathLike | None, settings: Config) -> "Subject | None":
    if model is None:
        return None
    from voiceclone_cli.checks.gradcheck.real_weights import examine

    return examine(model, settings, settings.threads)


def _components(subject: "Subject | None") -> Mapping[str, Component]:
    return subject.components if subject else COMPONENTS


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
