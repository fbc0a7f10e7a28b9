import json
import pickletools
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile
from onnx import numpy_helper
from safetensors.numpy import load_file

from tests.export.voices import ADAPTED, BIAS, FIRST, ODD_NAME, SECOND, VOICE
from tests.hub_server import local_hub
from voiceclone_cli.api.compare import compare
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.formats.onnx import read_onnx
from voiceclone_cli.tts.kokoro.differentiable import layers_reading
from voiceclone_cli.tts.kokoro.export.sherpa_lexicon import sherpa_lexicon
from voiceclone_cli.tts.kokoro.export.style import LANGUAGE_CODES
from voiceclone_cli.tts.kokoro.graph_names import TIMBRE
from voiceclone_cli.tts.kokoro.languages import LANGUAGES
from voiceclone_cli.tts.kokoro.style import COLUMNS
from voiceclone_cli.tts.voice_files import read_voice, write_voice

TEXT = "The young judge chose a blue shirt, and walked slowly home along the river."
THEIRS = VOICE["style"][:, None]


def test_kokoro_onnx_gets_a_pack_and_the_model(export):
    run = export("kokoro-onnx", name="file", lang="fr")
    with np.load("out/voices.bin") as pack:
        np.testing.assert_array_equal(pack["file"], THEIRS, strict=True)
    assert onnx.load("out/model.onnx").graph == onnx.load("model/onnx/model.onnx").graph
    assert 'lang="fr-fr"' in run.out
    assert "Apache-2.0" in run.out
    assert "adapter" not in run.out
    assert "garbles short replies. Join" in run.out  # this model has no place for a carrier


def test_sherpa_onnx_gets_raw_numbers_tokens_and_metadata(export):
    assert "sherpa-onnx<2" in export("sherpa-onnx", lang="pt-BR").out
    assert Path("out/voices.bin").read_bytes() == THEIRS.tobytes()
    assert Path("out/tokens.txt").read_text() == "$ 0\n  16\n"
    stated = {entry.key: entry.value for entry in onnx.load("out/model.onnx").metadata_props}
    assert (stated["model_type"], stated["n_speakers"], stated["voice"]) == ("kokoro", "1", "pt-br")


@pytest.mark.slow
def test_sherpas_lexicon_has_inflections_and_numbers_in_the_models_symbols():
    symbols = set("abdfhijklmnpstuvwzAIOTWYæðŋɐɑɔəɛɜɡɪɹʃʊʌʒʤʧˈˌθᵊᵻ ")
    entries = dict(line.split(" ", 1) for line in sherpa_lexicon("en-US", symbols).splitlines())
    assert (entries["shops"], entries["us"], entries["2"]) == ("ʃ ˈ ɑ p s", "ˌ ʌ s", "t ˈ u")
    assert {"carried", "stopped", "dog's", "didn't", "1984"} <= entries.keys()
    assert set("".join(entries.values())) <= symbols


def biases_in(path):
    return {t.name: list(numpy_helper.to_array(t)) for t in onnx.load(path).graph.initializer}


@pytest.mark.parametrize("target", ["kokoro-onnx", "sherpa-onnx", "kokoro-js"])
def test_the_adapter_is_added_to_the_copys_biases(export, target):
    assert "suits this one voice" in export(target, voice=ADAPTED, lang="es").out
    [copy] = Path("out").rglob("model.onnx")
    assert biases_in(copy) == {FIRST: list(BIAS), SECOND: list(BIAS + 0.5)}
    assert "suits" not in export(target, "--no-adapter", voice=ADAPTED, lang="es").out
    assert biases_in(copy) == biases_in("model/onnx/model.onnx")


def test_an_adapter_goes_only_into_a_model_that_it_fits_and_only_once(export):
    assert "does not fit" in export("kokoro-js", voice=VOICE | {"third": BIAS}).err
    assert not Path("out").exists()
    export("kokoro-js", voice=ADAPTED)
    Path("out/onnx/model.onnx").replace("model/onnx/model.onnx")
    assert "is itself an export" in export("kokoro-js", voice=ADAPTED).err


@pytest.mark.slow
@pytest.mark.kokoro
def test_kokoro_onnx_speaks_an_adapted_voice_as_we_do(cli, kokoro_folder, shared, campplus):
    """The adapter is another voice's timbre, which is far enough to be missed if it is lost."""
    layers = layers_reading(read_onnx(kokoro_folder / "onnx" / "model.onnx"), TIMBRE)
    other = read_voice(shared / "kokoro-voices" / "af_bella.bin")
    step = (other["style"] - VOICE["style"])[80, COLUMNS["timbre"]]
    write_voice(Path("me.bin"), VOICE | {name: each.weight @ step for name, each in layers.items()})
    result = json.loads(cli("export", "me.bin", "--for", "kokoro-onnx", "-o", "out", "--json").out)
    exec(result["usage"].replace("Hello there.", TEXT), made := {})
    soundfile.write("theirs.wav", made["samples"], made["rate"])
    cli("say", TEXT, "--voice", "me.bin", "-o", "adapted.wav")
    cli("say", TEXT, "--voice", "me.bin", "-o", "plain.wav", "--no-adapter")
    compared = compare(["theirs.wav", "adapted.wav", "plain.wav"], speaker_encoder=campplus)
    _, adapted, plain = (each.similarity for each in compared.recordings)
    assert adapted >= 0.92 > plain


def test_kokoro_js_gets_a_repositorys_layout(export):
    assert "as English" in export("kokoro-js", lang="it").out
    assert Path("out/if_me.bin").read_bytes() == THEIRS.tobytes()
    assert json.loads(Path("out/config.json").read_text())["model_type"]
    assert Path("out/onnx/model.onnx").is_file()


def test_mlx_audio_gets_safetensors(export):
    export("mlx-audio")
    np.testing.assert_array_equal(load_file("out/af_me.safetensors")["voice"], THEIRS, strict=True)


def test_the_pt_names_only_what_weights_only_allows(export):
    export("kokoro")
    assert np.array_equal(read_voice(Path("out/af_me.pt"))["style"], VOICE["style"])
    with zipfile.ZipFile("out/af_me.pt") as archive:
        instructions = pickletools.genops(archive.read("archive/data.pkl"))
    assert {name for opcode, name, _ in instructions if opcode.name == "GLOBAL"} == {
        "torch._utils _rebuild_tensor_v2",
        "torch FloatStorage",
        "collections OrderedDict",
    }


@pytest.mark.slow
def test_pytorch_loads_the_pt_and_we_load_pytorchs(export):
    torch = pytest.importorskip("torch")
    export("kokoro")
    tensor = torch.load("out/af_me.pt", weights_only=True)
    np.testing.assert_array_equal(tensor.numpy(), THEIRS, strict=True)
    torch.save(tensor, "theirs.pt")
    assert np.array_equal(read_voice(Path("theirs.pt"))["style"], VOICE["style"])


@pytest.mark.parametrize(
    ("name", "lang", "theirs"),
    [
        ("Ann-Marie (2)", "en", "af_Ann_Marie_2"),
        ("bm_bo", "en-GB", "bm_bo"),
        ("bo", "es", "ef_bo"),
        ("jm_smith", "en", "af_jm_smith"),
        ("Sarah", "en", "af_Sarah_custom"),
    ],
)
def test_a_name_tells_the_language_and_is_no_blend_or_preset(export, name, lang, theirs):
    result = json.loads(export("kokoro-fastapi", "--json", name=name, lang=lang).out)
    assert (result["voice"], result["files"]) == (theirs, [str(Path("out", f"{theirs}.pt"))])
    assert any(theirs in note for note in result["notes"]) == (theirs != name)


def test_another_tools_japanese_voice_keeps_its_letter(cli):
    np.save("jf_yui.npy", THEIRS)
    assert 'lang_code="j"' in cli("export", "jf_yui.npy", "--for", "kokoro", "-o", "out").out


@pytest.mark.parametrize("target", ["kokoro-onnx", "sherpa-onnx", "kokoro", "mlx-audio"])
def test_an_odd_name_stays_text_in_the_recipe(export, target):
    def identifiers(name):
        run = export(target, "--json", "-o", name, name=name, voice=ADAPTED, lang="es")
        return compile(json.loads(run.out)["usage"], "recipe", "exec").co_names

    assert identifiers(ODD_NAME) == identifiers("me")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file")
@pytest.mark.parametrize("name", ["caf\udce9", "two\nlines"])
def test_a_name_that_is_not_text_is_refused(export, name):
    run = export("kokoro-onnx", name=name)
    assert (run.code, "Rename it" in run.err) == (2, True)


def test_a_wrong_target_or_voice_is_explained(export, cli):
    assert "Did you mean 'kokoro-onnx'" in export("kokoro_onnx").err
    assert "Export it for one of: kokoro-onnx" in export("supertonic").err
    assert cli("export", "lost", "--for", "kokoro", "-o", "out").code == 2
    assert not Path("out").exists()


def test_the_runtimes_own_voices_are_kept_and_our_own_export_is_replaced(export):
    Path("out").mkdir()
    Path("out/voices.bin").write_bytes(b"54 presets")
    for voice in (VOICE, ADAPTED):
        assert export("kokoro-onnx", voice=voice).code == 0
    assert [path.read_bytes() for path in Path("out").glob("*kept*")] == [b"54 presets"]


def test_the_model_is_never_written_over_itself(export, cli):
    export("kokoro")
    run = cli("export", "me.bin", "--for", "kokoro-onnx", "-o", "model/onnx", "--model", "model")
    assert (run.code, "also an input" in run.err) == (2, True)
    assert not Path("model/onnx/voices.bin").exists()


def test_sherpa_onnx_is_not_given_a_path_that_it_would_split(export):
    assert "comma" in export("sherpa-onnx", "-o", "Ann, 2").err


@pytest.mark.parametrize("target", ["kokoro-onnx", "sherpa-onnx", "kokoro-js"])
def test_a_quantised_export_needs_only_the_quantised_model(export, target):
    export(target, voice=ADAPTED, lang="es")
    assert "has no onnx/model_quantized.onnx" in export(target, "--quantized", lang="es").err
    model = onnx.load("model/onnx/model.onnx")
    model.doc_string = "8 bits"
    onnx.save(model, "model/onnx/model_quantized.onnx")
    Path("model/onnx/model.onnx").unlink()
    run = export(target, "--quantized", voice=ADAPTED, lang="es")
    [copy] = Path("out").rglob("*.onnx")
    assert (onnx.load(copy).doc_string, biases_in(copy)[SECOND]) == ("8 bits", list(BIAS + 0.5))
    if target == "kokoro-js":
        assert (copy.name, 'dtype: "q8"' in run.out) == ("model_quantized.onnx", True)
        assert 'data-dtype="q8"' in Path("out/ef_me.html").read_text("utf-8")


@pytest.mark.parametrize("target", ["kokoro", "mlx-audio", "speech-dispatcher", "voiceclone"])
def test_a_target_without_a_quantised_model_says_so(export, target):
    assert "Leave out --quantized" in export(target, "--quantized").err
    assert not Path("out").exists()


def without_style(content):
    model = onnx.load_from_string(content)
    del model.graph.input[1]
    return model.SerializeToString()


@pytest.mark.parametrize("voice", [VOICE, ADAPTED], ids=["plain", "adapted"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-30], "not a whole ONNX model"),
        (lambda content: content[:2], "is not Kokoro"),
        (lambda _: b"<html>Not found</html>", "not a whole ONNX model"),
        (without_style, "is not Kokoro"),
    ],
)
def test_an_unknown_or_damaged_model_is_refused(export, voice, damage, cause):
    path = Path("model/onnx/model.onnx")
    path.write_bytes(damage(path.read_bytes()))
    run = export("kokoro-onnx", voice=voice)
    assert (run.code, cause in run.err, "model.onnx" in run.err) == (2, True, True)
    assert not Path("out").exists()


def test_every_language_has_its_letter():
    assert set(LANGUAGE_CODES) == set(LANGUAGES)


def test_a_quantised_export_downloads_nothing_else(export, tmp_path, monkeypatch):
    source, model = load_config().models["kokoro"], Path("model")
    with local_hub(tmp_path, monkeypatch) as hub:
        hub.put(source, "tokenizer.json", (model / "tokenizer.json").read_bytes())
        hub.put(source, "onnx/model_quantized.onnx", (model / "onnx/model.onnx").read_bytes())
        assert export("kokoro-onnx", "--quantized", voice=ADAPTED, model=None).code == 0
        assert set(hub.requests) == set(hub.files)
    assert biases_in("out/model.onnx")[SECOND] == list(BIAS + 0.5)
