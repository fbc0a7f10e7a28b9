"""`voiceclone models test`"""

import json
import shutil

import pytest

from tests.enrolling import shorten_recipe
from tests.nsf_support import toy_model
from voiceclone_cli.tts.supertonic import differentiable

pytestmark = pytest.mark.slow


def verdicts(run):
    return {name: check["passed"] for name, check in json.loads(run.out)["checks"].items()}


@pytest.fixture
def models_test(cli, tmp_path, tiny_model, monkeypatch):
    shorten_recipe(monkeypatch)
    folder = shutil.copytree(tiny_model, tmp_path / "private-name")
    (tmp_path / "quick.toml").write_text("[recipes.supertonic]\nsteps = 1")
    flags = ("--speaker-encoder", "spectral", "--config", "quick.toml")
    return lambda *more: cli("models", "test", folder, *flags, *more)


def test_random_weights_compute_rightly_but_do_not_speak(models_test):
    run = models_test()
    assert run.code == 1
    parity, gradient, speech, fit = run.out.splitlines()[:4]
    assert (parity.split()[:2], gradient.split()[:2]) == (["pass", "parity"], ["pass", "gradient"])
    assert speech.startswith("FAIL")
    assert "the audio is not speech" in speech
    assert "towards a preset that was left out" in fit


def test_a_broken_rewrite_is_reported_without_a_private_path(models_test, monkeypatch, tmp_path):
    def crash(graph):
        raise KeyError(str(tmp_path / "private-name"))

    monkeypatch.setattr(differentiable, "optimized_estimator", crash)
    run = models_test("--json")
    assert (verdicts(run)["parity"], verdicts(run)["gradient"]) == (False, True)
    assert "the plain path passes" in run.out
    assert "private" not in run.out
    assert "/" not in run.out


def test_a_vocoder_must_give_the_sample_back(cli, tmp_path):
    run = cli("models", "test", "source-filter", "--json")
    assert (run.code, verdicts(run)) == (0, {"round trip": True})
    run = cli("models", "test", toy_model(tmp_path), "--json")
    assert (run.code, verdicts(run)) == (1, {"parity": None, "gradient": True, "round trip": False})
