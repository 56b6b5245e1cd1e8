"""For trackers: the clips, where to start, and how far each body is from the reference."""

import numpy as np
from imgui_bundle import imgui

from ...bench.suites.tracking.metrics import ERROR_BODIES
from ...rendering.scene import aligned
from ...sim.motion import body_poses, reference_for
from ...sim.tasks.tracking import TrackingPlan
from .. import theme
from ..theme import em
from ..workspace import Workspace

_FULL_BAR_M = 0.15
_NOTABLE_M = 0.06


class MotionPanel:
    def __init__(self) -> None:
        self._dragged_to: int | None = None

    def draw(self, work: Workspace) -> None:
        session, plan = work.session, work.session.selected.recording.header.setup.task
        assert isinstance(plan, TrackingPlan)
        last = reference_for(plan.motion, session.selected.robot).length - 1
        theme.text(plan.motion.name, session.selected.colour, wrap=True)
        theme.text(f"Frame {min(plan.frame_at(session.time_s), last)} of {last}", theme.SOFT)
        if not (playlist := work.playlist):
            return
        shown = playlist.start_frame if self._dragged_to is None else self._dragged_to
        changed, frame = imgui.slider_int(
            theme.labelled("Start at"),
            shown,
            0,
            last - 2,
            "frame %d",
            imgui.SliderFlags_.always_clamp,
        )
        self._dragged_to = frame if changed else self._dragged_to
        with work.showing_errors():
            if self._dragged_to is not None and not imgui.is_item_active():
                self._dragged_to = None
                work.play(playlist.index, frame)
        imgui.separator_text("Clips")
        if imgui.begin_child("clips"):
            for index, clip in enumerate(playlist.clips):
                imgui.push_id(index)
                left = imgui.get_cursor_pos_x()
                if imgui.selectable("##clip", index == playlist.index)[0]:
                    with work.showing_errors():
                        work.play(index)
                imgui.same_line(left + em(0.3))
                theme.text(theme.fitted(clip.name, imgui.get_content_region_avail().x))
                imgui.pop_id()
        imgui.end_child()


def errors_m(work: Workspace) -> dict[str, float]:
    """To the ghost where the robot stands, since the protocol's errors jump on the ground."""
    recording, robot = work.session.selected.recording, work.session.selected.robot
    row = recording.ticks[recording.index_at(work.session.time_s)]
    wanted = recording.header.setup.task.ghost(robot, row["step"] * recording.step_s)
    names = [name for name in ERROR_BODIES if name in robot.frame_names] or robot.body_names[1:15]
    assert wanted is not None
    (ours, theirs), _ = body_poses(robot, np.array([row["qpos"], aligned(wanted, row["qpos"])]))
    return {name: float(np.linalg.norm((ours - theirs)[robot.frame_id(name)])) for name in names}


def body_errors(work: Workspace) -> None:
    """In two columns, so that left and right lie side by side."""
    width = (imgui.get_content_region_avail().x - imgui.get_style().item_spacing.x) / 2
    imgui.push_font(None, 0.85 * theme.FONT_SIZE)
    for number, (name, error_m) in enumerate(errors_m(work).items()):
        if number % 2:
            imgui.same_line()
        rgb = theme.WARNING if error_m > _NOTABLE_M else theme.GOOD
        imgui.push_style_color(imgui.Col_.plot_histogram, theme.rgba(rgb, 0.45))
        imgui.progress_bar(min(error_m / _FULL_BAR_M, 1), imgui.ImVec2(width, 0), "")
        imgui.pop_style_color()
        corner, draw = imgui.get_item_rect_min(), imgui.get_window_draw_list()
        corner += imgui.get_style().frame_padding
        words = name.removesuffix("_link").removesuffix("_yaw").replace("_", " ")
        draw.add_text(corner, theme.packed(theme.TEXT), theme.fitted(words, 0.6 * width))
        size = f"{1000 * error_m:.0f} mm"
        corner.x += width - imgui.calc_text_size(size).x - 2 * imgui.get_style().frame_padding.x
        draw.add_text(corner, theme.packed(theme.TEXT), size)
    imgui.pop_font()
