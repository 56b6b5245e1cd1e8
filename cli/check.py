"""`surefoot policies check`."""

from typing import Annotated

from cyclopts import Parameter

from ..diagnosis.against import Comparison
from ..diagnosis.check import CheckOptions, check_against, check_and_fix
from ..diagnosis.check_result import CheckResult, FixedPolicy
from ..diagnosis.check_trials import CheckTrial
from ..files.names import command_line
from ..files.tables import Table
from ..policies.schema import History
from . import options
from .output import notify, print_json, print_tables, warn


def check(
    policy: str,
    /,
    *,
    flags: Annotated[CheckOptions | None, Parameter(name="*")] = None,
    json: options.Json = False,
) -> int:
    """Check that a policy follows its commands or its motion, and if not, find out why.

    Exits with 1 if it does not. A fix to its wiring is written as a new policy.

    Parameters
    ----------
    policy
        A catalogue name, a file or folder, or a Hub id.
    """
    flags = flags or CheckOptions()
    subject = flags.subject(policy, notify)
    if flags.against:
        comparison = check_against(subject, flags.against, flags)
        if json:
            print_json(comparison.model_dump(mode="json"))
        else:
            _print_comparison(comparison)
        return 0 if comparison.ok else 1
    result = check_and_fix(subject, flags, warn)
    if json:
        print_json(result.model_dump(mode="json"))
    else:
        options.warn_of_assumptions([subject.policy])
        _print(result)
    return 0 if result.ok else 1


def _print_comparison(comparison: Comparison) -> None:
    rows = []
    for joint in comparison.differing:
        cells = {
            "kp": "{:.4g}, not {:.4g}".format(*joint.kp),
            "kd": "{:.4g}, not {:.4g}".format(*joint.kd),
            "target": f"{joint.target_error_rad:.3f}",
        }
        if joint.rigid_in_training:
            cells |= {"kp": f"{joint.kp[0]:.4g}", "kd": f"{joint.kd[0]:.4g}"}
        note = joint.pattern or ("rigid in training" if joint.rigid_in_training else "")
        rows.append([joint.joint, note, *(cells[k] if k in joint.differs else "" for k in cells)])
    if rows:
        title = f"Where {comparison.program} differs from {comparison.policy}"
        columns = ["joint", "how", "kp", "kd", "target error rad"]
        print_tables([Table(title, columns, rows)], text_columns=2)
    warn(*comparison.report.warnings())
    print(comparison.verdict)


def _print(result: CheckResult) -> None:
    if result.joints:
        print_tables(_wiring_tables(result), text_columns=2)
    print_tables([_trial_table(f"Trials on {result.robot}", result, _notes(result))])
    if fixed := result.fixed:
        print_tables([_trial_table("The same trials, with the fix", fixed, [])])
    warn(*(warning for warning in result.warnings if warning not in result.explanation))
    print(result.verdict)
    if fixed and fixed.path:
        print(f"The fixed policy is {fixed.path}. To drive it: {command_line(fixed.path)}")


def _wiring_tables(result: CheckResult) -> list[Table]:
    def number(value: float | None) -> str:
        return "" if value is None else f"{value:.4g}"

    def history(of: History) -> str:
        skip = f", skip {of.skip}" if of.skip else ""
        return (
            f"{of.length}, {of.layout}, {of.order}, fill {of.fill}{skip}" if of.length > 1 else ""
        )

    joints = [
        [row.joint, row.role, *map(number, (row.slot, row.default, row.scale, row.kp, row.kd))]
        for row in result.joints
    ]
    terms = [
        [str(row.term), history(row.history), str(row.size), str(row.scale)]
        for row in result.observation
    ]
    return [
        Table("Joints", ["joint", "role", "action", "default", "scale", "kp", "kd"], joints),
        Table("Observation", ["term", "history", "size", "scale"], terms),
    ]


def _trial_table(title: str, result: CheckResult | FixedPolicy, notes: list[str]) -> Table:
    def cells(trial: CheckTrial) -> dict[str, str]:
        if result.role == "tracker":
            return {"joint error rad": "" if trial.problem else f"{trial.error:.3f}"}
        velocities = {"commanded vx vy wz": trial.command, "achieved": trial.achieved or ()}
        return {key: "  ".join(f"{v:z5.2f}" for v in values) for key, values in velocities.items()}

    rows = [[trial.name, *cells(trial).values(), trial.description] for trial in result.trials]
    return Table(title, ["trial", *cells(result.trials[0]), "verdict"], rows, notes)


def _notes(result: CheckResult) -> list[str]:
    notes = result.program.summary() if result.program and not result.program_error else []
    if result.dead_zones:
        zones = [f"{axis} up to {size:g}" for axis, size in result.dead_zones.items() if size]
        notes.append(f"Dead zones (commands that it ignores): {', '.join(zones) or 'none found'}.")
    if result.role == "walker" and any(trial.verdict != "fell" for trial in result.trials):
        shares = list(result.saturation.items())[:5]
        limited = ", ".join(f"{joint} {share:.0%}" for joint, share in shares)
        notes.append(f"Time at the torque limit: {limited or 'under 1% for every joint'}.")
    return notes
