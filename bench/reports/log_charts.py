"""The charts of a log against its simulation."""

import numpy as np

from ...diagnosis.fitting.comparison import Replay
from .chart import Chart
from .log_tables import mrad

_SHOWN_WINDOWS = 12
_MOST_POINTS = 400


def liveliest_rows(replay: Replay) -> slice:
    """Returns the few seconds in which the joints move most."""
    log = replay.real
    count = min(round(_SHOWN_WINDOWS * replay.gap.window_s / log.row_s), len(log.time_s) - 1)
    sums = np.cumsum(np.sqrt(abs(log.joint_vel).sum(axis=1)) * replay.is_replayed)
    first = int((sums[count:] - sums[:-count]).argmax())
    return slice(first, first + count + 1, count // _MOST_POINTS + 1)


def error_chart(replay: Replay, shown: slice) -> Chart:
    """Returns the joint error along the whole log. A band marks the rows of the other charts."""
    times_s, errors = replay.real.time_s, 1000 * replay.errors_rad()
    replayed_s, errors = times_s[replay.is_replayed], errors[replay.is_replayed]
    starts = np.arange(0, len(errors), len(errors) // (2 * _MOST_POINTS) + 1)
    peaks = np.maximum.reduceat(errors, starts)
    chart = Chart(
        "Joint error, mrad", (1100, 170), (0, times_s[-1]), (0, 1.05 * max(peaks.max(), 1))
    )
    chart.band("zone ours", times_s[shown][0], times_s[shown][-1])
    chart.x_axis(10, "{:g} s")
    chart.y_axis(4)
    chart.line("trace thin", replayed_s[starts], peaks, title="RMS over the joints")
    chart.columns = "time_s", "error_mrad"
    return chart


def _pair(
    title: str, unit: str, times_s: np.ndarray, real: np.ndarray, simulated: np.ndarray
) -> Chart:
    low, high = min(real.min(), simulated.min()), max(real.max(), simulated.max())
    margin = max(0.06 * (high - low), 0.005)
    chart = Chart(title, (360, 150), (times_s[0], times_s[-1]), (low - margin, high + margin))
    chart.x_axis(5, "{:g} s")
    chart.y_axis(4)
    chart.line("trace", times_s, real, title="real")
    chart.line("trace thin ours", times_s, simulated, title="simulated")
    chart.columns = "time_s", unit
    return chart


def joint_charts(replay: Replay, rows: slice) -> list[Chart]:
    """Returns each joint's real and simulated angle."""
    real, charts = replay.real, []
    for name, gap in replay.gap.joints.items():
        joint = real.robot.joint_names.index(name)
        angles = (log.joint_pos[rows, joint] for log in (real, replay.simulated))
        charts.append(
            _pair(f"{name}, off by {mrad(gap.error_rad)} mrad", "rad", real.time_s[rows], *angles)
        )
    return charts


def gyro_charts(replay: Replay, rows: slice) -> list[Chart]:
    """Returns the real and simulated rates of turn, unless the robot hangs."""
    if replay.real.hangs:
        return []
    real, simulated = replay.real_base.gyro[rows], replay.simulated_base.gyro[rows]
    return [
        _pair(f"{name} rate", "rad_s", replay.real.time_s[rows], real[:, axis], simulated[:, axis])
        for axis, name in enumerate(("roll", "pitch", "yaw"))
    ]
