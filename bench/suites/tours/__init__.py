"""The two waypoint tours."""
