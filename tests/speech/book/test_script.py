import pytest

from voiceclone_cli.config.settings import load_config
from voiceclone_cli.speech.book.script import language_of, paced
from voiceclone_cli.speech.plan import plan
from voiceclone_cli.speech.voices import Voices
from voiceclone_cli.text.document import Block
from voiceclone_cli.text.markdown import read_markdown
from voiceclone_cli.text.readers.chapters import Book, Chapter


def test_pauses_grow_from_sentence_to_paragraph_heading_and_scene(tiny_model):
    long = "It went on. " * 40
    document = read_markdown(f"# Dawn\n\n{long}\n\nNext.\n\n* * *\n\nLater. [pause:3s] Last.")
    speaker = Voices(load_config(None), tiny_model).find(None)
    utterances = paced(plan(document, speaker, 0.3, quick_start=False), 0.3)
    pauses = [utterance.pause_before for utterance in utterances]
    assert pauses == pytest.approx([0, 1.35, 0.45, 0.75, 2.1, 3])


@pytest.mark.parametrize(
    ("stated", "text", "expected"),
    [
        ("es-MX", "El gato duerme en la casa. ", "es"),
        ("en", "El gato duerme en la casa. ", None),
        ("und", "El gato duerme en la casa. ", None),
        ("de", "The cat sleeps in the house. ", "en"),
    ],
)
def test_a_stated_language_counts_unless_the_words_say_otherwise(stated, text, expected):
    assert language_of(Book("", "", stated, None, [Chapter(1, "", [Block(text * 20)])])) == expected
