"""Store Kokoro's phonemes for the English texts of tts/prompts.toml. Needs the `kokoro` extra.

python scripts/phonemize_prompts.py
"""

import json

from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.tts.kokoro.text import PROMPT_PHONEMES_PATH, phonemize
from voiceclone_cli.tts.prompts import PROBE, stock_texts

if __name__ == "__main__":
    english = stock_texts()["en"]
    texts = [*english.fitting, *english.validation, *english.preview, english.tuning, PROBE]
    phonemes = {text: phonemize(text, "en") for text in texts}
    content = json.dumps(phonemes, ensure_ascii=False, indent=0)
    write_bytes(PROMPT_PHONEMES_PATH, f"{content}\n".encode())
