"""Check that the README's install needs no compiler on any platform. Needs uv; installs nothing.

pip takes a package's newest release even where that has no wheel. So it is not enough that some
choice of wheels exists: the resolver must choose the same when it is allowed source archives.
"""

import subprocess
import sys
from itertools import product
from pathlib import Path

PYPROJECT = Path(__file__).parent.parent / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13")
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-pc-windows-msvc",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
)


def resolved(python: str, platform: str, *flags: str) -> set[str]:
    command = ["uv", "pip", "compile", str(PYPROJECT), "--extra", "kokoro", "--quiet"]
    command += ["--python-version", python, "--python-platform", platform]
    command += ["--no-header", "--no-annotate", *flags]
    return set(
        subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    )


def main() -> int:
    failed = False
    for python, platform in product(PYTHONS, PLATFORMS):
        built = resolved(python, platform) - resolved(python, platform, "--only-binary", ":all:")
        print(f"{python} {platform}: {'no wheel for ' + ', '.join(built) if built else 'wheels'}")
        failed |= bool(built)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
