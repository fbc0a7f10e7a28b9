"""Pronunciations that the user gives: `[word](/phonemes/)` in a text."""

import re
from dataclasses import dataclass

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import run_command

SEE_PHONEMES = run_command("say --dry-run", to="see how a word is written in phonemes")

# A Markdown link to /docs/ has the same form. Phonemes of several syllables have a stress mark,
# which is not ASCII, so ASCII counts as phonemes only if it has at most one vowel.
_CONSONANTS = "[bdfhjklmnpstvwzT]*"
MARKUP = re.compile(
    r"\[([^\[\]\n]+)\]\(/(?!(?i:\1)/)"
    rf"((?=[^/\n)]*[^!-~])[^/\n)]+|{_CONSONANTS}[AIOQWYaiu]?{_CONSONANTS}(?<!/))/\)"
)
_FIRST_STAND_IN = 0xF0000  # in a private-use range of Unicode, which normalisation leaves alone
STAND_IN = re.compile("[\U000f0000-\U000ffffd]")
_SOUNDS = re.compile("[ a-zAIOQSTWYæçðøŋœβθχᵊᵝᵻꭧ\u0250-\u02ff\u0303\u0329\u0361↓→↗↘'.,;:!?—…-]+")
# Plain IPA, as a dictionary prints it, to Kokoro's alphabet.
_IPA = {
    "\u0361": "", "\u0329": "", "eɪ": "A", "aɪ": "I", "aʊ": "W", "ɔɪ": "Y", "oʊ": "O", "əʊ": "Q",
    "dʒ": "ʤ", "tʃ": "ʧ", "ɝ": "ɜɹ", "ɫ": "l", "g": "ɡ", "'": "ˈ", "-": "",
}  # fmt: skip


@dataclass(frozen=True)
class Pronounced:
    word: str
    phonemes: str


def set_aside(text: str) -> tuple[str, dict[str, Pronounced]]:
    """Replace each `[word](/phonemes/)` with one placeholder character, and map those back."""
    stand_ins: dict[Pronounced, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if fault := fault_in(match[2]):
            raise InputError(f"{match[0]}: {fault}", SEE_PHONEMES)
        phonemes = match[2].strip()
        for sound, spelling in _IPA.items():
            phonemes = phonemes.replace(sound, spelling)
        given = Pronounced(match[1], phonemes)
        return stand_ins.setdefault(given, chr(_FIRST_STAND_IN + len(stand_ins)))

    text = MARKUP.sub(stand_in, STAND_IN.sub("", text))
    return text, {character: given for given, character in stand_ins.items()}


def words_only(text: str) -> str:
    return MARKUP.sub(r"\1", text)


def fault_in(phonemes: str) -> str | None:
    """Why `phonemes` cannot be used, or None if they can."""
    if wrong := _SOUNDS.sub("", phonemes):
        return f"{wrong[0]!r} is not a phoneme."
    return None if phonemes.strip() else "There are no phonemes between the slashes."
