"""What the tests of `enroll` share."""

import io
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser

import soundfile
from msgspec import structs

from tests.support import SAMPLES
from voiceclone_cli.audio.stretch import WHOLE
from voiceclone_cli.enrollment.recordings import read_clips
from voiceclone_cli.enrollment.reference import pooled
from voiceclone_cli.tts import prompts
from voiceclone_cli.tts.supertonic import differentiable
from voiceclone_cli.tts.supertonic import model as supertonic

QUICK = """
threads = 1
[enroll]
models = ["supertonic-3"]
speaker_encoders = ["spectral"]
transcriber = ""
[say]
flow_steps = 2
[models.supertonic-3]
path = '{model}'
steps = 6
learning_rate = 2e-4
"""
WITH_WHISPER = '[enroll]\ntranscriber = "whisper-base"\nfeature_model = "wav2vec2-base"\n'


def shorten_recipe(monkeypatch, **changes):
    """Give Supertonic short prompts and frequent checks."""
    recipe = replace(supertonic.RECIPE, **{"check_every": 2, "sentences_per_prompt": 1} | changes)
    monkeypatch.setattr(supertonic, "RECIPE", recipe)
    monkeypatch.setattr(differentiable, "FLOW_STEPS", 2)


def shorten_prompts(monkeypatch):
    """Leave one short sentence to check by, and one to preview."""
    brief = {
        lang: structs.replace(texts, validation=texts.fitting[-1:], preview=texts.fitting[-2:-1])
        for lang, texts in prompts.stock_texts().items()
    }
    monkeypatch.setattr(prompts, "stock_texts", lambda: brief)


def reference_of(path, stretch=WHOLE):
    return pooled(read_clips([path], 60, stretch).clips)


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
