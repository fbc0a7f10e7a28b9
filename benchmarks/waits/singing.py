"""`vocode` and `analyze`, beside Praat's PSOLA, WORLD and onnxruntime."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measuring import run_python, run_voiceclone

from waits.inputs import take
from waits.table import Row, Size, in_python, race

SEARCH_HZ = (75, 900)  # the pitch range of PSOLA, and of retuning.py's judge and WORLD

# Whole programs, given an input and an output. PSOLA also takes the semitones, and the input of
# _ONNXRUNTIME is the model. 11.61 ms is our hop, 512 samples at 44.1 kHz.
PSOLA = f"""
import sys, parselmouth
from parselmouth.praat import call
sound = parselmouth.Sound(sys.argv[1])
manipulation = call(sound, "To Manipulation", 0.01, *{SEARCH_HZ})
tier = call(manipulation, "Extract pitch tier")
call(tier, "Multiply frequencies", sound.xmin, sound.xmax, 2 ** (float(sys.argv[3]) / 12))
call([tier, manipulation], "Replace pitch tier")
call(manipulation, "Get resynthesis (overlap-add)").save(sys.argv[2], "WAV_32")
"""
_WORLD_ANALYSIS = """
import sys, numpy, pyworld, soundfile
numpy.savez(sys.argv[2], *pyworld.wav2world(*soundfile.read(sys.argv[1]), frame_period=11.61))
"""
_WORLD_SYNTHESIS = """
import sys, numpy, pyworld, soundfile
samples = pyworld.synthesize(*numpy.load(sys.argv[1]).values(), 44100, frame_period=11.61)
soundfile.write(sys.argv[2], samples, 44100)
"""
_ONNXRUNTIME = """
import sys, numpy, onnxruntime, soundfile
inputs = {name: numpy.load(f"parts/{name}.npy")[None] for name in ("mel", "f0")}
samples = onnxruntime.InferenceSession(sys.argv[1]).run(None, inputs)[0][0]
soundfile.write(sys.argv[2], samples, 44100)
"""


def rows(models: Path) -> Iterator[Row]:
    yield from _takes()
    yield from _mels(models / "nsf")


def _takes() -> Iterator[Row]:
    """PSOLA only shifts, so against `--snap` it is spared finding the notes."""
    for seconds, least_speed in (18, 0), (180, 1):
        file, size = take(seconds), Size(seconds, "s")
        psola = partial(run_python, "-c", PSOLA, file, "peer.wav", 2)
        for flag, value in ("--shift", 2), ("--snap", "auto"):
            ours = partial(run_voiceclone, "vocode", file, flag, value, "-o", "out.wav")
            work = f"`vocode {flag}`"
            row = race(work, size, "command", ours, "Praat's PSOLA", psola, least_speed=least_speed)
            yield row
        call = f"[vocode('{file}', 'out.wav', snap='auto')]"
        called = partial(in_python, "from voiceclone_cli import vocode", call)
        yield race(row.work, size, "Python", called, "the command", row.ours.seconds)
    ours = partial(run_voiceclone, "vocode", take(1200), "--snap", "auto", "-o", "out.wav")
    yield race(row.work, Size(1200, "s"), "command", ours, "real time", 1200, most_megabytes=1000)


def _mels(nsf: Path) -> Iterator[Row]:
    """Each side vocodes what its own analysis wrote. onnxruntime reads our mel."""
    mel = "vocode", "parts/mel.npy", "--f0", "parts/f0.npy", "-o", "out.wav"
    for seconds in (4, 40):
        file, size = take(seconds), Size(seconds, "s")
        ours = partial(run_voiceclone, "analyze", file, "-o", "parts")
        theirs = partial(run_python, "-c", _WORLD_ANALYSIS, file, "world.npz")
        yield (row := race("`analyze`", size, "command", ours, "WORLD", theirs))
        call = f"[analyze('{file}', 'parts')]"
        called = partial(in_python, "from voiceclone_cli import analyze", call)
        yield race(row.work, size, "Python", called, "the command", row.ours.seconds)

        ours = partial(run_voiceclone, *mel, "--model", "source-filter")
        theirs = partial(run_python, "-c", _WORLD_SYNTHESIS, "world.npz", "peer.wav")
        yield race("`vocode` a mel, by `source-filter`", size, "command", ours, "WORLD", theirs)
        ours = partial(run_voiceclone, *mel, "--model", nsf / "model.ckpt")
        theirs = partial(run_python, "-c", _ONNXRUNTIME, nsf / "model.onnx", "peer.wav")
        work = "`vocode` a mel, by PC-NSF-HiFiGAN"
        yield race(work, size, "command", ours, "onnxruntime", theirs, most_megabytes=1000)
