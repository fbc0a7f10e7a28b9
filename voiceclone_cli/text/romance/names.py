"""Titles, abbreviations and Roman numerals."""

import re

from voiceclone_cli.text.numerals import ROMAN, roman_value
from voiceclone_cli.text.romance.language import Language
from voiceclone_cli.text.rule import (
    CAPITAL,
    Match,
    after,
    before,
    full_stop,
    one_of,
    rewrites,
    word_after,
    word_before,
)
from voiceclone_cli.text.typography import unaccented

# In all four languages, and without accents. After other names, a lone I, V or X is a letter.
_RULERS = re.compile(
    "Al?fons[eo]|Ale[jsx]+and(?:r[eo]|er)|Amedeo|Ben(?:e(?:det|dic)to|oit|to)|Boniface|Bonifacio"
    "|Carlos?|Charles|Clemente?|Co?n?stantino?|Dario|Ed[ou]+ardo?|Enri(?:co|que)|Henri(?:que)?"
    "|F[er]+(?:di)?nando?|Fe?r?ederico?|Felipe|Filip+[eo]|Philippe|Franc(?:ois|esco|isco)|Giorgio"
    "|Georges?|Jorge|Giovanni|Giacomo|Giulio|Gregoire|Gregorio|Guill(?:aume|ermo)|Guglielmo"
    "|Inn?ocen(?:t|[cz]i?o)|Ja(?:cques|ime)|Jean|Joao|Jose|Juan|Leone?|Leao|Leopoldo?|Lo?uis|Luigi"
    "|Manuel|Emm?anuele?|Napole(?:one?|ao)|Nic+ol(?:as?|o|au)|Otto(?:ne)?|Pa[bou]lo?|Pedro|Pie"
    "|Pierre|Pietro|Pio|Ramses|Ric[ch]?ardo?|Sancho|Si[sx]t[eo]|Umberto|Urba(?:no|in)|Mohamm?ed"
)
_QUEENS = re.compile(
    "Isabel(?:la|le)?|Eli[sz]abet(?:h|ta)|Cat(?:h?erin[ae]|a[lr]ina)|Mari[ae]|Juana|Giovanna"
    "|Jeanne|Margar[ei]t+a|Margherita|Margrethe|Cleopatr[ae]"
)
_OTHERS = r"(?:[IVX]+(?:-|, | \w{1,2} ))*"  # the numerals before this one, in "XV y XVI"
_NO_NUMERALS = ("DI", "MI", "CI", "LI", "CD", "DC", "CV", "MIX")


def _spacing_free(abbreviations: dict[str, str]) -> str:
    """A pattern for `abbreviations`, with or without their spaces and their first capital."""
    forms = {form for key in abbreviations for form in (key, key[0].upper() + key[1:])}
    return one_of(forms).replace(r"\.\ ", r"\. ?")


def _look_up(abbreviations: dict[str, str], written: str) -> str:
    squeezed = {key.replace(" ", "").lower(): said for key, said in abbreviations.items()}
    return squeezed[written.replace(" ", "").lower()]


def _titles(language: Language) -> str:
    titles = language.words.titles
    dotless = (title[:-1] for title in titles if re.fullmatch(r"[SD]r\w*\.|Prof\.|Dott\.", title))
    lower = (title.lower() for title in titles if len(title) > 2 and "." in title)
    written = one_of({*titles, *dotless, *lower})
    return rf"(?<![\w.-])(?<![^lL]['’])({written})(?:(?<=[./])|(?![\w'’])\.?)"


@rewrites(_titles, needs=r"[A-Z]|\. ")
def title(match: Match, language: Language) -> str:
    written, name = match[1], word_after(match)
    titles = {key.rstrip(".").lower(): said for key, said in language.words.titles.items()}
    forms = titles[written.rstrip(".").lower()].split("|")
    is_feminine = language.gender(name) == "feminine" or _QUEENS.fullmatch(unaccented(name))
    has_name = re.match(rf"[ -]?{CAPITAL}(?!\.)| (?:de|du|et|le|la|l['’])\b", after(match))
    if len(written.rstrip(".")) == 1 or written in ("Me", "St", "Ste", "Pr", "On.", "on.", "MM."):
        # These are also initials or words, as in "J. M. Morel" and "vitamina D. Luego".
        lead = word_before(match)
        starts_sentence = re.search(r"(?:^|[.!?:«—] ?)\w+ $", before(match))
        follows_name = lead.istitle() and language.is_noun(lead) and not starts_sentence
        is_letter = re.search(
            r"(?:\b[A-Z]\.|[0-9]|(?i:vitamin|pla?n|t[iy]p|tai?ll)\w*) ?$", before(match)
        )
        is_sentence = name.istitle() and not language.is_noun(name) and name not in ("Le", "La")
        if not has_name or is_sentence or (len(written) == 2 and (follows_name or is_letter)):
            return match[0]
    ending = "" if has_name or after(match).strip() else full_stop(match)
    return forms[-1 if is_feminine else 0] + " " * after(match)[:1].isalnum() + ending


@rewrites(
    lambda language: (
        rf"(?<![\w.'’])({_spacing_free(language.words.labels)}) ?(?=[0-9]|[IVX]+\b(?!['’]))"
    ),
    needs="[0-9IVX]",
)
def label(match: Match, language: Language) -> str:
    """An abbreviation before a number. After one, as in "5 s. 20 más", it is a unit."""
    is_article = language.code == "it" and word_after(match) == "I"
    if (word_before(match).isdecimal() and match[1] == "s.") or is_article:
        return match[0]
    return f"{_look_up(language.words.labels, match[1])} "


@rewrites(lambda language: rf"(?<![\w.])(?:{_spacing_free(language.abbreviations)})(?!\w)")
def abbreviation(match: Match, language: Language) -> str:
    words = _look_up(language.abbreviations, match[0])
    leads_on = words in ("avenue", "versus") or "mpl" in words or "esempio" in words
    return words if leads_on else words + full_stop(match)


@rewrites(
    r"(?<![\w'’./])([IVX]+|[ivx]+(?=(?:e|ème) siècle))(e|ème|è|er|re|ère|\.?[ºª°])(?![\w'’])",
    needs="[IVX]|siècle",
)
def roman_ordinal(match: Match, language: Language) -> str:
    """XIXe becomes 19e, for the rule of ordinals. "Ver" and the Spanish "Ve" are words."""
    value, ending = roman_value(match[1]), match[2]
    is_french = language.code == "fr" and (value == 1) == ("r" in ending)
    return f"{value}{ending}" if is_french or ending[-1] in "ºª°" else match[0]


@rewrites(
    rf"(?<![\w./])(?<![^l]['’])(?<![^IVX]-){ROMAN}(?![\w'’/]|\.\w|-[^IVX])", needs=r"[IVXLCDM]\b"
)
def roman_numeral(match: Match, language: Language) -> str:
    """Most are also letters or words, so what stands beside them decides."""
    written, value, words = match[0], roman_value(match[0]), language.words
    lead, noun = word_before(match), word_after(match)
    is_small = set(written) <= set("IVX")
    if re.search(rf"\b(?i:{words.numbered})s? {_OTHERS}$", before(match)):
        is_word = not is_small and (len(written) == 1 or written in _NO_NUMERALS)
        return written if is_word else language.cardinal(value)
    if not is_small:
        return language.cardinal(value) if len(written) > 4 else written
    if re.search(rf"\b(?i:{words.century}) {_OTHERS}$", before(match)):
        return _regnal(value, language)
    if re.match(rf"(?:(?:-| \w{{1,3}} )[IVX]+)? (?i:{words.century})(?!\w)", after(match)):
        return written if (written, noun) == ("I", "secoli") else language.ordinal(value)
    if _QUEENS.fullmatch(unaccented(lead)):
        return written if _is_an_initial(match) else _regnal(value, language, "feminine")
    if _RULERS.fullmatch(unaccented(lead)):
        return written if _is_an_initial(match) else _regnal(value, language)
    if not before(match).strip() and after(match).strip() in ("", "."):  # a heading
        return language.cardinal(value)
    if written == "XXX" or (len(written) == 1 and noun != "Guerra") or (lead + noun).isupper():
        return written
    if lead.istitle() and language.is_noun(lead):
        return _regnal(value, language)
    if language.is_noun(noun) and (noun.istitle() or not language.is_noun(lead)):
        return language.ordinal(value, language.gender(noun), noun)  # el XXV Congreso
    return language.cardinal(value)


def _regnal(value: int, language: Language, form: str = "masculine") -> str:
    """The number of a ruler or a century."""
    is_ordinal = value <= language.words.last_regnal_ordinal
    return language.ordinal(value, form) if is_ordinal else language.cardinal(value)


def _is_an_initial(match: Match) -> bool:
    """Whether a surname follows, as in "Juan V. Gómez", and not a new sentence."""
    surname = r"\. [A-Z](?:\w{3,}(?:[.;)]|$)|\w+(?:ez|ini|elli|etti)\b)"
    return len(match[0]) == 1 and bool(re.match(surname, after(match)))
