"""The 90 s tour of rhoyn/teleop-walking-bench: the arms wander, and effort is measured."""

from typing import Any, ClassVar, Literal

import mujoco
import numpy as np

from ...files.errors import InputError
from ..control import Goal, PolicyInfo
from ..pushes import Push
from ..random_numbers import Mt19937
from ..robots import Robot
from ..rotations import heading_of
from ..world import World
from .task import Ending
from .tour import CRANE_S, LEG_S, PUNCH_S, LegsPlan, WaypointTask, draw_targets

LEGS = 18
ARM_MOVE_S = 0.5
JOINT_GROUPS = {
    "legs_upper": ("hip", "knee"),
    "legs_lower": ("ankle",),
    "waist": ("waist",),
    "arms_upper": ("shoulder", "elbow"),
    "arms_lower": ("wrist",),
}

_TARGET_STREAM, _PUNCH_STREAM, _ARM_STREAM = 2, 3, 4
_LEFT_ARM, _RIGHT_ARM = slice(15, 22), slice(22, 29)
_MIRROR = np.array([1, -1, -1, 1, -1, 1, -1])
# The corners of the box round the left hand, in its wrist's frame, and the region of the torso's
# frame that they must stay in: ahead of where they hang at the stance, and below the head.
_HAND_CORNERS_M = np.array(
    [(x, y, z) for x in (0, 0.1318) for y in (-0.0479, 0.0187) for z in (-0.0430, 0.0635)]
)
_HAND_MIN_X_M, _HAND_MAX_Z_M = 0.0701, 0.2708


class Tour90Plan(LegsPlan):
    """The 90 s tour of a seed."""

    first_leg_s: ClassVar[float] = CRANE_S
    kind: Literal["tour90"] = "tour90"

    def start(self, world: World, policy_info: PolicyInfo) -> "Tour90":
        return Tour90(world, self)


def require_g1(robot: Robot) -> None:
    """Refuses any robot but a G1 with all its joints."""
    if robot.source.family != "g1" or len(robot.joint_names) != _RIGHT_ARM.stop:
        raise InputError(
            f"tour90 moves the arms of a 29-joint G1, so it cannot run on {robot.name}"
        )


def draw_punches(seed: int, robot: Robot, first_leg: int = 0) -> list[Push]:
    """Draws a seed's punches, whose directions turn with a body."""
    generator, model = Mt19937(seed, _PUNCH_STREAM), robot.model
    punches = []
    for leg in range(LEGS):
        body = model.jnt_bodyid[1 + generator.below(len(robot.joint_names))]
        frame = body if generator.below(2) else model.body_parentid[body]
        direction = generator.direction()
        force_n = 500 * (1 / 3 + 2 / 3 * min(leg / 12, 1)) * generator.uniform(0.5, 1)
        if leg >= first_leg:
            punches.append(
                Push(
                    id=f"punch {leg + 1}",
                    start_s=CRANE_S + LEG_S * (leg - first_leg) + 0.1,
                    duration_s=PUNCH_S,
                    body=robot.body_names[body],
                    force_n=force_n,
                    direction=direction,
                    turns_with=robot.body_names[frame],
                    point_m=(0, 0, 0),
                )
            )
    return punches


class ArmWalk:
    """The left arm's pose at the end of each move: a random walk that keeps the hands in front."""

    def __init__(self, seed: int, robot: Robot) -> None:
        self._generator = Mt19937(seed, _ARM_STREAM)
        self._robot = robot
        self._data = mujoco.MjData(robot.model)
        self._poses = [robot.stance[_LEFT_ARM]]

    def __getitem__(self, move: int) -> np.ndarray:
        while len(self._poses) <= move:
            self._poses.append(self._next_from(self._poses[-1]))
        return self._poses[move]

    def _next_from(self, start: np.ndarray) -> np.ndarray:
        low, high = self._robot.joint_range[_LEFT_ARM].T
        for _ in range(8):
            pose = start
            for change in 0.06 * self._generator.uniforms(-1, 1, (25, 7)):
                pose = np.minimum(np.maximum(pose + change, low), high)
            if self._hands_in_front(pose):
                return pose
        return start

    def _hands_in_front(self, left_arm: np.ndarray) -> bool:
        data = self._data
        data.qpos[7:][_LEFT_ARM], data.qpos[7:][_RIGHT_ARM] = left_arm, left_arm * _MIRROR
        mujoco.mj_kinematics(self._robot.model, data)
        torso = data.body("torso_link")
        for side, flip in (("left", (1, 1, 1)), ("right", (1, -1, 1))):
            wrist = data.body(f"{side}_wrist_yaw_link")
            corners = wrist.xpos + (_HAND_CORNERS_M * flip) @ wrist.xmat.reshape(3, 3).T
            x, _, z = ((corners - torso.xpos) @ torso.xmat.reshape(3, 3)).T
            if x.min() < _HAND_MIN_X_M or z.max() > _HAND_MAX_Z_M:
                return False
        return True


class Tour90(WaypointTask):
    """Runs a `Tour90Plan`."""

    def __init__(self, world: World, plan: Tour90Plan) -> None:
        robot, legs = world.robot, LEGS - plan.first_leg
        require_g1(robot)
        targets = draw_targets(Mt19937(plan.seed, _TARGET_STREAM), LEGS, radius_m=0.75)
        times_s = [CRANE_S + LEG_S * leg for leg in range(legs + 1)]
        super().__init__(world, targets[plan.first_leg :], times_s)
        for punch in draw_punches(plan.seed, robot, plan.first_leg):
            world.schedule(punch)
        self._release_step = world.physics.steps_in(CRANE_S)
        self._arm_walk = ArmWalk(plan.seed, robot)
        self._first_move = round(plan.first_leg * LEG_S / ARM_MOVE_S)
        joints = len(robot.joint_names)
        self._arms = np.arange(joints) >= _LEFT_ARM.start
        self.progress |= {
            "energy_j": np.zeros((legs, joints)),
            "vibration": np.zeros((legs, joints)),
            "joint_vel": np.zeros(joints),
            "joint_acc": np.zeros(joints),
        }

    @property
    def clock_s(self) -> float:
        return (self.world.step - self._release_step) * self.world.physics.step_s

    def goal(self, policy_info: PolicyInfo) -> Goal:
        world = self.world
        world.on_crane = world.step < self._release_step
        if world.on_crane:
            return Goal(world.robot.stance)
        # This protocol reads the base's pose as the last physics step left it.
        base = world.robot.base
        x, y, _ = world.data.xpos[base].tolist()
        waypoint = self.waypoint_from(x, y, heading_of(world.data.xquat[base].tolist()))
        return Goal(self._arm_pose(), waypoint=waypoint, taken=self._arms)

    def _arm_pose(self) -> np.ndarray:
        pose = self.world.robot.stance.copy()
        if (elapsed := self.world.step - self._release_step) > 0:
            move, steps = divmod(elapsed, self.world.physics.steps_in(ARM_MOVE_S))
            start = self._arm_walk[self._first_move + move] if move else pose[_LEFT_ARM]
            end = self._arm_walk[self._first_move + move + 1]
            done = min((steps * self.world.physics.step_s + 0.02) / ARM_MOVE_S, 1)
            pose[_LEFT_ARM] = start + (end - start) * done
            pose[_RIGHT_ARM] = pose[_LEFT_ARM] * _MIRROR
        return pose

    def advance(self, steps: int) -> None:
        """Simulates one tick. Effort is sampled after its first step, from unclipped torque."""
        world, progress = self.world, self.progress
        world.advance(1)
        if not world.on_crane:
            period_s, velocity = steps * world.physics.step_s, world.qvel[6:].copy()
            acceleration = (velocity - progress["joint_vel"]) / period_s
            power_w = np.abs(world.data.actuator_force * velocity)
            progress["energy_j"][progress["leg"]] += power_w * period_s
            progress["vibration"][progress["leg"]] += np.abs(acceleration - progress["joint_acc"])
            progress["joint_vel"], progress["joint_acc"] = velocity, acceleration
        world.advance(steps - 1)

    def judge(self) -> Ending | None:
        if ending := super().judge():
            self.score_leg()  # Unlike the longer tour, this one scores the target of a fall.
        return ending

    def scores(self) -> dict[str, Any]:
        world, progress = self.world, self.progress
        energy_j, vibration = progress["energy_j"], progress["vibration"]
        chest = np.zeros(6)
        chest_id = world.robot.body_id(world.robot.landmarks["chest"])
        mujoco.mj_objectVelocity(
            world.model, world.data, mujoco.mjtObj.mjOBJ_XBODY, chest_id, chest, 0
        )
        scores = super().scores() | {
            "energy_kj": round(float(energy_j.sum()) / 1e3, 4),
            "vibration_mrads2": round(float(vibration.sum()) / 1e6, 4),
            "pelvis_speed_mps": round(float(np.linalg.norm(world.qvel[:3])), 4),
            "head_speed_mps": round(float(np.linalg.norm(chest[3:])), 4),
        }
        for leg in range(progress["leg"] + 1):
            for group, words in JOINT_GROUPS.items():
                joints = [any(word in name for word in words) for name in world.robot.joint_names]
                scores[f"s{leg}_e_{group}_j"] = round(float(energy_j[leg, joints].sum()), 2)
                krads2 = float(vibration[leg, joints].sum()) / 1e3
                scores[f"s{leg}_v_{group}_krads2"] = round(krads2, 3)
        return scores
