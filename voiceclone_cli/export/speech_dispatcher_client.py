"""Text on standard input becomes a WAV file on standard output, through voiceclone's server.

    python3 voiceclone-speak.py URL VOICE RATE VOLUME

Speech Dispatcher runs a copy of this file, with a rate and a volume from -100 to 100. It uses only
the standard library. If the server has a key, it is taken from VOICECLONE_API_KEY.
"""

import array
import json
import os
import re
import struct
import sys
from http.client import HTTPException
from typing import IO
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

RATE = 24_000  # of the server's pcm, which is mono and 16-bit
BLOCK_BYTES = RATE // 5  # a tenth of a second
OPEN_LENGTH = 0x7FFF_F000  # players then read to the end of the stream
WAV_HEADER = (
    struct.pack("<4sI4s", b"RIFF", OPEN_LENGTH + 36, b"WAVE")
    + struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16)
    + struct.pack("<4sI", b"data", OPEN_LENGTH)
)


def without_markup(text: str) -> str:
    """What is on a screen is to be read, but the server would obey [voice:NAME] and skip code."""
    text = text.translate(str.maketrans("[]", "()"))
    text = re.sub(r"<(?=[^\s\d=])|&(?=#?\w+;)", r"\g<0> ", text)  # tags, and entities such as &lt;
    return re.sub(r"`|~{3,}|\A---", " ", text)  # code, and front matter


def ask(url: str, body: object = None) -> IO[bytes]:
    headers = {
        "Content-Type": "application/json",
        "Authorization": f"Bearer {os.environ.get('VOICECLONE_API_KEY', 'none')}",
    }
    request = Request(url, json.dumps(body).encode() if body else None, headers)
    # Never through a proxy, which would see all that is read aloud.
    return build_opener(ProxyHandler({})).open(request, timeout=120)


def speak(url: str, voice: str, text: str, speed: float, gain: float) -> None:
    body = {"input": text, "voice": voice, "speed": speed, "response_format": "pcm"}
    try:
        speech = ask(f"{url}/audio/speech", body)
    except HTTPError as error:
        # A failure ends the module. So a text in a script that the voice cannot read is skipped.
        with ask(f"{url}/audio/voices") as listing:
            is_served = any(entry["id"] == voice for entry in json.load(listing)["voices"])
        if error.code == 400 and is_served:
            return
        sys.exit(f"voiceclone: {error.read().decode(errors='replace')}")
    with speech:
        while block := speech.read(BLOCK_BYTES):
            scaled = array.array("h", (round(gain * x) for x in array.array("h", block)))
            sys.stdout.buffer.write(scaled.tobytes())
            sys.stdout.flush()


def main() -> None:
    url, voice, rate, volume = sys.argv[1:]
    text = sys.stdin.buffer.read().decode(errors="ignore")  # a long one may be cut within a letter
    sys.stdout.buffer.write(WAV_HEADER)
    try:
        speak(url, voice, without_markup(text), 2 ** (int(rate) / 100), (int(volume) + 100) / 200)
    except (OSError, HTTPException) as error:
        sys.exit(f"voiceclone: {url} does not answer ({error}). Start voiceclone's server.")


if __name__ == "__main__":
    main()
