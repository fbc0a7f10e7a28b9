"""The failures that users are told about. A message names the file, the cause and the remedy."""

from voiceclone_cli.base.remedies import Remedy, with_remedies


class VoicecloneError(Exception):
    """A run or a check failed.

    `message` names no option or command. Those are in `remedies`, for each front end to word.
    """

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message, *remedies)
        self.message, self.remedies = message, remedies

    def __str__(self) -> str:
        return with_remedies(self.message, self.remedies)


class InputError(VoicecloneError):
    """A file, an option or a setting cannot be used as given."""


class UnavailableError(VoicecloneError):
    """A model is not installed and may not be downloaded, so the next default can replace it."""


class NonFiniteError(VoicecloneError):
    """A fit has met NaN or infinity."""


class CancelledError(Exception):
    """The work stopped because it was asked to."""
