import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def ggml():
    """The folder of a real ggml's libraries, with its headers in ../include. CI sets it."""
    if not (folder := os.environ.get("VOICECLONE_GGML")):
        pytest.skip("needs a real ggml: set VOICECLONE_GGML, as docs/internals/ggml.md says")
    return Path(folder)


@pytest.fixture
def compile_c(ggml):
    """Build C source against that ggml."""
    compiler = os.environ.get("CC") or shutil.which("cc")
    assert compiler, "the tests against ggml need a C compiler"

    def build(source, output, *flags):
        paths = [f"-I{ggml.parent / 'include'}", f"-L{ggml}", f"-Wl,-rpath,{ggml}"]
        libraries = ["-Wl,--no-as-needed,--allow-shlib-undefined", "-lggml-cpu", "-lggml-base"]
        command = [compiler, "-xc", "-", "-o", output, *flags, *paths, *libraries, "-lm"]
        subprocess.run(command, input=source, text=True, check=True)
        return output

    return build
