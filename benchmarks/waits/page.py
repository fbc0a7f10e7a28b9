"""The studio's waits, through its page in a Chromium that is open already."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from measuring import Child, Run
from playwright.sync_api import Page, sync_playwright

from waits import books, enrolling, speaking
from waits.inputs import ENROLLING, VOICE, prose, recording
from waits.table import Row, race

_REPLY = "Yes, I would like that."

_SPEAK = """async (input) => {
  const {request} = await import("/static/api.js");
  const began = performance.now();
  const body = {input, voice: "af_heart", response_format: "pcm"};
  const reader = (await request("POST", "/v1/audio/speech", body)).body.getReader();
  await reader.read();
  const first = (performance.now() - began) / 1000;
  while (!(await reader.read()).done);
  return [first, (performance.now() - began) / 1000];
}"""
_PHRASE_STARTS = """() => new Promise((resolve) => {
  const {play} = HTMLMediaElement.prototype, began = performance.now();
  HTMLMediaElement.prototype.play = function () {
    HTMLMediaElement.prototype.play = play;
    this.addEventListener("playing", () => resolve((performance.now() - began) / 1000));
    return play.call(this);
  };
  document.querySelector(".tile").click();
})"""


def rows(models: Path) -> Iterator[Row]:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def start() -> Run:
            with _studio(page) as seconds:
                return Run(seconds)

        yield race("A usable page", (0, ""), "studio", start, "a short wait", 2, 1)
        with _studio(page):
            yield from _speaking(page)
            yield from _while_working(page)
        yield from _long_work(page)


def _speaking(page: Page) -> Iterator[Row]:
    _speak(page, _REPLY)  # waits for the model, as a person who is typing would
    for text, size in speaking.texts():
        whole = partial(lambda text: speaking.streamed(text)._replace(first=None), text)
        yield race("Speaking", size, "studio", partial(_speak, page, text), "Python", whole)
    _name_a_voice(page)
    takes = count(1)
    for seconds in (3, 30):
        judged = partial(lambda file: _add_take(page, file, next(takes)), recording(seconds))
        yield race(
            "A take is judged", (seconds, "s"), "studio", judged, "a short wait", 2, seconds < 10
        )


def _while_working(page: Page) -> Iterator[Row]:
    reply, size = partial(_speak, page, _REPLY), (0, "five words")
    idle = race("", size, "", reply, "", 1).ours
    for work, begin, sign in ("a fit", _start_fit, "Fitting"), ("a book", _start_book, "%."):
        begin(page)
        _appears(page, sign)
        yield race(
            f"A reply during {work}",
            size,
            "studio",
            reply,
            "its first result when idle",
            lambda: idle,
            1 / 2.5,
        )
        _press(page, "Stop for now")
        _appears(page, "Stopped")

    _press(page, "Phrases", "link")
    _press(page, "Add a phrase")
    page.get_by_label("The phrase").fill(_REPLY)
    _press(page, "Add in this voice")
    _appears(page, _REPLY)
    played = partial(lambda: Run(page.evaluate(_PHRASE_STARTS)))
    yield race("A saved phrase starts", size, "studio", played, "an instant", 0.1, 1)


def _long_work(page: Page) -> Iterator[Row]:
    def until(sign: str, begin: Callable[[Page], None], with_take: bool) -> Run:
        with _studio(page):
            if with_take:
                _name_a_voice(page)
                _add_take(page, recording(enrolling.SHORT[0]), 1)
            began = time.perf_counter()
            begin(page)
            _appears(page, sign)
            return Run(time.perf_counter() - began)

    fit, command = (
        partial(until, "The voice is ready", _start_fit, True),
        enrolling.by_the_command(),
    )
    yield race("`enroll`", enrolling.SHORT, "studio", fit, "the command", command, 1 / 1.1)
    book, command = (
        partial(until, "The audiobook is ready", _start_book, False),
        partial(books.afresh, "--voice", VOICE),
    )
    yield race("`narrate`", (1.5, "min"), "studio", book, "the command", command)


@contextmanager
def _studio(page: Page) -> Iterator[float]:
    """Yields the seconds from the command to a page that can be used."""
    folder = "--voices", tempfile.mkdtemp(dir=".")
    server = Child("-m", "voiceclone_cli", "studio", "--no-browser", *folder, *ENROLLING)
    try:
        page.goto(server.stdout.readline().decode().strip())
        _appears(page, "Name of the voice")
        yield time.perf_counter() - server.started
    finally:
        server.finish(stop=True)


def _appears(page: Page, text: str, times: int = 1) -> None:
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


def _press(page: Page, name: str, role: str = "button") -> None:
    page.locator(f"role={role}[name='{name}']").first.click()


def _speak(page: Page, text: str) -> Run:
    first, seconds = page.evaluate(_SPEAK, text)
    return Run(seconds, first=first)


def _name_a_voice(page: Page) -> None:
    page.get_by_label("Name of the voice").fill("Reader")
    _press(page, "Begin")
    _appears(page, "Add recordings")


def _add_take(page: Page, file: Path, number: int) -> Run:
    began = time.perf_counter()
    page.locator("input[type=file]").set_input_files(file)
    _appears(page, "Retake", number)
    return Run(time.perf_counter() - began)


def _start_fit(page: Page) -> None:
    page.get_by_role("checkbox").check()
    _press(page, "Make the voice")


def _start_book(page: Page) -> None:
    shutil.rmtree("cache/narration", ignore_errors=True)
    Path("book.txt").write_text(prose(1.5), "utf-8")
    _press(page, "Books", "link")
    _appears(page, "Add a book")
    page.locator("input[type=file]").set_input_files("book.txt")
    _press(page, "Make the audiobook")
