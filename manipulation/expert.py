"""The scripted expert. It reads the true poses, and decides afresh on every tick."""

import math

import numpy as np

from ..files.errors import InputError
from ..policies.adapter import Adapter
from ..sim.control import Action, Goal, State, heading_of, wrap_angle
from ..sim.props import TABLE_TOP_M
from ..sim.robots import Robot
from .checkers import GRIP
from .hand import NUDGE_M, NUDGE_RAD, NUDGE_SIZE, Hand
from .scenes import Move
from .task import Manipulation, task_of

_OPEN, _SHUT = -1.0, 1.0
_GAIN = 1.3  # The servos cover about half of a nudge in one tick.
_HOVER_M = 0.09
_TREMOR_SHARES = np.array([1, 1, 0.5, 1, 0])


def _nudge(offset_m: np.ndarray, turn_rad: float, grip: float) -> np.ndarray:
    x, y, z = (_GAIN / NUDGE_M * offset_m).tolist()
    fastest = max(abs(x), abs(y), 1)
    return np.clip([x / fastest, y / fastest, z, _GAIN * turn_rad / NUDGE_RAD, grip], -1, 1)


def _over_the_top(offset_m: np.ndarray, turn_rad: float, lift_m: float) -> np.ndarray:
    """Where to head so as to come straight down on a goal: up first, across, and down a funnel."""
    x, y, z = offset_m.tolist()
    astray_m = math.hypot(x, y) + 0.06 * abs(turn_rad)
    rise_m = z + lift_m * min(max(astray_m - 0.012, 0) / 0.035, 1)
    sideways = min(max(1 - (rise_m - 0.025) / 0.03, 0), 1)
    return np.array([sideways * x, sideways * y, rise_m])


class Expert(Adapter):
    def __init__(self, robot: Robot) -> None:
        super().__init__(robot)
        self._hand = Hand(robot)

    def reset(self) -> None:
        self.nudge = np.array([0, 0, 0, 0, _OPEN])
        """What it last meant to do, before any tremor."""

    def act(self, state: State, goal: Goal) -> Action:
        task = task_of(goal)
        if not task.plan.scenery.expert:
            raise InputError(f"the task {task.plan.scenery.name} gives the expert no moves")
        self.nudge = self._decide(task, state)
        noise = np.random.default_rng([task.plan.seed, task.progress["steps"]])
        shake = task.plan.tremor * _TREMOR_SHARES * noise.standard_normal(NUDGE_SIZE)
        return self._hand.nudged(state.joint_pos, self.nudge + shake)

    def _decide(self, task: Manipulation, state: State) -> np.ndarray:
        poses, moves = task.poses(), task.plan.scenery.expert
        hand_m, hand_yaw = poses[GRIP][:3], heading_of(poses[GRIP][3:])
        gripping, openness = self.nudge[4] > 0, self._hand.openness(state.joint_pos)
        if not gripping and openness < 0.9:
            return _nudge(np.zeros(3), 0, _OPEN)
        fingers_rest = abs(state.joint_vel[self.robot.fingers]).max() < 0.02

        for move in moves:
            to_goal_m, turn_rad = _left_to_do(task, poses, move)
            if move.take == GRIP:
                if move is moves[-1] or np.linalg.norm(to_goal_m) > 0.01:
                    return _nudge(to_goal_m, turn_rad, _OPEN)
                continue
            thing, pose = task.plan.scenery.objects[move.take], poses[move.take]
            grasp_m = pose[:3] + (0, 0, thing.grip_above_m * task.layout.sizes[move.take])
            to_grasp_m, astray_m = grasp_m - hand_m, math.hypot(*to_goal_m[:2])
            if gripping and np.linalg.norm(to_grasp_m) < 0.035 and openness > 0.1:
                if not fingers_rest:
                    return _nudge(np.zeros(3), 0, _SHUT)
                if move.keep_hold:
                    return _nudge(to_goal_m, turn_rad, _SHUT)
                arrived = astray_m < 0.01 and to_goal_m[2] > -0.006 and abs(turn_rad) < 0.08
                way_m = _over_the_top(to_goal_m, turn_rad, move.lift_m)
                return _nudge(way_m, turn_rad, _OPEN if arrived else _SHUT)
            if astray_m < move.within_m and abs(to_goal_m[2]) < 0.02 and abs(turn_rad) < 0.18:
                continue
            # A gripper is the same after half a turn.
            grasp_yaw = 0 if thing.is_round else math.remainder(heading_of(pose[3:]), math.pi)
            twist_rad = grasp_yaw - hand_yaw
            there = np.linalg.norm(to_grasp_m) < 0.01 and abs(twist_rad) < 0.12 and not gripping
            way_m = _over_the_top(to_grasp_m, twist_rad, _HOVER_M)
            return _nudge(way_m, twist_rad, _SHUT if there else _OPEN)
        clear_m = poses[moves[-1].take][2] + 1.3 * _HOVER_M - hand_m[2]
        return _nudge(np.array([0, 0, clear_m]), 0, _OPEN)


def _left_to_do(
    task: Manipulation, poses: dict[str, np.ndarray], move: Move
) -> tuple[np.ndarray, float]:
    """How far the object still has to move, and to turn."""
    now, at_start = poses[move.take], task.at_start[move.take]
    goal_m = (poses[move.to] if move.to else at_start)[:3] + (*move.offset_m, 0)
    turn_rad = wrap_angle(
        heading_of(at_start[3:]) + math.radians(move.turn_deg) - heading_of(now[3:])
    )
    if move.take == GRIP:
        return goal_m + (0, 0, move.above_m) - now[:3], turn_rad
    thing = task.plan.scenery.objects[move.take]
    goal_m[2] = TABLE_TOP_M + move.above_m + task.layout.sizes[move.take] * thing.height_m / 2
    return goal_m - now[:3], turn_rad if move.turn_deg else 0
