import json

import numpy as np
import pytest
from supertonic.loader import load_voice_style_from_json_file

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.supertonic.voice_file import STYLE_SHAPES, read_voice
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import write_voice

VOICE = {
    name: np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    for name, shape in STYLE_SHAPES.items()
}


def document(layout=np.asarray):
    return {
        name: {"data": layout(style).tolist(), "dims": list(style.shape)}
        for name, style in VOICE.items()
    }


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("voices") / "voice.json"


def test_the_makers_sdk_reads_what_we_write(path):
    write_voice(path, Voice("supertonic", VOICE, {"model": "supertonic-3"}))
    style = load_voice_style_from_json_file(path)
    np.testing.assert_array_equal(style.ttl, VOICE["style_ttl"])
    np.testing.assert_array_equal(style.dp, VOICE["style_dp"])
    written = json.loads(path.read_text())
    assert np.shape(written["style_ttl"]["data"]) == (1, 50, 256)
    assert written["metadata"] == {"voiceclone": {"model": "supertonic-3", "format": 1}}


@pytest.mark.parametrize("release", ["v1-text-only", "v2-small", "v3-small"])
def test_released_presets_read_as_in_the_sdk(shared, release):
    preset = shared / "oracles/supertonic" / release / "voice_styles/M3.json"
    voice = read_voice(preset)
    metadata = voice.metadata
    style = load_voice_style_from_json_file(preset)
    np.testing.assert_array_equal(voice["style_ttl"], style.ttl, strict=True)
    np.testing.assert_array_equal(voice["style_dp"], style.dp, strict=True)
    assert metadata == {}


@pytest.mark.parametrize("layout", [np.asarray, np.ravel, np.squeeze])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_tools_files_read_the_same(path, layout, encoding):
    path.write_text(json.dumps(document(layout), indent=1), encoding=encoding, newline="\r\n")
    voice = read_voice(path)
    for name, style in VOICE.items():
        np.testing.assert_array_equal(voice[name], style, strict=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dims": [1, 16, 8]}, "`dims` of `style_dp`"),
        ({"data": [0.0] * 127}, "does not match"),
        ({"data": [[0.0] * 8] * 16}, "does not match"),
        ({"data": [[[0.0] * 16] * 7 + [[0.0]]]}, "does not match"),
        ({"data": json.loads("[" * 100 + "]" * 100)}, "does not match"),
        *[
            ({"data": [0.0] * 127 + [value]}, "not a finite number")
            for value in (np.nan, -np.inf, 1e39, 10**400, "1", True, None, [0.0])
        ],
    ],
)
def test_a_malformed_style_is_explained(path, change, message):
    broken = document()
    broken["style_dp"] |= change
    path.write_text(json.dumps(broken))
    with pytest.raises(InputError, match=rf"voice\.json.*{message}"):
        read_voice(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('{"style_ttl": {"data": [[[0.1, ', "not valid JSON"),
        ("[]", "JSON object"),
        ("{}", "no `style_ttl`"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_malformed_file_is_explained(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_voice(path)
