"""How noisy a robot's sensors are, from the moments in which it stands still.

In motion, noise cannot be told from the motion itself.
"""

from collections.abc import Sequence

import numpy as np

from ...recordings.logs.log import Log
from ...recordings.logs.windows import gravity_of
from ...sim.robots.measured import Noise

_PIECE_S = 0.5
_FEWEST_ROWS = 10
_MOST_PIECES = 2000
_STILL_RAD = 0.002
_STILL_TARGETS_RAD = 0.02


def _is_still(log: Log, rows: slice) -> bool:
    """Whether each third of a piece has the same mean angles, as far as noise lets one tell."""
    angles = log.joint_pos[rows]
    drift_rad = np.ptp([third.mean(axis=0) for third in np.array_split(angles, 3)], axis=0)
    jitter_rad = np.diff(angles, n=2, axis=0).std(axis=0) / np.sqrt(6)
    by_chance_rad = 4 * jitter_rad / np.sqrt(len(angles) / 3)
    targets_move = np.ptp(log.targets[rows], axis=0).max() > _STILL_TARGETS_RAD
    return not targets_move and bool((drift_rad < _STILL_RAD + by_chance_rad).all())


def _deviations(values: np.ndarray) -> np.ndarray:
    """Each column's standard deviation about a straight line."""
    powers = np.vander(np.linspace(-1, 1, len(values)), 2)
    values = values.astype(float)
    return (values - powers @ np.linalg.lstsq(powers, values)[0]).std(axis=0, ddof=2)


def noise_of(logs: Sequence[Log]) -> Noise | None:
    """Returns the noise of the worst joint or axis, or None if the robot is never at rest."""
    found: dict[str, list[np.ndarray]] = {}
    for log in logs:
        count = max(round(_PIECE_S / log.row_s), _FEWEST_ROWS)
        starts = [i for s in log.stretches for i in range(s.start, s.stop - count + 1, count)]
        for start in starts[:: len(starts) // _MOST_PIECES + 1]:
            if _is_still(log, rows := slice(start, start + count)):
                signals = {"joint_pos_rad": log.joint_pos[rows]}
                if log.has_speeds:
                    signals["joint_vel_rad_s"] = log.joint_vel[rows]
                if log.quat_wxyz is not None and log.gyro is not None:
                    signals["tilt_rad"] = gravity_of(log.quat_wxyz[rows])[:, :2]
                    signals["gyro_rad_s"] = log.gyro[rows]
                for key, values in signals.items():
                    found.setdefault(key, []).append(_deviations(values))
    typical = {key: np.median(pieces, axis=0).max() for key, pieces in found.items()}
    return (
        Noise(**{key: float(f"{value:.2g}") for key, value in typical.items()}) if found else None
    )
