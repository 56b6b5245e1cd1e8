"""The folder of `limits`, with `limits.json` and the push envelope, and its tables."""

from collections.abc import Sequence
from pathlib import Path

from ...diagnosis.jobs import ProgressBar
from ...diagnosis.limits import Limits, LimitsOptions, Spread, measure_limits
from ...diagnosis.margins import GAITS, PUSH_S, levels_of
from ...diagnosis.routine import Subject
from ...files.atomic import write_json, write_text
from ...files.errors import InputError
from ...files.folders import locked_folder
from ...files.paths import unused_path
from ...files.tables import Table
from ...sim.robots import Robot
from .chart import SIDES, PushChart
from .pages import colour_of, render

DOCUMENT, ENVELOPE = "limits.json", "envelope.svg"


def envelope(limits: Limits) -> str:
    """Draws the push envelope as SVG: a polar plot for each gait, with the robot facing up."""
    sides = [side for p in limits.policies for around in p.push_n.values() for side in around]
    charts = []
    for gait in GAITS:
        charts.append(chart := PushChart(gait.capitalize(), 440, [side.best for side in sides]))
        for number, policy in enumerate(limits.policies):
            around, colour = policy.push_n[gait], colour_of(number)
            worst_n = [side.worst for side in around]
            chart.ring("spread", [side.best for side in around], colour, inner_n=worst_n)
            chart.ring("series median", [side.median for side in around], colour)
            chart.ring("series", worst_n, colour)
    legend = {policy.policy: colour_of(number) for number, policy in enumerate(limits.policies)}
    return render("envelope.svg", charts=charts, legend=legend, push_s=PUSH_S)


def write_limits(
    subjects: Sequence[Subject], options: LimitsOptions, progress: ProgressBar
) -> tuple[Limits, Path]:
    """Measures the limits of some walkers, and returns them and the folder that now holds them."""
    with locked_folder(options.out or unused_path(Path("runs/limits"))) as folder:
        if (folder / DOCUMENT).exists():
            raise InputError(f"{folder} holds earlier limits; choose another --out")
        limits = measure_limits(subjects, options, progress)
        write_json(folder / DOCUMENT, limits.model_dump(mode="json"))
        write_text(folder / ENVELOPE, envelope(limits))
    return limits, folder


def limits_tables(limits: Limits, robot: Robot) -> list[Table]:
    """Returns the table of pushes and the table of the other limits, for the terminal."""

    def text(key: str, level: float | None) -> str:
        if level is None:
            return "none"
        shown = f"{100 * level if key == 'step_m' else level:g}"
        return f"{shown}*" if level == levels_of(key, robot)[-1] else shown

    def cell(key: str, spread: Spread) -> str:
        if spread.best is None:
            return "none"
        return f"{text(key, spread.worst)} ({text(key, spread.median)}, {text(key, spread.best)})"

    pushes = [
        [policy.policy, gait, *(cell("push_n", s) for s in around if s.direction_deg in SIDES)]
        for policy in limits.policies
        for gait, around in policy.push_n.items()
    ]
    others = [
        [
            policy.policy,
            cell("push_n", min(policy.push_n["walking"], key=lambda side: side.worst or 0)),
            cell("friction", policy.friction),
            cell("step_m", policy.step_m),
            cell("delay_ms", policy.delay_ms),
        ]
        for policy in limits.policies
    ]
    notes = [
        "Each is the worst of five seeds, as in a preflight, and then (their median, their best).",
        "A * marks the hardest level that is tried.",
        *(
            f"{policy.policy} does not walk when told to, so it has no limits while walking."
            for policy in limits.policies
            if not policy.walks
        ),
    ]
    body = "chest" if robot.is_humanoid else "trunk"
    columns = ["push N, worst side", "lowest friction", "highest step cm", "longest delay ms"]
    return [
        Table(
            f"The strongest push in N that is survived, for {PUSH_S} s on the {body}",
            ["policy", "gait", *SIDES.values()],
            pushes,
        ),
        Table("Limits while walking", ["policy", *columns], others, notes),
    ]
