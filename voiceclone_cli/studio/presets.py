"""Presets as the page names them. Their makers' names are codes, such as af_heart and M1."""

import re
from typing import NamedTuple

from voiceclone_cli.store.manifests import manifests

_CODE = re.compile(r"(?:[a-z](?=._))?([fm])_?(\w+)", re.IGNORECASE)  # [language], sex, name
_SEXES = {"f": "Female", "m": "Male"}


class Shown(NamedTuple):
    title: str
    sex: str | None = None  # where the title does not say it


def shown_as(name: str) -> Shown:
    """Any name but a maker's preset's stays as it is."""
    is_preset = any(name in manifest.presets for manifest in manifests().values())
    if not (is_preset and (code := _CODE.fullmatch(name))):
        return Shown(name)
    sex, own = _SEXES[code[1].lower()], code[2]
    return Shown(f"{sex} {own}") if own.isdigit() else Shown(own.title(), sex)
