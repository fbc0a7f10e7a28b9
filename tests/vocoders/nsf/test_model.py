import json

import numpy as np
import pytest

from tests.nsf_support import toy_input, toy_model
from tests.support import assert_pullback, distance
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.vocoders.loading import load_vocoder
from voiceclone_cli.vocoders.nsf import refine
from voiceclone_cli.vocoders.nsf.assembly import fold_weight_norm, same_conv
from voiceclone_cli.vocoders.nsf.source import SineSource

SINE = SineSource(hop=64, rate=5512.5)


@pytest.fixture
def oracles(shared):
    return shared / "oracles" / "nsf-hifigan"


def without_randomness(case):
    if "noise" not in case:
        return {}
    return {"phases": np.zeros(9), "noise": np.zeros(case["noise"].shape)}


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("kind", ["mini", "nsf"])
def test_waveform_and_gradients_match_upstream(oracles, kind, optimize):
    case = np.load(oracles / kind / "case.npz")
    inputs, fixed = (case["mel"], case["f0"]), without_randomness(case)
    vocoder = load_vocoder(oracles / kind, np.float64, optimize=optimize)
    wav, pullback = vocoder.vjp(*inputs, **fixed)
    d_mel, d_f0 = pullback(case["cotangent"])
    assert distance(wav, case["wav64"]) < 1e-6
    assert distance(d_mel, case["dmel64"]) < 1e-6
    assert distance(d_f0, case["df064"]) < 1e-6

    single = load_vocoder(oracles / kind, optimize=optimize)(*inputs, **fixed)
    assert single.dtype == np.float32
    assert np.abs(single - case["wav"]).max() < 1e-4


def test_the_older_source_takes_its_phases_and_noise(oracles):
    case = np.load(oracles / "nsf" / "case.npz")
    vocoder = load_vocoder(oracles / "nsf")
    wav = vocoder(case["mel"], case["f0"], phases=case["phase0"], noise=case["noise"])
    assert np.abs(wav - case["wav_noisy"]).max() < 1e-4


def test_every_variant_and_the_shortest_inputs_match_upstream(oracles):
    case = np.load(oracles / "mini" / "case.npz")
    variants = [oracles / "mini" / "model.oudep", *(oracles / "mini" / "variants").iterdir()]
    assert len(variants) == 5
    for path in variants:
        vocoder = load_vocoder(path)
        for frames, name in ((96, "wav"), (3, "wav_3frames"), (1, "wav_1frame")):
            wav = vocoder(case["mel"][:frames], case["f0"][:frames])
            assert np.abs(wav - case[name]).max() < 1e-4


@pytest.mark.parametrize("harmonic", [False, True])
def test_pullbacks_match_central_differences(tmp_path, harmonic):
    vocoder = load_vocoder(toy_model(tmp_path, harmonic=harmonic), np.float64)
    mel, f0 = toy_input(4)
    mel, f0 = mel.astype(np.float64), np.where(f0 > 0, f0, -50)  # a step must not change voicing
    _, pullback = vocoder.vjp(mel, f0)
    assert_pullback(lambda x: vocoder(x, f0), mel, lambda grad: pullback(grad)[0], step=1e-7)
    assert_pullback(lambda x: vocoder(mel, x), f0, lambda grad: pullback(grad)[1])


def test_a_stretch_of_the_sine_depends_on_earlier_frames():
    f0, frames = toy_input(12)[1], slice(7, 10)
    assert_pullback(lambda x: SINE(x, frames)[0], f0, SINE(f0, frames)[1])


@pytest.mark.parametrize("random_part", ["source", "generator"])
def test_a_seed_fixes_what_is_random(tmp_path, random_part):
    path = toy_model(tmp_path, harmonic=random_part == "source")
    if random_part == "generator":
        (tmp_path / "config.json").write_text(json.dumps({"noise_sigma": 0.01}))
    vocoder, inputs = load_vocoder(path), toy_input(40)
    wav = vocoder(*inputs, seed=1)
    np.testing.assert_allclose(np.concatenate([*vocoder.stream(*inputs, 9, 1)]), wav, atol=1e-5)
    assert np.abs(vocoder(*inputs, seed=2) - wav).max() > 1e-3


def test_inputs_that_do_not_fit_are_refused(tmp_path):
    vocoder, (mel, f0) = load_vocoder(toy_model(tmp_path)), toy_input(4)
    for inputs in ((mel.T, f0), (mel, f0[1:]), (mel[:0], f0[:0]), (mel, f0 * np.nan)):
        with pytest.raises(InputError):
            vocoder(*inputs)


def test_weight_norm():
    direction = np.array([[[3.0, 4.0]], [[0.0, 5.0]]])
    weight = fold_weight_norm(np.array([10.0, 20.0]).reshape(2, 1, 1), direction)
    assert weight.tolist() == [[[6, 8]], [[0, 20]]]


@pytest.mark.parametrize(
    ("f0", "hertz", "tolerance"), [(np.full(86, 220), 220, 2), (np.linspace(220, 440, 86), 330, 25)]
)
def test_the_sine_has_the_pitch_of_f0(f0, hertz, tolerance):
    sine = SINE(f0)[0][:, 0]
    crossings = np.count_nonzero(np.diff(sine > 0))
    assert len(sine) == 86 * 64
    assert np.abs(sine).max() <= 1
    assert crossings / 2 / (len(sine) / SINE.rate) == pytest.approx(hertz, abs=tolerance)


def test_no_f0_gives_no_source():
    assert not SINE(np.zeros(86))[0].any()


def test_the_sine_does_not_drift_in_ten_minutes():
    frames = 51_680
    sine = SINE(np.full(frames, 440.0), slice(frames - 1, frames))[0][:, 0]
    samples = np.arange(64 * (frames - 1), 64 * frames) + 1
    np.testing.assert_allclose(sine, np.sin(2 * np.pi * (samples * 880 % 11025) / 11025), atol=1e-6)


def test_padding():
    convs = [same_conv(np.ones((1, 1, k)), np.ones(1), d) for k, d in ((3, 1), (7, 3), (11, 5))]
    assert [conv.padding for conv in convs] == [[[1, 1]], [[9, 9]], [[25, 25]]]


def test_the_refining_gradient_is_exact_across_chunks(tmp_path, monkeypatch, rng):
    monkeypatch.setattr(refine, "CHUNK_FRAMES", 12)
    vocoder, (mel, f0) = load_vocoder(toy_model(tmp_path), np.float64), toy_input(30)
    mel, recording = mel.astype(np.float64), 0.1 * rng.standard_normal(30 * 512)
    _, gradient = refine.mel_gradient(vocoder, mel, f0, recording)
    assert_pullback(
        lambda x: refine.mel_gradient(vocoder, x, f0, recording)[0],
        mel,
        lambda grad: grad * gradient,
        tolerance=1e-4,
        step=1e-8,
    )
