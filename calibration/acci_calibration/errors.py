"""The error that this package raises for bad input."""


class CalibrationError(ValueError):
    """A fault in the user's files or arguments. The message says what is wrong and what to do."""
