"""`voiceclone serve`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.cli.console import call, print_result
from voiceclone_cli.cli.options import ConfigFile, Json, SpeechModel, Threads


def serve(
    voices: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder of voice files, beside the presets."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a key.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")
    ] = 8880,
    api_key: Annotated[
        str | None,
        typer.Option(metavar="K", envvar="VOICECLONE_API_KEY", help="Speak only for this key."),
    ] = None,
    no_api_key: Annotated[
        bool, typer.Option("--no-api-key", help="Let other machines in without a key.")
    ] = False,
    default_voice: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The voice for OpenAI's names, such as alloy."),
    ] = None,
    lexicon: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Lines of `word = respelling` or `word = /phonemes/`."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="O", help="Let this site's pages in, as http://localhost:3000."),
    ] = None,
    allow_enroll: Annotated[
        bool, typer.Option("--allow-enroll", help="Let clients make voices in the folder.")
    ] = False,
    model: SpeechModel = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Serve voices through OpenAI's speech API. A voice is named after its file.

    \b
    Example:
      voiceclone serve --voices ~/voices
    """
    for package in ("starlette", "uvicorn"):
        require_extra("serve", package, "`serve`")
    from voiceclone_cli.server.run import open_server

    server = call(open_server, locals())
    summary = f"Serving {len(server.voices)} voice(s) at {server.url}. Ctrl-C stops."
    print_result({"url": server.url, "voices": server.voices}, json, summary)
    sys.stdout.flush()
    server.run()
