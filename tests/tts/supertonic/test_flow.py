from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest

from tests.support import distance
from voiceclone_cli.graph.graph import load_graph
from voiceclone_cli.graph.program import Step
from voiceclone_cli.ops.fused import panel_layers
from voiceclone_cli.ops.fused.convnext import ConvNext
from voiceclone_cli.ops.fused.panels import PANEL, as_rows
from voiceclone_cli.tts.supertonic import flow
from voiceclone_cli.tts.supertonic.guidance import with_halves_apart, with_one_trunk
from voiceclone_cli.tts.supertonic.synthesis import flow_inputs, step_inputs

CONDITIONS = ["text_emb", "style_ttl"]


@pytest.fixture
def twin(shared):
    def load(version):
        folder = shared / f"oracles/supertonic/v{version}-small"
        golden = np.load(folder / "golden.npz")
        inputs = [golden[name].astype(float) for name in ("noise", *CONDITIONS)]
        return load_graph(folder / "onnx/vector_estimator.onnx", float), *inputs

    return load


def plainly(estimator, latent, text_emb, style, steps):
    fixed = flow_inputs(latent, np.ones_like(text_emb[:, :1]), steps)
    fixed |= {"text_emb": text_emb, "style_ttl": style}
    for step in range(steps):
        latent = estimator(fixed | step_inputs(latent, step))["denoised_latent"]
    return latent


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
    estimator, block, batches = estimator.rewritten(layout), ConvNext.__call__, []
    unpadded = flow.for_one_text(estimator)

    def counted(self, x):
        batches.append(len(x))
        return block(self, x)

    monkeypatch.setattr(ConvNext, "__call__", counted)

    def work_of(run):
        batches.clear()
        return run(*inputs, 1), sum(batches)

    expected, whole = work_of(partial(plainly, unpadded))
    with_trunk, less = work_of(partial(plainly, unpadded.rewritten(with_one_trunk)))
    remembering = flow.Flow(flow.for_one_text(estimator))
    remembering(*inputs, 1)
    (again, _), least = work_of(remembering)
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
def test_a_remembered_start_serves_only_its_own_prompt(twin, version, monkeypatch):
    monkeypatch.setattr(flow, "_REMEMBERED", 3)
    estimator, noise, text_emb, style = twin(version)
    remembering = flow.Flow(flow.for_one_text(estimator))
    for inputs in [
        (noise, text_emb, style, 2),
        (noise, -text_emb, style[:, ::-1], 2),
        (noise, text_emb[..., :-3], style, 2),
        (noise, text_emb, style, 1),
        (-noise, text_emb, style, 2),
        (noise[..., :-1], text_emb, style, 2),
        (noise, text_emb, style, 2),
    ]:
        assert distance(remembering(*inputs)[0], plainly(estimator, *inputs)) < 1e-12
    assert len(remembering._starts) == 3


@pytest.mark.parametrize("steps", [1, 3])
def test_the_first_steps_shortcut_keeps_the_gradients(twin, steps, rng):
    estimator, *inputs = twin(3)
    flowing, d_latent = (
        flow.Flow(flow.for_one_text(estimator)),
        rng.standard_normal(inputs[0].shape),
    )
    expected = flowing.resume(*inputs, 0, steps)[1](d_latent)
    grads = flowing(*inputs, steps)[1](d_latent)
    for name in CONDITIONS:
        assert distance(grads[name], expected[name]) < 1e-12


@pytest.mark.parametrize("version", [2, 3])
def test_panels_change_no_result(twin, version, rng, monkeypatch):
    estimator, *inputs = twin(version)
    d_latent = rng.standard_normal(inputs[0].shape)

    def results():
        latent, pullback = flow.Flow(flow.for_one_text(estimator))(*inputs, 2)
        return [latent, *pullback(d_latent).values()]

    def fits(layer):
        return not any(size % PANEL for size in layer.weight.shape)

    expected = results()
    monkeypatch.setattr(panel_layers, "_gains", fits)
    with patch.object(panel_layers, "as_rows", side_effect=as_rows) as unpacked:
        assert max(map(distance, results(), expected)) < 1e-12
    assert unpacked.called
