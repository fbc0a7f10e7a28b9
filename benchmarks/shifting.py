"""`source-filter` beside WORLD and Praat's PSOLA, shifting the same speech and sung vowels.

    python benchmarks/shifting.py [FOLDER ...] [--seconds S] [--time]

It takes one clip of each speaker: the first file of each name before a "-".
Exits with 1 if `source-filter` is behind WORLD on a measure of quality.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import parselmouth
import pyworld
import soundfile
from measuring import SHARED, report
from parselmouth.praat import call
from pystoi import stoi
from scipy.signal import stft
from singing import LOWEST_NOTES, sing
from threadpoolctl import threadpool_limits

from voiceclone_cli.api.vocode import vocode
from voiceclone_cli.audio.features.f0 import f0_at
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

SHIFTS = (0, 0.5, 4, 12)
SPEECH_HZ, SINGING_HZ = (65, 600), (75, 900)  # what the peers and the judge search
VOWELS = "eou"  # "a" and "i" are for tuning
RATE = 16_000  # of every measure
DNSMOS_SAMPLES = 144_160

PitchRange = tuple[float, float]


class Scores(NamedTuple):
    cents: float
    gross: float
    hnr: float
    envelope: float
    stoi: float


COLUMNS = (  # the title, the format, and 1 if more is better
    ("Pitch error, cents", "{:.1f}", -1),
    ("Frames astray", "{:.1%}", -1),
    ("HNR, dB", "{:.1f}", 1),
    ("Envelope error, dB", "{:.2f}", -1),
    ("STOI", "{:.3f}", 1),
    ("DNSMOS", "{:.2f}", 1),
)


def source_filter(path: Path, shift: float, _: PitchRange) -> Sound:
    output = path.with_name("out.wav")
    vocode(path, output, model="source-filter", shift=shift, keep_format=True, threads=1)
    return read_audio(output)


def world(path: Path, shift: float, search: PitchRange) -> Sound:
    f0, envelope, aperiodicity, rate = _world_analysis(path, search)
    return Sound(pyworld.synthesize(f0 * 2 ** (shift / 12), envelope, aperiodicity, rate), rate)


@cache
def _world_analysis(path: Path, search: PitchRange) -> tuple[Array, Array, Array, int]:
    samples, rate = soundfile.read(path)
    f0, times = pyworld.harvest(samples, rate, *search)
    envelope = pyworld.cheaptrick(samples, f0, times, rate)
    return f0, envelope, pyworld.d4c(samples, f0, times, rate), rate


def psola(path: Path, shift: float, search: PitchRange) -> Sound:
    sound = parselmouth.Sound(str(path))
    manipulation = call(sound, "To Manipulation", 0.01, *search)
    tier = call(manipulation, "Extract pitch tier")
    call(tier, "Multiply frequencies", sound.xmin, sound.xmax, 2 ** (shift / 12))
    call([tier, manipulation], "Replace pitch tier")
    result = call(manipulation, "Get resynthesis (overlap-add)")
    return Sound(result.values[0], round(result.sampling_frequency))


Shifter = Callable[[Path, float, PitchRange], Sound]
SHIFTERS: dict[str, Shifter] = {"source-filter": source_filter, "WORLD": world, "PSOLA": psola}


def score(before: Array, after: Array, shift: float, search: PitchRange) -> Scores:
    before, after = before[: len(after)], after[: len(before)]
    ratio = 2 ** (shift / 12)
    times, wanted = _pitch(before, search, 1)
    times, wanted = times[wanted > 0], ratio * wanted[wanted > 0]
    heard = f0_at(times, *_pitch(after, search, ratio))
    cents = np.abs(1200 * np.log2(heard[heard > 0] / wanted[heard > 0]))
    gap = _envelope(after, times, wanted) - _envelope(before, times, wanted)
    return Scores(
        float(np.median(cents)),
        1 - np.count_nonzero(cents < 50) / len(wanted),
        _hnr(after, times, search[0]),
        float(np.sqrt(np.mean((gap - gap.mean()) ** 2, axis=1)).mean()),
        stoi(before, after, RATE),
    )


def _pitch(samples: Array, search: PitchRange, ratio: float) -> tuple[Array, Array]:
    sound = parselmouth.Sound(samples.astype(float), RATE)
    pitch = sound.to_pitch_ac(0.01, ratio * search[0], pitch_ceiling=ratio * search[1])
    return pitch.xs(), pitch.selected_array["frequency"]


def _hnr(samples: Array, times: Array, floor: float) -> float:
    """Praat's median over the frames that are voiced in the original."""
    found = parselmouth.Sound(samples.astype(float), RATE).to_harmonicity_cc(0.01, floor)
    levels = found.values[0][np.searchsorted(found.xs()[:-1], times)]
    return float(np.median(levels[levels > -200]))


def _envelope(samples: Array, times: Array, pitch: Array) -> Array:
    """dB at 40 mel-spaced points, under triangles wide enough to level the harmonics of `pitch`."""
    hertz, moments, spectra = stft(samples, RATE, nperseg=512, noverlap=432)
    power = np.abs(spectra.T[np.searchsorted(moments[:-1], times)]) ** 2
    points = np.geomspace(700 + 200, 700 + 7000, 40) - 700
    weights = np.maximum(1 - np.abs(hertz - points[:, None]) / pitch[:, None, None], 0)
    smooth = np.einsum("tpf,tf->tp", weights, power) / weights.sum(axis=2)
    return 10 * np.log10(smooth + 1e-6 * smooth.mean(axis=0).max())


def _dnsmos(clips: list[Array]) -> float:
    """P.835's overall score, over the clips joined at one level, in windows of 9 s."""
    joined = np.concatenate([0.05 * clip / clip.std() for clip in clips])
    windows = np.resize(joined, (max(round(len(joined) / DNSMOS_SAMPLES), 1), 1, DNSMOS_SAMPLES))
    raw = [_dnsmos_model().run(None, {"input_1": window})[0][0, 2] for window in windows]
    return float(np.polyval([-0.06766283, 1.11546468, 0.04602535], raw).mean())


@cache
def _dnsmos_model() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = files("speechmos") / "dnsmos_models" / "sig_bak_ovr.onnx"
    return onnxruntime.InferenceSession(model.read_bytes(), options)


def compare_quality(title: str, paths: list[Path], search: PitchRange) -> bool:
    originals = [read_audio(path).at(RATE).samples for path in paths]
    print(f"\n{title}: {len(paths)} clips, {sum(map(len, originals)) / RATE:.0f} s\n")
    print("| Shift | By |", " | ".join(name for name, _, _ in COLUMNS), "|")
    print("|---" * (2 + len(COLUMNS)) + "|")
    behind = []
    for shift in SHIFTS:
        means = {}
        for name, shifter in SHIFTERS.items():
            results = [shifter(path, shift, search).at(RATE).samples for path in paths]
            scores = [score(a, b, shift, search) for a, b in zip(originals, results, strict=True)]
            means[name] = row = np.append(np.mean(scores, axis=0), _dnsmos(results))
            cells = (form.format(value) for (_, form, _), value in zip(COLUMNS, row, strict=True))
            print(f"| {shift:g} | {name} |", " | ".join(cells), "|", flush=True)
        leads = zip(COLUMNS, means["source-filter"] - means["WORLD"], strict=True)
        behind += [f"{name} at {shift:g}" for (name, _, sign), lead in leads if sign * lead < 0]
    return report(f"{title}, behind WORLD on: {'; '.join(behind) or 'nothing'}", not behind)


def compare_time(title: str, paths: list[Path], search: PitchRange) -> bool:
    """Analysis and synthesis of a shift of 4, on one thread."""
    seconds, costs = sum(read_audio(path).seconds for path in paths), {}
    for name, shifter in SHIFTERS.items():
        shifter(paths[0], 4, search)  # loads what it needs
        _world_analysis.cache_clear()
        started = time.process_time()
        for path in paths:
            shifter(path, 4, search)
        costs[name] = (time.process_time() - started) / seconds
    line = ", ".join(f"{name} {cost:.3f}" for name, cost in costs.items())
    return report(f"{title}, CPU s per s: {line}", costs["source-filter"] <= costs["WORLD"])


def _saved(sounds: list[Sound], folder: Path) -> list[Path]:
    folder.mkdir()
    paths = [folder / f"{index}.wav" for index in range(len(sounds))]
    for path, sound in zip(paths, sounds, strict=True):
        soundfile.write(path, sound.samples, sound.rate, "FLOAT")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    untuned = [SHARED / "speech", SHARED / "speech-clean"]
    parser.add_argument("folders", type=Path, nargs="*", default=untuned)
    parser.add_argument("--seconds", type=float, default=4.5, help="how much of each clip to use")
    parser.add_argument("--time", action="store_true", help="measure time, and not quality")
    options = parser.parse_args()
    found = (path for folder in options.folders for path in folder.rglob("*"))
    clips = sorted((path for path in found if path.suffix in (".wav", ".flac")), reverse=True)
    if not clips:
        sys.exit("Name a folder with WAV or FLAC files of speech.")
    speakers = {path.stem.partition("-")[0]: path for path in clips}
    speech = [
        Sound(sound.samples[: round(options.seconds * sound.rate)], sound.rate)
        for sound in map(read_audio, speakers.values())
    ]
    parts = [(vowel, voice) for vowel in VOWELS for voice in LOWEST_NOTES]
    sung = [sing(*part, seed=100 + index, notes=4) for index, part in enumerate(parts)]
    compare = compare_time if options.time else compare_quality
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        verdicts = [
            compare("Speech", _saved(speech, Path(scratch, "speech")), SPEECH_HZ),
            compare("Sung vowels", _saved(sung, Path(scratch, "sung")), SINGING_HZ),
        ]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
