"""Refusing to follow a gradient that has not been proved on the user's own model files."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.audio.features.speech import LEVEL, set_level
from voiceclone_cli.base.cache import Entry, content_digest
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Differentiable, VoiceModel
from voiceclone_cli.tts.voice import Voice

logger = logging.getLogger(__name__)

LARGEST_RUNTIME_ERROR = 1e-2
LARGEST_GRADIENT_ERROR = 0.03
# A long step bends, and a short one drowns in rounding. These changes of the output are tried in
# turn, until one agrees.
_CHANGES, _FLOAT64_CHANGES = (1e-3, 3e-4, 3e-3, 1e-4, 1e-2), (1e-8, 1e-9)
_UPHILL = 6  # the direction's coordinate along the gradient; the others are about 1
_NOISE = LEVEL / 10  # under the speech, or the logarithm of near-silence would bend too sharply
_PACKAGE = Path(__file__).parent.parent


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
                f"The model cannot be trusted: {fatal}. Check the files with `voiceclone models"
                " check`, or go on regardless with --no-verify."
            )
        record.write(fault.encode())
    if fault:
        logger.warning("Going on by the slower, plain path. On the optimised one, %s.", fault)
    return optimize and not fault


def _fault_of_rewrites(fault_of: Callable[[bool], str | None]) -> str:
    try:
        return fault_of(True) or ""
    except MemoryError:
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
