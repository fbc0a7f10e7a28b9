"""The packages that only some options need."""

from importlib.util import find_spec

from voiceclone_cli.base.errors import VoicecloneError


def require_extra(
    extra: str, package: str, purpose: str, error: type[VoicecloneError] = VoicecloneError
) -> None:
    """Raise `error`, with the command that installs `extra`, if `package` is missing."""
    if find_spec(package) is None:
        raise error(
            f'{purpose} needs the package {package}. In a clone, run: pip install ".[{extra}]"\n'
            f"Elsewhere: pip install {' '.join(_requirements(extra)) or package}"
        )


def _requirements(extra: str) -> list[str]:
    """By name, for those who installed from a wheel or a git URL."""
    from importlib.metadata import requires

    lines = (line.replace("'", '"').partition(";") for line in requires("voiceclone-cli") or [])
    return [f'"{wanted.strip()}"' for wanted, _, marker in lines if f'extra == "{extra}"' in marker]
