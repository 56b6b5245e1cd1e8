"""A preflight's imperfect robot, and which of its imperfections someone has measured."""

import math

from ...files.phrases import listed
from ...sim import sensors
from ...sim.conditions import Conditions
from ...sim.robots import RobotSource
from ...sim.robots.measured import Noise

IMPERFECT = Conditions(delay_ms=10, motors="real", noise=0.5, randomize=1)
"""The imperfect robot, unless it was measured or the user describes another."""


def noise_scale(noise: Noise) -> float:
    """Returns the least `--noise` at which no reading is quieter than it was measured to be."""
    pairs = (
        (noise.joint_pos_rad, sensors.JOINT_POS_NOISE_RAD),
        (noise.joint_vel_rad_s, sensors.JOINT_VEL_NOISE_RAD_S),
        (noise.gyro_rad_s, sensors.GYRO_NOISE_RAD_S),
        (noise.tilt_rad, sensors.TILT_NOISE_RAD),
    )
    scale = max(math.sqrt(3) * (deviation or 0) / half_width for deviation, half_width in pairs)
    return min(float(f"{scale:.2g}"), 10)


def _measured_conditions(robot: RobotSource) -> dict[str, float]:
    measured, found = robot.file.measured, {}
    if measured and measured.delay_ms is not None:
        found["delay_ms"] = measured.delay_ms
    if measured and measured.noise:
        found["noise"] = noise_scale(measured.noise)
    return found


def usual_imperfections(robot: RobotSource) -> Conditions:
    """Returns the imperfect robot, with the delay and noise that were measured on this one."""
    return IMPERFECT.replace(**_measured_conditions(robot))


def basis_of(conditions: Conditions, robot: RobotSource) -> str:
    """Returns sentences that say what in an imperfect robot is measured, and what is a stress."""
    own = [k for k, value in _measured_conditions(robot).items() if getattr(conditions, k) == value]
    phrases, of_make, sentences = conditions.phrases(), robot.file.real_motors, []
    if robot.file.measured:
        measured = ["the drives", *(phrases[key] for key in own if key in phrases)]
        sentences.append(f"Measured on this robot: {listed(measured)}.")
    elif of_make and conditions.motors == "real":
        sentences.append("Measured on real robots of this make: the motors' friction and inertia.")
    if stress := [phrase for key, phrase in phrases.items() if key not in (*own, "motors")]:
        sentences.append(f"A stress test, and not a measurement: {listed(stress)}.")
    if of_make and of_make.noise and of_make.delay_ms and not robot.file.measured:
        sentences.append(
            f"A real one has about {of_make.delay_ms:g} ms of delay, "
            f"and noise {noise_scale(of_make.noise):.1g} when it stands."
        )
    return " ".join(sentences)
