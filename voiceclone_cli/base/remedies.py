"""What a user can do about an error or a notice. Each front end words it in its own way."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple


class Remedy(NamedTuple):
    kind: Literal["give", "omit", "run"]
    name: str  # an option, by its keyword in Python; or a whole command, such as "models list"
    value: object  # to give. None leaves the choice to the user.
    purpose: str  # completes "To ...", as "replace it" does


def give(option: str, value: object = None, *, to: str = "") -> Remedy:
    return Remedy("give", option, value, to)


def omit(option: str, *, to: str = "") -> Remedy:
    return Remedy("omit", option, None, to)


def run_command(command: str, *, to: str = "") -> Remedy:
    return Remedy("run", command, None, to)


def as_keyword(option: str, value: object) -> str:
    return f"`{option}`" if value is None else f"`{option}={value!r}`"


# How an option is written. Like a locale, it holds for the whole process: the command line sets it
# to its flags.
spell_option: Callable[[str, object], str] = as_keyword


def with_remedies(text: str, remedies: Iterable[Remedy]) -> str:
    """`text`, followed by a sentence for each remedy."""
    sentences = [text]
    for kind, name, value, purpose in remedies:
        action = {
            "give": f"give {spell_option(name, value)}",
            "omit": f"leave out {spell_option(name, None)}",
            "run": f"run `voiceclone {name}`",
        }[kind]
        sentences.append(
            f"To {purpose}, {action}." if purpose else f"{action[0].upper()}{action[1:]}."
        )
    return " ".join(sentences)
