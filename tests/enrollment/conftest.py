import pytest

from voiceclone_cli.config.settings import load_config
from voiceclone_cli.enrollment.models import Models


@pytest.fixture(scope="module")
def kokoro(kokoro_folder, shared):
    """Real Kokoro with its presets, and no speaker encoder."""
    return Models(load_config(), "kokoro", "spectral", shared / "kokoro-voices")
