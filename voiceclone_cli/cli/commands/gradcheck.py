"""`voiceclone gradcheck`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from voiceclone_cli.cli.console import call, print_error, print_json, print_result, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Threads

if TYPE_CHECKING:
    from voiceclone_cli.api.gradcheck import GradcheckReport
    from voiceclone_cli.checks.gradcheck.differences import Finding

_ROW = "{:<16} {:>5} {:>7} {:>7} {:>7}  {:<24} {}"


def gradcheck(
    component: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="What to check; repeatable. Default: everything."),
    ] = None,
    list_: Annotated[bool, typer.Option("--list", help="Describe the components.")] = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="M", help="Check this model's, vocoder's or encoder's real weights."),
    ] = None,
    onnx: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Check this ONNX graph, forward and backward."),
    ] = None,
    wrt: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Its input or inner tensor; repeatable. Default: each input."
        ),
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An .npz of real inputs for the graph.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Chooses the weights and test points.")
    ] = None,
    step: Annotated[
        float | None, typer.Option(metavar="H", help="Replaces every component's own step.")
    ] = None,
    atol: Annotated[float | None, typer.Option(metavar="X", help="Absolute tolerance.")] = None,
    rtol: Annotated[float | None, typer.Option(metavar="X", help="Relative tolerance.")] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write each component's arrays there, to test a port."),
    ] = None,
    export_format: Annotated[
        Literal["npz", "gguf"], typer.Option(help="The export's file type.")
    ] = "npz",
    layers: Annotated[
        bool, typer.Option("--layers", help="Also export each vocoder layer's output and gradient.")
    ] = False,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Check gradients against central differences, in float64.

    Needs no model file. Exits with 1 if a check fails.

    \b
    Example:
      voiceclone gradcheck --component convnext
      voiceclone gradcheck --model kokoro
      voiceclone gradcheck --onnx encoder.onnx --wrt features
      voiceclone gradcheck --export oracle --export-format gguf --layers
    """
    from voiceclone_cli.api import gradcheck as api

    if list_:
        listed = api.list_components(model, config=config)
        lines = (f"{name:<16}  {description}" for name, description in listed.items())
        print_result(listed, json, "\n".join(lines))
        return
    report = call(api.gradcheck, locals(), components=component or (), wrt=wrt or ())
    if json:
        print_json(report)
    else:
        _print_report(report)
    for verdict in report.components:
        if not verdict.passed:
            print_error(f"{verdict.component}, {_explained(verdict.worst)}")
    for fault in report.faults:
        name = f"'{fault.node}'" if fault.node else f"which makes '{fault.output}'"
        print_error(
            f"The first node at fault in the {fault.direction} pass is {fault.op} {name}"
            f" (node {fault.index}). {fault.detail}"
        )
    if onnx and not report.passed and not report.faults:
        print_error(
            "Every node is right alone, so the graph amplifies rounding or jumps at this point."
            " Try real --inputs, another --seed, or a later --wrt."
        )
    if not report.passed:
        raise typer.Exit(1)


def _print_report(report: "GradcheckReport") -> None:
    if report.inputs:
        shapes = ", ".join(f"{name} {shape}" for name, shape in report.inputs.items())
        stdout.print(f"Inputs: {shapes}\n")
    if report.parity:
        label = "output" if report.inputs else "network"
        stdout.print(f"{label:<20} {'against ' + report.reference:>22} {'limit':>7}  verdict")
        for each in report.parity:
            figures = f"{each.error:>22.1e} {each.limit:>7.0e}"
            stdout.print(f"{each.name:<20} {figures}  {_verdict(each.passed)}")
        stdout.print()
    stdout.print(
        _ROW.format("component", "count", "step", "max abs", "max rel", "worst", "verdict")
    )
    for row in report.components:
        errors = (f"{error:.1e}" for error in (row.max_absolute, row.max_relative))
        step = f"{row.step:.2e}".replace(".00e", "e")
        worst = f"{row.worst.case} {row.worst.worst}"
        stdout.print(
            _ROW.format(row.component, row.count, step, *errors, worst, _verdict(row.passed))
        )
    passes = [each.passed for each in report.parity] + [row.passed for row in report.components]
    stdout.print(
        f"\n{sum(passes)} of {len(passes)} passed. Seed {report.seed}, float64,"
        f" tolerance {report.atol:g} + {report.rtol:g} |numeric|."
    )
    if report.exported:
        first = report.exported[0]
        stdout.print(f"Exported to {first.parent}, one {first.suffix} for each component.")


def _verdict(passed: bool) -> str:
    return "PASS" if passed else "FAIL"


def _explained(finding: "Finding") -> str:
    hint = " The numeric slope depends on the step: try another." if finding.depends_on_step else ""
    return f"case {finding.case}, {finding}.{hint}"
