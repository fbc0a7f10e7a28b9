"""The two gradients that enrollment takes from a text-to-speech model, tiny or real."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.checks.gradcheck.case import Case, Draw, as_op
from voiceclone_cli.enrollment.losses.likeness import Objective, Term
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.tts.interface import Differentiable, Part, VoiceModel
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.types import Array, Op, Vjp


def spectral_objective(draw: Draw) -> Objective:
    loss = SpectralEncoder()
    return Objective([Term(loss, loss.embed(draw(RATE)))], guard_weight=1.0)


def loss_op(objective: Objective, rate: int) -> Op:
    """Every call draws the same room noise."""
    return as_op(lambda wav: objective(wav, rate, np.random.default_rng(0))[:2])


def loss_case(
    model: VoiceModel,
    chain: Differentiable,
    prompt: Prompt,
    voice: Voice,
    objective: Objective,
    constants: Mapping[str, Any],
) -> Case:
    def synthesize(timbre: Array) -> Vjp:
        return chain.synthesize(prompt, _with_part(model, voice, "timbre", timbre))

    ops = (synthesize, loss_op(objective, model.sample_rate))
    inputs = {"timbre": model.part(voice, "timbre").astype(np.float64)}
    return Case("loss", lambda timbre: sequential(timbre, ops), inputs, constants)


def prosody_case(
    model: VoiceModel,
    chain: Differentiable,
    prompt: Prompt,
    voice: Voice,
    constants: Mapping[str, Any],
) -> Case:
    """The output is the length in seconds, then the pitch curve if the model has one."""

    def predict_prosody(prosody: Array) -> Vjp:
        delivery = chain.predict_prosody(prompt, _with_part(model, voice, "prosody", prosody))
        output = np.append(delivery.seconds, delivery.pitch)
        return output, lambda grad: delivery.pullback(grad[0], grad[1:])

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
