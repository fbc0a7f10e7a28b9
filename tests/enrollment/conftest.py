import pytest

from tests.enrolling import WITH_WHISPER
from voiceclone_cli.enrollment.models import load_models
from voiceclone_cli.enrollment.options import FitOptions


@pytest.fixture(scope="module")
def kokoro(kokoro_folder, shared, tmp_path_factory):
    """Real Kokoro with its presets and Whisper, and no speaker encoder."""
    config = tmp_path_factory.mktemp("config") / "own.toml"
    config.write_text(WITH_WHISPER.replace("wav2vec2-base", ""))
    presets = shared / "kokoro-voices"
    models = load_models(FitOptions(config=config, speaker_encoder="spectral", presets=presets))
    if models.whisper is None:
        pytest.skip("the hub does not serve Whisper")
    return models
