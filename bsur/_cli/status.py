"""What a command tells its caller beside its results: notes and an exit code."""

import sys
from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


def note(message: str) -> None:
    print(f"bsur: {message}", file=sys.stderr)
