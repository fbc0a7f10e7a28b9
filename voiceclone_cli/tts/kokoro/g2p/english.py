"""English by dictionary, with espeak for the words that it lacks."""

import re
from collections.abc import Mapping

from voiceclone_cli.text.pronunciations import STAND_IN
from voiceclone_cli.tts.kokoro.g2p import espeak, homographs, stress
from voiceclone_cli.tts.kokoro.g2p.dictionary import dictionary
from voiceclone_cli.tts.kokoro.g2p.homographs import Context

_PAUSES = ";:,.!?—…"
_LETTER = r"[^\W\d_]"
_TOKEN = re.compile(
    rf"""( ?)({STAND_IN.pattern}(?:'s\b)?|{_LETTER}(?:\.{_LETTER})+\b"""
    r"""|(?:\B'n|(?<=[\w,] )(?:n|o|an|t|ol))'(?= )"""
    rf"""|(?:\B'(?=(?i:em|tis|twas|til|cause)\b))?{_LETTER}+(?:['-]{_LETTER}+)*(?:(?<=in)')?"""
    rf"""|[{_PAUSES}"“”()])"""
)
_TENS = re.compile(r"(?i)\b((?:twen|thir|for|fif|six|seven|eigh|nine)ty)-")  # two words, as trained
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_CAMEL_CASE = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^A-Z]+")
_INTERJECTIONS = {
    "s+h+": "ʃː", "h+m+": "hmm", "m{3,}": "mː", "z{3,}": "zː", "br{2,}": "bˈɜɹ", "gr{2,}": "ɡˈɜɹ",
    "a+h+": "ˈɑ", "o+h+": "ˈO", "u+h+": "ˈʌ", "u+m+": "ˈʌm", "ps+t": "pst", "ih": "ˈɪ",
}  # fmt: skip
_ELISIONS = {"'n'": "ən", "n'": "ən", "o'": "ə", "an'": "ən", "t'": "tə", "ol'": "ˈOl"}
_EMPHATIC = ("NO", "SO", "DO", "GO", "IS", "MY", "ME", "WE", "HE", "BE", "IF", "ON", "OR", "UP")
_LONGEST_INITIALISM = 5  # a longer word in capitals is an acronym or a shout, if it has vowels


def pronounce(text: str, lang: str, given: Mapping[str, str]) -> str:
    """The phonemes of normalised `text`. `given` maps placeholders to the user's phonemes."""
    text = _TENS.sub(r"\1 ", re.sub(r"(?<= )-(?= )|--+", "—", text))
    matches = list(_TOKEN.finditer(text))
    tokens = [match[2] for match in matches]
    # From the end, since a word's form may depend on the sound that follows it.
    said, following = [], ""
    for index, match in reversed(list(enumerate(matches))):
        token = match[2]
        if token[0] in given:
            phonemes = given[token[0]]
            phonemes = dictionary(lang).inflected(phonemes, "s") if token[1:] else phonemes
        elif token in '"“”()' or token in _PAUSES:
            phonemes = _quote(text, match) if token == '"' else token
        else:
            context = Context(tokens, index)
            phonemes = _weak_form(token, context, following) or _word(
                token, lang, context, following
            )
        if token in _PAUSES:
            following = ""
        elif token not in '"“”()':
            following = phonemes.lstrip("ˈˌ")[:1]
        gap = text[matches[index - 1].end() : match.start(2)] if index else ""
        is_apart = " " in gap or (gap and token[0].isalpha() and tokens[index - 1][-1].isalpha())
        said.append(" " * bool(is_apart) + phonemes)
    return "".join(reversed(said))


def _quote(text: str, match: re.Match[str]) -> str:
    start = match.start(2)
    opens = text[max(start - 1, 0) : start] in " (—" and text[start + 1 : start + 2].strip()
    return "“" if opens else "”"


def _weak_form(word: str, context: Context, following: str) -> str | None:
    """A function word's form in context, or None. `following` is the next phoneme, or ""."""
    before_vowel = bool(stress.VOWEL.match(following))
    match word if len(word) == 1 or word == "AM" else word.lower():
        case "a":
            return "ɐ" if following else "ˈA"
        case "A":
            return "ˈA" if homographs.is_letter(context) else "ɐ"
        case "an":
            return "ɐn"
        case "am" if following and word == "am":
            return "ɐm"
        case "AM" if context[-1] != "i":
            return "ˌAˈɛm"
        case "I":
            return "ˌI"
        case "the":
            return "ði" if before_vowel else "ðə"
        case "to" if following:
            return "tʊ" if before_vowel else "tə"
        case "in":
            return "ˈɪn" if homographs.is_particle(context) else "ɪn"
        case "point" if context[1] in _DIGITS and context[-1] not in ("the", "this", "that"):
            return "pYnt"
        case "by" if homographs.is_particle(context):
            return "bˈI"
    return _ELISIONS.get(word)


def _word(word: str, lang: str, context: Context, following: str) -> str:
    words = dictionary(lang)
    roles: tuple[str, ...] = ()
    if word.isupper() or word.endswith("'") or words.is_homograph(word):  # guessing them is slow
        roles = ("None",) * (not following) + homographs.roles(context)
    if "." in word:
        return words.spelled(word.replace(".", ""))
    if word.isupper() and "-" not in word:
        return _capitals(word, lang, context, roles)
    forms = [word, word[:-1], f"{word[:-1]}g"] if word.endswith("in'") else [word]
    if phonemes := next(filter(None, (words.find(form, roles) for form in forms)), None):
        return stress.at_least_secondary(phonemes) if word != word.lower() else phonemes
    for spelling, sound in _INTERJECTIONS.items():
        if re.fullmatch(spelling, word.lower()):
            return sound
    if (plural := re.fullmatch(r"([A-Z]{2,})'?s", word)) is not None:
        return words.inflected(_capitals(plural[1], lang, context, roles), "s")
    parts = word.split("-") if "-" in word else _CAMEL_CASE.findall(word)
    if len(parts) > 1:
        return stress.compound(
            [
                _weak_form(part, Context(parts, i), "t")
                or _word(part, lang, Context(parts, i), "t")
                for i, part in enumerate(parts)
            ]
        )
    is_letters = re.fullmatch("[A-Za-z]|[ivx]+", word)  # espeak would say "Roman six" for vi
    return words.spelled(word) if is_letters else espeak.pronounce(word, lang)


def _capitals(word: str, lang: str, context: Context, roles: tuple[str, ...]) -> str:
    """An initialism such as US, an acronym such as NASA, or a word that is shouted."""
    words = dictionary(lang)
    if stem := re.fullmatch("(.+)'S", word):
        return words.find(word.lower()) or words.inflected(
            _capitals(stem[1], lang, context, roles), "s"
        )
    phonemes = words.find(word, () if context.is_shouted else ("NOUN",))
    # Three letters often spell some rare word by chance, as ALS does.
    is_word = len(word) > 3 or (len(word) == 3 and words.is_common(word))
    is_listed = len(word) == 3 and not (context[-1] and context[1])  # as in "ALS, MS or HIV"
    if not phonemes and (is_word or word in _EMPHATIC or (context.is_shouted and not is_listed)):
        phonemes = words.find(word.lower(), roles)
    if phonemes:
        return stress.promoted(phonemes)
    if word.isascii() and (len(word) <= _LONGEST_INITIALISM or not re.search("[AEIOU]", word)):
        return words.spelled(word.replace("'", ""))
    return espeak.pronounce(word.lower(), lang)
