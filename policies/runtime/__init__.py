"""What runs on each tick: observation terms, clocks, steering and actions."""
