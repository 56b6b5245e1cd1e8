"""Small scenario suites for tests to write."""

from pathlib import Path

from surefoot.bench.suites.scenarios.folders import write_benchmark, write_rows

WALK = [{"t": 0, "vx": 0, "vy": 0, "wz": 0}, {"t": 0.3, "vx": 0.5, "vy": 0, "wz": 0}]
NOISY = {"repeats": 2, "randomize": {"action_delay": "env_range", "initial_joint_noise_rad": 0.02}}


def push(force=80, **others):
    return {
        "type": "push",
        "t": 1,
        "duration": 0.15,
        "dir": [1, 0],
        "force": force,
        "targetBody": "chest",
    } | others


def write_suite(rows, folder=Path("suite"), **benchmark):
    head = {
        "name": "demo",
        "version": 1,
        "harness": {"protocol": 2},
        "requires": {"robot": {"name": "g1"}},
    }
    tasks = [{"id": "survival_rate", "metric": "survival_rate@2"}]
    write_benchmark(folder, head | {"tests": [{"all": True}], "tasks": tasks} | benchmark)
    write_rows(folder, rows)
    return folder
