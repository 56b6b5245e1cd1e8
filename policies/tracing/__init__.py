"""Learning a policy's wiring from a script or a trace, and proving it."""
