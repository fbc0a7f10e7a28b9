"""Text to an audio file."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES
from voiceclone_cli.audio.io.writing import check_audio_output, write_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.config import Config, ConfigLike, load_config, overridden, suggestion
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike
from voiceclone_cli.store.catalog import choose
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.loading import VOICE_SUFFIXES, model_for_voice, open_model
from voiceclone_cli.tts.voice import Voice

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
    progress: Callable[[int, int], None] | None = None,
) -> Spoken:
    """Speak `text` in `voice`, a voice file or the name of a preset.

    `progress` hears how many pieces of the text are done, and their total.
    """
    settings = load_config(config)
    output = Path("speech.wav" if output is None else output)
    if not text.strip():
        raise InputError("The text is empty. Give some words to speak.")
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Speak it"
            " in parts."
        )
    file = _voice_file(voice)
    check_audio_output(output, [file] if file else [], settings.audio.bits)
    if model is None and file is not None:
        model = model_for_voice(file, settings)
    located, passed_over = choose(model, settings.enroll.models, settings.models)
    speaker = open_model(located, settings, threads or settings.threads)
    speed = overridden(speaker.recipe, speed=speed).speed
    if file is None:
        name, style = _preset(speaker, voice, presets, settings)
    else:
        name, style = str(file), speaker.read_voice(file)

    prompts = speaker.prompts(text, lang or settings.say.lang)
    pause = np.zeros(round(settings.say.pause_seconds * speaker.sample_rate), np.float32)
    pieces = []
    for done, prompt in enumerate(prompts):
        if progress:
            progress(done, len(prompts))
        pieces += [pause, speaker.synthesize(prompt, style, speed).samples]
    sound = Sound(np.concatenate(pieces[1:]), speaker.sample_rate)
    write_audio(output, sound, settings.audio.bits)
    return Spoken(output, speaker.name, name, sound.rate, sound.seconds, passed_over)


def _voice_file(voice: PathLike | None) -> Path | None:
    """None for a preset. A file's ending may be left out, since it depends on the model."""
    if voice is None:
        return None
    path = Path(voice)
    is_recording = path.suffix.lower() in AUDIO_SUFFIXES  # though --each may write me.wav.json
    for ending in VOICE_SUFFIXES if is_recording else ("", *VOICE_SUFFIXES):
        if os.path.isfile(f"{path}{ending}"):
            return Path(f"{path}{ending}")
    if is_recording:
        raise InputError(f"{path} is a recording. Make a voice of it with `voiceclone enroll`.")
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path} is not a file. Give a voice file, or the name of a preset.")
    return None


def _preset(
    model: VoiceModel, wanted: PathLike | None, folder: PathLike | None, settings: Config
) -> tuple[str, Voice]:
    presets = model.presets(None if folder is None else Path(folder))
    if wanted is None:
        wanted = next(name for name in (*settings.say.voices, *presets) if name in presets)
    if (name := str(wanted)) not in presets:
        raise InputError(
            f"'{name}' is neither a file nor a preset of {model.name}. {suggestion(name, presets)}"
        )
    return name, presets[name]
