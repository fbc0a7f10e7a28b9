"""Which ops of a backward pass ggml has, and which we have."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.checks.gap_matrix.ggml import (
    Ggml,
    Measurement,
    Outcome,
    StatedRecipe,
    StatedRow,
    Support,
    load_ggml,
)
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS, RULE_COMPONENTS
from voiceclone_cli.config.settings import ConfigLike, load_config

if TYPE_CHECKING:
    from voiceclone_cli.checks.gap_matrix.measure import Bench
    from voiceclone_cli.checks.gradcheck.differences import Verdict

EVERY_PATH = "all"

# OK: we have it. PASS and FAIL: we have it, and it has just been checked.
Ours = Literal["OK", "MISSING", "PASS", "FAIL"]
OnCheck = Callable[[str, int, int], None]


@dataclass(frozen=True)
class PathRow(StatedRow):
    numpy: Ours


@dataclass(frozen=True)
class MeasuredPathRow(PathRow):
    measured: Measurement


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
class Recipe(StatedRecipe):
    measured: Measurement | None = None


@dataclass(frozen=True)
class GgmlBuild:
    folder: Path
    version: str
    commit: str
    backends: dict[str, str]  # ready, not built, no device or does not load
    limits: dict[str, Outcome]  # forms of working ops that do not work
    faults: list[str]  # the ops that are WRONG, and the recipes that do not hold


@dataclass(frozen=True)
class GapMatrix:
    ggml_source: str
    ggml_revision: str
    paths: list[PathTable]
    graph: GraphTable | None
    failed: list[str]  # the components that `verify` found wrong
    recipes: list[Recipe]  # for the gaps in these tables
    build: GgmlBuild | None = None  # the one that was measured


def gap_matrix(
    path: str | None = None,
    *,
    onnx: PathLike | None = None,
    wrt: Sequence[str] = (),
    verify: bool = False,
    ggml: PathLike | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: OnCheck | None = None,
) -> GapMatrix:
    """The table of a named path, of "all" of them, or of the graph in the file `onnx`.

    With `verify`, the checks behind our column are run. With `ggml`, a folder of its libraries,
    its columns are measured too. `progress` is as in `gradcheck`, with a total of 0 if unknown.
    """
    settings, stated = load_config(config), load_ggml()
    if onnx is not None and path is not None:
        raise InputError("--path and --onnx each choose the table. Give one of them.")
    if onnx is None and wrt:
        raise InputError("--wrt names an input of a graph. Add --onnx FILE.")
    verdicts: dict[str, Verdict] = {}

    def checked(names: Iterable[str]) -> list["Verdict"]:
        """Verdicts on the named components, if they are wanted. Each is checked only once."""
        names = [name for name in names if verify and name in COMPONENTS]
        if new := [name for name in names if name not in verdicts]:
            from voiceclone_cli.api.gradcheck import gradcheck

            report = gradcheck(new, config=settings, threads=threads, progress=progress)
            verdicts.update((verdict.component, verdict) for verdict in report.components)
        return [verdicts[name] for name in names]

    graph = None if onnx is None else _graph_table(Path(onnx), wrt, stated, checked)
    names = [] if graph else _path_names(path, stated)
    paths = [_path_table(name, stated, checked) for name in names]
    failed = [name for name, verdict in verdicts.items() if not verdict.passed]
    ops = {op for table in paths for row in table.rows for op in stated.ops_of(row)}
    ops.update(op for row in (graph.rows if graph else ()) for op in row.ggml_ops)
    recipes = [Recipe(**vars(recipe)) for recipe in stated.recipes if recipe.closes in ops]
    matrix = GapMatrix(stated.source, stated.revision, paths, graph, failed, recipes)
    if ggml is None:
        return matrix
    from voiceclone_cli.checks.gap_matrix.measure import Bench

    bench = Bench(Path(ggml), lambda name: progress(name, 0, 0) if progress else None)
    return _measured(matrix, stated, bench, ops)


def _measured(matrix: GapMatrix, stated: Ggml, bench: "Bench", ops: set[str]) -> GapMatrix:
    def path_row(row: PathRow) -> PathRow:
        return MeasuredPathRow(**vars(row), measured=bench.ops(stated.ops_of(row)))

    def graph_row(row: GraphRow) -> GraphRow:
        return replace(row, measured=bench.ops(row.ggml_ops)) if row.ggml_ops else row

    paths = [replace(table, rows=list(map(path_row, table.rows))) for table in matrix.paths]
    graph = matrix.graph and replace(matrix.graph, rows=list(map(graph_row, matrix.graph.rows)))
    proofs = {recipe.name: bench.recipe(recipe.name, recipe.error) for recipe in matrix.recipes}
    recipes = [replace(recipe, measured=proofs[recipe.name]) for recipe in matrix.recipes]
    faults = [op for op in sorted(ops) if bench.ops([op]).status == "WRONG"]
    faults += [f"the recipe for {name}" for name, proof in proofs.items() if proof.status != "OK"]
    version, commit = bench.library.version, bench.library.commit
    build = GgmlBuild(bench.folder, version, commit, bench.backends, bench.limits(), faults)
    return replace(matrix, paths=paths, graph=graph, recipes=recipes, build=build)


_Checker = Callable[[Iterable[str]], list["Verdict"]]


def _path_names(path: str | None, ggml: Ggml) -> list[str]:
    names = list(ggml.paths)
    if path is None or path == EVERY_PATH:
        return names if path else names[:1]
    if path not in names:
        raise InputError(f"There is no path '{path}'. {suggestion(path, [*names, EVERY_PATH])}")
    return [path]


def _path_table(name: str, ggml: Ggml, checked: _Checker) -> PathTable:
    stated, rows = ggml.paths[name], []
    for row in stated.rows:
        have = all(component in COMPONENTS for component in row.components)
        results = [verdict.passed for verdict in checked(row.components)]
        rows.append(PathRow(**vars(row), numpy=_ours(have, results)))
    return PathTable(name, stated.title, stated.source, rows, stated.notes)


def _graph_table(file: Path, wrt: Sequence[str], ggml: Ggml, checked: _Checker) -> GraphTable:
    from voiceclone_cli.checks.gap_matrix.onnx_survey import survey
    from voiceclone_cli.formats.onnx import read_onnx

    found = survey(read_onnx(file), wrt)
    findings = [finding for verdict in checked(RULE_COMPONENTS) for finding in verdict.findings]
    rows = []
    for op, count in found.counts.items():
        results = [finding.passed for finding in findings if finding.case.partition("-")[0] == op]
        lacking = found.lacking.get(op, [])
        ours = _ours(not lacking, results)
        rows.append(GraphRow(op, count, ggml.onnx.get(op, []), ggml.support(op), ours, lacking))
    is_whole = not found.lacking_elsewhere and all(row.numpy in ("OK", "PASS") for row in rows)
    differentiable = is_whole and found.unreached != found.wrt
    return GraphTable(
        file, found.wrt, found.unreached, rows, found.lacking_elsewhere, differentiable
    )


def _ours(have: bool, results: list[bool]) -> Ours:
    if not have:
        return "MISSING"
    if not results:
        return "OK"
    return "PASS" if all(results) else "FAIL"
