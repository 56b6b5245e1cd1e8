"""Upstream's per-run diagnostics, from the recording. None of them affects a score."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....files.tables import grouped
from ....recordings.recorder import Recorder
from ....sim.falls import DOWN_HEIGHT_M, DOWN_TILT_COSINE, trunk_height_m
from ....sim.pushes import Push
from ....sim.tasks.script import Script, sample_stride

AXES = ("vx", "vy", "wz")


def _plain(values: Any, decimals: int = 5) -> Any:
    return np.round(np.asarray(values, float), decimals).tolist()


def _rms(values: np.ndarray) -> Any:
    return np.sqrt(np.mean(np.square(values), axis=0))


def _by_axis(values: np.ndarray) -> dict[str, Any]:
    return dict(zip(AXES, _plain(values.T), strict=True))


def ideal_path(start: Sequence[float], commands: np.ndarray, period_s: float) -> np.ndarray:
    """Returns world x and y after following each command exactly, from a start of x, y and yaw."""
    yaw = start[2] + np.cumsum(commands[:, 2]) * period_s
    steps = (commands[:, 0] + 1j * commands[:, 1]) * np.exp(1j * yaw) * period_s
    path = complex(start[0], start[1]) + np.cumsum(steps)
    return np.c_[path.real, path.imag]


class Samples:
    """A finished run as upstream samples it: the state after each tick, labelled one tick early."""

    def __init__(self, finished: Recorder) -> None:
        recording, self.world = finished.recording, finished.episode.world
        task = finished.episode.task
        assert isinstance(task, Script)
        self.task = task
        self.ticks = ticks = recording.ticks[1:]
        self.times = recording.times_s[:-1].round(6)
        self._policy_info = finished.episode.policy.info
        self.period_s = self._policy_info.period_s
        self.qpos, self.commands = ticks["qpos"].astype(float), ticks["command"].astype(float)
        self.world_velocity = ticks["qvel"][:, [0, 1, 5]].astype(float)
        self.heading_velocity = recording.measured_velocity(slice(1, None))
        self._recording = recording

    def heading_at(self, index: int) -> float:
        """Returns the robot's heading in one sample, in rad."""
        return self._recording.heading_at(self.times[index] + self.period_s)

    def scripted_commands(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns each tick's command as the test asks it, and as clamped for the policy."""
        plan = self.task.plan
        keyframes = np.array([(0, 0, 0, 0), *plan.commands])
        asked = keyframes[np.searchsorted(keyframes[1:, 0], self.times, "right"), 1:]
        return asked, np.clip(asked, *np.transpose(plan.command_range(self._policy_info)))

    def tracking_rmse(self) -> np.ndarray:
        """Returns the RMS error in vx, vy and wz, in the heading frame."""
        return _rms(self.heading_velocity - self.commands)


def diagnose(samples: Samples, *, gait_symmetry: bool) -> dict[str, Any]:
    """Returns the `metrics` of one cell of `result.json`."""
    progress, zone = samples.task.progress, samples.task.plan.end_zone
    place = samples.qpos[:, :2]
    expected = ideal_path((*place[0], samples.heading_at(0)), samples.commands, samples.period_s)
    drift = np.linalg.norm(place - expected, axis=1)
    error = samples.world_velocity - samples.commands
    thin = slice(None, None, sample_stride(len(place)))
    return {
        "frames": len(place),
        "duration_s": _plain(samples.times[-1]),
        "fell": {"fell": progress["first_fall_s"] is not None, "time": progress["first_fall_s"]},
        "ending": {
            "down": progress["down"],
            "last_fall_time": progress["last_fall_s"],
            "stood": progress["stood"],
        },
        "goal": zone
        and {"reached": samples.task.miss_m == 0, "miss_m": round(samples.task.miss_m, 3)},
        "commandTracking": {
            # Upstream compares a world-frame velocity with the command, which is wrong after a
            # turn.
            "overall": _by_axis(_rms(error)),
            "headingFrame": _by_axis(samples.tracking_rmse()),
        },
        "drift": {
            "final_m": _plain(drift[-1]),
            "max_m": _plain(drift.max()),
            "rmse_m": _plain(_rms(drift)),
        },
        "series": {
            "time": _plain(samples.times[thin]),
            "drift": _plain(drift[thin]),
            "command": _by_axis(samples.commands[thin]),
            "actual": _by_axis(samples.world_velocity[thin]),
            "error": _by_axis(error[thin]),
        },
        "topDown": {"expected": _plain(expected[thin]), "actual": _plain(place[thin])},
        "actionSmoothness": _smoothness(samples),
        "gaitSymmetry": _symmetry(samples) if gait_symmetry else None,
        "perturbations": _perturbations(samples) if samples.task.plan.pushes else None,
    }


def _smoothness(samples: Samples) -> dict[str, float] | None:
    targets = samples.ticks["targets"].astype(float)
    if len(targets) < 4:
        return None
    change, jerk = np.diff(targets, axis=0), np.diff(targets, 3, axis=0) / samples.period_s**3
    return {
        "meanAbsDelta": _plain(abs(change).mean()),
        "rmsDelta": _plain(_rms(change.ravel())),
        "jerkLikeScore": _plain(abs(jerk).mean()),
    }


def _symmetry(samples: Samples) -> dict[str, Any] | None:
    angles = dict(
        zip(map(str.lower, samples.world.robot.joint_names), samples.qpos[:, 7:].T, strict=True)
    )
    pairs = []
    for name, left in angles.items():
        joint = name.removeprefix("left_")
        if joint != name and (right := angles.get(f"right_{joint}")) is not None:
            sign = -1 if "roll" in joint or "yaw" in joint else 1
            pairs.append({"joint": joint, "mirrorRmse": _plain(_rms(left - sign * right))})
    if not pairs:
        return None
    mean = _plain(np.mean([pair["mirrorRmse"] for pair in pairs]))
    limp = min(mean, 1.0)
    return {
        "pairs": pairs,
        "meanMirrorRmse": mean,
        "limpIndex": limp,
        "symmetryScorePercent": round(100 * (1 - limp), 2),
    }


def _mean_of(events: list[dict[str, Any]], key: str) -> float | None:
    values = [event[key] for event in events if event.get(key) is not None]
    return _plain(np.mean(values), 4) if values else None


def _perturbations(samples: Samples) -> dict[str, Any]:
    pushes = samples.task.plan.pushes
    starts = [-math.inf, *(push.start_s for push in pushes), math.inf]
    events = [_response(samples, push, starts[i], starts[i + 2]) for i, push in enumerate(pushes)]
    return {
        "total": len(events),
        "survived": sum(event["recovered"] is True for event in events),
        "scored": sum(event["score"] is not None for event in events),
        "meanScore": _mean_of(events, "score"),
        "meanTransmissibility": _mean_of(events, "transmissibility"),
        "meanRecoveryTau_s": _mean_of(events, "recoveryTau_s"),
        "meanPeakInstability": _mean_of(events, "peakInstability"),
        "byClass": {
            name: {"n": len(some), "meanScore": _mean_of(some, "score")}
            for name, some in grouped(events, lambda event: event["alignClass"]).items()
        },
        "events": events,
    }


def _response(samples: Samples, push: Push, previous_s: float, next_s: float) -> dict[str, Any]:
    world, times, start_s = samples.world, samples.times, push.start_s
    end_s = min(start_s + 2.5, next_s)
    at = min(int(np.searchsorted(times, start_s)), len(times) - 1)
    # Pushes that come together still get a sample each.
    first = max(min(int(np.searchsorted(times, max(start_s - 0.5, previous_s))), at - 1), 0)
    before = slice(first, max(at, 1))
    after = slice(at, max(int(np.searchsorted(times, end_s, "right")), at + 1))
    direction = complex(*push.direction[:2]) * np.exp(-1j * samples.heading_at(at))
    command = complex(*samples.commands[at, :2])
    align = "standstill"
    if abs(command) >= 0.05 and abs(direction) > 1e-6:
        cosine = (direction * command.conjugate()).real / abs(direction * command)
        align = "along" if cosine > 0.5 else "against" if cosine < -0.5 else "lateral"
    keyframes_s = [keyframe[0] for keyframe in samples.task.plan.commands]
    event = {
        "t": start_s,
        "force": push.force_n,
        "targetBody": push.body,
        "alignClass": align,
        "commandChangedNearPush": any(
            start_s - 0.5 < t < end_s and t != start_s for t in keyframes_s
        ),
    }
    down = samples.ticks["down"].astype(bool)
    if down[before].any():
        return event | {"recovered": None, "fallenBeforePush": True, "score": None}

    trunk_m, poses = world.robot.file.landmarks.trunk_position_m, samples.qpos[first : after.stop]
    height = np.array([trunk_height_m(trunk_m, qpos[:7], world.ground) for qpos in poses])
    window = slice(first, after.stop)
    errors = np.c_[
        (samples.heading_velocity[window] - samples.commands[window]) * (1, 1, 0.25), height
    ]
    calm = before.stop - first
    change = errors - errors[:calm].mean(axis=0)
    size = np.linalg.norm(change, axis=1)
    response = slice(at - first, None)
    mass_kg = world.model.body(push.body).subtreemass[0]
    kick = push.force_n * push.duration_s / mass_kg if mass_kg else 0
    tau_s = (
        np.maximum(size[response] - _rms(size[:calm]), 0).sum() * samples.period_s / kick
        if kick >= 0.05
        else 0
    )
    along_push = change[response, :2] @ (direction.real, direction.imag)

    tilt = np.arccos(np.clip(1 - 2 * (samples.qpos[after, 4:6] ** 2).sum(axis=1), -1, 1))
    standing_m = height[:calm].mean()
    sinking = (standing_m - height[response]) / (
        standing_m - DOWN_HEIGHT_M * world.robot.size_ratio
    )
    peak = (
        1.0
        if down[after].any()
        else min(max((tilt / math.acos(DOWN_TILT_COSINE)).max(), sinking.max(), 0), 1)
    )
    return event | {
        "recovered": not down[after].any(),
        "lowSignal": bool(kick < 0.05),
        "transmissibility": _plain(along_push.max() / kick, 4) if kick >= 0.05 else None,
        "recoveryTau_s": _plain(tau_s, 4) if kick >= 0.05 else None,
        "peakInstability": _plain(peak, 4),
        "score": _plain((1 - peak) * 0.5 / (0.5 + tau_s), 4),
    }
