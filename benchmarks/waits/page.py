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
from waits.table import Row, Size, race, typical

_REPLY, _REPLY_SIZE = "Yes, I would like that.", Size(unit="five words")

# The seconds to the first and the last bytes of a request from the page. Nothing is played.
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
# The seconds from a click on the first saved phrase until it is playing.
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

        yield race("A usable page", Size(), "studio", start, "a short wait", 2, least_speed=1)
        with _studio(page):
            yield from _speaking(page)
            yield from _takes(page)
            yield from _while_working(page)
            yield _saved_phrase(page)
        yield from _long_work(page)


def _speaking(page: Page) -> Iterator[Row]:
    _speak(page, _REPLY)  # waits for the model, as a person who is typing would
    for text, size in speaking.texts():
        ours, theirs = partial(_speak, page, text), partial(speaking.streamed_to_the_end, text)
        yield race("Speaking", size, "studio", ours, "Python", theirs)


def _takes(page: Page) -> Iterator[Row]:
    """They all go to one voice, which `_while_working` then fits."""
    _name_a_voice(page)
    numbers = count(1)

    def add(file: Path) -> Run:
        return _add_take(page, file, next(numbers))

    for seconds, least_speed in (3, 1), (30, 0):
        size, ours = Size(seconds, "s"), partial(add, recording(seconds))
        yield race(
            "A take is judged", size, "studio", ours, "a short wait", 2, least_speed=least_speed
        )


def _while_working(page: Page) -> Iterator[Row]:
    reply = partial(_speak, page, _REPLY)
    idle = typical(reply)
    # Each job, with the text that shows that it is under way. A book shows its percentage.
    for work, begin, sign in ("a fit", _start_fit, "Fitting"), ("a book", _start_book, "%."):
        begin(page)
        _appears(page, sign)
        yield race(
            f"A reply during {work}",
            _REPLY_SIZE,
            "studio",
            reply,
            "its first result when idle",
            lambda: idle,
            least_speed=1 / 2.5,
        )
        _press(page, "Stop for now")
        _appears(page, "Stopped")


def _saved_phrase(page: Page) -> Row:
    _press(page, "Phrases", role="link")
    _press(page, "Add a phrase")
    page.get_by_label("The phrase").fill(_REPLY)
    _press(page, "Add in this voice")
    _appears(page, _REPLY)

    def play() -> Run:
        return Run(page.evaluate(_PHRASE_STARTS))

    work = "A saved phrase starts"
    return race(work, _REPLY_SIZE, "studio", play, "an instant", 0.1, least_speed=1)


def _long_work(page: Page) -> Iterator[Row]:
    def until(sign: str, begin: Callable[[Page], None], with_take: bool) -> Run:
        with _studio(page):
            if with_take:
                _name_a_voice(page)
                _add_take(page, recording(enrolling.SECONDS), number=1)
            began = time.perf_counter()
            begin(page)
            _appears(page, sign)
            return Run(time.perf_counter() - began)

    fit = partial(until, "The voice is ready", _start_fit, with_take=True)
    command = enrolling.baseline()
    yield race(
        "`enroll`", enrolling.SHORT, "studio", fit, "the command", command, least_speed=1 / 1.1
    )

    book = partial(until, "The audiobook is ready", _start_book, with_take=False)
    command = partial(books.afresh, "--voice", VOICE)  # of the book.txt that `_start_book` writes
    yield race("`narrate`", Size(1.5, "min"), "studio", book, "the command", command)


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
    """Wait until the screen holds `text` that many times.

    It is checked at every change, since Playwright's own waits grow to half a second.
    """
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
    _appears(page, "Retake", times=number)  # each judged take has that button
    return Run(time.perf_counter() - began)


def _start_fit(page: Page) -> None:
    page.get_by_role("checkbox").check()
    _press(page, "Make the voice")


def _start_book(page: Page) -> None:
    shutil.rmtree("cache/narration", ignore_errors=True)
    Path("book.txt").write_text(prose(1.5), "utf-8")
    _press(page, "Books", role="link")
    _appears(page, "Add a book")
    page.locator("input[type=file]").set_input_files("book.txt")
    _press(page, "Make the audiobook")
