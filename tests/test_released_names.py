"""A program or script that follows the manual of an earlier release still runs."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

from surefoot.bench import evaluate
from surefoot.sim import Action, Goal, InputError, ReferenceFrame, State, UnavailableError, Waypoint

FLAGS = dict(
    line.split(":") for line in (ROOT / "tests/formats/flags-1.txt").read_text().splitlines()
)
ADAPTERS = """
from surefoot.policies import Adapter
from surefoot.sim import Action, Goal, Instruction, ReferenceFrame, Robot, State

class Follower(Adapter):
    def act(self, state: State, goal: Goal) -> Action:
        robot: Robot = self.robot
        assert isinstance(goal.reference_frame, ReferenceFrame) and goal.instruction is None
        assert len(robot.joint_names) == len(robot.joint_range) == len(robot.stance)
        pose = goal.reference_frame.reference.qpos[goal.reference_frame.frame, 7:]
        return Action(pose, robot.kp, robot.kd, torque_limit=robot.torque_limit)

class Waiter(Adapter):
    def act(self, state: State, goal: Goal) -> Action:
        instruction: Instruction = goal.instruction
        assert instruction.prompt and callable(instruction.look)
        return Action(self.robot.stance, self.robot.kp, self.robot.kd)
"""


@pytest.mark.parametrize("command", FLAGS)
def test_every_released_flag_is_still_offered(cli, command):
    suites = ["tour", "scenarios", "tracking", "manipulation"] if command == "bench" else [""]
    helps = [cli(*f"{command} {suite} --help".split()).out for suite in suites]
    # A third spelling of -o, which no page showed.
    hidden = {"--out"} if "-o" in FLAGS[command].split() else set()
    assert set(FLAGS[command].split()) - hidden <= set(re.findall(r"-[\w-]+", " ".join(helps)))


def test_the_released_classes_take_their_released_arguments():
    frame, zeros = ReferenceFrame(reference=None, frame=3), np.zeros(3)
    goal = Goal(zeros, (1, 0, 0), Waypoint(3, 4, 0, True), None, frame, None)
    assert (goal.reference_frame, goal.waypoint.distance_m) == (frame, 5)
    assert State(zeros, zeros, np.array([1, 0, 0, 0]), zeros, zeros, zeros).gravity == (0, 0, -1)
    assert Action(zeros, zeros, zeros, None, None, (1, 0, 0)).velocity == (1, 0, 0)
    assert issubclass(UnavailableError, InputError)


@pytest.mark.slow
def test_released_adapters_run_through_evaluate():
    Path("old.py").write_text(ADAPTERS)
    stand = ROOT / "tests/formats/tracking-results-1/inputs/3262f69456da5989/stand.npz"
    tracked = evaluate("tracking", "old.py:Follower", out="a", motions=f"mine={stand}", jobs=1)
    waited = evaluate(
        "manipulation", "old.py:Waiter", out="b", tests=["reach"], repeats=1, max_steps=45
    )
    assert tracked["policies"][0]["outcomes"].keys() <= {"complete", "fell"}
    assert waited["policies"][0]["outcomes"] == {"failed": 1}
    with pytest.raises(InputError, match="unknown"):
        evaluate("tour", "holosoma", out="c", sedes="0")
