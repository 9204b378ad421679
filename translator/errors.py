"""Failures that a user can mend. Each message gives the cause and the next step."""


class TranslatorError(Exception):
    """Bad data or a bad model: exit code 1."""


class TranslatorWarning(UserWarning):
    """A reason to doubt a result."""


class UsageError(TranslatorError):
    """An argument that is out of range or can't go with another: exit code 2."""
