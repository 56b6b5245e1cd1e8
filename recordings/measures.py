"""What a run asked of the robot: torque, speed, power, vibration, slip and the like.

Only the time in which the policy had the robot up counts. The drop at the start and the flailing
of a fall would otherwise be the peak of every measure. docs/hardware.md defines each one.
"""

import math
from typing import NamedTuple

import numpy as np

from ..sim.load_log import LoadSamples
from ..sim.world import World
from .recorder import Recorder
from .recording import Recording

SETTLING_S = 1.0
BEFORE_FALL_S = 1.0
VIBRATION_ABOVE_HZ = 6.0
"""Steps come two or three times a second, so what is faster than this is not gait."""
AT_LIMIT_SHARE = 0.99
GRAVITY_M_S2 = 9.81
_SEGMENT_S = 2.0
_SHORTEST_S = 0.5
_WALKING_M_S = 0.05
_LANDING_S = 0.1
_ARRIVING_S = 0.05

MEASURES = {
    "peak_torque_nm": "peak torque N·m",
    "peak_torque_share": "peak torque / limit",
    "rms_torque_share": "RMS torque / limit",
    "at_limit_share": "time at limit",
    "peak_joint_speed_rad_s": "peak joint speed rad/s",
    "joint_limit_hits": "joint-limit hits",
    "power_w": "power W",
    "cost_of_transport": "cost of transport",
    "action_rate_rad_s": "action rate rad/s",
    "vibration_rad_s": "vibration rad/s",
    "foot_slip_m_s": "foot slip m/s",
    "landing_force_weights": "landing force / weight",
    "speed_error_m_s": "speed error m/s",
    "turn_error_rad_s": "turn error rad/s",
}
"""Each measure's key, and its heading in a table. Less is gentler in all of them."""


class JointLoads(NamedTuple):
    """Measures with one value for each joint."""

    peak_torque_nm: np.ndarray
    peak_torque_share: np.ndarray
    rms_torque_share: np.ndarray
    at_limit_share: np.ndarray
    peak_speed_rad_s: np.ndarray
    vibration_rad_s: np.ndarray


def upright_span_s(recording: Recording, policy_from_s: float = 0) -> tuple[float, float]:
    """Returns from when to when a run is measured: after it settles, and before its first fall."""
    start_s = max(policy_from_s, recording.start_s) + SETTLING_S
    down_s = recording.times_s[recording.ticks["down"] > 0]
    down_s = down_s[down_s > policy_from_s]
    return start_s, float(down_s[0] - BEFORE_FALL_S) if len(down_s) else recording.end_s


def speed_spectrum(samples: LoadSamples) -> tuple[np.ndarray, np.ndarray]:
    """Returns frequencies in Hz, and the mean square of each joint's speed at each of them.

    It is Welch's method, written out because importing `scipy.signal` takes as long as a run.
    """
    interval_s = float(samples.time_s[1] - samples.time_s[0])
    length = min(round(_SEGMENT_S / interval_s), len(samples.time_s))
    windows = np.lib.stride_tricks.sliding_window_view(samples.joint_vel_rad_s, length, axis=0)
    segments = windows[:: max(length // 2, 1)]
    taper = np.hanning(length).astype(np.float32)
    amplitudes = np.fft.rfft((segments - segments.mean(axis=2, keepdims=True)) * taper)
    mean_squares = (amplitudes.real**2 + amplitudes.imag**2).mean(axis=0).T
    return np.fft.rfftfreq(length, interval_s), 2 * mean_squares / (length * (taper**2).sum())


def joint_loads(world: World, samples: LoadSamples) -> JointLoads:
    """Returns each joint's load, against the torque that its motor could give at each moment."""
    torque_nm, speed_rad_s = abs(samples.torque_nm), samples.joint_vel_rad_s
    rated_nm = np.maximum(world.motors.torque_range_nm(np.zeros_like(world.joint_vel))[:, 1], 1e-9)
    if world.motors.curves:
        ranges = world.motors.torque_range_nm(speed_rad_s.astype(float))
        available_nm = np.where(samples.torque_nm < 0, -ranges[..., 0], ranges[..., 1])
        shares = np.where(available_nm > 1e-6, torque_nm / np.maximum(available_nm, 1e-6), 1)
    else:
        shares = torque_nm / rated_nm.astype(np.float32)
    frequencies_hz, mean_squares = speed_spectrum(samples)
    loads = JointLoads(
        peak_torque_nm=torque_nm.max(axis=0),
        peak_torque_share=np.minimum(shares.max(axis=0), 1),
        rms_torque_share=np.sqrt(np.square(torque_nm).mean(axis=0)) / rated_nm,
        at_limit_share=(shares >= AT_LIMIT_SHARE).mean(axis=0),
        peak_speed_rad_s=abs(speed_rad_s).max(axis=0),
        vibration_rad_s=np.sqrt(mean_squares[frequencies_hz > VIBRATION_ABOVE_HZ].sum(axis=0)),
    )
    for values in loads:
        values[world.robot.passive] = 0  # There is no motor to load.
    return loads


def measure(
    recorder: Recorder, span_s: tuple[float, float] | None = None
) -> dict[str, float | None]:
    """Returns every measure of a run whose world logged its load, each for the worst joint.

    A measure that does not apply is None, as all are for a robot that was never up for long.
    """
    recording, episode = recorder.recording, recorder.episode
    world = episode.world
    assert world.load_log, "call world.log_load() before the run"
    start_s, end_s = span_s or upright_span_s(recording, world.time_s - episode.task.clock_s)
    samples = world.load_log.samples().between(start_s, end_s)
    found: dict[str, float] = {}
    if len(samples.time_s) and samples.time_s[-1] - samples.time_s[0] >= _SHORTEST_S:
        rows = slice(recording.index_at(start_s), recording.index_at(end_s) + 1)
        found = _of_joints(world, recording, rows) | _of_motors(world, samples)
        if world.robot.feet:
            found |= _of_gait(world, recording, rows, samples, found["power_w"])
    return {key: _rounded(found.get(key, math.nan)) for key in MEASURES}


def measure_joints(world: World, recording: Recording) -> dict[str, float | None]:
    """Returns the measures that a recording's rows give alone, as for a real robot's log."""
    ticks, unknown = recording.ticks, np.full(len(recording.ticks), np.nan)
    times_s = np.median(np.diff(recording.times_s)) * np.arange(len(ticks))  # A spectrum's grid.
    samples = LoadSamples(times_s, ticks["torque"], ticks["qvel"][:, 6:], unknown, unknown)
    found = _of_joints(world, recording, slice(None)) | _of_motors(world, samples)
    return {key: _rounded(found[key]) for key in MEASURES if key in found}


def _rounded(value: float) -> float | None:
    return float(f"{value:.4g}") if math.isfinite(value) else None


def _of_motors(world: World, samples: LoadSamples) -> dict[str, float]:
    loads = joint_loads(world, samples)
    return {
        "peak_torque_nm": loads.peak_torque_nm.max(),
        "peak_torque_share": loads.peak_torque_share.max(),
        "rms_torque_share": loads.rms_torque_share.max(),
        "at_limit_share": loads.at_limit_share.max(),
        "peak_joint_speed_rad_s": loads.peak_speed_rad_s.max(),
        "vibration_rad_s": loads.vibration_rad_s.max(),
        "power_w": abs(samples.torque_nm * samples.joint_vel_rad_s).sum(axis=1).mean(),
    }


def _of_joints(world: World, recording: Recording, rows: slice) -> dict[str, float]:
    ticks, robot = recording.ticks[rows], world.robot
    angles = ticks["qpos"][:, 7 : 7 + len(robot.joint_names)]
    at_stop = (angles <= robot.joint_range[:, 0]) | (angles >= robot.joint_range[:, 1])
    at_stop[:, robot.fingers] = False  # They open and shut against their stops by design.
    at_stop[:, robot.passive] = False
    periods_s = np.diff(recording.times_s[rows])[:, None]
    found = {"joint_limit_hits": (at_stop[1:] & ~at_stop[:-1]).sum()}
    if (follows_angles := ticks["kp"].any(axis=0)).any():
        targets = ticks["targets"].compress(follows_angles, axis=1)
        found["action_rate_rad_s"] = _rms(np.diff(targets, axis=0) / periods_s)
    return found


def _of_gait(
    world: World, recording: Recording, rows: slice, samples: LoadSamples, power_w: float
) -> dict[str, float]:
    ticks, times_s = recording.ticks[rows], recording.times_s[rows]
    weight_n = GRAVITY_M_S2 * world.model.body_subtreemass[world.robot.base]
    velocity = _over_a_stride(recording.measured_velocity(rows), times_s)
    touchdowns_s = times_s[:-1][(ticks["feet"][1:] & ~ticks["feet"][:-1]) > 0]
    found = {
        "landing_force_weights": _landing_force_n(samples, touchdowns_s) / weight_n,
        "foot_slip_m_s": _slip_m_s(samples, touchdowns_s),
    }
    if (speed_m_s := np.linalg.norm(velocity[:, :2], axis=1).mean()) > _WALKING_M_S:
        found["cost_of_transport"] = power_w / (weight_n * speed_m_s)
    if recording.header.setup.task.role == "walker":
        error = velocity - _over_a_stride(ticks["command"].astype(float), times_s)
        found["speed_error_m_s"] = _rms(np.linalg.norm(error[:, :2], axis=1))
        found["turn_error_rad_s"] = _rms(error[:, 2])
    return found


def _slip_m_s(samples: LoadSamples, touchdowns_s: np.ndarray) -> float:
    """The mean by force, apart from landings: a foot that has just arrived is still moving."""
    earlier_s = np.r_[-np.inf, touchdowns_s]
    since_s = samples.time_s - earlier_s[np.searchsorted(earlier_s, samples.time_s) - 1]
    known = ~np.isnan(samples.slip_m_s) & (samples.ground_force_n > 0) & (since_s > _ARRIVING_S)
    weights = samples.ground_force_n[known]
    return samples.slip_m_s[known] @ weights / weights.sum() if known.any() else math.nan


def _landing_force_n(samples: LoadSamples, touchdowns_s: np.ndarray) -> float:
    """The mean, over touchdowns, of the highest ground force just after each."""
    starts = np.searchsorted(samples.time_s, touchdowns_s)
    length = round(_LANDING_S / (samples.time_s[1] - samples.time_s[0]))
    after = np.minimum(starts[:, None] + np.arange(length), len(samples.time_s) - 1)
    return samples.ground_force_n[after].max(axis=1).mean() if len(starts) else math.nan


def _over_a_stride(values: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """A running mean over a second, since the base sways with every step even at a steady pace."""
    count = min(round(1 / (times_s[1] - times_s[0])), len(values))
    sums = np.cumsum(np.r_[np.zeros_like(values[:1]), values], axis=0)
    return (sums[count:] - sums[:-count]) / count


def _rms(values: np.ndarray) -> float:
    return math.sqrt(np.mean(np.square(values)))
