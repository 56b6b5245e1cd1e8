import shlex
from typing import Annotated, Any

from cyclopts import App, Parameter

from ..diagnosis.check import check as run_check
from ..files import assets
from ..files.documents import split_commas
from ..files.errors import InputError, UnavailableError, unknown_name
from ..files.tables import Table
from ..policies import catalogue
from ..policies.importers.export import ImportOptions
from ..policies.lookup import PolicyFinder, find_policies_and_robot, robot_for
from ..policies.policy import LoadedPolicy, PolicySource
from ..policies.writing import write_policy
from ..sim.robots import find_robot, load_robot
from . import options
from .output import print_json, print_tables, say, warn

policies = App(name="policies", help="List, fetch, import and check policies.")


@policies.command(name="list")
def list_(*, json: options.Json = False) -> None:
    """Show the catalogue, best first, with each policy's licence."""
    rows = [
        {
            "name": source.label,
            "title": source.file.title,
            "robot": source.file.robot,
            "role": source.file.role,
            "licence": source.file.licence.describe(),
            "commercial": not source.file.licence.restrictions,
            "downloaded": assets.is_available_offline(source.file.downloads),
            "unverified": source.file.unverified,
            "homepage": source.file.homepage,
        }
        for source in PolicyFinder().find_all([*catalogue.NAMES, *catalogue.FOR_ARMS])
    ]
    if json:
        return print_json(rows)
    cells = [
        [
            r["name"],
            f"{r['robot']} {r['role']}",
            r["licence"],
            ("ready" if r["downloaded"] else "not fetched")
            + ", unverified" * bool(r["unverified"]),
            r["title"],
        ]
        for r in rows
    ]
    notes = [
        "Weights are downloaded on first use. Unverified: "
        "the wiring has never been run on the real weights."
    ]
    return print_tables(
        [Table("Policies", ["name", "kind", "licence", "weights", "what it is"], cells, notes)],
        text_columns=5,
    )


@policies.command
def fetch(*names: str) -> int:
    """Download catalogue policies and their robots now, for use offline.

    Parameters
    ----------
    names
        Default: all of them, passing over those that cannot be had.
    """
    named = [name.lower() for name in names if name.lower() != "all"]
    for name in named:
        if name not in (known := catalogue.NAMES + catalogue.FOR_ARMS):
            raise unknown_name("policy", name, known)
    fetched = 0
    for source in PolicyFinder().find_all(named or catalogue.NAMES):
        try:
            LoadedPolicy(source, load_robot(robot_for([source])))
        except UnavailableError as error:
            if named:
                raise
            print(f"{source.label}: unavailable: {str(error).partition(': ')[2]}", flush=True)
        else:
            fetched += 1
            print(f"{source.label}: ready ({source.file.licence.describe()})", flush=True)
    return 0 if fetched else 1


@policies.command(name="import")
def import_(
    path: str,
    /,
    *,
    output: options.Output,
    robot: options.Robot = None,
    joints: str | None = None,
    term: Annotated[tuple[str, ...], Parameter(consume_multiple=False)] = (),
    trust_code: options.TrustCode = False,
) -> None:
    """Write an editable, commented policy.yaml for an export, with its weights beside it.

    Parameters
    ----------
    path
        An export's folder or file, a Hub id, or a catalogue name.
    output
        The folder to write.
    joints
        The joints in the network's order, separated by commas, if the files do not give it.
    term
        THEIRS=OURS says what an unknown observation term is. Can be repeated.
    """
    if not all("=" in pair for pair in term):
        raise InputError("--term should look like their_name=base_ang_vel")
    terms = {theirs: ours for theirs, _, ours in (pair.partition("=") for pair in term)}
    answers = ImportOptions(find_robot(robot) if robot else None, split_commas(joints), terms)
    source = _just_one(PolicyFinder(answers, trust_code=trust_code).find(path), path)
    written = write_policy(source, output)
    say(
        f"Wrote {written}"
        + (f", with {len(source.assumed)} values marked ASSUMED" if source.assumed else "")
    )
    step = "bench manipulation" if source.file.manipulator else "policies check"
    say(
        f"Next: surefoot {step} {shlex.join([str(output), *(['--robot', robot] if robot else [])])}"
    )


def _just_one(sources: list[PolicySource], word: str) -> PolicySource:
    if len(sources) != 1:
        raise InputError(f"{word} holds {len(sources)} policies; name one file")
    return sources[0]


@policies.command
def check(
    policy: str,
    /,
    *,
    robot: options.Robot = None,
    trust_code: options.TrustCode = False,
    json: options.Json = False,
) -> int:
    """Is it my policy or my wiring? Exits with 1 if the policy cannot stand and walk, or track.

    Parameters
    ----------
    policy
        A catalogue name, a file or folder, or a Hub id.
    """
    sources, robot_source = find_policies_and_robot([policy], robot, say, trust_code=trust_code)
    findings = run_check(_just_one(sources, policy), robot_source)
    if json:
        print_json(findings)
    else:
        print_tables(_wiring_tables(findings), text_columns=2)
        print_tables(
            [(_tracking_table if findings["role"] == "tracker" else _trial_table)(findings)]
        )
        options.warn_of_assumptions(sources)
        for warning in findings["warnings"]:
            warn(warning)
        print(_verdict(findings))
    return 0 if findings["ok"] else 1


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


def _trial_table(findings: dict[str, Any]) -> Table:
    def velocity(values: Any) -> str:
        return "  ".join(f"{round(value, 2) + 0:5.2f}" for value in values) if values else ""

    rows = [
        [
            t["name"],
            velocity(t["command"]),
            velocity(t["achieved"]),
            t["problem"] or ("ok" if t["follows"] else "upright, but hardly follows"),
        ]
        for t in findings["trials"]
    ]
    zones = [f"{axis} up to {size:g}" for axis, size in findings["dead_zones"].items() if size]
    limited = [f"{joint} {share:.0%}" for joint, share in list(findings["saturation"].items())[:5]]
    notes = [f"Dead zones: {', '.join(zones) or 'none found'}."] * findings["ok"]
    notes.append(f"Time at the torque limit: {', '.join(limited) or 'under 1% for every joint'}.")
    return Table(
        f"Trials on {findings['robot']}",
        ["trial", "commanded vx vy wz", "achieved", "verdict"],
        rows,
        notes,
    )


def _tracking_table(findings: dict[str, Any]) -> Table:
    rows = [
        [
            t["name"],
            "" if t["problem"] else f"{t['joint_error_rad']:.3f}",
            t["problem"] or ("ok" if t["follows"] else "upright, but hardly follows"),
        ]
        for t in findings["trials"]
    ]
    return Table(f"Trials on {findings['robot']}", ["trial", "joint error rad", "verdict"], rows)


def _verdict(findings: dict[str, Any]) -> str:
    does, cannot, works = ("stands and walks", "cannot stand and walk", "walks")
    if findings["role"] == "tracker":
        does, cannot, works = "follows a motion", "cannot follow a motion", "tracks"
    lines = [f"{findings['policy']} {does if findings['ok'] else cannot}."]
    if fixes := [fix["change"] for fix in findings["fixes"]]:
        lines.append(f"It looks like the wiring. It {works} steadily if you {fixes[0]}.")
        if fixes[1:]:
            lines.append(f"It also {works}, less steadily, if you {'; or '.join(fixes[1:4])}.")
    elif not findings["ok"]:
        lines.append(
            "No single one of the usual wiring mistakes explains it. Check the default pose, "
            "the gains and the order of the terms against the training settings."
        )
    return "\n".join(lines)
