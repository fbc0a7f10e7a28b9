import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from supertonic.loader import load_voice_style_from_json_file

from voiceclone_cli.errors import InputError
from voiceclone_cli.tts.supertonic.voice_file import STYLE_SHAPES, read_voice, write_voice
from voiceclone_cli.tts.voice import stored_metadata

VOICE = {
    name: np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    for name, shape in STYLE_SHAPES.items()
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["data", "dims", "voiceclone", "format", "model"]), inner)
    ),
    max_leaves=10,
)


def document(layout=np.asarray):
    return {
        name: {"data": layout(style).tolist(), "dims": list(style.shape)}
        for name, style in VOICE.items()
    }


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("voices") / "voice.json"


def test_the_makers_sdk_reads_what_we_write(path):
    write_voice(path, VOICE, {"model": "supertonic-3"})
    style = load_voice_style_from_json_file(path)
    np.testing.assert_array_equal(style.ttl, VOICE["style_ttl"])
    np.testing.assert_array_equal(style.dp, VOICE["style_dp"])
    written = json.loads(path.read_text())
    assert np.shape(written["style_ttl"]["data"]) == (1, 50, 256)
    assert written["metadata"] == {"voiceclone": {"model": "supertonic-3", "format": 1}}


@pytest.mark.parametrize("release", ["v1-text-only", "v2-small", "v3-small"])
def test_released_presets_read_as_in_the_sdk(shared, release):
    preset = shared / "oracles/supertonic" / release / "voice_styles/M3.json"
    voice, metadata = read_voice(preset)
    style = load_voice_style_from_json_file(preset)
    np.testing.assert_array_equal(voice["style_ttl"], style.ttl, strict=True)
    np.testing.assert_array_equal(voice["style_dp"], style.dp, strict=True)
    assert metadata == {}


@pytest.mark.parametrize("layout", [np.asarray, np.ravel, np.squeeze])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_tools_files_read_the_same(path, layout, encoding):
    path.write_text(json.dumps(document(layout), indent=1), encoding=encoding, newline="\r\n")
    voice, _ = read_voice(path)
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


@given(content=st.binary())
def test_arbitrary_bytes_are_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError):
        read_voice(path)


@given(place=st.sampled_from(["metadata", "voiceclone", "style_dp", "data", "value"]), value=JSON)
def test_any_json_anywhere_gives_a_sound_voice_or_our_error(path, place, value):
    style = document(np.ravel)["style_dp"]
    changes = {
        "metadata": {"metadata": value},
        "voiceclone": {"metadata": {"voiceclone": value}},
        "style_dp": {"style_dp": value},
        "data": {"style_dp": style | {"data": value}},
        "value": {"style_dp": style | {"data": [value, *style["data"][1:]]}},
    }
    path.write_text(json.dumps(document(np.zeros_like) | changes[place]))
    with suppress(InputError):
        assert isinstance(stored_metadata(path), dict)
        voice, metadata = read_voice(path)
        assert voice["style_dp"].shape == (1, 8, 16)
        assert np.isfinite(voice["style_dp"]).all()
        assert isinstance(metadata, dict)
