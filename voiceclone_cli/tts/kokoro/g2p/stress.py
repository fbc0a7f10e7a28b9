"""Stress marks. In Kokoro's alphabet they stand just before the vowel."""

import re

PRIMARY, SECONDARY = "ˈ", "ˌ"
VOWEL = re.compile("[AIOQWYaiuæɑɒɔəɛɜɪʊʌᵻ]")


def at_least_secondary(phonemes: str) -> str:
    if PRIMARY in phonemes or SECONDARY in phonemes:
        return phonemes
    return VOWEL.sub(rf"{SECONDARY}\g<0>", phonemes, count=1)


def promoted(phonemes: str) -> str:
    if PRIMARY in phonemes:
        return phonemes
    return at_least_secondary(phonemes).replace(SECONDARY, PRIMARY)


def demoted(phonemes: str) -> str:
    if PRIMARY not in phonemes:
        return phonemes
    return phonemes.replace(SECONDARY, "").replace(PRIMARY, SECONDARY)


def compound(parts: list[str]) -> str:
    """Hyphenated words run together, and the lighter half of them give up their main stress."""
    if 2 * sum(PRIMARY in part for part in parts) <= len(parts) + 1:
        return "".join(parts)

    def weight(index: int) -> tuple[bool, int]:
        part = parts[index]
        return PRIMARY in part, len(part) + len(re.findall("[AIOQWYʤʧ]", part))

    lighter = sorted(range(len(parts)), key=weight)[: len(parts) // 2]
    return "".join(demoted(part) if i in lighter else part for i, part in enumerate(parts))
