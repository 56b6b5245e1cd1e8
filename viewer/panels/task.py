"""For an arm: the tasks, and the layouts of the one that is open."""

from imgui_bundle import imgui

from .. import theme
from ..arms import ArmTask, task_prompts
from ..workspace import Workspace


def draw(work: Workspace) -> None:
    """Draws the panel."""
    now = work.arm_task
    assert now
    chosen = None
    if theme.button("Another layout of the objects", "N", width=-1):
        chosen = now._replace(repeat=now.repeat + 1)
    if imgui.begin_child("tasks"):
        for name, prompt in task_prompts().items():
            if imgui.selectable(name, name == now.name)[0]:
                chosen = ArmTask(name)
            theme.tip(prompt)
    imgui.end_child()
    if chosen:
        work.start_task(chosen)
