"""`narrate` beside kokoro-onnx, with its reruns, its check, its memory and its dry run.

    python benchmarks/narrating.py [--voice V] [--minutes 15] [--only speed check planted memory]

The chapter is the start of Alice's Adventures in Wonderland, from ../shared. Each program is timed
as a whole process. Memory is measured with a miniature Supertonic, whose audio is as long as a real
one's. It exits with 1 if a target is missed, and needs a POSIX system.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from measuring import SHARED, Run, report, run_python, run_voiceclone

from voiceclone_cli import narrate
from voiceclone_cli.api.export import export
from voiceclone_cli.asr.word_errors import words_in
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.text.readers.book import read_book
from voiceclone_cli.tts.kokoro.model import Kokoro
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import write_voice

LEAST_SPEED, MOST_RERUN, MOST_CHECK, LEAST_FOUND = 2, 0.1, 0.4, 0.9
MOST_GROWTH, MOST_MEGABYTES, MOST_DRY_RUN_SECONDS = 1.2, 2000, 10
CHARACTERS_A_MINUTE = 960
WAR_AND_PEACE = 3_200_000  # characters
PLANTED = 20


def paragraphs(book: str = "alice-pg11.epub") -> list[str]:
    chapters = read_book(SHARED / "real/books" / book).chapters
    blocks = (block for chapter in chapters if not chapter.omission for block in chapter.document)
    return [block.text for block in blocks if block.kind == "paragraph"]


def prose(characters: int) -> str:
    """Whole paragraphs, from the start again if the book runs out."""
    text = "\n\n".join(paragraphs()) + "\n\n"
    text *= characters // len(text) + 2
    return text[: text.index("\n\n", characters)]


def narrated(text: str, *options: object, afresh: bool = True) -> Run:
    if afresh:
        shutil.rmtree("cache/narration", ignore_errors=True)
    Path("book.txt").write_text(text, "utf-8")
    return run_voiceclone("narrate", "book.txt", "--json", *options)


def speed(voice: Path, text: str) -> Iterator[bool]:
    first = narrated(text, "--voice", voice)
    minutes = json.loads(first.stdout)["seconds"] / 60
    print(f"       {minutes:.1f} min: {first.seconds:.1f} s, {first.peak_megabytes:.0f} MB")
    for label, edited in (("nothing", text), ("one sentence", text.replace("very", "most", 1))):
        again = narrated(edited, "--voice", voice, afresh=False).seconds
        share = again / first.seconds
        yield report(f"with {label} changed: {again:.1f} s, {share:.3f} x", share <= MOST_RERUN)
    usage = export(voice, "kokoro-onnx", "peer").usage.replace('"Hello there."', repr(text))
    peer = run_python("-c", f"{usage}\nimport soundfile; soundfile.write('p.wav', samples, rate)")
    ratio = peer.seconds / first.seconds
    yield report(f"kokoro-onnx: {peer.seconds:.1f} s, so {ratio:.2f} x", ratio >= LEAST_SPEED)


def check(voice: Path, text: str) -> Iterator[bool]:
    plain, checked = narrated(text, "--voice", voice), narrated(text, "--voice", voice, "--check")
    added, peak = checked.seconds / plain.seconds - 1, checked.peak_megabytes
    yield report(f"--check adds {added:.0%} to {plain.seconds:.1f} s", added <= MOST_CHECK)
    yield report(f"--check peaks at {peak:.0f} MB", peak < MOST_MEGABYTES)


def planted(voice: Path, text: str) -> Iterator[bool]:
    """The model skips two to five words of each paragraph, on the first try only."""
    rng = random.Random(0)
    plain = [p for p in paragraphs("childrens-literature.epub") if 70 < len(p) < 160]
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

    shutil.rmtree("cache/narration", ignore_errors=True)
    Path("book.md").write_text("\n\n".join(chosen), "utf-8")
    with patch.object(Kokoro, "synthesize", skipping):
        result = narrate("book.md", voice=voice, check=True)
    assert not faulty, "each fault was planted"
    line = f"--check mends {result.retaken} of {PLANTED} dropped phrases"
    yield report(line, result.retaken >= LEAST_FOUND * PLANTED)


def memory(voice: Path, text: str) -> Iterator[bool]:
    model = build_tiny_supertonic(Path("miniature"))
    whole = textwrap.wrap(prose(10 * len(text)), len(text), replace_whitespace=False)
    chapters = [f"Chapter {number}\n\n{words}\n\n" for number, words in enumerate(whole[:10], 1)]
    short, long = (
        narrated("".join(chapters[:n]), "--model", model).peak_megabytes for n in (1, 10)
    )
    line = f"one chapter peaks at {short:.0f} MB, and ten at {long / short:.2f} x that"
    yield report(line, long <= MOST_GROWTH * short)


def dry_run(voice: Path, text: str) -> Iterator[bool]:
    seconds = narrated(prose(WAR_AND_PEACE), "--dry-run").seconds
    line = f"--dry-run of {WAR_AND_PEACE:,} characters: {seconds:.1f} s"
    yield report(line, seconds <= MOST_DRY_RUN_SECONDS)


def main() -> None:
    # A child's peak is never under its parent's size, so `planted`, which loads models, is last.
    parts = {part.__name__: part for part in (memory, dry_run, speed, check, planted)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--voice", type=Path)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    chosen = [part for name, part in parts.items() if name in options.only]
    text = prose(round(options.minutes * CHARACTERS_A_MINUTE))
    with tempfile.TemporaryDirectory() as scratch:
        voice = options.voice.resolve() if options.voice else Path(scratch, "average.bin")
        os.chdir(scratch)
        os.environ["VOICECLONE_CACHE"] = f"{scratch}/cache"
        if not options.voice:
            write_voice(voice, mean_voice())
        met = [is_met for part in chosen for is_met in part(voice, text)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
