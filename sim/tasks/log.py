"""What a recording that was made from a real robot's log has in place of a task."""

from typing import Literal

from ...files.errors import InputError
from .task import Plan


class LogPlan(Plan):
    """No policy ran in the simulation, so it can be watched, and never started."""

    kind: Literal["log"] = "log"
    hangs: bool = False
    is_position_estimated: bool = False
    is_replay: bool = False
    """The rows are those of the simulation that `logs compare` held against the log."""

    @property
    def prompt(self) -> str:
        if self.is_replay:
            return ""
        if self.hangs:
            return "a log of a robot held in the air"
        return "a robot's log" + (
            "; its position is an estimate" if self.is_position_estimated else ""
        )

    def require_simulation(self) -> None:
        raise InputError(
            "this recording is of a robot's log and has no policy to run; "
            "`surefoot logs compare` replays its targets"
        )
