from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest

from tests.support import ROOT_TWO_ERROR, distance
from voiceclone_cli.graph.graph import load_graph
from voiceclone_cli.graph.program import Step
from voiceclone_cli.ops.fused import panel_layers
from voiceclone_cli.ops.fused.convnext import FusedConvNext
from voiceclone_cli.ops.fused.panels import PANEL, as_rows
from voiceclone_cli.tts.supertonic import optimize
from voiceclone_cli.tts.supertonic.flow import Estimator, euler, sample
from voiceclone_cli.tts.supertonic.optimize import (
    optimized_estimator,
    with_halves_apart,
    with_one_trunk,
)

CONDITIONS = ["text_emb", "style_ttl"]


@pytest.fixture
def twin(shared):
    def load(version, optimize=True):
        folder = shared / f"oracles/supertonic/v{version}-small"
        golden = np.load(folder / "golden.npz")
        inputs = [golden[name].astype(float) for name in ("noise", *CONDITIONS)]
        return load_graph(folder / "onnx/vector_estimator.onnx", float, optimize=optimize), *inputs

    return load


def plainly(graph, noise, text_emb, style, steps):
    return sample(graph, noise, {"text_emb": text_emb, "style_ttl": style}, steps)


def flow_of(estimator):
    def flow(noise, text_emb, style, steps):
        return euler(estimator, noise, {"text_emb": text_emb, "style_ttl": style}, steps)

    return flow


def doubled_by_tile(steps):
    def tile(x):
        return np.concatenate([x, x]), lambda grad: grad[:1] + grad[1:]

    doubling = [
        name for name, step in steps.items() if step.op == "Concat" and len({*step.inputs}) == 1
    ]
    assert doubling
    return steps | {name: Step("Tile", steps[name].inputs[:1], tile, (0,)) for name in doubling}


@pytest.mark.parametrize("layout", [dict, doubled_by_tile])
def test_guidance_repeats_no_work(twin, layout, monkeypatch):
    estimator, *inputs = twin(3)
    estimator, block, batches = estimator.rewritten(layout), FusedConvNext.__call__, []
    unpadded = estimator.unmasked(["latent_mask", "text_mask"], "noisy_latent")

    def counted(self, x):
        batches.append(len(x))
        return block(self, x)

    monkeypatch.setattr(FusedConvNext, "__call__", counted)

    def work_of(run):
        batches.clear()
        return run(*inputs, 1), sum(batches)

    expected, whole = work_of(partial(plainly, unpadded))
    with_trunk, less = work_of(partial(plainly, unpadded.rewritten(with_one_trunk)))
    cached = flow_of(optimized_estimator(estimator))
    cached(*inputs, 1)
    (again, _), least = work_of(cached)
    assert distance(with_trunk, expected) < 1e-12
    assert distance(again, expected) < 1e-12
    assert 0 < least < whole / 2 < less < whole


@pytest.mark.parametrize("rewrite", [with_one_trunk, with_halves_apart])
def test_an_estimator_without_guidance_is_left_alone(twin, rewrite):
    def check(steps):
        assert rewrite(steps) == steps
        return steps

    twin(2)[0].rewritten(check)


def test_a_trunk_whose_halves_differ_is_not_shared(twin):
    def check(steps):
        assert with_one_trunk(steps) != steps
        unlike = {
            name: replace(step, inputs=(step.inputs[0], "another latent"))
            for name, step in steps.items()
            if step.inputs == ("noisy_latent", "noisy_latent")
        }
        assert with_one_trunk(steps | unlike) == steps | unlike
        return steps

    twin(3)[0].rewritten(check)


@pytest.mark.parametrize("version", [2, 3])
def test_a_cached_prefix_serves_only_its_own_prompt(twin, version, monkeypatch):
    monkeypatch.setattr(optimize, "_CACHED_PREFIXES", 3)
    estimator, noise, text_emb, style = twin(version)
    cached = flow_of(caching := optimized_estimator(estimator))
    for inputs in [
        (noise, text_emb, style, 2),
        (noise, -text_emb, style[:, ::-1], 2),
        (noise, text_emb[..., :-3], style, 2),
        (noise, text_emb, style, 1),
        (-noise, text_emb, style, 2),
        (noise[..., :-1], text_emb, style, 2),
        (noise, text_emb, style, 2),
    ]:
        assert distance(cached(*inputs)[0], plainly(estimator, *inputs)) < 1e-12
    assert len(caching._prefixes) == 3


@pytest.mark.parametrize(("version", "steps"), [(2, 2), (3, 1), (3, 3)])
def test_the_optimised_flow_equals_the_plain_one(twin, version, steps, rng):
    graph, *inputs = twin(version, optimize=False)
    expected, pull_expected = flow_of(Estimator(graph))(*inputs, steps)
    latent, pullback = flow_of(optimized_estimator(twin(version)[0]))(*inputs, steps)
    d_latent = rng.standard_normal(latent.shape)
    grads, expected_grads = pullback(d_latent), pull_expected(d_latent)
    assert distance(latent, expected) < ROOT_TWO_ERROR
    for name in CONDITIONS:
        assert distance(grads[name], expected_grads[name]) < ROOT_TWO_ERROR


@pytest.mark.parametrize("version", [2, 3])
def test_panels_change_no_result(twin, version, rng, monkeypatch):
    estimator, *inputs = twin(version)
    d_latent = rng.standard_normal(inputs[0].shape)

    def results():
        latent, pullback = flow_of(optimized_estimator(estimator))(*inputs, 2)
        return [latent, *pullback(d_latent).values()]

    def fits(layer):
        return not any(size % PANEL for size in layer.weight.shape)

    expected = results()
    monkeypatch.setattr(panel_layers, "_gains", fits)
    with patch.object(panel_layers, "as_rows", side_effect=as_rows) as unpacked:
        assert max(map(distance, results(), expected)) < 1e-12
    assert unpacked.called
