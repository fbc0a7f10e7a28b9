"""`voiceclone gap-matrix`"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer
from rich import box
from rich.console import Group
from rich.table import Table

from voiceclone_cli.cli.console import call, figure, print_error, print_json, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Threads

if TYPE_CHECKING:
    from voiceclone_cli.api.gap_matrix import GapMatrix, GgmlBuild, GraphTable, PathTable
    from voiceclone_cli.checks.gap_matrix.ggml import GapRecipe, Measurement

_PATH_COLUMNS = (
    "Op",
    "Used for",
    "Graph backward",
    "CPU kernel",
    "CUDA / Metal / Vulkan / OpenCL",
    "NumPy backward",
)
_GRAPH_COLUMNS = ("ONNX op", "Count", "As ggml ops", "ggml backward", "NumPy backward")
_MEASURED_COLUMNS = (
    "Op",
    "Graph backward, stated",
    "Graph backward, measured",
    "CPU kernel, stated",
    "CPU kernel, measured",
    "NumPy backward",
)
_BACKEND_NAMES = {"metal": "Metal", "vulkan": "Vulkan", "opencl": "OpenCL"}
_PATH_LEGEND = (
    "Graph backward: ggml_compute_backward has a case for the op. CPU kernel: the ops that this"
    " case expands into run on ggml's CPU backend."
)
_LEGEND = (
    "OK: implemented. MISSING: aborts or is absent. NumPy backward is voiceclone's own; with"
    " --verify its checks are run, and OK becomes PASS or FAIL."
)
_BACKEND_LEGEND = (
    "Each backend was asked, not run. OK: its first device claims every op of the forward and"
    " backward graphs, at the probes' small sizes."
)
_RECIPE_LEGEND = (
    "A stated error is before rounding, and the block's is that of its GELU. A measured one"
    " includes float32's rounding, and is a share of the largest value."
)


class _Section(NamedTuple):
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]
    notes: list[str]


def gap_matrix(
    path: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="supertonic-vocoder (the default), nsf-hifigan or all."),
    ] = None,
    onnx: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Build the table for this graph instead.")
    ] = None,
    wrt: Annotated[
        list[str] | None,
        typer.Option(
            metavar="INPUT", help="Where the gradient goes; repeatable. Default: each float input."
        ),
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Run the checks behind the NumPy column.")
    ] = False,
    ggml: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Measure the libggml-base and libggml-cpu in there."),
    ] = None,
    form: Annotated[
        Literal["table", "markdown", "json"], typer.Option("--format", help="How to print it.")
    ] = "table",
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show which backward ops ggml has, and which voiceclone has.

    Exits with 1 if a check of --verify fails, or if --ggml finds a wrong gradient or a recipe that
    does not hold.

    \b
    Example:
      voiceclone gap-matrix
      voiceclone gap-matrix --path all --ggml build/bin
      voiceclone gap-matrix --onnx model.onnx --wrt style --format markdown
    """
    from voiceclone_cli.api import gap_matrix as api

    matrix = call(api.gap_matrix, locals(), wrt=wrt or ())
    if json or form == "json":
        print_json(matrix)
    elif form == "markdown":
        print("\n\n".join(block for section in _sections(matrix) for block in _markdown(section)))
    else:
        first, *others = (block for section in _sections(matrix) for block in _plain(section))
        stdout.print(first, soft_wrap=False)
        for block in others:
            stdout.print(Group("", block), soft_wrap=False)
    if matrix.failed:
        print_error(f"The checks of {', '.join(matrix.failed)} failed. See `voiceclone gradcheck`.")
    if faults := matrix.build and matrix.build.faults:
        print_error(f"This ggml does not reproduce our gradient for {', '.join(faults)}.")
    if matrix.failed or faults:
        raise typer.Exit(1)


def _sections(matrix: "GapMatrix") -> Iterator[_Section]:
    source, build = f"{matrix.ggml_source} at {matrix.ggml_revision}", matrix.build
    for table in matrix.paths:
        yield from _path_sections(table, source, build)
    if matrix.graph:
        yield from _graph_sections(matrix.graph, source, build)
    if matrix.recipes:
        yield _recipe_section(matrix.recipes, build)
    if build and build.limits:
        limits = [f"{form}: {found.detail}." for form, found in build.limits.items()]
        yield _Section(f"Forms to avoid in ggml {build.version}", (), [], limits)


def _path_sections(
    table: "PathTable", source: str, build: "GgmlBuild | None"
) -> Iterator[_Section]:
    legend, sources = f"{_PATH_LEGEND} {_LEGEND}", f"Sources: {table.source}; {source}."
    rows: list[tuple[str, ...]]
    if not build:
        rows = [
            (row.op, row.used_for, row.graph_backward, row.cpu_kernel, row.gpu, row.numpy)
            for row in table.rows
        ]
        yield _Section(table.title, _PATH_COLUMNS, rows, [legend, *table.notes, sources])
        return
    pairs = [(row, row.measured) for row in table.rows if row.measured]
    rows = [
        (row.op, row.graph_backward, found.graph_backward, row.cpu_kernel, found.status, row.numpy)
        for row, found in pairs
    ]
    notes = [legend, *_findings(build, [found for _, found in pairs]), sources]
    yield _Section(table.title, _MEASURED_COLUMNS, rows, notes)
    yield _backend_section(build, ("Op", "Stated"), [((r.op, r.gpu), found) for r, found in pairs])


def _graph_sections(
    graph: "GraphTable", source: str, build: "GgmlBuild | None"
) -> Iterator[_Section]:
    title = f"{graph.file.name}: gradient with respect to {', '.join(graph.wrt)}"
    rows: list[tuple[str, ...]] = []
    for row in graph.rows:
        measured = [row.measured.status if row.measured else "unknown"] if build else []
        ops = ", ".join(row.ggml_ops)
        rows.append((row.op, str(row.count), ops, row.ggml, *measured, row.numpy))
    legend = f"{_LEGEND} Source: {source}."
    if not build:
        yield _Section(title, _GRAPH_COLUMNS, rows, [legend, *_conclusions(graph)])
        return
    columns = (*_GRAPH_COLUMNS[:3], "ggml, stated", "ggml, measured", _GRAPH_COLUMNS[-1])
    pairs = [((row.op,), row.measured) for row in graph.rows if row.measured]
    findings = _findings(build, [found for _, found in pairs])
    yield _Section(title, columns, rows, [legend, *findings, *_conclusions(graph)])
    yield _backend_section(build, ("ONNX op",), pairs)


def _findings(build: "GgmlBuild", results: list["Measurement"]) -> Iterator[str]:
    yield (
        f"Measured on ggml {build.version} ({build.commit}), on its CPU backend. WRONG: it runs,"
        " and its result is not ours."
    )
    details = dict.fromkeys(found.detail for found in results if found.detail)
    # The table already shows which ops have no backward pass.
    yield from (f"{detail}." for detail in details if "for backward pass" not in detail)


def _backend_section(
    build: "GgmlBuild",
    labels: tuple[str, ...],
    pairs: Sequence[tuple[tuple[str, ...], "Measurement"]],
) -> _Section:
    names = (_BACKEND_NAMES.get(name, name.upper()) for name in build.backends)
    rows = [(*cells, *found.backends.values()) for cells, found in pairs]
    return _Section("Other backends", (*labels, *names), rows, [_BACKEND_LEGEND])


def _recipe_section(recipes: list["GapRecipe"], build: "GgmlBuild | None") -> _Section:
    def accuracy(recipe: "GapRecipe") -> str:
        return f"within {recipe.error:g}" if recipe.error else "exact"

    title = "Closing the gaps with ops that have a backward pass"
    notes = [f"{recipe.name} ({accuracy(recipe)}): {recipe.formula}." for recipe in recipes]
    rows: list[tuple[str, ...]] = []
    for recipe in recipes:
        if found := recipe.measured:
            rows.append(
                (recipe.name, accuracy(recipe), found.status, figure(found.error, "{:.1e}"))
            )
            notes += [f"{found.detail}."] if found.detail else []
    notes += [_RECIPE_LEGEND] if build else []
    columns = ("Recipe", "Stated", f"On ggml {build.version}", "Largest error") if build else ()
    return _Section(title, columns, rows, notes)


def _conclusions(graph: "GraphTable") -> Iterator[str]:
    gaps = [r.op for r in graph.rows if (r.measured.status if r.measured else r.ggml) == "MISSING"]
    lists = {
        "No gradient reaches": graph.unreached,
        "On the gradient's path, ggml lacks": gaps,
        "On the gradient's path, voiceclone lacks": [x for r in graph.rows for x in r.lacking],
        "For the forward pass alone, voiceclone lacks": graph.lacking_off_path,
    }
    yield from (f"{lead}: {', '.join(items)}." for lead, items in lists.items() if items)
    yield f"Verdict: {'' if graph.differentiable else 'not '}differentiable here."


def _plain(section: _Section) -> Iterator[str | Table]:
    yield section.title
    if section.columns:
        yield _table(section.columns, section.rows)
    yield from section.notes


def _table(titles: Sequence[str], rows: list[tuple[str, ...]]) -> Table:
    share = stdout.width // len(titles) - len(" | ")
    has_tall_rows = any(len(cell) > 3 * share for row in rows for cell in row)
    table = Table(box=box.ASCII2, show_edge=False, pad_edge=False, show_lines=has_tall_rows)
    for column in zip(titles, *rows, strict=True):
        # Rich narrows all columns to an equal share, which would break a long op name.
        word = min(max(map(len, " ".join(column).split())), stdout.width // 3)
        table.add_column(column[0], width=word if word > share else None, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _markdown(section: _Section) -> Iterator[str]:
    def literal(text: str) -> str:
        """A graph's names are its author's text, not markup. Within a word, _ is harmless."""
        return re.sub(r"[\\`*\[\]<>|&~#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))

    rows = (section.columns, ("---",) * len(section.columns), *section.rows)
    yield f"### {literal(section.title)}"
    if section.columns:
        yield "\n".join(f"| {' | '.join(map(literal, row))} |" for row in rows)
    yield from map(literal, section.notes)
