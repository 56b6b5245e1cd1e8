"""Measures the margins of the catalogue's walkers, which a preflight shows beside the user's.

    python tools/catalogue_margins.py [--jobs N] [NAME...]

It measures only the policies whose stored row is missing or stale, each on its own robot, in about
30 s of CPU. A policy that cannot be downloaded is left out.
"""

import argparse
import csv
import io

from surefoot.diagnosis.jobs import TrialOptions
from surefoot.diagnosis.preflight.catalogue_margins import FILE, stamp_of, stored_rows
from surefoot.diagnosis.preflight.running import run_trials
from surefoot.diagnosis.preflight.trials import MARGIN_KEYS, Trials
from surefoot.files.atomic import write_text
from surefoot.files.errors import UnavailableError
from surefoot.policies import catalogue


def measure(name: str, stored_stamp: str | None, jobs: int | None) -> dict[str, object] | None:
    """Returns a policy's row, or None if the stored one still holds."""
    options = TrialOptions(jobs=jobs)
    subject = options.subject(name, lambda message: None)
    if (stamp := stamp_of(subject.policy, subject.robot)) == stored_stamp:
        return None
    run_trials([trials := Trials(subject)], None, options, lambda share: None)
    if trials.lost:
        raise SystemExit(f"{name}: {trials.lost.reason}")
    row = {"policy": name, "robot": subject.robot.file.name, "stamp": stamp}
    return row | trials.margin_levels()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=catalogue.names("walker"))
    parser.add_argument("--jobs", type=int)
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
            writer = csv.DictWriter(
                text, ["policy", "robot", "stamp", *MARGIN_KEYS], lineterminator="\n"
            )
            writer.writeheader()
            writer.writerows(rows[key] for key in sorted(rows))
            write_text(FILE, text.getvalue())


if __name__ == "__main__":
    main()
