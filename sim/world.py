"""One robot on one floor, in a MuJoCo model of its own."""

import math
from collections.abc import Callable, Sequence

import mujoco
import numpy as np

from ..files.errors import InputError
from .contacts import Contacts
from .control import ROBOTS_OWN_ACTUATORS, ActuatorModel, Snapshot, State, heading_of
from .imperfections import Imperfections, ModelErrors
from .load_log import LoadLog
from .model import Physics, build_model, release_model
from .motors import MotorSimulation
from .pushes import ActivePush, Push, time_and_body
from .robots import Robot
from .terrain import Floor, Ground

DOWN_HEIGHT_M = 0.35
"""For a humanoid, as the scenario protocol has it."""
DOWN_HEIGHT_SHARE = 0.35
"""Of the standing height, for a robot with more legs, which may walk in a deep crouch."""
DOWN_TILT_COSINE = 0.2
MAX_SANE_SPEED = 1000.0  # m/s or rad/s. MuJoCo itself only warns at 1e10.
IDEAL = Imperfections()

# MuJoCo's state for going on bit for bit.
_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
# After a step these describe the state before it. Protocols read them so, hence snapshots
# must keep them: they cannot be worked out again from the state.
_LAGGING = ("xpos", "xquat", "xmat", "xipos", "cdof", "subtree_com", "sensordata", "qfrc_actuator")


class World:
    """A robot on a floor. It applies targets, delay and pushes, and counts time in steps."""

    def __init__(
        self,
        robot: Robot,
        physics: Physics,
        floor: Floor,
        imperfections: Imperfections = IDEAL,
        seed: int = 0,
        *,
        falls_as_a_humanoid: bool = False,
    ) -> None:
        self.robot = robot
        self.physics = physics
        self.floor = floor
        self.imperfections = imperfections
        self.seed = seed
        """Of the imperfections."""
        self._has_many_legs = len(robot.feet) > 2 and not falls_as_a_humanoid
        self.down_height_m = (
            DOWN_HEIGHT_SHARE * robot.file.start_height_m
            if self._has_many_legs
            else DOWN_HEIGHT_M * robot.size_ratio
        )
        self.load_log: LoadLog | None = None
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
        self._actuators = ROBOTS_OWN_ACTUATORS
        self._callback: tuple[int, Callable[[], None]] | None = None
        self._build()
        self.stand(robot.stance)

    @property
    def time_s(self) -> float:
        """The simulated time."""
        return self.step * self.physics.step_s

    def steps_in(self, duration_s: float) -> int:
        """Returns the nearest whole number of physics steps."""
        return int(duration_s / self.physics.step_s + 0.5)

    def _build(self) -> None:
        """Makes the model and data for the present floor, imperfections and actuators."""
        robot, imperfections = self.robot, self.imperfections
        self.ground = Ground(self.floor)
        self.model = model = build_model(robot, self.physics, self.floor)
        self.data = data = mujoco.MjData(model)
        errors = ModelErrors.draw(robot, imperfections, self.seed)
        real = imperfections.motors == "real"
        self.motors = MotorSimulation(
            model, robot, self.physics, self._actuators, errors, real=real
        )
        if imperfections.randomize:
            errors.apply_to_bodies(model, robot)
        if imperfections.randomize or self._actuators.armature is not None:
            mujoco.mj_setConst(model, data)
        self.contacts = Contacts(model, data, robot)
        self.qpos, self.qvel = data.qpos, data.qvel
        self._dofs = slice(6, 6 + len(robot.joint_names))  # Any props follow.
        self._joints = slice(7, 7 + len(robot.joint_names))
        self.joint_pos, self.joint_vel = self.qpos[self._joints], self.qvel[self._dofs]
        # Views that every tick reads, since each look-up through `data` makes a new one.
        self._warnings, self._ctrl = data.warning.number, data.ctrl
        self._applied = data.qfrc_actuator[self._dofs]
        lags = self.physics.imu_lags
        imu = (
            (data.xquat[robot.base], data.sensordata) if lags else (data.qpos[3:7], data.qvel[3:6])
        )
        self._sensed = data.qpos, data.qvel, *imu
        nq = model.nq
        self._state_parts = self._joints, slice(nq + 6, nq + self._dofs.stop), slice(nq, nq + 3)
        self._write_gains(self._gains)
        if self.load_log:
            self.load_log.follow(data, self.motors, self.contacts)

    def _rebuild(self) -> None:
        """Moves the robot, as it is, into a new model, at the same height above the ground."""
        x, y = self.qpos[:2]
        state, old_height = self._physics_state(), self.ground.height_m(x, y)
        self._build()
        mujoco.mj_setState(self.model, self.data, state, _INTEGRATION)
        self.qpos[2] += self.ground.height_m(x, y) - old_height
        mujoco.mj_forward(self.model, self.data)

    def close(self) -> None:
        """Gives up the model, so that the next world is quicker to make. This one is then dead."""
        release_model(self.model, self.robot, self.physics, self.floor)
        del self.model

    def set_floor(self, floor: Floor) -> None:
        """Swaps the floor under a moving robot."""
        if floor.props or self.floor.props:
            raise InputError("the floor cannot change under a table")
        self.floor = floor
        self._rebuild()

    def set_imperfections(self, imperfections: Imperfections) -> None:
        """Changes how a moving robot differs from its ideal model."""
        self.imperfections = imperfections
        self._rebuild()

    def set_actuators(self, actuators: ActuatorModel) -> None:
        """Gives the joints the drives that a policy was trained with."""
        if not self._actuators.equals(actuators):
            self._actuators = actuators
            self._rebuild()

    def log_load(self) -> LoadLog:
        """Starts sampling the motors and feet between ticks, and returns the growing log."""
        self.load_log = LoadLog(self.physics.step_s)
        self.load_log.follow(self.data, self.motors, self.contacts)
        return self.load_log

    def stand(self, pose: np.ndarray, place: Sequence[float] = (0.0, 0.0, 0.0)) -> None:
        """Puts the robot upright and at rest at world x, y and yaw. The clock runs on."""
        x, y, yaw = place
        around = (-0.2, 0.0, 0.2)
        ground = max(self.ground.height_m(x + dx, y + dy) for dx in around for dy in around)
        height_m = self.robot.file.start_height_m
        if self.robot.file.raise_start_height:
            # The height suits the robot's own stance, and a policy's pose may be taller.
            height_m = max(height_m, self.robot.standing_height_m(pose))
        height_m += ground
        self.put(np.r_[x, y, height_m, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2), pose])

    def put(self, qpos: np.ndarray) -> None:
        """Puts the robot at rest in a pose. Props that `qpos` omits go back to their start."""
        mujoco.mj_resetData(self.model, self.data)
        self.qpos[: len(qpos)] = qpos
        self.data.ctrl[:] = self.joint_pos
        self._active, self._delayed, self._filtered = [], [], None
        self.contacts.restored_forces_n = None
        mujoco.mj_forward(self.model, self.data)

    def go_limp(self, duration_s: float, damping: float) -> None:
        """Lets the robot drop with its motors off, then stops it. The clock does not run."""
        gains = self._gains
        self._write_gains(gains[:3] * np.array([[0], [0], [1]], dtype=np.float32))
        for _ in range(self.steps_in(duration_s)):
            self.data.qfrc_applied[self._dofs] = -damping * self.joint_vel
            mujoco.mj_step(self.model, self.data)
        self.data.qfrc_applied[:] = self.qvel[:] = 0
        self._write_gains(gains)
        mujoco.mj_forward(self.model, self.data)

    def read_sensors(self) -> np.ndarray:
        """Returns `qpos`, `qvel`, and the attitude and rate that the IMU gives, end to end."""
        return np.concatenate(self._sensed)

    def state_of(self, values: np.ndarray) -> State:
        """Returns a state made of views of what `read_sensors` returned."""
        joint_pos, joint_vel, base_vel = self._state_parts
        quat_wxyz, ang_vel = values[-7:-3], values[-3:]
        return State(
            values[joint_pos], values[joint_vel], quat_wxyz, ang_vel, values[base_vel], values[:3]
        )

    def sense(self) -> State:
        """Returns the robot's state, with neither noise nor delay."""
        return self.state_of(self.read_sensors())

    @property
    def place(self) -> tuple[float, float, float]:
        """World x, y and heading."""
        x, y, _, *quat = self.qpos[:7].tolist()
        return x, y, heading_of(quat)

    @property
    def is_down(self) -> bool:
        """Whether the robot is too low or too tilted, or a quadruped lies on its trunk."""
        x, y, z, _, qx, qy, _ = self.qpos[:7].tolist()
        return (
            z - self.ground.height_m(x, y) < self.down_height_m
            or 1 - 2 * (qx * qx + qy * qy) < DOWN_TILT_COSINE
            or (self._has_many_legs and self.contacts.trunk_is_on_ground)
        )

    @property
    def has_diverged(self) -> bool:
        """Whether MuJoCo has warned, or a speed has become absurd."""
        # Once a tick, with cold caches, Python's reductions beat NumPy's.
        return any(self._warnings.tolist()) or not math.hypot(*self.qvel.tolist()) < MAX_SANE_SPEED

    @property
    def torque(self) -> np.ndarray:
        """What each motor gave on the last physics step."""
        if self.motors.excess_kd is None:
            return self._applied
        return self._applied - self.motors.excess_kd * self.joint_vel

    def chatter_warning(self, kp: np.ndarray, kd: np.ndarray) -> str | None:
        """Returns a sentence if these gains are too high for the physics step."""
        return self.motors.chatter_warning(kp, kd)

    def call_at(self, step: int, callback: Callable[[], None]) -> None:
        """Has the coming `advance` call back once, when it reaches `step`."""
        self._callback = step, callback

    def schedule(self, push: Push) -> None:
        """Adds a push on one of the robot's bodies, or on a prop."""
        props = [prop.body_name for prop in self.floor.props]
        for body in (push.body, push.turns_with):
            if body is not None and body not in props:
                self.robot.body_id(body)
        self.coming = sorted([*self.coming, push], key=lambda push: push.start_s)

    def command(self, targets: np.ndarray, gains: np.ndarray) -> None:
        """Sends float32 targets and rows of gains to the motors, to act after the delay."""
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
        self.motors.write_gains(gains)

    def advance(self, steps: int) -> None:
        """Steps the physics, in as few calls as the targets and pushes that fall due allow."""
        end = self.step + steps
        while self.step < end:
            until = min(end, self._start_what_is_due())
            if self._active or self.pinned or self._might_stop_within(until - self.step):
                self._step_with_forces()
            else:
                self._step_until(int(until))
            self.contacts.restored_forces_n = None
            if self.qpos.item(2) < self.stop_below_m:
                return

    def _step_until(self, end: int) -> None:
        model, data, log, step = self.model, self.data, self.load_log, self.step
        limit_torque = self.motors.limit_torque if self.motors.curves else None
        sampled_step = log.next_sampled(step) if log else end + 1
        while step < end:
            if limit_torque:
                limit_torque(self.joint_vel)
                count = 1
            else:
                count = (sampled_step if sampled_step < end else end) - step
            mujoco.mj_step(model, data, count)
            step += count
            if step == sampled_step and log:
                sampled_step = log.sample(step)
        self.step = step

    def _start_what_is_due(self) -> float:
        """Returns the step on which the next target, push or callback falls due."""
        if self._callback and self._callback[0] <= self.step:
            self._callback[1]()
            self._callback = None
        while self._delayed and self._delayed[0][0] <= self.step:
            _, targets, gains = self._delayed.pop(0)
            self._ctrl[:] = targets
            if gains is not self._gains and gains.tobytes() != self._gains.tobytes():
                self._write_gains(gains)
            self._gains = gains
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
        next_due = min(next_push, self._delayed[0][0]) if self._delayed else next_push
        return min(next_due, self._callback[0]) if self._callback else next_due

    def _might_stop_within(self, steps: float) -> bool:
        if self.stop_below_m == -math.inf:
            return False
        fastest_descent = abs(self.qvel.item(2)) + 5.0
        return self.qpos.item(2) - fastest_descent * steps * self.physics.step_s < self.stop_below_m

    def _step_with_forces(self) -> None:
        """One step, under the crane and the pushes."""
        if self.pinned:
            self.qpos[:7] = 0, 0, self.robot.file.start_height_m, 1, 0, 0, 0
            self.qvel[:6] = 0
        for active in self._active:
            active.apply(self.model, self.data)
            self.push_n = max(self.push_n, active.push.force_n)
        self._step_until(self.step + 1)
        if self._active:
            self.data.xfrc_applied.fill(0)
            self.data.qfrc_applied.fill(0)
            self._active = [active for active in self._active if active.end_step > self.step]

    def _physics_state(self) -> np.ndarray:
        state = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION))
        mujoco.mj_getState(self.model, self.data, state, _INTEGRATION)
        return state

    def snapshot(self) -> Snapshot:
        """Returns all that changes. Arrays that are only ever replaced are shared, not copied."""
        return {
            "step": self.step,
            "physics": self._physics_state(),
            "lagging": {name: getattr(self.data, name).copy() for name in _LAGGING},
            "floor": self.floor.model_dump(exclude_none=True),
            "imperfections": self.imperfections.model_dump(exclude_defaults=True),
            "foot_forces_n": self.contacts.foot_forces_n(),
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
        """Goes back to a snapshot. A load log does not."""
        imperfections = Imperfections.model_validate(snapshot.get("imperfections", {}))
        has_floor = snapshot["floor"] == self.floor.model_dump(exclude_none=True)
        if not has_floor or imperfections != self.imperfections:
            self.floor, self.imperfections = Floor.model_validate(snapshot["floor"]), imperfections
            self._build()
        self.contacts.restored_forces_n = snapshot.get("foot_forces_n")
        self._callback = None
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
