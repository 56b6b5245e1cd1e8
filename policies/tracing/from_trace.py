"""Learning a policy from a logged trace of its network, and proving it against that trace."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...files.atomic import atomic_folder
from ...files.errors import InputError, error_context
from ...files.phrases import listed, some_of
from ...sim import rotations
from ...sim.robots import Robot, RobotSource, load_robot
from ..joint_maps import joints_on
from ..networks import Network, open_session, sidecar_files
from ..networks.network import fed_inputs
from ..policy import LoadedPolicy
from ..run_folders import NETWORK_SUFFIXES
from .imported import Imported, write_learnt
from .learning import AXES, Learner, Wiring
from .lines import tidy
from .proof import Proof, compare, replay
from .trace import Calls, States, Trace
from .trace_files import MOST_TICKS, Columns

_SAME_OUTPUT = 1e-3


class _PerJoint:
    """A trace's columns for each joint, in the robot's order."""

    def __init__(self, columns: Columns, robot: Robot) -> None:
        self._columns, self._robot = columns, robot
        self._names = list(columns.starting_with("pos."))
        if not self._names:
            raise InputError("it needs a column pos.JOINT for each joint's angle")
        self.joints, self.guess = joints_on(robot, self._names)

    def read(self, prefix: str, other: float, *, required: bool) -> np.ndarray:
        values = np.full((self._columns.ticks, len(self._robot.joint_names)), other, float)
        logged = self._columns.stacked([prefix + name for name in self._names], required=required)
        for column, joint in zip(logged.T, self.joints, strict=True):
            if joint >= 0:
                values[:, joint] = column
        return values


def _states(columns: Columns, joints: _PerJoint) -> States:
    def axes(prefix: str, letters: str = "xyz", *, required: bool = False) -> np.ndarray:
        return columns.stacked([prefix + letter for letter in letters], required=required)

    quat = axes("base_q", "wxyz", required=True)
    if abs(np.linalg.norm(quat, axis=1) - 1).max() > 0.01:
        raise InputError("base_qw to base_qz are not a unit quaternion")
    qpos = np.c_[axes("base_"), quat, joints.read("pos.", 0, required=True)]
    gyro, speeds = axes("gyro_", required=True), joints.read("vel.", 0, required=True)
    return States(qpos, np.c_[rotations.rotated(quat, axes("base_v")), gyro, speeds])


def _outputs(
    path: Path, inputs: dict[str, np.ndarray], output: str | None, width: int
) -> np.ndarray:
    widths = [values.shape[1] for values in inputs.values()]
    network = Network(
        path, list(inputs)[1:], output=output, input_widths=widths, output_width=width
    )
    if (network.input_widths, network.output_width) != (widths, width):
        raise InputError(
            f"it has {sum(widths)} columns in.NAME and {width} out.NAME, but {path.name} takes "
            f"{sum(network.input_widths)} values and gives {network.output_width}"
        )
    return np.array([network(*row) for row in zip(*inputs.values(), strict=True)])


def _inputs(columns: Columns, network: Path) -> dict[str, np.ndarray]:
    """The columns of each input: `in.NAME:VALUE` is of the input NAME, and the rest in order."""
    widths, logged = fed_inputs(network), list(columns.starting_with("in."))
    named = {name: [each for each in logged if each.startswith(f"{name}:")] for name in widths}
    rest = [each for each in logged if not any(each in group for group in named.values())]
    unnamed = [name for name in widths if not named[name]]
    for name in unnamed:
        count = len(rest) if name == unnamed[-1] else widths[name]
        named[name], rest = rest[:count], rest[count:]
    return {
        name: columns.stacked([f"in.{each}" for each in group], required=True)
        for name, group in named.items()
        if group
    }


def _candidates(
    network: Path, inputs: dict[str, np.ndarray], width: int
) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each output of a network that has the logged width, with its values."""
    for tensor in open_session(network).get_outputs():
        with suppress(InputError):
            yield tensor.name, _outputs(network, inputs, tensor.name, width)


def _with_network(trace: Trace, columns: Columns, network: Path) -> Trace:
    """Adds the network's calls, and finds any beside it that gave the outputs on other ticks."""
    inputs = _inputs(columns, network)
    logged = columns.stacked(
        [f"out.{name}" for name in columns.starting_with("out.")], required=True
    )

    def differences(outputs: np.ndarray) -> np.ndarray:
        return abs(outputs - logged).max(axis=1) > _SAME_OUTPUT

    if not (options := dict(_candidates(network, inputs, logged.shape[1]))):
        _outputs(network, inputs, None, logged.shape[1])  # It says why.
    name = min(options, key=lambda name: differences(options[name]).sum())
    trace = replace(trace, networks=[Calls(network, inputs, {name: logged})])
    if 0 < (is_other := differences(options[name])).mean() < 1:
        beside = [path for path in network.parent.iterdir() if path.suffix in NETWORK_SUFFIXES]
        for path in sorted(beside)[:20]:
            with suppress(InputError):
                if not differences(_outputs(path, inputs, None, logged.shape[1]))[is_other].any():
                    return replace(trace, other_network=(path, is_other))
    return trace


def _gains(
    joints: _PerJoint, robot: Robot, assumed: dict[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    gains = []
    for key, own in (("kp", robot.kp), ("kd", robot.kd)):
        logged = joints.read(f"{key}.", np.nan, required=False)[-1]
        if np.isnan(logged).all():
            assumed[key] = f"those of {robot.name}, as the trace has no columns {key}.JOINT"
        gains.append(np.array([tidy(gain) for gain in np.where(np.isnan(logged), own, logged)]))
    return gains[0], gains[1]


def _targets(joints: _PerJoint, kp: np.ndarray, kd: np.ndarray) -> np.ndarray:
    angles, speeds, torques = (
        joints.read(prefix, np.nan, required=False)
        for prefix in ("target.", "target_vel.", "feedforward.")
    )
    others = np.where(kd > 0, speeds, torques)
    return np.where((kp > 0) | np.isnan(others), angles, others)


def _add_unsettled(wiring: Wiring, trace: Trace, observed: set[int]) -> None:
    """Says what the trace does not move enough to settle."""
    commands = trace.commands
    still = [AXES[axis] for axis in range(3) if np.ptp(commands[:, axis]) == 0]
    if still:
        wiring.doubts.append(
            f"the trace never changes {listed(still)}, so where that goes in the observation is "
            "not settled; log a run with several values of each"
        )
    elif np.linalg.matrix_rank(commands - commands.mean(axis=0), 1e-4) < 3:
        wiring.doubts.append(
            "the trace changes vx, vy and wz only together, so which input is which is not "
            "settled; log a run that changes one at a time"
        )
    elif len(observed) < 3:
        missing = [AXES[axis] for axis in range(3) if axis not in observed]
        wiring.notes.append(f"No input shows {listed(missing)}.")
    sizes = np.linalg.norm(commands, axis=1)
    depends_on_rest = wiring.document.get("clock") or "walking" in str(
        wiring.document["observation"]
    )
    if depends_on_rest and sizes.min() > 0:
        wiring.assumed["standing"] = "nothing changes at rest, as the trace has no command of 0"
    elif depends_on_rest and (least := sizes[sizes > 0].min(initial=1)) > 0.05:
        wiring.assumed["standing"] = (
            f"only 0 means stand, as the trace has no other under {least:.2g}"
        )
    wiring.notes.append("A clip that the trace never reaches cannot be learnt from it.")


def _prove(trace: Trace, wiring: Wiring, policy: LoadedPolicy, robot: Robot) -> Proof:
    (logged,) = trace.networks[-1].outputs.values()
    ours = replay(policy, trace, logged)
    if np.isnan(trace.targets).all():  # The outputs are then all that can be compared.
        moved = np.zeros(trace.targets.shape)
        moved[:, policy.wiring.driven] = logged - ours.outputs
        trace = replace(trace, targets=ours.targets + policy.wiring.scale * moved)
    return compare(policy, trace, ours, logged, robot.joint_names, wiring.start_ticks)


def import_trace(network: Path, path: Path, output: Path, source: RobotSource) -> Imported:
    """Writes the policy of a network into a new folder, wired as a trace of it shows."""
    sidecar_files(network)  # Names what is wrong with the file before anything reads it.
    robot, assumed = load_robot(source), {}
    with error_context(path):
        columns = Columns(path)
        joints = _PerJoint(columns, robot)
        times_s = columns.stacked(["time"], required=True)[:, 0]
        period_s = float(np.mean(steps_s := np.diff(times_s)))
        if not 0.0005 < period_s <= 1 or steps_s.min() <= 0 or steps_s.max() > 1.9 * period_s:
            raise InputError("its time must be in s, and rise evenly with no call left out")
        kp, kd = _gains(joints, robot, assumed)
        trace = Trace(
            period_s=tidy(period_s, 0.02 * period_s),
            commands=columns.stacked([f"cmd_{axis}" for axis in AXES], required=True),
            states={0.0: _states(columns, joints)},
            networks=[],
            targets=_targets(joints, kp, kd),
            imu_acceleration_m_s2=columns.stacked(["acc_x", "acc_y", "acc_z"], required=False),
        )
        trace = _with_network(trace, columns, network.absolute())
        learner = Learner(trace, robot)
        wiring = learner.learn(kp, kd)
    wiring.assumed |= assumed
    (name,) = trace.networks[0].outputs
    if name != open_session(network).get_outputs()[0].name:
        wiring.document["output"] = name
    if joints.guess:
        wiring.assumed["joints"] = joints.guess
    if np.isnan(trace.targets).all():
        wiring.assumed["action"] = (
            "a scale of 0.25, and outputs in the order of the observed joints"
        )
        wiring.doubts.append("the trace has no columns target.JOINT, so action is not settled")
    if absent := [name for at, name in enumerate(robot.joint_names) if at not in joints.joints]:
        wiring.assumed["hold"] = (
            f"{some_of(absent)} stay in the robot's stance, as they are not logged"
        )
    if columns.is_cut:
        wiring.notes.append(f"Only the first {MOST_TICKS:,} ticks were read.")
    if learner.observed_terms() & {"gravity_from_xyzw", "gravity_from_wxyz"}:
        wiring.doubts.append(
            "its gravity fits base_qw to base_qz only in another order, so either the trace or the "
            "controller mixes them up; base_qw is the part that is 1 when there is no turn"
        )
    if wiring.unexplained and columns.are_rounded:
        wiring.doubts.append("the trace has too few digits; write at least seven")
    _add_unsettled(wiring, trace, learner.observed_axes())
    with atomic_folder(output) as folder:
        prove = partial(_prove, trace, wiring)
        return write_learnt(wiring, output.absolute().name, robot, folder, prove)
