"""Plots of the selected run and its ghost, on the timeline's time axis."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui, implot

from ...recordings.measures import AT_LIMIT_SHARE
from ...recordings.recording import Recording
from ...rendering.joint_load import AT_LIMIT_RGB, load_colours, load_shares, torque_ranges_nm
from ...rendering.runs import PALETTE
from ...sim import rotations
from ...sim.robots import Robot
from .. import logs, theme
from ..theme import em
from ..tracking_error import LARGE_M, TrackingErrors
from ..workspace import Workspace
from . import timeline
from .plot_frame import PlotFrame, plot_frame

_BLUE, _ORANGE, _GREEN = PALETTE[:3]
_GUTTER_EM, _WIDE_GUTTER_EM = 4.0, 10.0
_HEADING_EM = 1.25
_LOAD_COLUMNS = 200
_GHOST_ALPHA = 0.38
_VELOCITIES = (("forward", "m/s"), ("left", "m/s"), ("turn", "rad/s"))

DrawPlot = Callable[[float], None]
"""Draws a heading, and under it a plot of some height."""


class Trace(NamedTuple):
    """The ticks of one recording that are in view."""

    recording: Recording
    rows: slice
    alpha: float

    @property
    def ticks(self) -> np.ndarray:
        """The rows themselves."""
        return self.recording.ticks[self.rows]

    @property
    def times_s(self) -> np.ndarray:
        """Their times."""
        return self.ticks["step"] * self.recording.step_s

    def targets_rad(self, joint: int) -> np.ndarray:
        """A joint's target angles. They are NaN where its kp is 0, as for a wheel or a torque."""
        return np.where(self.ticks["kp"][:, joint] == 0, np.nan, self.ticks["targets"][:, joint])


def _rounded_up(value: float) -> float:
    """The next number with two digits, so that a plot's limits are short and seldom change."""
    step = 5 * 10 ** (math.floor(math.log10(max(value, 1e-3))) - 1)
    return step * math.ceil(max(value, 1e-3) / step)


def _foot_labels(feet: Sequence[str]) -> list[str]:
    """What tells the feet apart: FL for `FL_calf`, and left for `left_ankle_roll_link`."""
    names = [foot.split("_") for foot in feet]
    shared = set(names[0]).intersection(*names[1:])
    return [" ".join(part for part in name if part not in shared) or name[0] for name in names]


def joint_label(name: str) -> str:
    """A joint's name as the panels show it."""
    return name.removesuffix("_joint").replace("_", " ")


@lru_cache(maxsize=8)
def limbs_of(robot: Robot) -> list[tuple[str, int, int]]:
    """Each chain of joints: its name, its first joint and the one after its last."""
    model, bodies = robot.model, robot.model.jnt_bodyid[1:]
    parents = model.body_weldid[model.body_parentid[bodies]]
    before, is_branch = np.r_[-1, bodies[:-1]], np.bincount(parents)[parents] > 1
    is_start = (bodies != before) & ((parents != before) | is_branch)
    limbs = []
    for first, end in itertools.pairwise([*np.flatnonzero(is_start).tolist(), len(bodies)]):
        names = [joint_label(name).split() for name in robot.joint_names[first:end]]
        shared = [word for word in names[0] if all(word in name for name in names)]
        if bodies[end - 1] in model.body_weldid[robot.feet]:
            shared.append("leg")
        elif shared in (["left"], ["right"]):
            shared.append("arm")
        limbs.append((" ".join(dict.fromkeys(shared or names[0])), first, end))
    return limbs


class PlotsPanel:
    """Drag in a plot to scrub, and scroll to zoom. A click on the load chart chooses the joint."""

    def __init__(self, errors: TrackingErrors) -> None:
        self._errors = errors
        self._joint: str | None = None
        self._texture = 0
        self._drawing = ""
        self._is_large = False

    def draw(self, work: Workspace) -> None:
        """Draws the plots that suit the selected run, and the enlarged one in a window."""
        self._work, run, axis = work, work.session.selected, work.view.time_axis

        def in_view(recording: Recording, alpha: float) -> Trace:
            first, last = recording.index_at(axis.start_s), recording.index_at(axis.end_s)
            return Trace(recording, slice(first, last + 2), alpha)

        ghosts = [in_view(ghost, _GHOST_ALPHA) for ghost in run.ghosts[-1:]]
        self._traces = [*ghosts, in_view(run.recording, 1)]
        self._real = real = self._traces[-1]
        self._ranges_nm = torque_ranges_nm(real.recording, real.rows)
        # Each plot's share of the panel's height. The feet get what their rows need.
        plots: dict[DrawPlot, float] = {
            "walker": {self._velocity: 1.1, self._base: 0.7},
            "tracker": {self._error: 1.1, self._base: 0.7},
            "manipulator": {},
        }[work.session.role] | {self._load: 2, self._angle: 0.8, self._torque: 0.8}
        feet = len(real.recording.header.feet)
        if logs.plan_of(run.recording):  # A log has no velocity commands and no contacts.
            plots.pop(self._velocity, None)
            plots, feet = {self._gap: 1.1} | plots if run.ghosts else plots, 0
        with theme.small_font():
            imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, em(0.1)))
            fixed_em = (len(plots) + min(feet, 1)) * (_HEADING_EM + 0.2) + feet + 2.2
            unit = max(
                (imgui.get_content_region_avail().y - em(fixed_em)) / sum(plots.values()), em(2)
            )
            heights = {plot: share * unit for plot, share in plots.items()}
            if feet:
                heights[self._feet] = em(feet)
            self._draw_stack(heights)
            for plot in heights:
                if plot.__name__ == work.view.enlarged_plot:
                    self._draw_enlarged(plot)
            imgui.pop_style_var()

    @property
    def _gutter_px(self) -> float:
        names_joints = self._is_large and self._drawing == self._load.__name__
        return em(_WIDE_GUTTER_EM if names_joints else _GUTTER_EM)

    def _draw_stack(self, heights: dict[DrawPlot, float]) -> None:
        for plot, height in heights.items():
            self._drawing = plot.__name__
            plot(height)
        axis, width = self._work.view.time_axis, imgui.get_content_region_avail().x
        corner = imgui.get_cursor_screen_pos() + imgui.ImVec2(self._gutter_px, 0)
        timeline.draw_time_labels(corner, width - self._gutter_px, axis.start_s, axis.span_s)

    def _draw_enlarged(self, plot: DrawPlot) -> None:
        screen, at_first = imgui.get_io().display_size, imgui.Cond_.appearing
        imgui.set_next_window_pos(imgui.ImVec2(em(1), em(4)), at_first)
        imgui.set_next_window_size(imgui.ImVec2(0.7 * screen.x, screen.y - em(9.5)), at_first)
        flags = imgui.WindowFlags_
        fixed = flags.no_docking | flags.no_collapse | flags.no_saved_settings | flags.no_scrollbar
        _, stays = imgui.begin("Plot", True, fixed | flags.no_scroll_with_mouse)
        self._is_large = True
        self._draw_stack({plot: max(imgui.get_content_region_avail().y - em(3), em(2))})
        self._is_large = False
        imgui.end()
        if not stays:
            self._work.view.enlarged_plot = None

    def _heading(self, *parts: tuple[str, Sequence[float]]) -> None:
        """A line of coloured labels above a plot, which serves as its legend."""
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + em(0.25))
        for number, (label, rgb) in enumerate(parts):
            if number:
                imgui.same_line(0, em(0.7))
            theme.text(theme.fitted(label, imgui.get_content_region_avail().x - em(1.4)), rgb)

    def _plot(
        self, name: str, height: float, low: float, high: float, *, ticked: bool = True
    ) -> AbstractContextManager[PlotFrame | None]:
        """Ends the heading with the button that enlarges the plot, and begins the plot."""
        if not self._is_large:
            is_enlarged = self._work.view.enlarged_plot == self._drawing
            imgui.same_line(imgui.get_window_width() - em(1.9))
            theme.text(icons.ICON_FA_EXPAND, theme.ACCENT if is_enlarged else theme.SOFT)
            if imgui.is_item_clicked():
                self._work.view.enlarged_plot = None if is_enlarged else self._drawing
            theme.tip("Enlarge")
        return plot_frame(self._work, name, (self._gutter_px, height), (low, high), ticked=ticked)

    def _velocity(self, height: float) -> None:
        names = (name for name, _ in _VELOCITIES)
        self._heading(
            ("Velocity", theme.TEXT),
            *zip(names, PALETTE, strict=False),
            ("shaded: commanded", theme.SOFT),
        )
        measured = [trace.recording.measured_velocity(trace.rows) for trace in self._traces]
        times_s, commanded = self._real.times_s, self._real.ticks["command"]
        fastest = min(float(abs(measured[-1][:, :2]).max()), 3)
        reach = _rounded_up(max(1, float(abs(commanded).max()), fastest))
        with self._plot("velocity", height, -reach, reach) as plot:
            if not plot:
                return
            for axis in (2, 1, 0):
                plot.area(times_s, 0, commanded[:, axis], PALETTE[axis], 0.2)
                for trace, values in zip(self._traces, measured, strict=True):
                    plot.line(trace.times_s, values[:, axis], PALETTE[axis], trace.alpha)
            for axis, (name, unit) in enumerate(_VELOCITIES):
                form = f"{name}: {{:.2f}} {unit}, commanded {{:.2f}}"
                plot.read_out(
                    form, times_s, measured[-1][:, axis], commanded[:, axis], rgb=PALETTE[axis]
                )

    def _error(self, height: float) -> None:
        self._heading(("Tracking error, mm", theme.TEXT), ("mean", _BLUE), ("worst body", _ORANGE))
        with self._plot("error", height, 0, 2000 * LARGE_M) as plot:
            for trace in self._traces if plot else ():
                times_s, mean_m, worst_m = self._errors.of(trace.recording).T
                self._draw(plot, trace, times_s, 1000 * worst_m, _ORANGE, "worst body: {:.0f} mm")
                self._draw(plot, trace, times_s, 1000 * mean_m, _BLUE, "mean: {:.0f} mm")

    def _gap(self, height: float) -> None:
        self._heading(("Joint error, mrad", theme.TEXT), ("RMS", _BLUE), ("worst", _ORANGE))
        real, simulated = self._real, self._traces[0]
        times_s, rms_rad, worst_rad = logs.joint_errors(real.recording, simulated.recording)
        with self._plot("gap", height, 0, _rounded_up(1000 * float(worst_rad.max()))) as plot:
            self._draw(plot, real, times_s, 1000 * worst_rad, _ORANGE, "worst: {:.0f} mrad")
            self._draw(plot, real, times_s, 1000 * rms_rad, _BLUE, "RMS: {:.0f} mrad")

    def _draw(
        self,
        plot: PlotFrame | None,
        trace: Trace,
        times_s: np.ndarray,
        values: np.ndarray,
        rgb: Sequence[float],
        form: str,
    ) -> None:
        """Draws a line of a trace, and reads it out in a format."""
        if plot:
            plot.line(times_s, values, rgb, trace.alpha)
            plot.read_out(
                form if trace is self._real else f"the ghost's {form}", times_s, values, rgb=rgb
            )

    def _base(self, height: float) -> None:
        ghost = [("faint: the ghost", theme.SOFT)] if len(self._traces) > 1 else []
        self._heading(("Base", theme.TEXT), ("height, m", _BLUE), ("tilt, rad", _ORANGE), *ghost)
        poses = [trace.ticks["qpos"][:, :7].astype(float) for trace in self._traces]
        cosines = (rotations.tilt_cosine_of(qpos[:, 3:].T) for qpos in poses)
        tilts = [np.arccos(np.clip(cosine, -1, 1)) for cosine in cosines]
        top = _rounded_up(1.05 * max(poses[-1][:, 2].max(), *(tilt.max() for tilt in tilts)))
        with self._plot("base", height, 0, top) as plot:
            for trace, qpos, tilt in zip(self._traces, poses, tilts, strict=True):
                self._draw(plot, trace, trace.times_s, qpos[:, 2], _BLUE, "height: {:.3f} m")
                self._draw(plot, trace, trace.times_s, tilt, _ORANGE, "tilt: {:.2f} rad")

    def _load(self, height: float) -> None:
        """A row for each joint, coloured by its torque as a share of its motor's limit."""
        real, names = self._real, self._real.recording.header.joint_names
        shares = load_shares(real.ticks["torque"], self._ranges_nm)
        at_limit = (shares >= AT_LIMIT_SHARE).sum(axis=0)
        name = joint_label(
            names[at_limit.argmax() if at_limit.any() else shares.max(axis=0).argmax()]
        )
        if at_limit.any():
            count = np.count_nonzero(at_limit) - 1
            others = f" and {count} more" if count else ""
            verdict = f"at the limit: {name}{others}", AT_LIMIT_RGB
        elif np.isfinite(self._ranges_nm).any():
            verdict = f"most: {name}, {shares.max():.0%}", theme.SOFT
        else:
            verdict = "the model has no torque limits", theme.WARNING
        self._heading(("Joint load", theme.TEXT), verdict)
        if self._joint not in names:
            self._joint = next((n for n in names if "knee" in n or "calf" in n), names[0])
        with self._plot("load", height, 0, len(names), ticked=False) as plot:
            if not plot:
                return
            # A column shows its worst tick, so that no zoom hides a saturation.
            columns = np.arange(0, len(shares), len(shares) // _LOAD_COLUMNS + 1)
            image = self._as_texture(load_colours(np.maximum.reduceat(shares, columns).T))
            corners = implot.Point(real.times_s[0], 0), implot.Point(real.times_s[-1], len(names))
            implot.plot_image("##", image, *corners)
            self._name_rows(plot, height / len(names))
            if plot.pointer:
                joint = min(max(int(len(names) - plot.pointer.y), 0), len(names) - 1)
                plot.readings.append((joint_label(names[joint]), theme.TEXT))
                form, torque_nm = "{:.1f} N·m, {:.0%} of its limit", real.ticks["torque"][:, joint]
                plot.read_out(form, real.times_s, torque_nm, shares[:, joint])
                if imgui.is_mouse_clicked(0):
                    self._joint = names[joint]

    def _name_rows(self, plot: PlotFrame, row_px: float) -> None:
        """Names each joint if its row is high enough, and else each limb."""
        names = self._real.recording.header.joint_names
        rows = [(joint_label(name), joint, joint + 1) for joint, name in enumerate(names)]
        limbs = limbs_of(self._work.session.selected.robot)
        for label, first, end in rows if row_px >= em(0.8) else limbs:
            if (end - first) * row_px >= em(0.8):
                rgb = theme.TEXT if first <= self._joint_index < end else theme.SOFT
                plot.label(label, len(names) - (first + end) / 2, rgb)
        for _, first, _ in limbs[1:]:
            plot.rule(len(names) - first, 0.5)

    def _as_texture(self, rgb: np.ndarray) -> imgui.ImTextureRef:
        """One textured rectangle costs software GL far less than thousands of plain ones."""
        from OpenGL import GL

        self._texture = self._texture or int(GL.glGenTextures(1))
        rgba = (255 * np.dstack([rgb, np.ones(rgb.shape[:2])])).astype(np.uint8)
        rgba = rgba.repeat(8, axis=0).repeat(2, axis=1)  # imgui would blur the rows together.
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._texture)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR)
        size = rgba.shape[1], rgba.shape[0]
        pixels = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, rgba.tobytes()
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, *size, 0, *pixels)
        GL.glBindTexture(GL.GL_TEXTURE_2D, 0)
        return imgui.ImTextureRef(self._texture)

    @property
    def _joint_index(self) -> int:
        return self._real.recording.header.joint_names.index(self._joint or "")

    def _angle(self, height: float) -> None:
        names = self._real.recording.header.joint_names
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + em(0.3))
        imgui.push_style_var(imgui.StyleVar_.frame_padding, imgui.ImVec2(em(0.3), em(0.1)))
        imgui.set_next_item_width(em(12.5))
        joint = imgui.combo("##joint", self._joint_index, names, 16)[1]
        imgui.pop_style_var()
        self._joint = names[joint]
        targets_rad = self._real.targets_rad(joint)
        legend = ("no target", theme.SOFT) if np.isnan(targets_rad[-1]) else ("target", _ORANGE)
        for label, rgb in (("angle, rad", _BLUE), legend):
            imgui.same_line(0, em(0.7))
            theme.text(label, rgb)
        both = np.r_[self._real.ticks["qpos"][:, 7 + joint], targets_rad[~np.isnan(targets_rad)]]
        low, high = math.floor(5 * both.min() - 0.2) / 5, math.ceil(5 * both.max() + 0.2) / 5
        with self._plot("angle", height, low, high) as plot:
            self._draw(
                plot, self._real, self._real.times_s, targets_rad, _ORANGE, "target: {:.3f} rad"
            )
            for trace in self._traces:
                angles_rad = trace.ticks["qpos"][:, 7 + joint]
                self._draw(plot, trace, trace.times_s, angles_rad, _BLUE, "angle: {:.3f} rad")

    def _torque(self, height: float) -> None:
        whose = f"Torque of {joint_label(self._joint or '')}" if self._is_large else "Its torque"
        self._heading((f"{whose}, N·m", _GREEN), ("limit", theme.BAD))
        joint = self._joint_index
        limits_nm, torque_nm = self._ranges_nm[:, joint], self._real.ticks["torque"][:, joint]
        has_limit = abs(limits_nm).max() < 1e6
        reach = float(abs(limits_nm if has_limit else torque_nm).max())
        reach = max(reach, 1e-3) if has_limit else _rounded_up(reach)
        with self._plot("torque", height, -reach, reach) as plot:
            if plot and has_limit:
                for limit_nm in limits_nm.T:
                    plot.line(self._real.times_s, limit_nm, theme.BAD, 0.8)
                plot.read_out(
                    "limits: {:.1f} and {:.1f} N·m", self._real.times_s, *limits_nm.T, rgb=theme.BAD
                )
            for trace in self._traces:
                torque_nm = trace.ticks["torque"][:, joint]
                self._draw(plot, trace, trace.times_s, torque_nm, _GREEN, "torque: {:.1f} N·m")

    def _feet(self, height: float) -> None:
        self._heading(("Feet on the ground", theme.TEXT))
        feet = self._real.recording.header.feet
        with self._plot("feet", height, 0, len(feet), ticked=False) as plot:
            if not plot:
                return
            for i, label in enumerate(_foot_labels(feet)):
                plot.label(label, len(feet) - i - 0.5)
                for trace in self._traces:
                    # The ghost's is a thin bar under the robot's.
                    base, size = (0.3, 0.6) if trace is self._real else (0.05, 0.2)
                    low, touching = len(feet) - i - 1 + base, trace.ticks["feet"] >> i & 1
                    plot.area(trace.times_s, low, low + size * touching, PALETTE[i], trace.alpha)
