"""Recording a passage from the microphone, with its transcript."""

import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from itertools import count
from pathlib import Path

from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.io.microphone import Meter, Microphone
from voiceclone_cli.audio.io.writing import check_audio_output, stream_audio
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import collecting_warnings
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output, keep_copies, write_bytes
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.enrollment.recordings import clip_of
from voiceclone_cli.enrollment.reference import pooled
from voiceclone_cli.enrollment.sources import transcript_path
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.text.transcripts import read_transcript
from voiceclone_cli.tts.prompts import passage_for

_FASTEST_READING = 22  # characters a second


@dataclass(frozen=True)
class RecordOptions(Options):
    output: PathLike | None = None  # by default recording.wav, numbered if that is taken
    _: KW_ONLY
    lang: str | None = None
    text: PathLike | None = None  # a file to read in place of the passage for `lang`
    show: Callable[[str], object] = print  # gets the passage; recording starts when it returns
    meter: Meter = lambda decibels: None
    is_stopped: Callable[[], bool] = lambda: False  # unlike cancelling, this keeps the recording


@dataclass(frozen=True)
class Recorded:
    audio: Path
    transcript: Path
    seconds: float
    warnings: list[str]


@command(RecordOptions)
def record(options: RecordOptions) -> Recorded:
    """Show a passage, record it being read, and write the audio with the words beside it."""
    settings, text, output = options.settings, options.text, options.output
    lang = options.lang or settings.say.lang
    passage = read_transcript(Path(text)) if text else passage_for(lang)
    if not passage:
        raise InputError(f"{text} is empty. Give a few sentences to read.")
    audio = _free_name() if output is None else Path(output)
    check_audio_output(audio, [], settings.audio.bits)
    check_output(transcript := transcript_path(audio))
    microphone = Microphone()

    options.show(passage)
    with using_threads(settings.threads), collecting_warnings() as warnings:
        sound = microphone.take(len(passage) / _FASTEST_READING, options.meter, options.is_stopped)
        if median_pitch(sound) is None:
            raise InputError(
                "No speech was heard, so nothing was written. Check that the right microphone is"
                " the default, is not muted, and may be used by the terminal."
            )
        pooled([clip_of(audio, sound, settings.enroll.reference_seconds)])  # for its warnings
    # A recording cannot be made again, so an earlier one is never lost. Nor is a different .txt.
    words = f"{passage}\n".encode()
    if audio.exists() or (transcript.exists() and transcript.read_bytes() != words):
        keep_copies(audio, transcript)
    stream_audio(audio, [sound.samples], sound.rate, settings.audio.bits, synthetic=False)
    write_bytes(transcript, words)
    return Recorded(audio, transcript, sound.seconds, [*map(str, warnings)])


def _free_name() -> Path:
    names = (Path(f"recording-{n}.wav" if n > 1 else "recording.wav") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))
