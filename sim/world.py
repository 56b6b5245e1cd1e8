"""One robot on one floor, in a MuJoCo model of its own."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from ..files.errors import InputError
from .control import Snapshot, State, heading_of
from .model import Physics, build_model
from .pushes import ActivePush, Push, time_and_body
from .robots import Robot
from .terrain import Floor, Ground

DOWN_HEIGHT_M = 0.35
DOWN_TILT_COSINE = 0.2
MAX_SANE_SPEED = 1000.0  # m/s or rad/s. MuJoCo itself only warns at 1e10.

_STABLE_BELOW = 3.5  # Not 4, because neighbouring joints ring together a little earlier.

_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
# After a step these describe the state before it. Protocols read them so, hence snapshots
# must keep them: they cannot be worked out again from the state.
_LAGGING = ("xpos", "xquat", "xmat", "xipos", "cdof", "subtree_com", "sensordata")


class World:
    """Applies PD targets, their delay, and pushes. Time is counted in physics steps."""

    def __init__(self, robot: Robot, physics: Physics, floor: Floor) -> None:
        self.robot = robot
        self.physics = physics
        self.step = 0
        self.delay_steps = 0
        self.pinned = False
        """A crane holds the base at the start pose."""
        self.stop_below_m = -math.inf
        """`advance` stops on the very step on which the base sinks below this height."""
        self.coming: list[Push] = []
        self.push_factors: dict[str, float] = {}
        self.begun: list[Push] = []
        """The pushes that began since the episode last looked, as they pointed in the world
        then."""
        self.push_n = 0.0
        """The largest force that acted since the episode last looked."""
        self._active: list[ActivePush] = []
        self._delayed: list[tuple[int, np.ndarray, np.ndarray]] = []
        self._filtered: np.ndarray | None = None
        self._gains = np.array([robot.kp, robot.kd, robot.torque_limit], dtype=np.float32)
        self._build(floor)
        self.stand(robot.stance)

    @property
    def time_s(self) -> float:
        return self.step * self.physics.step_s

    def steps_in(self, duration_s: float) -> int:
        return int(duration_s / self.physics.step_s + 0.5)

    def _build(self, floor: Floor) -> None:
        self.floor = floor
        self.ground = Ground(floor)
        self.model = build_model(self.robot, self.physics, floor)
        self.data = mujoco.MjData(self.model)
        self.qpos, self.qvel = self.data.qpos, self.data.qvel
        self._dofs = slice(6, 6 + len(self.robot.joint_names))  # Any props follow.
        self.joint_pos, self.joint_vel = self.qpos[1:][self._dofs], self.qvel[self._dofs]
        # Views that every tick reads, since each look-up through `data` makes a new one.
        self._warnings, self._contacts = self.data.warning.number, self.data.contact
        self._ctrl, self._applied = self.data.ctrl, self.data.qfrc_actuator[self._dofs]
        self._attitude, self._gyro = self.data.xquat[self.robot.base], self.data.sensordata
        bit_of = {foot: 1 << i for i, foot in enumerate(self.robot.feet)}
        self._foot_bit = [bit_of.get(body, 0) for body in self.model.geom_bodyid.tolist()]
        self._write_gains(self._gains)

    def set_floor(self, floor: Floor) -> None:
        """Swap the floor under a moving robot, which keeps its height above the ground."""
        if floor.props or self.floor.props:
            raise InputError("the floor cannot change under a table")
        x, y = self.qpos[:2]
        state, old_height = self._physics_state(), self.ground.height_m(x, y)
        self._build(floor)
        mujoco.mj_setState(self.model, self.data, state, _INTEGRATION)
        self.qpos[2] += self.ground.height_m(x, y) - old_height
        mujoco.mj_forward(self.model, self.data)

    def stand(self, pose: np.ndarray, place: Sequence[float] = (0.0, 0.0, 0.0)) -> None:
        """Put the robot upright and at rest at world x, y and yaw. The clock runs on."""
        x, y, yaw = place
        around = (-0.2, 0.0, 0.2)
        ground = max(self.ground.height_m(x + dx, y + dy) for dx in around for dy in around)
        height_m = ground + self.robot.file.start_height_m
        self.put(np.r_[x, y, height_m, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2), pose])

    def put(self, qpos: np.ndarray) -> None:
        """At rest in this pose. Props that it does not cover go back to where they began."""
        mujoco.mj_resetData(self.model, self.data)
        self.qpos[: len(qpos)] = qpos
        self.data.ctrl[:] = self.joint_pos
        self._active, self._delayed, self._filtered = [], [], None
        mujoco.mj_forward(self.model, self.data)

    def go_limp(self, duration_s: float, damping: float) -> None:
        """Let the robot drop with its motors off, then stop it dead. The clock does not run."""
        gains = self._gains
        self._write_gains(gains * np.array([[0], [0], [1]], dtype=np.float32))
        for _ in range(self.steps_in(duration_s)):
            self.data.qfrc_applied[self._dofs] = -damping * self.joint_vel
            mujoco.mj_step(self.model, self.data)
        self.data.qfrc_applied[:] = self.qvel[:] = 0
        self._write_gains(gains)
        mujoco.mj_forward(self.model, self.data)

    def sense(self) -> State:
        qpos, qvel = self.qpos.copy(), self.qvel.copy()
        if self.physics.imu_lags:
            attitude, gyro = self._attitude.copy(), self._gyro.copy()
        else:
            attitude, gyro = qpos[3:7], qvel[3:6]
        return State(qpos[1:][self._dofs], qvel[self._dofs], attitude, gyro, qvel[:3], qpos[:3])

    @property
    def place(self) -> tuple[float, float, float]:
        """World x, y and heading."""
        x, y, _, *quat = self.qpos[:7].tolist()
        return x, y, heading_of(quat)

    @property
    def is_down(self) -> bool:
        x, y, z, _, qx, qy, _ = self.qpos[:7].tolist()
        too_low = z - self.ground.height_m(x, y) < DOWN_HEIGHT_M * self.robot.size_ratio
        return too_low or 1 - 2 * (qx * qx + qy * qy) < DOWN_TILT_COSINE

    @property
    def has_diverged(self) -> bool:
        # Once a tick, with cold caches, Python's reductions beat NumPy's.
        return any(self._warnings.tolist()) or not math.hypot(*self.qvel.tolist()) < MAX_SANE_SPEED

    @property
    def feet_touching(self) -> int:
        """Bit i is set while foot i touches something."""
        bits = 0
        for one, other in self._contacts.geom.tolist():
            bits |= self._foot_bit[one] | self._foot_bit[other]
        return bits

    @property
    def torque(self) -> np.ndarray:
        if self._excess_kd is None:
            return self._applied
        return self._applied - self._excess_kd * self.joint_vel

    def _would_chatter(self, kp: np.ndarray, kd: np.ndarray) -> np.ndarray:
        """One joint's PD loop is stable while kp·h² + 2·kd·h < 4·inertia, for a physics step h."""
        step_s = self.physics.step_s
        return (kp * step_s**2 + 2 * kd * step_s) * self.model.dof_invweight0[
            self._dofs
        ] >= _STABLE_BELOW

    def chatter_warning(self, kp: np.ndarray, kd: np.ndarray) -> str | None:
        kd = np.minimum(kd, self.robot.file.kd_limit or np.inf)
        if self.physics.grasps or not len(joints := np.flatnonzero(self._would_chatter(kp, kd))):
            return None
        steadied = "part of their damping is integrated implicitly, outside the torque limit"
        return (
            f"the gains of {len(joints)} joints, such as {self.robot.joint_names[joints[0]]}, are "
            f"too high for a PD loop at a {self.physics.step_s * 1000:g} ms step, so "
            f"{steadied if self.physics.steadies_gains else 'they chatter'}."
        )

    def schedule(self, push: Push) -> None:
        for body in (push.body, push.turns_with):
            if body is not None:
                self.robot.body_id(body)
        self.coming = sorted([*self.coming, push], key=lambda push: push.start_s)

    def command(self, targets: np.ndarray, gains: np.ndarray) -> None:
        """Send float32 joint targets, with rows of kp, kd and torque limit, down the wire."""
        # The first target acts at once: there is no older one to hold meanwhile.
        delay_steps = 0 if self._filtered is None else self.delay_steps
        if self._filtered is not None and (share := self.physics.target_filter) < 1:
            targets = share * targets + (1 - share) * self._filtered
        self._filtered = targets
        due = self.step + delay_steps
        self._delayed = [entry for entry in self._delayed if entry[0] < due]
        self._delayed.append((due, targets, gains))

    def _write_gains(self, gains: np.ndarray) -> None:
        self._gains = gains
        kp, kd, torque_limit = gains
        kd = np.minimum(kd, self.robot.file.kd_limit or np.inf)
        chatters = self._would_chatter(kp, kd) & self.physics.steadies_gains
        safe_kd = 0.5 / (self.model.dof_invweight0[self._dofs] * self.physics.step_s)
        excess_kd = chatters * np.maximum(kd - safe_kd, 0)
        self._excess_kd = excess_kd if excess_kd.any() else None
        self.model.dof_damping[self._dofs] = self.robot.damping + excess_kd
        self.model.actuator_gainprm[:, 0] = kp
        self.model.actuator_biasprm[:, 1] = -kp
        self.model.actuator_biasprm[:, 2] = excess_kd - kd
        self.model.jnt_actfrcrange[1 : 1 + len(kp)] = np.c_[-torque_limit, torque_limit]

    def advance(self, steps: int) -> None:
        """Step the physics, in as few calls as the targets and pushes that fall due allow."""
        end = self.step + steps
        while self.step < end:
            count = min(end, self._start_what_is_due()) - self.step
            if self._active or self.pinned or self._might_stop_within(count):
                count = 1
                self._step_with_care()
            else:
                mujoco.mj_step(self.model, self.data, count)
            self.step += count
            if self.qpos[2] < self.stop_below_m:
                return

    def _start_what_is_due(self) -> float:
        """Returns the step on which the next target or push falls due."""
        while self._delayed and self._delayed[0][0] <= self.step:
            _, targets, gains = self._delayed.pop(0)
            self._ctrl[:] = targets
            if gains.tobytes() != self._gains.tobytes():
                self._write_gains(gains)
        next_push = math.inf
        while self.coming:
            if (next_push := self.steps_in(self.coming[0].start_s)) > self.step:
                break
            next_push = math.inf
            push = self.coming.pop(0)
            names = (push.id, time_and_body(push.start_s, push.body))
            if factor := math.prod(self.push_factors.pop(name, 1.0) for name in names):
                push = push.scaled(factor)
                end_step = self.step + max(1, self.steps_in(push.duration_s))
                anchor = push.point_in_world(self.data)
                self._active.append(ActivePush(push, end_step, anchor, self.model))
                direction = tuple(push.direction_in_world(self.data).tolist())
                self.begun.append(
                    push.model_copy(update={"direction": direction, "turns_with": None})
                )
        return min(next_push, self._delayed[0][0]) if self._delayed else next_push

    def _might_stop_within(self, steps: int) -> bool:
        if self.stop_below_m == -math.inf:
            return False
        fastest_descent = abs(self.qvel[2]) + 5.0
        return self.qpos[2] - fastest_descent * steps * self.physics.step_s < self.stop_below_m

    def _step_with_care(self) -> None:
        if self.pinned:
            self.qpos[:7] = 0, 0, self.robot.file.start_height_m, 1, 0, 0, 0
            self.qvel[:6] = 0
        for active in self._active:
            active.apply(self.model, self.data)
            self.push_n = max(self.push_n, active.push.force_n)
        mujoco.mj_step(self.model, self.data)
        if self._active:
            self.data.xfrc_applied.fill(0)
            self.data.qfrc_applied.fill(0)
            self._active = [active for active in self._active if active.end_step > self.step + 1]

    def _physics_state(self) -> np.ndarray:
        state = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION))
        mujoco.mj_getState(self.model, self.data, state, _INTEGRATION)
        return state

    def snapshot(self) -> Snapshot:
        """Arrays that the world only ever replaces are shared, not copied."""
        return {
            "step": self.step,
            "physics": self._physics_state(),
            "lagging": {name: getattr(self.data, name).copy() for name in _LAGGING},
            "floor": self.floor.model_dump(exclude_none=True),
            "gains": self._gains,
            "delay_steps": self.delay_steps,
            "delayed": list(self._delayed),
            "filtered": self._filtered,
            "pinned": self.pinned,
            "coming": [push.model_dump() for push in self.coming],
            "push_factors": dict(self.push_factors),
            "active": [(a.push.model_dump(), a.end_step, a.anchor_m) for a in self._active],
        }

    def restore(self, snapshot: Snapshot) -> None:
        if snapshot["floor"] != self.floor.model_dump(exclude_none=True):
            self._build(Floor.model_validate(snapshot["floor"]))
        mujoco.mj_resetData(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, snapshot["physics"], _INTEGRATION)
        for name, values in snapshot["lagging"].items():
            getattr(self.data, name)[:] = values
        self._write_gains(snapshot["gains"])
        self.step = snapshot["step"]
        self.delay_steps = snapshot["delay_steps"]
        self._delayed = [tuple(entry) for entry in snapshot["delayed"]]
        self._filtered = snapshot["filtered"]
        self.pinned = snapshot["pinned"]
        self.coming = [Push.model_validate(push) for push in snapshot["coming"]]
        self.push_factors = dict(snapshot["push_factors"])
        self._active = [
            ActivePush(Push.model_validate(push), end_step, anchor, self.model)
            for push, end_step, anchor in snapshot["active"]
        ]
