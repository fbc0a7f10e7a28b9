import re

from voiceclone_cli.tts.kokoro.text import phonemize
from voiceclone_cli.tts.prompts import load_prompts

PROMPTS = load_prompts()
EVERY = PROMPTS.fitting + PROMPTS.validation + PROMPTS.preview
AMERICAN_PHONEMES = "pbtdkɡfvθðszʃʒhʧʤmnŋlɹwjT" + "iɪɛæɑɔʊuʌəɜAIOWY"


def test_stored_phonemes_are_current():
    """If not, run scripts/phonemize_prompts.py."""
    for prompt in (*EVERY, PROMPTS.tuning, PROMPTS.probe):
        assert prompt.phonemes == phonemize(prompt.text, "en")


def test_no_prompt_is_used_twice():
    assert (len(PROMPTS.fitting), len(PROMPTS.validation), len(PROMPTS.preview)) == (20, 3, 3)
    assert len(set(EVERY)) == len(EVERY)


def test_prompts_are_plain_words_of_the_right_length():
    for prompt in EVERY:
        assert re.fullmatch(r"[A-Za-z,' ]+[.?]", prompt.text)
        fewest, most = (6, 8) if prompt in PROMPTS.fitting else (10, 13)
        assert fewest <= len(prompt.text.split()) <= most


def test_fitting_hears_every_phoneme():
    heard = set("".join(prompt.phonemes for prompt in PROMPTS.fitting))
    assert set(AMERICAN_PHONEMES) <= heard
