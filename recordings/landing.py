"""The seconds after a fall that ended a run. They are only shown, and never stored or scored."""

import copy
import math

from ..files.errors import InputError
from ..sim.control import Goal, PolicyInfo
from ..sim.episode import Episode, PolicyLoader
from ..sim.tasks.task import Task
from .recorder import resume
from .recording import Recording

LANDING_S = 2.0


class _AfterTheEnd(Task):
    """Keeps asking for what a task last asked for, and judges nothing."""

    def __init__(self, episode: Episode) -> None:
        super().__init__(episode.world)
        self._goal, self.target = episode.task.goal(episode.policy.info), episode.task.target

    @property
    def is_down(self) -> bool:
        return True

    def goal(self, policy_info: PolicyInfo) -> Goal:
        return copy.copy(self._goal)


def ends_in_mid_fall(recording: Recording) -> bool:
    """Whether a run ended in a fall before the robot had come to lie."""
    if not (recording.ending and recording.ending.outcome == "fell"):
        return False
    return not recording.ticks["down"][recording.index_at(recording.end_s - LANDING_S) :].all()


def with_landing(recording: Recording, load_policy: PolicyLoader) -> Recording:
    """Returns a copy that goes on for two seconds, with the policy acting and no further push."""
    recorder = resume(recording, recording.end_s, load_policy)
    if recorder.differs:
        raise InputError("it runs differently when it is simulated again")
    episode = recorder.episode
    episode.task, episode.ending = _AfterTheEnd(episode), None
    episode.world.stop_below_m = -math.inf  # Or each tick would end after one step.
    for push in episode.world.pushes.pending:
        episode.world.pushes.scale(push.id, 0)
    landed = recorder.run(recording.end_s + LANDING_S)
    landed.ending = recording.ending
    return landed
