"""What the page asks a person to read."""

from contextlib import suppress
from functools import cache

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.text.sentences import split_sentences
from voiceclone_cli.tts.prompts import passage_for, stock_texts


@cache
def prompts() -> dict[str, list[str]]:
    """By language, two sentences at a time. None is among those that a voice is checked by."""
    by_language = {}
    for lang, texts in stock_texts().items():
        with suppress(InputError):  # it has no passage
            sentences = [*map(str.strip, split_sentences(passage_for(lang))), *texts.fitting]
            by_language[lang] = [
                " ".join(sentences[i : i + 2]) for i in range(0, len(sentences), 2)
            ]
    return by_language
