"""A fix: one change to a policy file."""

from collections.abc import Collection
from typing import Any, NamedTuple

Document = dict[str, Any]
"""A policy file as plain data, without its default values."""

VERY_RARE, RARE, USUAL, EVIDENT = 1, 4, 12, 40
"""How likely a fix is to be the right one. An evident one removes something that is plainly odd."""

_KEYS = {
    **{key: (key,) for key in ("joints", "default_pose", "period_s", "action.scale")},
    **dict.fromkeys(("gains", "servo gains"), ("kp", "kd")),
    "rigid": ("rigid", "hold", "kp"),
    "history": ("history", "observation.history"),
    "observation order": ("observation.order",),
    "command.sign": ("observation.scale",),
}


class Fix(NamedTuple):
    """One change, and the policy file that it gives."""

    setting: str
    """What it changes. Two fixes of one setting are never combined."""
    change: str
    """An instruction, such as "set action.scale to 0.25"."""
    document: Document
    likelihood: int = USUAL
    defies_no_file: bool = False
    """The policy's files leave this out, or the model's file states the new value."""

    @property
    def keys(self) -> tuple[str, ...]:
        """What it changes of a `policy.yaml`: one of these must be a guess."""
        if self.setting in _KEYS:
            return _KEYS[self.setting]
        return ("observation.scale" if self.setting.endswith(".scale") else "observation.meaning",)

    def is_open(self, guesses: Collection[str]) -> bool:
        """Whether it changes only a guess, or what the robot's model contradicts."""
        is_guessed = any({"all", key, key.partition(".")[0]} & {*guesses} for key in self.keys)
        return is_guessed or self.defies_no_file or self.likelihood == EVIDENT
