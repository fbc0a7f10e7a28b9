"""Which ops of a backward pass ggml has, and which we have."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.remedies import give, omit
from voiceclone_cli.checks.gap_matrix.ggml import (
    GapRecipe,
    Measurement,
    ProbeResult,
    StatedGgml,
    StatedRow,
    Support,
    load_ggml,
)
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS, RULE_COMPONENTS
from voiceclone_cli.config.options import Options, command

if TYPE_CHECKING:
    from voiceclone_cli.checks.gap_matrix.onnx_survey import Survey
    from voiceclone_cli.checks.gradcheck.differences import ComponentResult

EVERY_PATH = "all"

# OK: we have it. PASS and FAIL: we have it, and it has just been checked.
Ours = Literal["OK", "MISSING", "PASS", "FAIL"]


@dataclass(frozen=True)
class GapMatrixOptions(Options):
    path: str | None = None  # a table's name in ggml.toml, or "all"; by default the first
    _: KW_ONLY
    onnx: PathLike | None = None  # make the table of this graph instead
    wrt: Sequence[str] = ()  # tensors of the graph; by default each floating-point input
    verify: bool = False  # run the gradient checks behind the NumPy column
    ggml: PathLike | None = None  # a folder of ggml's libraries, to measure


@dataclass(frozen=True)
class PathRow(StatedRow):
    numpy: Ours
    measured: Measurement | None = None


@dataclass(frozen=True)
class PathTable:
    path: str
    title: str
    source: str
    rows: list[PathRow]
    notes: list[str]


@dataclass(frozen=True)
class GraphRow:
    op: str
    count: int
    ggml_ops: list[str]
    ggml: Support
    numpy: Ours
    lacking: list[str]
    measured: Measurement | None = None


@dataclass(frozen=True)
class GraphTable:
    file: Path
    wrt: list[str]
    unreached: list[str]  # those of `wrt` that no gradient reaches
    rows: list[GraphRow]
    lacking_off_path: list[str]  # the forward pass needs these too
    differentiable: bool  # by voiceclone


@dataclass(frozen=True)
class GgmlBuild:
    folder: Path
    version: str
    commit: str
    backends: dict[str, str]  # ready, not built, no device or does not load
    limits: dict[str, ProbeResult]  # the ways of using a supported op that fail
    faults: list[str]  # the ops that are WRONG, and the recipes that do not hold


@dataclass(frozen=True)
class GapMatrix:
    ggml_source: str
    ggml_revision: str
    paths: list[PathTable]
    graph: GraphTable | None
    failed: list[str]  # the components that `verify` found wrong
    recipes: list[GapRecipe]  # for the gaps in these tables
    build: GgmlBuild | None = None  # the one that was measured


@command(GapMatrixOptions)
def gap_matrix(options: GapMatrixOptions) -> GapMatrix:
    """Tabulate the ops of a backward pass, with ggml's support for each and ours."""
    if options.onnx is not None and options.path is not None:
        raise InputError("A table is of a path or of an ONNX graph, not both.", omit("path"))
    if options.onnx is None and options.wrt:
        raise InputError("Only an ONNX graph has tensors to name.", give("onnx"))
    settings, stated, graph, paths = options.settings, load_ggml(), None, []

    def verified(components: Iterable[str]) -> list["ComponentResult"]:
        if not options.verify:
            return []
        from voiceclone_cli.api.gradcheck import gradcheck

        return gradcheck(filter(COMPONENTS.__contains__, components), config=settings).components

    if options.onnx is None:
        names = _path_names(options.path, stated)
        rows = [row for name in names for row in stated.paths[name].rows]
        results = verified(component for row in rows for component in row.components)
        paths = [_path_table(name, stated, results) for name in names]
        ops = {op for row in rows for op in stated.ops_of(row)}
    else:
        from voiceclone_cli.checks.gap_matrix.onnx_survey import survey
        from voiceclone_cli.formats.onnx import read_onnx

        found = survey(read_onnx(file := Path(options.onnx)), options.wrt)
        results = verified(RULE_COMPONENTS)
        graph = _graph_table(file, found, stated, results)
        ops = {op for row in graph.rows for op in row.ggml_ops}

    failed = [result.component for result in results if not result.passed]
    recipes = [recipe for recipe in stated.recipes if ops.intersection(recipe.closes)]
    matrix = GapMatrix(stated.source, stated.revision, paths, graph, failed, recipes)
    return matrix if options.ggml is None else _measured(matrix, stated, Path(options.ggml), ops)


def _measured(matrix: GapMatrix, stated: StatedGgml, folder: Path, ops: set[str]) -> GapMatrix:
    from voiceclone_cli.checks.gap_matrix.measure import Bench

    bench = Bench(folder)

    def path_row(row: PathRow) -> PathRow:
        return replace(row, measured=bench.ops(stated.ops_of(row)))

    def graph_row(row: GraphRow) -> GraphRow:
        return replace(row, measured=bench.ops(row.ggml_ops)) if row.ggml_ops else row

    paths = [replace(table, rows=list(map(path_row, table.rows))) for table in matrix.paths]
    graph = matrix.graph and replace(matrix.graph, rows=list(map(graph_row, matrix.graph.rows)))
    proofs = {recipe.name: bench.recipe(recipe.name, recipe.error) for recipe in matrix.recipes}
    recipes = [replace(recipe, measured=proofs[recipe.name]) for recipe in matrix.recipes]
    faults = [op for op in sorted(ops) if bench.ops([op]).status == "WRONG"]
    faults += [f"the recipe for {name}" for name, proof in proofs.items() if proof.status != "OK"]
    version, commit = bench.library.version, bench.library.commit
    build = GgmlBuild(folder, version, commit, bench.backends, bench.limits(), faults)
    return replace(matrix, paths=paths, graph=graph, recipes=recipes, build=build)


def _path_names(path: str | None, ggml: StatedGgml) -> list[str]:
    names = list(ggml.paths)
    if path is None or path == EVERY_PATH:
        return names if path else names[:1]
    if path not in names:
        raise InputError(f"There is no path '{path}'. {suggestion(path, [*names, EVERY_PATH])}")
    return [path]


def _path_table(name: str, ggml: StatedGgml, results: list["ComponentResult"]) -> PathTable:
    stated, rows = ggml.paths[name], []
    for row in stated.rows:
        have = all(component in COMPONENTS for component in row.components)
        passes = [result.passed for result in results if result.component in row.components]
        rows.append(PathRow(**vars(row), numpy=_ours(have, passes)))
    return PathTable(name, stated.title, stated.source, rows, stated.notes)


def _graph_table(
    file: Path, found: "Survey", ggml: StatedGgml, results: list["ComponentResult"]
) -> GraphTable:
    findings, rows = [finding for result in results for finding in result.findings], []
    for op, count in found.counts.items():
        passes = [finding.passed for finding in findings if finding.case.partition("-")[0] == op]
        lacking = found.lacking.get(op, [])
        ours = _ours(not lacking, passes)
        rows.append(GraphRow(op, count, ggml.onnx.get(op, []), ggml.support(op), ours, lacking))
    is_whole = not found.lacking_elsewhere and all(row.numpy in ("OK", "PASS") for row in rows)
    differentiable = is_whole and found.unreached != found.wrt
    return GraphTable(
        file, found.wrt, found.unreached, rows, found.lacking_elsewhere, differentiable
    )


def _ours(have: bool, passes: list[bool]) -> Ours:
    if not have:
        return "MISSING"
    if not passes:
        return "OK"
    return "PASS" if all(passes) else "FAIL"
