import shlex
from pathlib import Path
from typing import Any

from ..diagnosis.check import check as run_check
from ..files.errors import InputError
from ..files.paths import file_stem, unused_path
from ..files.tables import Table
from ..policies.lookup import find_policies_and_robot
from ..policies.schema import PolicyFile
from ..policies.source import PolicySource
from ..policies.writing import write_policy
from ..sim.robots import RobotSource
from . import options
from .output import print_json, print_tables, say, warn


def check(
    policy: str,
    /,
    *,
    robot: options.Robot = None,
    out: Path | None = None,
    quick: bool = False,
    trust_code: options.TrustCode = False,
    json: options.Json = False,
) -> int:
    """Check that a policy follows its commands or its motion, and if not, find out why.

    Exits with 1 if it does not. A fix to its wiring is written as a new policy.

    Parameters
    ----------
    policy
        A catalogue name, a file or folder, or a Hub id.
    out
        A new folder for the fixed policy. Default: one under runs/fixed/.
    quick
        Only run the trials, and do not search for the reason or for dead zones.
    """
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already; choose a new folder for --out")
    sources, robot_source = find_policies_and_robot([policy], robot, say, trust_code=trust_code)
    source = options.one_policy(sources, policy)
    findings = run_check(source, robot_source, fixes=not quick)
    findings["fixed"] = None
    if findings["fixes"]:
        file = PolicyFile.model_validate(findings["fixes"][0]["file"])
        findings["fixed"] = _write_and_check(source, file, robot_source, out)
    if json:
        print_json(findings)
        return 0 if findings["ok"] else 1

    print_tables(_wiring_tables(findings), text_columns=2)
    print_tables([_trial_table(f"Trials on {findings['robot']}", findings)])
    if fixed := findings["fixed"]:
        print_tables([_trial_table("The same trials, with the fix", fixed)])
    options.warn_of_assumptions(sources)
    for warning in findings["warnings"]:
        if warning not in findings["verdict"]:
            warn(warning)
    print(findings["verdict"])
    if fixed and (path := fixed["path"]):
        folder = shlex.quote(str(Path(path).parent))
        print(f"The fixed policy is {path}. To drive it: surefoot {folder}")
    return 0 if findings["ok"] else 1


def _write_and_check(
    source: PolicySource, file: PolicyFile, robot: RobotSource, out: Path | None
) -> dict[str, Any]:
    """Writes the fixed policy to a new folder, and runs the trials on what was written."""
    unchanged = {key for key, value in file if value == getattr(source.file, key)}
    assumed = {key: what for key, what in source.assumed.items() if key in unchanged}
    fixed = source.with_file(file).model_copy(update={"assumed": assumed})
    try:
        folder = out or unused_path(Path("runs/fixed", file_stem(source.label)))
        path = write_policy(fixed, folder, robot)
        (fixed,), _ = find_policies_and_robot([str(path)], None, lambda message: None)
    except InputError as error:  # The findings are worth more than the file.
        warn(f"the fixed policy could not be written: {error}")
        path = None
    findings = run_check(fixed, robot, fixes=False)
    shown = {key: findings[key] for key in ("role", "ok", "trials", "opposite_trials")}
    return {"path": path and str(path), **shown}


def _wiring_tables(findings: dict[str, Any]) -> list[Table]:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:.4g}"

    def history(length: int, layout: str, order: str, fill: str, skip: int) -> str:
        return (
            f"{length}, {layout}, {order}, fill {fill}" + f", skip {skip}" * bool(skip)
            if length > 1
            else ""
        )

    joints = [
        [
            row["joint"],
            row["role"],
            *(number(row[k]) for k in ("slot", "default", "scale", "kp", "kd")),
        ]
        for row in findings["joints"]
    ]
    terms = [
        [row["term"], history(**row["history"]), str(row["size"]), str(row["scale"])]
        for row in findings["observation"]
    ]
    return [
        Table("Joints", ["joint", "role", "action", "default", "scale", "kp", "kd"], joints),
        Table("Observation", ["term", "history", "size", "scale"], terms),
    ][: 2 * bool(joints)]


def _trial_table(title: str, findings: dict[str, Any]) -> Table:
    def velocity(values: Any) -> str:
        return "  ".join(f"{round(value, 2) + 0:5.2f}" for value in values) if values else ""

    trials = findings["trials"] + findings["opposite_trials"]
    if findings["role"] == "tracker":
        rows = [
            [t["name"], "" if t["problem"] else f"{t['joint_error_rad']:.3f}", t["description"]]
            for t in trials
        ]
        return Table(title, ["trial", "joint error rad", "verdict"], rows)
    rows = [
        [t["name"], velocity(t["command"]), velocity(t["achieved"]), t["description"]]
        for t in trials
    ]
    columns = ["trial", "commanded vx vy wz", "achieved", "verdict"]
    return Table(title, columns, rows, _notes(findings))


def _notes(findings: dict[str, Any]) -> list[str]:
    notes = []
    if dead_zones := findings.get("dead_zones"):
        zones = [f"{axis} up to {size:g}" for axis, size in dead_zones.items() if size]
        notes.append(f"Dead zones (commands that it ignores): {', '.join(zones) or 'none found'}.")
    stayed_up = any(trial["achieved"] for trial in findings["trials"])
    if stayed_up and "saturation" in findings:
        shares = list(findings["saturation"].items())[:5]
        limited = ", ".join(f"{joint} {share:.0%}" for joint, share in shares)
        notes.append(f"Time at the torque limit: {limited or 'under 1% for every joint'}.")
    return notes
