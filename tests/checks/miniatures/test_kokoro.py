import onnx
import pytest

from tests.models import opened
from tests.tiny_speakers import RECORDED
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.tts.presets import read_presets


def test_its_graph_is_valid_and_has_the_export_s_interface(tiny_kokoro):
    model = onnx.load(tiny_kokoro / "onnx/model.onnx")
    onnx.checker.check_model(model, full_check=True)
    names = [value.name for value in (*model.graph.input, *model.graph.output)]
    assert names == ["input_ids", "style", "speed", "waveform"]


@pytest.mark.parametrize(("preset", "hertz"), [("af_heart", 200), ("am_adam", 120)])
def test_speed_changes_the_length_and_leaves_the_preset_s_pitch(tiny_kokoro, preset, hertz):
    model = opened(tiny_kokoro)
    [chunk], voice = model.chunks(RECORDED, "en-US"), read_presets(model)[preset]
    usual, slow = (model.synthesize(chunk, voice, speed) for speed in (1, 0.5))
    assert slow.seconds == pytest.approx(2 * usual.seconds, rel=0.1)
    assert [median_pitch(usual), median_pitch(slow)] == pytest.approx([hertz] * 2, rel=0.05)
