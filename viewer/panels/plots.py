"""Plots of the selected run and its ghost, on the timeline's time axis."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui, implot

from ...recordings.measures import AT_LIMIT_SHARE
from ...recordings.recording import Recording
from ...rendering.joint_load import AT_LIMIT_RGB, load_colours, load_shares, torque_ranges_nm
from ...rendering.overlays import PUSH_RGB
from ...rendering.runs import PALETTE
from ...sim import rotations
from .. import theme
from ..theme import em
from ..tracking_error import LARGE_M, TrackingErrors
from ..workspace import Workspace
from . import timeline

_BLUE, _ORANGE, _GREEN = PALETTE[:3]
_GUTTER_EM = 2.6
_HEADING_EM = 1.25
_MOST_POINTS = 600
_LOAD_COLUMNS = 200
_GHOST_ALPHA = 0.38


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


def _line(times_s: np.ndarray, values: np.ndarray, rgb: Sequence[float], alpha: float = 1) -> None:
    stride = len(times_s) // _MOST_POINTS + 1
    xs, ys = (np.array(column[::stride], float) for column in (times_s, values))
    spec = implot.Spec(line_color=theme.rgba(rgb, alpha), line_weight=em(0.09))
    implot.plot_line("##", xs, ys, spec)


def _area(
    times_s: np.ndarray, low: np.ndarray, high: np.ndarray, rgb: Sequence[float], alpha: float
) -> None:
    stride = len(times_s) // _MOST_POINTS + 1
    xs, lows, highs = np.array(np.broadcast_arrays(times_s, low, high), float)[:, ::stride].copy()
    spec = implot.Spec(fill_color=theme.rgba(rgb), fill_alpha=alpha)
    implot.plot_shaded("##", xs, lows, highs, spec)


def _heading(*parts: tuple[str, Sequence[float]]) -> None:
    """A line of coloured labels above a plot, which serves as its legend."""
    imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + em(0.25))
    for number, (label, rgb) in enumerate(parts):
        if number:
            imgui.same_line(0, em(0.7))
        theme.text(theme.fitted(label, imgui.get_content_region_avail().x), rgb)


def _gutter_label(label: str, top: float) -> None:
    right = implot.get_plot_pos().x - em(0.3)
    label = theme.fitted(label, em(_GUTTER_EM + 0.5))
    corner = imgui.ImVec2(right - imgui.calc_text_size(label).x, top)
    imgui.get_window_draw_list().push_clip_rect_full_screen()
    imgui.get_window_draw_list().add_text(corner, theme.packed(theme.SOFT), label)
    imgui.get_window_draw_list().pop_clip_rect()


def _rounded_up(value: float) -> float:
    """The next number with two digits, so that a plot's limits are short and seldom change."""
    step = 5 * 10 ** (math.floor(math.log10(max(value, 1e-3))) - 1)
    return step * math.ceil(max(value, 1e-3) / step)


def _foot_labels(feet: Sequence[str]) -> list[str]:
    """What tells the feet apart: FL for `FL_calf`, and left for `left_ankle_roll_link`."""
    names = [foot.split("_") for foot in feet]
    shared = set(names[0]).intersection(*names[1:])
    return [" ".join(part for part in name if part not in shared) or name[0] for name in names]


class PlotsPanel:
    """Drag in a plot to scrub, and scroll to zoom. A click on the load chart chooses the joint."""

    def __init__(self, errors: TrackingErrors) -> None:
        self._errors = errors
        self._joint: str | None = None
        self._texture = 0

    def draw(self, work: Workspace) -> None:
        """Draws the plots that suit the selected run."""
        self._work, run, axis = work, work.session.selected, work.view.time_axis

        def in_view(recording: Recording, alpha: float) -> Trace:
            first, last = recording.index_at(axis.start_s), recording.index_at(axis.end_s)
            return Trace(recording, slice(first, last + 2), alpha)

        ghosts = [in_view(ghost, _GHOST_ALPHA) for ghost in run.ghosts[-1:]]
        self._traces = [*ghosts, in_view(run.recording, 1)]
        self._real = real = self._traces[-1]
        self._ranges_nm = torque_ranges_nm(real.recording, real.rows)
        # Each plot's share of the panel's height. The feet get what their rows need.
        plots = {
            "walker": {self._velocity: 1.1, self._base: 0.7},
            "tracker": {self._error: 1.1, self._base: 0.7},
            "manipulator": {},
        }[work.session.role] | {self._load: 1.7, self._angle: 0.9, self._torque: 0.9}
        feet = real.recording.header.feet
        with theme.small_font():
            imgui.push_style_var(imgui.StyleVar_.item_spacing, imgui.ImVec2(0, em(0.1)))
            fixed_em = (len(plots) + min(len(feet), 1)) * (_HEADING_EM + 0.2) + len(feet) + 2.2
            spare = imgui.get_content_region_avail().y - em(fixed_em)
            unit = max(spare / sum(plots.values()), em(2))
            for plot, share in plots.items():
                plot(share * unit)
            if feet:
                self._feet(feet)
            corner = imgui.get_cursor_screen_pos() + imgui.ImVec2(em(_GUTTER_EM), 0)
            width = imgui.get_content_region_avail().x - em(_GUTTER_EM)
            timeline.draw_time_labels(corner, width, axis.start_s, axis.span_s)
            imgui.pop_style_var()

    @contextmanager
    def _plot(
        self, name: str, height: float, low: float, high: float, *, labelled: bool = True
    ) -> Iterator[bool]:
        """A plot with only its two limits for labels, so that they can never overlap."""
        session, axis = self._work.session, self._work.view.time_axis
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + em(_GUTTER_EM))
        if not implot.begin_plot(f"##{name}", imgui.ImVec2(-1, height), implot.Flags_.canvas_only):
            yield False
            return
        bare = implot.AxisFlags_.no_decorations
        implot.setup_axes("", "", bare, bare)
        margin = 0.04 * (high - low) if labelled else 0
        limits = axis.start_s, axis.end_s, low - margin, high + margin
        implot.setup_axes_limits(*limits, imgui.Cond_.always)
        if low < 0 < high:
            _line(np.array(limits[:2]), np.zeros(2), theme.SOFT, 0.25)
        yield True
        pushes_s = [push.start_s for push in self._real.recording.pushes]
        for times_s, rgb in ((pushes_s, PUSH_RGB), ([session.time_s], theme.TEXT)):
            if times_s:
                spec = implot.Spec(line_color=theme.rgba(rgb, 0.7))
                implot.plot_inf_lines("##", np.array(times_s), spec)
        if labelled:
            _gutter_label(f"{high:.3g}", implot.get_plot_pos().y)
            _gutter_label(f"{low:.3g}", implot.get_plot_pos().y + height - em(1))
        if implot.is_plot_hovered():
            timeline.zoom_with_wheel(self._work)
            if imgui.is_mouse_dragging(0):
                session.playing = False
                session.seek(implot.get_plot_mouse_pos().x)
        implot.end_plot()

    def _velocity(self, height: float) -> None:
        _heading(("Velocity", theme.TEXT), *zip(("forward", "left", "turn"), PALETTE, strict=False))
        theme.tip("Lines are measured and shaded areas commanded, in m/s and rad/s.")
        measured = [trace.recording.measured_velocity(trace.rows) for trace in self._traces]
        commanded = self._real.ticks["command"]
        fastest = min(float(abs(measured[-1][:, :2]).max()), 3)
        reach = _rounded_up(max(1, float(abs(commanded).max()), fastest))
        with self._plot("velocity", height, -reach, reach) as shown:
            for axis in (2, 1, 0) if shown else ():
                _area(self._real.times_s, np.zeros(1), commanded[:, axis], PALETTE[axis], 0.2)
                for trace, values in zip(self._traces, measured, strict=True):
                    _line(trace.times_s, values[:, axis], PALETTE[axis], trace.alpha)

    def _error(self, height: float) -> None:
        _heading(("Tracking error, mm", theme.TEXT), ("mean", _BLUE), ("worst body", _ORANGE))
        with self._plot("error", height, 0, 2000 * LARGE_M) as shown:
            for trace in self._traces if shown else ():
                times_s, mean_m, worst_m = self._errors.of(trace.recording).T
                _line(times_s, 1000 * worst_m, _ORANGE, trace.alpha)
                _line(times_s, 1000 * mean_m, _BLUE, trace.alpha)

    def _base(self, height: float) -> None:
        ghost = [("faint: the ghost", theme.SOFT)] if len(self._traces) > 1 else []
        _heading(("Base", theme.TEXT), ("height, m", _BLUE), ("tilt, rad", _ORANGE), *ghost)
        poses = [trace.ticks["qpos"][:, :7].astype(float) for trace in self._traces]
        cosines = (rotations.tilt_cosine_of(qpos[:, 3:].T) for qpos in poses)
        tilts = [np.arccos(np.clip(cosine, -1, 1)) for cosine in cosines]
        top = _rounded_up(1.05 * max(poses[-1][:, 2].max(), *(tilt.max() for tilt in tilts)))
        with self._plot("base", height, 0, top) as shown:
            for trace, qpos, tilt in zip(self._traces, poses, tilts, strict=True) if shown else ():
                _line(trace.times_s, qpos[:, 2], _BLUE, trace.alpha)
                _line(trace.times_s, tilt, _ORANGE, trace.alpha)

    def _load(self, height: float) -> None:
        """A row for each joint, coloured by its torque as a share of its motor's limit."""
        real, names = self._real, self._real.recording.header.joint_names
        shares = load_shares(real.ticks["torque"], self._ranges_nm)
        at_limit = (shares >= AT_LIMIT_SHARE).sum(axis=0)
        worst = int(at_limit.argmax() if at_limit.any() else shares.max(axis=0).argmax())
        name = names[worst].removesuffix("_joint")
        if at_limit.any():
            count = np.count_nonzero(at_limit) - 1
            others = f" and {count} more" if count else ""
            verdict = f"at the limit: {name}{others}", AT_LIMIT_RGB
        elif np.isfinite(self._ranges_nm).any():
            verdict = f"most: {name}, {shares.max():.0%}", theme.SOFT
        else:
            verdict = "the model has no torque limits", theme.WARNING
        _heading(("Joint load", theme.TEXT), verdict)
        if self._joint not in names:
            self._joint = next((n for n in names if "knee" in n or "calf" in n), names[0])
        with self._plot("load", height, 0, len(names), labelled=False) as shown:
            if not shown:
                return
            # A column shows its worst tick, so that no zoom hides a saturation.
            columns = np.arange(0, len(shares), len(shares) // _LOAD_COLUMNS + 1)
            image = self._as_texture(load_colours(np.maximum.reduceat(shares, columns).T))
            corners = implot.Point(real.times_s[0], 0), implot.Point(real.times_s[-1], len(names))
            implot.plot_image("##", image, *corners)
            row_height = height / len(names)
            middle = implot.get_plot_pos().y + (names.index(self._joint) + 0.5) * row_height
            _gutter_label(icons.ICON_FA_CARET_RIGHT, middle - em(0.5))
            if implot.is_plot_hovered():
                mouse = implot.get_plot_mouse_pos()
                joint = min(max(int(len(names) - mouse.y), 0), len(names) - 1)
                tick = min(int(np.searchsorted(real.times_s, mouse.x)), len(shares) - 1)
                imgui.begin_tooltip()
                theme.text(f"{names[joint]}: {shares[tick, joint]:.0%} of its limit")
                imgui.end_tooltip()
                if imgui.is_mouse_clicked(0):
                    self._joint = names[joint]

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
        imgui.set_next_item_width(em(13.5))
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
        with self._plot("angle", height, low, high) as shown:
            if shown:
                _line(self._real.times_s, targets_rad, _ORANGE)
                for trace in self._traces:
                    _line(trace.times_s, trace.ticks["qpos"][:, 7 + joint], _BLUE, trace.alpha)

    def _torque(self, height: float) -> None:
        _heading(("Its torque, N·m", _GREEN), ("limit", theme.BAD))
        joint = self._joint_index
        limits_nm, torque_nm = self._ranges_nm[:, joint], self._real.ticks["torque"][:, joint]
        has_limit = abs(limits_nm).max() < 1e6
        reach = float(abs(limits_nm if has_limit else torque_nm).max())
        reach = max(reach, 1e-3) if has_limit else _rounded_up(reach)
        with self._plot("torque", height, -reach, reach) as shown:
            for limit_nm in limits_nm.T if shown and has_limit else ():
                _line(self._real.times_s, limit_nm, theme.BAD, 0.8)
            for trace in self._traces if shown else ():
                _line(trace.times_s, trace.ticks["torque"][:, joint], _GREEN, trace.alpha)

    def _feet(self, feet: Sequence[str]) -> None:
        _heading(("Feet on the ground", theme.TEXT))
        with self._plot("feet", em(len(feet)), 0, len(feet), labelled=False) as shown:
            for i, label in enumerate(_foot_labels(feet) if shown else ()):
                _gutter_label(label, implot.get_plot_pos().y + em(i))
                for trace in self._traces:
                    # The ghost's is a thin bar under the robot's.
                    base, size = (0.3, 0.6) if trace is self._real else (0.05, 0.2)
                    low = np.full(1, len(feet) - i - 1 + base)
                    touching = trace.ticks["feet"] >> i & 1
                    _area(trace.times_s, low, low + size * touching, PALETTE[i], trace.alpha)
