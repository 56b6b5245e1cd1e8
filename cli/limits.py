from pathlib import Path

from ..bench import limits as measuring
from ..bench.report import write_envelope
from ..policies.finding import policies_and_robot
from ..policies.policy import LoadedPolicy
from ..recordings.recording import versions
from ..sim.documents import naming
from ..sim.errors import InputError
from ..sim.files import unused_path, write_json
from ..sim.robot import load_robot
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
    """Draw each policy's push envelope, and find the lowest friction, highest step and longest
    delay that it survives.

    Parameters
    ----------
    policies
        Catalogue names, files, folders, Hub ids, or all.
    out
        A folder for limits.json and envelope.svg. Default: runs/limits.
    """
    sources, robot_source = policies_and_robot(
        policies, robot, say, role="walker", trust_code=trust_code
    )
    options.warn_of_assumptions(sources)
    for source in sources:
        LoadedPolicy(source, load_robot(robot_source))
    out = out or unused_path(Path("runs/limits"))
    if (out / "limits.json").exists():
        raise InputError(f"{out} holds earlier limits; choose another --out")
    with naming(out):
        out.mkdir(parents=True, exist_ok=True)
    probes = measuring.probes(sources)
    findings = measuring.measure(probes, robot_source, options.processes(jobs))
    found = measuring.gathered(sources, with_progress(findings, len(probes), "Probing"))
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
        print_tables(measuring.tables(found))
    say(f"Plot: {out / 'envelope.svg'}")
