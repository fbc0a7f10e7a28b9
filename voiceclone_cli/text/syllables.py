"""Counting the syllables in phonemes."""

import re

# A diphthong is one capital letter; the capital T is a flap. The syllabic n of "button" is written
# with no vowel, and the one stressed vowel of "really" and "period" as two.
_NUCLEUS = re.compile(r"ˈiə[lɹ]|[AIOQWYaeiouyæøœɐɑɒɔəɚɛɜɨɪʊʌᵊᵻ]|[ʔt]n(?![ˈˌ]?[AIOWYiuæɑɔəɛɜɪʊʌᵊᵻ])")


def syllables_in(phonemes: str) -> int:
    """The number of syllables in `phonemes`, which are in Kokoro's alphabet."""
    return len(_NUCLEUS.findall(phonemes))
