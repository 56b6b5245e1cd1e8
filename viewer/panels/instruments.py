"""Plots of the chosen run around the playhead. Drag in one to scrub, and scroll to zoom."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from imgui_bundle import imgui, implot

from ...policies.runtime.wiring import JointWiring
from ...rendering.scene import PALETTE
from ...sim.pushes import body_in_words
from .. import theme
from ..workspace import Workspace

_BLUE, _ORANGE, _GREEN = PALETTE[:3]
_FLAGS = (
    implot.Flags_.no_title
    | implot.Flags_.no_menus
    | implot.Flags_.no_box_select
    | implot.Flags_.no_mouse_text
)


class Instruments:
    def __init__(self) -> None:
        self._span_s = 6.0
        self._joint = 3
        self._limits: tuple[str, np.ndarray] = ("", np.zeros(0))
        self.panels: dict[str, Callable[[], None]] = {
            "Velocity": self._velocity,
            "Base": self._base,
            "Joint": self._joints,
            "Feet": self._feet,
        }

    def look_at(self, work: Workspace) -> None:
        self._work, session = work, work.session
        self._recording = recording = session.selected.recording
        end_s = min(session.time_s + self._span_s / 3, max(recording.end_s, session.time_s))
        self._window_s = (end_s - self._span_s, end_s)
        self._rows = slice(recording.index_at(self._window_s[0]), recording.index_at(end_s) + 2)
        self._ticks = recording.ticks[self._rows]
        self._times = self._ticks["step"] * recording.step_s

    @contextmanager
    def _plot(
        self, name: str, low: float, high: float, share: float = 1.0, *, labelled: bool = True
    ) -> Iterator[bool]:
        """`share` is of the height that is left in the panel."""
        if not implot.begin_plot(
            f"##{name}", imgui.ImVec2(-1, share * imgui.get_content_region_avail().y), _FLAGS
        ):
            yield False
            return
        bare = implot.AxisFlags_.no_tick_labels | implot.AxisFlags_.no_tick_marks
        implot.setup_axes("", "", bare, implot.AxisFlags_.no_tick_marks if labelled else bare)
        implot.setup_axes_limits(*self._window_s, low, high, imgui.Cond_.always)
        implot.setup_axis_format(implot.ImAxis_.y1, "%4g")
        implot.setup_legend(
            implot.Location_.north_west,
            implot.LegendFlags_.horizontal | implot.LegendFlags_.outside,
        )
        yield True
        session = self._work.session
        implot.plot_inf_lines(
            "##now", np.array([session.time_s]), implot.Spec(line_color=theme.rgba(theme.TEXT, 0.7))
        )
        if implot.is_plot_hovered():
            io = imgui.get_io()
            self._span_s = min(max(self._span_s * 0.85**io.mouse_wheel, 1), 60)
            if imgui.is_mouse_dragging(0):
                session.playing = False
                session.seek(
                    session.time_s + io.mouse_delta.x * self._span_s / implot.get_plot_size().x
                )
        implot.end_plot()

    def _line(
        self, label: str, values: np.ndarray | float, rgb: Sequence[float], alpha: float = 1.0
    ) -> None:
        ys = np.array(np.broadcast_to(values, self._times.shape), float)
        implot.plot_line(
            label,
            self._times,
            ys,
            implot.Spec(line_color=theme.rgba(rgb, alpha), line_weight=theme.em(0.1)),
        )

    def _velocity(self) -> None:
        measured, commanded = self._recording.measured_velocity(self._rows), self._ticks["command"]
        reach = max(
            1.1, 1.1 * float(abs(commanded).max()), min(float(abs(measured[:, :2]).max()), 3)
        )
        with self._plot("velocity", -reach, reach) as shown:
            for axis, (label, rgb) in (
                enumerate(zip(("forward", "left", "turn"), PALETTE, strict=False)) if shown else ()
            ):
                self._line(label, measured[:, axis], rgb)
                commands = np.array(commanded[:, axis], float)
                implot.plot_shaded(
                    label,
                    self._times,
                    commands,
                    0.0,
                    implot.Spec(fill_color=theme.rgba(rgb), fill_alpha=0.22),
                )
        theme.tip("Lines are measured and shaded areas commanded, in m/s and rad/s.")

    def _base(self) -> None:
        qpos = self._ticks["qpos"].astype(float)
        tilt = np.arccos(np.clip(1 - 2 * (qpos[:, 4] ** 2 + qpos[:, 5] ** 2), -1, 1))
        with self._plot("base", 0, max(1.0, 1.05 * qpos[:, 2].max(), 1.05 * tilt.max())) as shown:
            if shown:
                self._line("height m", qpos[:, 2], _BLUE)
                self._line("tilt rad", tilt, _ORANGE)

    def _torque_limit(self) -> float:
        source = self._work.session.source_of(self._work.session.selected)
        robot = self._work.session.selected.robot
        if self._limits[0] != (key := source.digest + robot.source.digest):
            self._limits = key, JointWiring(source.file, robot).torque_limit
        return float(self._limits[1][self._joint])

    def _joints(self) -> None:
        names = self._recording.header.joint_names
        imgui.set_next_item_width(-1)
        self._joint = joint = imgui.combo("##joint", min(self._joint, len(names) - 1), names, 16)[1]
        angles, targets, torques = (
            self._ticks["qpos"][:, 7 + joint],
            self._ticks["targets"][:, joint],
            self._ticks["torque"][:, joint],
        )
        both = np.r_[angles, targets]
        with self._plot("angle", float(both.min()) - 0.1, float(both.max()) + 0.1, 0.5) as shown:
            if shown:
                self._line("target rad", targets, _ORANGE)
                self._line("position rad", angles, _BLUE)
        limit = self._torque_limit()
        reach = 1.12 * (limit if np.isfinite(limit) else float(abs(torques).max()) + 1)
        with self._plot("torque", -reach, reach) as shown:
            if shown:
                self._line("torque N·m", torques, _GREEN)
                for bound in (-limit, limit) if np.isfinite(limit) else ():
                    self._line("limit", bound, theme.BAD)

    def _feet(self) -> None:
        feet = self._recording.header.feet
        with self._plot("feet", 0, len(feet) or 1, labelled=False) as shown:
            for i, foot in enumerate(feet if shown else ()):
                floor = np.full(len(self._times), len(feet) - i - 0.9)
                touching = floor + 0.8 * (self._ticks["feet"] >> i & 1)
                implot.plot_shaded(
                    body_in_words(foot),
                    self._times,
                    floor,
                    touching,
                    implot.Spec(fill_color=theme.rgba(PALETTE[i])),
                )
