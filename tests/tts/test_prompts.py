import json
import re

import pytest

from voiceclone_cli.tts.kokoro.text import PROMPT_PHONEMES_PATH, phonemize
from voiceclone_cli.tts.prompts import PROBE, stock_texts

ENGLISH, STORED = stock_texts()["en"], json.loads(PROMPT_PHONEMES_PATH.read_bytes())
EVERY = ENGLISH.fitting + ENGLISH.validation + ENGLISH.preview
AMERICAN_PHONEMES = "pbtdkɡfvθðszʃʒhʧʤmnŋlɹwjT" + "iɪɛæɑɔʊuʌəɜAIOWY"


def test_stored_phonemes_are_current():
    """If not, run scripts/phonemize_prompts.py."""
    assert {text: phonemize(text, "en") for text in (*EVERY, ENGLISH.tuning, PROBE)} == STORED


@pytest.mark.parametrize("lang", stock_texts())
def test_no_prompt_is_used_twice(lang):
    texts = stock_texts()[lang]
    every = texts.fitting + texts.validation + texts.preview
    assert len(set(every)) == len(every)


def test_prompts_are_plain_words_of_the_right_length():
    for text in EVERY:
        assert re.fullmatch(r"[A-Za-z,' ]+[.?]", text)
        fewest, most = (6, 8) if text in ENGLISH.fitting else (10, 13)
        assert fewest <= len(text.split()) <= most


def test_fitting_hears_every_phoneme():
    assert set(AMERICAN_PHONEMES) <= set("".join(STORED[text] for text in ENGLISH.fitting))
