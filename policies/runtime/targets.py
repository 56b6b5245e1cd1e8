"""From a network's outputs to joint targets."""

import numpy as np

from ...sim.control import Action
from ..schema import ActionRule
from .terms import TermContext


def clipped(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """Returns what `np.clip` would, which takes three times as long on short arrays."""
    return np.minimum(np.maximum(values, low), high)


class TargetRule:
    """Applies a policy's `action`, `hold` and `release` to its network's outputs."""

    def __init__(self, rule: ActionRule, context: TermContext) -> None:
        self._rule, self._context = rule, context
        self._is_relative = bool(rule.relative)
        wiring = context.wiring
        # The 0 at its end is for the joints that the network does not drive.
        self._outputs = np.zeros(len(wiring.driven) + 1)
        self._output_of_joint = np.full(len(wiring.scale), -1)
        self._output_of_joint[wiring.driven] = np.arange(len(wiring.driven))
        self._held = np.flatnonzero(context.wiring.held)
        self._hold_pose = context.wiring.hold_pose[self._held]

    def action(self, outputs: np.ndarray, tick: int) -> Action:
        """Returns the action for outputs in the network's order, and keeps them for the terms."""
        rule, context = self._rule, self._context
        file, wiring, goal = context.file, context.wiring, context.goal
        self._outputs[:-1] = outputs
        raw = self._outputs.take(self._output_of_joint)
        values = clipped(raw, -rule.clip, rule.clip) if rule.clip else raw
        context.last_action = raw if rule.observed == "raw" else values
        if (elapsed_s := tick * file.period_s) < rule.ramp_s:
            values = values * (elapsed_s / rule.ramp_s)

        targets, owned = self._targets(wiring.scale * values), wiring.owned
        if len(self._held):
            targets[self._held] = self._hold_pose
        if elapsed_s < file.release_blend_s:
            share = wiring.released * elapsed_s / file.release_blend_s
            targets, owned = targets + share * (goal.hold_pose - targets), owned | wiring.released
        return Action(targets, wiring.kp, wiring.kd, owned, wiring.torque_limit, goal.velocity)

    def _targets(self, scaled: np.ndarray) -> np.ndarray:
        context = self._context
        wiring = context.wiring
        targets = context.action_offset + scaled
        if (bounds := wiring.target_range) is not None:
            targets = clipped(targets, bounds[0], bounds[1])
        if self._is_relative:
            targets = targets + wiring.relative * context.state.joint_pos
        if self._rule.smoothing:
            last = context.memory.get("smoothed targets", context.state.joint_pos)
            average = wiring.smoothing * targets + (1 - wiring.smoothing) * last
            context.memory["smoothed targets"] = clipped(average, *wiring.smoothed_range)
            return context.memory["smoothed targets"].copy()
        return targets
