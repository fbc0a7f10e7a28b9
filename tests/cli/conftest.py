import shutil

import pytest

from tests.enrolling import QUICK, shorten_recipe
from tests.support import SAMPLES


@pytest.fixture
def enroll(cli, tmp_path, tiny_model, monkeypatch):
    shorten_recipe(monkeypatch)
    shutil.copy(SAMPLES / "ref.wav", tmp_path)
    (tmp_path / "quick.toml").write_text(QUICK.format(model=tiny_model))
    return lambda *more, ref="ref.wav": cli("enroll", ref, "--config", "quick.toml", *more)
