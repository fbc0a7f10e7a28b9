"""Whether `narrate --check` finds phrases that the model drops.

    python benchmarks/proofreading.py VOICE

The model skips two to five words of each of 20 paragraphs, on its first try only. It needs
../shared, and exits with 1 if fewer than 18 pieces are spoken again.
"""

import os
import random
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from measuring import report
from waits.inputs import paragraphs

from voiceclone_cli import narrate
from voiceclone_cli.asr.word_errors import words_in
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.tts.kokoro.model import Kokoro
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.voice import Voice

PLANTED, LEAST_FOUND = 20, 0.9


def finds_them(voice: str, scratch: Path) -> bool:
    rng = random.Random(0)
    plain = [paragraph for paragraph in paragraphs() if 70 < len(paragraph) < 160]
    chosen, speak = rng.sample(plain, PLANTED), Kokoro.synthesize
    faulty = {}
    for paragraph in chosen:
        words, count = paragraph.split(), rng.randint(2, 5)
        start = rng.randint(0, len(words) - count)
        spoken = tuple(words_in(Kokoro.spoken(paragraph, "en")))
        faulty[spoken] = " ".join(words[:start] + words[start + count :])

    def skipping(model: Kokoro, chunk: Chunk, voice: Voice, speed: float | None) -> Sound:
        if shorter := faulty.pop(tuple(words_in(chunk.text)), None):
            chunk = model.chunks(shorter, chunk.lang)[0]
        return speak(model, chunk, voice, speed)

    (book := scratch / "book.md").write_text("\n\n".join(chosen), "utf-8")
    with patch.object(Kokoro, "synthesize", skipping):
        result = narrate(book, scratch / "book.m4b", voice=voice, check=True)
    assert not faulty, "each fault was planted"
    line = f"--check redoes {result.retaken} pieces, for {PLANTED} dropped phrases"
    return report(line, result.retaken >= LEAST_FOUND * PLANTED)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VOICECLONE_CACHE"] = folder
        sys.exit(not finds_them(sys.argv[1], Path(folder)))
