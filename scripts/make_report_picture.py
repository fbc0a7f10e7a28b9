"""Write docs/report.png: the report of enrolling the sample. Needs Chromium and the `plot` extra.

Any arguments go to `voiceclone enroll`, for example --model kokoro.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parent.parent
OUTPUT = ROOT / "docs" / "report.png"
WINDOW = "1100,1070"  # three voices side by side, down to the similarity curve
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--virtual-time-budget=5000",  # lets the players read their lengths
]


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("Chromium is not on the PATH. Install it.")
    with tempfile.TemporaryDirectory() as folder:
        page, picture = Path(folder, "report.html"), Path(folder, "report.png")
        # It runs in the scratch folder, so that the voice is left there; paths must still hold.
        arguments = [str(Path(a).absolute()) if Path(a).exists() else a for a in sys.argv[1:]]
        enroll = [sys.executable, "-m", "voiceclone_cli", "enroll", str(ROOT / "samples/ref.wav")]
        if code := subprocess.call([*enroll, "--report", str(page), *arguments], cwd=folder):
            sys.exit(code)

        flags = [*FLAGS, f"--window-size={WINDOW}", f"--user-data-dir={folder}/profile"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # it will not start as root otherwise
        shot = [chromium, *flags, f"--screenshot={picture}", page.as_uri()]
        said = subprocess.run(shot, capture_output=True, text=True).stderr
        if not picture.exists():
            sys.exit(f"Chromium took no picture:\n{said}")
        with Image.open(picture) as image:
            image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(
                OUTPUT, optimize=True
            )
    print(f"{OUTPUT}: {OUTPUT.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
