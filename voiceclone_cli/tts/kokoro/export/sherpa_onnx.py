"""The export for sherpa-onnx."""

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.bundle import Bundle, Export
from voiceclone_cli.tts.kokoro.export.onnx_model import onnx_copy
from voiceclone_cli.tts.kokoro.export.sherpa_lexicon import sherpa_lexicon
from voiceclone_cli.tts.kokoro.export.style import espeak_language, style_array
from voiceclone_cli.tts.kokoro.languages import canonical
from voiceclone_cli.tts.kokoro.style import SAMPLE_RATE


def sherpa_onnx(export: Export) -> Bundle:
    if "," in str(export.folder):
        raise InputError(
            f"sherpa-onnx reads the comma in {export.folder} as the end of a path. Export into a"
            " folder without one."
        )
    metadata = {
        "model_type": "kokoro",
        "version": "2",
        "sample_rate": str(SAMPLE_RATE),
        "n_speakers": "1",
        "speaker_names": export.name,
        "style_dim": "510,1,256",
        "has_espeak": "1",
        "voice": espeak_language(export),
    }
    model = onnx_copy(export, metadata)
    tokens = "".join(f"{symbol} {index}\n" for symbol, index in model.vocabulary.items())
    files = {
        "tokens.txt": tokens.encode(),
        "voices.bin": style_array(export).tobytes(),
        "model.onnx": model.content,
    }
    espeak = f'data_dir=espeakng_loader.get_data_path(), lang="{espeak_language(export)}"'
    if (language := canonical(export.language)).startswith("en"):
        files["lexicon.txt"] = sherpa_lexicon(language, model.vocabulary.keys()).encode()
        imports, reader = "", f"lexicon={export.quoted('lexicon.txt')}"
        notes = [
            "sherpa-onnx 2 leaves out words that lexicon.txt lacks, so add your names to it. It is"
            " made from misaki's dictionaries, under Apache-2.0.",
            f"For sherpa-onnx 1, replace `lexicon` with {espeak}.",
        ]
    else:
        imports, reader = "import espeakng_loader\n", espeak
        notes = ['Install "sherpa-onnx<2": later versions cannot read this language by themselves.']
    usage = f"""\
{imports}import sherpa_onnx as so
kokoro = so.OfflineTtsKokoroModelConfig(
    model={export.quoted("model.onnx")}, voices={export.quoted("voices.bin")},
    tokens={export.quoted("tokens.txt")}, {reader})
tts = so.OfflineTts(so.OfflineTtsConfig(so.OfflineTtsModelConfig(kokoro=kokoro)))
audio = tts.generate("Hello there.")"""
    notes.append(model.note)
    return Bundle(export.name, files, usage, notes, model.originals, export.quantized)
