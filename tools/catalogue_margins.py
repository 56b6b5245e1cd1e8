"""Measures the margins of the catalogue's walkers, which a preflight shows beside the user's.

    python tools/catalogue_margins.py [--jobs N] [NAME...]

It measures only the policies whose stored row is missing or stale, each on its own robot, in about
30 s of CPU. A policy that cannot be downloaded is left out.
"""

import argparse
import csv
import io

from surefoot.bench.preflight.catalogue_margins import FILE, KEYS, stamp_of, stored_rows
from surefoot.bench.preflight.running import first_jobs, margin_jobs, run_trials
from surefoot.diagnosis.preflight.card import margins_of
from surefoot.diagnosis.preflight.routine import Subject
from surefoot.diagnosis.preflight.trials import Trials
from surefoot.files.atomic import write_text
from surefoot.files.cores import usable_cores
from surefoot.files.errors import UnavailableError
from surefoot.policies import catalogue
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.sim.conditions import IDEAL


def measure(name: str, stored_stamp: str | None, processes: int) -> dict[str, object] | None:
    """Returns a policy's row, or None if the stored one still holds."""
    (policy,), robot = find_policies_and_robot([name], None, lambda message: None)
    if (stamp := stamp_of(policy, robot)) == stored_stamp:
        return None
    trials = Trials(Subject(policy, robot), IDEAL)
    stages = first_jobs, margin_jobs
    run_trials([trials], stages, processes=processes, on_progress=lambda share: None)
    if trials.lost:
        raise SystemExit(f"{name}: {trials.lost}")
    return {"policy": name, "robot": robot.file.name, "stamp": stamp} | margins_of(trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=catalogue.names("walker"))
    parser.add_argument("--jobs", type=int, default=usable_cores())
    arguments = parser.parse_args()
    rows = {row["policy"]: row for row in stored_rows()}
    for name in arguments.names:
        try:
            row = measure(name, rows.get(name, {}).get("stamp"), arguments.jobs)
        except UnavailableError as error:
            print(f"{name} is left out: {error}", flush=True)
            continue
        if row:
            print(row, flush=True)
            rows[name], text = row, io.StringIO()
            writer = csv.DictWriter(text, ["policy", "robot", "stamp", *KEYS], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows[key] for key in sorted(rows))
            write_text(FILE, text.getvalue())


if __name__ == "__main__":
    main()
