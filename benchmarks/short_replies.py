"""How many single words whisper-base hears rightly, for each voice.

python benchmarks/short_replies.py me.bin af_heart --presets DIR [--lang es]
"""

import argparse

import numpy as np

from voiceclone_cli import Synthesizer
from voiceclone_cli.asr.whisper import open_whisper
from voiceclone_cli.asr.word_errors import word_errors
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.config.settings import load_config

# The carrier sentences were chosen on other words.
WORDS = {
    "en": "Hello. Maybe. Again. Never. Coffee. Sleep. Hot. Bed. Doctor. Enough. Quiet."
    " Soon. Outside. Goodbye. Careful. Fine. Blanket. Window. Sure. Listen.",
    "es": "Hola. Gracias. Agua. Ayuda. Bien. Prólogo.",
    "fr": "Bonjour. Merci. Oui. Demain. Attention. Préface.",
    "it": "Grazie. Acqua. Aiuto. Domani. Basta. Prologo.",
    "pt": "Obrigado. Água. Ajuda. Não. Amanhã. Prefácio.",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", nargs="+")
    parser.add_argument("--presets")
    parser.add_argument("--lang", default="en", choices=WORDS)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    speaker = Synthesizer("kokoro", presets=options.presets, threads=options.threads)
    whisper, words = open_whisper(load_config(), options.threads), WORDS[options.lang].split()
    for voice in options.voices:
        speech = (np.concatenate([*speaker.stream(w, voice, lang=options.lang)]) for w in words)
        sounds = [Sound(samples, speaker.sample_rate).at(RATE).samples for samples in speech]
        heard = zip(words, whisper.transcribe(sounds, options.lang), strict=True)
        wrong = [f"{text!r} for {word!r}" for word, text in heard if word_errors(word, text)]
        print(f"{voice}: {len(words) - len(wrong)} of {len(words)}.", *wrong, flush=True)


if __name__ == "__main__":
    main()
