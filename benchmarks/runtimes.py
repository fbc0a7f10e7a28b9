"""Whether an exported Kokoro voice is still itself in other programs, and is understood.

    python benchmarks/runtimes.py VOICE RUNTIME... [--quantized] [--node DIR]
    python benchmarks/runtimes.py VOICE RUNTIME... --replies 10 [--no-carrier]

Each program runs the lines that `export` prints, and must be installed. DIR is a folder in which
`npm install kokoro-js` was run. Where the hub lacks the weights of kokoro and mlx-audio,
kokoro_from_onnx.py makes them. It exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import recipes
from measuring import SHARED, report
from short_replies import WORDS

from voiceclone_cli import say
from voiceclone_cli.api.export import export
from voiceclone_cli.asr.whisper import open_whisper
from voiceclone_cli.asr.word_errors import word_errors, words_in
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.tts.kokoro import carrier

RESNET = SHARED / "encoders" / "wespeaker_resnet34_w8.ort"
MIN_SIMILARITY, MIN_QUANTIZED_SIMILARITY = 0.90, 0.85
MAX_QUANTIZED_MEGABYTES = 120
MAX_MORE_WORD_ERRORS = 1 / 30  # than `say` has
TEXT = (
    "We left the village early, before the baker had opened his shop. The road climbed through"
    " a quiet forest, and by noon we could see the whole valley below us."
)
RUNTIMES = (
    "kokoro-onnx", "sherpa-onnx", "kokoro-js", "browser", "kokoro", "kokoro-fastapi", "mlx-audio",
    "speech-dispatcher",
)  # fmt: skip


def speak(runtime: str, texts: recipes.Texts, options: argparse.Namespace) -> float:
    """Export the voice, and speak with it. Returns the export's size in megabytes."""
    from huggingface_hub import hf_hub_download

    target, model = "kokoro-js" if runtime == "browser" else runtime, None
    if runtime == "kokoro-fastapi":
        model = Path(hf_hub_download("hexgrad/Kokoro-82M", "kokoro-v1_0.pth"))
        hf_hub_download("hexgrad/Kokoro-82M", "config.json")
    with tempfile.TemporaryDirectory() as folder:
        with patch.object(carrier, "MOST_PHONEMES", 0) if options.no_carrier else nullcontext():
            made = export(options.voice, target, folder, model=model, quantized=options.quantized)
        if model:
            recipes.as_fastapi_loads(made, texts, model)
        elif runtime == "browser":
            recipes.in_chromium(made, texts, options.node)
        elif runtime == "kokoro-js":
            recipes.in_node(made, texts, options.node)
        elif runtime == "speech-dispatcher":
            recipes.with_spd_say(made, texts)
        else:
            recipes.in_python(made, texts)
        return sum(file.stat().st_size for file in made.files) / 1e6


def likeness(options: argparse.Namespace, scratch: Path) -> bool:
    from judge import Judge, load

    resnet, whisper = Judge(str(RESNET)), open_whisper(load_config(), options.threads)
    output, words, met = scratch / "speech.wav", len(words_in(TEXT)), []

    def errors() -> int:
        return word_errors(TEXT, next(whisper.transcribe([load(output)], "en")))

    say(TEXT, output, voice=options.voice, threads=options.threads)
    ours, our_errors = resnet(load(output)), errors()
    print(f"       say: {our_errors} of {words} words misheard", flush=True)
    if options.style_alone:
        say(TEXT, output, voice=options.voice, adapter=False, threads=options.threads)
        print(f"       the style alone: ResNet {ours @ resnet(load(output)):.3f}", flush=True)
    least = MIN_QUANTIZED_SIMILARITY if options.quantized else MIN_SIMILARITY
    for runtime in options.runtimes:
        output.unlink()
        megabytes = speak(runtime, {output: TEXT}, options)
        similarity, wrong = ours @ resnet(load(output)), errors()
        is_understood = wrong - our_errors <= MAX_MORE_WORD_ERRORS * words
        is_small = not options.quantized or megabytes < MAX_QUANTIZED_MEGABYTES
        line = f"{runtime}: ResNet {similarity:.3f}, {wrong} misheard, {megabytes:.0f} MB"
        met.append(report(line, similarity >= least and is_understood and is_small))
    return all(met)


def short_replies(options: argparse.Namespace, scratch: Path) -> None:
    from judge import load

    whisper = open_whisper(load_config(), options.threads)
    words = WORDS["en"].split()[: options.replies]
    texts = {scratch / f"{index}.wav": word for index, word in enumerate(words)}
    for runtime in options.runtimes:
        speak(runtime, texts, options)
        heard = zip(words, whisper.transcribe(map(load, texts), "en"), strict=True)
        wrong = [f"{text!r} for {word!r}" for word, text in heard if word_errors(word, text)]
        print(f"{runtime}: {len(words) - len(wrong)} of {len(words)}.", *wrong, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voice", type=Path)
    parser.add_argument("runtimes", nargs="+", choices=RUNTIMES)
    parser.add_argument("--quantized", action="store_true")
    parser.add_argument("--node", type=Path, default=Path())
    parser.add_argument("--style-alone", action="store_true", help="also score it without adapter")
    parser.add_argument("--replies", type=int, help="count how many lone words are heard rightly")
    parser.add_argument("--no-carrier", action="store_true", help="leave out their remedy")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    sys.path.append(str(SHARED / "tools"))
    with tempfile.TemporaryDirectory() as scratch:
        if options.replies:
            short_replies(options, Path(scratch))
        elif not likeness(options, Path(scratch)):
            sys.exit(1)


if __name__ == "__main__":
    main()
