"""Whisper as a judge of intelligibility. Needs torch and transformers."""

import re
from functools import cache
from typing import Any

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound

MODEL = "openai/whisper-base"
WINDOW = 30 * RATE  # Whisper hears no more at a time
MAX_TOKENS = 200


def transcribe(sound: Sound, language: str = "en") -> str:
    """What Whisper hears, decoded greedily."""
    processor, model = _whisper()
    samples, texts = sound.at(RATE).samples, []
    for start in range(0, len(samples), WINDOW):
        window = samples[start : start + WINDOW]
        inputs = processor(
            window, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        )
        tokens = model.generate(
            **inputs, language=language, task="transcribe", num_beams=1, max_new_tokens=MAX_TOKENS
        )
        texts.append(processor.batch_decode(tokens, skip_special_tokens=True)[0].strip())
    return " ".join(texts)


def word_errors(expected: str, heard: str) -> tuple[int, int]:
    """Words changed, dropped or added, and the words expected. Case and punctuation are ignored."""
    wanted, got = _words(expected), _words(heard)
    row = list(range(len(got) + 1))
    for index, word in enumerate(wanted, 1):
        above, row = row, [index]
        for column, other in enumerate(got):
            row.append(min(above[column] + (word != other), above[column + 1] + 1, row[-1] + 1))
    return row[-1], len(wanted)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['’]", "", text.lower()))


@cache
def _whisper() -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    model = WhisperForConditionalGeneration.from_pretrained(MODEL).eval()
    return WhisperProcessor.from_pretrained(MODEL), model
