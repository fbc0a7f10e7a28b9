"""How like real speakers enrolled Kokoro voices are, on new sentences, against unheard recordings.

    python benchmarks/quality.py [--speakers 1998 198 p228 es] [--minute | --room] [--no-encoder]
                                 [--jobs N] [--keep DIR] [-- FOR ENROLL]

A speaker with several clips in ../shared is enrolled from the longest and scored against the
others. One with a single clip is enrolled from its first 9 s and scored against the rest. The judge
is the ResNet of ../shared/tools/judge.py, which no fit hears. Needs the `benchmarks` extra, and
`pip install --no-deps distillmos xls_r_sqa`. The voices are deleted: they are of real people.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import parselmouth
import soundfile
from measuring import CAMPPLUS, KOKORO_PRESETS, SHARED, report, run_voiceclone
from scipy.signal import fftconvolve, welch
from whisper_judge import transcribe, word_errors

from voiceclone_cli import Synthesizer
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.tts.voice_files import read_voice, write_voice

SENTENCES = {
    "en": "When the rain finally stopped, we carried the old table out into the garden. My sister"
    " believes that every journey should begin with a good breakfast. The museum closes early on"
    " Sundays, so please remember to bring your ticket.",
    "es": "Cuando por fin dejó de llover, sacamos la mesa vieja al jardín. Mi hermana cree que todo"
    " viaje debe empezar con un buen desayuno. El museo cierra temprano los domingos.",
    "fr": "Quand la pluie a enfin cessé, nous avons sorti la vieille table dans le jardin. Ma sœur"
    " pense que tout voyage doit commencer par un bon repas. Le musée ferme tôt le dimanche.",
    "it": "Quando finalmente ha smesso di piovere, abbiamo portato il vecchio tavolo in giardino."
    " Mia sorella crede che ogni viaggio cominci con una buona colazione. Il museo chiude presto.",
    "pt": "Quando a chuva finalmente parou, levamos a mesa velha para o jardim. Minha irmã acredita"
    " que toda viagem deve começar com um bom café. O museu fecha cedo aos domingos.",
}
REAL = SHARED / "real"
NOISE_DECIBELS = 15  # under the speech


class Speaker(NamedTuple):
    name: str
    enrolled: list[Path]
    unheard: list[Path]
    lang: str


class Score(NamedTuple):
    resnet: float
    real: float  # the same judge's, for the speech that was enrolled
    campplus: float
    style_alone: float  # CAM++ again, without the adapter
    quality: float  # Distill-MOS
    misheard: float  # the share of the words
    semitones: float  # above the speech that was enrolled
    treble: float  # decibels above it, from 8 to 11.5 kHz


def find_speaker(name: str, minute: bool, scratch: Path) -> Speaker:
    lang = name if name in SENTENCES else "en"
    folders = [SHARED / "speech", SHARED / "speech-clean", REAL / "languages", REAL / "fullband"]
    patterns = f"{name}/*.flac", f"{name}-*/*.flac", f"{name}-*.flac"
    clips = [clip for folder in folders for each in patterns for clip in folder.glob(each)]
    clips.sort(key=lambda clip: -read_audio(clip).seconds)
    if len(clips) == 1:
        sound, clips = read_audio(clips[0]), [scratch / f"{name}-{i}.wav" for i in (0, 1)]
        for clip, part in zip(clips, np.split(sound.samples, [9 * sound.rate]), strict=True):
            soundfile.write(clip, part, sound.rate)
    more = sorted((SHARED / "speech-extra" / name).glob("*.flac")) if minute else []
    return Speaker(name, [clips[0], *more], clips[1:], lang)


def in_a_room(clip: Path, scratch: Path) -> Path:
    """With a seminar room's echo, and a street's noise."""
    speech, room = heard(clip), heard(REAL / "rooms" / "seminar-room.flac")
    echoing = fftconvolve(speech, room[np.abs(room).argmax() :])[: len(speech)]
    noise = np.resize(heard(REAL / "noise" / "city.ogg"), len(speech))
    noisy = echoing / echoing.std() + noise / noise.std() * 10 ** (-NOISE_DECIBELS / 20)
    soundfile.write(path := scratch / f"room-{clip.stem}.wav", 0.05 * noisy, RATE)
    return path


class Judges:
    def __init__(self) -> None:
        sys.path.append(str(SHARED / "tools"))
        import judge

        self._quality, self._kokoro = judge.distill_mos, Synthesizer("kokoro")
        self._resnet = judge.Judge(str(next((SHARED / "encoders").glob("*.ort"))))
        self._campplus = judge.Judge(str(CAMPPLUS))

    def score(self, speaker: Speaker, voice: Path) -> Score:
        text, plain = SENTENCES[speaker.lang], voice.with_name(f"plain-{voice.name}")
        write_voice(plain, read_voice(voice, adapter=False))
        sound, alone = (
            Sound(np.concatenate(list(self._kokoro.stream(text, each))), self._kokoro.sample_rate)
            for each in (voice, plain)
        )
        made, enrolled = sound.at(RATE).samples, np.concatenate([*map(heard, speaker.enrolled)])
        pairs = [(self._resnet, made), (self._resnet, enrolled), (self._campplus, made)]
        resnet, real, campplus, style_alone = (
            float(np.mean([judge(x) @ judge(heard(clip)) for clip in speaker.unheard]))
            for judge, x in [*pairs, (self._campplus, alone.at(RATE).samples)]
        )
        wrong, words = word_errors(text, transcribe(sound, speaker.lang))
        semitones = 12 * np.log2(praat_pitch(made) / praat_pitch(enrolled))
        brighter = treble(sound) - treble(read_audio(speaker.enrolled[0]))
        quality = self._quality(made)
        return Score(
            resnet, real, campplus, style_alone, quality, wrong / words, semitones, brighter
        )


def heard(path: Path) -> Array:
    return read_audio(path).at(RATE).samples


def praat_pitch(samples: Array) -> float:
    signal = parselmouth.Sound(samples.astype(float), RATE)
    pitch: Array = signal.to_pitch_ac(pitch_floor=70, pitch_ceiling=900).selected_array["frequency"]
    return float(np.median(pitch[pitch > 0]))


def treble(sound: Sound) -> float:
    """The share of the power from 8 to 11.5 kHz, in decibels. NaN if the rate is too low."""
    hertz, power = welch(sound.samples, sound.rate)
    share = power[(hertz > 8000) & (hertz < 11_500)].sum() / power.sum()
    return 10 * np.log10(share) if share else np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--speakers", nargs="+", default=["1998", "533", "2414", "3005"])
    parser.add_argument("--minute", action="store_true", help="add each one's speech-extra clips")
    parser.add_argument("--room", action="store_true", help="add echo and noise to the recording")
    parser.add_argument("--no-encoder", action="store_true", help="enroll without CAM++")
    parser.add_argument("--keep", type=Path, help="a folder for the voices")
    parser.add_argument("--jobs", type=int, default=1, help="at once; give each fewer --threads")
    parser.add_argument("options", nargs="*", help="for `voiceclone enroll`, after --")
    arguments = parser.parse_args()
    encoder = "spectral" if arguments.no_encoder else CAMPPLUS

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(arguments.keep or folder)

        def enroll(speaker: Speaker) -> tuple[float, float]:
            clips = [in_a_room(c, scratch) if arguments.room else c for c in speaker.enrolled]
            models = "--speaker-encoder", encoder, "--presets", KOKORO_PRESETS
            output = "-o", scratch / f"{speaker.name}.bin", "--force"
            run = run_voiceclone("enroll", *clips, *models, *output, *arguments.options)
            return run.seconds, run.peak_megabytes or 0

        speakers = [find_speaker(name, arguments.minute, scratch) for name in arguments.speakers]
        # All enrollments come first: a child's peak memory starts from that of its parent.
        with ThreadPoolExecutor(arguments.jobs) as pool:
            costs = list(pool.map(enroll, speakers))
        judges = Judges()
        scores = [judges.score(each, scratch / f"{each.name}.bin") for each in speakers]

    rows = [(*score, *cost) for score, cost in zip(scores, costs, strict=True)]
    print(*(f"{title:>11}" for title in ("", *Score._fields, "seconds", "MB")))
    for name, row in zip([*arguments.speakers, "mean"], [*rows, np.mean(rows, 0)], strict=True):
        print(f"{name:11}", *(f"{value:11.3f}" for value in row))
    mean, in_english = Score(*np.mean(scores, axis=0)), speakers[0].lang == "en"
    least = 0.56 if arguments.no_encoder else 0.85 if arguments.minute else 0.76
    in_tune, peak = np.mean([abs(s.semitones) <= 1 for s in scores]), np.max(costs, axis=0)[1]
    share, most_misheard = mean.resnet / mean.real, 0.03 if in_english else 0.15
    met = [
        report(f"ResNet, as a share of the real speech's: {share:.0%}", share >= least),
        report(f"Words misheard: {mean.misheard:.1%}", mean.misheard <= most_misheard),
        report(f"Pitch within a semitone: {in_tune:.0%} of the speakers", in_tune >= 0.75),
        report(f"Most memory: {peak:.0f} MB", peak <= 2000),
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
