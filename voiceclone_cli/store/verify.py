"""Comparing a model's files with the hashes that are known for them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import sha256_of
from voiceclone_cli.base.remedies import run_command, with_remedies
from voiceclone_cli.config.settings import Source
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.store.identify import identify
from voiceclone_cli.store.manifests import (
    is_folder,
    known_hashes,
    manifest_of,
    manifests,
    release_of,
)


@dataclass(frozen=True)
class FileCheck:
    path: Path
    status: Literal["verified", "no hash known", "wrong hash", "unusable"]
    sha256: str | None = None
    expected: str | None = None
    problem: str | None = None


def verify(path: Path, source: Source, known: Iterable[Source]) -> list[FileCheck]:
    """Check the model at `path`. The `known` sources help to tell what a bare path holds."""
    known = list(known)
    if source.kind is None and path.is_dir():
        kind, folder = identify(path)
        if alike := [other for other in known if other.kind == kind and is_folder(other)]:
            same = (s for s in alike if release_of(s).name == manifests()[kind].release_in(folder))
            path, source = folder, next(same, Source(kind=alike[0].kind))
    genuine = {other.sha256.lower() for other in known if other.sha256}
    releases = (release for each in manifests().values() for release in each.repos.values())
    genuine |= {sha for release in releases for sha in release.sha256.values()}
    return [_check(file, sha, genuine) for file, sha in _expected(path, source).items()]


def _expected(path: Path, source: Source) -> dict[Path, str | None]:
    if not path.is_dir():
        # With both `url` and `path`, the hash is the archive's and the file may be from inside.
        unpacked = source.url and source.path and not source.url.endswith(path.suffix or "/")
        return {path: None if unpacked else source.sha256}
    if not is_folder(source):
        return dict.fromkeys(sorted(file for file in path.iterdir() if file.is_file()))
    hashes = known_hashes(source)
    return {path / file: hashes.get(file) for file in manifest_of(source).files}


def _check(path: Path, expected: str | None, genuine: set[str]) -> FileCheck:
    try:
        found = sha256_of(require_model_file(path))
    except InputError as error:
        return FileCheck(path, "unusable", expected=expected, problem=str(error))
    if expected is None and found not in genuine:
        return FileCheck(path, "no hash known", found)
    if expected is None or found == expected.lower():
        return FileCheck(path, "verified", found, found)
    problem = with_remedies(
        f"{path} is not the published file: it is damaged, changed or of another version.",
        [run_command("models download --force NAME", to="replace it")],
    )
    return FileCheck(path, "wrong hash", found, expected, problem)
