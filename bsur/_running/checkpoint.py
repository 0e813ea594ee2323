"""The file from which a run that was killed goes on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bsur._arguments import wrong_type
from bsur._atomic import replacing
from bsur._native import core
from bsur._wording import warn

_REFUSAL = "cannot resume from the checkpoint"


class Checkpoint:
    def __init__(self, path: object) -> None:
        if not isinstance(path, str | os.PathLike):
            raise wrong_type("checkpoint", "a path", path)
        self._path = Path(path)
        self._written = False

    def read(self) -> bytes:
        """Empty if there is nothing to resume."""
        return self._path.read_bytes() if self._path.exists() else b""

    def seed(self) -> int | None:
        state = self.read()
        with self.naming():
            return core.checkpoint_seed(state) if state else None

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Adds the file and the remedy to the core's refusal, since the core sees only bytes."""
        try:
            yield
        except ValueError as error:
            if not str(error).startswith(_REFUSAL):
                raise
            raise ValueError(
                f"{_REFUSAL} {self._path}{str(error).removeprefix(_REFUSAL)}. To start afresh, "
                "name another checkpoint, or delete this file if you do not need it."
            ) from None

    def write(self, state: memoryview) -> None:
        """Only a first failure ends the run: later ones would lose more than they save."""
        try:
            with replacing(self._path) as file:
                file.write(state)
        except OSError as error:
            if not self._written:
                raise
            warn(f"The checkpoint {self._path} is not up to date: {error}", RuntimeWarning)
        self._written = True
