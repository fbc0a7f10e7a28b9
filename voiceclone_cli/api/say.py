"""Text to an audio file, a pipe or a loudspeaker."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from voiceclone_cli.audio.io.playback import played
from voiceclone_cli.audio.io.writing import check_audio_output, spool_audio, wav_stream
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import Config, ConfigLike, load_config
from voiceclone_cli.store.catalog import find
from voiceclone_cli.tts.blending import ingredients
from voiceclone_cli.tts.library import Library, voice_files_in
from voiceclone_cli.tts.loading import files_called, models_for_preset
from voiceclone_cli.tts.subtitles import Cue, as_written, check_format, time_cues, write_subtitles
from voiceclone_cli.tts.synthesizer import OnPiece, Synthesizer, refuse_empty, voice_file
from voiceclone_cli.tts.voice import family_of

MOST_CHARACTERS = 100_000  # about two hours of speech


@dataclass(frozen=True)
class Spoken:
    output: Path | None  # None if the audio was only played or piped
    model: str
    voice: str
    sample_rate: int
    seconds: float
    passed_over: list[str]  # why models earlier in the config's list were not used
    chunks: list[dict[str, str]] = field(default_factory=list)  # of a dry run: words and phonemes


def say(
    text: str,
    output: PathLike | BinaryIO | None = None,
    *,
    voice: PathLike | None = None,
    model: PathLike | None = None,
    presets: PathLike | None = None,
    lang: str | None = None,
    speed: float | None = None,
    lexicon: PathLike | None = None,
    subtitles: PathLike | None = None,
    play: bool = False,
    adapter: bool = True,
    dry_run: bool = False,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: OnPiece | None = None,
) -> Spoken:
    """Speak `text`, plain or Markdown, in `voice`: a voice file, a preset's name or a blend.

    `output` is a path, or an open binary stream that gets a WAV as it is made. By default it is
    speech.wav, unless the speech is played. `progress` hears how many pieces of the text are done,
    and their total. Without `adapter`, an adapted voice is played by its style alone. With
    `dry_run`, no audio is made and no file is written: the result's `chunks` say what would be.
    """
    settings = load_config(config)
    bits = settings.audio.bits
    _check_length(text)  # before a model is fetched for it
    if is_default := output is None and not play:
        output = "speech.wav"
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    inputs = [*_voice_files(voice), *([Path(lexicon)] if lexicon else [])]
    if path and not dry_run:
        check_audio_output(path, inputs, bits)
    if subtitles and not dry_run:
        check_format(Path(subtitles))
        check_output(Path(subtitles), inputs)
        if path and os.path.realpath(path) == os.path.realpath(subtitles):
            raise InputError(f"{subtitles} and {path} are one file. Choose another name.")

    speaker = _synthesizer(voice, model, presets, settings, threads)
    name, style = speaker.find_voice(voice, adapter)
    script = speaker.read(text, style, lang=lang, lexicon=lexicon)
    timeline = _Timeline(rate := speaker.sample_rate)
    if dry_run:
        chunks = [{"words": c.prompt.text, "phonemes": c.prompt.phonemes} for c in script.chunks]
        return Spoken(None, speaker.model, name, rate, 0, speaker.passed_over, chunks)
    speech = timeline.follow(speaker.speak(script, style, speed, progress))
    if play:
        speech = played(speech, rate)
    if isinstance(output, str | os.PathLike):
        spool_audio(Path(output), speech, rate, bits, is_default_name=is_default)
    elif output is not None:
        for content in wav_stream(speech, rate, bits):
            output.write(content)
            output.flush()
    else:
        for _ in speech:
            pass
    if subtitles:
        write_subtitles(Path(subtitles), as_written(timeline.cues, script.written))
    return Spoken(path, speaker.model, name, rate, timeline.seconds, speaker.passed_over)


class _Timeline:
    """Notes when each piece's words are said, as its audio passes."""

    def __init__(self, rate: int) -> None:
        self.cues: list[Cue] = []
        self._rate, self._length = rate, 0

    @property
    def seconds(self) -> float:
        return self._length / self._rate

    def follow(self, pieces: Iterable[tuple[str, Array]]) -> Iterator[Array]:
        for words, samples in pieces:
            yield samples
            if words:
                self.cues += time_cues(words, samples, self._rate, self.seconds)
            self._length += len(samples)


def _check_length(text: str) -> None:
    refuse_empty(text)
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Speak it"
            " in parts."
        )


def _voice_files(voice: PathLike | None) -> list[Path]:
    return [file for part, _ in ingredients(voice) if (file := voice_file(part))]


def _synthesizer(
    voice: PathLike | None,
    model: PathLike | None,
    presets: PathLike | None,
    settings: Config,
    threads: int | None,
) -> Synthesizer:
    if model is None:
        model = _model_for(voice, presets, settings)
    return Synthesizer(model, presets=presets, config=settings, threads=threads, preload=False)


def _model_for(voice: PathLike | None, presets: PathLike | None, settings: Config) -> str | None:
    """That of the first voice file, or of the folder of presets, or of the named preset."""
    files = _voice_files(voice)
    name = str(ingredients(voice)[0][0])
    if not files and presets is not None and os.path.isdir(presets):
        files = files_called(Path(presets, name)) or voice_files_in(Path(presets))
        files = [file for file in files if family_of(file)]
    elif not files and presets is not None:  # a pack
        files = [Path(presets)]
    if files:
        return Library(None, None, settings).source_of(files[0])
    candidates = models_for_preset(name, settings)
    installed = (n for n in candidates if n not in settings.models or find(n, settings.models[n]))
    return next(installed, candidates[0] if candidates else None)
