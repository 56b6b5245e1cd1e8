"""What every plot of the window has: ticks, the playhead, and a pointer that reads out values."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from imgui_bundle import imgui, implot

from ...rendering.marks import round_marks
from ...rendering.overlays import PUSH_RGB
from .. import theme
from ..theme import em
from ..workspace import Workspace
from . import timeline

_MOST_POINTS = 600
_TICK_EM = 1.5


class PlotFrame:
    """A plot that is being drawn, on the timeline's time axis."""

    def __init__(self, gutter_px: float) -> None:
        self._gutter_px = gutter_px
        self.pointer = implot.get_plot_mouse_pos() if implot.is_plot_hovered() else None
        """Where the mouse is in the plot's own units, if it is over the plot."""
        self.readings: list[tuple[str, Sequence[float]]] = []
        """The lines of its tooltip."""

    def line(
        self, times_s: np.ndarray, values: np.ndarray, rgb: Sequence[float], alpha: float = 1
    ) -> None:
        """Draws a line."""
        stride = len(times_s) // _MOST_POINTS + 1
        xs, ys = (np.array(column[::stride], float) for column in (times_s, values))
        spec = implot.Spec(line_color=theme.rgba(rgb, alpha), line_weight=em(0.09))
        implot.plot_line("##", xs, ys, spec)

    def area(
        self, times_s: np.ndarray, low: float, high: np.ndarray, rgb: Sequence[float], alpha: float
    ) -> None:
        """Shades from a level up to a line."""
        stride = len(times_s) // _MOST_POINTS + 1
        columns = np.array(np.broadcast_arrays(times_s, low, high), float)
        xs, lows, highs = columns[:, ::stride].copy()
        implot.plot_shaded(
            "##", xs, lows, highs, implot.Spec(fill_color=theme.rgba(rgb), fill_alpha=alpha)
        )

    def read_out(
        self, form: str, times_s: np.ndarray, *series: np.ndarray, rgb: Sequence[float] = theme.TEXT
    ) -> None:
        """Adds the values under the pointer to the tooltip, in a format, if there are any."""
        if (
            self.pointer
            and len(times_s)
            and times_s[0] - 0.02 <= self.pointer.x <= times_s[-1] + 0.02
        ):
            row = int(abs(times_s - self.pointer.x).argmin())
            if not any(np.isnan(values[row]) for values in series):
                self.readings.append((form.format(*(values[row] for values in series)), rgb))

    def label(self, text: str, y: float, rgb: Sequence[float] = theme.SOFT) -> None:
        """Writes left of the plot, at a height in its own units."""
        corner, draw = implot.get_plot_pos(), imgui.get_window_draw_list()
        text = theme.fitted(text, self._gutter_px + em(0.4))
        top = implot.plot_to_pixels(0, y).y - em(0.5)
        top = min(max(top, corner.y - em(0.2)), corner.y + implot.get_plot_size().y - em(0.8))
        draw.push_clip_rect_full_screen()
        draw.add_text(
            (corner.x - em(0.3) - imgui.calc_text_size(text).x, top), theme.packed(rgb), text
        )
        draw.pop_clip_rect()

    def rule(self, y: float, alpha: float) -> None:
        """Draws a faint line across the plot."""
        left, top = implot.get_plot_pos().x, round(implot.plot_to_pixels(0, y).y)
        far = left + implot.get_plot_size().x, top + 1
        implot.get_plot_draw_list().add_rect_filled(
            (left, top), far, theme.packed(theme.SOFT, alpha)
        )


def _ticks(limits: tuple[float, float], height_px: float) -> list[float]:
    """As many round values as have room, and at least two."""
    count = min(max(int(height_px / em(_TICK_EM)), 2), 10)
    return next(ticks for more in range(9) if len(ticks := round_marks(limits, count + more)) > 1)


@contextmanager
def plot_frame(
    work: Workspace,
    name: str,
    size_px: tuple[float, float],
    limits: tuple[float, float],
    *,
    ticked: bool,
) -> Iterator[PlotFrame | None]:
    """Yields a plot to draw into, unless it is out of view. `size_px` is its gutter and height."""
    session, axis, (gutter_px, height_px), (low, high) = (
        work.session,
        work.view.time_axis,
        size_px,
        limits,
    )
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + gutter_px)
    if not implot.begin_plot(f"##{name}", imgui.ImVec2(-1, height_px), implot.Flags_.canvas_only):
        yield None
        return
    bare, margin = implot.AxisFlags_.no_decorations, 0.04 * (high - low) if ticked else 0
    implot.setup_axes("", "", bare, bare)
    implot.setup_axes_limits(
        axis.start_s, axis.end_s, low - margin, high + margin, imgui.Cond_.always
    )
    frame = PlotFrame(gutter_px)
    for value in _ticks(limits, height_px) if ticked else ():
        frame.rule(value, 0.14 if value else 0.35)
        frame.label(f"{value:g}", value)
    yield frame
    pushes_s = [push.start_s for push in session.selected.recording.pushes]
    pointed_s = [frame.pointer.x] if frame.pointer else []
    for times_s, rgb in (
        (pushes_s, PUSH_RGB),
        (pointed_s, theme.SOFT),
        ([session.time_s], theme.TEXT),
    ):
        if times_s:
            implot.plot_inf_lines(
                "##", np.array(times_s), implot.Spec(line_color=theme.rgba(rgb, 0.7))
            )
    if frame.pointer:
        imgui.begin_tooltip()
        for text, rgb in [(f"{frame.pointer.x:.2f} s", theme.SOFT), *frame.readings]:
            theme.text(text, rgb)
        imgui.end_tooltip()
        timeline.zoom_with_wheel(work)
        if imgui.is_mouse_dragging(0):
            session.playing = False
            session.seek(frame.pointer.x)
    implot.end_plot()
