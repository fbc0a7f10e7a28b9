"""Playing Kokoro: onnxruntime up to the generator, and our faster convolutions in it.

What comes before the generator is LSTMs and many small operations, where onnxruntime is the
quicker. It also has to make the harmonic source, whose phase nothing else reproduces.
"""

from collections.abc import Collection, Mapping
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from voiceclone_cli.base.cache import Entry
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.formats.onnx_outline import Outline
from voiceclone_cli.graph.runtime import Session, relative_error
from voiceclone_cli.ops.compose import no_grad
from voiceclone_cli.parallel.threads import together, using_threads
from voiceclone_cli.tts.kokoro.adapter import refuse_an_export
from voiceclone_cli.tts.kokoro.generator import Generator, Style
from voiceclone_cli.tts.kokoro.graph_names import (
    DURATIONS,
    ENERGY,
    FEATURES,
    PHONEMES,
    PITCH,
    SOURCE,
    TIMBRE,
    WAVEFORM,
)
from voiceclone_cli.tts.kokoro.source import Source
from voiceclone_cli.tts.trainable import Frames

_TOLERANCE = 1e-3  # 60 dB
_PROBE = {FEATURES: (1, 512, 2), SOURCE: (1, 22, 2 * 60 + 1), TIMBRE: (1, 128)}  # 25 ms
_FRAMES = (PHONEMES, PITCH, ENERGY)


def open_player(path: Path, threads: int | None, optimize: bool) -> "FastPlayer | RuntimePlayer":
    """A player turns the model's inputs into a waveform. They may replace any of its `biases`."""
    if optimize:
        try:
            return FastPlayer(path, threads)
        except (InputError, LookupError, ValueError):  # quantised, or laid out otherwise
            player = RuntimePlayer(path, threads)  # it refuses an unusable file, before the notice
            notify("info", f"{path.name} is not Kokoro's float32 export, so it may speak slowly.")
            return player
    return RuntimePlayer(path, threads)


class Halves:
    """The model in two parts, so that the frames between them can be edited or cropped."""

    def __init__(
        self, model: Outline, threads: int | None, results: Collection[str] = (WAVEFORM,)
    ) -> None:
        self.biases = _adain_biases(model)
        # With `speed` as an input of no fixed shape, each token can have its own.
        self._encoder = Session.of_outline(model, ["speed"], [DURATIONS, *_FRAMES], threads)
        self._decoder = Session.of_outline(model, _FRAMES, results, threads, self.biases)

    def frames(self, inputs: Mapping[str, Array]) -> tuple[Frames, Array]:
        """What the decoder would read, and how many frames each token lasts."""
        made = self._encoder({name: inputs[name] for name in self._encoder.inputs})
        durations = np.maximum(made[DURATIONS][0].round(), 1).astype(int)
        return Frames(made[PHONEMES][0].T, made[PITCH][0], made[ENERGY][0]), durations

    def decode(self, frames: Frames, inputs: Mapping[str, Array]) -> Array:
        return self._decoded(frames, inputs)[WAVEFORM][0]

    def _decoded(self, frames: Frames, inputs: Mapping[str, Array]) -> Tensors:
        feed = {name: x for name, x in inputs.items() if name == "style" or name in self.biases}
        feed |= {PHONEMES: frames.phonemes.T[None], PITCH: frames.pitch[None]}
        return self._decoder(feed | {ENERGY: frames.energy[None]})


class FastPlayer(Halves):
    """With our generator. Refuses a network for which that does not give onnxruntime's result."""

    def __init__(self, path: Path, threads: int | None) -> None:
        model = Outline(path)
        refuse_an_export(model.metadata, path)
        open_sessions = partial(super().__init__, model, threads, [FEATURES, TIMBRE])
        with using_threads(threads):
            _, self.generator = together(open_sessions, partial(Generator, model))
        self._source, self._threads = Source(model), threads
        # The same nodes, reading the same places in the file, need not be compared again.
        passed = Entry("generators", model.part(_PROBE, [WAVEFORM]))
        if passed.read() is None:
            self._compare_generators(model)
            passed.write()

    @property
    def halves(self) -> Halves:
        return self

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        return self.decode(self.frames(inputs)[0], inputs)

    def decode(self, frames: Frames, inputs: Mapping[str, Array]) -> Array:
        with using_threads(self._threads):
            return self._generate(self._decoded(frames, inputs), self._source(frames.pitch), inputs)

    def _generate(self, made: Tensors, source: Array, biases: Mapping[str, Array]) -> Array:
        features = np.ascontiguousarray(made[FEATURES][0].T)
        with no_grad():
            return self.generator(features, source, Style(made[TIMBRE][0], biases))[0]

    def _compare_generators(self, model: Outline) -> None:
        rng = np.random.default_rng(0)
        probe = {name: 0.1 * rng.standard_normal(size, np.float32) for name, size in _PROBE.items()}
        expected = Session.of_outline(model, _PROBE, [WAVEFORM], 1)(probe)[WAVEFORM][0]
        with np.errstate(all="ignore"), using_threads(self._threads):
            error = relative_error(self._generate(probe, probe[SOURCE][0].T, {}), expected)
        if error > _TOLERANCE:
            raise ValueError(f"its generator is {error:.2g} away from ours")


class RuntimePlayer:
    generator = None

    def __init__(self, path: Path, threads: int | None) -> None:
        self._path, self._threads = path, threads
        self._session = Session.open(path, threads)
        refuse_an_export(self._session.metadata, path)

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        is_adapted = not inputs.keys() <= self._session.inputs.keys()
        return (self._adaptable if is_adapted else self._session)(inputs)[WAVEFORM][0]

    @cached_property
    def biases(self) -> Tensors:
        return _adain_biases(Outline(self._path))

    @cached_property
    def halves(self) -> Halves | None:
        """None for an export whose inner tensors have other names or types."""
        try:
            return Halves(Outline(self._path), self._threads)
        except InputError:
            return None

    @cached_property
    def _adaptable(self) -> Session:
        return Session.of_outline(Outline(self._path), [], [WAVEFORM], self._threads, self.biases)


def _adain_biases(model: Outline) -> Tensors:
    """Found by name, since quantising replaces the layers' nodes."""
    names = (n for n in model.tensors if n.startswith("decoder.") and n.endswith(".fc.bias"))
    return {name: bias for name in names if (bias := model.array(name)).dtype == np.float32}
