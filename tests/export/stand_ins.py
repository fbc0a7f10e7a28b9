"""As much of `kokoro`, mlx-audio and what they import as a recipe may use, in NumPy.

The models have the real decoder's biases. Each sample of their speech is the code point of the
phoneme that it belongs to, and their phonemes are the text itself.
"""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import safetensors.numpy

from tests.export.voices import real_biases
from voiceclone_cli.formats.torch import TorchFile


class Tensor(np.ndarray):
    def to(self, device):
        assert device == Model.device
        return self


class Model:
    device = "cpu"

    def __init__(self):
        biases = real_biases(seed=0).items()
        self.weights = {f"decoder.{name}": SimpleNamespace(data=bias) for name, bias in biases}


class KModel(Model):
    def get_parameter(self, target):
        return self.weights[target]


class MlxModel(Model):
    def parameters(self):
        return SimpleNamespace(leaves=[(name, each.data) for name, each in self.weights.items()])

    def load_weights(self, file_or_weights, strict=True):
        """As in MLX, an unknown name is ignored unless it is strict."""
        assert not strict, "the recipe gives only some of the weights"
        for name, value in file_or_weights:
            self.weights.get(name, SimpleNamespace()).data = value


class Pipeline:
    audio_shape = (-1,)

    def __init__(self, lang_code, model):
        assert lang_code in "abefhip"
        self.model, self.voices, self.spoken = model, {}, []

    def __call__(self, text, voice=None, speed=1):
        for line in text.splitlines():
            [result] = self.generate_from_tokens(line, voice, speed)
            yield line, line, result.audio

    def generate_from_tokens(self, tokens, voice, speed=1):
        self.spoken.append((tokens, self.voices[voice]))
        codes = np.array([0, *map(ord, tokens), 0])
        durations = 1 + codes % 3
        audio = np.repeat(codes, 600 * durations).reshape(self.audio_shape)
        yield SimpleNamespace(audio=audio, pred_dur=durations)


class KPipeline(Pipeline):
    def __init__(self, lang_code, repo_id=None):
        assert repo_id in (None, "hexgrad/Kokoro-82M")
        super().__init__(lang_code, KModel())


class KokoroPipeline(Pipeline):
    audio_shape = (1, -1)

    def __init__(self, lang_code, model, repo_id):
        assert isinstance(model, MlxModel)
        super().__init__(lang_code, model)


def _torch_load(f, weights_only=True):
    with Path(f).open("rb") as stream:
        file = TorchFile(stream, f)
        return file.array(file.root)


def _load_file(filename):
    return {name: x.view(Tensor) for name, x in safetensors.numpy.load_file(filename).items()}


def install(monkeypatch):
    mlx_core = SimpleNamespace(load=safetensors.numpy.load_file)
    modules = {
        "torch": SimpleNamespace(load=_torch_load),
        "safetensors.torch": SimpleNamespace(load_file=_load_file),
        "kokoro": SimpleNamespace(KPipeline=KPipeline),
        "mlx": SimpleNamespace(core=mlx_core),
        "mlx.core": mlx_core,
        "mlx.utils": SimpleNamespace(tree_flatten=lambda tree: tree.leaves),
        "mlx_audio.tts.models.kokoro": SimpleNamespace(KokoroPipeline=KokoroPipeline),
        "mlx_audio.tts.utils": SimpleNamespace(
            load_model=lambda path: {"mlx-community/Kokoro-82M-bf16": MlxModel}[path]()
        ),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setitem(vars(safetensors), "torch", modules["safetensors.torch"])
