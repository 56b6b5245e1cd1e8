"""The state that the panels, the keys and the stage share, and the slow jobs that they start."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..bench.campaign.results import Results
from ..bench.campaign.selection import Selection, first_case, recording_of, selected_runs
from ..bench.campaign.suite import Case
from ..diagnosis import shrink
from ..files.documents import validate
from ..files.errors import InputError
from ..policies import catalogue
from ..policies.importers.export import ImportOptions
from ..policies.lookup import PolicyFinder, robot_for
from ..policies.motions import MOTION_SUFFIXES
from ..policies.source import PolicySource
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..recordings.storage import SUFFIX, load_recording
from ..rendering.camera import Camera
from ..rendering.overlays import Overlays
from ..rendering.scene import MAX_ROBOTS, DrawnRun, TileLayout, default_camera
from ..rendering.video import VideoOptions, check_run_count, export_video
from ..sim.episode import Episode, PolicyLoader, Setup
from ..sim.robots import RobotSource, load_robot
from ..sim.tasks.tracking import TrackingPlan
from ..sim.terrain import Floor
from .live_recorder import LiveRecorder
from .playlist import Playlist
from .policy_list import PolicyList
from .session import OpenRun, Session


@dataclass
class View:
    camera: Camera = field(default_factory=Camera)
    layout: TileLayout = "grid"
    overlays: Overlays = field(default_factory=Overlays)
    head_cameras: int = 0
    """None, a single head camera, or stereo."""
    camera_delay_s: float = 0.0
    instruments: bool = False
    legend: bool = False


@dataclass
class BackgroundJob:
    description: str
    future: Future[Any]
    then: Callable[[Any], object]
    progress: list[float] | None = None
    """From 0 to 1, newest last, for a job that reports it."""


class Workspace:
    session: Session
    policy_list: PolicyList

    def __init__(self, stored_loader: PolicyLoader) -> None:
        self._stored_loader = stored_loader
        self.view, self._default_camera = View(), Camera()
        self.held_command = [0.0, 0.0, 0.0]
        self.push_n = 200.0
        self.results: Results | None = None
        self.failures_only = False
        self.case: Case | None = None
        self.playlist: Playlist | None = None
        self.live_recorder: LiveRecorder | None = None
        self.jobs: list[BackgroundJob] = []
        self.notice = ("", False, 0.0)
        """The latest message, whether it is a problem, and when it came."""

    def notify(self, message: str, *, problem: bool = False) -> None:
        self.notice = (
            message[:1].upper() + message[1:] if problem else message,
            problem,
            time.monotonic(),
        )

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.notify(str(error), problem=True)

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
        policy_list = PolicyList(load_robot(robot), self._stored_loader)
        policy_list.add(named, trusted=True)
        if len(named) < 2:
            policy_list.add(catalogue.for_robot(robot.family), trusted=True)
        runs = []
        for source in named if together else named[:1] or [catalogue.first_available(robot.family)]:
            recorder = Recorder(
                Episode(Setup(robot=robot, policy=source.as_data(), floor=floor), policy_list.load)
            )
            runs.append(OpenRun(recorder.recording, recorder=recorder, keyboard=True))
        self._show(runs, policy_list)

    def track(
        self,
        named: Sequence[PolicySource],
        robot: RobotSource,
        floor: Floor,
        playlist: Playlist,
        *,
        together: bool = False,
    ) -> None:
        self.policy_list = PolicyList(load_robot(robot), self._stored_loader)
        self.policy_list.add(named, trusted=True)
        if len(named) < 2:
            self.policy_list.add(catalogue.for_robot(robot.family, "tracker"), trusted=True)
        index, trackers = playlist.first_for(named[0]), named if together else named[:1]
        if playlist.clips[0].split == Playlist.GIVEN and named[0].file.own_motion:
            raise InputError(f"{named[0].label} tracks only its own motion; drop --motion")
        if odd := next((one for one in trackers if not playlist.suits(index, one)), None):
            raise InputError(f"{odd.label} tracks only its own motion; name it first")
        self._play(playlist, index, 0, trackers, floor)

    def play(self, index: int, start_frame: int = 0) -> None:
        """A clip of the playlist, with those on the stage that can follow it."""
        session, playlist = self.session, self.playlist
        assert playlist
        on_stage = [validate(PolicySource, session.policy_of(run)) for run in session.runs]
        able = [source for source in on_stage if playlist.suits(index, source)]
        others = [e.source for e in self.policy_list.entries if playlist.suits(index, e.source)]
        if not (able or others):
            raise InputError("no tracker in the list can follow that clip")
        self._play(playlist, index, start_frame, able or others[:1], session.conditions().floor)

    def _play(
        self,
        playlist: Playlist,
        index: int,
        start_frame: int,
        trackers: Sequence[PolicySource],
        floor: Floor,
    ) -> None:
        policy_list, runs = self.policy_list, []
        plan = TrackingPlan(
            motion=playlist.clips[index].motion(policy_list.robot), start_frame=start_frame
        )
        for source in trackers:
            setup = Setup(
                robot=policy_list.robot.source, policy=source.as_data(), task=plan, floor=floor
            )
            recorder = Recorder(Episode(setup, policy_list.load), title=plan.motion.name)
            runs.append(OpenRun(recorder.recording, recorder=recorder))
        self._show(runs, policy_list, keeps_recording=True)
        self.playlist, playlist.index, playlist.start_frame = playlist, index, start_frame

    def reset(self) -> None:
        if self.playlist:
            self.play(self.playlist.index, self.playlist.start_frame)
        else:
            self.session.reset()

    def swap(self, source: PolicySource) -> None:
        """A tracker starts afresh if the run has failed or ended, or needs another clip."""
        session, playlist = self.session, self.playlist
        is_over = session.is_down(session.selected) or (
            session.selected.recording.ending and session.time_s >= session.selected.recording.end_s
        )
        if not playlist or (playlist.suits(playlist.index, source) and not is_over):
            return session.swap(source.as_data())
        if playlist.suits(playlist.index, source):
            index, start_frame = playlist.index, playlist.start_frame
        else:
            index, start_frame = playlist.first_for(source), 0
        trackers = [
            source if run is session.selected else validate(PolicySource, session.policy_of(run))
            for run in session.runs
        ]
        able = [tracker for tracker in trackers if playlist.suits(index, tracker)]
        self._play(playlist, index, start_frame, able, session.conditions().floor)
        self.session.selected = self.session.runs[able.index(source)]
        return None

    def add_run(self, source: PolicySource) -> None:
        if self.playlist and not self.playlist.suits(self.playlist.index, source):
            raise InputError(f"{source.label} cannot follow this clip")
        self.session.add_run(source.as_data())

    def replay(self, recordings: Sequence[Recording]) -> None:
        setup, store = recordings[0].header.setup, recordings[0].store
        policy_list = PolicyList(load_robot(setup.robot, store), self._stored_loader, store)
        published = bool(self.results and self.results.campaign.published)
        scored = self.results.campaign.policies if self.results else []
        policy_list.add([source for source in scored if not source.file.own_motion], trusted=False)
        policy_list.add(
            [validate(PolicySource, recording.header.setup.policy) for recording in recordings],
            trusted=False,
        )
        others = catalogue.for_robot(setup.robot.family, setup.task.role, published=published)
        policy_list.add([source for source in others if not source.file.own_motion], trusted=True)
        self._show([OpenRun(recording) for recording in recordings], policy_list)
        cases = self.results.cases if self.results else []
        self.case = next((case for case in cases if str(case) == recordings[0].header.title), None)

    def _show(
        self, runs: list[OpenRun], policy_list: PolicyList, *, keeps_recording: bool = False
    ) -> None:
        check_run_count(runs)
        if not keeps_recording:
            self.stop_recording()
        if (camera := default_camera(runs[0].recording)) != self._default_camera:
            self._default_camera, self.view.camera = camera, default_camera(runs[0].recording)
        self.playlist = None
        self.policy_list, self.session = policy_list, Session(runs, policy_list.load)
        self.held_command = [0.0, 0.0, 0.0]

    def open_case(self, case: Case, policy: str | None = None) -> None:
        """Every policy on one case of the results, from just before the named one's fall."""
        results = self.results
        assert results
        runs = Selection(case.seed, case.test, case.repeat).runs_in(results)
        runs = sorted(runs, key=lambda run: run.policy != policy)[:MAX_ROBOTS]

        def show(recordings: list[Recording]) -> None:
            self.replay(recordings)
            self.session.jump_to_fall(only_selected=True)
            self.policy_list.start_loading()

        self.start(
            f"Opening {case}",
            lambda: [recording_of(results, run, self._stored_loader, self.notify) for run in runs],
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
            self.policy_list.start_loading()
        elif self.playlist and all(path.suffix.lower() in MOTION_SUFFIXES for path in paths):
            self.play(self.playlist.add(paths))
        else:
            robot, words = self.policy_list.robot.source, [str(path) for path in paths]
            finder = PolicyFinder(
                ImportOptions(robot=robot if robot.own else None), role=self.session.role
            )
            self.start("Loading", lambda: finder.find_all(words), self._take_policies)

    def _take_policies(self, sources: list[PolicySource]) -> None:
        if code := next((source for source in sources if source.file.needs_trust), None):
            raise InputError(
                f"{code.label} is Python code or a server; name it on the command line"
            )
        if (role := sources[0].file.role) not in ("walker", self.session.role):
            raise InputError(f"{sources[0].label} is a {role}; name it on the command line")
        if (sources[0].file.robot, role) == (
            self.policy_list.robot.source.family,
            self.session.role,
        ):
            for source in reversed(sources):
                self.policy_list.add_and_load(source)
            self.swap(sources[0])
        else:
            self.drive(sources, robot_for(sources), Floor())
            self.results = None
            self.policy_list.start_loading()
        assumed = ", ".join(sources[0].assumed)
        self.notify(f"Loaded {sources[0].label}" + f"; assumed: {assumed}" * bool(assumed))

    # Saving things

    def toggle_recording(self) -> None:
        if self.live_recorder:
            self.stop_recording()
        else:
            self.live_recorder = LiveRecorder(self.session.runs)

    def stop_recording(self) -> None:
        live_recorder, self.live_recorder = self.live_recorder, None
        if live_recorder:
            live_recorder.close()
            self.notify(f"Saved {live_recorder.path}")

    def export_video(self, path: Path, options: VideoOptions) -> None:
        from_s = (options.from_s or 0) - (15 if options.overlays.trail else 1)
        runs = [
            DrawnRun(
                run.recording.excerpt(from_s),
                run.colour,
                [ghost.excerpt(from_s) for ghost in run.ghosts],
            )
            for run in self.session.runs
        ]
        progress = [0.0]
        job = self.start(
            "Exporting",
            lambda: export_video(runs, path, options, progress.append),
            lambda _: self.notify(f"Saved {path}"),
        )
        job.progress = progress

    def shrink(self) -> None:
        recording, load_policy = self.session.selected.recording.excerpt(), self.session.load_policy

        def show(shrunk: Recording) -> None:
            self.session.show_only(shrunk)
            self.notify(f"{shrunk.label} {shrink.describe(shrunk)}")

        self.start("Shrinking", lambda: shrink.shrink(recording, load_policy), show)

    # Slow jobs

    def start(
        self, description: str, work: Callable[[], Any], then: Callable[[Any], object]
    ) -> BackgroundJob:
        """`work` runs in the background, and `then` gets its result between two frames."""
        job = BackgroundJob(description, Future(), then)

        def run() -> None:
            try:
                job.future.set_result(work())
            except Exception as error:  # It is raised again on the main thread.
                job.future.set_exception(error)

        threading.Thread(target=run, name="surefoot job", daemon=True).start()
        self.jobs.append(job)
        return job

    def between_frames(self) -> None:
        for job in [job for job in self.jobs if job.future.done()]:
            self.jobs.remove(job)
            with self.showing_errors():
                job.then(job.future.result())
        if self.live_recorder:
            try:
                self.live_recorder.follow(self.session.runs)
            except InputError as error:
                self.live_recorder = None
                self.notify(f"recording stopped: {error}", problem=True)
        self.session.forget_old_history()
