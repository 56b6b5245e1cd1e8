"""One robot on one floor, in a MuJoCo model of its own."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np

from ..files.errors import InputError
from .collisions import apply_collisions
from .conditions import IDEAL, Conditions
from .contacts import Contacts
from .control import ROBOTS_OWN_ACTUATORS, ActuatorModel, MotorCommand, Snapshot
from .delay_line import DelayLine
from .falls import FallRule, trunk_height_m
from .foot_friction import highest_foot_friction
from .load_log import LONGEST_INTERVAL_S, LoadLog
from .measured_actuators import with_measured
from .model import Physics, build_model, foot_friction, release_model
from .model_errors import ModelErrors
from .motors import MotorSimulation
from .push_schedule import PushSchedule
from .pushes import Push
from .robots import Robot
from .rotations import heading_of, tilt_cosine_of
from .terrain import Floor, Ground

MAX_SANE_SPEED = 1000.0  # m/s or rad/s. MuJoCo itself only warns at 1e10.

# MuJoCo's state for going on bit for bit.
_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
# After a step these describe the state before it. Protocols read them so, hence snapshots
# must keep them: they cannot be worked out again from the state.
_LAGGING = ("xpos", "xquat", "xmat", "xipos", "cdof", "subtree_com", "sensordata", "qfrc_actuator")


def _lowered(floor: Floor, robot: Robot, trained: ActuatorModel, friction: float | None) -> Floor:
    """The floor with at most this friction."""
    if not friction:
        return floor
    own = floor.friction or foot_friction(robot)
    if trained.collisions and not floor.friction:
        model = build_model(robot, Physics(), Floor())
        apply_collisions(model, robot, dict(trained.collisions), Floor())
        own = highest_foot_friction(model, robot)
    return floor.model_copy(update={"friction": friction}) if friction <= own else floor


class World:
    """A robot on a floor. It steps the physics under commands and pushes, and counts the steps."""

    def __init__(
        self,
        robot: Robot,
        physics: Physics,
        floor: Floor,
        conditions: Conditions = IDEAL,
        seed: int = 0,
        actuators: ActuatorModel = ROBOTS_OWN_ACTUATORS,
    ) -> None:
        """`seed` draws the noise and the model's errors."""
        self.robot, self.physics, self.seed = robot, physics, seed
        self.floor = _lowered(floor, robot, actuators, conditions.friction)
        self._take(conditions.replace(friction=None))
        self.step = 0
        self._sample_steps = max(1, int(LONGEST_INTERVAL_S / physics.step_s + 1e-9))
        self.fall_rule = FallRule.of(robot, physics)
        self.pushes = PushSchedule(physics)
        self.load_log: LoadLog | None = None
        self.on_crane = False
        """A crane holds the base at `crane_qpos`."""
        self.crane_qpos = np.array([0, 0, robot.file.start_height_m, 1, 0, 0, 0], float)
        self.stop_below_m = -math.inf
        """`advance` stops on the very step on which the base sinks below this height."""
        self._delay_line = DelayLine(physics.target_filter)
        self._command = MotorCommand.holding(robot, robot.stance)
        self._actuators = actuators
        self._callbacks: dict[int, Callable[[], None]] = {}
        self._build()
        self.stand(robot.stance)

    @property
    def time_s(self) -> float:
        """The simulated time."""
        return self.step * self.physics.step_s

    def _take(self, conditions: Conditions) -> None:
        """Takes up some conditions, with the delay as it is simulated: in whole steps."""
        self.delay_steps = self.physics.steps_in(conditions.delay_ms / 1000)
        delay_ms = round(1000 * self.delay_steps * self.physics.step_s, 9)
        self.conditions = conditions.model_copy(update={"delay_ms": delay_ms})

    def _build(self) -> None:
        """Makes the model and data for the present floor, conditions and actuators."""
        robot, conditions = self.robot, self.conditions
        self.ground = Ground(self.floor)
        self.model = model = build_model(robot, self.physics, self.floor)
        if collisions := self._actuators.collisions:
            apply_collisions(model, robot, dict(collisions), self.floor)
        self.data = data = mujoco.MjData(model)
        errors = ModelErrors.draw(robot, conditions, self.seed)
        actuators = with_measured(self._actuators, robot.measured_drives(conditions.motors))
        self._least_delay_steps = self.physics.steps_in(actuators.min_delay_s)
        self.motors = MotorSimulation(
            model, data, robot, self.physics, actuators, errors, real=conditions.motors == "real"
        )
        model.body(robot.landmarks["chest"]).mass += conditions.payload_kg
        if conditions.randomize:
            errors.apply_to_bodies(model, robot)
        if conditions.payload_kg or conditions.randomize or actuators.armature is not None:
            mujoco.mj_setConst(model, data)
        self.contacts = Contacts(model, data, robot)
        # Views that every tick reads, since each look-up through `data` makes a new one.
        self.qpos, self.qvel, self._warnings = data.qpos, data.qvel, data.warning.number
        self._dofs = slice(6, 6 + len(robot.joint_names))  # Any props follow.
        self.joint_pos = self.qpos[7 : 7 + len(robot.joint_names)]
        self.joint_vel, self._applied = self.qvel[self._dofs], data.qfrc_actuator[self._dofs]
        self.motors.send(self._command)
        if self.load_log:
            self.load_log.follow(data, self.motors, self.contacts)

    def _rebuild(self) -> None:
        """Moves the robot, as it is, into a new model, at the same height above the ground."""
        x, y = self.qpos[:2]
        state, old_height = self._physics_state(), self.ground.height_m(x, y)
        memory = self.motors.memory
        self._build()
        mujoco.mj_setState(self.model, self.data, state, _INTEGRATION)
        self.motors.restore(memory)  # What the controls mean depends on the motors.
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

    def set_conditions(self, **changes: Any) -> None:
        """Changes some of the conditions of a moving robot."""
        self._take(self.conditions.replace(**changes))
        if changes.keys() != {"delay_ms"}:
            self._rebuild()

    def set_actuators(self, actuators: ActuatorModel) -> None:
        """Gives the joints the drives that a policy was trained with."""
        self.motors.restore({})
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
        self.joint_pos[:] = self.robot.closed(self.joint_pos)
        zeros = np.zeros_like(self.joint_pos)
        at_rest = {"angle_rad": self.joint_pos.copy(), "speed_rad_s": zeros, "torque_nm": zeros}
        self._follow(self._command._replace(**at_rest))
        self.motors.restore({})
        self._delay_line.clear()
        self.pushes.active = []
        self.contacts.restored_forces_n = None
        mujoco.mj_forward(self.model, self.data)

    def go_limp(self, duration_s: float, damping: float) -> None:
        """Lets the robot drop with its motors off, then stops it. The clock does not run."""
        command = self._command
        self._follow(command._replace(kp=0 * command.kp, kd=0 * command.kd))
        for _ in range(self.physics.steps_in(duration_s)):
            self.data.qfrc_applied[self._dofs] = -damping * self.joint_vel
            mujoco.mj_step(self.model, self.data)
        self.data.qfrc_applied[:] = self.qvel[:] = 0
        self._follow(command)
        mujoco.mj_forward(self.model, self.data)

    @property
    def place(self) -> tuple[float, float, float]:
        """World x, y and heading."""
        x, y, _, *quat = self.qpos[:7].tolist()
        return x, y, heading_of(quat)

    @property
    def trunk_height_m(self) -> float:
        """How high the trunk is above the ground."""
        position_m = self.robot.file.landmarks.trunk_position_m
        return trunk_height_m(position_m, self.qpos[:7].tolist(), self.ground)

    @property
    def is_down(self) -> bool:
        """Whether the robot has fallen."""
        tilt_cosine = tilt_cosine_of(self.qpos[3:7].tolist())
        return self.fall_rule.is_down(self.trunk_height_m, tilt_cosine, self.contacts)

    @property
    def has_diverged(self) -> bool:
        """Whether MuJoCo has warned, or a speed has become absurd."""
        # Once a tick, with cold caches, Python's reductions beat NumPy's.
        return any(self._warnings.tolist()) or not math.hypot(*self.qvel.tolist()) < MAX_SANE_SPEED

    @property
    def torque(self) -> np.ndarray:
        """What each motor gave on the last physics step."""
        if self.motors.implicit_kd is None:
            return self._applied
        return self._applied - self.motors.implicit_kd * self.joint_vel

    def call_at(self, step: int, callback: Callable[[], None]) -> None:
        """Has the next `advance` call back once, when it reaches `step`."""
        self._callbacks[step] = callback

    def schedule(self, push: Push) -> None:
        """Adds a push on one of the robot's bodies, or on a prop."""
        props = [prop.body_name for prop in self.floor.props]
        for body in (push.body, push.turns_with):
            if body is not None and body not in props:
                self.robot.body_id(body)
        self.pushes.add(push)

    def send(self, command: MotorCommand) -> None:
        """Sends a command to the motors, which follow it after the delay."""
        self.motors.prevent_ringing(command)
        self._delay_line.send(command, self.step, max(self.delay_steps, self._least_delay_steps))

    def _follow(self, command: MotorCommand) -> None:
        self._command = command
        self.motors.send(command)

    def advance(self, steps: int) -> None:
        """Steps the physics, in as few calls as the commands and pushes that fall due allow."""
        end = self.step + steps
        while self.step < end:
            until = min(end, self._start_what_is_due())
            if self.pushes.active or self.on_crane or self._might_stop_within(until - self.step):
                self._step_with_forces()
            else:
                self._step_until(int(until))
            self.contacts.restored_forces_n = None
            if self.qpos.item(2) < self.stop_below_m:
                return

    def _start_what_is_due(self) -> float:
        """Returns the step on which the next command, push or callback falls due."""
        step, line, pushes = self.step, self._delay_line, self.pushes
        while self._callbacks and (first := min(self._callbacks)) <= step:
            self._callbacks.pop(first)()
        while (next_command := line.next_step) <= step:
            self._follow(line.pop())
        while pushes.next_step <= step:
            pushes.start_next(step, self.model, self.data)
        return min(next_command, pushes.next_step, *self._callbacks)

    def _might_stop_within(self, steps: float) -> bool:
        fastest_descent = abs(self.qvel.item(2)) + 5.0
        return self.qpos.item(2) - fastest_descent * steps * self.physics.step_s < self.stop_below_m

    def _step_with_forces(self) -> None:
        """One step, under the crane and the pushes."""
        if self.on_crane:
            self.qpos[:7] = self.crane_qpos
            self.qvel[:6] = 0
        self.pushes.apply(self.model, self.data)
        self._step_until(self.step + 1)
        self.pushes.release(self.step, self.data)

    def _step_until(self, end: int) -> None:
        motors, log, interval = self.motors, self.load_log, self._sample_steps
        while (step := self.step) < end:
            # The first step of every interval ends a call, so that the log can sample it.
            sampled = step + -step % interval + 1
            until = min(end, sampled) if log or motors.limits_torque else end
            if motors.limits_torque:
                motors.before_step(step)
                until = step + 1 if motors.limits_each_step else until
            mujoco.mj_step(self.model, self.data, until - step)
            if motors.caps_speed:
                motors.cap_speed()
            self.step = until
            if log and until == sampled:
                log.sample(until)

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
            "conditions": self.conditions.model_dump(),
            "foot_forces_n": self.contacts.foot_forces_n(),
            "command": self._command,
            "motors": dict(self.motors.memory),
            "delay_line": self._delay_line.snapshot(),
            "on_crane": self.on_crane,
            "pushes": self.pushes.snapshot(),
        }

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot. A load log does not."""
        before = self.conditions
        self._take(Conditions.model_validate(snapshot["conditions"]))
        has_model = self.conditions == before.model_copy(
            update={"delay_ms": self.conditions.delay_ms}
        )
        if not has_model or snapshot["floor"] != self.floor.model_dump(exclude_none=True):
            self.floor = Floor.model_validate(snapshot["floor"])
            self._build()
        mujoco.mj_resetData(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, snapshot["physics"], _INTEGRATION)
        self._follow(MotorCommand(*snapshot["command"]))
        self.motors.restore(snapshot["motors"])
        for name, values in snapshot["lagging"].items():
            getattr(self.data, name)[:] = values
        self.contacts.restored_forces_n = snapshot["foot_forces_n"]
        self.step, self.on_crane, self._callbacks = snapshot["step"], snapshot["on_crane"], {}
        self._delay_line.restore(snapshot["delay_line"])
        self.pushes.restore(snapshot["pushes"], self.model)
