"""The recording's language and words. Whisper is a stand-in, except on real weights."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.enrolling import reference_of, write_clip
from voiceclone_cli.asr.word_errors import word_errors
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.enrollment.alignment import FRAME, Aligned, Aligner, crops_of
from voiceclone_cli.enrollment.models import load_models
from voiceclone_cli.enrollment.options import EnrollOptions, FitOptions
from voiceclone_cli.enrollment.prepare import prepare
from voiceclone_cli.enrollment.recordings import Selection, read_clips
from voiceclone_cli.enrollment.result import LeftOut
from voiceclone_cli.enrollment.words import detect_language, match_words
from voiceclone_cli.tts.trainable import Frames

SAID, HEARD = "These, Mr. Quill, are the very words.", "these mr quil are the very words"
NOTES = "Take two, in the kitchen."


class Whisper:
    def __init__(self, heard=HEARD, **odds):
        self.heard, self.odds = heard, {"hi": 0, "ur": 0} | odds

    def transcribe(self, stretches, lang):
        if isinstance(self.heard, Exception):
            raise self.heard
        return [self.heard] * len(stretches)

    def languages(self, samples):
        return dict(self.odds)


@pytest.fixture(scope="module")
def models(tiny_model):
    return load_models(FitOptions(model=tiny_model, speaker_encoder="spectral"))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    write_clip(path := tmp_path_factory.mktemp("ref") / "ref.wav")
    return reference_of(path).clips[0]


def found(models, clip, whisper, transcript=None):
    def match(samples, text):
        return text if text in (SAID, HEARD) else None

    texts, origins = match_words(
        Selection([clip], []), transcript, "en", replace(models, whisper=whisper), match
    )
    return [(text, words.origin) for text, words in zip(texts, origins, strict=True)]


def test_a_transcript_that_fits_needs_no_whisper(models, clip, caplog):
    assert found(models, clip, None, SAID) == [(SAID, "transcript")]
    assert found(models, replace(clip, text=SAID), None) == [(SAID, "transcript")]
    assert not caplog.text


def test_a_clip_that_was_cut_gets_its_own_passage_of_the_transcript(models, clip, caplog):
    whole = f"{NOTES} " * 300 + f"{SAID} And these came after it."
    cut = replace(clip, is_shortened=True)
    assert found(models, cut, Whisper(), whole) == [(SAID, "transcript")]
    assert not caplog.text


def test_only_a_clip_that_has_a_transcript_can_fail_to_fit_it(models, clip, caplog):
    clips = Selection([replace(clip, text=SAID), clip], [])
    texts, _ = match_words(clips, None, "en", replace(models, whisper=Whisper()), lambda _, x: x)
    assert (texts, caplog.text) == ([SAID, HEARD], "")


def test_the_words_of_a_clip_that_was_left_out_are_not_matched(models, clip):
    clips = Selection([clip], [LeftOut(clip.path, "another speaker")])
    models = replace(models, whisper=Whisper())
    [text], _ = match_words(clips, f"{NOTES} {SAID}", "en", models, lambda _, text: text)
    assert text == SAID


def test_a_book_is_not_read_aloud_to_match_it_with_a_sentence(models, clip):
    def match(samples, text):
        pytest.fail("it was read")

    book = "It was a dark night. " * 5000
    assert match_words(Selection([clip], []), book, "en", models, match) == ([], [])


def test_whisper_stands_in_for_a_transcript_that_does_not_fit_and_that_is_said(
    models, clip, caplog
):
    assert found(models, clip, Whisper(), NOTES) == [(HEARD, "whisper")]
    assert "The transcript does not fit" in caplog.text


@pytest.mark.parametrize("whisper", [None, Whisper("Music."), Whisper(VoicecloneError("No room."))])
def test_words_that_are_not_found_are_told_of(models, clip, caplog, whisper):
    assert found(models, clip, whisper) == []
    assert "could not be found" in caplog.text


@pytest.mark.parametrize("content", [b'{"take": 2}', "Café".encode("cp1252"), b"{\\rtf1 Hi}"])
def test_a_file_beside_the_recording_that_is_no_transcript_stops_nothing(tmp_path, caplog, content):
    write_clip(tmp_path / "ref.wav")
    (tmp_path / "ref.txt").write_bytes(content)
    assert reference_of(tmp_path / "ref.wav").clips[0].text is None
    assert "Not used as a transcript" in caplog.text


@pytest.mark.parametrize(
    ("odds", "lang"),
    [
        ({"es": 0.9}, "es"),
        ({"es": 0.62, "gl": 0.3}, "es"),
        ({"cy": 0.75, "en": 0.2}, "en"),
        ({"es": 0.6, "en": 0.3}, "en"),
        ({"hi": 0.4, "ur": 0.5}, "hi"),
    ],
)
def test_the_likeliest_language_is_taken_and_doubt_is_told(models, clip, caplog, odds, lang):
    assert detect_language(clip.sound, replace(models, whisper=Whisper(**odds))) == lang
    assert ("is unclear" in caplog.text) == (sum(odds.get(x, 0) for x in (lang, "ur")) < 0.7)


def test_clips_that_are_each_shorter_than_a_crop_are_copied_together():
    def clip(number, count=60):
        frames = Frames(np.full((count, 1), number), *np.full((2, 2 * count), 100.0))
        return Aligned(np.full(count * FRAME, number), frames, [], np.ones(count), np.zeros(count))

    frames, recording = crops_of([clip(1), clip(2)], None)[20]
    assert set(recording) == {1, 2}
    assert np.array_equal(frames.phonemes[:, 0], recording[::FRAME])


def test_a_language_that_kokoro_lacks_is_refused_with_what_would_work(kokoro, clip):
    with pytest.raises(InputError, match=r"German.*kokoro.*supertonic-3"):
        detect_language(clip.sound, replace(kokoro, whisper=Whisper(de=0.9)))


def test_whisper_tells_a_real_readers_language_and_english_with_an_accent(kokoro, shared):
    for folder, lang in (("real/languages/pt-4067", "pt"), ("speech/2414", "en")):
        sound = read_audio(min((shared / folder).glob("*.flac"))).at(16_000)
        assert detect_language(sound, kokoro) == lang


def test_whisper_hears_past_a_pause_and_the_alignment_tells_the_accent(kokoro, tmp_path):
    tts, emma = kokoro.tts, kokoro.presets["bf_emma"]
    texts = "Father can't ask for water.", "Our car is rather fast."
    first, second = (tts.synthesize(tts.chunks(text, "en-GB")[0], emma).samples for text in texts)
    path = tmp_path / "ref.wav"
    soundfile.write(path, np.concatenate([first, np.zeros(72_000), second]), 24_000)
    presets = {name: kokoro.presets[name] for name in ("bf_alice",)}
    models, clips = replace(kokoro, presets=presets), read_clips([path], 60)
    problem = prepare(clips, EnrollOptions(path, steps=2), models, tts.differentiable)
    assert (problem.lang, problem.prompts.preview[0].lang) == ("en-GB", "en-GB")
    [heard], _ = match_words(clips, None, "en", models, lambda samples, text: text)
    assert word_errors(" ".join(texts), heard) <= 1

    align = Aligner(tts, tts.decoder(), presets["bf_alice"], 180, ["en-GB"])
    other = "Six big ships left the beach this evening in June."
    assert align(problem.reference.sound.samples, other) is None
