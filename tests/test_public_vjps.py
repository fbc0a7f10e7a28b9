"""Every public `vjp` survives edits in place, and refuses a wrong shape."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args, get_type_hints

import numpy as np
import onnx
import onnx.parser
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceclone_cli import InputError, load_graph, load_vocoder
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.checks.gradcheck.components.nsf import BINS, HARMONICS, toy_vocoder

# Its pullbacks read inputs (Mul, Sin, Gather, Where) and outputs (Tanh, Exp). One output is a view
# of an input, one is a view of another output, and one is a weight.
GRAPH = """<ir_version: 9, opset_import: ["": 17]>
    g (float[t, 3] x, float[t, 3] z, float[3] gain, int64[2] rows, bool[3] mask)
    => (y, grown, turned, same, weight) <float[3] w = {1, 2, 3}> {
        product = Mul(x, z)
        wave = Sin(x)
        chosen = Where(mask, product, wave)
        scaled = Mul(chosen, gain)
        weighted = Mul(scaled, w)
        y = Tanh(weighted)
        picked = Gather(z, rows)
        grown = Exp(picked)
        turned = Transpose(grown)
        same = Identity(x)
        weight = Identity(w)
    }"""
FRAMES = 4


@dataclass
class Subject:
    """A model behind one interface: dicts of arrays in and out."""

    model: object
    inputs: Callable
    vjp: Callable


def of_vocoder(vocoder, inputs):
    def vjp(arrays):
        wav, pullback = vocoder.vjp(**arrays)
        return {"waveform": wav}, lambda grads: list(pullback(grads["waveform"]))

    return Subject(vocoder, inputs, vjp)


def of_nsf(has_sine):
    vocoder, _ = toy_vocoder(Draw(0), has_sine)

    def inputs(draw):
        random = {"phases": draw(HARMONICS), "noise": draw(FRAMES * vocoder.hop, HARMONICS)}
        features = {"mel": draw(FRAMES, BINS), "f0": draw.between(80, 200, FRAMES)}
        return features | ({} if has_sine else random)

    return of_vocoder(vocoder, inputs)


def of_graph(graph, method):
    def inputs(draw):
        floats = {"x": draw(FRAMES, 3), "z": draw(FRAMES, 3), "gain": draw(3)}
        return floats | {"rows": np.array([2, 1]), "mask": np.array([True, False, True])}

    def vjp(arrays):
        varying = [["gain"]] if method == "precompute_vjp" else []
        outputs, *_, pullback = getattr(graph, method)(arrays, *varying, ["x", "z"])
        return outputs, lambda grads: list(pullback(grads).values())

    return Subject(graph, inputs, vjp)


@pytest.fixture(scope="module")
def graph_file(tmp_path_factory):
    onnx.save(onnx.parser.parse_model(GRAPH), path := tmp_path_factory.mktemp("vjp") / "g.onnx")
    return path


@pytest.fixture(scope="module")
def subjects(tiny_model, graph_file):
    """In float64, the type of the arrays, so that no cast makes a copy by the way."""
    found = {"nsf-sine": of_nsf(True), "nsf-harmonic": of_nsf(False)}
    for suffix, optimize in {"": True, "-plain": False}.items():
        vocoder = load_vocoder(tiny_model, np.float64, 1, optimize)
        shape = (vocoder.latent_channels, FRAMES)
        found[f"supertonic{suffix}"] = of_vocoder(vocoder, lambda d, s=shape: {"latent": d(*s)})
        found[f"graph{suffix}"] = of_graph(load_graph(graph_file, np.float64, 1, optimize), "vjp")
    return found | {"precompute": of_graph(found["graph"].model, "precompute_vjp")}


def test_every_public_class_with_a_vjp_is_a_subject(subjects):
    from voiceclone_cli.graph.graph import Graph

    vocoders = get_args(get_type_hints(load_vocoder)["return"])
    public = {Graph, *(kind for kind in vocoders if hasattr(kind, "vjp"))}
    assert {type(subject.model) for subject in subjects.values()} == public


def scribble(arrays):
    for array in arrays:
        array[...] = ~array if array.dtype == bool else 1 - 2 * array


def wrong_shapes(shape):
    size, longer = int(np.prod(shape)), (shape[0] + 1, *shape[1:])
    candidates = [(), (1,), (size,), (2, size // 2), (1, *shape), (*shape, 1), longer, shape[::-1]]
    candidates += [(*shape[:axis], 1, *shape[axis + 1 :]) for axis in range(len(shape))]
    return st.sampled_from([each for each in candidates if each != shape])


def mentions(error, shape):
    return re.search(rf"[(\[]{', '.join(map(str, shape))},?[)\]]", str(error.value))


@pytest.mark.parametrize(
    "name",
    [
        "nsf-sine",
        "nsf-harmonic",
        "supertonic",
        "supertonic-plain",
        "graph",
        "graph-plain",
        "precompute",
    ],
)
@settings(max_examples=25)
@given(seed=st.integers(0, 999), data=st.data())
def test_a_vjp_is_safe(subjects, name, seed, data):
    subject, draw = subjects[name], Draw(seed, 1)
    outputs, pullback = subject.vjp(subject.inputs(Draw(seed)))
    outputs = {key: y.copy() for key, y in outputs.items()}
    cotangents = {key: draw(*y.shape) for key, y in outputs.items() if y.dtype.kind == "f"}
    expected = [gradient.copy() for gradient in pullback(cotangents)]
    assert all(gradient.any() for gradient in expected)

    edited, pullback = subject.vjp(inputs := subject.inputs(Draw(seed)))
    scribble([*inputs.values(), *edited.values()])
    for _ in range(2):
        passed = {key: grad.copy() for key, grad in cotangents.items()}
        np.testing.assert_equal(gradients := pullback(passed), expected)
        np.testing.assert_equal(passed, cotangents)
        scribble(gradients)
    np.testing.assert_equal(subject.vjp(inputs := subject.inputs(Draw(seed)))[0], outputs)

    key = data.draw(st.sampled_from(sorted(cotangents)))
    shape = data.draw(wrong_shapes(cotangents[key].shape))
    with pytest.raises(InputError, match=key) as error:
        pullback(cotangents | {key: np.ones(shape)})
    assert mentions(error, shape) and mentions(error, cotangents[key].shape)

    key = data.draw(st.sampled_from(sorted(inputs)))
    shape = data.draw(wrong_shapes(inputs[key].shape))
    if (key, shape) not in [("phases", ()), ("latent", (len(inputs[key]), 1))]:  # both are valid
        with pytest.raises(InputError, match=key) as error:
            subject.vjp(inputs | {key: np.ones(shape, inputs[key].dtype)})
        assert mentions(error, shape)
