"""The failures that users are told about. A message names the file, the cause and the remedy."""


class VoicecloneError(Exception):
    """A run or a check failed."""


class InputError(VoicecloneError):
    """A file, flag or setting cannot be used as given."""


class UnavailableError(VoicecloneError):
    """A model is not installed and cannot be had, so the next default may stand in for it."""


class NonFiniteError(VoicecloneError):
    """A fit has met NaN or infinity."""
