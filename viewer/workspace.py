"""The state that the panels, the keys and the stage share, and the slow jobs that they start."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..bench import shrink
from ..bench.results import Results
from ..bench.selection import Selection, first_case, recording_of, selected_runs
from ..bench.suite import Case
from ..policies import catalogue
from ..policies.finding import PolicyFinder, robot_for
from ..policies.importers.export import Answers
from ..policies.policy import PolicySource
from ..recordings.camera import Camera
from ..recordings.overlays import Overlays
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..recordings.scene import MAX_ROBOTS, Layout, Track
from ..recordings.storage import SUFFIX, load_recording
from ..recordings.video import VideoOptions, check_one_robot, export_video
from ..sim.documents import validate
from ..sim.episode import Episode, PolicyLoader, Setup
from ..sim.errors import InputError
from ..sim.robot import RobotSource, load_robot
from ..sim.terrain import Floor
from .roster import Roster
from .session import Lane, Session
from .taping import Taping


@dataclass
class View:
    camera: Camera = field(default_factory=Camera)
    layout: Layout = "grid"
    overlays: Overlays = field(default_factory=Overlays)
    head_eyes: int = 0
    """None, a single head camera, or stereo."""
    camera_delay_s: float = 0.0
    instruments: bool = False
    legend: bool = False


@dataclass
class Job:
    description: str
    future: Future[Any]
    then: Callable[[Any], object]
    progress: list[float] | None = None
    """From 0 to 1, newest last, for a job that reports it."""


class Workspace:
    session: Session
    roster: Roster

    def __init__(self, stored_loader: PolicyLoader) -> None:
        self._stored_loader = stored_loader
        self.view = View()
        self.held_command = [0.0, 0.0, 0.0]
        self.push_n = 200.0
        self.results: Results | None = None
        self.failures_only = False
        self.case: Case | None = None
        self.taping: Taping | None = None
        self.jobs: list[Job] = []
        self.notice = ("", False, 0.0)
        """The latest message, whether it is a problem, and when it came."""

    def tell(self, message: str, *, problem: bool = False) -> None:
        self.notice = (
            message[:1].upper() + message[1:] if problem else message,
            problem,
            time.monotonic(),
        )

    @contextmanager
    def telling_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.tell(str(error), problem=True)

    # Opening things

    def drive(
        self,
        named: Sequence[PolicySource],
        robot: RobotSource,
        floor: Floor,
        *,
        together: bool = False,
    ) -> None:
        """With several policies named, the list holds just those.

        Otherwise the catalogue follows.
        """
        roster = Roster(load_robot(robot), self._stored_loader)
        roster.add(named, trusted=True)
        if len(named) < 2:
            roster.add(catalogue.for_robot(robot.family), trusted=True)
        lanes = []
        for source in named if together else named[:1] or [catalogue.first_at_hand(robot.family)]:
            recorder = Recorder(
                Episode(Setup(robot=robot, policy=source.as_data(), floor=floor), roster.load)
            )
            lanes.append(Lane(recorder.recording, recorder=recorder, keyboard=True))
        self._show(lanes, roster)

    def replay(self, recordings: Sequence[Recording]) -> None:
        setup, store = recordings[0].header.setup, recordings[0].store
        roster = Roster(load_robot(setup.robot, store), self._stored_loader, store)
        published = bool(self.results and self.results.campaign.published)
        roster.add(self.results.campaign.policies if self.results else [], trusted=False)
        roster.add(
            [validate(PolicySource, recording.header.setup.policy) for recording in recordings],
            trusted=False,
        )
        roster.add(catalogue.for_robot(setup.robot.family, published=published), trusted=True)
        self._show([Lane(recording) for recording in recordings], roster)
        cases = self.results.cases if self.results else []
        self.case = next((case for case in cases if str(case) == recordings[0].header.title), None)

    def _show(self, lanes: list[Lane], roster: Roster) -> None:
        check_one_robot(lanes)
        self.stop_taping()
        self.roster, self.session = roster, Session(lanes, roster.load)
        self.held_command = [0.0, 0.0, 0.0]

    def open_case(self, case: Case, policy: str | None = None) -> None:
        """Every policy on one case of the results, from just before the named one's fall."""
        results = self.results
        assert results
        runs = Selection(case.seed, case.test, case.repeat).runs_in(results)
        runs = sorted(runs, key=lambda run: run.policy != policy)[:MAX_ROBOTS]

        def show(recordings: list[Recording]) -> None:
            self.replay(recordings)
            self.session.jump_to_fall(only_chosen=True)
            self.roster.start_loading()

        self.start(
            f"Opening {case}",
            lambda: [recording_of(results, run, self._stored_loader, self.tell) for run in runs],
            show,
        )

    def open_dropped(self, paths: Sequence[Path]) -> None:
        if (paths[0] / "campaign.json").is_file():
            results = Results(paths[0])
            _, run = first_case(selected_runs([results], Selection()))[0]
            self.results = results
            self.open_case(run.case)
        elif all(path.suffix.lower() == SUFFIX for path in paths):
            recordings, self.results = [load_recording(path) for path in paths], None
            self.replay(recordings)
            self.roster.start_loading()
        else:
            robot, words = self.roster.robot.source, [str(path) for path in paths]
            finder = PolicyFinder(Answers(robot=robot if robot.own else None))
            self.start("Loading", lambda: finder.find_all(words), self._take_policies)

    def _take_policies(self, sources: list[PolicySource]) -> None:
        if code := next((source for source in sources if source.file.adapter), None):
            raise InputError(f"{code.label} is Python code; to run it, name it on the command line")
        if sources[0].file.robot == self.roster.robot.source.family:
            for source in reversed(sources):
                self.roster.add_and_load(source)
            self.session.swap(sources[0].as_data())
        else:
            self.drive(sources, robot_for(sources), Floor())
            self.results = None
            self.roster.start_loading()
        assumed = ", ".join(sources[0].assumed)
        self.tell(f"Loaded {sources[0].label}" + f"; assumed: {assumed}" * bool(assumed))

    # Saving things

    def toggle_taping(self) -> None:
        if self.taping:
            self.stop_taping()
        else:
            self.taping = Taping(self.session.lanes)

    def stop_taping(self) -> None:
        taping, self.taping = self.taping, None
        if taping:
            taping.close()
            self.tell(f"Saved {taping.path}")

    def export_video(self, path: Path, options: VideoOptions) -> None:
        from_s = (options.from_s or 0) - (15 if options.overlays.trail else 1)
        tracks = [
            Track(
                lane.recording.excerpt(from_s),
                lane.colour,
                [ghost.excerpt(from_s) for ghost in lane.ghosts],
            )
            for lane in self.session.lanes
        ]
        progress = [0.0]
        job = self.start(
            "Exporting",
            lambda: export_video(tracks, path, options, progress.append),
            lambda _: self.tell(f"Saved {path}"),
        )
        job.progress = progress

    def shrink(self) -> None:
        recording, load_policy = self.session.lane.recording.excerpt(), self.session.load_policy

        def show(story: Recording) -> None:
            self.session.show_story(story)
            self.tell(f"{story.label} {shrink.describe(story)}")

        self.start("Shrinking", lambda: shrink.shrink(recording, load_policy), show)

    # Slow jobs

    def start(
        self, description: str, work: Callable[[], Any], then: Callable[[Any], object]
    ) -> Job:
        """`work` runs in the background, and `then` gets its result between two frames."""
        job = Job(description, Future(), then)

        def run() -> None:
            try:
                job.future.set_result(work())
            except Exception as error:  # It is raised again on the main thread.
                job.future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        self.jobs.append(job)
        return job

    def between_frames(self) -> None:
        for job in [job for job in self.jobs if job.future.done()]:
            self.jobs.remove(job)
            with self.telling_errors():
                job.then(job.future.result())
        if self.taping:
            try:
                self.taping.follow(self.session.lanes)
            except InputError as error:
                self.taping = None
                self.tell(f"recording stopped: {error}", problem=True)
        self.session.forget_old_history()
