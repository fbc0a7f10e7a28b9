"""The two gradients that enrollment takes from a text-to-speech model, tiny or real."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.checks.gradcheck.case import Case, Draw, as_op
from voiceclone_cli.enrollment.losses.guards import LoudnessGuard, rumble_guard
from voiceclone_cli.enrollment.losses.likeness import Likeness
from voiceclone_cli.enrollment.losses.terms import Penalty, Term, signals_of, total_loss
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Differentiable, Part, VoiceModel
from voiceclone_cli.tts.voice import Voice


def guards(weight: float) -> list[Term]:
    return [Penalty(LoudnessGuard(), weight), Penalty(rumble_guard, weight)]


def spectral_objective(draw: Draw) -> list[Term]:
    encoder = SpectralEncoder()
    return [Likeness("speaker", encoder, encoder.embed(draw(RATE))), *guards(1.0)]


def loss_op(terms: Sequence[Term], rate: int) -> Op:
    """The op from a waveform to the sum of `terms`. Every call draws the same room noise."""

    def total(wav: Array) -> tuple[float, Array]:
        signals, pullback = signals_of(wav, rate)
        loss = total_loss(terms, signals, np.random.default_rng(0), {})
        return loss.value, pullback(loss.gradients)

    return as_op(total)


def loss_case(
    model: VoiceModel,
    differentiable: Differentiable,
    prompt: Chunk,
    voice: Voice,
    objective: Sequence[Term],
    constants: Mapping[str, Any],
) -> Case:
    def synthesize(timbre: Array) -> Vjp:
        return differentiable.synthesize(prompt, _with_part(model, voice, "timbre", timbre))

    ops = (synthesize, loss_op(objective, model.sample_rate))
    inputs = {"timbre": model.part(voice, "timbre").astype(np.float64)}
    return Case("loss", lambda timbre: sequential(timbre, ops), inputs, constants)


def prosody_case(
    model: VoiceModel,
    differentiable: Differentiable,
    prompt: Chunk,
    voice: Voice,
    constants: Mapping[str, Any],
) -> Case:
    """The output is the length in seconds, then the pitch curve if the model has one."""

    def predict_prosody(prosody: Array) -> Vjp:
        predicted = differentiable.predict_prosody(
            prompt, _with_part(model, voice, "prosody", prosody)
        )
        output = np.append(predicted.seconds, predicted.pitch)
        return output, lambda grad: predicted.pullback(grad[0], grad[1:])

    inputs = {"prosody": model.part(voice, "prosody").astype(np.float64)}
    return Case("delivery", predict_prosody, inputs, constants)


def _with_part(model: VoiceModel, voice: Voice, part: Part, values: Array) -> Voice:
    """`voice` in float64, with exactly these values for that part."""
    voice |= {name: style.astype(np.float64) for name, style in voice.items()}
    current = model.part(voice, part)
    # A part that is a whole tensor is set directly, since `moved` may also renormalise it.
    for name, style in voice.items():
        if style is current:
            return voice | {name: values}
    return model.moved(voice, part, values - current)
