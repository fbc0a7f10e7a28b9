"""Text to an audio file, a pipe or a loudspeaker."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from voiceclone_cli.audio.io.playback import played
from voiceclone_cli.audio.io.writing import check_audio_output, spool_audio, wav_stream
from voiceclone_cli.audio.loudness import LOUDEST, QUIETEST
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.speech.blends import ingredients
from voiceclone_cli.speech.dubbing import Dubbing, Overrun
from voiceclone_cli.speech.models import with_seed
from voiceclone_cli.speech.plan import plan
from voiceclone_cli.speech.render import Timeline, render
from voiceclone_cli.speech.subtitles import check_format, write_subtitles
from voiceclone_cli.speech.voices import Voices, voice_file
from voiceclone_cli.text.document import Document
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.marks import VoiceChange, split_at_marks
from voiceclone_cli.text.readers.any_text import read_any, read_files

MOST_CHARACTERS = 100_000  # about two hours of speech
DEFAULT_OUTPUT = Path("speech.wav")


@dataclass(frozen=True)
class SayOptions(Options):
    text: str | None = None  # plain, Markdown, HTML or subtitles
    output: PathLike | BinaryIO | None = None  # an open stream gets a WAV as it is made
    _: KW_ONLY
    file: PathLike | Sequence[PathLike] = ()  # in place of `text`; several are read in turn
    voice: PathLike | None = None  # a voice file, a preset's name or a blend
    model: PathLike | None = None
    presets: PathLike | None = None
    lang: str | None = None
    speed: float | None = None
    loudness: float | None = None  # in LUFS; None keeps the model's own level
    seed: int | None = None  # another one gives another take, from a model that draws noise
    lexicon: PathLike | None = None
    subtitles: PathLike | None = None
    play: bool = False
    adapter: bool = True  # False plays an adapted voice's style alone
    dry_run: bool = False  # makes no audio and writes no file

    @property
    def files(self) -> list[Path]:
        given = [self.file] if isinstance(self.file, str | os.PathLike) else self.file
        return [Path(file) for file in given or ()]

    @property
    def audio_file(self) -> Path | None:
        if self.output is None:
            return None if self.play else DEFAULT_OUTPUT
        return Path(self.output) if isinstance(self.output, str | os.PathLike) else None


@dataclass(frozen=True)
class Spoken:
    output: Path | None  # None if the audio was only played or piped
    model: str
    voice: str
    sample_rate: int
    seconds: float
    passed_over: list[str]  # why models earlier in the config's list were not used
    chunks: list[dict[str, str]] = field(default_factory=list)  # a dry run's words and phonemes
    overruns: list[Overrun] = field(default_factory=list)  # the cues that did not fit


@command(SayOptions)
def say(options: SayOptions) -> Spoken:
    """Speak `text` or a `file` in `voice`, to `output`: by default speech.wav, unless played.

    Subtitles are dubbed: each cue is spoken at its time.
    """
    if options.loudness is not None and not QUIETEST <= options.loudness <= LOUDEST:
        raise InputError(
            f"The loudness is {options.loudness:g} LUFS, and must be from {QUIETEST} to {LOUDEST}.",
            give("loudness", -16, to="match podcasts"),
        )
    settings, document = with_seed(options.settings, options.seed), _document(options)
    lexicon = Lexicon.read(Path(options.lexicon)) if options.lexicon else None
    if not options.dry_run:
        _check_outputs(options, document)

    voices = Voices(settings, options.model, options.presets)
    find = partial(voices.find, lang=options.lang, adapter=options.adapter)
    speaker, pause = find(options.voice), settings.say.pause_seconds
    utterances = plan(document, speaker, pause, options.speed, lexicon, find_voice=find)
    model, rate = speaker.model.name, speaker.model.sample_rate
    if options.seed is not None and not any(u.speaker.model.takes_seed for u in utterances):
        remedy = give("speed", 0.98, to="get another take")
        notify("left out", f"The seed does not change {model}'s speech.", remedy)
    spoken = Spoken(None, model, speaker.name, rate, 0, voices.passed_over)
    if options.dry_run:
        chunks = [{"words": u.chunk.text, "phonemes": u.chunk.phonemes} for u in utterances]
        return replace(spoken, chunks=chunks)

    dubbing = Dubbing(options.events)
    timeline = Timeline(rate, bool(options.subtitles), options.loudness)
    speech = dubbing.fit(utterances, render(utterances, options.events))  # changes only cues
    _deliver(timeline.follow(speech), rate, options)
    if options.subtitles:
        write_subtitles(Path(options.subtitles), timeline.cues)
    return replace(
        spoken, output=options.audio_file, seconds=timeline.seconds, overruns=dubbing.overruns
    )


def _document(options: SayOptions) -> Document:
    if (options.text is None) == (not options.files):
        remedy = give("file", to="read a file")
        raise InputError("Give either the words to speak, or a file of them.", remedy)
    if options.text is None:
        return read_files(options.files, MOST_CHARACTERS)
    return read_any(options.text, MOST_CHARACTERS)


def _check_outputs(options: SayOptions, document: Document) -> None:
    """Before a model is fetched for them."""
    marks = (part for block in document for part in split_at_marks(block.text))
    voices = {options.voice, *(mark.name for mark in marks if isinstance(mark, VoiceChange))}
    inputs = [file for v in voices for part, _ in ingredients(v) if (file := voice_file(part))]
    inputs += [*options.files, *([Path(options.lexicon)] if options.lexicon else [])]
    if audio := options.audio_file:
        check_audio_output(audio, inputs, options.settings.audio.bits)
    if options.subtitles:
        check_format(subtitles := Path(options.subtitles))
        check_output(subtitles, inputs)
        if audio and os.path.realpath(audio) == os.path.realpath(subtitles):
            raise InputError(f"{subtitles} and {audio} are one file. Choose another name.")


def _deliver(speech: Iterator[Array], rate: int, options: SayOptions) -> None:
    output, bits = options.output, options.settings.audio.bits
    if options.play:
        speech = played(speech, rate)
    if file := options.audio_file:
        spool_audio(file, speech, rate, bits, is_default_name=output is None)
    elif output is None or isinstance(output, str | os.PathLike):
        deque(speech, maxlen=0)
    else:
        for content in wav_stream(speech, rate, bits):
            output.write(content)
            output.flush()
