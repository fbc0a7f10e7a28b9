"""Paths and measures that many tests use."""

import os
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
SHARED = ROOT.parent / "shared"
# A file holds GELU's square root of 2 in float32, which errs by this. A fused GELU is exact.
ROOT_TWO_ERROR = 1.7e-8


def distance(value, expected):
    """Relative L2 error."""
    assert np.shape(value) == np.shape(expected)
    return np.linalg.norm(value - expected) / np.linalg.norm(expected)


def assert_pullback(function, x, gradient_of, tolerance=1e-6, step=1e-6):
    """Compare `gradient_of(cotangent)` with a central difference of `function` at `x`."""
    rng = np.random.default_rng(1)
    cotangent = rng.standard_normal(np.shape(function(x)))
    direction = rng.standard_normal(x.shape)
    change = function(x + step * direction) - function(x - step * direction)
    gradient = gradient_of(cotangent)
    assert gradient.shape == x.shape
    miss = np.vdot(gradient, direction) - np.vdot(cotangent, change) / (2 * step)
    assert abs(miss) <= tolerance * np.linalg.norm(gradient) + 1e-9


@contextmanager
def full_disk(room):
    """In this block, the system lets no file grow beyond `room` bytes."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def piped(path, content):
    """A named pipe at `path`, which gives `content` once."""
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
    return path
