from dataclasses import replace

import numpy as np
import pytest

from tests.support import assert_pullback, distance
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.formats.onnx import Node, read_onnx
from voiceclone_cli.graph.runtime import Session
from voiceclone_cli.vocoders.supertonic.onnx_weights import (
    build_supertonic_vocoder,
    load_supertonic_vocoder,
)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return build_tiny_supertonic(tmp_path_factory.mktemp("tiny")) / "onnx" / "vocoder.onnx"


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("twin", ["v2-small", "v3-small"])
def test_the_oracle_is_matched_slimmed_or_not(shared, twin, optimize):
    folder = shared / "oracles/supertonic" / twin
    golden = np.load(folder / "golden.npz")
    vocoder = load_supertonic_vocoder(folder, np.float64, optimize=optimize)
    wav, pullback = vocoder.vjp(golden["latent"][0])
    assert distance(wav, golden["wav"][0]) < 1e-6
    assert distance(pullback(golden["cotangent"][0])[0], golden["grad_latent"][0]) < 1e-6

    vocoder = load_supertonic_vocoder(folder, optimize=optimize)
    wav = vocoder(golden["latent"][0])
    assert wav.dtype == np.float32
    assert distance(wav, golden["wav"][0]) < 1e-4
    assert (vocoder.hop, vocoder.context_frames) == (3072, 20)


@pytest.mark.parametrize("frames", [1, 2, 40, 200])
def test_it_equals_onnxruntime(tiny, rng, frames):
    latent = rng.standard_normal((1, 144, frames), np.float32)
    expected = Session.open(tiny, 1)({"latent": latent})["wav_tts"][0]
    assert distance(load_supertonic_vocoder(tiny)(latent[0]), expected) < 1e-5


def test_the_pullback_belongs_to_the_forward_pass(tiny, rng):
    vocoder, latent = load_supertonic_vocoder(tiny, np.float64), rng.standard_normal((144, 3))
    assert_pullback(vocoder, latent, lambda grad: vocoder.vjp(latent)[1](grad)[0], step=1e-8)


def test_another_padding_is_refused_not_misread(tiny):
    file = read_onnx(tiny)
    nodes = [replace(n, attributes={"mode": "reflect"}) if n.op == "Pad" else n for n in file.nodes]
    with pytest.raises(InputError, match=r"vocoder\.onnx is not a Supertonic vocoder.*not causal"):
        build_supertonic_vocoder(replace(file, nodes=nodes))


def test_identities_between_all_nodes_are_looked_through(tiny, rng):
    file, nodes = read_onnx(tiny), []
    for node in file.nodes:
        nodes.append(replace(node, outputs=(inner := f"{node.outputs[0]} as made",)))
        nodes.append(Node("Identity", "", (inner,), node.outputs, {}))
    latent = rng.standard_normal((144, 2))
    padded_out = build_supertonic_vocoder(replace(file, nodes=nodes))
    np.testing.assert_array_equal(padded_out(latent), build_supertonic_vocoder(file)(latent))


def test_padding_that_looks_ahead_is_refused(tiny):
    file = read_onnx(tiny)
    widths = {node.inputs[1] for node in file.nodes if node.op == "Pad"}
    mirrored = {name: np.roll(file.initializers[name], 3) for name in widths}
    with pytest.raises(InputError, match="not causal"):
        build_supertonic_vocoder(replace(file, initializers=file.initializers | mirrored))


def test_a_transposed_latent_is_refused(tiny):
    with pytest.raises(InputError, match=r"\[144, frames\], not \[5, 144\]"):
        load_supertonic_vocoder(tiny)(np.zeros((5, 144)))
