"""From a network's outputs to joint targets."""

import numpy as np

from ...sim.control import Action
from ..schema import ActionRule
from .modifiers import filtered
from .terms import TermContext


def clipped(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """Returns what `np.clip` would, which takes three times as long on short arrays."""
    return np.minimum(np.maximum(values, low), high)


class TargetRule:
    """Applies a policy's `action`, `hold` and `release` to its network's outputs."""

    def __init__(self, rule: ActionRule, context: TermContext) -> None:
        self._rule, self._context = rule, context
        wiring = context.wiring
        # The 0 at its end is for the joints that the network does not drive.
        self._outputs = np.zeros(len(wiring.driven) + 1)
        self._output_of_joint = np.full(len(wiring.scale), -1)
        self._output_of_joint[wiring.driven] = np.arange(len(wiring.driven))
        self._held = np.flatnonzero(context.wiring.held)
        self._hold_pose = context.wiring.hold_pose[self._held]

    def observe(self, outputs: np.ndarray) -> np.ndarray:
        """Keeps outputs for the terms, and returns them clipped and in the robot's order."""
        self._outputs[:-1] = outputs
        raw = self._outputs.take(self._output_of_joint)
        bounds = self._context.wiring.output_range
        values = raw if bounds is None else clipped(raw, bounds[0], bounds[1])
        self._context.last_action = raw if self._rule.observed == "raw" else values
        return values

    def action(self, outputs: np.ndarray, tick: int) -> Action:
        """Returns the action for outputs in the network's order, and keeps them for the terms."""
        rule, context = self._rule, self._context
        file, wiring, goal = context.file, context.wiring, context.goal
        values = self.observe(outputs)
        if rule.filter:
            past = context.memory.get("filtered outputs")
            values, context.memory["filtered outputs"] = filtered(values, rule.filter, past)
        if (elapsed_s := tick * file.period_s) < rule.ramp_s:
            values = values * (elapsed_s / rule.ramp_s)

        targets, owned = self._targets(wiring.scale * values), wiring.owned
        if len(self._held):
            targets[self._held] = self._hold_pose
        if elapsed_s < file.release_blend_s:
            share = wiring.released * elapsed_s / file.release_blend_s
            targets, owned = targets + share * (goal.hold_pose - targets), owned | wiring.released
        action = Action(targets, wiring.kp, wiring.kd, owned, wiring.torque_limit, goal.velocity)
        if rule.relative or rule.speed or rule.torque:
            self._move_to_speed_and_torque(action)
        return action

    def _move_to_speed_and_torque(self, action: Action) -> None:
        """Moves the targets that are no angles into the fields for them."""
        wiring, targets = self._context.wiring, action.targets
        driven = wiring.owned & ~wiring.held
        speed, torque, relative = driven & (wiring.by_speed, wiring.by_torque, wiring.relative)
        # A target that moves with its joint is a constant torque. Motors take float32.
        lead_rad = (targets.astype(np.float32) - self._context.state.joint_pos).astype(np.float32)
        lead_nm = wiring.kp.astype(np.float32) * lead_rad.astype(float)
        action.speed = np.where(speed, targets, 0)
        action.torque = np.where(relative, lead_nm, np.where(torque, targets, 0))
        action.targets = np.where(speed | torque, 0, targets)
        action.kp = np.where(relative, 0, wiring.kp)

    def _targets(self, scaled: np.ndarray) -> np.ndarray:
        context = self._context
        wiring = context.wiring
        targets = context.action_offset + scaled
        if (bounds := wiring.target_range) is not None:
            targets = clipped(targets, bounds[0], bounds[1])
        if self._rule.relative:
            targets = targets + wiring.relative * context.state.joint_pos
        if self._rule.smoothing:
            last = context.memory.get("smoothed targets", context.state.joint_pos)
            average = wiring.smoothing * targets + (1 - wiring.smoothing) * last
            context.memory["smoothed targets"] = clipped(average, *wiring.smoothed_range)
            targets = context.memory["smoothed targets"].copy()
        if rate := self._rule.max_rate_rad_s:
            last = context.memory.get("slowed targets", context.action_offset)
            most = np.where(
                wiring.by_speed | wiring.by_torque, np.inf, rate * context.file.period_s
            )
            context.memory["slowed targets"] = clipped(targets, last - most, last + most)
            targets = context.memory["slowed targets"].copy()
        return targets
