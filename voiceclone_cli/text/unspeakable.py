"""What users are told about text that a model cannot speak."""

from collections.abc import Collection

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify

_MOST_LISTED = 10


class NothingToSpeakError(InputError):
    def __init__(self) -> None:
        super().__init__("The text has nothing to speak. Give words in a language of the model.")


def warn_of_unknown(characters: Collection[str]) -> None:
    if not characters:
        return
    names = [_name(character) for character in sorted(characters)[:_MOST_LISTED]]
    if len(characters) > _MOST_LISTED:
        names.append(f"and {len(characters) - _MOST_LISTED} more")
    notify("left out", f"Left out characters that the model does not know: {', '.join(names)}.")


def has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _name(character: str) -> str:
    code = f"U+{ord(character):04X}"
    return f"{character} ({code})" if character.isprintable() else code
