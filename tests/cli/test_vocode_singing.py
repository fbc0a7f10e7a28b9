"""`vocode` as a pitch corrector."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.nsf_support import toy_model
from tests.singing import harmonics_to_noise, heard_line, heard_notes, hertz_of, sung
from voiceclone_cli.api import vocode as vocode_module
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.io.writing import is_synthetic
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.vocoders.nsf.model import NsfHifigan

pytestmark = pytest.mark.slow

TUNE, IN_TUNE = [57.4, 59.7, 64.35, 64.7], [57, 60, 64, 65]


def save(name, sound):
    Path(name).parent.mkdir(exist_ok=True)
    soundfile.write(name, sound.samples, sound.rate, "FLOAT" if name.endswith("wav") else None)
    return sound


@pytest.fixture(params=[(), ("--model", "source-filter")], ids=["by default", "by source-filter"])
def vocoded(cli, request):
    def run(*arguments):
        result = cli("vocode", *request.param, *arguments, "-o", "out.wav", "--threads", 1)
        assert result.code == 0, result.err
        assert "warning" not in result.err.replace("warning: pc-nsf-hifigan is not", "")
        return read_audio(Path("out.wav"))

    return run


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_an_out_of_tune_take_comes_back_in_tune_and_in_its_place(vocoded, rate):
    take = save("take.wav", Sound(sung(TUNE).at(rate).samples[:-7], rate))
    result = vocoded("take.wav", "--snap", "C:major", "--keep-format")
    np.testing.assert_allclose(heard_notes(result, 4), IN_TUNE, atol=0.1)
    assert (result.rate, len(result.samples)) == (rate, len(take.samples))
    assert result.samples.std() == pytest.approx(take.samples.std(), rel=0.01)
    assert is_synthetic(Path("out.wav"))


def test_a_peak_at_full_scale_is_limited_and_the_level_kept_elsewhere(vocoded):
    samples = sung([50, 50]).samples * np.linspace(0.1, 1, 16_000)
    take = save("take.wav", Sound(samples / np.abs(samples).max(), 16_000))
    result = vocoded("take.wav", "--keep-format", "--shift", -3)
    assert np.mean(np.abs(result.samples) > 0.999) < 1e-3
    assert result.samples[:8000].std() == pytest.approx(take.samples[:8000].std(), rel=0.03)


def test_silence_stays_silent_and_the_tracked_range_is_named(cli):
    save("take.wav", Sound(np.zeros(3000), 8000))
    assert "from 20 to 5000 Hz" in cli("vocode", "take.wav", "--keep-format", "--snap", "C").err
    assert soundfile.read("take.vocoded.wav")[0].tolist() == [0] * 3000


@pytest.mark.parametrize(("vowel", "note"), [("a", 45), ("i", 60), ("u", 74)])
def test_a_small_shift_is_as_clean_as_none(vocoded, vowel, note):
    save("take.wav", sung([note, note + 2], vowel))
    clean, *shifted = (
        harmonics_to_noise(vocoded("take.wav", "--shift", shift)) for shift in (0, -0.3, 0.5, 1)
    )
    assert clean > 25
    assert min(shifted) > clean - 3


@pytest.mark.parametrize("source", ["take.wav", "mel.npy"])
def test_so_is_an_edited_f0_that_crosses_the_original(cli, vocoded, source):
    save("take.wav", sung([57, 60]))
    cli("analyze", "take.wav")
    f0 = np.load("f0.npy")
    np.save("edited.npy", f0 * 2 ** (np.linspace(-1, 1, len(f0)) / 12))
    clean, edited = (vocoded(source, "--f0", name) for name in ("f0.npy", "edited.npy"))
    assert harmonics_to_noise(edited) > harmonics_to_noise(clean) - 3
    np.testing.assert_allclose(heard_notes(edited, 2), [56.5, 60.5], atol=0.15)


@pytest.mark.parametrize("note", [24, 28, 31])
def test_a_note_below_the_range_is_sung_from_a_given_f0(vocoded, note):
    take = save("take.wav", sung([note], seconds=1, vibrato=0))
    Path("low.csv").write_text(f"time,f0\n0,{hertz_of(note)}\n1,{hertz_of(note)}\n")
    result = vocoded("take.wav", "--f0", "low.csv")
    assert result.samples.std() == pytest.approx(take.samples.std(), rel=0.3)
    period = round(44_100 / hertz_of(note))
    assert np.corrcoef(result.samples[period:], result.samples[:-period])[0, 1] > 0.9


@pytest.mark.parametrize("hertz", [41, 2217])
def test_a_very_low_or_high_note_is_shifted(vocoded, hertz):
    take = save("take.wav", sung([69 + 12 * np.log2(hertz / 440)], seconds=1.5, vibrato=0))
    result = vocoded("take.wav", "--shift", -2, "--keep-format").samples
    assert result.std() == pytest.approx(take.samples.std(), rel=0.1)
    power, wanted = (
        np.abs(np.fft.rfft(result * np.hanning(len(result)))) ** 2,
        hertz * 2 ** (-2 / 12),
    )
    off_harmonic = np.abs(
        (np.fft.rfftfreq(len(result), 1 / take.rate) + wanted / 2) % wanted - wanted / 2
    )
    assert power[off_harmonic < 4].sum() > 0.9 * power.sum()


def test_a_leap_is_shifted(vocoded):
    save("take.wav", sung([57, 59, 86, 57]))
    heard = heard_notes(vocoded("take.wav", "--shift", 2), 4)
    np.testing.assert_allclose(heard, [59, 61, 88, 59], atol=0.15)


@pytest.mark.parametrize("semitones", [-4, 3])
def test_formants_move_and_the_pitch_stays(vocoded, semitones):
    def third_formant(sound, above):
        power = np.abs(np.fft.rfft(sound.samples)) ** 2
        hertz = np.fft.rfftfreq(len(sound.samples), 1 / sound.rate)
        return np.average(hertz, weights=power**2 * (hertz > above))

    take = save("take.wav", sung([48, 50]))
    result = vocoded("take.wav", "--formant", semitones)
    np.testing.assert_allclose(heard_notes(result, 2), [48, 50], atol=0.1)
    moved = 12 * np.log2(
        third_formant(result, 2000 * 2 ** (semitones / 12)) / third_formant(take, 2000)
    )
    assert moved == pytest.approx(semitones, abs=0.5)
    assert result.samples.std() == pytest.approx(take.samples.std(), rel=0.1)


@pytest.mark.parametrize("factor", [0.5, 1.37, 3])
def test_a_stretch_changes_the_length_and_not_the_pitch(vocoded, factor):
    take = save("take.wav", sung([57, 64], seconds=0.505))
    result = vocoded("take.wav", "--stretch", factor)
    assert abs(len(result.samples) - factor * take.seconds * 44_100) <= 256
    np.testing.assert_allclose(heard_notes(result, 2), [57, 64], atol=0.1)


EVERY_EDIT = ("--shift", 12, "--snap", "Am", "--formant", 2, "--stretch", 1.5, "--keep-format")


def test_the_edits_combine(vocoded):
    take = save("take.wav", sung(TUNE))
    result = vocoded("take.wav", *EVERY_EDIT)
    assert len(result.samples) == 1.5 * len(take.samples)
    np.testing.assert_allclose(heard_notes(result, 4) - 12, IN_TUNE, atol=0.1)


def test_an_nsf_model_is_given_the_same_edits(vocoded, tmp_path, monkeypatch):
    given, renderer = [], NsfHifigan._renderer
    monkeypatch.setattr(NsfHifigan, "_renderer", lambda *a: given.append(a[1:3]) or renderer(*a))
    take = save("take.wav", sung([57.4], vibrato=0))
    result = vocoded("take.wav", *EVERY_EDIT, "--model", toy_model(tmp_path))
    assert (result.rate, len(result.samples)) == (take.rate, 1.5 * len(take.samples))
    [(mel, f0)] = given
    assert len(mel) == np.ceil(1.5 * take.seconds * 44_100 / 512)
    assert np.median(f0) == pytest.approx(440, rel=0.002)


def test_notes_edited_in_the_csv_are_sung(cli, vocoded):
    save("take.wav", sung([57, 60], vibrato=0))
    table = Path(json.loads(cli("analyze", "take.wav", "--csv", "--json").out)["csv"])
    np.testing.assert_allclose(
        heard_notes(vocoded("take.wav", "--f0", table), 2), [57, 60], atol=0.1
    )
    rows = [line.split(",") for line in table.read_text().replace("C4", "E4").splitlines()]
    table.write_text("\n".join(f"{time},{note},{cents}" for time, _, note, cents in rows))
    np.testing.assert_allclose(
        heard_notes(vocoded("take.wav", "--f0", table), 2), [57, 64], atol=0.1
    )


def test_a_sharp_note_with_vibrato_is_renamed_in_the_csv_to_a_smooth_one(cli, vocoded):
    save("take.wav", sung([57.35], seconds=1.5, vibrato=0.4))
    cli("analyze", "take.wav", "--csv")
    rows = [line.split(",") for line in Path("f0.csv").read_text().splitlines()[1:]]
    edited = (f"{time},{note and 'C4'},{cents}" for time, _, note, cents in rows)
    Path("f0.csv").write_text("\n".join(["time,note,cents", *edited]))
    times, pitch = heard_line(vocoded("take.wav", "--f0", "f0.csv"))
    expected = 60 + 0.4 * np.sin(2 * np.pi * 5.5 * times)
    np.testing.assert_allclose(pitch[10:-10], expected[10:-10], atol=0.1)


def test_frames_that_are_set_to_0_lose_their_pitch(vocoded):
    save("take.wav", sung([57], seconds=1.5))
    Path("f0.csv").write_text("time,f0\n0.5,0\n1,0\n")
    times, pitch = heard_line(vocoded("take.wav", "--f0", "f0.csv"))
    assert np.isnan(pitch[np.abs(times - 0.75) < 0.2]).mean() > 0.8
    assert np.isfinite(pitch[np.abs(times - 0.75) > 0.3]).all()


def test_the_plot_shows_the_line_before_and_after(vocoded):
    from matplotlib.image import imread

    save("take.wav", sung([57, 57], vibrato=0))
    vocoded("take.wav", "--shift", 5, "--plot", "pitch.png")
    pixels = np.rint(255 * imread("pitch.png")[..., :3])
    grey, blue = ((pixels == c).all(axis=2).sum(axis=1) for c in ((138,) * 3, (29, 95, 168)))
    assert min(grey.max(), blue.max()) > 300
    assert blue.argmax() < grey.argmax()  # rows count from the top


def test_a_batch_loads_once_and_carries_on_past_a_bad_file(cli, monkeypatch):
    loads, load = [], vocode_module.open_vocoder
    monkeypatch.setattr(vocode_module, "open_vocoder", lambda *a: loads.append(a) or load(*a))
    for name, note in {"takes/b.flac": 57, "takes/b.wav": 60, "takes/b.vocoded.wav": 50}.items():
        save(name, sung([note]))
    save("c.wav", sung([64]))
    Path("takes/a.wav").write_text("not audio")
    Path("takes/lyrics.txt").write_text("la")

    run = cli("vocode", "takes", "absent.wav", "c.wav", "-o", "new", "--shift", 1, "--json")
    assert (run.code, len(loads)) == (1, 1)
    assert "lyrics.txt" in run.err
    batch = json.loads(run.out)
    assert [Path(failure["source"]).name for failure in batch["failures"]] == [
        "a.wav",
        "absent.wav",
    ]
    written = {
        path.name: round(heard_notes(read_audio(path), 1)[0]) for path in Path("new").iterdir()
    }
    assert written == {"b.vocoded.wav": 58, "b.2.vocoded.wav": 61, "c.vocoded.wav": 65}
    assert cli("vocode", "c.wav", "takes/b.wav").code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("take.wav --snap H:major", "is not a key"),
        ("take.wav --snap C --snap-strength 50", "from 0 to 1"),
        ("take.wav --snap C --tuning 44", "A4, in Hz"),
        ("take.wav --snap C --notes n.csv", "Leave out --snap"),
        ("take.wav -o - --json", "standard output"),
        ("take.wav mel.npz -o -", "one input"),
        ("take.wav --tuning 432", "Give --snap"),
        ("take.wav --stretch 0", "twice as long"),
        ("take.wav --formant nan", "semitones"),
        ("take.wav --plot take.jpg", ".png"),
        ("take.wav --keep-format -o take.opus", "at 44100 Hz"),
        ("mel.npz --keep-format", "is a mel"),
        ("take.wav mel.npz --f0 mel.npz", "one input"),
        ("take.wav mel.npz -o all.wav", "name a folder, give -o"),
        ("empty", "holds no recordings"),
    ],
)
def test_a_bad_option_is_named_and_writes_nothing(cli, tmp_path, arguments, message):
    save("take.wav", sung([57], seconds=0.1).at(44_100))
    np.savez("mel.npz", mel=np.full((9, 128), -9.0), f0=np.full(9, 220.0))
    Path("empty").mkdir()
    before = set(tmp_path.iterdir())
    run = cli("vocode", *arguments.split())
    assert run.code == 2
    assert message in run.err.splitlines()[-1]
    assert set(tmp_path.iterdir()) == before
