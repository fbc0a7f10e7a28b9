"""Whether the loss's pitch term, which hears only the waveform, can set a real model's pitch.

    python benchmarks/pitch_term.py

Supertonic depends on that term, and its released weights are not to be had. So Kokoro stands in:
its prosody descends the term alone, and its pitch curve is never read. That takes a gradient
through the harmonic source, which enrollment does without.
"""

import math
import sys
from functools import partial

import numpy as np
from contenders import opened
from measuring import report
from quality import praat_pitch

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.enrollment.losses.pitch import PitchLoss
from voiceclone_cli.ops.adam import Adam
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.speaker.embedding import comparable
from voiceclone_cli.tts.kokoro.differentiable import DifferentiableKokoro
from voiceclone_cli.tts.kokoro.graph_names import PROSODY, SOURCE, WAVEFORM
from voiceclone_cli.tts.kokoro.style import SAMPLE_RATE
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.prompts import prompts_in
from voiceclone_cli.tts.voice import Voice

SPECTRA = "/decoder/decoder/generator/STFT_output_0"  # [1, frames, bins, 2]
FAINT = 0.01  # a fainter bin's phase is rounding noise
STEPS, LEARNING_RATE, BETAS = 14, 0.02, (0.5, 0.99)


def through_the_source(kokoro: DifferentiableKokoro, prompt: Chunk, voice: Voice) -> Vjp:
    """The waveform, and its pullback to the prosody."""
    inputs = kokoro.inputs(prompt, voice)
    spectra, pull_spectra = kokoro.graph.vjp(inputs, [PROSODY], [SPECTRA])
    bins = (spectra[SPECTRA] @ [1, 1j]).mT
    source = {SOURCE: np.concatenate([np.abs(bins), np.angle(bins)], axis=1)}
    outputs, pull_waveform = kokoro.graph.vjp(inputs | source, [PROSODY, SOURCE])

    def pullback(d_wav: Array) -> Array:
        grads = pull_waveform({WAVEFORM: d_wav[None]})
        d_size, d_phase = np.split(grads[SOURCE], 2, axis=1)
        size = np.where(np.abs(bins) > FAINT, np.abs(bins), np.inf)
        d_bins = ((d_size + 1j * d_phase / size) * bins / size).mT
        d_spectra = np.stack([d_bins.real, d_bins.imag], axis=-1)
        return (grads[PROSODY] + pull_spectra({SPECTRA: d_spectra})[PROSODY])[0]

    return outputs[WAVEFORM][0], pullback


def main() -> None:
    model = opened("kokoro", 0)
    prompts = prompts_in("en", model)
    kokoro, verdicts = model.differentiable(), []
    heard = (partial(resample, from_rate=SAMPLE_RATE, to_rate=RATE), comparable)
    # One style for texts of every length, as Supertonic has.
    first = mean_voice() | {"style": np.tile(mean_voice()["style"][80], (510, 1))}
    start = praat_pitch(model.synthesize(prompts.tuning, first).at(16_000).samples)
    for semitones in (-4, 4):
        goal = start * 2 ** (semitones / 12)
        loss, voice, adam = PitchLoss(goal), first, Adam.start(np.zeros(128, np.float32))
        for step, prompt in enumerate(prompts.fitting[:STEPS]):
            wav, pullback = through_the_source(kokoro, prompt, voice)
            pitch, pull_pitch = sequential(wav, (*heard, loss.embed_with_pullback))
            _, d_pitch = loss.distance(pitch, np.array([math.log(goal)], np.float32))
            direction, adam = adam.step(pullback(pull_pitch(d_pitch)), BETAS)
            voice = model.moved(voice, "prosody", -LEARNING_RATE * (1 - step / STEPS) * direction)
        made = model.synthesize(prompts.tuning, voice).at(16_000).samples
        moved = 12 * math.log2(praat_pitch(made) / start)
        line = f"Asked for {semitones:+} semitones; on a new sentence, Praat hears {moved:+.1f}"
        verdicts.append(report(line, abs(moved - semitones) <= 1))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
