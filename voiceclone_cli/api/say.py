"""Text to an audio file, a pipe or a loudspeaker."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO

from voiceclone_cli.audio.io.playback import played
from voiceclone_cli.audio.io.writing import check_audio_output, spool_audio, wav_stream
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.speech.blends import ingredients
from voiceclone_cli.speech.plan import plan
from voiceclone_cli.speech.render import Timeline, render
from voiceclone_cli.speech.subtitles import check_format, write_subtitles
from voiceclone_cli.speech.voices import Voices, voice_file
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.markdown import read_markdown

MOST_CHARACTERS = 100_000  # about two hours of speech
DEFAULT_OUTPUT = Path("speech.wav")


@dataclass(frozen=True)
class SayOptions(Options):
    text: str  # plain or Markdown
    output: PathLike | BinaryIO | None = None  # an open stream gets a WAV as it is made
    _: KW_ONLY
    voice: PathLike | None = None  # a voice file, a preset's name or a blend
    model: PathLike | None = None
    presets: PathLike | None = None
    lang: str | None = None
    speed: float | None = None
    lexicon: PathLike | None = None
    subtitles: PathLike | None = None
    play: bool = False
    adapter: bool = True  # False plays an adapted voice's style alone
    dry_run: bool = False  # makes no audio and writes no file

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


@command(SayOptions)
def say(options: SayOptions) -> Spoken:
    """Speak `text` in `voice`. The audio goes to `output`, by default speech.wav unless played."""
    if len(options.text) > MOST_CHARACTERS:
        raise InputError(
            f"The text has {len(options.text):,} characters, and the limit is"
            f" {MOST_CHARACTERS:,}. Speak it in parts."
        )
    settings, document = options.settings, read_markdown(options.text)
    lexicon = Lexicon.read(Path(options.lexicon)) if options.lexicon else None
    if not options.dry_run:
        _check_outputs(options)

    voices = Voices(settings, options.model, options.presets)
    find = partial(voices.find, lang=options.lang, adapter=options.adapter)
    speaker, pause = find(options.voice), settings.say.pause_seconds
    utterances = plan(document, speaker, pause, options.speed, lexicon, find_voice=find)
    model, rate = speaker.model.name, speaker.model.sample_rate
    if options.dry_run:
        chunks = [{"words": u.chunk.text, "phonemes": u.chunk.phonemes} for u in utterances]
        return Spoken(None, model, speaker.name, rate, 0, voices.passed_over, chunks)

    timeline = Timeline(rate, with_cues=bool(options.subtitles))
    _deliver(timeline.follow(render(utterances, options.events)), rate, options)
    if options.subtitles:
        write_subtitles(Path(options.subtitles), timeline.cues)
    seconds = timeline.seconds
    return Spoken(options.audio_file, model, speaker.name, rate, seconds, voices.passed_over)


def _check_outputs(options: SayOptions) -> None:
    """Before a model is fetched for them."""
    inputs = [file for part, _ in ingredients(options.voice) if (file := voice_file(part))]
    inputs += [Path(options.lexicon)] if options.lexicon else []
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
