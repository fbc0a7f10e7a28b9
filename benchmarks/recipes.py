"""Running what `export` prints, in the real programs.

Each function is given an export in a folder of its own, and writes a WAV file for each text.
"""

import base64
import functools
import http.server
import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voiceclone_cli.api.export import Exported

Texts = Mapping[Path, str]  # by the file that is to hold the speech

SAMPLE = "Hello there."  # what the last line of each recipe says
_JOINED = "numpy.concatenate([numpy.ravel(numpy.array(piece)) for piece in {}])"
_SAMPLES = {
    "kokoro-onnx": "samples",
    "sherpa-onnx": "audio.samples",
    "kokoro": _JOINED.format("speech"),
    "mlx-audio": _JOINED.format("speech"),
}
# Without Metal, MLX's dilated convolution is 40 times slower than the same sum of matrix products.
# On Linux, also put OpenBLAS in LD_PRELOAD: MLX's wheel has only the reference BLAS.
_QUICKER_MLX = """
import mlx.core as mx
def conv1d(x, weight, stride=1, padding=0, dilation=1, groups=1, general=mx.conv1d):
    if (stride, groups) != (1, 1):
        return general(x, weight, stride, padding, dilation, groups)
    x, taps = mx.pad(x, [(0, 0), (padding, padding), (0, 0)]), weight.shape[1]
    length = x.shape[1] - dilation * (taps - 1)
    return sum(x[:, k * dilation : k * dilation + length] @ weight[:, k].T for k in range(taps))
if not mx.metal.is_available():
    mx.conv1d = conv1d
"""


def in_python(exported: Exported, texts: Texts) -> None:
    """The whole recipe, and then its last line again for each text."""
    lines = [_QUICKER_MLX] if exported.target == "mlx-audio" else []
    lines += [exported.usage, "import numpy, soundfile"]
    for output, text in texts.items():
        lines.append(exported.usage.splitlines()[-1].replace(SAMPLE, text))
        lines.append(
            f"soundfile.write({str(output)!r}, {_SAMPLES[exported.target]}, 24000, 'FLOAT')"
        )
    subprocess.run([sys.executable, "-W", "ignore", "-c", "\n".join(lines)], check=True)


def in_node(exported: Exported, texts: Texts, project: Path) -> None:
    lines = [exported.usage]
    for output, text in texts.items():
        speaking = exported.usage.splitlines()[-1].replace(SAMPLE, text)
        lines.append(f"{{ {speaking} await audio.save({json.dumps(str(output))}); }}")
    subprocess.run(["node", "--input-type=module", "-e", "\n".join(lines)], cwd=project, check=True)


def as_fastapi_loads(exported: Exported, texts: Texts, checkpoint: Path) -> None:
    """The recipe runs in a copy of Kokoro-FastAPI's layout. `kokoro` then loads it as that does."""
    import soundfile
    from kokoro import KModel, KPipeline

    root = exported.files[0].parent / "Kokoro-FastAPI"
    for folder in (models := root / "api/src/models/v1_0", voices := root / "api/src/voices/v1_0"):
        folder.mkdir(parents=True)
    (models / checkpoint.name).symlink_to(checkpoint)
    subprocess.run(["sh", "-ec", exported.usage], cwd=root, check=True)
    repo, config = "hexgrad/Kokoro-82M", str(checkpoint.with_name("config.json"))
    model = KModel(repo, config, str(models / checkpoint.name)).eval()
    pipeline = KPipeline(exported.voice[0], repo, model)
    for output, text in texts.items():
        [result] = pipeline(text, voice=str(voices / f"{exported.voice}.pt"))
        soundfile.write(output, result.audio, 24_000, "FLOAT")


def in_chromium(exported: Exported, texts: Texts, project: Path) -> None:
    """Fails if the page asks for anything but its own folder."""
    from playwright.sync_api import sync_playwright

    [page_file] = (file for file in exported.files if file.suffix == ".html")
    (page_file.parent / "node_modules").symlink_to(project.absolute() / "node_modules")
    with _serving_files(page_file.parent) as origin, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        outside: list[Any] = []
        page.route(lambda url: url.startswith("http") and origin not in url, outside.append)
        page.goto(f"{origin}/{page_file.name}")
        for output, text in texts.items():
            page.fill("textarea", text)
            page.click("button", timeout=120_000)
            page.wait_for_selector("button:enabled", timeout=600_000)
            assert page.inner_text("[role=status]") == "Done.", page.inner_text("[role=status]")
            output.write_bytes(base64.b64decode(page.evaluate(_PLAYED).partition(",")[2]))
        assert not outside, outside


_PLAYED = """async () => {
    const file = await (await fetch(document.querySelector("audio").src)).blob();
    const reader = new FileReader();
    await new Promise((done) => { reader.onload = done; reader.readAsDataURL(file); });
    return reader.result;
}"""


@contextmanager
def _serving_files(folder: Path) -> Iterator[str]:
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    handler = functools.partial(Quiet, directory=str(folder))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def with_spd_say(exported: Exported, texts: Texts) -> None:
    """In a Speech Dispatcher of its own, which plays into a file. The server takes a free port."""
    home = exported.files[0].parent / "home"
    (settings := home / "speech-dispatcher").mkdir(parents=True)
    (settings / "speechd.conf").write_text('AudioOutputMethod "alsa"\nDefaultVolume 100\n')
    heard, socket = home / "heard.wav", home / "socket"
    device = f'type file; slave.pcm null; file "{heard}"; format wav'
    (home / ".asoundrc").write_text(f"pcm.!default {{ {device} }}")
    env = os.environ | dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"], str(home))
    env["SPEECHD_ADDRESS"] = f"unix_socket:{socket}"

    *installing, serving, _, saying = exported.usage.splitlines()
    subprocess.run(["sh", "-ec", "\n".join(installing)], env=env, check=True)
    with _running(*shlex.split(serving), "--port", "0", "--json", stdout=subprocess.PIPE) as server:
        lines = itertools.takewhile(lambda line: line != "}\n", server.stdout)
        url = json.loads("".join(lines) + "}")["url"]
        [module] = settings.glob("modules/*.conf")
        module.write_text(module.read_text().replace("http://127.0.0.1:8880/v1", url))
        with _running("speech-dispatcher", "--run-single", "-t", "0", "-S", str(socket), env=env):
            while not socket.exists():
                time.sleep(0.1)
            for output, text in texts.items():
                subprocess.run(["sh", "-c", saying.replace(SAMPLE, text)], env=env, check=True)
                shutil.copy(heard, output)


@contextmanager
def _running(*command: str, **options: Any) -> Iterator[Any]:
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
