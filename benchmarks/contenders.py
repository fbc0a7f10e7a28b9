"""Each network that waits/kernels.py times, as we run it and as its peer does.

    python benchmarks/contenders.py NAME MODELS THREADS

A contender loads its model and returns the work as a function, which returns arrays to compare.
Each runs in a process of its own, so that it has the memory and the threads to itself. It does the
work once for each line of standard input, and prints the seconds taken. At the end it saves the
arrays as NAME.npz.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measuring import KOKORO_PRESETS, SAMPLES, SHARED

from voiceclone_cli.base.types import Array

Work = Callable[[], list[Array]]

FLOW_STEPS = 5
SENTENCE = "<en>The young judge chose a blue shirt and left.</en>"
PARAGRAPH = (
    "The harbour was quiet when the last ferry came in, and most of the lamps had gone out. A boy"
    " on the quay caught the rope and made it fast. Then the passengers climbed the steps, one"
    " after another, and went off up the hill in silence."
)


def mel_and_f0(seconds: float) -> tuple[Array, Array]:
    frames = round(seconds * 44_100 / 512)
    mel, f0 = np.load(SAMPLES / "mel.npy"), np.load(SAMPLES / "f0.npy")
    return np.resize(mel, (frames, 128)), np.resize(f0[f0 > 0], frames)


def noise(*shape: int) -> Array:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def latent(seconds: float) -> Array:
    return noise(1, 144, int(np.ceil(seconds * 44_100 / 3072)))


def onnxruntime_work(path: Path, threads: int, **inputs: Array) -> Work:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda: [session.run(None, inputs)[0][0]]


def torch_with_tools(threads: int) -> Any:
    import torch

    torch.set_num_threads(threads)
    sys.path += [str(SHARED / "tools"), str(SHARED / "tools" / "supertonic_twin")]
    return torch


def nsf_forward(models: Path, threads: int) -> Work:
    from voiceclone_cli import load_vocoder
    from voiceclone_cli.config.settings import load_config

    vocoder: Any = load_vocoder(models / "nsf/model.ckpt", threads=threads)
    stream = partial(vocoder.stream, *mel_and_f0(20), load_config().vocode.chunk_frames, 0)
    return lambda: [np.concatenate(list(stream()))]


def nsf_forward_peer(models: Path, threads: int) -> Work:
    mel, f0 = mel_and_f0(20)
    return onnxruntime_work(models / "nsf/model.onnx", threads, mel=mel[None], f0=f0[None])


def nsf_backward(models: Path, threads: int) -> Work:
    from voiceclone_cli import load_vocoder

    vocoder: Any = load_vocoder(models / "nsf/model.ckpt", threads=threads)
    inputs = mel_and_f0(3)

    def work() -> list[Array]:
        wav, pullback = vocoder.vjp(*inputs)
        return [wav, *pullback(noise(len(wav)))]

    return work


def nsf_backward_peer(models: Path, threads: int) -> Work:
    torch = torch_with_tools(threads)
    import make_nsf

    model = make_nsf.load(models / "nsf")
    inputs = [torch.tensor(x[None], requires_grad=True) for x in mel_and_f0(3)]

    def work() -> list[Array]:
        wav = model(*inputs)
        grads = torch.autograd.grad(wav, inputs, torch.tensor(noise(*wav.shape)))
        return [x.detach().numpy()[0] for x in (wav, *grads)]

    return work


def vocoder_forward(models: Path, threads: int) -> Work:
    from voiceclone_cli import load_vocoder

    vocoder: Any = load_vocoder(models / "supertonic-3", threads=threads)
    x = latent(20)[0]
    return lambda: [vocoder(x)]


def vocoder_forward_peer(models: Path, threads: int) -> Work:
    return onnxruntime_work(models / "supertonic-3/onnx/vocoder.onnx", threads, latent=latent(20))


def supertonic_inputs(folder: Path) -> tuple[Array, Array, Array]:
    import json

    indexer = json.loads((folder / "onnx/unicode_indexer.json").read_bytes())
    style = json.loads((folder / "voice_styles/F1.json").read_bytes())["style_ttl"]["data"]
    return np.array([indexer[ord(c)] for c in SENTENCE]), np.array(style, np.float32), latent(3)


def opened(name: str | Path, threads: int) -> Any:
    from voiceclone_cli.config.settings import load_config
    from voiceclone_cli.store.catalog import locate
    from voiceclone_cli.tts.family import open_model

    return open_model(locate(name, load_config().models), load_config(), threads)


def kokoro_inputs(threads: int) -> tuple[Any, Any, Any]:
    from voiceclone_cli.tts.voice_files import read_voice

    model = opened("kokoro", threads)
    [chunk] = model.chunks(PARAGRAPH, "en")
    return model, chunk, read_voice(KOKORO_PRESETS / "af_heart.bin")


def kokoro(models: Path, threads: int) -> Work:
    model, chunk, voice = kokoro_inputs(threads)
    return lambda: [model.synthesize(chunk, voice).samples]


def kokoro_peer(models: Path, threads: int) -> Work:
    from voiceclone_cli.tts.kokoro.style import model_inputs
    from voiceclone_cli.tts.kokoro.text import Tokenizer

    model, chunk, voice = kokoro_inputs(threads)
    weights, tokenizer = model.files
    inputs = model_inputs(Tokenizer(tokenizer).ids(chunk.phonemes), voice, 1)
    return onnxruntime_work(weights, threads, **inputs)


def supertonic_backward(version: int, models: Path, threads: int) -> Work:
    folder = models / f"supertonic-{version}"
    network, inputs = opened(folder, threads).differentiable(), supertonic_inputs(folder)

    def work() -> list[Array]:
        wav, pullback = network.style_to_waveform(*inputs, FLOW_STEPS)
        return [wav, pullback(noise(len(wav)))]

    return work


def supertonic_backward_peer(version: int, models: Path, threads: int) -> Work:
    torch = torch_with_tools(1)  # the twin's weights depend on the order of its sums
    import graphs
    import make_twin

    folder = models / f"supertonic-{version}"
    model = make_twin.make_model(make_twin.Release.read(folder), version, "full", 0)
    networks = graphs.make_graphs(model, version)
    torch.set_num_threads(threads)
    ids, style, start = map(torch.tensor, supertonic_inputs(folder))
    style.requires_grad_()

    def work() -> list[Array]:
        text = networks["text_encoder"](ids[None], style, torch.ones(1, 1, len(ids)))
        flowed = graphs.flow(networks["vector_estimator"], start, text, style, FLOW_STEPS)
        wav = networks["vocoder"](flowed)[0]
        (grad,) = torch.autograd.grad(wav, style, torch.tensor(noise(len(wav))))
        return [wav.detach().numpy(), grad.numpy()]

    return work


CONTENDERS: dict[str, Callable[[Path, int], Work]] = {
    "kokoro": kokoro,
    "kokoro-peer": kokoro_peer,
    "nsf-forward": nsf_forward,
    "nsf-forward-peer": nsf_forward_peer,
    "nsf-backward": nsf_backward,
    "nsf-backward-peer": nsf_backward_peer,
    "vocoder-forward": vocoder_forward,
    "vocoder-forward-peer": vocoder_forward_peer,
    "supertonic-2": partial(supertonic_backward, 2),
    "supertonic-2-peer": partial(supertonic_backward_peer, 2),
    "supertonic-3": partial(supertonic_backward, 3),
    "supertonic-3-peer": partial(supertonic_backward_peer, 3),
}


if __name__ == "__main__":
    name, folder, count = sys.argv[1:]
    contender = CONTENDERS[name](Path(folder), int(count))
    for _ in sys.stdin:
        started = time.perf_counter()
        outputs = contender()
        print(time.perf_counter() - started, flush=True)
    np.savez(name, *outputs)
