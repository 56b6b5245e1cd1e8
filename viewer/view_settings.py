"""How the runs are shown: the camera, the overlays and the time axis."""

from dataclasses import dataclass, field, replace

from ..rendering.camera import Camera
from ..rendering.overlays import Overlays
from ..rendering.scene import TileLayout

_SHORTEST_SPAN_S, _USUAL_SPAN_S = 0.5, 8.0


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
    layout: TileLayout = "grid"
    overlays: Overlays = field(default_factory=Overlays)
    time_axis: TimeAxis = field(default_factory=TimeAxis)
    head_cameras: int = 0
    """None, a single one, or a stereo pair."""
    camera_delay_s: float = 0.0
    instruments: bool = False
    legend: bool = False
    resets_layout: bool = False
    """Asks for the panels to be put back where they began."""

    @property
    def shown_overlays(self) -> Overlays:
        """The chosen overlays, and with the instruments the joints' load too."""
        return replace(self.overlays, joint_load=True) if self.instruments else self.overlays
