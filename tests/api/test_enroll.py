"""Enrollment into the twins, and into real weights where they can be had."""

import numpy as np
import pytest
import soundfile
from msgspec import structs

from tests.enrolling import shorten_recipe
from tests.models import opened, released
from tests.support import SAMPLES
from voiceclone_cli.api.enroll import enroll
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events
from voiceclone_cli.speaker.embedding import speech_of
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.prompts import prompts_in, stock_texts
from voiceclone_cli.tts.voice_files import read_voice, write_voice


@pytest.mark.slow
@pytest.mark.parametrize("twin", ["v2-small", "v3-small"])
def test_a_twin_moves_toward_its_own_other_preset_and_the_sdk_plays_it(
    shared, tmp_path, twin, monkeypatch
):
    from supertonic import TTS

    shorten_recipe(monkeypatch, check_every=25)
    # A twin's noise depends on the words, so it is fitted on those that it is scored on.
    english = stock_texts()["en"]
    texts = {"en": structs.replace(english, fitting=english.fitting[:5])}
    monkeypatch.setattr("voiceclone_cli.tts.prompts.stock_texts", lambda: texts)
    monkeypatch.setattr("voiceclone_cli.tts.supertonic.differentiable.FLOW_STEPS", 5)
    folder, config = shared / "oracles/supertonic" / twin, tmp_path / "trial.toml"
    config.write_text("say.flow_steps = 5\n[recipes.supertonic]\nlearning_rate = 2e-3")
    model, loss = opened(folder, config), SpectralEncoder()
    presets, prompts = read_presets(model), prompts_in("en", model).fitting[:5]
    spoken = np.concatenate([model.synthesize(prompt, presets["M3"]).samples for prompt in prompts])
    soundfile.write(tmp_path / "goal.wav", spoken, 44_100, "FLOAT")
    (tmp_path / "start").mkdir()
    write_voice(tmp_path / "start/F1.json", presets["F1"])

    result = enroll(
        tmp_path / "goal.wav",
        tmp_path / "voice.json",
        model=folder,
        speaker_encoder="spectral",
        presets=tmp_path / "start",
        steps=90,
        config=config,
    )

    def fitted_loss(voice):
        target = loss.embed(speech_of(read_audio(tmp_path / "goal.wav")))
        sounds = (model.synthesize(prompt, voice) for prompt in prompts)
        return np.mean([loss.distance(loss.embed(speech_of(s)), target)[0] for s in sounds])

    assert fitted_loss(read_voice(result.voice)) < fitted_loss(presets["F1"]) / 2

    sdk = TTS(model.name, model_dir=folder, auto_download=False)
    wav, _ = sdk.synthesize("Hello.", sdk.get_voice_style_from_path(result.voice), lang="en")
    assert np.isfinite(wav).all()
    assert wav.std() > 0.01


@pytest.mark.released
@pytest.mark.parametrize("name", ["supertonic-3", "supertonic-2", "supertonic-1"])
def test_released_supertonic_agrees_with_onnxruntime_and_enrolls(name, tmp_path):
    model = opened(released(name))
    errors = model.differentiable().errors_against_runtime(
        prompts_in("en", model).fitting[0], read_presets(model)["F1"]
    )
    assert max(errors.values()) < 1e-3

    result = enroll(
        SAMPLES / "ref.wav",
        tmp_path / "v.json",
        model=name,
        speaker_encoder="spectral",
        steps=15,
        keep_pace=True,
    )
    assert result.after.score > result.before.score


def test_progress_is_heard_before_any_file_is_read(tmp_path):
    heard = []
    with pytest.raises(InputError, match=r"missing\.wav"):
        enroll(
            tmp_path / "missing.wav", events=Events(lambda progress: heard.append(progress.stage))
        )
    assert heard == ["Reading the recordings"]
