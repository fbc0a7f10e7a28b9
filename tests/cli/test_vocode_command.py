import io
import json
import os
import sys

import numpy as np
import pytest
import soundfile

from tests.nsf_support import toy_input, toy_model
from tests.support import SAMPLES
from voiceclone_cli.api.vocode import vocode
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.editing.limiter import limited
from voiceclone_cli.audio.features.f0 import fill_unvoiced
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.io.writing import SYNTHETIC_TAG
from voiceclone_cli.base.events import Events
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.vocoders.loading import load_vocoder

MEL, F0 = toy_input(20)


@pytest.fixture
def model(tmp_path):
    """A toy model, with mel.npy and f0.npy beside it."""
    np.save(tmp_path / "mel.npy", MEL)
    np.save(tmp_path / "f0.npy", F0)
    return toy_model(tmp_path)


@pytest.fixture
def recording(tmp_path):
    samples, rate = soundfile.read(SAMPLES / "ref.wav", frames=30_000)
    soundfile.write(tmp_path / "take.wav", samples, rate)
    return tmp_path / "take.wav"


def assert_holds(path, expected):
    np.testing.assert_allclose(soundfile.read(path)[0], expected, 0, 1e-4)


def test_the_samples_are_the_analysis_of_the_recording(cli):
    result = json.loads(cli("analyze", SAMPLES / "ref.wav", "-o", "new", "--json").out)
    assert result["frames"] == len(np.load(SAMPLES / "mel.npy"))
    # Compared as magnitudes, since the top bands hold only the resampler's rounding.
    mel, sample = (np.exp(np.load(path)) for path in (result["mel"], SAMPLES / "mel.npy"))
    np.testing.assert_allclose(mel, sample, 1e-3, 1e-5)
    assert np.isclose(np.load(result["f0"]), np.load(SAMPLES / "f0.npy"), 1e-3).mean() > 0.99


def test_a_fresh_install_vocodes_the_samples(cli):
    run = cli("vocode", SAMPLES / "mel.npy", "--f0", SAMPLES / "f0.npy")
    assert run.code == 0
    assert "by source-filter" in run.out
    assert (run.out + run.err).count("non-commercial") == 1
    assert "voiceclone models download pc-nsf-hifigan" in run.err
    with soundfile.SoundFile("mel.vocoded.wav") as audio:
        assert (audio.frames, audio.samplerate) == (512 * len(np.load(SAMPLES / "f0.npy")), 44_100)
        assert audio.comment == SYNTHETIC_TAG


def test_a_path_in_the_config_brings_in_the_neural_model(cli, model, tmp_path):
    (tmp_path / "my.toml").write_text('[models.pc-nsf-hifigan]\npath = "model.ckpt"')
    run = cli("vocode", "mel.npy", "--f0", "f0.npy", "--config", "my.toml", "--json")
    assert (json.loads(run.out)["vocoder"], run.err) == ("pc-nsf-hifigan", "")
    assert_holds("mel.vocoded.wav", load_vocoder(model)(MEL, fill_unvoiced(F0)))


def test_a_model_that_is_asked_for_by_name_is_not_passed_over(cli, model):
    run = cli("vocode", "mel.npy", "--f0", "f0.npy", "--model", "pc-nsf-hifigan")
    assert run.code != 0
    assert "voiceclone models download pc-nsf-hifigan" in run.err


def test_keep_unvoiced_and_shift(cli, model):
    options = ("--keep-unvoiced", "--shift", -12, "--chunk-frames", 7, "-o", "low.flac")
    assert cli("vocode", "mel.npy", "--f0", "f0.npy", "--model", model, *options).code == 0
    assert_holds("low.flac", load_vocoder(model)(MEL, F0 / 2))


def test_a_recording_is_shifted(cli, recording, tmp_path):
    assert cli("vocode", recording, "--shift", 4).code == 0
    before, after = (
        median_pitch(read_audio(p)) for p in (recording, tmp_path / "take.vocoded.wav")
    )
    assert 12 * np.log2(after / before) == pytest.approx(4, abs=0.5)


def test_a_recording_needs_no_vocoder_unless_one_is_named(cli, recording, model):
    run = cli("vocode", recording, "--shift", 2, "--json")
    assert (json.loads(run.out)["vocoder"], run.err) == ("waveform", "")
    assert "by source-filter" in cli("vocode", recording, "--shift", 16).out

    cli("analyze", recording)
    cli("vocode", recording, "--model", model, "-o", "trial.wav")
    assert_holds(
        "trial.wav", load_vocoder(model)(np.load("mel.npy"), fill_unvoiced(np.load("f0.npy")))
    )


@pytest.mark.parametrize("channels", [1, 2])
def test_a_pipe_gets_the_same_audio_as_a_file(cli, recording, monkeypatch, channels):
    samples, rate = soundfile.read(recording)
    soundfile.write(recording, np.outer(samples, [1, 0.5][:channels]), rate)
    cli("vocode", recording, "--shift", 1, "--keep-format", "-o", "file.wav")
    with monkeypatch.context() as shell:
        shell.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO()))
        assert cli("vocode", recording, "--shift", 1, "--keep-format", "-o", "-").code == 0
    with soundfile.SoundFile(io.BytesIO(stdout.buffer.getvalue())) as piped:
        assert (piped.samplerate, piped.comment) == (rate, SYNTHETIC_TAG)
        np.testing.assert_array_equal(piped.read(), soundfile.read("file.wav")[0])


def test_the_older_model_warns_of_a_shift(cli, model, tmp_path):
    toy_model(tmp_path, harmonic=True)
    run = cli("vocode", "mel.npy", "--f0", "f0.npy", "--model", model, "--shift", 2)
    assert run.code == 0
    assert "not trained to change" in run.err


def test_diffsinger_segments_sit_at_their_offsets(cli, shared):
    oracles = shared / "oracles" / "nsf-hifigan"
    cli("vocode", oracles / "mel/two_segments.mel.pt", "--model", oracles / "mini", "-o", "x.wav")
    vocoder, speech = load_vocoder(oracles / "mini"), np.load(oracles / "mel" / "speech.npz")
    expected = np.zeros(44_100 + 40 * 512)
    for start, frames in ((11_025, slice(0, 40)), (44_100, slice(60, 100))):
        expected[start:][: 40 * 512] = vocoder(speech["mel"][frames], speech["f0_interp"][frames])
    assert_holds("x.wav", expected)


def test_a_supertonic_latent(cli, tmp_path, rng):
    folder = build_tiny_supertonic(tmp_path / "supertonic")
    vocoder = load_vocoder(folder / "onnx" / "vocoder.onnx")
    latent = 0.3 * rng.standard_normal((vocoder.latent_channels, 9))
    for layout in (latent[None], latent.T):
        np.save("latent.npy", layout)
        assert cli("vocode", "latent.npy", "--model", folder).code == 0
        assert_holds("latent.vocoded.wav", limited(vocoder(latent), 44_100))
    assert "leave out --model" in cli("vocode", "latent.npy", "--model", folder, "--shift", 1).err
    assert "--model FOLDER" in cli("vocode", "latent.npy").err


def test_progress_reaches_the_total(model, tmp_path):
    heard = []
    result = vocode(
        tmp_path / "mel.npy",
        tmp_path / "x.wav",
        f0=tmp_path / "f0.npy",
        model=model,
        events=Events(heard.append),
    )
    assert heard[-1][1:3] == (result.samples, result.samples) == (20 * 512, 20 * 512)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("vocode mel.npy", "Give --f0"),
        ("vocode absent.npy", "absent.npy cannot be read"),
        ("vocode mel.npy --f0 absent.csv", "absent.csv cannot be read"),
        ("vocode mel.npy --f0 mel.npy", "one row of Hz"),
        ("vocode mel.npy --f0 high.npy --model model.ckpt", "ceiling of 2756.25 Hz"),
        ("vocode mel.npy --f0 f0.npy --shift nan", "semitones"),
        ("vocode mel.npy --f0 f0.npy --chunk-frames 0", "chunk_frames"),
        ("vocode mel.npy --f0 f0.npy --model absent.ckpt", "absent.ckpt"),
        ("vocode text.npy", "not a NumPy"),
        ("vocode blip.wav", "shorter than one frame"),
        ("vocode blip.wav -o blip.wav", "also an input"),
        ("analyze blip.wav --refine 3", "needs a backward pass"),
        ("analyze blip.wav -o mel.npy", "cannot be written"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, model, tmp_path, arguments, message):
    np.save("high.npy", 20 * F0)
    soundfile.write("blip.wav", np.zeros(100), 44_100)
    (tmp_path / "text.npy").write_text("1 2 3")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = cli(*arguments.split())
    assert run.code == 2
    assert message in run.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_refining_brings_the_audio_closer(cli, shared, recording):
    model = shared / "oracles" / "nsf-hifigan" / "mini"
    target = read_audio(recording).at(44_100).samples

    def gap(*options):
        result = json.loads(cli("analyze", recording, "--json", *options).out)
        wav = load_vocoder(model)(np.load("mel.npy"), fill_unvoiced(np.load("f0.npy")))
        spectra = [
            np.fft.rfft(x[: len(wav)].reshape(-1, 512) * np.hanning(512)) for x in (wav, target)
        ]
        ours, theirs = np.log(np.abs(spectra) + 1e-3)
        return np.abs(ours - theirs).mean(), result["refinement"]

    (plain, _), (refined, report) = gap(), gap("--refine", 4, "--model", model)
    assert refined < plain
    assert report["distance_after"] < report["distance_before"]


@pytest.mark.parametrize(
    ("given", "name", "written"),
    [
        ("PCM_16", "a.wav", "PCM_16"),
        ("PCM_24", "a.wav", "PCM_24"),
        ("FLOAT", "a.wav", "FLOAT"),
        ("FLOAT", "a.flac", "PCM_24"),
    ],
)
def test_keep_format_keeps_the_depth(cli, recording, given, name, written):
    soundfile.write(recording, *soundfile.read(recording), given)
    assert cli("vocode", recording, "--keep-format", "-o", name).code == 0
    assert soundfile.info(name).subtype == written


@pytest.mark.parametrize("folder", ["new/", "new.wav/", "there"])
def test_one_input_may_go_to_a_folder(cli, model, tmp_path, folder):
    (tmp_path / "there").mkdir()
    assert cli("vocode", "mel.npy", "--f0", "f0.npy", "-o", folder).code == 0
    assert [path.name for path in (tmp_path / folder).iterdir()] == ["mel.vocoded.wav"]
    assert vocode("mel.npy", folder, f0="f0.npy").output.parent.samefile(folder)


def test_a_table_for_part_of_a_take_leaves_the_rest(cli, recording, tmp_path):
    (tmp_path / "end.csv").write_text("time,midi\n1.1,62\n1.2,62\n")
    cli("vocode", recording, "-o", "plain.wav")
    assert cli("vocode", recording, "--f0", "end.csv", "-o", "edited.wav").code == 0
    plain, edited = (read_audio(tmp_path / name) for name in ("plain.wav", "edited.wav"))
    np.testing.assert_array_equal(edited.samples[:44_100], plain.samples[:44_100])
    assert np.abs(edited.samples - plain.samples).max() > 0.01


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_what_is_made_from_a_private_recording_is_private(cli, recording, tmp_path):
    recording.chmod(0o600)
    cli("analyze", recording, "--csv", "-o", "made")
    cli("vocode", recording, "-o", "made/", "--plot", "made/pitch.png")
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "made").iterdir()] == [0o600] * 5
