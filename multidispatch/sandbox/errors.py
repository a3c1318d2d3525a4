"""The one error that the sandbox shows to its user."""


class SandboxError(Exception):
    """Its message names the cause and the fix, so it needs no traceback."""
