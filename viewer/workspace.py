"""What is open in the window, which the panels, the keys and the stage share."""

from collections.abc import Callable, Sequence

from ..rendering.headless import OnProgress
from ..rendering.layouts import check_run_count, default_camera
from ..sim.conditions import IDEAL, Conditions
from ..sim.episode import PolicyLoader
from ..sim.robots import Robot
from .jobs import Jobs
from .landings import Landings
from .live_recorder import LiveRecorder
from .modes import Mode
from .notices import Notices
from .opened_files import OpenedFiles
from .playback import OpenRun
from .policy_list import PolicyList
from .session import Session
from .view_settings import ViewSettings

CLICK_N_PER_KG = 6.0


def click_force_n(robot: Robot) -> float:
    """The round force that changes a robot's speed as much as 200 N does a G1's."""
    force_n = CLICK_N_PER_KG * float(robot.model.body_mass.sum())
    step_n = 50 if force_n >= 175 else 10 if force_n >= 20 else 1
    return max(step_n * round(force_n / step_n), 1)


class Workspace:
    """The open runs, and the window's other parts. `live_runs` and `opening` fill it."""

    mode: Mode
    session: Session
    policy_list: PolicyList

    def __init__(
        self, stored_loader: PolicyLoader, conditions: Conditions = IDEAL, seed: int = 0
    ) -> None:
        """New live runs start under `conditions`. `seed` draws their noise and model errors."""
        self.stored_loader, self.conditions, self.seed = stored_loader, conditions, seed
        self.view, self.notices, self.opened = ViewSettings(), Notices(), OpenedFiles()
        self.jobs, self.live_recorder = Jobs(self.notices), LiveRecorder(self.notices)
        self.prepare_robot: Callable[[Robot, OnProgress], object] = lambda *_: None
        """Makes a robot ready to draw. A job calls it before it shows a new one."""
        self._landings = Landings()
        self.push_n = 0.0
        self.set_aside: Session | None = None
        """The runs to go back to from a comparison, a shrunk run or a finding's replay."""
        self.headline = ""
        """What is shown in their place, in a sentence."""

    def show(self, mode: Mode, runs: Sequence[OpenRun], policy_list: PolicyList) -> None:
        """Replaces the open runs."""
        check_run_count(runs)
        before: PolicyList | None = getattr(self, "policy_list", None)
        if policy_list is not before:
            self.live_recorder.stop()
        if not before or policy_list.robot is not before.robot:
            self.push_n = click_force_n(policy_list.robot)
        self.view.set_default_camera(default_camera(runs[0].recording))
        self.mode, self.policy_list, self.set_aside = mode, policy_list, None
        self.session = Session(runs, policy_list.load)

    def show_aside(self, runs: Sequence[OpenRun], headline: str, from_s: float = 0) -> None:
        """Shows other runs of the same robot for a while. `go_back` returns to the present ones."""
        self.live_recorder.stop()
        self.set_aside, self.headline = self.set_aside or self.session, headline
        self.session = Session(runs, self.policy_list.load, from_s=from_s)
        self.notices.show("Escape goes back to your run")

    def go_back(self) -> None:
        """Returns to the runs that `show_aside` left."""
        if self.set_aside:
            self.live_recorder.stop()
            self.session, self.set_aside = self.set_aside, None

    def between_frames(self) -> None:
        """Finishes the jobs that are done, and keeps the recording and the history up to date."""
        self.jobs.finish_done()
        self._landings.follow(self.session)
        self.live_recorder.follow(self.session.runs)
        self.session.forget_old_history()
