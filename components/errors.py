"""Failures that a user can act on. The command line prints them without a traceback."""


class UnhazeError(Exception):
    """Work failed. The message names the cause and, where there is one, the fix."""

    exit_code = 1


class UsageError(UnhazeError):
    """The arguments, a recipe or the settings are wrong."""

    exit_code = 2
