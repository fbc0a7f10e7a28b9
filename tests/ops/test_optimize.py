"""Each optimised model is held to its plain one, and each switch really chooses between them."""

import sys
from contextlib import contextmanager
from importlib import import_module

import numpy as np
import pytest

from tests.models import opened
from tests.nsf_support import toy_input, toy_model
from tests.support import ROOT_TWO_ERROR, distance
from voiceclone_cli import load_graph, load_vocoder
from voiceclone_cli.ops.activations import tanh
from voiceclone_cli.ops.compose import no_grad, sequential
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.presets import read_presets


@contextmanager
def modules_run():
    names, earlier = set(), sys.getprofile()
    sys.setprofile(lambda frame, *_: names.add(frame.f_globals.get("__name__")))
    try:
        yield names
    finally:
        sys.setprofile(earlier)


def assert_same_by_other_means(run, *tricks, tolerance=1e-10):
    """`run(optimize)` gives arrays. `tricks` are modules that only the optimised path may use."""
    # Importing a module runs it too, so that is done first.
    names = {import_module(f"voiceclone_cli.{trick}").__name__ for trick in tricks}
    with modules_run() as plain_modules:
        expected = run(False)
    with modules_run() as modules:
        results = run(True)
    assert names <= modules - plain_modules
    assert max(map(distance, results, expected)) < tolerance


def cotangent(like):
    return np.random.default_rng(0).standard_normal(like.shape)


@pytest.mark.parametrize("harmonic", [False, True])
def test_nsf_hifigan(tmp_path, harmonic):
    path, inputs = toy_model(tmp_path, harmonic=harmonic, kernels=[3, 7]), toy_input(40)

    def run(optimize):
        vocoder = load_vocoder(path, np.float64, 1, optimize=optimize)
        wav, pullback = vocoder.vjp(*inputs)
        return wav, *pullback(cotangent(wav)), np.concatenate([*vocoder.stream(*inputs, 20)])

    assert_same_by_other_means(run, "ops.conv.winograd", "ops.conv.im2col", "ops.fused.lanes")


def test_supertonics_vocoder(tiny_model, rng):
    latent = rng.standard_normal((144, 120))

    def run(optimize):
        vocoder = load_vocoder(tiny_model, np.float64, 1, optimize=optimize)
        wav, pullback = vocoder.vjp(latent)
        return wav, *pullback(cotangent(wav)), vocoder(latent)

    assert_same_by_other_means(run, "ops.conv.fast", "ops.fused.convnext")


def test_a_graph(tiny_model, rng):
    inputs = {"latent": rng.standard_normal((1, 144, 120))}

    def run(optimize):
        graph = load_graph(tiny_model / "onnx/vocoder.onnx", np.float64, 1, optimize=optimize)
        outputs, pullback = graph.vjp(inputs, ["latent"])
        return outputs["wav_tts"], pullback({"wav_tts": cotangent(outputs["wav_tts"])})["latent"]

    tricks = ("ops.conv.fast", "graph.passes.fusion", "ops.fused.convnext")
    assert_same_by_other_means(run, *tricks, tolerance=ROOT_TWO_ERROR)


def test_the_configs_switch_reaches_the_voice_model(tiny_model, tmp_path):
    def run(optimize):
        (tmp_path / "c.toml").write_text(f"optimize = {str(optimize).lower()}")
        model = opened(tiny_model, tmp_path / "c.toml")
        networks = model.differentiable(np.float64)
        wav, pullback = networks.synthesize(Chunk("Hello.", ""), read_presets(model)["F1"])
        return wav, pullback(cotangent(wav))

    assert_same_by_other_means(run, "tts.supertonic.optimize", "ops.fused.convnext")


def test_a_pass_that_kept_nothing_gives_no_gradient():
    with no_grad():
        y, pullback = sequential(np.ones(3), [tanh])
    with pytest.raises(RuntimeError, match="no_grad"):
        pullback(y)
