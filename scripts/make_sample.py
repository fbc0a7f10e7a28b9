"""Write samples/ref.wav with a public-domain synthetic voice. Needs the `kokoro` extra."""

import json
from pathlib import Path

import espeakng_loader
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from phonemizer.backend import EspeakBackend
from phonemizer.backend.espeak.wrapper import EspeakWrapper

from voiceclone_cli.audio.io.writing import write_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

REPO = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCES = [
    "The morning ferry was late again, so we shared a pot of tea and watched the gulls.",
    "Nobody on the pier seemed to mind very much.",
]
PAUSE_SECONDS = 0.25
PEAK = 0.7
OUTPUT = Path(__file__).parent.parent / "samples" / "ref.wav"


def phonemes(sentences: list[str]) -> list[str]:
    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    espeak = EspeakBackend("en-us", preserve_punctuation=True, with_stress=True)
    return espeak.phonemize(sentences, strip=True)


def main() -> None:
    settings = json.loads(Path(hf_hub_download(REPO, f"{VOICE}.json")).read_bytes())
    rate, ids = settings["audio"]["sample_rate"], settings["phoneme_id_map"]
    scales = [settings["inference"][key] for key in ("noise_scale", "length_scale", "noise_w")]
    onnxruntime.set_seed(0)  # the graph draws its own noise
    session = onnxruntime.InferenceSession(hf_hub_download(REPO, VOICE))

    def speak(sentence: str) -> Array:
        # Piper marks both ends, and puts a blank between all symbols.
        tokens = [ids[symbol][0] for symbol in "_".join(f"^{sentence}$")]
        inputs = {
            "input": np.array([tokens], np.int64),
            "input_lengths": np.array([len(tokens)], np.int64),
            "scales": np.array(scales, np.float32),
        }
        return np.pad(session.run(None, inputs)[0].ravel(), (0, round(PAUSE_SECONDS * rate)))

    speech = np.concatenate([speak(sentence) for sentence in phonemes(SENTENCES)])
    sound = Sound(speech * (PEAK / np.abs(speech).max()), rate)
    write_audio(OUTPUT, sound, bits=16)
    print(f"{OUTPUT}: {sound.seconds:.1f} s at {rate} Hz")


if __name__ == "__main__":
    main()
