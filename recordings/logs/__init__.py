"""Real robots' logs, read into recordings."""
