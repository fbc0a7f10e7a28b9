"""Supertonic in NumPy: style -> text encoder -> vector estimator x N -> vocoder, and back."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.types import Array, Tensors, Vjp
from voiceclone_cli.graph.graph import load_graph
from voiceclone_cli.graph.runtime import Session, relative_error
from voiceclone_cli.ops.natural_gradient import Layout
from voiceclone_cli.ops.norms import unit_length
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.supertonic.flow import Estimator, euler, sample
from voiceclone_cli.tts.supertonic.optimize import optimized_estimator
from voiceclone_cli.tts.supertonic.recipe import FLOW_STEPS
from voiceclone_cli.tts.supertonic.synthesis import starting_noise, text_inputs
from voiceclone_cli.tts.supertonic.text import TextRules
from voiceclone_cli.tts.supertonic.voice_file import STYLE_SHAPES
from voiceclone_cli.tts.trainable import Prosody
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.vocoders.supertonic.onnx_weights import load_supertonic_vocoder


class DifferentiableSupertonic:
    def __init__(
        self,
        networks: Mapping[str, Path],
        sessions: Callable[[], Mapping[str, Session]],
        rules: TextRules,
        speed: float,
        seed: int,
        dtype: DTypeLike,
        threads: int | None,
        optimize: bool,
    ) -> None:
        load = partial(load_graph, dtype=dtype, threads=threads, optimize=optimize)
        self.duration_predictor = load(networks["duration_predictor"])
        self.text_encoder = load(networks["text_encoder"])
        build = optimized_estimator if optimize else Estimator
        self.estimator = build(load(networks["vector_estimator"]))
        self.vocoder = load_supertonic_vocoder(networks["vocoder"], dtype, threads, optimize)
        self._sessions, self._rules, self._speed, self._seed = sessions, rules, speed, seed
        self._encoded: dict[bytes, Tensors] = {}

    def layout(self, with_adapter: bool) -> Layout:
        return Layout(np.ones(np.prod(STYLE_SHAPES["style_ttl"]), np.float32), [], [])

    def source(self, chunk: Chunk, voice: Voice) -> Chunk:
        return chunk

    def vjp(self, source: Chunk, voice: Voice) -> Vjp:
        wav, pullback = self.synthesize(source, voice)
        return wav, lambda d_wav: self.project(voice, pullback(d_wav)).reshape(1, -1)

    def stepped(self, voice: Voice, change: Array) -> Voice:
        style = voice["style_ttl"]
        moved = style + self.project(voice, change.reshape(style.shape))
        return voice | {"style_ttl": unit_length(moved)[0]}

    def synthesize(self, prompt: Chunk, voice: Voice) -> Vjp:
        ids = self._rules.ids(prompt.text, prompt.lang)
        noise = starting_noise(ids, self.predict_prosody(prompt, voice).seconds, self._seed)
        return self.style_to_waveform(ids, voice["style_ttl"], noise, FLOW_STEPS)

    def style_to_waveform(self, ids: Array, style: Array, noise: Array, steps: int) -> Vjp:
        text_emb, pull_text = self.encode_text(ids, style)
        conditions = {"text_emb": text_emb, "style_ttl": style}
        latent, pull_flow = euler(self.estimator, noise, conditions, steps)
        wav, pull_vocoder = self.vocoder.vjp(latent[0])

        def pullback(d_wav: Array) -> Array:
            (d_latent,) = pull_vocoder(d_wav)
            grads = pull_flow(d_latent[None])
            return grads["style_ttl"] + pull_text(grads["text_emb"])

        return wav, pullback

    def encode_text(self, ids: Array, style: Array) -> Vjp:
        """The style enters only the last two attentions; the rest is done once for each text."""
        if (key := ids.tobytes()) not in self._encoded:
            self._encoded[key] = self.text_encoder.precompute(text_inputs(ids), ["style_ttl"])
        inputs = self._encoded[key] | {"style_ttl": style}
        outputs, pullback = self.text_encoder.vjp(inputs, ["style_ttl"])
        return outputs["text_emb"], lambda grad: pullback({"text_emb": grad})["style_ttl"]

    def project(self, voice: Voice, change: Array) -> Array:
        """The style's rows have length 1."""
        style = voice["style_ttl"]
        return change - style * np.vecdot(style, change)[..., None]

    def predict_prosody(self, prompt: Chunk, voice: Voice) -> Prosody:
        text, speed = text_inputs(self._rules.ids(prompt.text, prompt.lang)), self._speed
        inputs = text | {"style_dp": voice["style_dp"]}
        outputs, pullback = self.duration_predictor.vjp(inputs, ["style_dp"])
        return Prosody(
            outputs["duration"].item() / speed,
            np.zeros(0),
            lambda d_seconds, _: pullback({"duration": np.ravel(d_seconds) / speed})["style_dp"],
        )

    def errors_against_runtime(self, prompt: Chunk, voice: Voice) -> dict[str, float]:
        errors = {}

        def compared(name: str, ours: Callable[[Tensors], Tensors], inputs: Tensors) -> Array:
            [(output, expected)] = self._sessions()[name](inputs).items()
            errors[name] = relative_error(ours(inputs)[output], expected)
            return expected

        def vocode(inputs: Tensors) -> Tensors:
            return {"wav_tts": self.vocoder(inputs["latent"][0])[None]}

        ids = self._rules.ids(prompt.text, prompt.lang)
        text, style = text_inputs(ids), {"style_ttl": voice["style_ttl"]}
        pace = {"style_dp": voice["style_dp"]}
        seconds = compared("duration_predictor", self.duration_predictor, text | pace).item()
        conditions = style | {"text_emb": compared("text_encoder", self.text_encoder, text | style)}
        noise = starting_noise(ids, seconds, self._seed)
        # Two long steps: the first is computed in its own way, and short ones would hide errors.
        latent = sample(self._sessions()["vector_estimator"], noise, conditions, 2)
        ours, _ = euler(self.estimator, noise, conditions, 2)
        errors["vector_estimator"] = relative_error(ours, latent)
        compared("vocoder", vocode, {"latent": latent})
        return errors
