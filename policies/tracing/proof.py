"""Replaying a trace through a written policy, and measuring how far the two differ."""

from typing import NamedTuple

import numpy as np

from ...sim.control import Goal
from ..policy import LoadedPolicy
from ..runtime.controller import NetworkController
from .trace import Trace

TOLERANCE_RAD = 1e-4
_INPUT_TOLERANCE = 1e-4


class Replay(NamedTuple):
    """What a policy made of a trace's states, with a row for each tick."""

    inputs: np.ndarray
    outputs: np.ndarray
    targets: np.ndarray
    """Angles, or speeds or torques for the joints that take those."""


class Proof(NamedTuple):
    """How a policy differs from the run that it was compared with."""

    ticks: int
    target_error_rad: float
    """The largest. A speed counts by the angle that it makes in a tick."""
    worst_joint: str
    torque_error_nm: float | None
    wrong_inputs: list[str]
    """Each with its place and its name."""
    outputs_differ: bool
    """Whether the network gave other outputs for the same inputs."""

    @property
    def holds(self) -> bool:
        """Whether the policy gives the run's targets."""
        return self.target_error_rad <= TOLERANCE_RAD


def replay(
    policy: LoadedPolicy, trace: Trace, logged_outputs: np.ndarray, *, samples: bool = False
) -> Replay:
    """Gives a policy each tick's state and command.

    Its `last_action` is the trace's. No robot answers these targets, so a network that was fed its
    own outputs could drift away on rounding alone. If the trace's network `samples`, all outputs
    are the trace's, since its noise cannot be drawn again.
    """
    controller, wiring, rows = policy.controller, policy.wiring, []
    assert isinstance(controller, NetworkController)
    policy.reset()
    for state, command, outputs in zip(trace.replay(), trace.commands, logged_outputs, strict=True):
        controller.given_outputs = outputs if samples else None
        action = policy.act(state, Goal(policy.info.default_pose, command.tolist()))
        targets = action.targets
        if action.speed is not None and action.torque is not None:
            targets = np.select(
                [wiring.by_speed, wiring.by_torque], [action.speed, action.torque], targets
            )
        assert controller.last_values
        rows.append((*controller.last_values, np.where(wiring.owned, targets, np.nan)))
        controller.follow(outputs)
    controller.given_outputs = None
    return Replay(*(np.array(column, float) for column in zip(*rows, strict=True)))


def compare(
    policy: LoadedPolicy,
    trace: Trace,
    ours: Replay,
    logged_outputs: np.ndarray,
    joint_names: list[str],
    start_ticks: int,
    torque_errors_nm: np.ndarray | None = None,
) -> Proof:
    """Compares a replay with its trace, after `start_ticks`.

    `torque_errors_nm` has each tick's largest at each joint. They show what a limit hid.
    """
    assert policy.network_layout
    names, wiring = policy.network_layout.input_names, policy.wiring
    theirs = np.hstack(list(trace.networks[-1].inputs.values()))
    off = ~(abs(ours.inputs - theirs) <= _INPUT_TOLERANCE * (1 + abs(theirs)))
    # At the end of a cycle, rounding decides whether a raw phase is 1 or 0.
    at_a_wrap = off & (ours.inputs == 0) & [name.startswith("clock_phase") for name in names]
    counts = (np.arange(len(trace)) >= start_ticks) & ~(at_a_wrap & (off.mean(0) < 0.2)).any(axis=1)

    per_unit = np.where(wiring.by_speed, trace.period_s, np.where(wiring.by_torque, 0.01, 1))
    errors = np.where(np.isnan(trace.targets), 0, abs(ours.targets - trace.targets)) * per_unit
    if torque_errors_nm is not None:
        errors = np.fmax(errors, torque_errors_nm / np.where(wiring.kp > 0, wiring.kp, np.inf))
    worst = np.nan_to_num(errors[counts], nan=np.inf).max(axis=0) * wiring.owned
    wrong = np.flatnonzero(off[counts].any(axis=0)).tolist()
    differs = not np.allclose(ours.outputs[counts], logged_outputs[counts], atol=1e-3)
    return Proof(
        ticks=int(counts.sum()),
        target_error_rad=float(np.nanmax(worst)),
        worst_joint=joint_names[int(np.nanargmax(worst))],
        torque_error_nm=None if torque_errors_nm is None else float(torque_errors_nm[counts].max()),
        wrong_inputs=[f"{at} ({names[at]})" for at in wrong if not names[at].startswith("unexpl")],
        outputs_differ=differs and not wrong,
    )
