"""One file of a model, without downloading the rest."""

from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.settings import Config, Source
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.store.identify import identify


def model_file(model: PathLike, name: str, config: Config) -> Path:
    """The file `name`, as the hub lays them out, of a model in the config or in a folder."""
    source = config.models.get(str(model), Source())
    if source.repo and not source.path:
        label = f"{model}'s {name}"
        single = Source(repo=source.repo, revision=source.revision, file=name)
        return require_model_file(Path(str(locate(label, {label: single}).path)))
    path = Path(str(locate(model, config.models).path))
    _, folder = identify(path.parent if path.is_file() else path)
    if not (folder / name).exists():
        raise InputError(f"{folder} has no {name}. Download it into that folder.")
    return require_model_file(folder / name)
