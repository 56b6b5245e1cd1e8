"""Motion tracking, by the MotionDecode protocol."""
