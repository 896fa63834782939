"""The one exception whose text is meant for the person who supplied the input."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""
