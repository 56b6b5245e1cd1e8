from functools import partial
from pathlib import Path

from ..bench.reports.report import write_envelope
from ..diagnosis import limits as measuring
from ..files.atomic import write_json
from ..files.errors import InputError, error_context
from ..files.paths import unused_path
from ..files.pool import WorkerOptions, map_unordered
from ..files.versions import versions
from ..policies.lookup import find_policies_and_robot
from ..policies.policy import LoadedPolicy
from ..sim.robots import load_robot
from . import options
from .output import print_json, print_tables, say, with_progress


def limits(
    *policies: str,
    robot: options.Robot = None,
    jobs: options.Jobs = None,
    out: Path | None = None,
    trust_code: options.TrustCode = False,
    json: options.Json = False,
) -> None:
    """Find the strongest push from each side, and the lowest friction, highest step and longest
    delay, that each policy survives.

    Parameters
    ----------
    policies
        Catalogue names, files, folders, Hub ids, or all.
    out
        A folder for limits.json and envelope.svg. Default: runs/limits.
    """
    sources, robot_source = find_policies_and_robot(
        policies, robot, say, role="walker", trust_code=trust_code
    )
    options.warn_of_assumptions(sources)
    for source in sources:
        LoadedPolicy(source, load_robot(robot_source))
    out = out or unused_path(Path("runs/limits"))
    if (out / "limits.json").exists():
        raise InputError(f"{out} holds earlier limits; choose another --out")
    with error_context(out):
        out.mkdir(parents=True, exist_ok=True)
    probes = measuring.probes(sources)
    measure = partial(measuring.measure, robot_source)
    measured = map_unordered(measure, probes, WorkerOptions(jobs=options.processes(jobs)))
    found = measuring.by_policy(sources, with_progress(measured, len(probes), "Measuring"))
    document = {
        "format": 1,
        "robot": robot_source.file.name,
        "versions": versions(),
        "policies": found,
    }
    write_json(out / "limits.json", document)
    write_envelope(found, out / "envelope.svg")
    if json:
        print_json(document)
    else:
        print_tables(measuring.tables(found, load_robot(robot_source)))
    say(f"Plot: {out / 'envelope.svg'}")
