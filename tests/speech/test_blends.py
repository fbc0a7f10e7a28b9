import numpy as np

from tests.models import speaker_for
from voiceclone_cli.speech.blends import blended, ingredients
from voiceclone_cli.tts.voice import Voice


def test_a_blend_is_taken_apart_but_a_files_name_is_not(tmp_path):
    assert ingredients("a:60, C:\\me.bin:40") == [("a", 60), ("C:\\me.bin", 40)]
    assert ingredients("a,b") == [("a", 1), ("b", 1)]
    (odd := tmp_path / "a,b:1").touch()
    assert ingredients(str(odd)) == [(str(odd), 1)]


def test_a_missing_adapter_counts_as_zero():
    one = np.ones(2, np.float32)
    preset = Voice("kokoro", {"style": one}, {"lang": "en-GB"})
    adapted = Voice("kokoro", {"style": 6 * one, "fc.bias": 10 * one}, {"lang": "es"})
    blend = blended([preset, adapted], [60, 40])
    np.testing.assert_allclose(blend["style"], 3 * one, strict=True)
    np.testing.assert_allclose(blend["fc.bias"], 4 * one, strict=True)


def test_a_supertonic_blend_leans_to_the_heavier_and_keeps_unit_rows(tiny_model):
    blend, heavy, light = (
        speaker_for(v, tiny_model).voice["style_ttl"] for v in ("M1:3,F2:1", "M1", "F2")
    )
    np.testing.assert_allclose(np.linalg.norm(blend, axis=-1), 1, rtol=1e-5)
    assert 0 < np.linalg.norm(blend - heavy) < np.linalg.norm(blend - light)
