"""The losses, and the chain from a style to its loss. The models are miniatures."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from voiceclone_cli.audio.features.fbank import BINS, RATE
from voiceclone_cli.audio.features.speech import RoomNoise
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.checks.gradcheck.case import Case, Cases, Draw, as_op, call
from voiceclone_cli.checks.gradcheck.components.audio import gliding_vowel, rough_vowel
from voiceclone_cli.checks.gradcheck.voice_cases import (
    guards,
    loss_case,
    loss_op,
    prosody_case,
    spectral_objective,
)
from voiceclone_cli.checks.miniatures.graph_builder import GraphBuilder
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.enrollment.losses.crop_likeness import CropLikeness
from voiceclone_cli.enrollment.losses.guards import (
    LoudnessGuard,
    RoughnessGuard,
    hiss_guard,
    rumble_guard,
)
from voiceclone_cli.enrollment.losses.likeness import Likeness
from voiceclone_cli.enrollment.losses.pitch import PitchLoss
from voiceclone_cli.enrollment.losses.reconstruction import Reconstruction, noise_floors
from voiceclone_cli.enrollment.losses.room import with_echo
from voiceclone_cli.enrollment.losses.terms import Penalty, Term
from voiceclone_cli.enrollment.losses.treble import Treble
from voiceclone_cli.enrollment.prosody import log_measures, log_pitch_range, log_vowel_ratio
from voiceclone_cli.speaker.embedding import Encoder, comparable
from voiceclone_cli.speaker.onnx_encoder import OnnxEncoder
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.tts.family import open_model
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.supertonic.recipe import FLOW_STEPS
from voiceclone_cli.tts.supertonic.synthesis import starting_noise
from voiceclone_cli.tts.supertonic.text import TextRules
from voiceclone_cli.tts.trainable import Differentiable, Prosody, VoiceModel, enrollable
from voiceclone_cli.tts.voice import Voice

SAMPLES = RATE // 5
PROMPT = Chunk("Hi.", "")
# `OnnxEncoder` finds the inner layers by their names in CAM++.
CAMPPLUS_RELUS = ("xvector/tdnn/nonlinear/relu/Relu", "xvector/transit1/nonlinear/relu/Relu")


def spectral_loss_cases(draw: Draw) -> Cases:
    """The speaker loss that needs no model."""
    yield from cases_of_loss(SpectralEncoder(), draw, {})


def encoder_loss_cases(draw: Draw) -> Cases:
    """Filterbank, a tiny ONNX speaker encoder, and the cosine."""
    loss, weights = _tiny_encoder(draw)
    yield from cases_of_loss(loss, draw, weights)


def crop_loss_cases(draw: Draw) -> Cases:
    """The distance to a recording in an encoder's inner layers."""
    # Not `smoothed`: that pullback is a surrogate, and is not meant to match differences.
    encoder, weights = _tiny_encoder(draw, CAMPPLUS_RELUS)
    recording, wav = draw(2, 2 * SAMPLES) * np.repeat([0.2, 2e-4], SAMPLES)  # speech, then a pause
    noise = RoomNoise(draw.positive(9) / 10)
    loss = loss_op([CropLikeness(encoder, recording, noise, views=2)], RATE)
    constants = weights | {"recording": recording, "room": noise.spectrum}
    yield Case("crop", loss, {"wav": wav}, constants)


def pitch_loss_cases(draw: Draw) -> Cases:
    """The error in pitch, from the waveform."""
    yield from cases_of_loss(PitchLoss(near=230), draw, {}, gliding_vowel(draw))


def loudness_guard_cases(draw: Draw) -> Cases:
    """The penalties on a wrong level, spikes, rumble and hiss."""
    spiky = draw.nonzero(60) / 4
    spiky[7] = 4
    for label, speech in [("loud", draw(60)), ("quiet", draw(60) / 40), ("spiky", spiky)]:
        yield call(as_op(LoudnessGuard()), {"speech": speech}, label)
    yield call(as_op(rumble_guard), {"speech": draw(1500) + 0.5}, "rumble")
    yield call(as_op(hiss_guard), {"wav": draw(60)}, "hiss", pauses=np.arange(60) < 20)


def roughness_guard_cases(draw: Draw) -> Cases:
    """The penalty on vowels that lose their periodicity."""
    yield call(as_op(RoughnessGuard(pitch=230, limit=-3)), {"speech": rough_vowel(draw)})


def reconstruction_cases(draw: Draw) -> Cases:
    """The log-mel distance from a synthesis to its recording."""
    recording = draw(SAMPLES // 2) * np.linspace(0.01, 1, SAMPLES // 2)
    floors = noise_floors(recording)
    constants = {"recording": recording} | {f"floor.{i}": floor for i, floor in enumerate(floors)}
    loss = as_op(Reconstruction(recording, floors))
    yield Case("reconstruction", loss, {"wav": draw(SAMPLES // 2)}, constants)


def treble_loss_cases(draw: Draw) -> Cases:
    """The error in the levels of the bands above 7.6 kHz."""
    for label, top in [("full", -4), ("cut-off", np.nan)]:  # NaN: the recording lacks that band
        treble = Treble(np.array([-1, -2, -3, top]), 24_000)
        yield Case(label, as_op(treble), {"wav": draw(SAMPLES // 2)}, vars(treble))


def echo_cases(draw: Draw) -> Cases:
    """The echo of a room."""

    def echoing(dry: Array) -> Any:
        return with_echo(dry, 0.7, np.random.default_rng(0))

    yield Case("echo", echoing, {"dry": draw(300)}, {})


def prosody_measures_cases(draw: Draw) -> Cases:
    """Log length, mean log pitch, pitch range and vowel ratio."""

    def measures(seconds: Array, pitch: Array) -> Any:
        prosody = Prosody(seconds.item(), pitch, pullback=lambda *_: np.zeros(0))
        values, by_seconds, by_pitch = map(np.array, zip(*log_measures(prosody), strict=True))
        return values, lambda grad: grad @ by_seconds[:, None], lambda grad: grad @ by_pitch

    pitch = draw.rng.permutation(np.arange(0.0, 300, 12)) + draw.between(0, 4, 25)  # no near ties
    yield call(measures, {"seconds": draw.positive(1), "pitch": pitch})
    yield call(as_op(log_pitch_range), {"pitch": pitch}, "range")
    kinds = np.array([1, -1, 0, 1, -1, -1])
    yield call(as_op(log_vowel_ratio), {"durations": draw.positive(6)}, "rhythm", kinds=kinds)


def objective_cases(draw: Draw) -> Cases:
    """Waveform to loss: silence, room noise, two losses, the guard."""
    (encoder, weights), spectral, rate = _tiny_encoder(draw), SpectralEncoder(), 24000
    targets = draw(len(encoder.embed(draw(SAMPLES)))), spectral.embed(draw(SAMPLES))
    noise = RoomNoise(draw.positive(9) / 10)
    objective: list[Term] = [
        Likeness("speaker", encoder, targets[0], noise=noise, views=2),
        Likeness("spectral", spectral, targets[1], weight=0.3, noise=noise, views=2),
        *guards(0.5),
    ]
    wav = draw(rate // 2) * np.repeat([0.2, 2e-4], rate // 4)
    constants = weights | _constants_of(objective) | {"rate": rate, "room": noise.spectrum}
    yield Case("objective", loss_op(objective, rate), {"wav": wav}, constants)
    yield call(comparable, {"x": wav})


def enroll_cases(draw: Draw) -> Cases:
    """The whole chain from style to loss, on a tiny Supertonic."""
    model, network, voice, files = _tiny_supertonic(draw)
    indexer = json.loads(files.pop("unicode_indexer.json").tobytes())
    ids = TextRules(indexer, 3).ids(PROMPT.text, PROMPT.lang)
    seconds = network.predict_prosody(PROMPT, voice).seconds
    noise = starting_noise(ids, seconds, load_config().say.seed)
    objective, recipe = spectral_objective(draw), model.recipe
    constants = files | {"text_ids": ids, "speed": recipe.speed}
    yield prosody_case(model, network, PROMPT, voice, constants)
    constants = constants | {"noise": noise.astype(float), "flow_steps": FLOW_STEPS}
    yield loss_case(model, network, PROMPT, voice, objective, constants | _constants_of(objective))


def enroll_step_cases(draw: Draw) -> Cases:
    """From the optimiser's step to the waveform."""
    _, network, preset, files = _tiny_supertonic(draw)
    zero = np.zeros(preset["style_ttl"].size)
    voice = network.stepped(preset, zero)  # normalised again, in float64

    def step(change: Array) -> Vjp:
        wav, pullback = network.vjp(network.source(PROMPT, voice), network.stepped(voice, change))
        return wav, lambda grad: pullback(grad).sum(axis=0)  # over spans of time

    yield Case("step", step, {"change": zero}, files)


def cases_of_loss(
    loss: Encoder, draw: Draw, weights: dict[str, Array], speech: Array | None = None
) -> Cases:
    speech = draw(SAMPLES) / 4 if speech is None else speech
    yield Case("embed", loss.embed_with_pullback, {"speech": speech}, weights)
    embedding = loss.embed_with_pullback(speech)[0]
    yield call(as_op(loss.distance), {"x": embedding}, "distance", target=draw(len(embedding)))


def _constants_of(terms: Iterable[Term]) -> dict[str, Any]:
    constants: dict[str, Any] = {}
    for term in terms:
        if isinstance(term, Likeness):
            name = term.encoder.name
            constants |= {f"{name}.target": term.target, f"{name}.weight": term.weight}
        elif isinstance(term, Penalty):
            constants["guard_weight"] = term.weight
    return constants


def _tiny_encoder(draw: Draw, relus: Iterable[str] = ()) -> tuple[OnnxEncoder, dict[str, Array]]:
    net = GraphBuilder()
    features = net.input("x", ["batch", "frames", BINS])
    hidden = net("Softplus", net("MatMul", features, 2 * draw.matrix(BINS, 12)))
    for name in relus:
        hidden = net(name, net("MatMul", hidden, draw.matrix(12, 12)))
    net("MatMul", net("ReduceMean", hidden, [1], keepdims=0), draw.matrix(12, 6))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "encoder.onnx"
        net.save(path, "embedding", ["batch", 6])
        loss = OnnxEncoder("encoder", path, threads=1, dtype=np.float64)
        loss.embed_with_pullback(draw(SAMPLES))  # loads the graph while its file is there
        return loss, _contents([path])


def _tiny_supertonic(draw: Draw) -> tuple[VoiceModel, Differentiable, Voice, dict[str, Array]]:
    """The model, its float64 network, a preset, and the contents of its files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = build_tiny_supertonic(Path(scratch), version=3, seed=draw.seed())
        model = enrollable(open_model(locate(folder, {}), load_config()))
        network, voice = model.differentiable(np.float64), read_presets(model)["F1"]
        return model, network, voice, _contents(model.files)


def _contents(paths: Iterable[Path]) -> dict[str, Array]:
    return {path.name: np.fromfile(path, np.uint8) for path in paths}
