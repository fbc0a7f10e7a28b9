"""`gradcheck --model`: the components and the forward parity of a model that the user has."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.remedies import omit
from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gradcheck.case import Cases, Component, Draw
from voiceclone_cli.checks.gradcheck.components.enrollment import cases_of_loss
from voiceclone_cli.checks.gradcheck.components.nsf import generator_case
from voiceclone_cli.checks.gradcheck.components.supertonic import vocoder_case
from voiceclone_cli.checks.gradcheck.voice_cases import loss_case, prosody_case, spectral_objective
from voiceclone_cli.config.settings import Config
from voiceclone_cli.graph.runtime import Session, relative_error
from voiceclone_cli.ops.optimize import optimized
from voiceclone_cli.speaker.onnx_encoder import OnnxEncoder
from voiceclone_cli.store.catalog import Located, locate
from voiceclone_cli.store.identify import identify
from voiceclone_cli.tts.family import open_model
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.trainable import enrollable
from voiceclone_cli.vocoders.nsf.assembly import assemble
from voiceclone_cli.vocoders.nsf.files import NsfFile, read_nsf
from voiceclone_cli.vocoders.nsf.source import SineSource
from voiceclone_cli.vocoders.supertonic.onnx_weights import load_supertonic_vocoder, vocoder_file

# A real network has millions of ReLUs, and a step of 1e-4 crosses many of their kinks.
STEP = 1e-8
NSF_STEP = 1e-7  # at 1e-8, rounding in its long sums comes near the tolerance
DIRECTIONS = 3
PROMPT = Chunk("Hi.", "hˈI.")  # float64 is slow, and a longer one would use the same weights
MEL_FRAMES, LATENT_FRAMES = 8, 3


@dataclass(frozen=True)
class Subject:
    """A model under test."""

    name: str
    components: dict[str, Component]
    errors_against_runtime: Callable[[], dict[str, float]]


def examine(name_or_path: PathLike, config: Config, threads: int | None) -> Subject:
    """Open a voice model, a vocoder or a speaker encoder, with the checks that suit it."""
    located = locate(name_or_path, config.encoders | config.models)
    if located.path is None:
        raise InputError(f"{located.name} is built in and has no weights.", omit("model"))
    kind, path = identify(located.path)
    if (located.source.kind or kind) == "encoder":
        return _speaker_encoder(located, path, threads)
    if kind == "nsf":
        return _nsf_hifigan(located.name, read_nsf(path), threads)
    if kind == "supertonic-vocoder" or located.source.kind == "vocoder":
        return _supertonic_vocoder(located.name, vocoder_file(path), threads)
    return _voice_model(located, config, threads)


def _voice_model(located: Located, config: Config, threads: int | None) -> Subject:
    model = enrollable(open_model(located, config, threads))
    voice = next(iter(read_presets(model).values()))
    differentiable = cache(lambda: model.differentiable(np.float64))

    def prosody(draw: Draw) -> Cases:
        """Prosody to length and pitch."""
        yield prosody_case(model, differentiable(), PROMPT, voice, {})

    def enroll(draw: Draw) -> Cases:
        """Timbre to waveform to the spectral loss."""
        yield loss_case(model, differentiable(), PROMPT, voice, spectral_objective(draw), {})

    return Subject(
        located.name,
        _components(prosody, enroll),
        lambda: differentiable().errors_against_runtime(PROMPT, voice),
    )


def _speaker_encoder(located: Located, path: Path, threads: int | None) -> Subject:
    loss = OnnxEncoder(located.name, path, located.source.front_end, threads, np.float64)

    def encoder(draw: Draw) -> Cases:
        """Speech to embedding, and embedding to loss."""
        return cases_of_loss(loss, draw, {})

    return Subject(
        located.name, _components(encoder), lambda: loss.errors_against_runtime(Draw(0)(RATE) / 10)
    )


def _supertonic_vocoder(name: str, path: Path, threads: int | None) -> Subject:
    model = load_supertonic_vocoder(path, np.float64, threads, optimize=False)

    def latent(draw: Draw) -> Array:
        return draw(model.latent_channels, LATENT_FRAMES) * model.denormalize.scale

    def vocoder(draw: Draw) -> Cases:
        """Latent to waveform."""
        yield vocoder_case(model, latent(draw), {})

    def errors() -> dict[str, float]:
        session = Session.open(path, threads)
        x = latent(Draw(0))
        [expected] = session({"latent": x[None]}).values()
        return {"vocoder": relative_error(optimized(model)(x), expected.ravel())}

    return Subject(name, _components(vocoder, has_layers=True), errors)


def _nsf_hifigan(name: str, file: NsfFile, threads: int | None) -> Subject:
    model = assemble(file, np.float64, threads, optimize=True)

    def inputs(draw: Draw) -> dict[str, Array]:
        mel = draw(MEL_FRAMES, model.mel_format.bins) - 5  # about the level of speech
        return {"mel": mel, "f0": draw.between(150, 250, MEL_FRAMES)}

    def vocoder(draw: Draw) -> Cases:
        """Mel and f0 to waveform."""
        yield generator_case("chain", model, inputs(draw), {}, {})

    def errors() -> dict[str, float]:
        label, graph = file.label, file.onnx
        if graph is None or model.noise_sigma or not isinstance(model.source, SineSource):
            reason = "holds no ONNX graph" if graph is None else "draws noise of its own"
            notify("info", f"{label} {reason}, so it is not compared with onnxruntime.")
            return {}
        session, given = Session(graph, label, model.threads), inputs(Draw(0))
        [expected] = session({key: x[None] for key, x in given.items()}).values()
        return {"vocoder": relative_error(model(given["mel"], given["f0"]), expected.ravel())}

    return Subject(name, _components(vocoder, step=NSF_STEP, has_layers=True), errors)


def _components(
    *functions: Callable[[Draw], Cases], step: float = STEP, has_layers: bool = False
) -> dict[str, Component]:
    settings: dict[str, Any] = {"most_coordinates": 0, "most_draws": 3, "has_layers": has_layers}
    return {f.__name__: Component(f.__name__, f, step, DIRECTIONS, **settings) for f in functions}
