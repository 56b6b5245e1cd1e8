"""Turning a waypoint into a velocity command, by the tour's shared rule and its variants."""

import math

from ...sim.control import Waypoint
from ...sim.rotations import wrap_angle
from ..schema import Commands, Range, SteeringRule


def _clamp(value: float, bounds: Range) -> float:
    return min(max(value, bounds[0]), bounds[1])


def _latched(is_set: bool, error: float, thresholds: Range) -> bool:
    return error <= thresholds[1] if is_set else error < thresholds[0]


class Steering:
    """Steers toward waypoints. It remembers whether the robot has arrived and is aligned."""

    def __init__(self, rule: SteeringRule, commands: Commands) -> None:
        self._rule = rule
        self._limits = rule.limits or commands
        self.reset()

    def reset(self) -> None:
        """Forgets the last waypoint."""
        self._arrived = self._aligned = self.told_to_walk = False

    def snapshot(self) -> list[bool]:
        """Returns the state of the latches."""
        return [self._arrived, self._aligned, self.told_to_walk]

    def restore(self, snapshot: list[bool]) -> None:
        """Goes back to a snapshot."""
        self._arrived, self._aligned, self.told_to_walk = snapshot

    def steer(self, waypoint: Waypoint) -> tuple[float, float, float]:
        """Returns the velocity command that leads to a waypoint: forward, left and turn."""
        rule, limits = self._rule, self._limits
        distance, yaw_error = waypoint.distance_m, waypoint.yaw_error_rad
        if waypoint.is_new:
            self._arrived = self._aligned = False
        self._arrived = _latched(self._arrived, distance, rule.position_latch_m)
        self._aligned = _latched(self._aligned, abs(yaw_error), rule.yaw_latch_rad)

        gain = 0.0 if self._arrived else rule.position_gain
        if rule.speed_cap and gain * distance > rule.speed_cap:
            gain = rule.speed_cap / distance
        vx = _clamp(gain * waypoint.forward_m, limits.vx)
        vy = _clamp(gain * waypoint.left_m, limits.vy)
        wz = _clamp(0.0 if self._aligned else rule.yaw_gain * yaw_error, limits.wz)

        moving, bearing = bool(vx or vy), math.atan2(vy, vx)
        if (approach := rule.approach) and moving:
            speed = min(approach.gain * distance, approach.speed_cap)
            vx = _clamp(speed * math.cos(bearing), approach.vx)
            vy = _clamp(speed * math.sin(bearing), approach.vy)
        if facing := rule.face_travel:
            near, far = facing.between_m
            share = _clamp((distance - near) / (far - near), (0, 1)) if moving else 0
            if share or wz:
                wz = _clamp(
                    facing.gain * wrap_angle(yaw_error + share * wrap_angle(bearing - yaw_error)),
                    limits.wz,
                )
        away = distance > rule.position_latch_m[1] or abs(yaw_error) > rule.yaw_latch_rad[1]
        if rule.min_forward and away:
            vx = max(vx, rule.min_forward)
        if latch := rule.walk_latch:
            resting = not self.told_to_walk
            self.told_to_walk = not (
                _latched(resting, distance, latch.distance_m)
                and _latched(resting, abs(yaw_error), latch.yaw_rad)
            )
            if not self.told_to_walk:
                return 0.0, 0.0, 0.0
        return vx, vy, wz
