"""One package for each built-in suite."""
