"""A voice takes on its reference's pace. The reference is a preset, played slow or fast."""

import numpy as np
import pytest
import soundfile

from tests.enrolling import shorten_prompts
from tests.models import opened
from voiceclone_cli import enroll
from voiceclone_cli.audio.analysis.pace import speaking_seconds
from voiceclone_cli.tts.voice_files import read_voice

pytestmark = [pytest.mark.kokoro, pytest.mark.slow]
SAID = (
    "He had been walking since dawn, and the road showed no sign of ending. At last a farmhouse"
    " appeared beyond the hill, with smoke rising from its chimney."
)
NEW = "Nobody could remember when the museum had last opened its doors on a Sunday morning."


def spoken(model, text, voice, speed=None):
    sounds = [model.synthesize(prompt, voice, speed) for prompt in model.chunks(text, "en")]
    return np.concatenate([sound.at(16_000).samples for sound in sounds])


@pytest.mark.parametrize(
    ("preset", "speed", "transcript"), [("af_heart", 0.8, None), ("am_michael", 1.2, SAID)]
)
def test_pace_on_new_text_is_within_a_tenth(
    kokoro_folder, shared, tmp_path, preset, speed, transcript, monkeypatch
):
    shorten_prompts(monkeypatch)
    model = opened(kokoro_folder)
    speaker = read_voice(shared / f"kokoro-voices/{preset}.bin")
    soundfile.write(tmp_path / "ref.wav", spoken(model, SAID, speaker, speed), 16_000)

    result = enroll(
        tmp_path / "ref.wav",
        tmp_path / "voice.bin",
        model="kokoro",
        speaker_encoder="spectral",
        steps=1,
        transcript=transcript,
        verify=False,
    )
    copy = read_voice(result.voice)
    wanted = speaking_seconds(spoken(model, NEW, speaker, speed))
    assert wanted / speaking_seconds(spoken(model, NEW, copy)) == pytest.approx(1, abs=0.1)
