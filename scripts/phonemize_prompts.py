"""Bring the phonemes in tts/prompts.toml up to date with its texts. Needs the `kokoro` extra.

python scripts/phonemize_prompts.py
"""

import json
import re

from voiceclone_cli.base.input import read_text
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.tts.kokoro.text import phonemize
from voiceclone_cli.tts.prompts import PROMPTS_PATH

# A basic string in TOML is also a JSON string.
ENTRY = re.compile(r'^text = (".*")(?:\nphonemes = .*)?', re.MULTILINE)


def with_phonemes(entry: re.Match[str]) -> str:
    phonemes = phonemize(json.loads(entry[1]), "en")
    return f"text = {entry[1]}\nphonemes = {json.dumps(phonemes, ensure_ascii=False)}"


if __name__ == "__main__":
    write_bytes(PROMPTS_PATH, ENTRY.sub(with_phonemes, read_text(PROMPTS_PATH)).encode())
