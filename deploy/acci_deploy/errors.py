"""The error that commands show without a traceback."""


class UserError(ValueError):
    """A fault in the user's files, arguments or machine. The message says what is wrong and what to do."""
