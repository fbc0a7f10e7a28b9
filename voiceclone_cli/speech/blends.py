"""Weighted blends of voices, written as `af_heart:60,me.bin:40`."""

import math
import os
import re
from collections.abc import Container, Sequence

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.voice import Voice

_BRACKETED_WEIGHT = re.compile(r"(.*)\(([^()]*)\)")


def ingredients(wanted: PathLike | None) -> list[tuple[PathLike | None, float]]:
    """Each voice that `wanted` names, with its weight. A file's own name is never taken apart."""
    if not isinstance(wanted, str) or os.path.isfile(wanted):
        return [(wanted, 1)]
    return [*_checked(wanted, [_weighted(part.strip()) for part in wanted.split(",")])]


def named_ingredients(wanted: str, names: Container[str]) -> list[tuple[str, float]]:
    """The same for a request, which may also write `af_heart(3)+me(2)`, as for Kokoro-FastAPI.

    One of the `names` is never taken apart, and no file is looked at.
    """
    if wanted in names:
        return [(wanted, 1)]
    mark, split = (",", _weighted) if "," in wanted or ":" in wanted else ("+", _bracketed)
    parts = [(p, None) if p in names else split(p) for p in map(str.strip, wanted.split(mark))]
    if mark == "+":  # there, a weight of 1 may be left out
        parts = [(name, 1 if weight is None else weight) for name, weight in parts]
    return _checked(wanted[:80], parts)


def _checked(wanted: str, parts: list[tuple[str, float | None]]) -> list[tuple[str, float]]:
    weights = [weight for _, weight in parts if weight is not None]
    if not all(name for name, _ in parts) or len(weights) not in (0, len(parts)):
        raise InputError(f"'{wanted}' is no blend. Give every voice a weight, or none: A:60,B:40.")
    if weights and not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
        raise InputError(f"The weights in '{wanted}' must be positive numbers, as in A:60,B:40.")
    return [(name, 1 if weight is None else weight) for name, weight in parts]


def blended(voices: Sequence[Voice], weights: Sequence[float]) -> Voice:
    """The weighted mean. A tensor that a voice lacks, such as an adapter's, counts as zero."""
    shares = [weight / sum(weights) for weight in weights]
    tensors = {
        name: np.sum([s * v[name] for s, v in zip(shares, voices, strict=True) if name in v], 0)
        for name in dict.fromkeys(name for voice in voices for name in voice)
    }
    return families()[voices[0].family].normalised(Voice(voices[0].family, tensors))


def _weighted(part: str) -> tuple[str, float | None]:
    name, colon, weight = part.rpartition(":")
    try:
        return (name, float(weight.removesuffix("%"))) if colon else (part, None)
    except ValueError:  # a drive's letter
        return part, None


def _bracketed(part: str) -> tuple[str, float | None]:
    found = _BRACKETED_WEIGHT.fullmatch(part)
    try:
        return (found[1].strip(), float(found[2])) if found else (part, None)
    except ValueError:
        return part, None
