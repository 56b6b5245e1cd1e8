"""`surefoot suites`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from ..bench.campaign.planning import note_shadowed_suite
from ..bench.campaign.results import Results
from ..bench.campaign.suite import SUITES
from ..bench.suites.scenarios import calibration, publishing
from ..bench.suites.scenarios.folders import read_suite
from ..bench.suites.scenarios.schema import ANY_ROBOT
from ..bench.suites.scenarios.sources import copy_suite, open_suite, suite_folder
from ..files import hub
from ..files.errors import InputError
from ..files.paths import file_stem
from ..files.tables import Table
from ..sim.robots import Robot, find_robot, load_robot, named_robot
from . import options
from .output import notify, print_json, print_tables, warn, with_progress

suites = App(
    name="suites", help="List, pull, validate, calibrate and publish suites; submit scores."
)


def _loaded(robot: str | None) -> Robot | None:
    return load_robot(find_robot(robot, notify)) if robot else None


@suites.command(name="list")
def list_(
    suite: str | None = None, /, *, robot: options.Robot = None, json: options.Json = False
) -> None:
    """Show the installed suites, or the tests of one scenario suite.

    Parameters
    ----------
    suite
        scenarios, a suite folder, or datasets/org/name[@rev].
    """
    if suite is None:
        table = Table(
            "Suites",
            ["name", "description"],
            [[name, kind.description()] for name, kind in SUITES.all().items()],
            [
                "A suite folder or datasets/org/name works too.",
                "`surefoot bench SUITE --help` shows a suite's own flags.",
            ],
        )
    else:
        note_shadowed_suite(suite, notify)
        opened = open_suite(suite, _loaded(robot))
        rows = [
            [test, opened.rows[test].name, f"{opened.rows[test].duration:g}", str(s.repeats)]
            for test, s in opened.settings.items()
        ]
        table = Table(
            opened.benchmark.title or opened.name, ["id", "name", "seconds", "repeats"], rows
        )
    if json:
        print_json([dict(zip(table.columns, row, strict=True)) for row in table.rows])
    else:
        print_tables([table], text_columns=2)


@suites.command
def pull(suite: str, folder: Path | None = None, /, *, robot: options.Robot = None) -> None:
    """Make an editable copy of a suite.

    Parameters
    ----------
    suite
        datasets/org/name[@rev], or scenarios.
    folder
        Default: benchmarks/NAME.
    """
    folder = folder or Path("benchmarks", file_stem(Path(suite.partition("@")[0]).name))
    note_shadowed_suite(suite, notify)
    copy_suite(suite, folder, _loaded(robot))
    notify(f"Wrote {folder}")


@suites.command
def validate(suite: str, /, *, robot: options.Robot = None, json: options.Json = False) -> int:
    """Report every problem of a suite as file:line. Exits with 2 if it has errors.

    Parameters
    ----------
    suite
        A suite folder, or datasets/org/name[@rev].
    """
    files, cases = read_suite(suite_folder(suite)[0]), []
    if not files.errors:
        opened = open_suite(suite).model_copy(update={"warnings": []})
        cases, wanted = opened.cases(), opened.benchmark.requires.robot
        try:
            files.warnings += opened.check(
                _loaded(robot) or load_robot(named_robot("g1" if wanted == ANY_ROBOT else wanted)),
                cases,
            )
        except InputError as error:
            files.warnings.append(f"Its bodies and joints were not all checked: {error}")
    if json:
        print_json(
            {
                "ok": not files.errors,
                "errors": files.errors,
                "warnings": files.warnings,
                "runs": len(cases),
            }
        )
        return 2 if files.errors else 0
    warn(*files.warnings)
    files.raise_errors()
    print(
        f"{suite} is valid: {len({case.test for case in cases})} tests, "
        f"{len(cases)} runs for each policy."
    )
    return 0


@suites.command
def calibrate(
    suite: str,
    policy: str,
    /,
    *,
    flags: Annotated[calibration.CalibrateOptions | None, Parameter(name="*")] = None,
    json: options.Json = False,
) -> None:
    """Fit a suite's pushes to a reference policy, and write the result as a new suite.

    At each push location it finds F50, the force that fells the policy half the time. The new
    tests push with 0.7 and 1.15 times that.

    Parameters
    ----------
    suite
        scenarios, a suite folder, or datasets/org/name[@rev].
    policy
        The reference policy.
    """
    flags = flags or calibration.CalibrateOptions()
    note_shadowed_suite(suite, notify)
    reference = flags.subject(policy, notify, "walker")
    progress = partial(with_progress, description="Calibrating")
    found, out = calibration.calibrate(suite, reference, flags, warn, progress)
    if json:
        print_json(found.model_dump())
    else:
        rows = [[location, f"{force_n:.0f}"] for location, force_n in found.f50_n.items()]
        print_tables([Table(f"F50 of {found.reference}", ["location", "F50 N"], rows)])
    notify(f"Wrote {out}")


@suites.command
def publish(folder: Path, dataset: str, /, *, pr: bool = False, dry_run: bool = False) -> None:
    """Upload a suite to the Hub as a leaderboard whose harness is Surefoot.

    Parameters
    ----------
    folder
        A suite folder.
    dataset
        datasets/org/name. It is created, public, if it does not exist.
    pr
        Open a pull request instead of committing.
    dry_run
        Check and show everything, but write nothing.
    """
    if not (repo := hub.parse_hub_id(dataset)) or repo.type != "dataset" or repo.revision:
        raise InputError(f"the target should look like datasets/org/name, not {dataset!r}")
    _send([publishing.prepare_suite(folder, repo)], pr, dry_run)
    notify("Menlo's leaderboard lists a suite only after its maintainers have added it.")


@suites.command
def submit(folder: Path, /, *, pr: bool = False, dry_run: bool = False) -> None:
    """Write a result's scores into each policy's Hub repository. Exits with 1 if refused.

    Parameters
    ----------
    folder
        A result folder.
    pr
        Open a pull request instead of committing.
    dry_run
        Check and show everything, but write nothing.
    """
    _send(publishing.prepare_scores(Results(folder)), pr, dry_run)


def _send(uploads: Sequence[publishing.Upload], pr: bool, dry_run: bool) -> None:
    for upload in uploads:
        if not dry_run:
            print(f"{upload.message}: {upload.send(pull_request=pr)}")
            continue
        print(f"Would write to {upload.repo}:")
        for name, content in upload.files.items():
            print(f"--- {name} ({len(content)} bytes)")
            if name.startswith(("eval.yaml", ".eval_results")):
                print(content.decode())
        for name in upload.deleted:
            print(f"--- {name} (deleted)")
