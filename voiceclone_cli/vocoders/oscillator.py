"""Phase and noise for any stretch of frames, the same as in one pass over them all."""

import numpy as np

from voiceclone_cli.base.types import Array, Vjp

EVERY_FRAME = slice(None)
_NOISE_BLOCK_FRAMES = 16


def running_phase(
    f0: Array, hop: int, rate: float, frames: slice = EVERY_FRAME, *, glide: bool
) -> Vjp:
    """Cycles completed at each sample of `frames`, that sample included, less some whole ones.

    The frequency glides from each frame's f0 to the next, or is held. The sums are in float64:
    in float32 a sine drifts by 6% in ten minutes.
    """
    first, stop, _ = frames.indices(len(f0))
    ramp = np.arange(hop) / hop if glide else np.zeros(hop)
    # A frame's own speed and the next one's each add a fixed share to the phase at its samples.
    own, following = np.cumsum(1 - ramp), np.cumsum(ramp)
    speeds = f0.take(np.arange(first, stop + 1), mode="clip").astype(np.float64) / rate
    speed, next_speed = speeds[:-1], speeds[1:]  # cycles a sample
    advance = (speed * own[-1] + next_speed * following[-1]) % 1
    # The earlier frames cost one sum, so a short stretch of a long track is cheap.
    earlier = hop * f0[:first].sum(dtype=np.float64) + following[-1] * (
        float(f0[first]) - float(f0[0])
    )
    start = (earlier / rate % 1 + np.cumsum(advance) - advance) % 1
    cycles = start[:, None] + speed[:, None] * own + next_speed[:, None] * following

    def pullback(grad: Array) -> Array:
        grad = grad.reshape(-1, hop)
        d_start, d_speed, d_next = np.zeros((3, len(f0)))
        d_start[frames] = grad.sum(axis=1, dtype=np.float64)
        d_speed[frames], d_next[frames] = grad @ own, grad @ following
        d_advance = np.cumsum(d_start[::-1])[::-1] - d_start  # it moves every later frame
        d_speed += d_advance * own[-1]
        d_next += d_advance * following[-1]
        d_speed[1:] += d_next[:-1]
        d_speed[-1] += d_next[-1]
        return d_speed / rate

    return cycles.ravel(), pullback


def frame_noise(seed: int, frames: slice, shape: tuple[int, ...]) -> Array:
    """[frames, *shape] of unit Gaussian noise. A frame gets the same whichever chunk asks."""
    first, skipped = divmod(frames.start, _NOISE_BLOCK_FRAMES)
    blocks = [
        np.random.default_rng([seed, block, *shape]).standard_normal(
            (_NOISE_BLOCK_FRAMES, *shape), np.float32
        )
        for block in range(first, -(-frames.stop // _NOISE_BLOCK_FRAMES))
    ]
    return np.concatenate(blocks)[skipped : skipped + frames.stop - frames.start]
