"""Putting together a `policy.yaml` from traces: of the outputs first, then of each input."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...files.errors import InputError
from ...files.phrases import counted, listed, some_of
from ...sim.robots import Robot
from ...sim.robots.joints import as_per_joint
from ..runtime.terms.slips import SLIPS
from ..schema import Standing
from .dead_band import DeadBand, learn_dead_band
from .gait import learn_gait
from .layout import Vocabulary, observation_of, with_one_history, with_zeroed_joints
from .lines import tidy
from .matching import CONSTANT, NO_CLIP, Matcher, Source
from .outputs import learn_output_rule
from .signals import PER_JOINT, Signals, helper_name
from .trace import Trace

AXES = ("vx", "vy", "wz")
ASSUMED_COMMANDS = {"vx": (-0.5, 1.0), "vy": (-0.5, 0.5), "wz": (-0.8, 0.8)}
_VAGUE_DEAD_BAND = 0.05


@dataclass
class Wiring:
    """The keys of a `policy.yaml` as they were learnt, and what is in doubt about them."""

    document: dict[str, Any] = field(default_factory=dict)
    assumed: dict[str, str] = field(default_factory=dict)
    not_applied: dict[str, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    """Why it must stay a draft, whatever the proof shows."""
    unexplained: list[str] = field(default_factory=list)
    """The inputs and targets for which no source was found."""
    notes: list[str] = field(default_factory=list)
    start_ticks: int = 0
    """For this many ticks, the controller waits or its history holds what came before the trace."""


def spans(places: list[int]) -> str:
    """Returns numbers as text such as "3-5, 9"."""
    starts = [place for place in places if place - 1 not in places]
    ends = [place for place in places if place + 1 not in places]
    return some_of([str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True)], 6)


def _all_inputs(trace: Trace) -> np.ndarray:
    return np.hstack([values for calls in trace.networks for values in calls.inputs.values()])


class Learner:
    """Learns from one trace, and takes the clips from another in which everything is large."""

    def __init__(self, trace: Trace, robot: Robot, violent: Trace | None = None) -> None:
        self._robot, self._names = robot, robot.joint_names
        self._traces = [trace, violent] if violent else [trace]
        self.wiring = Wiring({"period_s": trace.period_s})
        self._rule = learn_output_rule(trace)
        self._skip_wait()
        self._matcher = matcher = self._matched()
        self._clips = np.array([source.clip if source else NO_CLIP for source in matcher.sources])
        self._sources = matcher.sources
        self._driven = self._driven_joints()
        self._listed = self._observed_joints() or self._driven

    def _skip_wait(self) -> None:
        """Many controllers let the robot settle first. A policy that takes over must not wait."""
        if not (ticks := self._rule.waiting_ticks(trace := self._traces[0])):
            return
        self.wiring.start_ticks = ticks
        self.wiring.not_applied["start"] = (
            f"it holds a pose for its first {ticks * trace.period_s:.2g} s, and the imported "
            "policy acts at once"
        )
        for place, one in enumerate(self._traces):
            waits = np.arange(len(one))[:, None] < ticks
            self._traces[place] = replace(one, targets=np.where(waits, np.nan, one.targets))

    def _matched(self) -> Matcher:
        document, trace = self.wiring.document, self._traces[0]
        signals = Signals(trace, self._robot, self._rule.output_name)
        matcher, usual = Matcher(_all_inputs(trace), signals), signals.usual()
        matcher.match(usual)
        commands = self._dead_band(matcher).applied_to(trace.commands)
        flags = [trace.other_network[1]] if trace.other_network else []
        clock, standing = None, Standing()
        if matcher.open or flags:
            newest = matcher.inputs[:, matcher.newest_open()]
            newest = newest[:, np.sort(np.unique(newest, axis=1, return_index=True)[1])]
            clock, standing = learn_gait(newest, commands, trace.period_s, flags)
            matcher.match(signals.add_gait(clock, standing, commands))
            matcher.match_late_constants()
            matcher.match(signals.of_other_bodies())
            matcher.match_filtered(usual)
        for violent in self._traces[1:]:
            large = Signals(violent, self._robot, self._rule.output_name)
            large.add_gait(clock, standing, violent.commands)
            matcher.add_clips(_all_inputs(violent), large)
        terms = {source.quantity.term for source in matcher.sources if source}
        if clock and any(term.startswith("clock") for term in terms):
            document["clock"] = clock.model_dump(exclude_defaults=True)
        document["standing"] = standing.model_dump(exclude_defaults=True)
        self._sizes = {"constant": 1} | {
            one.quantity.term: signals[one.quantity].shape[1]
            for one in matcher.sources
            if one and one.quantity != CONSTANT
        }
        return matcher

    def _dead_band(self, matcher: Matcher) -> DeadBand:
        wiring = self.wiring
        band = learn_dead_band(self._traces[0].commands, matcher.inputs, matcher.sources)
        if band.size:
            wiring.document |= {"dead_band": band.size, "dead_band_of": band.measure}
        if not band.fits:
            wiring.unexplained.append("which small commands it takes for 0")
        elif band.size and band.least_kept - band.largest_zeroed > _VAGUE_DEAD_BAND:
            between = f"between {band.largest_zeroed:.2g} and {band.least_kept:.2g}"
            wiring.assumed["dead_band"] = f"a value {between}, as no command lay there"
        return band

    def _of(self, *terms: str) -> list[tuple[int, Source]]:
        """The inputs that are of these terms, each with its column."""
        return [
            (c, one) for c, one in enumerate(self._sources) if one and one.quantity.term in terms
        ]

    def _observed_joints(self) -> list[int]:
        """The joints in the order in which the network is told of them."""
        orders = [dict.fromkeys(one.place for _, one in self._of(term)) for term in PER_JOINT[::-1]]
        return list(max(orders, key=len) | orders[1])

    def _driven_joints(self) -> list[int]:
        """The joint of each output. An output that moves none gets one that is left over."""
        by_output = {output: joint for joint, (output, _) in self._rule.lines.items()}
        order = dict.fromkeys([*self._observed_joints(), *range(len(self._names))])
        spare = [j for j in order if j not in by_output.values() and not self._robot.passive[j]]
        width = self._traces[0].networks[-1].outputs[self._rule.output_name].shape[1]
        if width - len(by_output) > len(spare):
            raise InputError(
                f"the network gives {width} outputs, and {self._robot.name} has only "
                f"{len(by_output) + len(spare)} motors; name the policy's own robot with --robot"
            )
        return [by_output[out] if out in by_output else spare.pop(0) for out in range(width)]

    def _take_observation_clip(self) -> None:
        """Makes a clip that every input obeys the clip of the whole observation."""
        inputs = np.vstack([_all_inputs(trace) for trace in self._traces])
        limit, of_states = abs(inputs).max(), self._of("joint_vel", "joint_pos", "base_ang_vel")
        if any(np.isclose(abs(self._clips[column]), limit).any() for column, _ in of_states):
            self.wiring.document["observation_clip"] = tidy(float(limit))
            at_limit = np.isclose(abs(self._clips), limit)
            self._clips = np.where(at_limit, NO_CLIP, self._clips)

    def _take_output_clip(self, action: dict[str, Any]) -> None:
        """Finds where outputs and targets are limited, and whether `last_action` shows that."""
        rule, clip = self._rule, np.tile(NO_CLIP, (len(self._driven), 1)).T
        observed, unclipped = self._of("last_action"), clip.copy()
        for column, source in observed:
            bounds = np.sort((self._clips[column] - source.line.bias) / source.line.scale)
            clip[:, source.place] = np.clip(clip[:, source.place], *bounds)
        if np.isfinite(clip).any() and not rule.goes_beyond(self._traces, clip):
            self._clips[[column for column, _ in observed]] = NO_CLIP
        else:
            clip = unclipped
        ranges = rule.target_ranges(self._traces, clip)
        as_outputs = [
            (bound - rule.lines[joint][1].bias) / rule.lines[joint][1].scale
            for joint, bounds in ranges.items()
            for bound in bounds
            if np.isfinite(bound)
        ]
        limit = tidy(float(np.median(np.abs(as_outputs or [0]))), 1e-4)
        uniform = np.tile((-limit, limit), (len(self._driven), 1)).T
        is_uniform = len(as_outputs) > 1 and np.ptp(np.abs(as_outputs)) < 1e-3
        if clip is unclipped and is_uniform and not rule.goes_beyond(self._traces, uniform):
            clip, ranges, action["observed"] = uniform, {}, "raw"
        if np.isfinite(clip).any():
            action["clip"] = self._clip_key(clip)
        if ranges and self._are_joint_limits(ranges) and not (action["speed"] or action["torque"]):
            action["target_range"] = "joint_limits"
        elif ranges:
            action["target_range"] = {self._names[j]: list(bounds) for j, bounds in ranges.items()}

    def _are_joint_limits(self, ranges: dict[int, tuple[float, float]]) -> bool:
        """Whether targets stop at the joints' limits, and nowhere else."""
        low, high = (limits := self._robot.joint_range).T
        targets = np.vstack([trace.targets for trace in self._traces])
        seen = np.array(list(ranges.values()))
        at_limits = np.isclose(seen, limits[list(ranges)], rtol=0, atol=1e-5) | np.isinf(seen)
        are_beyond = (targets < low - 1e-4) | (targets > high + 1e-4)
        return bool(at_limits.all() and not are_beyond.any())

    def _clip_key(self, clip: np.ndarray) -> Any:
        """`action.clip`. A limit that only some outputs reached is taken for all of them."""
        sizes = {tidy(size) for size in abs(clip[np.isfinite(clip)]).tolist()}
        if len(sizes) == 1 and not self._rule.goes_beyond(
            self._traces, np.outer((-1, 1), [*sizes])
        ):
            return sizes.pop()
        by_joint = zip(self._driven, clip.T.tolist(), strict=True)
        return {
            self._names[j]: [tidy(b) if np.isfinite(b) else b for b in pair] for j, pair in by_joint
        }

    def _pose(self, offsets: np.ndarray, is_angle: np.ndarray) -> tuple[np.ndarray, bool]:
        """The default pose, and whether observed angles are relative to it."""
        pose = np.where(np.isfinite(offsets) & is_angle, offsets, self._robot.stance)
        angles = [source for _, source in self._of("joint_pos")]
        if any(source.line.bias for source in angles) or not np.nan_to_num(offsets).any():
            for source in sorted(angles, key=lambda source: bool(source.line.bias)):
                scale, bias, error = source.line
                pose[source.place] = tidy(-bias / scale, error / abs(scale) / 4)
        usual = np.nanmedian(self._traces[0].states[0].qpos[:, 7:], axis=0)[self._driven]
        distances = [
            np.linalg.norm(usual - one[self._driven]) for one in (pose, self._robot.stance)
        ]
        if not pose[self._driven].any() and distances[1] < distances[0] / 2:
            return self._robot.stance, False  # The network gives whole angles.
        return pose, any(source.line.bias for source in angles) or not pose[self._listed].any()

    def _action(self, by_speed: np.ndarray, by_torque: np.ndarray) -> tuple[np.ndarray, bool]:
        """Writes `action`, `hold` and `default_pose`, and returns what `_pose` does."""
        document, rule, names = self.wiring.document, self._rule, self._names
        scales, offsets = np.full((2, len(names)), np.nan)
        for joint, (_, line) in rule.lines.items():
            scales[joint], offsets[joint] = line[:2]
        is_angle = ~(by_speed | by_torque)
        held = {j: angle for j, angle in rule.held.items() if not self._robot.passive[j]}
        offsets[list(held)] = list(held.values())
        pose, is_relative = self._pose(offsets, is_angle)
        usual = np.median(scales[np.isfinite(scales)]) if rule.lines else 0.25
        action: dict[str, Any] = {"scale": _by_name(np.nan_to_num(scales, nan=usual), names)}
        if self._driven != self._listed:
            action["joints"] = [names[joint] for joint in self._driven]
        other = [j for j in rule.lines if abs(offsets[j] - pose[j] * is_angle[j]) > 2e-6]
        if other:
            action["offset"] = {names[joint]: float(offsets[joint]) for joint in sorted(other)}
        for key, mask in (("speed", by_speed), ("torque", by_torque)):
            action[key] = [names[joint] for joint in self._driven if mask[joint]]
        action |= {"filter": rule.filter, "ramp_s": rule.ramp_s}
        if rule.max_change_rad:
            action["max_rate_rad_s"] = tidy(rule.max_change_rad / document["period_s"], 1e-4)
        self._take_output_clip(action)
        document["joints"] = [names[joint] for joint in self._listed]
        document |= {"default_pose": _by_name(pose, names), "action": action}
        document["hold"] = {names[joint]: angle for joint, angle in held.items()}
        unexplained = [*rule.unexplained, *(j for j in rule.lines if j not in self._driven)]
        if unexplained:
            self.wiring.unexplained.append(
                f"the targets of {some_of([names[j] for j in unexplained])}"
            )
        return pose, is_relative

    def _commands(self) -> None:
        """Writes the ranges: those to which the command is clipped, or else usual ones."""
        ranges, assumed = dict(ASSUMED_COMMANDS), set(AXES)
        for column, source in self._of("command"):
            bounds = np.sort((self._clips[column] - source.line.bias) / source.line.scale)
            if np.isfinite(bounds).all():
                ranges[AXES[source.place]] = tidy(bounds[0]), tidy(bounds[1])
                assumed.discard(AXES[source.place])
        self.wiring.document["commands"] = ranges
        if assumed:
            which = listed([axis for axis in AXES if axis in assumed])
            self.wiring.assumed["commands"] = f"usual ranges for {which}; give those of training"

    def _networks(self, words: Vocabulary) -> None:
        """Writes each network with its observation. The last is the policy's own."""
        document, trace, start = self.wiring.document, self._traces[0], 0
        sources = [
            one and replace(one, clip=(low, high))
            for one, (low, high) in zip(self._sources, self._clips.tolist(), strict=True)
        ]
        for place, calls in enumerate(trace.networks):
            observations = {}
            for name, values in calls.inputs.items():
                own = sources[start : (start := start + values.shape[1])]
                observations[name] = observation_of(with_zeroed_joints(own, self._listed), words)
                if missing := [column for column, source in enumerate(own) if source is None]:
                    of = f" of {calls.path.name}" if len(trace.networks) > 1 else ""
                    which = f" in {name}" if len(calls.inputs) > 1 else ""
                    self.wiring.unexplained.append(f"inputs {spans(missing)}{which}{of}")
            first, *others = observations
            if calls is not trace.networks[-1]:
                helper = {"network": str(calls.path), "observation": observations[first]}
                document.setdefault("helpers", {})[helper_name(place)] = helper
                continue
            document |= with_one_history(observations[first])
            document["inputs"] = {name: observations[name] for name in others}
            document |= {"network": str(calls.path), "recurrent": calls.recurrent}
            if self._rule.output_name != next(iter(calls.outputs)):
                document["output"] = self._rule.output_name
        if trace.other_network:
            document["standing_network"] = str(trace.other_network[0])

    def _remarks(self) -> None:
        wiring, known = self.wiring, [source for source in self._sources if source]
        oldest = max((source.lag or 0 for source in known), default=0)
        if any(not source.fills for source in known):
            wiring.start_ticks = max(wiring.start_ticks, oldest)
            key = "history" if "history" in wiring.document else "observation"
            wiring.assumed[key] = "what fills the history at first, as neither kind of fill fits"
        if odd := sorted({source.quantity.term for source in known if source.has_odd_start}):
            wiring.start_ticks = max(wiring.start_ticks, 1 + oldest)
            wiring.not_applied["first tick"] = (
                f"it has other values for {some_of(odd)} than later ones lead back to"
            )
        heights = [source for _, source in self._of("base_height") if not source.lag]
        if len(heights) > 3:
            wiring.doubts.append(
                f"{counted(len(heights), 'input')} follow the base's height, as a scan of flat "
                "ground does; put a height_scan with its grid in their place"
            )
        for term in sorted({source.quantity.term for _, source in self._of(*SLIPS)}):
            wiring.notes.append(
                f"Warning: it {SLIPS[term]}. That is copied as the term {term}, but training most "
                "likely had no such slip."
            )

    def observed_terms(self) -> set[str]:
        """Returns the terms that some input shows."""
        return {source.quantity.term for source in self._sources if source}

    def observed_axes(self) -> set[int]:
        """Returns the axes of the command that some input shows."""
        return {source.place for _, source in self._of("command")}

    def learn(self, kp: np.ndarray, kd: np.ndarray) -> Wiring:
        """Returns the wiring, with these gains. They tell which targets are no angles."""
        self._take_observation_clip()
        self._commands()
        pose, is_relative = self._action((kp == 0) & (kd != 0), (kp == 0) & (kd == 0))
        self._networks(
            Vocabulary(self._names, self._listed, pose if is_relative else None, self._sizes)
        )
        self._remarks()
        self.wiring.document |= {"kp": _by_name(kp, self._names), "kd": _by_name(kd, self._names)}
        return self.wiring


def _by_name(values: np.ndarray, names: list[str]) -> float | dict[str, float]:
    stated = as_per_joint(values, names, digits=8)
    return stated["*"] if list(stated) == ["*"] else stated
