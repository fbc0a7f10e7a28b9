from dataclasses import replace

import numpy as np
import pytest

from tests.models import opened
from tests.support import distance
from voiceclone_cli.tts.kokoro.adapter import offsets
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.presets import read_presets

pytestmark = pytest.mark.kokoro
PROMPT = Chunk("She saw the dog.", "ʃi sˈɔ ðə dˈɑɡ.")


@pytest.fixture(scope="module")
def model(kokoro_folder):
    return opened(kokoro_folder)


@pytest.fixture(scope="module")
def chain(model):
    return model.differentiable()


def test_with_the_source_injected_the_waveform_is_within_60_db(chain):
    assert max(chain.errors_against_runtime(PROMPT, mean_voice()).values()) < 10 ** (-60 / 20)


def test_with_an_adapter_the_decoder_is_as_near_the_player_as_its_source_allows(model, chain, rng):
    plain, rates = model.blend([mean_voice()]), chain.layout(True).rates
    voice = chain.stepped(plain, 0.4 * rates * rng.standard_normal(len(rates), np.float32))
    assert sum(x.size for x in offsets(voice).values()) == 37_396

    [prompt] = model.chunks("She saw the big dog run across the road.", "en")  # with no carrier
    wav, _ = chain.vjp(model.decoder().frames(prompt, voice)[0], voice)
    # Moving the style by 1e-5 changes onnxruntime's own output by 23 dB; a source computed in
    # NumPy is 9 dB off.
    assert distance(wav, model.synthesize(prompt, voice).samples) < 10 ** (-15 / 20)
    assert distance(wav, model.synthesize(prompt, plain).samples) > 0.5


def test_the_timbre_descends_its_gradient(model, chain):
    wav, pullback = chain.synthesize(PROMPT, mean_voice())
    gradient = pullback(wav)
    assert (gradient.shape, gradient.dtype) == ((128,), np.float32)
    quieter = model.moved(mean_voice(), "timbre", -0.05 * gradient / np.linalg.norm(gradient))
    assert np.linalg.norm(chain.synthesize(PROMPT, quieter)[0]) < np.linalg.norm(wav)


@pytest.mark.slow
def test_the_fused_generators_spans_add_up_to_the_gradient_of_the_graph(chain, monkeypatch, rng):
    voice = mean_voice()
    frames = chain.source(PROMPT, voice)
    wav, pullback = chain.vjp(frames, voice)
    monkeypatch.setattr(chain, "_decoder", replace(chain._decoder, generator=None))
    expected, pull_expected = chain.vjp(frames, voice)
    assert distance(wav, expected) < 1e-3

    grad = rng.standard_normal(len(wav), np.float32)
    by_span, [wanted] = pullback(grad), pull_expected(grad)
    assert len(by_span) == len(frames.phonemes) // 2
    layers = (np.split(x, chain.layout(True).layers) for x in (by_span.sum(axis=0), wanted))
    assert max(map(distance, *layers)) < 1e-2


def test_cutting_the_silence_keeps_all_the_speech(model, chain):
    whole, speech = (
        model.decoder().frames(PROMPT, mean_voice())[0],
        chain.source(PROMPT, mean_voice()),
    )
    assert len(speech.pitch) < 0.75 * len(whole.pitch)
    assert (speech.energy > 3).sum() >= 0.97 * (whole.energy > 3).sum()


def test_the_direction_that_is_held_is_one_that_no_preset_takes(model, chain, shared):
    timbres = np.stack(
        [v["style"][80, :128] for v in read_presets(model, shared / "kokoro-voices").values()]
    )
    held = np.array([timbre - chain.project(mean_voice(), timbre) for timbre in timbres])
    assert np.linalg.norm(held, axis=1).min() > 1
    assert np.linalg.norm(held - held.mean(axis=0), axis=1).max() < 0.1
