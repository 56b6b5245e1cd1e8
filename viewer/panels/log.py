"""What is shown of a real robot's log, in place of the panels that drive a policy."""

from imgui_bundle import imgui

from .. import logs, theme
from ..workspace import Workspace
from .motion import error_bars
from .plots import joint_label


def draw(work: Workspace) -> None:
    """Draws the panel."""
    run = work.session.selected
    real, plan = run.recording, logs.plan_of(run.recording)
    assert plan
    theme.text(real.label, run.colour, wrap=True)
    if plan.hangs:
        theme.remark("It is taken to hang in the air.")
    elif plan.is_position_estimated:
        theme.remark("Its joints and attitude are logged. Its position is an estimate.")
    if not run.ghosts:
        theme.remark("For its simulation as a ghost, it needs targets, gains and --robot.")
        return
    theme.remark(
        f"The ghost is the {run.ghosts[0].label}, given the same commands. "
        "It starts again from the real state in each short window. V lays it on the real one."
    )
    imgui.separator_text("Error by joint")
    gaps_rad = abs(logs.joint_gaps_rad(real, run.ghosts[0], real.index_at(work.session.time_s)))
    names = map(joint_label, real.header.joint_names)
    errors = zip(names, gaps_rad.tolist(), strict=True)
    error_bars(errors, logs.NOTABLE_RAD, logs.LARGE_RAD, "mrad", columns=1)
