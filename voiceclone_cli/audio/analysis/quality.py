"""What is wrong with a recording, and which parts of a long one are worth keeping."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

BLOCK_SECONDS = 0.032
CLIPPED_SHARE = 0.002  # of the samples
NOISY_DB = 15  # speech over its background
NARROW_DB = -35  # power per hertz above the telephone band, against that within it
TELEPHONE_HZ = (300, 3400)
ABOVE_TELEPHONE_HZ = (4300, 7000)

PIECE_SECONDS = (2, 6)
MARGIN_BLOCKS = 7  # of a pause, kept on each side of a piece
CLEAN_DB = 40  # a piece gains nothing by being cleaner than this
USABLE_SHARE = 0.4  # of the best piece's score; worse pieces are never used

_MOST_BLOCKS = 4000  # a longer recording is judged by this many, evenly spread
_MOST_TRACKED_SECONDS = 400  # pitch tracking is the one slow step
_FADE_SECONDS = 0.005
_SILENCE = 1e-20


def faults(sound: Sound) -> list[str]:
    """A cause and a remedy for each fault, worded to follow "FILE: "."""
    blocks = _blocks(sound, _MOST_BLOCKS)
    blocks = blocks[np.ptp(blocks, axis=1) > 0]  # digital silence says nothing of the room
    if not len(blocks):
        return []
    spectra = _spectra(blocks)
    found = []
    if (share := _clipped_share(blocks)) >= CLIPPED_SHARE:
        found.append(
            f"It is clipped: {share:.1%} of its samples are flattened. Record again with less"
            " gain; turning it down afterwards does not help."
        )
    if _speech_to_noise_db(spectra) < NOISY_DB:
        found.append(
            "It is noisy, and the voice may copy the noise. Record in a quieter room, or closer"
            " to the microphone."
        )
    if _is_narrow(spectra):
        found.append(
            "It has little above 4 kHz, like a telephone call, so similarity scores are unreliable"
            " and a voice may sound muffled. Use a recording made at 16 kHz or more."
        )
    return found


def best_speech(sound: Sound, seconds: float) -> Sound:
    """About `seconds` of the best speech, in order; less if the rest is much worse."""
    if sound.seconds <= seconds:
        return sound
    pieces = [
        Sound(sound.samples[span], sound.rate) for span in spans_between_pauses(sound, seconds)
    ]
    scores = _scores(pieces, seconds)
    kept: list[int] = []
    missing = seconds
    for index in np.argsort(-scores, kind="stable"):
        fits = pieces[index].seconds < 2 * missing  # it brings the total nearer
        if fits and scores[index] >= USABLE_SHARE * scores.max():
            kept.append(index)
            missing -= pieces[index].seconds
    if not kept:
        return Sound(sound.samples[: round(seconds * sound.rate)], sound.rate)
    return Sound(np.concatenate([faded(pieces[index]) for index in sorted(kept)]), sound.rate)


def best_first(sounds: list[Sound], seconds: float) -> list[int]:
    """The indices of `sounds`, best first. Only the first `seconds` are ranked exactly."""
    return np.argsort(-_scores(sounds, seconds), kind="stable").tolist()


def _blocks(sound: Sound, most: int | None = None) -> Array:
    size = round(BLOCK_SECONDS * sound.rate)
    return frame(sound.samples, size, max(size, len(sound.samples) // most if most else 0))[0]


def _bins(low_hz: float, high_hz: float) -> slice:
    return slice(round(low_hz * BLOCK_SECONDS), round(high_hz * BLOCK_SECONDS))


def _spectra(blocks: Array) -> Array:
    """[blocks, bins] of power up to 8 kHz, without the rumble below any voice."""
    size = blocks.shape[1]
    power, _ = power_spectrum(blocks * np.hanning(size).astype(blocks.dtype), size)
    power[:, _bins(0, 100)] = 0
    return power[:, _bins(0, 8000)].astype(np.float64)


def _background(spectra: Array) -> Array:
    """Each bin's steady noise. Bins fall quiet at different times, so this needs no pause."""
    # The power of noise in a bin is exponentially distributed, which relates quantile and mean.
    return np.quantile(spectra, 0.1, axis=0) / -np.log(0.9)


def _speech_to_noise_db(spectra: Array) -> float:
    power, noise = spectra.sum(axis=1), _background(spectra).sum() + _SILENCE
    speech = power[power >= power.mean() / 10]
    speech = speech[speech >= min(2 * noise, speech.max())]  # however long the pauses are
    return float(10 * np.log10(speech.mean() / noise + _SILENCE))


def _is_narrow(spectra: Array) -> bool:
    above = spectra[:, _bins(*ABOVE_TELEPHONE_HZ)]
    if not above.size:
        return True
    return bool(above.mean() < 10 ** (NARROW_DB / 10) * spectra[:, _bins(*TELEPHONE_HZ)].mean())


def _clipped_share(blocks: Array) -> float:
    """The share of samples that are clipped: piled up at the peak, where speech has fewest."""
    return (_clipped_count(blocks) + _clipped_count(-blocks)) / blocks.size


def _clipped_count(x: Array) -> int:
    # A click, a resampler or a lossy codec puts some samples above the flat tops.
    ceilings = np.quantile(x, [0.9995, 0.998, 0.99])
    for ceiling in ceilings[ceilings > 0.8 * ceilings[0]]:
        below, top = -np.diff([np.count_nonzero(x > ceiling * edge) for edge in (0.77, 0.88, 1)])
        if top > 1.7 * below:
            return int(top)
    return 0


def spans_between_pauses(sound: Sound, seconds: float) -> Iterator[slice]:
    """Pieces that end where the recording is quietest, each with no long silence at its ends."""
    blocks = _blocks(sound)
    if not len(blocks):
        return
    power = np.einsum("ij,ij->i", blocks, blocks)
    # Over 160 ms, so that a pause is quieter than the closure of a stop.
    smoothed = np.convolve(np.pad(power, 2, "edge"), np.ones(5), "valid")
    shortest, longest = (
        max(round(limit * min(seconds / PIECE_SECONDS[1], 1) / BLOCK_SECONDS), least)
        for limit, least in zip(PIECE_SECONDS, (1, 2), strict=True)
    )
    cuts = [0]
    while len(power) - cuts[-1] > longest:
        earliest = cuts[-1] + shortest
        cuts.append(earliest + int(smoothed[earliest : cuts[-1] + longest].argmin()))
    for start, stop in pairwise([*cuts, len(power)]):
        loud = start + np.flatnonzero(_audible(power[start:stop]))
        if len(loud):
            start, stop = max(start, loud[0] - MARGIN_BLOCKS), min(stop, loud[-1] + MARGIN_BLOCKS)
            yield slice(start * blocks.shape[1], stop * blocks.shape[1])


def _audible(power: Array) -> Array:
    floor, loud = np.percentile(power, [5, 95])
    return power > max(loud / 1000, min(3 * floor, loud / 3))


def _scores(pieces: list[Sound], seconds: float) -> Array:
    """Each piece's quality, from 0 to 1. Pitch is tracked only for pieces that could be chosen."""
    bounds = np.array([_upper_bound(piece) for piece in pieces])
    lengths = np.array([piece.seconds for piece in pieces])
    scores, tracked = np.zeros(len(pieces)), 0.0
    for index in np.argsort(-bounds, kind="stable"):
        unbeatable = lengths[scores >= bounds[index]].sum()
        if unbeatable > seconds + PIECE_SECONDS[1] or tracked > seconds + _MOST_TRACKED_SECONDS:
            break
        voiced = np.mean(track_pitch(pieces[index]).hertz > 0)
        scores[index] = bounds[index] * np.interp(voiced, [0.05, 0.3], [0.01, 1])
        tracked += lengths[index]
    return scores


def _upper_bound(piece: Sound) -> float:
    """The score before voicing, from 0 to 1. Noise, clipping, silence and music lower it."""
    blocks = _blocks(piece)
    spectra = _spectra(blocks)
    audible = _audible(spectra.sum(axis=1))
    # A note keeps its spectrum for 100 ms, and speech seldom does.
    shapes = np.sqrt(spectra / (spectra.sum(axis=1, keepdims=True) + _SILENCE))
    sustained = (shapes[3:] * shapes[:-3]).sum(axis=1) > 0.95
    return float(
        np.interp(_speech_to_noise_db(spectra), [5, CLEAN_DB], [0.01, 1])
        * np.interp(_clipped_share(blocks), [0, 5 * CLIPPED_SHARE], [1, 0.2])
        * np.interp(audible.sum() * BLOCK_SECONDS, [0, 1], [0.01, 1])
        * np.interp(audible.mean(), [0, 0.6], [0.01, 1])
        * np.interp(sustained[audible[3:]].sum() / max(audible.sum(), 1), [0.1, 0.3], [1, 0.05])
    )


def faded(piece: Sound) -> Array:
    """The samples, faded in and out so that a join does not click."""
    steps = np.arange(len(piece.samples), dtype=np.float32) / (_FADE_SECONDS * piece.rate)
    return piece.samples * np.minimum(np.minimum(steps, steps[::-1]), 1)
