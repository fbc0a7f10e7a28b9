"""Refusing to follow a gradient that has not been proved on the user's own model files."""

import hashlib
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.audio.features.speech import LEVEL, set_level
from voiceclone_cli.errors import VoicecloneError
from voiceclone_cli.ledger import cache_folder
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.speaker.embedding import Encoder
from voiceclone_cli.store.cache import content_digest, remember
from voiceclone_cli.tts.interface import Differentiable, VoiceModel
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.types import Array, Vjp

logger = logging.getLogger(__name__)

LARGEST_RUNTIME_ERROR = 1e-2
LARGEST_GRADIENT_ERROR = 0.03
# In float32, a long step crosses kinks and a short one drowns in rounding. Each of these changes
# of the output is tried in turn. On Kokoro and Supertonic's twins, one is within 1.5%.
_CHANGES = (3e-4, 1e-4, 1e-3, 3e-5)
_UPHILL = 3  # the direction's coordinate along the gradient; the others are about 1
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
    key = hashlib.sha256(f"{setup} {optimize} {software}".encode()).hexdigest()
    record, fault = cache_folder() / "verified" / key, None
    with suppress(OSError):
        fault = record.read_bytes().decode(errors="replace")
    if fault is None:
        fault = _fault_of_rewrites(fault_of) if optimize else ""
        if (fault or not optimize) and (fatal := fault_of(False)):
            raise VoicecloneError(
                f"The model cannot be trusted: {fatal}. Check the files with `voiceclone models"
                " check`, or go on regardless with --no-verify."
            )
        remember(record, fault.encode())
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
    tts: VoiceModel, model: Differentiable, encoder: Encoder, prompt: Prompt, voice: Voice
) -> float:
    """The relative error of the slope, all the way from the timbre to the speaker embedding.

    The direction is random, so that it also shows a part that is missing from the gradient.
    """

    def noisy(x: Array) -> Vjp:
        noise = np.random.default_rng(0).standard_normal(len(x), np.float32)
        return x + _NOISE * noise, lambda grad: grad

    def embedded(voice: Voice) -> Vjp:
        ops = (lambda x: resample(x, tts.sample_rate, RATE), set_level, noisy)
        wav, pull_wav = model.synthesize(prompt, voice)
        embedding, pull_embedding = sequential(wav, (*ops, encoder.embed_with_pullback))
        return embedding, lambda grad: pull_wav(pull_embedding(grad))

    embedding, pullback = embedded(voice := tts.blend([voice]))
    cotangent = (rng := np.random.default_rng(1)).standard_normal(len(embedding), np.float32)
    gradient = model.project(voice, pullback(cotangent))
    del pullback  # and with it the tape
    if not 0 < (slope := float(np.linalg.norm(gradient))) < np.inf:
        return np.inf

    # One that happened to be level would compare only rounding, so its slope is fixed.
    uphill = gradient / slope
    direction = model.project(voice, rng.standard_normal(gradient.shape, np.float32))
    direction += (_UPHILL - np.vdot(direction, uphill)) * uphill

    least = np.inf
    for change in _CHANGES:
        step = change / (_UPHILL * slope) * direction
        above, below = (embedded(tts.moved(voice, "timbre", sign * step))[0] for sign in (1, -1))
        least = min(least, abs(float(cotangent @ (above - below)) / (2 * change) - 1))
        if least <= LARGEST_GRADIENT_ERROR:
            break
    return least
