"""`voiceclone models`"""

from typing import TYPE_CHECKING, Annotated

import typer

from voiceclone_cli.cli.console import call, print_error, print_json, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Presets, SpeakerEncoder, Threads

if TYPE_CHECKING:
    from voiceclone_cli.api.models import ModelEntry

models = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@models.callback()
def _group() -> None:
    """List, download, verify and try models and speaker encoders.

    \b
    Example:
      voiceclone models list
      voiceclone models download kokoro
    """


@models.command("list")
def list_(config: ConfigFile = None, json: Json = False) -> None:
    """Show what is installed, where, and under which licence.

    \b
    Example:
      voiceclone models list --json
    """
    from voiceclone_cli.api.models import list_models

    _print_entries(list_models(config=config), json)


@models.command()
def download(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="As in `models list`.")],
    force: Annotated[bool, typer.Option("--force", help="Replace what is installed.")] = False,
    config: ConfigFile = None,
    json: Json = False,
) -> None:
    """State each model's licence, then fetch it.

    \b
    Example:
      voiceclone models download kokoro campplus
    """
    from voiceclone_cli.api.models import download_models

    _print_entries(call(download_models, locals()), json)


@models.command()
def check(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME_OR_PATH]...", help="Default: all that is installed."),
    ] = None,
    config: ConfigFile = None,
    json: Json = False,
) -> None:
    """Compare files with their published SHA-256.

    Exits with 1 if one differs or is missing.

    \b
    Example:
      voiceclone models check kokoro
    """
    from voiceclone_cli.api.models import check_models

    checks = check_models(names or (), config=config)
    if json:
        print_json(checks)
    elif not checks:
        stdout.print("No model is installed, so nothing was checked.")
    else:
        for model in checks:
            built_in = model.passed and not model.files
            stdout.print(f"{model.name}: built in, no files" if built_in else model.name)
            for file in model.files:
                stdout.print(f"  {file.status:<13}  {file.path}")
    problems = [problem for model in checks for problem in model.problems]
    for problem in problems:
        print_error(problem)
    if problems:
        raise typer.Exit(1)


@models.command("test")
def try_(
    name: Annotated[str, typer.Argument(metavar="NAME_OR_PATH", help="As in `models list`.")],
    speaker_encoder: SpeakerEncoder = None,
    presets: Presets = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Try a model's weights for a few minutes, and give a verdict on each check.

    Exits with 1 if one fails. The JSON holds no audio or path, and suits a bug report.

    \b
    Example:
      voiceclone models test supertonic-3
    """
    from voiceclone_cli.api.model_test import try_model

    result = call(try_model, locals(), model=name)
    if json:
        print_json(result)
    else:
        for label, verdict in result.checks.items():
            word = {True: "pass", False: "FAIL", None: "skip"}[verdict.passed]
            stdout.print(f"{word}  {label:<10}  {verdict.summary}")
        advice = "failed. Run `voiceclone models check`; if that passes, report this with --json."
        stdout.print(f"{name} {'passed.' if result.passed else advice}")
    if not result.passed:
        raise typer.Exit(1)


def _print_entries(entries: "list[ModelEntry]", json: bool) -> None:
    from voiceclone_cli.base.names import some_of

    if json:
        print_json(entries)
        return
    # Plain columns: a drawn table would fold the paths, which people copy.
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        licence = entry.licence or "licence not stated"
        stdout.print(
            f"{entry.name:<{width}}  {entry.kind or '':<10}  {entry.status:<13}  {licence}"
        )
        if entry.path:
            stdout.print(f"{'':<{width}}  {entry.path}")
        if entry.missing_presets:
            stdout.print(f"{'':<{width}}  missing presets: {some_of(entry.missing_presets)}")
