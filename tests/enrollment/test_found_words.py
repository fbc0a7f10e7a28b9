"""Where the words come from when the first choice fails. The model and Whisper are stand-ins."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from voiceclone_cli.enrollment.stages.decoding import Decoding
from voiceclone_cli.enrollment.stages.style import StyleStage
from voiceclone_cli.enrollment.state import State

from tests.enrolling import reference_of, write_clip
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import Events
from voiceclone_cli.enrollment import transcript
from voiceclone_cli.enrollment.alignment import FRAME, Aligned
from voiceclone_cli.tts.kokoro.languages import canonical
from voiceclone_cli.tts.prompts import load_prompts
from voiceclone_cli.tts.trainable import Frames

SAID, NOTES = "These are the words.", "Take two, in the kitchen."


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    write_clip(path := tmp_path_factory.mktemp("ref") / "ref.wav")
    path.with_suffix(".txt").write_text(NOTES)
    return reference_of(path)


def aligned(monkeypatch, reference, whisper, lang="en-US"):
    def align(samples, prompts, *_):
        return SimpleNamespace(text=prompts[0], cost=0.5 if prompts == [SAID] else 0.7)

    monkeypatch.setattr(transcript, "align", align)
    tts = SimpleNamespace(
        takes_adapter=True,
        accents=lambda lang: [canonical(lang)],
        prompts=lambda text, _: [text],
        blend=list,
        sample_rate=24_000,
    )
    models = SimpleNamespace(
        tts=tts, differentiable=SimpleNamespace(decoder=1), prompts=load_prompts(), whisper=whisper
    )
    stretches, _ = transcript.Transcript(models, reference, None, lang, Events()).aligned(())
    return [stretch.text for stretch in stretches]


@pytest.mark.parametrize("content", [b'{"take": 2}', "Café".encode("cp1252"), b"{\\rtf1 Hi}"])
def test_a_file_beside_the_recording_that_is_no_transcript_stops_nothing(tmp_path, caplog, content):
    write_clip(tmp_path / "ref.wav")
    (tmp_path / "ref.txt").write_bytes(content)
    assert reference_of(tmp_path / "ref.wav").clips[0].text is None
    assert "Not used as a transcript" in caplog.text


def test_whisper_stands_in_for_notes_and_gets_the_language_as_it_knows_it(
    monkeypatch, reference, caplog
):
    whisper = SimpleNamespace(transcribe=lambda parts, lang: [{"pt": SAID}[lang]])
    assert aligned(monkeypatch, reference, whisper, "pt_BR") == [SAID]
    assert "ref.txt does not match" in caplog.text
    assert "not copied" not in caplog.text

    assert aligned(monkeypatch, reference, None) == []
    assert "not copied" in caplog.text


def test_whoever_gave_a_transcript_is_not_asked_for_one(monkeypatch, reference, caplog):
    cut = replace(reference, clips=[replace(reference.clips[0], is_shortened=True)])
    assert aligned(monkeypatch, cut, None) == []
    assert "reference_seconds" in caplog.text


@pytest.mark.parametrize(
    ("given", "factor", "is_used"), [(None, 1.2, True), (None, 0.3, False), (SAID, 0.3, True)]
)
def test_notes_do_not_set_the_pace_of_a_model_that_cannot_align(
    monkeypatch, reference, caplog, given, factor, is_used
):
    counted = reference.syllable_rate
    monkeypatch.setattr(StyleStage, "_rate_by", lambda *_: factor * counted)
    models = SimpleNamespace(tts=SimpleNamespace(takes_adapter=False))
    words = transcript.Transcript(models, reference, given, "en", Events())
    stage = StyleStage(models, None, SimpleNamespace(reference=reference), words, False)
    assert stage._syllable_rate(None) == (factor * counted if is_used else counted)
    assert ("ref.txt does not fit" in caplog.text) != is_used


def test_clips_that_are_each_shorter_than_a_crop_are_copied_together():
    def clip(number, count=60):
        frames = Frames(np.full((count, 1), number), *np.full((2, 2 * count), 100.0))
        return Aligned(np.full(count * FRAME, number), frames, [], np.ones(count), np.zeros(count))

    words = SimpleNamespace(aligned=lambda _: ([clip(1), clip(2)], "en-US"))
    frames, recording = Decoding(None, None, words).crop(State(None, None, None), 0.5)
    assert set(recording) == {1, 2}
    assert np.array_equal(frames.phonemes[:, 0], recording[::FRAME])


def test_a_whisper_that_fails_is_named_once_and_done_without(monkeypatch, reference, caplog):
    def transcribe(parts, lang):
        raise VoicecloneError("Memory ran out for Whisper.")

    assert aligned(monkeypatch, reference, SimpleNamespace(transcribe=transcribe)) == []
    assert caplog.text.count("Memory ran out for Whisper. This voice is made without") == 1
