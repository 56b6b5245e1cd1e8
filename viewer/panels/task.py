"""For an arm: the tasks, and the layouts of the one that is open."""

from imgui_bundle import imgui, imgui_ctx

from .. import live_runs, theme
from ..modes import ArmTask
from ..workspace import Workspace


def draw(work: Workspace) -> None:
    """Draws the panel."""
    from ...manipulation.scenes import built_in_tasks

    mode = work.mode
    assert isinstance(mode, ArmTask)
    if theme.button("Another layout of the objects", "N", width=-1):
        live_runs.restart(work, mode.next())
    with imgui_ctx.begin_child("tasks"):
        for task in built_in_tasks():
            if imgui.selectable(task.name, mode.name.lower() in (task.name, str(task.task_id)))[0]:
                live_runs.restart(work, ArmTask(task.name))
            theme.tip(task.prompt)
