"""A fix: one change to a policy file."""

from typing import Any, NamedTuple

Document = dict[str, Any]
"""A policy file as plain data, without its default values."""

VERY_RARE, RARE, USUAL, EVIDENT = 1, 4, 12, 40
"""How likely a fix is to be the right one. An evident one removes something that is plainly odd."""


class Fix(NamedTuple):
    """One change, and the policy file that it gives."""

    setting: str
    """What it changes. Two fixes of one setting are never combined."""
    change: str
    """An instruction, such as "set action.scale to 0.25"."""
    document: Document
    likelihood: int = USUAL
