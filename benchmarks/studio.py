"""The studio's waits, through its page in Chromium, with Kokoro.

    python benchmarks/studio.py               about two minutes
    python benchmarks/studio.py --enrollment  two whole fits: one by the page, one by the command

It needs playwright, chromium on the PATH, and ../shared.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from measuring import CAMPPLUS, KOKORO_PRESETS, SHARED, report, run_voiceclone
from playwright.sync_api import Page, sync_playwright

MODELS = ("--model", "kokoro", "--presets", KOKORO_PRESETS, "--speaker-encoder", CAMPPLUS)
TAKES = sorted((SHARED / "speech" / "1998").glob("*.flac"))
BOOK = SHARED / "real" / "books" / "alice-pg11.epub"

FIRST_AUDIO = """async () => {
  const {request} = await import("/static/api.js");
  const began = performance.now();
  const body = {input: "Yes, I would like that.", voice: "af_heart", response_format: "pcm"};
  const reader = (await request("POST", "/v1/audio/speech", body)).body.getReader();
  await reader.read();
  const seconds = (performance.now() - began) / 1000;
  while (!(await reader.read()).done);
  return seconds;
}"""
PHRASE_STARTS = """() => new Promise((resolve) => {
  const {play} = HTMLMediaElement.prototype, began = performance.now();
  HTMLMediaElement.prototype.play = function () {
    HTMLMediaElement.prototype.play = play;
    this.addEventListener("playing", () => resolve((performance.now() - began) / 1000));
    return play.call(this);
  };
  document.querySelector(".tile").click();
})"""


@contextmanager
def studio(page: Page, folder: Path) -> Iterator[float]:
    """Yields the seconds from the command to a page that can be used. The browser is open."""
    arguments = map(str, ("studio", "--no-browser", "--voices", folder, *MODELS))
    began = time.perf_counter()
    command = [sys.executable, "-m", "voiceclone_cli", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            page.goto(process.stdout.readline().strip())
            appears(page, "Name of the voice")
            yield time.perf_counter() - began
        finally:
            process.terminate()


def appears(page: Page, text: str, times: int = 1) -> None:
    """Checked at every change, since Playwright's own waits grow to half a second."""
    page.evaluate(
        """([text, times]) => new Promise((resolve) => {
          const screen = document.getElementById("screen");
          const check = () => screen.textContent.split(text).length > times && resolve();
          new MutationObserver(check).observe(screen, {childList: true, subtree: true});
          check();
        })""",
        [text, times],
    )


def press(page: Page, name: str, role: str = "button") -> None:
    page.locator(f"role={role}[name='{name}']").first.click()


def add_takes(page: Page, takes: list[Path]) -> list[float]:
    """The seconds from giving each one to seeing its verdict."""
    page.get_by_label("Name of the voice").fill("Reader")
    press(page, "Begin")
    appears(page, "Add recordings")
    waits = []
    for number, take in enumerate(takes, 1):
        began = time.perf_counter()
        page.locator("input[type=file]").set_input_files(take)
        appears(page, "Retake", number)
        waits.append(time.perf_counter() - began)
    return waits


def start_fit(page: Page) -> None:
    page.get_by_role("checkbox").check()
    press(page, "Make the voice")


def first_audio(page: Page) -> float:
    return median(page.evaluate(FIRST_AUDIO) for _ in range(5))


def waits(page: Page, folder: Path) -> list[bool]:
    with studio(page, folder) as start:
        met = [report(f"command to usable page: {start:.2f} s (2 s)", start <= 2)]
        page.evaluate(FIRST_AUDIO)  # waits for the model, as a person reading a prompt would
        judged = add_takes(page, TAKES)
        met.append(report(f"slowest take judged: {max(judged):.2f} s (2 s)", max(judged) <= 2))
        idle = first_audio(page)

        def under_load(work: str) -> None:
            ratio = first_audio(page) / idle
            line = f"first audio during {work}: {ratio:.2f} x its {idle:.2f} s when idle (2.5 x)"
            met.append(report(line, ratio <= 2.5))
            press(page, "Stop for now")
            appears(page, "Stopped")

        start_fit(page)
        appears(page, "Fitting")
        under_load("a fit")
        press(page, "Books", "link")
        appears(page, "Add a book")
        page.locator("input[type=file]").set_input_files(BOOK)
        press(page, "Make the audiobook")
        appears(page, "%.")
        under_load("a book")

        press(page, "Phrases", "link")
        press(page, "Add a phrase")
        page.get_by_label("The phrase").fill("Thank you very much.")
        press(page, "Add in this voice")
        appears(page, "Thank you very much.")
        phrase = max(page.evaluate(PHRASE_STARTS) for _ in range(5))
        return [*met, report(f"slowest phrase starts: {phrase:.3f} s (0.1 s)", phrase <= 0.1)]


def enrollment(page: Page, folder: Path) -> list[bool]:
    with studio(page, folder):
        add_takes(page, TAKES[:1])
        began = time.perf_counter()
        start_fit(page)
        appears(page, "The voice is ready")
        by_page = time.perf_counter() - began
    by_command = run_voiceclone("enroll", TAKES[0], "-o", folder / "other.bin", *MODELS).seconds
    line = f"enrollment: {by_page:.0f} s by the page, {by_command:.0f} s by the command (1.1 x)"
    return [report(line, by_page <= 1.1 * by_command)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--enrollment", action="store_true")
    measure = enrollment if parser.parse_args().enrollment else waits
    with sync_playwright() as driver, tempfile.TemporaryDirectory() as folder:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        met = measure(browser.new_page(), Path(folder))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
