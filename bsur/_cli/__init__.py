"""The command line: runs a command, and turns a user's errors into a message and an exit code."""

import os
import re
import sys
import warnings
from collections.abc import Sequence
from io import TextIOWrapper

from bsur._cli.parser import build_parser
from bsur._cli.status import Status, note
from bsur._findings.diagnostics import ConvergenceWarning
from bsur._tables.ids import ids_settled

# Advice that the library words for Python.
_ADVICE = {
    "Set align to 'inner'": "Pass --align inner",
    "set missing_predictors to 'mean'": "pass --missing-predictors mean",
    "load it with bsur.load(path, trusted=True)": "pass --trusted",
}
_KEYWORD = re.compile(r"(?<![\w'/])(max_time|max_size|memory_limit)(?![\w'/])")  # Not in a name.


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):  # Names may be in a script that its encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), ids_settled():
            warnings.simplefilter("ignore", ConvergenceWarning)  # The commands word their own.
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            status: Status = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader of the summary left; keep the flush at exit quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Status.DONE
    except (ValueError, TypeError) as error:
        _say("error", error)
        return Status.BAD_INPUT
    except (OSError, MemoryError, ImportError, RuntimeError) as error:
        _say("error", str(error) or "out of memory")
        return Status.FAILED
    except KeyboardInterrupt:
        note("interrupted")
        return Status.INTERRUPTED
    return status


def _say(kind: str, problem: object) -> None:
    message = _KEYWORD.sub(lambda word: f"--{word[0].replace('_', '-')}", str(problem))
    for python, option in _ADVICE.items():
        message = message.replace(python, option)
    note(f"{kind}: {message}")
