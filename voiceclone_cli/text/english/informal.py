"""The spellings of chat and of dialogue: "im", "Nooo!" and "W-what?"."""

import re
from collections.abc import Callable
from itertools import product

from voiceclone_cli.text.rule import Match, after, before, one_of, rewrites, word_after, word_before

_CONTRACTIONS = (
    "I'm I've don't doesn't didn't isn't aren't wasn't weren't haven't hasn't hadn't couldn't"
    " wouldn't shouldn't mustn't ain't you're they're you've we've they've you'll they'll it'll"
    " you'd they'd he's she's that's what's there's here's where's who's would've could've"
    " should've y'all"
)
_IN_FULL = {word.lower().replace("'", ""): word for word in _CONTRACTIONS.split()} | {
    "pls": "please", "plz": "please", "thx": "thanks", "ppl": "people", "tmrw": "tomorrow",
    "b/c": "because", "noo": "no", "yess": "yes", "heyy": "hey", "hii": "hi",
}  # fmt: skip
# Without their apostrophes, these are other words. They count only before such a verb.
_BEFORE_A_VERB = {
    "ill": ("I'll", "be|do|go|get|see|try|call|take|have|let|tell|send|come|check|make|text"),
    "id": ("I'd", "like|love|rather|say|better|never"),
}
_OPENS_CHAT = re.compile("Hi|Hey|Hello|Yes|Yeah|No|Well|So|And|But|Sorry|Ok|Okay|Now")
# A stretched letter stands for one, except in these.
_DOUBLED = re.compile(
    "good|too|cool|soon|look|food|moon|boo|ooh|oops|woo|see|need|sweet|free|feel|deep|sleep|been"
    "|all|well|will|still|hell|hello|really|finally|totally|off|miss|kiss|sorry|happy|pretty"
    "|[bcft]all|small|chill|kill"
)
_NAMED_BY_A_LETTER = re.compile(
    "(?i)b-(?:ball|boy|block|battery)|c-(?:cl(?:amp|ass)|cup|corp|cell|chord)|d-day|f-factor"
    "|m-mode|p-p(?:olari|roc).*|r-rat(?:ed|ing)|s-(?:shaped?|series)|t-(?:test|top|type|tube)s?"
    "|[aeo]-(?!and|are|am|at|ok|oh|of|ex|ev).*"
)
# How a word's first sound is respelt, where its first letter would mislead.
_FIRST_SOUNDS = {
    "th(?=e(?!o|at|me)|is|at|ose|ough$)": "the", "who(?!a)": "huh", "kn": "nuh", "wr": "ruh",
    "ph": "fuh", "ch": "chuh", "sh|su(?=re)": "shuh", "th": "thuh", "c(?=[eiy])": "suh",
    "[cq]": "kuh", "i(?=$|['’])": "I", "o(?=h|k)": "oh", "i": "ih", "e": "eh", "[aou]": "uh",
}  # fmt: skip


@rewrites(rf"(?<![\w'’./-])(?=.[a-z/])(?i:{one_of(_IN_FULL | _BEFORE_A_VERB)})(?![\w'’/(-]|\.\w)")
def chat_spelling(match: Match) -> str:
    word = match[0].lower()
    if word in _BEFORE_A_VERB:
        in_full, verbs = _BEFORE_A_VERB[word]
        is_noun = word_before(match).lower() in ("the", "an", "is", "are", "mentally", "user")
        return in_full if re.fullmatch(verbs, word_after(match)) and not is_noun else match[0]
    if word not in _IN_FULL:
        return match[0]
    follows_name = word_before(match).istitle() and not _OPENS_CHAT.fullmatch(word_before(match))
    if follows_name and (match[0] == "Ive" or (word == "im" and word_after(match).istitle())):
        return match[0]  # Freiburg im Breisgau, Jony Ive
    return _cased_like(match[0], _IN_FULL[word])


@rewrites(r"(?<![\w'’])[A-Za-z]{0,15}?([A-Za-z])(?i:\1\1)[A-Za-z]*\b", needs=r"(\w)\1\1")
def stretched_word(match: Match, is_word: Callable[[str], bool] | None) -> str:
    """Read "Nooo" as "No". Hmmm, AAA and viii are left as they are."""
    word = match[0]
    pieces = re.split(r"(.)\1{2,}", word.lower())  # letters, a stretched one, letters, ...
    is_other = re.fullmatch(r"(?i)[^aeiouy]+|[ivxlcdm]+|(.)\1+|IEEE|[a-f]{6}", word)
    if is_other or len(pieces) > 9:
        return word
    lengths = [(piece, piece * 2) if at % 2 else (piece,) for at, piece in enumerate(pieces)]
    spellings = ["".join(choice) for choice in product(*lengths)]
    known = list(filter(_DOUBLED.fullmatch, spellings))
    known += filter(is_word, spellings) if is_word else ()
    if not known and is_word and word.isupper():
        return word
    return _cased_like(word, (known or spellings)[0])


@rewrites(
    r"(?i)(?<![\w'’-])([a-z]|[b-df-hj-np-tv-z]{2,3})-((?:\1-){0,5})(\1[a-z'’]*)(?![\w-])",
    needs="-",
)
def stutter(match: Match) -> str:
    """Respell "W-what" as "Wuh—what", lest the letter be named. A T-test is no stutter."""
    start, repeats, word = match.groups()
    is_term = not repeats and (
        _NAMED_BY_A_LETTER.fullmatch(match[0])
        or (
            start.isupper()
            and word.islower()
            and re.search(r"\b(?i:an?|the|my|your) $", before(match))
        )
    )
    if is_term or (word.lower() == start.lower() and word != "I") or after(match)[:1].isdigit():
        return match[0]
    sounds = (said for spelt, said in _FIRST_SOUNDS.items() if re.match(spelt, word.lower()))
    sound = next(sounds, f"{word[0].lower()}uh")
    stammer = f"{sound}—" * (1 + repeats.count("-"))
    return _cased_like(start[0], stammer) + word


def _cased_like(written: str, word: str) -> str:
    if len(written) > 1 and written.isupper():
        return word.upper()
    return word[0].upper() + word[1:] if written[0].isupper() else word
