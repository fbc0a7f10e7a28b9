"""The frame-by-frame feature loss, and the wav2vec 2.0 under it."""

import numpy as np
import pytest
import safetensors.numpy

from tests.support import assert_pullback, distance
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.checks.gradcheck.components.frame_features import TINY, random_weights
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.speaker import frame_features
from voiceclone_cli.speaker.frame_features import FrameFeatures, open_frame_features
from voiceclone_cli.speaker.wav2vec2 import stages
from voiceclone_cli.store.catalog import find

WEIGHTS = random_weights(Draw(0))
tiny = FrameFeatures(stages(TINY, WEIGHTS), 1)


@pytest.fixture
def model_file(tmp_path, monkeypatch):
    """A tiny model's file, which config.toml beside it names."""
    monkeypatch.setattr(frame_features, "_ARCHITECTURE", TINY)
    (tmp_path / "config.toml").write_text('[feature_models.wav2vec2-base]\npath = "w.safetensors"')
    save(WEIGHTS | {"unused": np.ones(1)}, tmp_path / "w.safetensors")
    return tmp_path / "w.safetensors"


def save(weights, path):
    safetensors.numpy.save_file({f"wav2vec2.{name}": x for name, x in weights.items()}, path)


def opened(model_file):
    config = load_config(model_file.with_name("config.toml"))
    return open_frame_features(config, "wav2vec2-base")


@pytest.mark.parametrize(("samples", "frames"), [(400, 1), (719, 1), (720, 2), (16_000, 49)])
def test_each_stage_gives_a_frame_every_20_ms(rng, samples, frames):
    features, _ = tiny(rng.standard_normal(samples))
    assert [x.shape for x in features] == [(frames, 6), (frames, 8), (frames, 8)]


def test_the_loss_is_the_mean_of_relative_distances(rng):
    wav, recording = rng.standard_normal((2, 3000))
    pairs = zip(tiny(wav)[0], tiny(recording)[0], strict=True)
    expected = np.mean([np.abs(a - b).sum() / np.abs(b - b.mean(0)).sum() for a, b in pairs])
    assert tiny.loss(wav, recording)[0] == pytest.approx(expected)
    assert tiny.loss(recording, recording)[0] == 0
    assert tiny.loss(0.2 * wav, recording)[0] == pytest.approx(expected, rel=1e-4)


def test_the_gradient_is_that_of_the_loss(rng):
    wav, recording = rng.standard_normal((2, 3000))
    _, gradient = tiny.loss(wav, recording)
    assert_pullback(lambda x: tiny.loss(x, recording)[0], wav, lambda grad: grad * gradient)


def test_silence_on_either_side_stays_finite(rng):
    sounds = [rng.standard_normal(2000), np.zeros(2000)]
    for wav, recording in (sounds, sounds[::-1]):
        loss, gradient = tiny.loss(wav, recording)
        assert 0 < loss < 1e4 and np.isfinite(gradient).all()


def test_crops_that_cannot_be_compared_are_refused():
    with pytest.raises(ValueError, match="400 samples"):
        tiny(np.ones(399))
    with pytest.raises(ValueError, match="800 and 810"):
        tiny.loss(np.ones(800), np.ones(810))


def test_the_file_that_the_config_names_runs_in_float32(model_file, rng):
    wav, recording = rng.standard_normal((2, 3000), np.float32)
    loss, gradient = opened(model_file).loss(wav, recording)
    assert gradient.dtype == np.float32
    assert loss == pytest.approx(tiny.loss(wav.astype(float), recording.astype(float))[0], rel=1e-4)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(path.read_bytes()[:-100]),
        lambda path: path.write_text("<html>Not found</html>"),
        lambda path: save({"other": np.ones(1)}, path),
        lambda path: save(WEIGHTS | {"encoder.layer_norm.bias": np.ones(1)}, path),
    ],
)
def test_another_file_is_refused_by_name(model_file, spoil):
    spoil(model_file)
    with pytest.raises(InputError, match=r"w\.safetensors is not .* wav2vec2-base-960h"):
        opened(model_file)


def assert_parity(features, model, wav, tolerance):
    """The features and their pullback, against those of a `transformers.Wav2Vec2Model`."""
    import torch

    x = torch.tensor(wav, requires_grad=True)
    levelled = (x - x.mean()) / torch.sqrt(x.var(correction=0) + 1e-7)
    output = model.eval()(levelled[None], output_hidden_states=True)
    ours, pullback = features(wav)
    theirs = [output.extract_features, *output.hidden_states[1 : len(ours)]]
    for our, their in zip(ours, theirs, strict=True):
        assert distance(our, their[0].detach().numpy()) < tolerance
    grads = [np.random.default_rng(0).standard_normal(our.shape, wav.dtype) for our in ours]
    (expected,) = torch.autograd.grad(theirs, x, [torch.tensor(grad[None]) for grad in grads])
    assert distance(pullback(grads), expected.numpy()) < tolerance


@pytest.mark.slow
def test_a_tiny_network_agrees_with_transformers(rng):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    config = transformers.Wav2Vec2Config(
        num_hidden_layers=TINY.layers,
        conv_dim=[TINY.channels] * 7,
        hidden_size=TINY.width,
        intermediate_size=4 * TINY.width,
        num_attention_heads=TINY.heads,
        num_conv_pos_embeddings=TINY.position_kernel,
        num_conv_pos_embedding_groups=TINY.position_groups,
        mask_time_prob=0.0,
    )
    model = transformers.Wav2Vec2Model(config).double()
    model.load_state_dict({name: torch.tensor(x) for name, x in WEIGHTS.items()})
    assert_parity(tiny, model, rng.standard_normal(4000), 1e-10)


@pytest.mark.slow
def test_the_published_model_agrees_with_transformers(rng):
    pytest.importorskip("torch")
    transformers, config = pytest.importorskip("transformers"), load_config()
    located = find("wav2vec2-base", config.feature_models["wav2vec2-base"])
    if located is None:
        pytest.skip("wav2vec2-base is not downloaded")
    model = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(mask_time_prob=0.0))
    weights = pytest.importorskip("safetensors.torch").load_file(located.path)
    model.load_state_dict(
        {name.removeprefix("wav2vec2."): x for name, x in weights.items() if "lm_head" not in name}
    )
    wav = rng.standard_normal(16_000, np.float32)
    assert_parity(open_frame_features(config, "wav2vec2-base"), model, wav, 1e-4)
