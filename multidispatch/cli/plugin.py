"""The two programs that kubectl looks for on the PATH."""

import os
import shlex
import sys

from multidispatch.cli.main import main as run


def main() -> None:
    """`kubectl-multidispatch`."""
    run("kubectl multidispatch")


def complete() -> None:
    """`kubectl_complete-multidispatch`. Given the words so far, it prints candidates, as for bash."""
    words = ["multidispatch", *(sys.argv[1:] or [""])]
    os.environ.update(
        _MULTIDISPATCH_COMPLETE="complete_bash", COMP_WORDS=shlex.join(words), COMP_CWORD=str(len(words) - 1)
    )
    run()
