"""A recording keeps all that an edit does not change."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.nsf_support import toy_model
from tests.singing import harmonics_to_noise, heard_line, heard_notes, melody, midi_file, sung
from voiceclone_cli import analyze, vocode
from voiceclone_cli.audio.io.reading import read_audio, read_channels
from voiceclone_cli.audio.sound import Sound

RATE = 48_000


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[None, "source-filter", "nsf"])
def model(request, tmp_path):
    return toy_model(tmp_path) if request.param == "nsf" else request.param


def studio_take(notes, **manner):
    """24-bit stereo, with an offset, and a tone at 19 kHz. Returns its samples."""
    voice = sung(notes, **manner).at(RATE).samples
    air = 0.002 * np.sin(2 * np.pi * 19_000 * np.arange(len(voice)) / RATE)
    soundfile.write("take.wav", np.column_stack([voice + air + 0.01, voice / 2]), RATE, "PCM_24")
    return soundfile.read("take.wav")[0]


def edited(**options):
    vocode("take.wav", "out.wav", keep_format=True, threads=1, **options)
    return soundfile.read("out.wav")[0]


def with_target(row, target):
    lines = analyze("take.wav", notes=True, threads=1).notes.read_text().splitlines()
    lines[1 + row] += target
    Path("notes.csv").write_text("\n".join(lines))
    return "notes.csv"


def above(samples, hertz):
    spectrum = np.fft.rfft(samples * np.hanning(len(samples)))
    return np.fft.irfft(spectrum * (np.fft.rfftfreq(len(samples), 1 / RATE) > hertz))


def test_a_take_in_which_no_note_moves_is_the_same_samples(model):
    take = studio_take([57, 60, 64])
    table = analyze("take.wav", csv=True, threads=1).csv
    for options in ({}, {"snap": "auto"}, {"notes": with_target(0, "")}, {"f0": table}):
        np.testing.assert_array_equal(edited(model=model, **options), take)
    assert soundfile.info("out.wav").subtype == "PCM_24"


def test_only_the_note_that_moves_is_touched(model):
    take = studio_take([57, 60.4, 64])
    result = edited(model=model, notes=with_target(1, "D4"))
    touched = np.flatnonzero((result != take).any(axis=1)) / RATE
    np.testing.assert_allclose(touched[[0, -1]], [0.5, 1], atol=0.025)
    assert np.abs(above((result - take)[:, 0], 16_500)).max() < 2e-5  # the tone is 100 times that


@pytest.mark.parametrize("model", [None, "source-filter"])
def test_it_reaches_its_target_with_its_vibrato_its_level_and_no_click(model):
    take = studio_take([57, 60.4, 64], seconds=0.8)
    result = edited(model=model, notes=with_target(1, "D4"))
    times, pitch = heard_line(read_audio(Path("out.wav")))
    wanted = np.interp(times, np.arange(2400) / 1000, melody([57, 62, 64], 1000, 0.8))
    is_held = np.abs(times % 0.8 - 0.4) < 0.3
    np.testing.assert_allclose(pitch[is_held], wanted[is_held], atol=0.06)

    note = slice(round(0.85 * RATE), round(1.55 * RATE))
    np.testing.assert_allclose(result[note].std(axis=0), take[note].std(axis=0), rtol=0.05)
    # The voice ends at 7 kHz, and a click would not.
    assert np.abs(above(result[:, 1], 9000)).max() < 0.01 * take[:, 1].std()


@pytest.mark.parametrize("model", [None, "source-filter"])
def test_a_long_note_has_no_seam(model):
    studio_take([57], seconds=4, vibrato=0)
    result = edited(model=model, shift=12 * np.log2(250 / 220))[RATE // 2 : -RATE // 2, 1]
    period = RATE // 250
    assert np.abs(result[period:] - result[:-period]).max() < 0.15 * result.std()


@pytest.mark.parametrize("shift", [-12, -4, 0.3, 4, 12])
@pytest.mark.parametrize(("vowel", "note"), [("a", 52), ("u", 74)])
def test_the_waveform_is_shifted_cleanly(vowel, note, shift):
    take = studio_take([note, note + 2], vowel=vowel)
    result = Sound(edited(shift=shift)[:, 1], RATE)
    np.testing.assert_allclose(heard_notes(result, 2) - shift, [note, note + 2], atol=0.07)
    assert result.samples.std() == pytest.approx(take[:, 1].std(), rel=0.05)
    assert harmonics_to_noise(result) > 20


# AAC codes the balance of two channels in steps of 1.5 dB.
@pytest.mark.parametrize(("name", "rel"), [("a.flac", 0.02), ("a.mp3", 0.02), ("a.m4a", 0.1)])
def test_both_channels_reach_any_format_and_a_peak_is_limited_in_both(name, rel):
    take = 12 * studio_take([57])
    soundfile.write("take.wav", take, RATE, "FLOAT")
    vocode("take.wav", name, shift=2, keep_format=True, threads=1)
    left, right = read_channels(Path(name)).std(axis=0)
    assert right / left == pytest.approx(0.5, rel)


def test_a_consonant_is_not_shifted(rng):
    vowel = sung([57]).samples
    take = np.concatenate([vowel, 0.03 * np.diff(rng.standard_normal(4001)), vowel])
    soundfile.write("take.wav", take, 16_000, "FLOAT")
    hiss = slice(8000 + 600, 12_000 - 600)
    np.testing.assert_array_equal(edited(shift=3)[hiss], take[hiss].astype(np.float32))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"snap": "C:major"}, [62, 65]),
        ({"snap": "chromatic"}, [61, 65]),
        ({"snap": "C", "snap_strength": 0.5}, [61.6, 65.1]),
        ({"snap": "C", "shift": 3}, [64, 69]),
        ({"snap": "chromatic", "tuning": 432}, np.array([62, 66]) + 12 * np.log2(432 / 440)),
        ({"midi": "tune.mid"}, [60, 67]),
        ({"midi": "tune.mid", "shift": -2}, [58, 65]),
    ],
)
@pytest.mark.parametrize("source", ["take.wav", "mel.npy"])
def test_where_the_notes_go(source, options, expected):
    studio_take([61.2, 65.25], vibrato=0)
    midi_file("tune.mid", [(0, 0.5, 60), (0.5, 1, 67)])
    f0 = analyze("take.wav", threads=1).f0 if source == "mel.npy" else None
    result = vocode(source, f0=f0, threads=1, **options)
    np.testing.assert_allclose(heard_notes(read_audio(result.output), 2), expected, atol=0.05)


def test_the_key_that_was_found_is_told(cli):
    tune = np.array([62, 66, 69, 67, 64, 61, 62])
    studio_take(tune + 0.25 * (-1) ** np.arange(7), seconds=0.3, vibrato=0)
    run = cli("vocode", "take.wav", "--snap", "auto", "--json")
    assert json.loads(run.out)["key"] == "D:major"
    assert "The key seems to be D:major" in run.err
    np.testing.assert_allclose(
        heard_notes(read_audio(Path("take.vocoded.wav")), 7), tune, atol=0.05
    )


@pytest.mark.parametrize("options", [{"formant": 2}, {"stretch": 1.5}])
def test_other_edits_keep_the_channels_and_the_top_band(options):
    take, result = studio_take([57]), edited(**options)
    assert result.shape == (options.get("stretch", 1) * len(take), 2)
    np.testing.assert_allclose(result.std(axis=0), take.std(axis=0), rtol=0.05)
    assert above(result[:, 0], 16_500).std() > 0.5 * above(take[:, 0], 16_500).std()
