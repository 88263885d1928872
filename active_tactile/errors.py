"""Failures that users see as one line, never as a traceback."""


class InputError(ValueError):
    """A user's mistake. The message names the cause and the remedy; commands exit with status 2."""


class RunError(RuntimeError):
    """Work that could not be finished, as when a rig falls silent; commands exit with status 1."""
