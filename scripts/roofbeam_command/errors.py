"""Errors that end a command with one message."""


class CommandError(Exception):
    """The work failed."""

    status = 1


class InputError(CommandError):
    """The user's arguments or files are at fault."""

    status = 2
