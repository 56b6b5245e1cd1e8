"""What the window tells the user, at the foot of the stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..files.errors import InputError

_LEAST_S, _CHARACTERS_PER_S = 2.5, 20


class Notices:
    """The latest message, and the list of what has been saved since the window opened."""

    def __init__(self) -> None:
        self.message, self.is_problem = "", False
        self.saved: list[str] = []
        self._until = 0.0

    @property
    def is_showing(self) -> bool:
        """Whether the message is still too new to have been read."""
        return time.monotonic() < self._until

    def show(self, message: str, *, problem: bool = False) -> None:
        """Shows a message for a few seconds."""
        if problem and message.partition(" ")[0].isalpha():  # A path keeps its case.
            message = message[:1].upper() + message[1:]
        self.message, self.is_problem = message, problem
        self._until = time.monotonic() + _LEAST_S + len(message) / _CHARACTERS_PER_S

    def show_saved(self, *names: str) -> None:
        """Says that something was written, now and again on quitting."""
        self.saved += names
        self.show(f"Saved {', '.join(names)}")

    @contextmanager
    def of_errors(self) -> Iterator[None]:
        """Turns bad input in the block into a message, so that the run goes on."""
        try:
            yield
        except (InputError, OSError) as error:
            self.show(str(error), problem=True)
