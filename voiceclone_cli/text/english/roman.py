"""Roman numerals. Most are also letters or words, so what stands beside them decides."""

import re

from voiceclone_cli.text.english import spelling
from voiceclone_cli.text.numerals import ROMAN, roman_value
from voiceclone_cli.text.rule import Match, after, before, rewrites, word_before

_COUNTED = (
    "Chapter|Part|Book|Volume|Act|Scene|Section|Article|Title|Canto|Psalm|Episode|Appendix|Table"
    "|Figure|Plate|Phase|Stage|Type|Class|Grade|Level|Tier|Division|Mark|World War|Super Bowl"
)
_RULERS = (
    "Albert|Alexander|Alfonso|Amenhotep|Benedict|Boniface|Carlos|Catherine|Charles|Christian"
    "|Clement|Constantine|Darius|David|Edward|Elizabeth|Felipe|Ferdinand|Francis|Frederick|George"
    "|Gregory|Gustav|Henry|Innocent|Isabella|Ivan|James|John|Joseph|Julius|Leo|Leopold|Louis|Mary"
    "|Mehmed|Napoleon|Nicholas|Otto|Paul|Peter|Philip|Pius|Ptolemy|Ramesses|Ramses|Richard|Robert"
    "|Urban|Wilhelm|William|Afonso|Casimir|Cleopatra|Conrad|Cyrus|Friedrich|Haakon|Harald|Harold"
    "|Justinian|Ludwig|Margrethe|Maximilian|Murad|Olaf|Pedro|Rudolf|Selim|Sixtus|Stephen|Suleiman"
    "|Thutmose|Victor Emmanuel|Xerxes"
)
_FORENAMES = f"{_RULERS}|Andrew|Arthur|Daniel|Donald|Frank|Martin|Michael|Samuel|Thomas|Walter"
_TITLE = "King|Queen|Pope|Emperor|Empress|Tsar|Czar|Kaiser|Prince|Duke|Sultan|Pharaoh"
_OUTLINE = 20_000  # characters within which an outline's headings are looked for
_DETERMINER = "(?i:the|an?|this|that|which|what|each|every|my|his|her|our|your|their)"

_AFTER_A_COUNTED = re.compile(rf"\b(?i:{_COUNTED})s? (?:[IVXLC]+(?:,| and| to| or) )*$")
_BEFORE_ONE = re.compile(
    rf"(?<!\w)(?:World War|(?:(?P<article>{_DETERMINER}) )?(?:{_COUNTED})s?"
    r"|CHAPTER|PART|BOOK|ACT) $"
)
_NAME_OR_START = re.compile(r"(?:[A-Z]\w* |^|\n)$")  # elsewhere, I is the pronoun
_TITLED = re.compile(rf"\b(?:{_TITLE}) (?:[A-Z]\w+ ){{1,2}}$")
_RULER = re.compile(rf"\b(?:{_RULERS}) $")
_RULER_AS_SUBJECT = re.compile(
    r"(?:^|[.!?]\s+|\b(?i:under|when|while|[0-9]{3,4},?"
    rf"|(?:reign|rule|death|court|army|son|daughter|wife|execution) of) )(?:{_RULERS}) $"
)
_A_RULERS_VERB = re.compile(
    r",| (?!need)(?:\w+ed|was|had|became|came|took|built|won|led|made|lost|fought|fell|sent)\b"
)
_FULL_NAME = re.compile(
    rf"\b(?:{_FORENAMES}|Mister|[A-Z]\.) (?:(?!The )[A-Z][a-z]+ )?(?!The )[A-Z][a-z]+,? $"
)
# What cannot follow the pronoun "I".
_NO_VERB = re.compile(r"['’]s\b|[.;:)]|\s*$|, (?:who|King|Queen)| (?:of|and|in|is|has|we|the)\b")


@rewrites(
    rf"(?<![\w'’.&/-]){ROMAN}(?![\w&/]|['’](?!s\b)|\.\w|(?<!II)-[a-z])", needs=r"[IVXLCDM](?![a-z])"
)
def numeral(match: Match) -> str:
    written, lead = match[0], before(match)
    value = roman_value(written)
    if written in ("L", "C", "D", "M") or (written == "I" and not _NAME_OR_START.search(lead)):
        return written
    if _is_regnal(match):
        return f"the {spelling.ordinal(value).title()}"
    if _numbers_a_heading(match):
        is_number = True
    elif written == "I":
        is_number = _is_one(match)
    elif _AFTER_A_COUNTED.search(lead):
        is_number = written not in ("CD", "DC", "MD", "CV", "CLI", "MIX", "DIV")
    else:
        is_number = _stands_for_a_number(match)
    return spelling.cardinal(value) if is_number else written


@rewrites(r"\b((?:Act|Scene|Chapter|Part|Book|Volume|page) )([ivx]{2,})\b|\bWW(II?|[12])\b")
def disguised_numeral(match: Match) -> str:
    return f"World War {match[3]}" if match[3] else match[1] + match[2].upper()


@rewrites(
    r"(?<![\w'’./-])(?:x{0,2}(?:i[vx]|v?iii?|vii)|x{1,2}vi?|xxi)(?![\w'’/-]|\.\w)",
    needs=r"[ivx][ivx]\b",
)
def lower_case_numeral(match: Match) -> str:
    """The number of a clause or a page. vi, xi, xx and "an iv" are more often something else."""
    return match[0] if word_before(match) == "an" else spelling.cardinal(roman_value(match[0]))


def _numbers_a_heading(match: Match) -> bool:
    """The I of "I. Aims" is told from an initial by a "II." that begins another paragraph."""
    at = match.start()
    opens = re.search(r"(?:^|\n)$", before(match)) and after(match).startswith(". ")
    return bool(opens) and match.string.find("\nII. ", max(at - _OUTLINE, 0), at + _OUTLINE) >= 0


def _is_one(match: Match) -> bool:
    """Whether I is a numeral, as in "Part I" but not "The Book I Read" or "I told Mark I would"."""
    if not (counted := _BEFORE_ONE.search(before(match))):
        return False
    is_doubtful = counted["article"] or counted[0] == "Mark "
    return not is_doubtful or bool(_NO_VERB.match(after(match)))


def _is_regnal(match: Match) -> bool:
    lead = before(match)
    if not set(match[0]) <= set("IVX") or (re.match(r"\. [A-Z]", after(match)) and match[0] == "X"):
        return False
    if _TITLED.search(lead):
        return match[0] != "I" or not re.search(r"\b(?:told|tell|promised|assured) ", lead)
    if match[0] == "I":
        is_subject = _RULER_AS_SUBJECT.search(lead) and _A_RULERS_VERB.match(after(match))
        return bool(is_subject or (_RULER.search(lead) and _NO_VERB.match(after(match))))
    return bool(_RULER.search(lead) or (len(match[0]) > 1 and _FULL_NAME.search(lead)))


def _stands_for_a_number(match: Match) -> bool:
    """Whether a numeral is alone on its line, follows a name ("Rocky IV") or is very long."""
    written, name = match[0], word_before(match)
    if re.search(r"(?:^|\n)\s*$", before(match)) and re.match(r"\.?[^\S\n]*(?:\n|$)", after(match)):
        return set(written) <= set("IVX")
    if len(written) == 1 or not set(written) <= set("IVX"):
        return len(written) > 4
    is_sequel = name.istitle() and not re.fullmatch(_DETERMINER, name)
    return is_sequel or written not in ("IV", "VI", "XI", "XX", "XXX")
