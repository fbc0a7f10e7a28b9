"""Whisper as a judge of intelligibility. Needs torch and transformers."""

from functools import cache
from typing import Any

from voiceclone_cli.asr import word_errors as errors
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
    return errors.word_errors(expected, heard), len(errors.words_in(expected))


@cache
def _whisper() -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    model = WhisperForConditionalGeneration.from_pretrained(MODEL).eval()
    return WhisperProcessor.from_pretrained(MODEL), model
