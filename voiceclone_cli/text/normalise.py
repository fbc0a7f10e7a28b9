"""Text normalisation: from what is written to the words that a reader says."""

import re
from collections.abc import Callable

from voiceclone_cli.text import emoticons, formulas
from voiceclone_cli.text.citations import footnote_mark
from voiceclone_cli.text.language import language_tag
from voiceclone_cli.text.rule import Match, rewrites
from voiceclone_cli.text.typography import plain

_ROMANCE = ("es", "fr", "it", "pt")


def normalise(text: str, lang: str, is_word: Callable[[str], bool] | None = None) -> str:
    """Spell out numbers, signs and abbreviations, and drop what a reader passes over.

    A language without rules keeps its numbers and signs. `is_word` is a dictionary of `lang`,
    which helps to mend broken and stretched words.
    """
    base, _, region = language_tag(lang).partition("-")
    is_english = base == "en"
    text = footnote_mark(plain(text, is_word))
    if is_english or base in _ROMANCE:
        text = formulas.small_figures(formulas.tex(text, is_english))
        text = _tilde_range(text)
    text = emoticons.face(emoticons.heart(text, is_english))
    # A language's rules are imported only when it is spoken, to keep the start quick.
    if is_english:
        from voiceclone_cli.text.english.normalise import normalise as english

        text = english(text, day_first=region == "gb", is_word=is_word)
    elif base in _ROMANCE:
        from voiceclone_cli.text.romance.normalise import normalise as romance

        text = romance(text, base)
    return re.sub("  +", " ", text).strip(" ")


@rewrites(
    r"([0-9](?: ?(?:[%°€]|°?[A-Za-z]{1,4}))?)(?:[~〜∼]|(?<![a-z]{3}) [~〜∼] )(?=[-−]?[$£€]?[0-9])",
    needs="[~〜∼]",
)
def _tilde_range(match: Match) -> str:
    """The tilde of 3~5 is a dash. That of "in 2020 ~5 came" is not."""
    return f"{match[1]}–"
