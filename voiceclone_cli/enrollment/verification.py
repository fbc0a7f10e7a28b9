"""Refusing to follow a gradient that has not been proved on the user's own model files."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.audio.features.speech import LEVEL, set_level
from voiceclone_cli.base.cache import Entry, content_digest
from voiceclone_cli.base.errors import CancelledError, VoicecloneError
from voiceclone_cli.base.events import Progress, current_events, notify
from voiceclone_cli.base.remedies import give, run_command
from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.speaker.embedding import SpeakerEncoder, speech_of
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.prompts import prompts_in
from voiceclone_cli.tts.trainable import Differentiable, VoiceModel
from voiceclone_cli.tts.voice import Voice

LARGEST_RUNTIME_ERROR = 1e-2
LARGEST_GRADIENT_ERROR = 0.03
# A long step bends, and a short one drowns in rounding. These changes of the output are tried in
# turn, until one agrees.
_CHANGES, _FLOAT64_CHANGES = (1e-3, 3e-4, 3e-3, 1e-4, 1e-2), (1e-8, 1e-9)
_UPHILL = 6  # the direction's coordinate along the gradient; the others are about 1
_NOISE = LEVEL / 10  # under the speech, or the logarithm of near-silence would bend too sharply
_PACKAGE = Path(__file__).parent.parent


def open_network(models: Models, verify: bool) -> Differentiable:
    """The model in NumPy. If it is run or differentiated wrongly, the plain path is tried."""
    networks = lru_cache(1)(lambda optimize: network_of(models, optimize))

    def fault_of(optimize: bool) -> str | None:
        current_events().report(Progress("Checking the networks"))
        net = networks(optimize)
        return parity_fault(runtime_errors(models, net)) or gradient_fault(slope_error(models, net))

    optimize = models.config.optimize
    return networks(verify_once(str(models.digests), fault_of, optimize) if verify else optimize)


def network_of(models: Models, optimize: bool) -> Differentiable:
    models.encoder.set_optimize(optimize)
    return models.tts.differentiable(optimize=optimize)


def runtime_errors(models: Models, net: Differentiable) -> dict[str, float]:
    """Each network's relative distance from onnxruntime."""
    prompt, voice = prompts_in("en", models.tts).probe, next(iter(models.presets.values()))
    speech = speech_of(models.tts.synthesize(prompt, voice))
    return net.errors_against_runtime(prompt, voice) | models.encoder.errors_against_runtime(speech)


def slope_error(models: Models, net: Differentiable) -> float:
    """One point may lie among kinks, so a miss is tried again on another sentence."""
    prompts, voice = prompts_in("en", models.tts), next(iter(models.presets.values()))
    for prompt in (prompts.probe, prompts.fitting[0]):
        if not gradient_fault(
            error := gradient_error(models.tts, net, models.encoder, prompt, voice)
        ):
            break
    return error


def verify_once(setup: str, fault_of: Callable[[bool], str | None], optimize: bool) -> bool:
    """Whether the optimised path may be used. Raises if not even the plain one may.

    `fault_of(optimize)` checks a path, and `setup` identifies the networks' content. The outcome
    is remembered until that content or the software changes, unless it is a failure of both.
    """
    import onnxruntime

    ours = content_digest(sorted(_PACKAGE.rglob("*.py")))
    software = (ours, np.__version__, onnxruntime.__version__)
    record = Entry("verified", setup, optimize, software)
    if (stored := record.read()) is not None:
        fault = stored.decode(errors="replace")
    else:
        fault = _fault_of_rewrites(fault_of) if optimize else ""
        if (fault or not optimize) and (fatal := fault_of(False)):
            raise VoicecloneError(
                f"The model cannot be trusted: {fatal}.",
                run_command("models check", to="check its files"),
                give("model", to="enroll with another model"),
                give("verify", False, to="go on regardless"),
            )
        record.write(fault.encode())
    if fault:
        notify("stand-in", f"Going on by the slower, plain path. On the optimised one, {fault}.")
    return optimize and not fault


def _fault_of_rewrites(fault_of: Callable[[bool], str | None]) -> str:
    try:
        return fault_of(True) or ""
    except (MemoryError, CancelledError):
        raise
    except Exception as error:  # a rewrite has met a layout that it was never tried on
        return f"loading or running failed ({type(error).__name__})"


def parity_fault(errors: Mapping[str, float]) -> str | None:
    for network, error in errors.items():
        if not error <= LARGEST_RUNTIME_ERROR:
            return f"the {network} gives other results than onnxruntime (error {error:.1e})"
    return None


def gradient_fault(error: float) -> str | None:
    if error <= LARGEST_GRADIENT_ERROR:
        return None
    return f"the gradient misses central differences by {error:.0%}"


def gradient_error(
    tts: VoiceModel, model: Differentiable, encoder: SpeakerEncoder, prompt: Chunk, voice: Voice
) -> float:
    """The relative error of the chain's slope, from the timbre to the speaker embedding.

    A trained encoder has too many kinks for any step that float32 can take. So the model is
    followed to the smooth spectral embedding, and the encoder is differenced in float64.
    """
    voice, spectral = tts.blend([voice]), SpectralEncoder()

    def heard(wav: Array) -> Vjp:
        speech, pull = sequential(wav, (lambda x: resample(x, tts.sample_rate, RATE), set_level))
        noise = np.random.default_rng(0).standard_normal(len(speech), np.float32)
        return speech + _NOISE * noise, pull

    def chain(change: Array) -> Vjp:
        def speak(change: Array) -> Vjp:
            return model.synthesize(prompt, tts.moved(voice, "timbre", change))

        return sequential(change, (speak, heard, spectral.embed_with_pullback))

    origin = np.zeros_like(tts.part(voice, "timbre"))
    errors = [_slope_error(chain, chain, origin, _CHANGES, partial(model.project, voice))]
    if encoder.files:
        speech, _ = heard(model.synthesize(prompt, voice)[0])
        exact = encoder.in_float64().embed_with_pullback
        errors += [_slope_error(encoder.embed_with_pullback, exact, speech, _FLOAT64_CHANGES)]
    return max(errors)


def _slope_error(
    function: Op,
    differenced: Op,
    x: Array,
    changes: Sequence[float],
    project: Callable[[Array], Array] = lambda change: change,
) -> float:
    """Along a random direction, which also shows a part that is missing from the gradient."""
    rng, (output, pullback) = np.random.default_rng(1), function(x)
    cotangent = rng.standard_normal(len(output), np.float32)
    gradient = project(pullback(cotangent))
    del pullback  # and with it the tape
    if not 0 < (slope := float(np.linalg.norm(gradient))) < np.inf:
        return np.inf
    # A direction that happened to be level would compare only rounding, so its slope is fixed.
    uphill, direction = gradient / slope, project(rng.standard_normal(x.shape, np.float32))
    direction += (_UPHILL - np.vdot(direction, uphill)) * uphill
    if function is not differenced:
        direction = direction.astype(np.float64)

    # Kinks scatter the differences to both sides of a right slope. A wrong one misses them all.
    misses = []
    for change in changes:
        step = change / (_UPHILL * slope) * direction
        above, below = (differenced(x + sign * step)[0] for sign in (1, -1))
        misses.append(float(cotangent @ (above - below)) / (2 * change) - 1)
        if (error := max(np.min(misses), -np.max(misses), 0)) <= LARGEST_GRADIENT_ERROR:
            break
    return float(error)
