"""For trackers: the clips, where to start, and how far each body is from the reference."""

from collections.abc import Iterable

from imgui_bundle import imgui, imgui_ctx

from ...sim.motion import reference_for
from ...sim.tasks.tracking import TrackingPlan
from .. import live_runs, theme
from ..modes import Playlist
from ..theme import em
from ..tracking_error import LARGE_M, NOTABLE_M, body_errors_m
from ..workspace import Workspace


def draw(work: Workspace) -> None:
    """Lists the clips, and starts one from any frame."""
    session, plan = work.session, work.session.selected.recording.header.setup.task
    assert isinstance(plan, TrackingPlan)
    last = reference_for(plan.motion, session.selected.robot).length - 1
    theme.text(plan.motion.name, session.selected.colour, wrap=True)
    theme.text(f"Frame {min(plan.frame_at(session.time_s), last)} of {last}", theme.SOFT)
    if not isinstance(playlist := work.mode, Playlist):
        return
    limits = 0, last - 2
    frame = theme.slider("Start at", playlist.start_frame, limits, "frame %.0f", on_release=True)
    if frame is not None:
        live_runs.restart(work, playlist.at(playlist.index, round(frame)))
    imgui.separator_text("Clips")
    with imgui_ctx.begin_child("clips"):
        for index, clip in enumerate(playlist.clips):
            left = imgui.get_cursor_pos_x()
            if imgui.selectable(f"##clip{index}", index == playlist.index)[0]:
                with work.notices.of_errors():
                    live_runs.restart(work, playlist.at(index))
            imgui.same_line(left + em(0.3))
            theme.text(theme.fitted(clip.name, imgui.get_content_region_avail().x))


def body_errors(work: Workspace) -> None:
    """Draws a bar for each body's error, in two columns so that left and right lie side by side."""
    errors_m = body_errors_m(work.session.selected.recording, work.session.time_s)
    labels = (
        name.removesuffix("_link").removesuffix("_yaw").replace("_", " ") for name in errors_m
    )
    error_bars(zip(labels, errors_m.values(), strict=True), NOTABLE_M, LARGE_M, "mm", columns=2)


@theme.small_font()
def error_bars(
    errors: Iterable[tuple[str, float]], notable: float, large: float, unit: str, *, columns: int
) -> None:
    """Draws a labelled bar for each error, which is full at `large`. `unit` is a thousandth."""
    gaps = (columns - 1) * imgui.get_style().item_spacing.x
    width = (imgui.get_content_region_avail().x - gaps) / columns
    for number, (label, error) in enumerate(errors):
        if number % columns:
            imgui.same_line()
        rgb = theme.WARNING if error > notable else theme.GOOD
        imgui.push_style_color(imgui.Col_.plot_histogram, theme.rgba(rgb, 0.45))
        imgui.progress_bar(min(error / large, 1), imgui.ImVec2(width, 0), "")
        imgui.pop_style_color()
        corner, draw = imgui.get_item_rect_min(), imgui.get_window_draw_list()
        corner += imgui.get_style().frame_padding
        draw.add_text(corner, theme.packed(theme.TEXT), theme.fitted(label, 0.6 * width))
        size = f"{1000 * error:.0f} {unit}"
        corner.x += width - imgui.calc_text_size(size).x - 2 * imgui.get_style().frame_padding.x
        draw.add_text(corner, theme.packed(theme.TEXT), size)
