"""Replaying a log in simulation, and fitting the robot to it."""
