"""`voiceclone gap-matrix`"""

import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from voiceclone_cli.cli.console import print_error, print_json, progress_bar, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Threads

if TYPE_CHECKING:
    from voiceclone_cli.api.gap_matrix import GapMatrix, GraphTable

_GAP = "  "
_PATH_COLUMNS = (
    "Op",
    "Used for",
    "Graph backward",
    "CPU kernel",
    "CUDA / Metal / Vulkan / OpenCL",
    "NumPy backward",
)
_GRAPH_COLUMNS = ("ONNX op", "Count", "As ggml ops", "ggml backward", "NumPy backward")
_PATH_LEGEND = (
    "Graph backward: ggml_compute_backward has a case for the op. CPU kernel: the ops that this"
    " case expands into run on ggml's CPU backend."
)
_LEGEND = (
    "OK: implemented. MISSING: aborts or is absent. NumPy backward is voiceclone's own; with"
    " --verify its checks are run, and OK becomes PASS or FAIL."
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
    form: Annotated[
        Literal["table", "markdown", "json"], typer.Option("--format", help="How to print it.")
    ] = "table",
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show which ops of a backward pass ggml has, and which voiceclone has.

    Exits with 1 if a check of --verify fails.

    \b
    Example:
      voiceclone gap-matrix
      voiceclone gap-matrix --onnx model.onnx --wrt style --format markdown
    """
    from voiceclone_cli.api.gap_matrix import gap_matrix as run

    with progress_bar() as bar:
        task = bar.add_task("Reading", total=None, visible=verify or onnx is not None)
        matrix = run(
            path,
            onnx=onnx,
            wrt=wrt or (),
            verify=verify,
            config=config,
            threads=threads,
            progress=lambda name, done, total: bar.update(task, description=f"Checking {name}"),
        )
    if json or form == "json":
        print_json(matrix)
    else:
        render = _markdown if form == "markdown" else _plain
        print("\n\n".join(block for section in _sections(matrix) for block in render(section)))
    if matrix.failed:
        print_error(f"The checks of {', '.join(matrix.failed)} failed. See `voiceclone gradcheck`.")
        raise typer.Exit(1)


def _sections(matrix: "GapMatrix") -> Iterator[_Section]:
    ggml = f"{matrix.ggml_source} at {matrix.ggml_revision}"
    for table in matrix.paths:
        rows: list[tuple[str, ...]] = [
            (row.op, row.used_for, row.graph_backward, row.cpu_kernel, row.gpu, row.numpy)
            for row in table.rows
        ]
        notes = [f"{_PATH_LEGEND} {_LEGEND}", *table.notes, f"Sources: {table.source}; {ggml}."]
        yield _Section(table.title, _PATH_COLUMNS, rows, notes)
    if graph := matrix.graph:
        rows = [
            (row.op, str(row.count), ", ".join(row.ggml_ops), row.ggml, row.numpy)
            for row in graph.rows
        ]
        title = f"{graph.file.name}: gradient with respect to {', '.join(graph.wrt)}"
        notes = [f"{_LEGEND} Source: {ggml}.", *_conclusions(graph)]
        yield _Section(title, _GRAPH_COLUMNS, rows, notes)


def _conclusions(graph: "GraphTable") -> Iterator[str]:
    lists = {
        "No gradient reaches": graph.unreached,
        "On the gradient's path, ggml lacks": [r.op for r in graph.rows if r.ggml == "MISSING"],
        "On the gradient's path, voiceclone lacks": [x for r in graph.rows for x in r.lacking],
        "For the forward pass alone, voiceclone lacks": graph.lacking_off_path,
    }
    yield from (f"{lead}: {', '.join(items)}." for lead, items in lists.items() if items)
    yield f"Verdict: {'' if graph.differentiable else 'not '}differentiable here."


def _plain(section: _Section) -> Iterator[str]:
    rows = [section.columns, *section.rows]
    widths = _column_widths(rows, stdout.width)
    cells = [list(map(_wrap, row, widths)) for row in rows]
    header, *body = (
        "\n".join(
            _GAP.join(map(str.ljust, line, widths)).rstrip()
            for line in zip_longest(*row, fillvalue="")
        )
        for row in cells
    )
    rule = _GAP.join("-" * width for width in widths)
    between_rows = "\n\n" if any("\n" in row for row in body) else "\n"

    yield "\n".join(_wrap(section.title, stdout.width))
    yield "\n".join([header, rule, between_rows.join(body)])
    yield from ("\n".join(_wrap(note, stdout.width)) for note in section.notes)


def _column_widths(rows: list[tuple[str, ...]], room: int) -> list[int]:
    """The widest columns give way until the table fits, but no word is ever cut."""
    columns = list(zip(*rows, strict=True))
    floors = [max(map(len, " ".join(column).split())) for column in columns]
    widths = [max(map(len, [*heading.split(), *cells])) for heading, *cells in columns]
    for _ in range(sum(widths) + len(_GAP) * (len(widths) - 1) - room):
        if roomy := [i for i, floor in enumerate(floors) if widths[i] > floor]:
            widths[max(roomy, key=widths.__getitem__)] -= 1
    return widths


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _markdown(section: _Section) -> Iterator[str]:
    def literal(text: str) -> str:
        """A graph's names are its author's text, not markup. Within a word, _ is harmless."""
        return re.sub(r"[\\`*\[\]<>|&~#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))

    rows = (section.columns, ("---",) * len(section.columns), *section.rows)
    yield f"### {literal(section.title)}"
    yield "\n".join(f"| {' | '.join(map(literal, row))} |" for row in rows)
    yield from map(literal, section.notes)
