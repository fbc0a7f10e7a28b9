"""What the tests of `enroll` share."""

import io
from base64 import b64decode
from html.parser import HTMLParser

import soundfile

from tests.support import SAMPLES
from voiceclone_cli.audio.stretch import WHOLE
from voiceclone_cli.enrollment.recordings import read_clips
from voiceclone_cli.enrollment.reference import pooled

QUICK = """
threads = 1
[enroll]
models = ["supertonic-3"]
speaker_encoders = ["spectral"]
[say]
flow_steps = 2
[models.supertonic-3]
path = '{model}'
steps = 6
check_every = 2
learning_rate = 2e-4
flow_steps = 2
"""


def reference_of(path, stretch=WHOLE):
    return pooled(read_clips([path], 60, stretch).clips, 1)


def fail_on_call(monkeypatch, owner, method, number, effect):
    original, calls = getattr(owner, method), []

    def replacement(*arguments):
        calls.append(None)
        result = original(*arguments)
        return effect(result) if len(calls) == number else result

    monkeypatch.setattr(owner, method, replacement)


def press_ctrl_c(_):
    raise KeyboardInterrupt


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {"quick.toml", "ref.wav"}


def write_clip(path, start=0.0, gain=1):
    """Four seconds of the sample, from `start`. A large gain clips it."""
    samples, rate = soundfile.read(SAMPLES / "ref.wav")
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, (gain * samples[round(start * rate) :][: 4 * rate]).clip(-1, 1), rate)


class Page(HTMLParser):
    """A report, taken apart."""

    def __init__(self, content):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def embedded(self, wanted):
        return [b64decode(its["src"].partition(",")[2]) for tag, its in self.tags if tag == wanted]

    def sounds(self):
        return [soundfile.SoundFile(io.BytesIO(content)) for content in self.embedded("audio")]
