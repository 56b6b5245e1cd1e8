"""Pressing the remote's buttons: the sequence that starts a program, and those of a person."""

from ..schema.program import Press, presses_of
from .connection import Connection

RELEASE_AFTER_S = 0.1
"""The crane lets go this long after the last button has gone down."""
_PATIENCE_S = 10.0
"""Buttons are timed from the first command. A program that sends none gets them this often."""


class Buttons:
    """Says which buttons are down, at each time of a connection's clock."""

    def __init__(self, sequence: str, connection: Connection) -> None:
        self._sequence, self._last_s = presses_of(sequence)
        self._connection = connection
        self._start_s: float | None = None
        self.presses: list[Press] = []

    @property
    def since_run_key_s(self) -> float:
        """How long ago the sequence's last button went down. It is negative until then."""
        if self._start_s is None or self._connection.first_command_s is None:
            return -1.0
        return round(self._connection.time_s - self._start_s - self._last_s, 9)

    def keys(self) -> int:
        """Returns the buttons that are down now, as bits."""
        now_s, has_sent = self._connection.time_s, self._connection.first_command_s is not None
        if not has_sent and self._start_s is not None and not self.presses:
            self._start_s = None
        if self._start_s is None and (has_sent or now_s % _PATIENCE_S > _PATIENCE_S - 1):
            self._start_s = now_s
            self.presses += [Press(now_s + a, now_s + b, key) for a, b, key in self._sequence]
        self.presses = [press for press in self.presses if now_s < press.end_s - 1e-9]
        return sum({press.keys for press in self.presses if press.start_s - 1e-9 <= now_s})

    def press(self, chord: str) -> None:
        """Presses a button, or several such as `L2+up`, for a moment."""
        now_s = self._connection.time_s
        self.presses += [Press(now_s + a, now_s + b, key) for a, b, key in presses_of(chord)[0]]
