"""What `logs compare` and `logs fit` found, as tables for the terminal and the page."""

from ...diagnosis.fitting.comparison import LogGap
from ...diagnosis.fitting.fit import Fit
from ...diagnosis.fitting.folder import DOUBTS
from ...diagnosis.preflight.imperfect import noise_scale
from ...files.phrases import counted
from ...files.tables import Table
from ...recordings.measures import MEASURES
from ...sim.robots.measured import Noise

_READINGS = {
    "joint_pos_rad": "joint angle rad",
    "joint_vel_rad_s": "joint speed rad/s",
    "gyro_rad_s": "gyro rad/s",
    "tilt_rad": "tilt rad",
}
_VALUES = {
    "armature": "armature kg·m²",
    "damping": "damping N·m·s",
    "friction_loss": "friction N·m",
    "strength": "strength",
    "delay_ms": "delay ms",
    "extra_mass_kg": "extra mass kg",
    "foot_friction": "foot friction",
}


def mrad(angle_rad: float) -> str:
    """Returns an angle in mrad, without the unit."""
    return f"{1000 * angle_rad:z.1f}"


def gap_summary(gap: LogGap) -> str:
    """Returns the sentences that sum up a comparison."""
    where = "in the air" if gap.hangs else "on the ground"
    where += ", in which it moves" if gap.moves else ""
    text = (
        f"The joints are off by {mrad(gap.joint_error_rad)} mrad, as an RMS over "
        f"{counted(gap.windows, 'window')} of {gap.window_s:g} s {where}. "
        f"A robot that stayed still would be off by {mrad(gap.standstill_error_rad)}."
    )
    if gap.gyro_error_rad_s is None or gap.tilt_error_rad is None:
        return text
    return (
        f"{text} The gyro is off by {gap.gyro_error_rad_s:.2f} rad/s, "
        f"and the tilt by {mrad(gap.tilt_error_rad)} mrad."
    )


def joint_table(gap: LogGap) -> Table:
    """Returns each joint's errors."""
    rows = [
        [name, mrad(one.error_rad), mrad(one.mean_error_rad), f"{one.speed_error_rad_s:.2f}"]
        for name, one in gap.joints.items()
    ]
    columns = ["joint", "RMS error mrad", "mean error mrad", "RMS speed error rad/s"]
    return Table(f"{gap.log}: simulated less real", columns, rows)


def load_table(gap: LogGap) -> Table:
    """Returns what the real run asked of the motors."""
    rows = [
        [MEASURES[key], f"{v:.3g}" if v < 1000 else f"{v:.0f}"]
        for key, v in gap.measures.items()
        if v is not None
    ]
    notes = [f"From {gap.rate_hz:.0f} rows a second, which can miss a peak."]
    if not gap.is_torque_logged:
        notes.append("It has no torques, so they are what its PD loops ask for.")
    return Table("The real run's load", ["measure", "value"], rows, notes)


def noise_table(noise: Noise | None) -> Table:
    """Returns the sensors' noise."""
    title, columns = "The sensors' noise at rest", ["reading", "standard deviation"]
    if noise is None:
        return Table(title, columns, [["all", "not known"]], ["The robot never stands still."])
    rows = [[_READINGS[key], f"{value:.2g}"] for key, value in noise if value is not None]
    return Table(title, columns, rows, [f"That is about --noise {noise_scale(noise):g}."])


def fit_tables(fit: Fit) -> list[Table]:
    """Returns the values, and the errors on the held-out windows."""
    values = [
        [
            *(_VALUES[each.key], each.group, f"{each.stock:.3g}"),
            "" if each.unsettled else f"{each.value:.3g} ± {each.standard_error:.2g}",
            f"left at stock: {DOUBTS[each.unsettled]}" if each.unsettled else "",
        ]
        for each in fit.values
    ]
    errors = [
        [
            each.log,
            f"{each.windows} × {each.window_s:g} s",
            *map(mrad, (each.stock_error_rad, each.joint_error_rad)),
        ]
        for each in fit.held_out
    ]
    return [
        Table("The values", ["", "joints", "stock", "fitted", "verdict"], values),
        Table(
            "The joint error on windows that the fit never saw",
            ["log", "windows", "stock mrad", "fitted mrad"],
            errors,
        ),
    ]
