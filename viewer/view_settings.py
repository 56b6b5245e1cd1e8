"""How the runs are shown: the camera, the overlays and the time axis."""

from dataclasses import dataclass, field, replace
from enum import IntEnum

from ..files.errors import InputError
from ..rendering.camera import Camera
from ..rendering.layouts import CAMERAS, TileLayout
from ..rendering.overlays import Overlays
from ..sim.control import Role

_SHORTEST_SPAN_S, _USUAL_SPAN_S = 0.5, 8.0


LAYOUTS: dict[TileLayout, str] = {
    "grid": "tiles",
    "ghost": "ghosts in one place",
    "field": "side by side on one floor",
}


class ResultFilter(IntEnum):
    """Which runs of a result folder are listed."""

    EVERY_RUN = 0
    FAILURES = 1
    WHERE_POLICIES_DIFFER = 2


@dataclass
class TimeAxis:
    """The stretch of time that the plots and the timeline all show."""

    start_s: float = 0
    span_s: float = _USUAL_SPAN_S
    is_zoomed: bool = False
    """The user chose the span, so the timeline keeps to it even without the plots."""

    @property
    def end_s(self) -> float:
        """The right edge."""
        return self.start_s + self.span_s

    def follow(self, time_s: float, first_s: float, last_s: float, *, playing: bool) -> None:
        """Scrolls as little as keeps the playhead in view, and while playing some of what comes."""
        if not self.start_s - 0.1 * self.span_s <= time_s <= self.end_s + 0.1 * self.span_s:
            self.start_s = time_s - self.span_s / 4
        ahead_s = self.span_s / 3 if playing else 0
        self.start_s = min(max(self.start_s, time_s + ahead_s - self.span_s), time_s)
        self.start_s = max(min(self.start_s, last_s - self.span_s), first_s)

    def zoom(self, wheel: float, time_s: float, whole_s: float) -> None:
        """Zooms about the playhead, out to no more than the whole run."""
        longest_s = max(whole_s, _USUAL_SPAN_S)
        span_s = min(max(self.span_s * 0.8**wheel, _SHORTEST_SPAN_S), longest_s)
        self.start_s = time_s - (time_s - self.start_s) * span_s / self.span_s
        self.span_s, self.is_zoomed = span_s, span_s < longest_s


@dataclass
class ViewSettings:
    """Everything that changes the picture and no run."""

    camera: Camera = field(default_factory=Camera)
    _default_camera: Camera = field(default_factory=Camera)
    layout: TileLayout = "grid"
    overlays: Overlays = field(default_factory=Overlays)
    time_axis: TimeAxis = field(default_factory=TimeAxis)
    head_cameras: int = 0
    """None, a single one, or a stereo pair."""
    camera_delay_s: float = 0.0
    instruments: bool = False
    enlarged_plot: str | None = None
    legend: bool = False
    results_filter: ResultFilter = ResultFilter.EVERY_RUN
    resets_layout: bool = False
    """Asks for the panels to be put back where they began."""

    @property
    def shown_overlays(self) -> Overlays:
        """The chosen overlays, and with the instruments the joints' load too."""
        return replace(self.overlays, joint_load=True) if self.instruments else self.overlays

    def set_default_camera(self, camera: Camera) -> None:
        """Moves to the camera for another kind of robot. For the same kind, the user's stays."""
        if camera != self._default_camera:
            self._default_camera, self.camera = camera, replace(camera)

    def reset_camera(self, role: Role, *, chase: bool) -> None:
        """Puts the camera behind the robot to turn with it, or back where it began."""
        if chase and role == "manipulator":
            raise InputError("an arm stays where it is, so there is nothing to chase")
        self.camera = replace(CAMERAS["chase"] if chase else self._default_camera)
