"""The checks of a vocoder or a speaker encoder."""

from collections.abc import Callable

import numpy as np

from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.features.mel import OPENVPI, log_mel
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.checks.gradcheck.differences import Contract, check_component
from voiceclone_cli.checks.gradcheck.parity import judge
from voiceclone_cli.checks.gradcheck.real_weights import Subject
from voiceclone_cli.checks.model_test.verdict import SAMPLE, Check, Verdict, sounds_like_speech

_DB_PER_NEPER = 20 / np.log(10)
_RANGE_DB = 60  # what is further under the peak counts as silence
_MOST_DB, _MOST_SEMITONES = 5, 1


def network_checks(subject: Subject) -> dict[str, Check]:
    def parity() -> Verdict:
        if not (errors := subject.errors_against_runtime()):
            return Verdict(None, "onnxruntime has nothing to compare it with")
        summary = f"it differs from onnxruntime by {max(errors.values()):.1e}"
        return Verdict(all(each.passed for each in judge(errors)), summary, errors)

    def gradient() -> Verdict:
        found = [check_component(each, Contract(), 0)[0] for each in subject.components.values()]
        error = max(each.max_relative for each in found)
        summary = f"it differs from central differences by {error:.1e}"
        return Verdict(all(each.passed for each in found), summary, {"error": error})

    return {"parity": parity, "gradient": gradient}


def round_trip(vocode_sample: Callable[[], Sound]) -> Verdict:
    given, made = read_audio(SAMPLE), vocode_sample()
    if not sounds_like_speech(made) or not (pitch := median_pitch(made)):
        return Verdict(False, "the audio is not speech: it has no voice's pitch and syllables")
    mels = [
        _DB_PER_NEPER * log_mel(s.at(OPENVPI.sample_rate).samples, OPENVPI) for s in (given, made)
    ]
    floor, frames = mels[0].max() - _RANGE_DB, min(map(len, mels))
    theirs, ours = (np.maximum(mel[:frames], floor) for mel in mels)
    decibels = float(np.abs(ours - theirs)[np.maximum(ours, theirs) > floor].mean())
    semitones = float(abs(12 * np.log2(pitch / (median_pitch(given) or 1))))
    return Verdict(
        decibels <= _MOST_DB and semitones <= _MOST_SEMITONES,
        f"the sample came back {decibels:.1f} dB off in its mel, and {semitones:.2f} semitones",
        {"decibels": decibels, "semitones": semitones},
    )
