import numpy as np
import pytest

from tests.enrolling import reference_of
from tests.support import SAMPLES, assert_pullback
from voiceclone_cli.audio.features.speech import room_noise
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.enrollment.losses.guards import LoudnessGuard, RoughnessGuard, rumble_guard
from voiceclone_cli.enrollment.losses.likeness import Likeness
from voiceclone_cli.enrollment.losses.pitch import PitchLoss
from voiceclone_cli.enrollment.losses.terms import SPEECH, Penalty, signals_of, total_loss
from voiceclone_cli.speaker.onnx_encoder import OnnxEncoder
from voiceclone_cli.speaker.spectral import SpectralEncoder


def test_the_whole_loss_has_an_exact_gradient(campplus, rng):
    sample = read_audio(SAMPLES / "ref.wav")
    wav = 5 * sample.at(24_000).samples[:36_000].astype(float) + 1e-3 * rng.standard_normal(36_000)
    common = {"noise": room_noise(sample.at(16_000).samples, 16_000), "pooling": 0.6}
    encoder = OnnxEncoder("campplus", campplus, dtype=np.float64)
    terms = [
        Likeness("speaker", encoder, rng.standard_normal(192), **common),
        Likeness("spectral", SpectralEncoder(), rng.standard_normal(60) / 10, 0.3, **common),
        *(Penalty(g, 0.5) for g in (LoudnessGuard(), rumble_guard, RoughnessGuard(200, -3))),
    ]
    earlier = {"speaker": rng.standard_normal(192) / 14, "spectral": rng.standard_normal(60) / 10}

    def run(wav):
        signals, pullback = signals_of(wav, 24_000)
        loss = total_loss(terms, signals, np.random.default_rng(0), earlier)
        return loss.value, pullback(loss.gradients)

    assert_pullback(lambda x: run(x)[0], wav, lambda grad: grad * run(wav)[1], 1e-5, step=1e-10)


def test_steps_aim_at_the_short_target_and_scores_at_the_whole(rng):
    encoder, wav = SpectralEncoder(), rng.standard_normal(16_000)
    own = encoder.embed(wav)
    term = Likeness("speaker", encoder, own + 0.2, short_target=own)
    assert term({SPEECH: wav}, rng, {}).value < 0.01
    assert term.score(wav)[0] > 1


@pytest.mark.parametrize("semitones", [-2, 2])
def test_descending_the_pitch_term_moves_a_tone_toward_the_recording(semitones, rng):
    reference = reference_of(SAMPLES / "ref.wav")
    pitch = PitchLoss(reference.pitch)
    term = Likeness("pitch", pitch, reference.embedding(pitch))
    hertz, time = reference.pitch * 2 ** (semitones / 12), np.arange(8000) / 16_000

    def tone(hertz):
        return sum(np.sin(2 * np.pi * hertz * k * time) / k for k in range(1, 6))

    gradient = term({SPEECH: tone(hertz)}, rng, {}).gradients[SPEECH]
    assert np.sign(gradient @ (tone(hertz + 1e-3) - tone(hertz - 1e-3))) == np.sign(semitones)


@pytest.mark.slow
def test_crops_of_a_speaker_are_nearer_their_short_embedding_than_their_whole(
    shared, campplus, rng
):
    loss, (first, second, _) = (
        OnnxEncoder("campplus", campplus),
        sorted(shared.glob("speech/533/*")),
    )
    reference = reference_of(first)
    other = reference_of(second).short_embedding(loss, rng)
    short, whole = reference.short_embedding(loss, rng), reference.embedding(loss)
    assert loss.similarity(other, short) > loss.similarity(other, whole)


def test_the_guard_spares_ordinary_speech_and_punishes_loudness_and_spikes(rng):
    loudness_guard = LoudnessGuard()
    usual = 0.07 * rng.standard_normal(4000)
    spiky = usual * (np.arange(4000) % 25 == 0) * 5
    assert loudness_guard(usual)[0] == 0
    for bad in (4 * usual, usual / 4, spiky):
        penalty, gradient = loudness_guard(bad)
        assert penalty > 1
        assert_pullback(lambda x: loudness_guard(x)[0], bad, gradient.__mul__)
        assert LoudnessGuard.allowing(bad)(bad)[0] == 0


def test_an_offset_and_a_creak_are_punished(rng):
    time = np.arange(16_000) / 16_000
    vowel = np.sin(2 * np.pi * 120 * time) + 0.1 * rng.standard_normal(len(time))
    guard = RoughnessGuard.at_the_level_of(vowel, 120)
    assert rumble_guard(vowel)[0] == guard(vowel)[0] == 0
    assert rumble_guard(vowel + 0.5)[0] > 0.5
    assert guard(vowel + 0.5 * np.sin(2 * np.pi * 60 * time))[0] > 0.5


def test_an_encoder_with_another_front_end_is_refused(shared):
    with pytest.raises(InputError, match="not filterbanks"):
        OnnxEncoder("ge2e", shared / "encoders/ge2e_resemblyzer.onnx")


def test_a_short_reference_draws_a_warning(tmp_path, caplog):
    import soundfile

    samples, rate = soundfile.read(SAMPLES / "ref.wav")
    soundfile.write(tmp_path / "short.wav", samples[: 2 * rate], rate)
    reference_of(tmp_path / "short.wav")
    assert "weak likeness" in caplog.text
