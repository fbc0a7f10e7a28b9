"""How many words of a text get exactly the phonemes that misaki gives them.

    python benchmarks/phonemes.py TEXT --peer PYTHON [--lang en-GB]

PYTHON is the interpreter of another environment, which has misaki, spaCy with en_core_web_sm,
num2words, phonemizer and espeakng-loader.
"""

import argparse
import difflib
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

from voiceclone_cli.tts.kokoro.text import phonemize

MISAKI = """
import json, sys
from misaki import en, espeak
british = sys.argv[1] == "en-GB"
g2p = en.G2P(british=british, fallback=espeak.EspeakFallback(british))
print(json.dumps([g2p(paragraph)[0] for paragraph in json.load(sys.stdin)]))
"""


def words(phonemes: str) -> list[str]:
    return re.findall(r'[^\s;:,.!?—…"“”()]+', phonemes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--lang", default="en-US", choices=["en-US", "en-GB"])
    options = parser.parse_args()

    paragraphs = [" ".join(p.split()) for p in options.text.read_text().split("\n\n") if p.strip()]
    command = [options.peer, "-c", MISAKI, options.lang]
    answer = subprocess.check_output(command, input=json.dumps(paragraphs), text=True)
    total = equal = 0
    differences: Counter[tuple[str, str]] = Counter()
    for paragraph, expected in zip(paragraphs, json.loads(answer), strict=True):
        theirs, ours = words(expected), words(phonemize(paragraph, options.lang))
        total += len(theirs)
        for kind, a, b, c, d in difflib.SequenceMatcher(None, theirs, ours, False).get_opcodes():
            if kind == "equal":
                equal += b - a
            else:
                differences[" ".join(theirs[a:b]), " ".join(ours[c:d])] += 1
    for (misaki, voiceclone), count in differences.most_common(60):
        print(f"{count:4}  misaki {misaki}, voiceclone {voiceclone}")
    print(f"{equal} of {total} words are equal: {equal / total:.1%}")


if __name__ == "__main__":
    main()
