import tracemalloc

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.nsf_support import toy_input, toy_model
from tests.support import SAMPLES
from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.vocoders.loading import load_vocoder
from voiceclone_cli.vocoders.source_filter.model import SourceFilter
from voiceclone_cli.vocoders.streaming import splice


@pytest.fixture(scope="module")
def vocoders(tmp_path_factory):
    sine, harmonic = (
        load_vocoder(toy_model(tmp_path_factory.mktemp("toy"), harmonic=harmonic), threads=2)
        for harmonic in (False, True)
    )
    return {"sine": sine, "harmonic": harmonic, "source-filter": SourceFilter(threads=2)}


def joined(pieces):
    return np.concatenate(list(pieces))


def assert_chunks_equal_one_pass(vocoder, frames, chunk_frames):
    mel, f0 = toy_input(frames)
    [whole] = vocoder.stream(mel, f0, frames)
    assert len(whole) == 512 * frames
    assert whole.std() > 0.01
    np.testing.assert_allclose(joined(vocoder.stream(mel, f0, chunk_frames)), whole, 0, 1e-5)


@pytest.mark.parametrize("kind", ["sine", "harmonic", "source-filter"])
@settings(max_examples=4)
@given(frames=st.integers(1, 120), chunk_frames=st.integers(8, 130))
@example(frames=1, chunk_frames=1)
@example(frames=16, chunk_frames=1)
@example(frames=120, chunk_frames=30)
def test_chunks_equal_one_pass(vocoders, kind, frames, chunk_frames):
    assert_chunks_equal_one_pass(vocoders[kind], frames, chunk_frames)


@pytest.mark.parametrize("kind", ["sine", "harmonic", "source-filter"])
def test_a_region_equals_the_whole_render_s_and_reads_no_distant_frame(vocoders, kind):
    mel, f0 = (np.load(SAMPLES / name)[:700] for name in ("mel.npy", "f0.npy"))
    f0 = 1.2 * f0  # so that source-filter has to find the mel's own pitch
    whole = vocoders[kind](mel, f0)
    for frames in (slice(0, 9), slice(690, None), slice(300, 400)):
        expected = whole.reshape(-1, 512)[frames].ravel()
        np.testing.assert_allclose(vocoders[kind](mel, f0, frames=frames), expected, 0, 1e-5)
    mel[:40] = mel[660:] = np.nan
    np.testing.assert_allclose(vocoders[kind](mel, f0, frames=frames), expected, 0, 1e-5)
    assert expected.std() > 0.01


def test_no_sample_is_lost_at_the_seams_of_long_input(vocoders):
    assert_chunks_equal_one_pass(vocoders["sine"], 2000, 400)


def test_the_context_is_13_frames(vocoders):
    assert vocoders["sine"].generator.reach == 6574
    assert vocoders["sine"].context_frames == vocoders["harmonic"].context_frames == 13


def test_memory_does_not_grow_with_length(tmp_path):
    vocoder = load_vocoder(toy_model(tmp_path, kernels=[3]), threads=1)

    def peak(frames):
        inputs = toy_input(frames)
        tracemalloc.start()
        for _ in vocoder.stream(*inputs, 100):
            pass
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(300)  # the first run prepares the kernels
    assert peak(1200) < 1.15 * peak(300)


@pytest.mark.parametrize("chunk_frames", [1, 40, 512])
def test_a_latent_in_chunks_equals_one_pass(tmp_path, rng, chunk_frames):
    vocoder = load_vocoder(build_tiny_supertonic(tmp_path))
    latent = rng.standard_normal((vocoder.latent_channels, 45))
    wav = joined(vocoder.render(Segment(latent.T, None), chunk_frames, seed=0))
    np.testing.assert_allclose(wav, vocoder(latent), 0, 1e-5)


@pytest.mark.parametrize("piece", [1, 2, 100])
@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([(2, [1, 1]), (5, [2])], [0, 0, 1, 1, 0, 2]),
        ([(0, [4, 4, 4, 4]), (1, [8, 8, 8, 8])], [4, 4, 6, 8, 8]),
        ([(0, [4] * 6), (1, [8, 8]), (7, [1])], [4, 4, 5, 4, 4, 4, 0, 1]),
    ],
)
def test_gaps_are_silent_and_overlaps_crossfade(parts, expected, piece):
    streams = [
        np.split(np.array(samples, float), range(piece, len(samples), piece))
        for _, samples in parts
    ]
    assert joined(splice([start for start, _ in parts], streams)).tolist() == expected
