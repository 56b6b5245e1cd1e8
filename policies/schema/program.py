"""The `program` key of a `policy.yaml`: a deploy program, and how it is started."""

import re
import shlex
from typing import Literal, NamedTuple

from pydantic import Field, PositiveFloat, field_validator

from ...files.documents import Schema
from ...sim.events import BUTTONS

PRESS_S = 0.2
_GAP_S = 0.1
_MODIFIER_LEAD_S = 0.3
"""In `L2+up`, L2 goes down this much earlier, since some programs smooth it."""
_LONGEST_WAIT_S = 60
_SHELL_WORDS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"}
INTERFACE_NAME = r"^[A-Za-z][\w.-]{0,14}$"


class Press(NamedTuple):
    """Some buttons that are down for a while."""

    start_s: float
    end_s: float
    keys: int
    """One bit for each of `BUTTONS`."""


def keys_of(chord: str) -> list[int]:
    """Returns the bit of each button in text such as `L2+up`. Raises `ValueError`."""
    bits = {name.lower(): 1 << place for place, name in enumerate(BUTTONS)}
    names = [name.strip() for name in chord.split("+")]
    if unknown := [name for name in names if name.lower() not in bits]:
        raise ValueError(
            f"{unknown[0]!r} is neither a wait, such as 2s, nor one of {', '.join(BUTTONS)}"
        )
    return [bits[name.lower()] for name in names]


def presses_of(buttons: str) -> tuple[list[Press], float]:
    """Reads a sequence such as `start,2s,A`. Also returns when its last press or wait takes hold.

    Raises `ValueError`.
    """
    presses, now_s, last_s = [], 0.0, 0.0
    for item in filter(None, map(str.strip, buttons.split(","))):
        if wait := re.fullmatch(r"(\d*\.?\d+) *s", item, re.IGNORECASE):
            if float(wait[1]) > _LONGEST_WAIT_S:
                raise ValueError(f"a wait can last at most {_LONGEST_WAIT_S}s")
            last_s = now_s = now_s + float(wait[1])
            continue
        *modifiers, key = keys_of(item)
        first_s = now_s + _GAP_S
        last_s = first_s + (_MODIFIER_LEAD_S if modifiers else 0)
        now_s = last_s + PRESS_S
        presses += [Press(first_s, now_s, bit) for bit in modifiers] + [Press(last_s, now_s, key)]
    return presses, last_s


def split_command(command: str) -> tuple[dict[str, str], list[str]]:
    """Returns the variables that a command line sets at its start, and the rest as words."""
    words, variables = shlex.split(command), {}
    while words and (setting := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0], re.DOTALL)):
        variables[setting[1]] = setting[2]
        del words[0]
    if not words:
        raise ValueError("names no program")
    if shell := [word for word in words if word in _SHELL_WORDS]:
        raise ValueError(f"no shell reads it, so {shell[0]} has no effect; use sh -c '...'")
    return variables, words


class DeployProgram(Schema):
    """A program that drives a robot through Unitree's SDK 2."""

    command: str
    folder: str = "."
    """Where it runs, from the folder of the `policy.yaml`."""
    buttons: str = ""
    """What starts it. The crane lets go just after the last press."""
    sticks: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1, 1, 1)
    """What it takes a full stick to mean: forward and left in m/s, turning in rad/s."""
    clock: Literal["virtual", "wall"] = "wall"
    messages: Literal["unitree_hg", "unitree_go"] = "unitree_hg"
    mode_machine: int = Field(default=0, ge=0, le=255)
    imu: Literal["base", "chest"] = "base"
    interface: str = Field(default="lo", pattern=INTERFACE_NAME)
    """The name that the namespace's loopback gets."""
    timeout_s: float = Field(default=60, gt=0, le=3600)
    """How long it may take to connect, and then to send its first command."""

    @field_validator("command")
    @classmethod
    def _names_a_program(cls, command: str) -> str:
        split_command(command)
        return command

    @field_validator("buttons")
    @classmethod
    def _are_buttons(cls, buttons: str) -> str:
        presses_of(buttons)
        return buttons
