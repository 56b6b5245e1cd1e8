"""Suites in the `benchmark.yaml` format of the Asimov Locomotion Benchmark (protocol 2)."""
