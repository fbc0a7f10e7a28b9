"""The page of a kokoro-js export, in Chromium, with stand-ins for the two libraries.

benchmarks/runtimes.py runs it with the real ones.
"""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tests.export.voices import ODD_NAME, VOICE

# A text has a token for each letter. Its "speech" is the first number of the style that it got.
KOKORO_JS = """
export class TextSplitterStream extends Array { close() {} }
export class KokoroTTS {
  static from_pretrained = async (folder, { dtype }) => (globalThis.dtype = dtype, new KokoroTTS());
  model = async ({ style }) => ({ waveform: { data: style.data.slice(0, 1) } });
  async *stream([text]) {
    for (const line of text.split("\\n"))
      yield { audio: await this.generate_from_ids({ dims: [1, line.length + 2] }) };
  }
}"""
TRANSFORMERS_JS = """
export const env = { backends: { onnx: { wasm: {} } } };
export class Tensor { constructor(type, data) { this.data = data; } }
export class RawAudio {
  constructor(samples) { globalThis.samples = [...samples]; }
  toBlob = () => new Blob();
}"""
LIBRARIES = {"kokoro.js": KOKORO_JS, "transformers.min.js": TRANSFORMERS_JS}


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_page()


@pytest.mark.slow
def test_the_page_speaks_from_its_own_folder_and_explains_what_it_cannot(export, page):
    export("kokoro-js", name=ODD_NAME)
    [file], libraries = Path("out").glob("*.html"), {}

    def answer(route):  # every request ends here, so none leaves the browser
        path = Path("out", unquote(urlsplit(route.request.url).path)[1:])
        if path.name in libraries:
            route.fulfill(body=libraries[path.name], content_type="text/javascript")
        else:
            route.fulfill(path=path) if path.is_file() else route.fulfill(status=404)

    def status_after(text):
        page.fill("textarea", text)
        page.click("button")
        page.wait_for_selector("button:enabled")
        return page.inner_text("[role=status]")

    page.route("**/*", answer)
    page.goto(f"http://localhost/{file.name}")
    page.wait_for_selector("text=Install kokoro-js")

    libraries.update(LIBRARIES)
    page.reload()
    assert page.inner_text("h1") == "af_it_s_é_1_x_y_z"
    assert status_after("Yes.\nNot today.") == "Done."
    assert page.evaluate("[dtype, samples]") == ["fp32", VOICE["style"][[4, 10], 0].tolist()]
    assert "too long" in status_after("a" * 600)
