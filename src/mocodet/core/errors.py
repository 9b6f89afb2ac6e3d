"""The one error that users are meant to read."""


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line that names it and the cause."""
