"""Suites in the `benchmark.yaml` format of the Asimov Locomotion Benchmark (protocol 2)."""

from . import suite as suite  # Registers it.
