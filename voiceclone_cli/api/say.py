"""Text to an audio file."""

from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.audio.io.writing import check_audio_output, spool_audio
from voiceclone_cli.config import ConfigLike, load_config
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike
from voiceclone_cli.tts.loading import model_for_voice
from voiceclone_cli.tts.synthesizer import Progress, Synthesizer, refuse_empty, voice_file

MOST_CHARACTERS = 100_000  # about two hours of speech


@dataclass(frozen=True)
class Spoken:
    output: Path
    model: str
    voice: str
    sample_rate: int
    seconds: float
    passed_over: list[str]  # why models earlier in the config's list were not used


def say(
    text: str,
    output: PathLike | None = None,
    *,
    voice: PathLike | None = None,
    model: PathLike | None = None,
    presets: PathLike | None = None,
    lang: str | None = None,
    speed: float | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Spoken:
    """Speak `text` in `voice`, a voice file or the name of a preset.

    `progress` hears how many pieces of the text are done, and their total.
    """
    settings = load_config(config)
    output = Path("speech.wav" if output is None else output)
    refuse_empty(text)  # before a model is fetched for it
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Speak it"
            " in parts."
        )
    file = voice_file(voice)
    check_audio_output(output, [file] if file else [], settings.audio.bits)
    if model is None and file is not None:
        model = model_for_voice(file, settings)
    speaker = Synthesizer(model, presets=presets, config=settings, threads=threads)
    name, style = speaker.find_voice(voice)
    speech = speaker.stream(text, style, lang=lang, speed=speed, progress=progress)
    rate = speaker.sample_rate
    length = spool_audio(output, speech, rate, settings.audio.bits)
    return Spoken(output, speaker.model, name, rate, length / rate, speaker.passed_over)
