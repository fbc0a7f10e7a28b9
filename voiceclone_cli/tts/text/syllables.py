"""Counting the syllables in phonemes."""

import re

# A diphthong is one capital letter; the capital T is a flap. espeak writes the syllabic n of
# "button" with no vowel, so it is known by the glottal stop before it. It also writes the
# one stressed vowel of "really" and "period" as two.
_NUCLEUS = re.compile("ˈiə[lɹ]|[AIOQWYaeiouæɐɑɒɔəɚɛɜɪʊʌᵊᵻ]|ʔn")


def syllables_in(phonemes: str) -> int:
    """`phonemes` is in Kokoro's alphabet."""
    return len(_NUCLEUS.findall(phonemes))
