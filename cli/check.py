from typing import Any

from ..diagnosis.check import check as run_check
from ..files.tables import Table
from ..policies.lookup import find_policies_and_robot
from . import options
from .output import print_json, print_tables, say, warn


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
    findings = run_check(options.one_policy(sources, policy), robot_source)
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
