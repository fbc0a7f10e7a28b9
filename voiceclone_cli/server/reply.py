"""From a speech request to the bytes of its reply, which are made a piece at a time."""

import io
import logging
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.editing.limiter import limited
from voiceclone_cli.audio.io.encoding import (
    Format,
    encode_stream,
    open_encoder,
    resampled,
    within_range,
)
from voiceclone_cli.audio.tempo import change_tempo
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Events
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import FASTEST, SLOWEST
from voiceclone_cli.server.protocol import SpeechRequest, audio_events, done_event, find_format
from voiceclone_cli.server.speakers import Speakers
from voiceclone_cli.speech.plan import MOST_REQUEST_SILENCE, Utterance, plan
from voiceclone_cli.speech.render import Timeline, render
from voiceclone_cli.speech.voices import Speaker
from voiceclone_cli.text.document import Document
from voiceclone_cli.text.markdown import read_markdown
from voiceclone_cli.text.marks import Pause, split_at_marks
from voiceclone_cli.text.sentences import split_sentences
from voiceclone_cli.text.unspeakable import NothingToSpeakError

logger = logging.getLogger(__name__)

Encoded = Generator[bytes, None, None]  # each step does one piece's work, and may give no bytes

SILENCE_SECONDS = 0.25  # the reply to a text with no words
# A WAV of one sentence is sent whole, with its true length, unless it has more than these.
_WHOLE_CHARACTERS, _WHOLE_PAUSE_SECONDS = 400, 10
_FOREIGN_WORD = re.compile(r"[^\W\d_a-zA-Z]{2}")


class Reply(NamedTuple):
    media_type: str
    parts: Encoded


def prepare_reply(wanted: SpeechRequest, speakers: Speakers) -> Reply:
    """Refuses now what can be refused. An `InputError` is the client's fault."""
    media_type, form = find_format(wanted.response_format or "mp3")
    speaker = speakers.find(wanted.voice_name, wanted.language)
    document = read_markdown(wanted.input) if wanted.input.strip() else []
    utterances, pauses = _plan(document, speaker, speakers, wanted.language), _pauses(document)
    model_rate = speaker.model.sample_rate
    speech = (
        _speak(utterances, wanted, model_rate)
        if utterances
        else _silence(pauses or SILENCE_SECONDS, model_rate)
    )
    rate, lengths = form.rate_for(model_rate), []

    def audio() -> Iterator[Array]:
        for samples in resampled(speech, model_rate, rate):
            lengths.append(len(samples))
            yield samples

    def events(parts: Encoded) -> Encoded:
        with closing(parts):
            yield from (b"".join(audio_events(part)) for part in parts)
        yield done_event(len(wanted.input), sum(lengths) / rate)

    is_whole = form.container == "WAV" and pauses <= _WHOLE_PAUSE_SECONDS and _is_brief(utterances)
    parts = (_encode_whole if is_whole else encode_stream)(audio(), form, rate)
    if wanted.stream_format == "sse":
        return Reply("text/event-stream", events(parts))
    return Reply(media_type, parts)


def _plan(
    document: Document, speaker: Speaker, speakers: Speakers, lang: str | None
) -> list[Utterance]:
    """Empty for a text with no words. Apps cut a reply into sentences, and "..." may be one."""
    try:
        lexicon = speakers.read_lexicon()
    except InputError as error:  # its path is not the client's to see
        logger.warning("%s", error)
        raise VoicecloneError("The lexicon cannot be read. The server's log says why.") from error
    try:
        return plan(
            document,
            speaker,
            speakers.config.say.pause_seconds,
            lexicon=lexicon,
            find_voice=partial(speakers.find, lang=lang),
            most_silence=MOST_REQUEST_SILENCE,
        )
    except NothingToSpeakError:
        if any(_FOREIGN_WORD.search(block.text) for block in document):
            raise  # silence would hide that the voice cannot read this script
        return []


def _pauses(document: Document) -> float:
    """The seconds that its marks ask for."""
    parts = (part for block in document for part in split_at_marks(block.text))
    return sum(part.seconds for part in parts if isinstance(part, Pause))


def _silence(seconds: float, rate: int) -> Iterator[Array]:
    for left in range(max(round(seconds * rate), 1), 0, -rate):
        yield np.zeros(min(left, rate), np.float32)


def _speak(utterances: list[Utterance], wanted: SpeechRequest, rate: int) -> Iterator[Array]:
    # OpenAI allows a wider range than the models do, so the waveform is stretched for the rest.
    speed, gain = wanted.speed or 1, wanted.volume_multiplier
    by_model = min(max(speed, SLOWEST), FASTEST)
    if speed != 1:
        utterances = [u._replace(speed=by_model * _own_speed(u.speaker)) for u in utterances]
    for samples in Timeline(rate).follow(render(utterances, Events())):
        samples = change_tempo(samples, rate, speed / by_model)
        yield samples if gain is None else limited(gain * within_range(samples), rate)


def _own_speed(speaker: Speaker) -> float:
    """The model's speed at which the voice was enrolled."""
    recipe = getattr(speaker.model, "recipe", None)  # a model that only speaks has none
    return recipe.speed if recipe else 1


def _is_brief(utterances: list[Utterance]) -> bool:
    """One piece, or one sentence that was cut only so as to start sooner."""
    if len(utterances) <= 1:
        return True
    text = " ".join(utterance.written for utterance in utterances)
    is_one_block = utterances[0].block is utterances[-1].block
    return is_one_block and len(text) <= _WHOLE_CHARACTERS and len(split_sentences(text)) == 1


def _encode_whole(chunks: Iterable[Array], form: Format, rate: int) -> Encoded:
    content = io.BytesIO()
    with open_encoder(content, form, rate) as encoder:
        for chunk in chunks:
            encoder.write(within_range(chunk))
            yield b""
    yield content.getvalue()
