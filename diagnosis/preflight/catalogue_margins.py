"""The margins of the catalogue's walkers, as `tools/catalogue_margins.py` has measured them."""

import csv
from pathlib import Path
from typing import NamedTuple

from ...files.hashes import digest_of
from ...files.versions import versions
from ...policies import catalogue
from ...policies.source import PolicySource
from ...sim.robots import RobotSource, built_in_robot
from .. import margins, routine
from .trials import MARGIN_KEYS

FILE = Path(__file__).with_suffix(".csv")
METHOD = 3
"""Raise this when a change to the trials or the simulation moves the margins."""


class StoredMargins(NamedTuple):
    """The margins of one catalogue policy, as a card has them."""

    policy: PolicySource
    robot: RobotSource
    margins: dict[str, float | None]


def stamp_of(policy: PolicySource, robot: RobotSource) -> str:
    """Returns a fingerprint of all that a policy's margins depend on."""
    levels = {key: some for key, some in margins.LEVELS.items() if key != "overrun_ms"}
    trials = [METHOD, routine.SHORT_ROUTINE, list(margins.SEEDS), levels]
    return digest_of([policy.digest, robot.digest, versions()["mujoco"], trials])


def stored_rows() -> list[dict[str, str]]:
    """Returns the file's rows: a `policy`, its `robot`, the `stamp` and each of `MARGIN_KEYS`."""
    rows = csv.DictReader(FILE.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if catalogue.has(row["policy"])]


def catalogue_margins(family: str) -> list[StoredMargins]:
    """Returns the stored margins on a family's built-in robots, leaving out any that are stale."""
    found = []
    for row in stored_rows():
        policy, robot = catalogue.from_catalogue(row["policy"]), built_in_robot(row["robot"])
        if robot.family == family and row["stamp"] == stamp_of(policy, robot):
            levels = {key: float(row[key]) if row[key] else None for key in MARGIN_KEYS}
            found.append(StoredMargins(policy, robot, levels))
    return found
