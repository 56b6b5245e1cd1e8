"""The scripted expert. It reads the true poses, and decides afresh on every tick."""

import math

import numpy as np

from ..files.errors import InputError
from ..policies.adapter import Adapter
from ..sim.control import Action, Goal, Snapshot, State
from ..sim.props import TABLE_TOP_M
from ..sim.robots import Robot
from ..sim.rotations import heading_of, wrap_angle
from .checkers import GRIP
from .hand import DELTA_M, DELTA_RAD, DELTA_SIZE, Hand
from .scenes import ExpertMove
from .task import Manipulation, task_of

_OPEN, _CLOSE = -1.0, 1.0
_GAIN = 1.3  # The servos cover about half of a delta in one tick.
_HOVER_M = 0.09
_NOISE_WEIGHTS = np.array([1, 1, 0.5, 1, 0])


def _delta_towards(offset_m: np.ndarray, turn_rad: float, grip: float) -> np.ndarray:
    x, y, z = (_GAIN / DELTA_M * offset_m).tolist()
    fastest = max(abs(x), abs(y), 1)
    return np.clip([x / fastest, y / fastest, z, _GAIN * turn_rad / DELTA_RAD, grip], -1, 1)


def _approach_from_above(offset_m: np.ndarray, turn_rad: float, lift_m: float) -> np.ndarray:
    """Returns the offset to move by, so as to rise, move across and descend on a goal."""
    x, y, z = offset_m.tolist()
    miss_m = math.hypot(x, y) + 0.06 * abs(turn_rad)
    rise_m = z + lift_m * min(max(miss_m - 0.012, 0) / 0.035, 1)
    sideways = min(max(1 - (rise_m - 0.025) / 0.03, 0), 1)
    return np.array([sideways * x, sideways * y, rise_m])


class Expert(Adapter):
    """A scripted policy that carries out a task's `expert` moves."""

    def __init__(self, robot: Robot) -> None:
        super().__init__(robot)
        self._hand = Hand(robot)

    def reset(self) -> None:
        self.intended_delta = np.array([0, 0, 0, 0, _OPEN])
        """Its last delta, before any noise was added."""

    def snapshot(self) -> Snapshot:
        """Returns its last delta, under the key that recordings have."""
        return {"nudge": self.intended_delta}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        self.intended_delta = snapshot["nudge"]

    def act(self, state: State, goal: Goal) -> Action:
        task = task_of(goal)
        if not task.plan.scenery.expert:
            raise InputError(f"the task {task.plan.scenery.name} gives the expert no moves")
        self.intended_delta = self._decide(task, state)
        generator = np.random.default_rng([task.plan.seed, task.progress["steps"]])
        noise = task.plan.tremor * _NOISE_WEIGHTS * generator.standard_normal(DELTA_SIZE)
        return self._hand.delta_action(state.joint_pos, self.intended_delta + noise)

    def _decide(self, task: Manipulation, state: State) -> np.ndarray:
        poses, moves = task.poses(), task.plan.scenery.expert
        hand_m, hand_yaw = poses[GRIP][:3], heading_of(poses[GRIP][3:])
        gripping, openness = self.intended_delta[4] > 0, self._hand.openness(state.joint_pos)
        if not gripping and openness < 0.9:
            return _delta_towards(np.zeros(3), 0, _OPEN)
        fingers_rest = abs(state.joint_vel[self.robot.fingers]).max() < 0.02

        for move in moves:
            to_goal_m, turn_rad = _remaining_motion(task, poses, move)
            if move.take == GRIP:
                if move is moves[-1] or np.linalg.norm(to_goal_m) > 0.01:
                    return _delta_towards(to_goal_m, turn_rad, _OPEN)
                continue
            item, pose = task.plan.scenery.objects[move.take], poses[move.take]
            grasp_m = pose[:3] + (0, 0, item.grip_above_m * task.layout.sizes[move.take])
            to_grasp_m, miss_m = grasp_m - hand_m, math.hypot(*to_goal_m[:2])
            if gripping and np.linalg.norm(to_grasp_m) < 0.035 and openness > 0.1:
                if not fingers_rest:
                    return _delta_towards(np.zeros(3), 0, _CLOSE)
                if move.keep_hold:
                    return _delta_towards(to_goal_m, turn_rad, _CLOSE)
                arrived = miss_m < 0.01 and to_goal_m[2] > -0.006 and abs(turn_rad) < 0.08
                way_m = _approach_from_above(to_goal_m, turn_rad, move.lift_m)
                return _delta_towards(way_m, turn_rad, _OPEN if arrived else _CLOSE)
            if miss_m < move.within_m and abs(to_goal_m[2]) < 0.02 and abs(turn_rad) < 0.18:
                continue
            # A gripper is the same after half a turn.
            grasp_yaw = 0 if item.is_round else math.remainder(heading_of(pose[3:]), math.pi)
            twist_rad = grasp_yaw - hand_yaw
            there = np.linalg.norm(to_grasp_m) < 0.01 and abs(twist_rad) < 0.12 and not gripping
            way_m = _approach_from_above(to_grasp_m, twist_rad, _HOVER_M)
            return _delta_towards(way_m, twist_rad, _CLOSE if there else _OPEN)
        clear_m = poses[moves[-1].take][2] + 1.3 * _HOVER_M - hand_m[2]
        return _delta_towards(np.array([0, 0, clear_m]), 0, _OPEN)


def _remaining_motion(
    task: Manipulation, poses: dict[str, np.ndarray], move: ExpertMove
) -> tuple[np.ndarray, float]:
    """Returns how far the object still has to move, and to turn."""
    now, at_start = poses[move.take], task.at_start[move.take]
    goal_m = (poses[move.to] if move.to else at_start)[:3] + (*move.offset_m, 0)
    goal_rad = heading_of(at_start[3:]) + math.radians(move.turn_deg)
    turn_rad = wrap_angle(goal_rad - heading_of(now[3:]))
    if move.take == GRIP:
        return goal_m + (0, 0, move.above_m) - now[:3], turn_rad
    item = task.plan.scenery.objects[move.take]
    goal_m[2] = TABLE_TOP_M + move.above_m + task.layout.sizes[move.take] * item.height_m / 2
    return goal_m - now[:3], turn_rad if move.turn_deg else 0
