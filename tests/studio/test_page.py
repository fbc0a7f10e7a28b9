"""Every screen in Chromium, with its fake microphone, and under axe-core.

VOICECLONE_AXE names axe.min.js, from npm's axe-core. If VOICECLONE_SCREENSHOTS names a folder, it
gets a picture of each state that is checked, light and dark, wide and narrow.
"""

import os
import re
import shutil
import zipfile
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import pytest
import soundfile

from voiceclone_cli.audio.io.writing import is_synthetic

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> & co"
WIDE, NARROW = {"width": 1200, "height": 800}, {"width": 360, "height": 740}
SMALL_TARGETS = """[...document.querySelectorAll("button, a, select, summary, .check")]
  .filter((e) => e.checkVisibility() && Math.min(e.offsetWidth, e.offsetHeight) < 44)
  .map((e) => e.outerHTML)"""


@pytest.fixture(scope="module")
def browser(speech):
    chromium = shutil.which("chromium")
    if not (chromium and find_spec("playwright") and os.environ.get("VOICECLONE_AXE")):
        missing = pytest.fail if os.environ.get("VOICECLONE_REQUIRE_SHARED") else pytest.skip
        missing("needs playwright, chromium on the PATH, and axe.min.js in VOICECLONE_AXE")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    microphone = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    arguments = [*microphone, f"--use-file-for-fake-audio-capture={speech}"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=arguments)


class User:
    """Finds each control by its role and name, as a screen reader does, and uses the keyboard."""

    def __init__(self, page):
        self.page = page

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.press("Enter")

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def give(self, button, path):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(path)

    def download(self, name, role="button"):
        with self.page.expect_download() as download:
            self.press(name, role)
        return download.value

    def sees(self, text, count=1):
        from playwright.sync_api import expect

        expect(
            self.page.locator("#models, #unsaved, #screen, #toast, dialog").get_by_text(text)
        ).to_have_count(count)

    def record(self, seconds=3):
        self.press("Record")
        self.page.get_by_role("meter").wait_for()
        self.page.wait_for_timeout(1000 * seconds)
        self.press("Stop")

    def hears(self, name):
        """Presses a button that plays, and waits until audio has started and has ended."""
        self.page.evaluate("window.started = new Promise((resolve) => (onsound = resolve)), 0")
        self.press(name)
        self.page.evaluate("Promise.race([started, new Promise((_, no) => setTimeout(no, 3e4))])")
        self.page.locator(".playing").wait_for(state="detached")
        assert not self.page.locator(".toast.error").count()

    def check(self, name):
        """No serious fault, no sideways scrolling and no small target, in either look."""
        page = self.page
        for scheme, size in (("dark", NARROW), ("light", WIDE)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size(size)
            found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            assert not [(v["id"], [node["html"] for node in v["nodes"]]) for v in found]
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            assert not page.evaluate(SMALL_TARGETS)
        assert not re.search(r"\s--\w|/\w+/\w", page.inner_text("body"))  # a flag, or a path
        if folder := os.environ.get("VOICECLONE_SCREENSHOTS"):
            for scheme, size in product(("dark", "light"), (NARROW, WIDE)):
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size(size)
                height = page.evaluate("document.documentElement.scrollHeight")
                page.set_viewport_size(size | {"height": height})
                page.screenshot(path=f"{folder}/{name}-{scheme}-{size['width']}.png")


@pytest.fixture
def user(browser, studio):
    with browser.new_context(viewport=WIDE) as context:
        context.add_init_script(path=os.environ["VOICECLONE_AXE"])
        context.add_init_script("""
            const {start} = AudioBufferSourceNode.prototype, {play} = HTMLMediaElement.prototype;
            AudioBufferSourceNode.prototype.start = function (when) {
              if (this.buffer.getChannelData(0).some((x) => x > 0.01)) window.onsound?.();
              return start.call(this, when);
            };
            HTMLMediaElement.prototype.play = function () {
              return play.call(this).then(() => window.onsound?.());
            };
        """)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.goto(studio.url)
        yield User(page)
    assert not faults


def test_a_voice_is_made_from_the_microphone_and_a_file(user, folder, speech):
    assert "token" not in user.page.url
    user.sees("Aim for a minute")
    user.check("make")
    user.type("Name of the voice", "Ann")
    user.press("Begin")
    user.sees("On Thursday, a young boy")
    user.check("takes-empty")

    user.record()
    user.sees("That was a good take.")
    user.sees("With great pleasure")  # the next prompt
    [take] = folder.glob("studio/recordings/*/*.wav")
    assert 2 < soundfile.info(take).duration < 10 and not is_synthetic(take)
    assert take.with_suffix(".txt").read_text().startswith("On Thursday")
    user.press("Retake Take 1")
    user.record(2)
    user.sees("Take 2")
    user.sees("Take 1", 0)

    samples, rate = soundfile.read(speech)
    soundfile.write(faint := speech.with_name("Phone memo.flac"), samples / 100, rate, "PCM_24")
    user.give("Add recordings", [faint, speech, speech.with_suffix(".txt")])
    user.sees("memo.txt is not a recording")
    user.sees("It is too quiet")
    user.check("takes")
    user.hears("Play Take 2")
    for name in ("Phone memo", "Take 2"):
        user.press(f"Remove {name}")
        user.sees(f"Deleted {name}.")
    user.press("Undo")
    user.sees("Restored Take 2.")

    user.page.reload()
    user.page.get_by_role("checkbox").press("Space")
    user.press("Make the voice")
    user.sees("Making the voice")
    user.press("Stop for now")
    user.sees("The work so far is kept")
    user.check("fit-stopped")
    user.press("Resume")
    user.sees("Making the voice")
    user.check("fit")
    user.sees("The voice is ready")
    user.check("fit-done")
    user.hears("Play The new voice")
    user.press("Speak with it", "link")
    assert user.page.get_by_role("combobox").input_value() == "Ann"


def test_voices_are_added_heard_renamed_exported_and_restored(user, folder, voice_file):
    user.press("Voices", "link")
    user.sees("no voice of your own")
    user.check("voices-empty")
    user.give("Add a voice file", voice_file)
    user.sees("Added Ann.")
    user.type("What they say", "Hi there.")
    user.hears("Listen to Ann")
    user.hears("Play one after the other")

    user.press("More for Ann")
    user.type("Name", "../Bo")
    user.press("Rename")
    user.sees("Choose a name of")
    user.check("voice-dialog")
    user.type("Name", "Zoë #1 100%")
    user.press("Rename")
    user.press("More for Zoë #1 100%")
    download = user.download("Download")
    assert download.suggested_filename == "Zoë #1 100%.bin"
    assert Path(download.path()).read_bytes().startswith(voice_file.read_bytes())
    user.page.get_by_role("dialog").get_by_role("combobox").select_option("kokoro")
    assert "for-kokoro/README.txt" in zipfile.ZipFile(user.download("Export").path()).namelist()

    user.press("Delete")
    user.sees("no voice of your own")
    assert not list(folder.glob("*.bin"))
    user.page.get_by_text("Deleted (1)").press("Enter")
    user.page.get_by_text("Ready-made voices").press("Enter")
    user.check("voices-deleted")
    user.press("Restore The voice Zoë #1 100%")
    user.sees("restored")
    user.check("voices")
    assert (folder / "Zoë #1 100%.bin").exists()


def test_text_is_spoken_corrected_downloaded_and_kept_on_the_board(user, folder):
    user.press("Phrases", "link")
    user.sees("Keep what you often say")
    user.check("phrases-empty")
    user.press("Speak", "link")
    user.press("Speak")
    user.sees("Type something first.")
    user.type("What to say", "Thank you, Siobhan.")
    user.hears("Speak")
    usual = soundfile.info(user.download("WAV download").path()).duration
    user.page.get_by_role("slider").press("End")
    assert soundfile.info(user.download("MP3 download").path()).duration < 0.8 * usual
    user.type("The word", "Siobhan")
    user.type("Sounds like", "shiv-awn")
    user.press("Correct it")
    user.sees("every voice says Siobhan")
    user.check("speak")
    user.press("Keep as a phrase")
    user.sees("It is on the board")

    user.press("Phrases", "link")
    user.press("Add a phrase")
    user.type("The phrase", MARKUP)
    user.type("Category", "Family")
    user.check("phrase-dialog")
    user.record(1)
    user.sees(MARKUP)
    user.hears(f"{MARKUP} Own recording")
    assert not user.page.locator("main img").count()
    user.check("phrases")
    user.sees("af_heart", 0)
    assert len(zipfile.ZipFile(user.download("Export as WAV files").path()).namelist()) == 4
    user.press("Delete some")
    user.press(f"Delete {MARKUP}")
    user.sees("Family", 0)


def test_a_take_that_fails_to_save_is_kept_and_guards_the_tab(user, folder):
    def warns_on_closing():
        return user.page.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    user.type("Name of the voice", "Ann")
    user.press("Begin")
    user.page.route("**/takes?*", lambda route: route.abort(), times=2)
    user.record()
    user.sees("The recording is not saved")
    assert warns_on_closing()
    user.check("take-unsaved")

    user.press("Skip")
    user.press("Record")
    user.page.get_by_role("meter").wait_for()
    user.press("Books", "link")  # which ends the second take
    user.sees("The recording is not saved", 2)
    user.check("takes-unsaved")
    assert soundfile.info(user.download("Download it").path()).duration > 2
    user.press("Save it again")
    user.sees("The recording is not saved", 1)
    [transcript] = folder.glob("studio/recordings/*/*.txt")
    assert transcript.read_text().startswith("On Thursday") and warns_on_closing()
    user.press("Discard it")
    assert not warns_on_closing()


def test_a_book_is_narrated_from_the_chosen_chapters(user, tmp_path):
    av = pytest.importorskip("av")
    chapters = (
        f"# {title}\n\nIt was a quiet day, and all was well." for title in ("One", "Two", "Three")
    )
    (book := tmp_path / "A Short Year.md").write_text("\n\n".join(chapters))
    user.press("Books", "link")
    user.sees("There are none yet")
    user.check("books-empty")
    user.give("Add a book", book)
    user.page.get_by_role("checkbox", name="Two").press("Space")
    user.sees("2 chapters")
    user.check("book")
    user.press("Make the audiobook")
    user.sees("The audiobook is ready")
    user.check("book-done")
    with av.open(str(user.download("Download", "link").path())) as audiobook:
        assert [each["metadata"]["title"] for each in audiobook.chapters()] == ["One", "Three"]
    user.press("Books", "link")
    user.sees("Finished")
    user.check("books")


def test_a_first_download_a_failed_one_and_a_stopped_studio_say_what_to_do(user, start, tmp_path):
    progress = {"stage": "Downloading kokoro", "done": 1e8, "total": 3e8, "in_bytes": True}
    models = {"is_installing": True, "progress": progress}
    user.page.route("**/api/models", lambda route: route.fulfill(json=models))
    user.page.reload()
    user.press("Speak", "link")
    user.sees("100 of 300 MB")
    user.check("downloading")

    user.page.goto(start(model=tmp_path / "missing").url)
    user.page.unroute("**/api/models")
    user.sees("The voice model could not be set up")
    user.check("download-failed")

    start()
    user.press("Books", "link")
    user.sees("The studio is not answering")
    user.check("stopped")
