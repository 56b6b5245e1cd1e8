"""Compares a deploy program with the policy that it should be, by giving both the same states.

The states are those of the policy's own walk. The program is shown each one until its command
changes, so that the two see the same sequence on either clock.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import computed_field

from ..files import watchdog
from ..files.documents import Schema
from ..files.errors import InputError
from ..files.phrases import some_of
from ..policies.policy import LoadedPolicy
from ..policies.programs.buttons import Buttons
from ..policies.programs.connection import Connection
from ..policies.programs.controller import remote_for
from ..policies.programs.messages import Remote, motors_of
from ..policies.programs.process import Process
from ..policies.programs.report import ProgramReport
from ..policies.source import PolicySource
from ..sim.control import Action, Goal, State
from ..sim.events import Drive
from ..sim.robots import Robot, load_robot
from ..sim.tasks.task import FreeDrive
from .routine import Subject, Velocity

TARGET_TOLERANCE_RAD = 0.002
GAIN_TOLERANCE = 0.01
"""A share of the policy's gain."""
RATE_TOLERANCE = 0.05
_COMMAND: Velocity = (0.4, 0.2, 0.3)
_STANDING_S, _WALKING_S = 0.5, 3.0
_AFTER_RUN_KEY_S = 0.4
"""By then the last button is up again, and programs read their sticks."""
_SPARE_TICKS = 3
_KEYS_OF_JOINTS = ("joints", "default_pose", "kp", "kd", "action", "hold", "rigid")
_EXPLAINED_SHARE = 0.25
"""A simple relation explains a difference if it leaves no more than this share of it."""


class JointDifference(Schema):
    """How the program and the policy command one joint. Pairs are the program's, then its."""

    joint: str
    kp: tuple[float, float]
    kd: tuple[float, float]
    target_error_rad: float
    """The median over the ticks."""
    differs: list[str]
    """Some of kp, kd and target."""
    rigid_in_training: bool = False
    pattern: str = ""
    """A simple relation between the two targets, if there is one."""


class Comparison(Schema):
    """What `policies check --against --json` prints."""

    program: str
    policy: str
    ticks: int
    loop_hz: tuple[float, float]
    joints: list[JointDifference]
    """Those that the policy commands, or that its training robot has rigid."""
    assumed: dict[str, str]
    """What the policy's own files did not say about its joints."""
    report: ProgramReport

    @property
    def differing(self) -> list[JointDifference]:
        """The joints on which the two disagree."""
        return [joint for joint in self.joints if joint.differs]

    @computed_field
    @property
    def rate_differs(self) -> bool:
        """Whether the program's loop has another rate than the policy's."""
        return abs(self.loop_hz[0] / self.loop_hz[1] - 1) > RATE_TOLERANCE

    @computed_field
    @property
    def ok(self) -> bool:
        """Whether the program is the policy."""
        return not (self.differing or self.rate_differs)

    @computed_field
    @property
    def verdict(self) -> str:
        """What differs, a sentence to a line."""
        if self.ok:
            worst = max(joint.target_error_rad for joint in self.joints)
            return (
                f"{self.program} gives the gains of {self.policy}, and over {self.ticks} ticks its "
                f"targets to within {worst:.1e} rad."
            )
        lines = [f"{self.program} differs from {self.policy}."]
        if self.rate_differs:
            lines.append("Its loop runs at {:.1f} Hz, not {:.1f}.".format(*self.loop_hz))
        if rigid := [joint.joint for joint in self.differing if joint.rigid_in_training]:
            lines.append(
                f"The training robot is rigid at {some_of(rigid)}. The program holds those joints "
                "with springs, so the body sways in a way that the policy has never met."
            )
        for key in ("kp", "kd", "target"):
            named = [j for j in self.differing if key in j.differs and not j.rigid_in_training]
            if named:
                lines.append(f"The {key} differs at {some_of([j.joint for j in named])}.")
        off = [joint for joint in self.differing if "target" in joint.differs]
        if len(off) > 2 and not any(joint.pattern for joint in off):
            lines.append(
                "No offset, scale or swap explains the targets, so the network is another one or "
                "gets other inputs: compare the observation's order and scales, and the sticks."
            )
        lines += [f"Assumed for {self.policy}, {key}: {why}." for key, why in self.assumed.items()]
        return "\n".join(lines)


class _Still:
    """The rarer readings of a state that is shown again, as if the robot stood."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot

    def joint_torque_nm(self) -> np.ndarray:
        return np.zeros(len(self._robot.joint_names))

    def foot_forces_n(self) -> np.ndarray:
        return np.zeros((len(self._robot.feet), 3))

    def ground_heights_m(self, points_m: np.ndarray) -> np.ndarray:
        return np.zeros(len(points_m))

    def imu_acceleration_m_s2(self) -> np.ndarray:
        return np.array([0, 0, 9.81])


class _Tick(NamedTuple):
    state: State
    velocity: Velocity


def _walk_of(reference: Subject, program: Subject) -> list[_Tick]:
    """The states of a policy that stands and then walks, or of as much as it stays up for."""
    episode, ticks = reference.episode(FreeDrive()), []
    command = reference.within_range(program.within_range(_COMMAND))
    still = _Still(episode.robot)
    while episode.world.time_s < _STANDING_S + _WALKING_S and not episode.is_down:
        velocity = command if episode.world.time_s >= _STANDING_S else (0, 0, 0)
        state = dataclasses.replace(episode.sensors.true_state(), sensors=still)
        ages_s = episode.policy.info.reading_ages_s
        state.earlier = dict.fromkeys(ages_s, dataclasses.replace(state))
        ticks.append(_Tick(state, velocity))
        episode.apply(Drive(velocity=velocity))
        episode.tick()
        if episode.ending:
            raise InputError(f"policy {reference.policy.label}: {episode.ending.detail}")
    if episode.world.time_s <= _STANDING_S:
        raise InputError(f"{reference.policy.label} falls at once, so it gives no walk to compare")
    return ticks


def _program_actions(
    source: PolicySource, robot: Robot, ticks: Sequence[_Tick], period_s: float
) -> tuple[list[Action], ProgramReport]:
    """Starts the program on the first state, and returns its answer to each state."""
    program = source.file.program
    assert program
    process = Process(program, program.clock)
    connection = Connection(program, robot, source.file.period_s, process)
    buttons, actions = Buttons(program.buttons, connection), []
    while buttons.since_run_key_s < _AFTER_RUN_KEY_S:
        watchdog.feed()
        connection.exchange(ticks[0].state, Remote(buttons.keys()))
    if not connection.command:
        connection.fail_by_crc()
    connection.start_figures()
    for state, velocity in ticks:
        watchdog.feed()
        changes, shown_s = connection.changes, connection.time_s
        while (waited_s := connection.time_s - shown_s) < 4 * period_s and (
            connection.changes == changes or waited_s < period_s / 4
        ):
            connection.exchange(state, remote_for(program, velocity, 0))
        actions.append(connection.action)
    connection.stop()
    return actions, connection.report()


def _policy_actions(policy: LoadedPolicy, ticks: Sequence[_Tick], lead: int) -> list[Action]:
    """The policy's answer to each state, after it has had the first one `lead` times."""
    policy.reset()
    watchdog.feed()
    actions = []
    for state, velocity in [ticks[0]] * lead + list(ticks):
        action = policy.act(state, Goal(policy.info.default_pose, velocity))
        actions.append(dataclasses.replace(action, targets=np.array(action.targets)))
    return actions[lead:]


def _pattern(theirs: np.ndarray, ours: np.ndarray, joint: int, names: Sequence[str]) -> str:
    """Looks for an offset, a factor or another joint by which the program's targets follow."""
    target, own = theirs[:, joint], ours[:, joint]
    left_rad = _EXPLAINED_SHARE * np.sqrt(np.mean((target - own) ** 2))
    if np.std(target - own) <= left_rad:
        return f"offset by {np.mean(target - own):+.3f} rad"
    for other in [joint, *(j for j in range(len(names)) if j != joint)]:
        if np.std(ours[:, other]) < TARGET_TOLERANCE_RAD:
            continue
        factor, offset = np.polyfit(ours[:, other], target, 1)
        rest_rad = np.std(target - factor * ours[:, other] - offset)
        if other == joint and rest_rad <= left_rad:
            return f"moves {factor:.2f} times as far"
        if rest_rad <= _EXPLAINED_SHARE / 5 * np.std(target) and abs(factor - 1) < 0.1:
            return f"is the policy's {names[other]}"
    return ""


def compare(subject: Subject, reference: PolicySource) -> Comparison:
    """Gives a program and a policy the same states, and says how their commands differ."""
    program, robot = subject.policy.file.program, load_robot(subject.robot)
    assert program
    policy, period_s = LoadedPolicy(reference, robot), reference.file.period_s
    ticks = _walk_of(subject._replace(policy=reference), subject)
    answers, report = _program_actions(subject.policy, robot, ticks, period_s)
    # A first stretch is left out, since the two may have spent their start differently.
    compared = slice(round(_STANDING_S / period_s), None)
    theirs = np.array([action.targets for action in answers])[compared]
    has_motor = np.isin(np.arange(theirs.shape[1]), motors_of(robot, program.messages)[1])

    def errors_rad(actions: Sequence[Action]) -> np.ndarray:
        return np.median(abs(theirs - [action.targets for action in actions[compared]]), axis=0)

    # How many ticks the program's policy had before the walk is not known, and sets its gait clock.
    most_lead = round(_AFTER_RUN_KEY_S * max(report.loop_hz or 0, 1 / period_s)) + _SPARE_TICKS
    actions = min(
        (_policy_actions(policy, ticks, lead) for lead in range(most_lead + 1)),
        key=lambda each: errors_rad(each)[has_motor].sum(),
    )
    ours, errors = np.array([action.targets for action in actions])[compared], errors_rad(actions)
    last, their_last, joints = actions[-1], answers[-1], []
    owned = ~robot.passive if last.owned is None else np.asarray(last.owned, bool)
    for joint in np.flatnonzero(owned & has_motor).tolist():
        gains = {
            key: (float(getattr(their_last, key)[joint]), float(getattr(last, key)[joint]))
            for key in ("kp", "kd")
        }
        differs = [key for key, (a, b) in gains.items() if abs(a - b) > GAIN_TOLERANCE * b]
        is_off = errors[joint] > TARGET_TOLERANCE_RAD
        difference = JointDifference(
            joint=robot.joint_names[joint],
            kp=gains["kp"],
            kd=gains["kd"],
            target_error_rad=errors[joint],
            differs=[*differs, "target"] if is_off else differs,
            rigid_in_training=bool(policy.wiring.rigid[joint]),
            pattern=_pattern(theirs, ours, joint, robot.joint_names) if is_off else "",
        )
        joints.append(difference)
    return Comparison(
        program=subject.policy.label,
        policy=reference.label,
        ticks=len(theirs),
        loop_hz=(report.loop_hz or 0, 1 / period_s),
        joints=joints,
        assumed={key: why for key, why in reference.assumed.items() if key in _KEYS_OF_JOINTS},
        report=report,
    )
