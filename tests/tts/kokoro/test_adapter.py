import numpy as np
import pytest

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.kokoro.adapter import adapted_biases
from voiceclone_cli.tts.kokoro.voice_file import mean_voice


def test_one_for_other_layers_is_not_applied():
    biases, voice = {"b.fc.bias": np.ones(2)}, mean_voice() | {"b.fc.bias": np.ones(1)}
    with pytest.raises(InputError, match=r"does not fit m\.onnx.*b\.fc\.bias"):
        adapted_biases(biases, voice, "m.onnx")
