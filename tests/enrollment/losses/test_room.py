import numpy as np
import pytest
from scipy.signal import fftconvolve

from tests.support import SAMPLES, assert_pullback
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.enrollment.losses.reconstruction import Reconstruction, noise_floors
from voiceclone_cli.enrollment.losses.room import InRoom, echo_share
from voiceclone_cli.enrollment.losses.terms import AUDIO, Penalty

DRY = read_audio(SAMPLES / "ref.wav").at(16_000).samples.astype(float)


def echoing(rng):
    response = rng.standard_normal(8000) * 10 ** (-np.arange(8000) / 16_000 * 3 / 0.6)
    return fftconvolve(DRY, response / np.linalg.norm(response))[: len(DRY)]


def test_only_an_echo_counts_and_not_noise(rng):
    assert echo_share(DRY) == echo_share(DRY + 0.1 * DRY.std() * rng.normal(size=len(DRY))) == 0
    assert echo_share(echoing(rng)) == pytest.approx(0.8, abs=0.25)


def test_in_the_room_a_dry_voice_is_nearer_an_echoing_recording_and_the_gradient_is_exact(rng):
    dry, recording = DRY[:32_000] + 1e-4 * rng.normal(size=32_000), echoing(rng)[:32_000]
    copy = Penalty(Reconstruction(recording, noise_floors(recording)), 1, AUDIO)

    def in_room(wav):
        return InRoom([copy], 0.85)({AUDIO: wav}, np.random.default_rng(1), {})

    loss = in_room(dry)
    assert loss.value < 0.7 * copy({AUDIO: dry}).value
    assert_pullback(lambda x: in_room(x).value, dry, loss.gradients[AUDIO].__mul__, step=1e-9)
