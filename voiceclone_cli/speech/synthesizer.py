"""Text to a stream of audio, from a model that is loaded once."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from voiceclone_cli.base.events import Events, current_events
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import ConfigLike, load_config
from voiceclone_cli.speech.dubbing import Dubbing
from voiceclone_cli.speech.models import with_seed
from voiceclone_cli.speech.plan import plan
from voiceclone_cli.speech.render import Timeline, render
from voiceclone_cli.speech.voices import Voices
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.readers.any_text import read_any


class Synthesizer:
    """A text-to-speech model, ready to speak in any of its voices. Threads may share it.

    `model` is a name or a path. Without it, the first of the config's models sets `sample_rate`,
    and a voice of another model brings its own.
    `presets` is a folder or a pack of voices that takes the place of the model's own.
    Another `seed` gives other takes, from a model that draws noise.
    Without `preload`, the networks are read only when there is audio to make.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        presets: PathLike | None = None,
        config: ConfigLike = None,
        threads: int | None = None,
        preload: bool = True,
        seed: int | None = None,
    ) -> None:
        self._config = with_seed(load_config(config, threads), seed)
        self._voices = Voices(self._config, model=model, presets=presets)
        default = self._voices.models.open(self._voices.default_source())
        if preload:
            default.load()
        self.model, self.sample_rate = default.name, default.sample_rate
        self.passed_over = self._voices.passed_over

    def stream(
        self,
        text: str,
        voice: PathLike | None = None,
        *,
        lang: str | None = None,
        speed: float | None = None,
        lexicon: PathLike | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Iterator[Array]:
        """Mono float32 at `sample_rate`, a few sentences or a pause at a time.

        `text` is plain, Markdown, HTML or subtitles. `voice` is a voice file, the name of a preset,
        or a blend of them. Bad input is refused by this call; each piece is made only when it is
        asked for. `progress` hears how many pieces are done, and their total.
        """
        document = read_any(text)
        find = partial(self._voices.find, lang=lang)
        entries = Lexicon.read(Path(lexicon)) if lexicon else None
        pause = self._config.say.pause_seconds
        utterances = plan(document, find(voice), pause, speed, entries, find_voice=find)
        events = Events(lambda now: progress and now.done and progress(now.done, len(utterances)))
        speech = Dubbing(current_events()).fit(utterances, render(utterances, events))
        return Timeline(self.sample_rate).follow(speech)
