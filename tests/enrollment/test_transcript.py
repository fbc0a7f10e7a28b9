import numpy as np
import pytest
import soundfile
from voiceclone_cli.enrollment.stages.manner import manner_of
from voiceclone_cli.enrollment.transcript import Transcript

from tests.enrolling import reference_of
from voiceclone_cli.asr.word_errors import word_errors
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import Events

pytestmark = [pytest.mark.kokoro, pytest.mark.slow]
FIRST, SECOND = "Father can't ask for water.", "Our car is rather fast."
START = ("af_sarah", "bf_alice")


def aligned(models, path, given=None, lang="en"):
    return Transcript(models, reference_of(path), given, lang, Events()).aligned(START)


def recorded(models, path, preset, lang, speed=1.0):
    """Two sentences, with a pause that Whisper would not go on after."""
    first, second = (
        models.tts.synthesize(models.tts.chunks(text, lang)[0], models.presets[preset], speed)
        for text in (FIRST, SECOND)
    )
    soundfile.write(path, np.concatenate([first.samples, np.zeros(72_000), second.samples]), 24_000)
    return path


@pytest.fixture(scope="module")
def briton(kokoro, tmp_path_factory):
    return recorded(kokoro, tmp_path_factory.mktemp("ref") / "ref.wav", "bf_emma", "en-GB")


def test_whisper_hears_past_a_pause_and_the_alignment_tells_the_accent(kokoro, briton):
    if kokoro.whisper is None:
        pytest.skip("the hub does not serve Whisper")
    stretches, lang = aligned(kokoro, briton)
    heard = " ".join(prompt.text for stretch in stretches for prompt in stretch.prompts)
    assert word_errors(f"{FIRST} {SECOND}", heard) <= 1
    assert lang == "en-GB"
    (stretch,) = stretches
    assert stretch.durations.min() >= 1
    assert stretch.durations.sum() * 400 == len(stretch.samples) == len(stretch.frames.pitch) * 200


def test_the_text_beside_a_recording_is_used_and_shows_a_slow_speaker(
    kokoro, tmp_path, monkeypatch
):
    monkeypatch.setitem(vars(kokoro), "whisper", None)
    (tmp_path / "ref.txt").write_text(f"{FIRST} {SECOND}")
    rates = []
    for speed in (1, 0.75):
        path = recorded(kokoro, tmp_path / "ref.wav", "af_heart", "en-US", speed)
        stretches, lang = aligned(kokoro, path, lang="en" if speed == 1 else "en-US")
        assert lang == "en-US"
        voice, sentences = kokoro.presets["af_sarah"], kokoro.prompts.validation
        rates.append(manner_of(stretches, kokoro.differentiable, voice, sentences).syllable_rate)
    assert rates[1] / rates[0] == pytest.approx(0.75, abs=0.1)


def test_other_words_are_left_out_with_a_warning(kokoro, briton, caplog):
    given = "Six big ships left the beach this evening in June."
    assert aligned(kokoro, briton, given, "en-GB").stretches == []
    assert "do not match the transcript" in caplog.text


def test_without_whisper_or_the_extra_the_remedy_is_given(kokoro, briton, monkeypatch, caplog):
    monkeypatch.setitem(vars(kokoro), "whisper", None)
    assert aligned(kokoro, briton).stretches == []
    assert "--transcript" in caplog.text

    def missing(*_):
        raise VoicecloneError("Install the kokoro extra.")

    monkeypatch.setattr(kokoro.tts, "prompts", missing)
    assert aligned(kokoro, briton, FIRST) == ([], "en-US")
    assert "kokoro extra" in caplog.text
    assert kokoro.prompts_in("es") is kokoro.prompts


def test_a_voice_is_fitted_and_previewed_in_its_own_language(kokoro):
    assert kokoro.tts.presets_for("es", kokoro.presets) == ["ef_dora", "em_alex", "em_santa"]
    assert "camisa" in kokoro.prompts_in("es").fitting[0].text
    american, british = (kokoro.prompts_in(lang).preview[0] for lang in ("en-US", "en-GB"))
    assert american.text == british.text
    assert american.phonemes != british.phonemes
