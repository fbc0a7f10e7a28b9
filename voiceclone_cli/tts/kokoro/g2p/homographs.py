"""A word's part of speech, guessed from its neighbours.

That is enough to tell "to record" from "the record", and spares a statistical tagger. The names of
the roles are the dictionary's: Penn Treebank tags, or their families.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_DETERMINERS = _words(
    "the a an my your his her its our their no every each any some another whose this these those"
    " such many much several few both one two three"
)
_PREPOSITIONS = _words(
    "of in on at by for with from about into over under without through after before between"
    " against during like upon near across towards toward"
)
_SUBJECTS = _words("i you we they he she it who")
_OBJECTS = _words("me him her us them it you yourself myself itself himself herself themselves")
_MODALS = _words(
    "to will would shall should can could may might must do does did don't doesn't didn't won't"
    " wouldn't can't cannot couldn't shouldn't mustn't let's please i'll you'll we'll they'll"
    " he'll she'll i'd you'd we'd they'd he'd she'd"
)
_HAVE = _words("have has had having i've you've we've they've haven't hasn't hadn't")
_BE = _words(
    "am is are was were be been being isn't aren't wasn't weren't it's that's i'm he's she's"
)
_LINKING = _BE | _words(
    "very so too quite as more most how seem seems seemed feel felt stay get got go goes went"
)
_ADVERBS = _words(
    "not never always also just often already still even ever only then now all first sometimes"
)
_CONJUNCTIONS = _words("and or but if when while because so than as then")
_FINITE = (_BE | _HAVE | _MODALS) - {"to", "please"}
_AFTER_A_NOUN = _PREPOSITIONS | _CONJUNCTIONS | _FINITE | {""}
_AFTER_A_LETTER = _AFTER_A_NOUN | _words("to plus minus times equals squared cubed x b")
_PLURALS = re.compile(r"people|children|men|women|[a-z]{2,}[^\Wsiu']s")

_PAST = _words("yesterday ago last once earlier already was were had did said then when")
_HABIT = _words("every usually often always daily nowadays sometimes")
_OF_A_READ = _words("good great quick easy long short fun light interesting go come kindly")
_BARE_INFINITIVE = _MODALS | _words("let make made help helped hear heard watch watched and")
_OF_LEAD = _words(
    "pipe pipes paint poisoning pencil pencils weight weights bullet bullets shot balloon acid"
    " oxide ore levels exposure solder crystal lining shield shielding sheet roof mine"
    " contamination dust free battery batteries vest apron"
)
_WITH_LEAD = _words(
    "metal metals zinc copper tin iron mercury arsenic cadmium gold silver molten toxic heavy"
    " contains contain contained pencil poisonous melted"
)


@dataclass(frozen=True)
class Context:
    """A sentence's words and marks, and the place of one."""

    tokens: Sequence[str]
    index: int

    def __getitem__(self, offset: int) -> str:
        """The word at `offset`, in lower case. It is "" for punctuation, or beyond the ends."""
        at = self.index + offset
        return (
            self.tokens[at].lower()
            if 0 <= at < len(self.tokens) and self.tokens[at][0].isalpha()
            else ""
        )

    @property
    def lead(self) -> str:
        """The word before, passing over adverbs."""
        offset = -1
        while self[offset] in _ADVERBS or (
            self[offset].endswith("ly") and self[offset - 1] not in _DETERMINERS
        ):
            offset -= 1
        return self[offset]

    @property
    def is_shouted(self) -> bool:
        around = self.tokens[max(self.index - 2, 0) : self.index + 3]
        words = [token for token in around if token[0].isalpha()]
        return sum(word.isupper() for word in words) >= max(min(len(words), 3), 2)

    def near(self, words: frozenset[str], reach: int) -> bool:
        """Whether one of `words` is within `reach` tokens, in the same sentence."""
        before = reversed(self.tokens[max(self.index - reach, 0) : self.index])
        after = self.tokens[self.index : self.index + reach + 1]
        sides = (takewhile(lambda token: token not in ".!?", side) for side in (before, after))
        return any(token.lower() in words for side in sides for token in side)


def roles(context: Context) -> tuple[str, ...]:
    """The word's likely parts of speech, the most exact first."""
    match context[0]:
        case "read" | "reread" | "proofread":
            return ("VBD",) if _is_past(context) else ()
        case "wound":
            is_verb = context[1] in _words("up down around round through") or _is_verb(context)
            is_past = context.lead not in _MODALS | _DETERMINERS and (
                is_verb or context.lead in _BE | _HAVE
            )
            return ("VBD",) if is_past else ()
        case "lead":
            return ("METAL",) if _is_metal(context) else ()
        case "used":
            is_passive = (
                context.lead in _BE
                and not context[2].endswith("ing")
                and context[2] not in _DETERMINERS | _OBJECTS
            )
            return ("VBD",) if context[1] == "to" and not is_passive and context[-1] else ()
        case "that":
            return ("DT",) if _is_demonstrative(context) else ()
        case "that's":
            return ("DT",) if context[-1] in _CONJUNCTIONS | {""} else ()
        case "bass":
            return (
                ()
                if context.near(_words("fish fishing caught sea lake striped river"), 6)
                else ("ADJ",)
            )
        case "minute":
            is_tiny = context[1] in _words(
                "detail details amount amounts particles traces quantities differences"
            )
            return ("ADJ",) if is_tiny or context[-1] in _words("very so most") else ()
        case "consist" | "consists":
            return ("VERB",)
        case "learned":
            return ("ADJ",) if context[-1] in _words("a the very most") else ()
        case "close" if not _is_verb(context):
            return ("NOUN",) if context[-1] in _DETERMINERS and context[1] in ("", "of") else ()
        case "bow" if context[-1] == "a" and context[-2] in _words("take takes took taking"):
            return ("VERB",)
        case "tear" | "tears" if context[1] in _words("in apart off up open") and context[
            2
        ] not in _words("her his my their your"):
            return ("VERB",)
    if _is_verb(context):
        return ("VERB",)
    if context.lead in _LINKING or context[-1] in _LINKING:
        return (
            ("ADJ", "VERB")
            if context[0].endswith(("ed", "ing"))
            else ("ADJ",) + ("NOUN",) * (context[0] != "content")
        )
    return ("NOUN", "ADJ") if context[1] in _PREPOSITIONS | _FINITE | {""} else ("ADJ", "NOUN")


def is_particle(context: Context) -> bool:
    """Whether "in" or "by" belongs to the verb before it, and has no noun of its own."""
    return context[1] in _PREPOSITIONS | _CONJUNCTIONS | {"", "to"}


def is_letter(context: Context) -> bool:
    """Whether a capital A is the letter, as in "plan A", and not the article."""
    return context[1] in _AFTER_A_LETTER or (
        bool(context[-1])
        and not context.is_shouted
        and not context.tokens[context.index + 1].istitle()
    )


def _is_verb(context: Context) -> bool:
    word, lead, following = context[0], context.lead, context[1]
    has_object = following in _DETERMINERS | _OBJECTS
    if lead in _MODALS or lead in _SUBJECTS - {"it", "you"}:
        return True
    if lead in ("it", "you", "which", "that", "this"):
        is_determiner = lead in ("that", "this", "which") and not word.endswith("s")
        return has_object or not (is_determiner or (lead == "it" and not word.endswith("s")))
    if lead in _DETERMINERS | _PREPOSITIONS | _LINKING or lead.endswith("'s"):
        return False
    if word.endswith(("ed", "ing")) or has_object:
        return True
    if following in _FINITE or following == "of":
        return False
    if word in ("live", "lives", "dove"):
        has_subject = (
            _PLURALS.fullmatch(lead)
            if word == "live"
            else lead and not lead.endswith(("ed", "ing"))
        )
        return bool(
            has_subject and following in _PREPOSITIONS | _words("here there alone together")
        )
    if not lead or lead in ("and", "or"):
        return word in ("use", "close", "refuse", "excuse") and following not in ("", "to", "by")
    return bool(_PLURALS.fullmatch(lead) and following and not word.endswith("s"))


def _is_past(context: Context) -> bool:
    lead = context.lead
    if lead in _HAVE | _BE | {"well", "widely"}:
        return True
    if lead in _MODALS | _DETERMINERS or not lead:
        return False
    if lead in _SUBJECTS and context[-2] in _MODALS | _HAVE:  # a question
        return context[-2] in _HAVE
    if lead in ("he", "she", "it"):  # the present would be "reads"
        return True
    if _follows_one_reader(context):
        return True
    if context.near(_HABIT, 5):
        return False
    is_story = any(context[offset].endswith("ed") for offset in range(-6, 7))
    return (
        context.near(_PAST, 8)
        or is_story
        or (lead == "i" and context[1] in _DETERMINERS | _OBJECTS | {"that", "about"})
    )


def _follows_one_reader(context: Context) -> bool:
    """Whether "read" has a singular subject: "Tom read it", but not "let Tom read"."""
    subject, has_determiner = context[-1], context[-2] in _DETERMINERS
    if not subject or subject in _SUBJECTS | _CONJUNCTIONS | _OF_A_READ | _ADVERBS:
        return False
    if _PLURALS.fullmatch(subject) or context[-3 if has_determiner else -2] in _BARE_INFINITIVE:
        return False
    return has_determiner or context.tokens[context.index - 1].istitle()


def _is_metal(context: Context) -> bool:
    if context[1] in _OF_LEAD or (context[-1] in ("of", "from") and context[1] in _AFTER_A_NOUN):
        return True
    if context[-1] in _BE and not context[1]:
        return True
    is_other = context.lead in _MODALS | _SUBJECTS | _DETERMINERS or context[1] == "to"
    return not is_other and context.near(_WITH_LEAD, 5)


def _is_demonstrative(context: Context) -> bool:
    """Whether "that" points, as in "that house" and "I like that", but not "I said that he"."""
    lead, following = context[-1], context[1]
    if not following:
        return True
    if following in _SUBJECTS | _DETERMINERS | {"there", "if", "when"}:
        return lead in _PREPOSITIONS
    opens_clause = not lead and context.tokens[max(context.index - 1, 0)] != ","
    return opens_clause or lead in _PREPOSITIONS | _words("and but or to all do did than as")
