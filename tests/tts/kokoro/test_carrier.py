import numpy as np
import pytest

from voiceclone_cli import Synthesizer
from voiceclone_cli.asr.whisper import open_whisper
from voiceclone_cli.asr.word_errors import word_errors
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.config.settings import load_config


@pytest.mark.parametrize("optimize", ["true", "false"])
def test_a_stored_voice_adds_nothing_to_a_lone_word(kokoro_folder, shared, tmp_path, optimize):
    (config := tmp_path / "config.toml").write_text(f"optimize = {optimize}")
    speaker, words = Synthesizer(kokoro_folder, config=config), ["No.", "# Water", "“Stop!”"]
    voice = shared / "released/42144af/ref.bin"
    said = [Sound(np.concatenate([*speaker.stream(w, voice)]), 24_000) for w in words]
    heard = open_whisper(load_config(), 1).transcribe([s.at(16_000).samples for s in said], "en")
    assert list(map(word_errors, words, heard)) == [0, 0, 0]
