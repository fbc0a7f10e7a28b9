"""A voice's style, name and language, as Kokoro's runtimes want them."""

import re

from voiceclone_cli.base.types import Array
from voiceclone_cli.store.manifests import manifests
from voiceclone_cli.tts.bundle import Export
from voiceclone_cli.tts.kokoro.languages import canonical

# The letter that begins a voice's name, and espeak's name for the language.
LANGUAGE_CODES = {
    "en-US": ("a", "en-us"),
    "en-GB": ("b", "en-gb"),
    "es": ("e", "es"),
    "fr": ("f", "fr-fr"),
    "hi": ("h", "hi"),
    "it": ("i", "it"),
    "pt": ("p", "pt-br"),
}


def style_array(export: Export) -> Array:
    """Little-endian float32 [510, 1, 256]."""
    return export.voice["style"].astype("<f4")[:, None]


def espeak_language(export: Export) -> str:
    return LANGUAGE_CODES[canonical(export.language)][1]


def prefixed_name(export: Export) -> str:
    """A name such as af_me, for runtimes that take the language from its first letter.

    It has no punctuation, which they read as a blend. It is never a preset's name, since the file
    goes into the presets' folder.
    """
    name = re.sub(r"\W+", "_", export.name).strip("_") or "voice"
    letter = LANGUAGE_CODES[canonical(export.language)][0]
    # Japanese and Chinese voices come only from other tools, whose files state no language.
    fitting = letter if "lang" in export.voice.metadata else f"{letter}jz"
    name = name if re.match(f"[{fitting}][fm]_", name) else f"{letter}f_{name}"
    return f"{name}_custom" if name.lower() in manifests()["kokoro"].presets else name
