"""What `import voiceclone_cli` gives, and what it does."""

import os
import subprocess
import sys

import pytest

import voiceclone_cli
from tests.support import ROOT

PUBLIC = """InputError Synthesizer VoicecloneError analyze enroll enroll_each gradcheck load_graph
load_vocoder say vocode"""


@pytest.mark.parametrize("name", sorted({*PUBLIC.split(), *voiceclone_cli.__all__}))
def test_a_public_name_stays_public(name):
    assert name in voiceclone_cli.__all__
    assert getattr(voiceclone_cli, name).__name__ == name


@pytest.mark.parametrize(("chosen", "expected"), [(None, "1"), ("0", "0")])
def test_telemetry_is_off_before_onnxruntime_loads_unless_the_user_chose(chosen, expected):
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    if chosen:
        environment["ORT_DISABLE_TELEMETRY"] = chosen
    program = (
        "import os, sys; sys.modules['onnxruntime'] = None;"  # importing it would now fail
        " import voiceclone_cli; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=ROOT)
    assert printed.decode().strip() == expected
