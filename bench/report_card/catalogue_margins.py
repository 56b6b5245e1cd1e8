"""The margins of the catalogue's walkers, as `tools/catalogue_margins.py` has measured them."""

import csv
from pathlib import Path

from ...diagnosis.preflight import margins, pushes, routine
from ...files.hashes import digest_of
from ...policies import catalogue
from ...policies.source import PolicySource
from ...recordings.recording import versions
from ...sim.robots import RobotSource

FILE = Path(__file__).with_suffix(".csv")
KEYS = (*margins.LEVELS, "push_n")
METHOD = 1
"""Raise this when a change to the trials or the simulation moves the margins."""


def stamp_of(policy: PolicySource, robot: RobotSource) -> str:
    """Returns a fingerprint of all that a policy's margins depend on."""
    trials = [METHOD, routine.SHORT_ROUTINE, routine.SEEDS, margins.LEVELS, pushes.KICKS_M_S]
    return digest_of([policy.digest, robot.digest, versions()["mujoco"], trials])


def stored_rows() -> list[dict[str, str]]:
    """Returns the file's rows: a `policy`, its `robot`, the `stamp` and each of `KEYS`."""
    return list(csv.DictReader(FILE.read_text(encoding="utf-8").splitlines()))


def catalogue_margins(robot: RobotSource) -> dict[str, dict[str, float | None]]:
    """Returns margins by catalogue name, of those measured on this very robot as they are now."""
    return {
        row["policy"]: {key: float(row[key]) if row[key] else None for key in KEYS}
        for row in stored_rows()
        if catalogue.has(row["policy"])
        and row["stamp"] == stamp_of(catalogue.from_catalogue(row["policy"]), robot)
    }
