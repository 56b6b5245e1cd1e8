"""The state that the panels, the keys and the stage share, and the starting of runs."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..bench.campaign.results import Results
from ..bench.campaign.runs import Case
from ..files.documents import validate
from ..files.errors import InputError, describe_exception
from ..policies.policy import LoadedPolicy
from ..policies.source import PolicySource
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..rendering.camera import Camera
from ..rendering.headless import OnProgress
from ..rendering.scene import check_run_count, default_camera
from ..sim.conditions import IDEAL
from ..sim.episode import Episode, PolicyLoader, Setup
from ..sim.robots import Robot, RobotSource, load_robot
from ..sim.tasks.tracking import TrackingPlan
from ..sim.terrain import Floor
from . import arms
from .jobs import BackgroundJob
from .live_recorder import LiveRecorder
from .playback import OpenRun
from .playlist import Playlist
from .policy_list import PolicyList, catalogue_for, default_policy
from .session import Session
from .view_settings import ViewSettings
from .watching import FolderWatcher

CLICK_N_PER_KG = 6.0
MAX_RECENT = 10
_CHASE_CAMERA = Camera(azimuth_deg=0, elevation_deg=-20, distance_m=3.6, chase=True)


class Notice(NamedTuple):
    """A message for the foot of the stage."""

    message: str = ""
    is_problem: bool = False
    shown_at: float = 0


def click_force_n(robot: Robot) -> float:
    """The round force that changes a robot's speed as much as 200 N does a G1's."""
    force_n = CLICK_N_PER_KG * float(robot.model.body_mass.sum())
    step_n = 50 if force_n >= 175 else 10 if force_n >= 20 else 1
    return max(step_n * round(force_n / step_n), 1)


class Workspace:
    """What is open in the window, and the jobs that run beside it."""

    session: Session
    policy_list: PolicyList

    def __init__(self, stored_loader: PolicyLoader) -> None:
        self.stored_loader = stored_loader
        self.prepare_robot: Callable[[Robot, OnProgress], object] = lambda *_: None
        """Makes a robot ready to draw. A job calls it before it shows a new one."""
        self.view, self._default_camera = ViewSettings(), Camera()
        self.held_command = [0.0, 0.0, 0.0]
        self.push_n = 0.0
        self.conditions = IDEAL
        """What a new live run starts with."""
        self.seed = 0
        """Of the noise and the model's errors."""
        self.results: Results | None = None
        self.failures_only = False
        self.case: Case | None = None
        self.playlist: Playlist | None = None
        self.arm_task: arms.ArmTask | None = None
        self.set_aside: Session | None = None
        """The runs to go back to from a comparison, a shrunk run or a finding's replay."""
        self.headline = ""
        """What is shown in their place, in a sentence."""
        self.live_recorder: LiveRecorder | None = None
        self.saved: list[str] = []
        """What has been written since the window opened."""
        self.recent: list[str] = []
        """The paths that were opened lately, newest first."""
        self.policy_words: list[str] = []
        """How the user named the open policies of their own, to find them for another robot."""
        self.robot_word: str | None = None
        self.watcher: FolderWatcher | None = None
        self.jobs: list[BackgroundJob] = []
        self.notice = Notice()
        self._shown_robot: Robot | None = None

    def notify(self, message: str, *, problem: bool = False) -> None:
        """Shows a message for a few seconds."""
        is_word = message.partition(" ")[0].isalpha()  # A path keeps its case.
        message = message[:1].upper() + message[1:] if problem and is_word else message
        self.notice = Notice(message, problem, time.monotonic())

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """Turns bad input into a message, so that the run goes on."""
        try:
            yield
        except (InputError, OSError) as error:
            self.notify(str(error), problem=True)

    def remember(self, path: Path) -> None:
        """Puts a path first among the recent ones."""
        self.recent = list(dict.fromkeys([str(path.absolute()), *self.recent]))[:MAX_RECENT]

    # Live runs

    def drive(
        self,
        named: Sequence[PolicySource],
        robot: RobotSource,
        floor: Floor,
        *,
        together: bool = False,
    ) -> None:
        """Starts a free drive. With no policy named, the catalogue's best walks."""
        policy_list = self._list_of(named, robot, catalogue_for(robot, "walker"))
        if not (first := named[0] if named else default_policy(robot, "walker")):
            raise InputError(f"name a policy for {robot.file.name}; the catalogue has none")
        walkers = named if together else [first]
        self._show(self._live_runs(walkers, policy_list, floor=floor), policy_list)
        for run in self.session.runs:
            run.keyboard = True

    def track(
        self,
        named: Sequence[PolicySource],
        robot: RobotSource,
        floor: Floor,
        playlist: Playlist,
        *,
        together: bool = False,
    ) -> None:
        """Starts trackers on the first clip of a playlist that they can follow."""
        policy_list = self._list_of(named, robot, catalogue_for(robot, "tracker"))
        index, trackers = playlist.first_for(named[0]), named if together else named[:1]
        if playlist.clips[0].split == Playlist.GIVEN and named[0].file.own_motion:
            raise InputError(f"{named[0].label} tracks only its own motion; drop --motion")
        if odd := next((one for one in trackers if not playlist.suits(index, one)), None):
            raise InputError(f"{odd.label} tracks only its own motion; name it first")
        self._play(playlist, index, 0, trackers, policy_list, floor)

    def manipulate(
        self,
        named: Sequence[PolicySource],
        robot: RobotSource,
        task: arms.ArmTask,
        *,
        together: bool = False,
    ) -> None:
        """Starts an arm on a task. With no policy named, the scripted expert drives it."""
        policy_list = self._list_of(named, robot, arms.built_in_policies())
        first = policy_list.entries[0].source
        self._start_task(task, named if together else [first], policy_list)

    def _list_of(
        self, named: Sequence[PolicySource], robot: RobotSource, others: Sequence[PolicySource]
    ) -> PolicyList:
        """With several policies named, the list holds just those. Otherwise `others` follow."""
        policy_list = PolicyList(load_robot(robot), self.stored_loader)
        others = [one for one in others if all(one.digest != own.digest for own in named)]
        policy_list.add(named if len(named) > 1 else [*named, *others], trusted=True)
        return policy_list

    def _live_runs(
        self,
        sources: Sequence[PolicySource],
        policy_list: PolicyList,
        title: str = "",
        **setup: Any,
    ) -> list[OpenRun]:
        setup |= {"conditions": self.conditions, "seed": self.seed}
        runs = []
        for source in sources:
            whole = Setup(robot=policy_list.robot.source, policy=source.as_data(), **setup)
            recorder = Recorder(Episode(whole, policy_list.load), title=title)
            runs.append(OpenRun(recorder.recording, recorder=recorder))
        return runs

    def policy_warnings(self) -> list[str]:
        """What the live policies say of how they were fitted to the robot."""
        policies = [run.recorder.episode.policy for run in self.session.runs if run.recorder]
        loaded = [policy for policy in policies if isinstance(policy, LoadedPolicy)]
        return list(dict.fromkeys(warning for policy in loaded for warning in policy.warnings))

    def _on_stage(self, swapped_in: PolicySource | None = None) -> list[PolicySource]:
        """The open runs' policies, with another in place of the selected run's if one is given."""
        session = self.session
        return [
            swapped_in if swapped_in and run is session.selected else session.source_of(run)
            for run in session.runs
        ]

    def play(self, index: int, start_frame: int = 0) -> None:
        """Starts a clip of the playlist, with those open trackers that can follow it."""
        playlist, entries = self.playlist, self.policy_list.entries
        assert playlist
        able = [source for source in self._on_stage() if playlist.suits(index, source)]
        others = [entry.source for entry in entries if playlist.suits(index, entry.source)]
        if not (trackers := able or others[:1]):
            raise InputError("no tracker in the list can follow that clip")
        floor = self.session.moment().floor
        self._play(playlist, index, start_frame, trackers, self.policy_list, floor)

    def _play(
        self,
        playlist: Playlist,
        index: int,
        start_frame: int,
        trackers: Sequence[PolicySource],
        policy_list: PolicyList,
        floor: Floor,
    ) -> None:
        clip = playlist.clips[index]
        motion = clip.motion(policy_list.robot, warn=lambda why: self.notify(f"{clip.name}: {why}"))
        plan = TrackingPlan(motion=motion, start_frame=start_frame)
        runs = self._live_runs(trackers, policy_list, motion.name, task=plan, floor=floor)
        self._show(runs, policy_list)
        self.playlist, playlist.index, playlist.start_frame = playlist, index, start_frame

    def start_task(self, task: arms.ArmTask) -> None:
        """Starts the open arm policies on a task."""
        self._start_task(task, self._on_stage(), self.policy_list)

    def _start_task(
        self, task: arms.ArmTask, sources: Sequence[PolicySource], policy_list: PolicyList
    ) -> None:
        setup = task.setup_fields()
        task = task._replace(name=setup["task"].scenery.name)
        title = f"{task.name}, layout {task.repeat}"
        self._show(self._live_runs(sources, policy_list, title, **setup), policy_list)
        self.arm_task = task

    def play_next(self) -> None:
        """Starts a tracker's next clip, or an arm's next layout of its task."""
        if self.playlist:
            self.play((self.playlist.index + 1) % len(self.playlist.clips))
        elif self.arm_task:
            self.start_task(self.arm_task._replace(repeat=self.arm_task.repeat + 1))

    def reset(self) -> None:
        """Starts the clip, the task, the drive or the replay again."""
        if self.playlist and not self.set_aside:
            self.play(self.playlist.index, self.playlist.start_frame)
        elif self.arm_task and not self.set_aside:
            self.start_task(self.arm_task)
        else:
            self.session.reset()

    def swap(self, source: PolicySource) -> None:
        """Hands the selected run to a policy. A clip or a task that is over starts afresh."""
        session, playlist = self.session, self.playlist
        is_over = session.is_down(session.selected) or session.has_ended(session.selected)
        sources = self._on_stage(source)
        if playlist and (is_over or not playlist.suits(playlist.index, source)):
            index, start_frame = playlist.index, playlist.start_frame
            if not playlist.suits(index, source):
                index, start_frame = playlist.first_for(source), 0
            sources = [tracker for tracker in sources if playlist.suits(index, tracker)]
            floor = session.moment().floor
            self._play(playlist, index, start_frame, sources, self.policy_list, floor)
        elif self.arm_task and is_over:
            self._start_task(self.arm_task, sources, self.policy_list)
        else:
            # A policy that refuses this run must do so here, and not inside a later tick.
            setup = session.selected.recording.header.setup
            store = session.selected.recording.store
            Episode(
                setup.model_copy(update={"policy": source.as_data()}), session.load_policy, store
            )
            session.swap(source.as_data())
            return
        self.session.selected = self.session.runs[sources.index(source)]

    def add_run(self, source: PolicySource) -> None:
        """Runs a policy beside the others, from the playhead on."""
        if self.playlist and not self.playlist.suits(self.playlist.index, source):
            raise InputError(f"{source.label} cannot follow this clip")
        self.session.add_run(source.as_data())

    def set_conditions(self, **changes: Any) -> None:
        """Changes the robot now, and for the clips and tasks that are started later."""
        self.session.set_conditions(**changes)
        self.conditions = self.conditions.replace(**changes)

    # Replays

    def replay(self, recordings: Sequence[Recording], results: Results | None = None) -> None:
        """Shows recordings side by side, with the result folder that they came from."""
        setup, store = recordings[0].header.setup, recordings[0].store
        policy_list = PolicyList(load_robot(setup.robot, store), self.stored_loader, store)
        published = bool(results and results.campaign.published)
        scored = results.campaign.policies if results else []
        policy_list.add([source for source in scored if not source.file.own_motion], trusted=False)
        recorded = [validate(PolicySource, one.header.setup.policy) for one in recordings]
        policy_list.add(recorded, trusted=False)
        others = catalogue_for(setup.robot, setup.task.role, published=published)
        policy_list.add([source for source in others if not source.file.own_motion], trusted=True)
        self._show([OpenRun(recording) for recording in recordings], policy_list)
        cases, title = results.cases if results else [], recordings[0].header.title
        self.results, self.case = results, next((c for c in cases if str(c) == title), None)

    def show_aside(self, runs: Sequence[OpenRun], headline: str, from_s: float = 0) -> None:
        """Shows other runs of the same robot for a while. `go_back` returns to the present ones."""
        self.stop_recording()
        self.set_aside, self.headline = self.set_aside or self.session, headline
        self.session = Session(runs, self.policy_list.load, from_s=from_s)
        self.notify("Escape goes back to your run")

    def go_back(self) -> None:
        """Returns to the runs that `show_aside` left."""
        if self.set_aside:
            self.stop_recording()
            self.session, self.set_aside = self.set_aside, None

    def _show(self, runs: list[OpenRun], policy_list: PolicyList) -> None:
        check_run_count(runs)
        if policy_list is not getattr(self, "policy_list", None):
            self.stop_recording()
        if (camera := default_camera(runs[0].recording)) != self._default_camera:
            self._default_camera, self.view.camera = camera, replace(camera)
        if policy_list.robot is not self._shown_robot:
            self._shown_robot, self.push_n = policy_list.robot, click_force_n(policy_list.robot)
        self.playlist = self.arm_task = self.results = self.set_aside = None
        self.policy_list, self.session = policy_list, Session(runs, policy_list.load)
        self.held_command = [0.0, 0.0, 0.0]

    # The view, and the record button

    def reset_camera(self, *, chase: bool) -> None:
        """Puts the camera behind the robot to turn with it, or back where it began."""
        if chase and self.session.role == "manipulator":
            raise InputError("an arm stays where it is, so there is nothing to chase")
        self.view.camera = replace(_CHASE_CAMERA if chase else self._default_camera)

    def toggle_recording(self) -> None:
        """Starts or stops writing the open runs to files."""
        if self.live_recorder:
            self.stop_recording()
        else:
            self.live_recorder = LiveRecorder(self.session.runs)

    def stop_recording(self) -> None:
        """Closes the files that are being recorded, if there are any."""
        live_recorder, self.live_recorder = self.live_recorder, None
        if live_recorder:
            live_recorder.close()
            self.note_saved(*map(str, live_recorder.paths))

    def note_saved(self, *names: str) -> None:
        """Says that something was written, now and again on quitting."""
        self.saved += names
        self.notify(f"Saved {', '.join(names)}")

    # Slow jobs

    def start(
        self, description: str, work: Callable[[OnProgress], Any], then: Callable[[Any], object]
    ) -> BackgroundJob:
        """Runs `work` in the background. `then` gets its result between two frames."""
        self.jobs.append(BackgroundJob(description, work, then))
        return self.jobs[-1]

    def between_frames(self) -> None:
        """Finishes the jobs that are done, and keeps the recording and the history up to date."""
        for job in [job for job in self.jobs if job.future.done()]:
            self.jobs.remove(job)
            self._finish(job)
        if self.live_recorder:
            try:
                self.live_recorder.follow(self.session.runs)
            except InputError as error:
                self.live_recorder = None
                self.notify(f"recording stopped: {error}", problem=True)
        self.session.forget_old_history()

    def _finish(self, job: BackgroundJob) -> None:
        error = job.future.exception()
        if isinstance(error, CancelledError) or (job.is_cancelled and not job.output):
            self.notify(f"Cancelled: {job.description}")
        elif error and not isinstance(error, InputError):  # No job may cost the user their run.
            self.notify(f"{job.description} failed: {describe_exception(error)}", problem=True)
        else:
            with self.showing_errors():
                job.then(job.future.result())
