"""Failures that the user can fix. `main` prints them as one message, without a traceback."""


class CommandError(Exception):
    exit_code = 1


class UsageError(CommandError):
    exit_code = 2
