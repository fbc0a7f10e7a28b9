"""`serve`, as OpenAI's client sees it on loopback.

The memory is the peak of the server's largest process. In an enrollment, that is the job's.
"""

import json
import math
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice, takewhile
from pathlib import Path
from typing import Any

import openai
from measuring import CAMPPLUS, Child, Run

from waits import enrolling, speaking
from waits.inputs import SENTENCE, VOICE, kokoro_folder, prose, recording
from waits.table import Row, Size, race, typical

_FORMATS = "mp3", "opus", "flac", "wav", "pcm"
_REPLIES = "Yes.", "Not today.", "The door is open.", "Good night.", "It is ten past four.", "No."


def rows(models: Path) -> Iterator[Row]:
    Path("served").mkdir()
    shutil.copy(VOICE, "served/reader.bin")
    for text, size in speaking.texts():
        yield _served(partial(_speaking, text, size))
    few = _served(partial(_replies, 6, math.inf))
    yield few
    yield _served(partial(_replies, 60, 1.05 * few.megabytes))
    yield _served(_beside_a_story)
    yield _served(_enrollment)


def _served(measure: Callable[[openai.OpenAI], Row]) -> Row:
    """A row from a server of its own, which has spoken once."""
    Path("serve.toml").write_text(f'[enroll]\nspeaker_encoders = ["{CAMPPLUS}"]')
    flags = "--voices served --config serve.toml --port 0 --api-key key --allow-enroll --json"
    server = Child("-m", "voiceclone_cli", "serve", "--model", kokoro_folder(), *flags.split())
    try:
        announcement = takewhile(lambda line: line != b"}\n", server.stdout)  # indented JSON
        url = json.loads(b"".join(announcement) + b"}")["url"]
        direct = openai.DefaultHttpxClient(trust_env=False)  # never through a proxy
        client = openai.OpenAI(base_url=url, api_key="key", http_client=direct)
        _speak(client, SENTENCE)
        row = measure(client)
    finally:
        megabytes = server.finish(stop=True).peak_megabytes
    return replace(row, ours=row.ours._replace(peak_megabytes=megabytes))


def _speak(client: openai.OpenAI, text: str, form: Any = "mp3") -> Run:
    began, create = time.perf_counter(), client.audio.speech.with_streaming_response.create
    with create(model="tts-1", voice="reader", input=text, response_format=form) as reply:
        times = [time.perf_counter() - began for _ in reply.iter_bytes(2048)]
    return Run(times[-1], first=times[0])


def _speaking(text: str, size: Size, client: openai.OpenAI) -> Row:
    ours, theirs = partial(_speak, client, text), partial(speaking.streamed_to_the_end, text)
    return race("Speaking", size, "HTTP", ours, "Python", theirs, least_speed=1 / 1.1)


def _replies(total: int, most_megabytes: float, client: openai.OpenAI) -> Row:
    def ask() -> Run:
        requests = islice(zip(cycle(_REPLIES), cycle(_FORMATS)), total)
        runs = [_speak(client, text, form) for text, form in requests]
        return Run(sum(run.seconds for run in runs), first=runs[0].first)

    return race(
        "Short replies",
        Size(total, "replies"),
        "HTTP",
        ask,
        "one a second",
        total,
        most_megabytes=most_megabytes,
    )


def _beside_a_story(client: openai.OpenAI) -> Row:
    calls = count()

    def reply() -> Run:
        time.sleep(0.61 * next(calls) % 1)  # so that they meet the story at any point of a piece
        return _speak(client, "Help!")

    work, size = "A reply while a story is read", Size(unit="one word")
    alone = typical(reply).seconds
    with ThreadPoolExecutor(1) as pool:
        story = pool.submit(_speak, client, prose(1.5))
        row = race(work, size, "HTTP", reply, "alone", alone, least_speed=1 / 2.5)
        assert not story.done(), "the story outlasts the replies"
    return row


def _enrollment(client: Any) -> Row:
    def enroll() -> Run:
        began, sample = time.perf_counter(), recording(enrolling.SECONDS)
        consent = client.audio.voice_consents.create(name="Ann", language="en", recording=sample)
        client.audio.voices.create(name="Ann", consent=consent.id, audio_sample=sample)
        return Run(time.perf_counter() - began)

    command = enrolling.baseline()
    return race(
        "`enroll`", enrolling.SHORT, "HTTP", enroll, "the command", command, least_speed=1 / 1.1
    )
