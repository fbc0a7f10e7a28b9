"""The packages that only some options need."""

from importlib.util import find_spec

from voiceclone_cli.errors import VoicecloneError


def require_extra(extra: str, package: str, purpose: str) -> None:
    if find_spec(package) is None:
        raise VoicecloneError(
            f"{purpose} needs the package {package}. In your clone of voiceclone, run:"
            f' pip install ".[{extra}]"'
        )
