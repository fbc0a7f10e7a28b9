"""Whether an exported Kokoro voice is still itself in other programs, and is understood.

    python benchmarks/runtimes.py VOICE [--node DIR] [--only TARGET...]

Each program runs the lines that `export` prints. DIR is a folder in which `npm install kokoro-js`
was run; without it, kokoro-js is left out. It exits with 1 if a target is missed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measuring import CAMPPLUS, SHARED, report, run_python
from serving import serving

from voiceclone_cli import say
from voiceclone_cli.api.export import export
from voiceclone_cli.asr.whisper import open_whisper
from voiceclone_cli.asr.word_errors import word_errors, words_in
from voiceclone_cli.config.settings import load_config

MIN_SIMILARITY = 0.92
MAX_WORD_ERRORS = 0.1
TEXT = (
    "We left the village early, before the baker had opened his shop. The road climbed through"
    " a quiet forest, and by noon we could see the whole valley below us."
)
# What each recipe is given to end with, so that its speech is saved.
ENDINGS = {
    "kokoro-onnx": "import soundfile; soundfile.write({!r}, samples, rate)",
    "sherpa-onnx": "so.write_wave({!r}, audio.samples, audio.sample_rate)",
    "kokoro-js": "await audio.save({!r});",
}


def speak(target: str, voice: Path, output: Path, node: Path | None) -> None:
    if target == "serve":
        with serving("kokoro", str(voice), None) as (served, _):
            reply: Any = served(TEXT, "wav")
            output.write_bytes(reply.content)
        return
    usage = export(voice, target, folder := output.parent / "export").usage
    program = f"{usage.replace('Hello there.', TEXT)}\n{ENDINGS[target].format(str(output))}"
    if target == "kokoro-js":
        subprocess.run(["node", "--input-type=module", "-e", program], cwd=node, check=True)
    else:
        run_python("-c", program)
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voice", type=Path)
    parser.add_argument("--node", type=Path)
    parser.add_argument("--only", nargs="+", default=[*ENDINGS, "serve"])
    options = parser.parse_args()
    sys.path.append(str(SHARED / "tools"))
    from judge import Judge, load

    campplus, whisper = Judge(str(CAMPPLUS)), open_whisper(load_config(), None)
    words, met = len(words_in(TEXT)), []
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "speech.wav")
        say(TEXT, output, voice=options.voice)
        ours = campplus(load(output))
        say(TEXT, output, voice=options.voice, adapter=False)
        print(f"       the style alone: CAM++ {ours @ campplus(load(output)):.3f}", flush=True)
        for target in options.only:
            if target == "kokoro-js" and not options.node:
                continue
            output.unlink()
            speak(target, options.voice, output, options.node)
            similarity = ours @ campplus(samples := load(output))
            errors = word_errors(TEXT, next(whisper.transcribe([samples], "en")))
            line = f"{target}: CAM++ {similarity:.3f}, {errors} of {words} words misheard"
            met.append(
                report(line, similarity >= MIN_SIMILARITY and errors <= MAX_WORD_ERRORS * words)
            )
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
