"""Opening policies, robots, motions, recordings and result folders in a window that is running.

Whatever is slow or can fail happens in a job, before anything on the screen changes.
"""

import contextlib
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..bench.campaign.results import Results
from ..bench.campaign.runs import Case
from ..bench.campaign.selection import Selection, first_case, recording_of, selected_runs
from ..bench.reports.colours import colours_of
from ..files.documents import validate
from ..files.errors import InputError
from ..files.names import as_argument
from ..policies import catalogue
from ..policies.motions import MOTION_SUFFIXES, MotionOptions
from ..policies.policy import LoadedPolicy
from ..policies.source import PolicySource
from ..recordings.logs.reading import are_logs
from ..recordings.recording import Recording
from ..recordings.storage import SUFFIX, load_recording
from ..rendering.headless import OnProgress
from ..rendering.layouts import MAX_ROBOTS
from ..sim.robots import RobotSource, find_robot, load_robot
from . import checkpoints, live_runs, logs
from .modes import DEFAULT_POLICIES, ArmTask, Mode, Playlist, Replay
from .opened_files import FolderWatcher
from .policy_list import PolicyList, catalogue_for, default_policy
from .workspace import Workspace

ROBOT_SUFFIXES = (".xml", ".urdf", ".xacro")
_LONGEST_NOTE = 160


class Choice(NamedTuple):
    """Policies that have been found and have loaded, and the robot that they loaded on."""

    sources: list[PolicySource]
    first: PolicySource
    """The one that starts."""
    robot: RobotSource
    policy_arguments: Sequence[str]
    robot_argument: str | None
    notes: list[str]


def open_paths(work: Workspace, paths: Sequence[Path]) -> None:
    """Opens files or a folder, by what they are."""
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"there is no file or folder {missing}")
    first, suffixes = paths[0], {path.suffix.lower() for path in paths}
    if (first / "campaign.json").is_file():
        _open_results(work, first)
    elif are_logs(paths):
        _open_logs(work, paths)
    elif suffixes == {SUFFIX}:
        _open_recordings(work, paths)
    elif suffixes <= set(MOTION_SUFFIXES):
        _open_motions(work, paths)
    elif suffixes <= set(ROBOT_SUFFIXES) or first.name.lower() == "robot.yaml":
        change_robot(work, as_argument(first))
    else:
        _open_policies(work, paths)


# Replays


def show_recordings(work: Workspace, recordings: Sequence[Recording], mode: Replay) -> None:
    """Shows recordings side by side, and lists the policies that could take them over."""
    setup, store, results = recordings[0].header.setup, recordings[0].store, mode.results
    policy_list = PolicyList(load_robot(setup.robot, store), work.stored_loader, store)
    scored = results.campaign.policies if results else []
    policy_list.add([source for source in scored if not source.file.own_motion], trusted=False)
    simulated = [one for one in recordings if not logs.plan_of(one)]
    recorded = [validate(PolicySource, one.header.setup.policy) for one in simulated]
    policy_list.add(recorded, trusted=False)
    published = bool(results and results.campaign.published)
    others = catalogue_for(setup.robot, setup.task.role, published=published)
    policy_list.add([source for source in others if not source.file.own_motion], trusted=True)
    work.show(mode, logs.runs_of(recordings), policy_list)
    for run, colour in zip(work.session.runs, colours_of(recordings), strict=False):
        run.colour = colour
    work.opened.replace()
    if results:
        work.opened.remember(results.folder.path)


def _prepared(
    work: Workspace, recordings: list[Recording], on_progress: OnProgress
) -> list[Recording]:
    for recording in recordings:
        work.prepare_robot(load_robot(recording.header.setup.robot, recording.store), on_progress)
    return recordings


def _open_recordings(work: Workspace, paths: Sequence[Path]) -> None:
    def show(recordings: list[Recording]) -> None:
        show_recordings(work, recordings, Replay())
        work.opened.remember(paths[0])
        if recordings[0].cut_short:
            work.notices.show(f"{paths[0].name} is whole only up to {recordings[0].end_s:.1f} s")

    work.jobs.start(
        f"Opening {paths[0].name}",
        lambda on_progress: _prepared(work, list(map(load_recording, paths)), on_progress),
        show,
    )


def _open_logs(work: Workspace, paths: Sequence[Path]) -> None:
    """Takes them to be of the robot that is open."""
    robot = work.opened.robot_argument or work.policy_list.robot.source.family
    notify = partial(print, file=sys.stderr)

    def read(on_progress: OnProgress) -> list[Recording]:
        return _prepared(work, logs.read_logs(paths, robot, None, notify), on_progress)

    def show(recordings: list[Recording]) -> None:
        argument = work.opened.robot_argument
        show_recordings(work, recordings, Replay())
        work.opened.replace(robot=argument)
        work.opened.remember(paths[0])

    work.jobs.start(f"Opening {paths[0].name}", read, show)


def _open_results(work: Workspace, folder: Path) -> None:
    def read(_: OnProgress) -> tuple[Results, Case]:
        results = Results(folder)
        return results, first_case(selected_runs([results], Selection()))[0][1].case

    work.jobs.start(f"Opening {folder.name}", read, lambda found: open_case(work, *found))


def open_case(work: Workspace, results: Results, case: Case, policy: str | None = None) -> None:
    """Shows every policy on one case of some results, from just before the named one's fall."""
    runs = Selection(case.seed, case.test, case.repeat).runs_in(results)
    runs = sorted(runs, key=lambda run: run.policy != policy)[:MAX_ROBOTS]

    def read(on_progress: OnProgress) -> list[Recording]:
        recordings = [
            recording_of(results, run, work.stored_loader, work.notices.show) for run in runs
        ]
        return _prepared(work, recordings, on_progress)

    def show(recordings: list[Recording]) -> None:
        show_recordings(work, recordings, Replay(results, case))
        work.session.jump_to_fall(only_selected=True)

    work.jobs.start(f"Opening {case}", read, show)


# Policies, robots and motions


def _choose(
    arguments: Sequence[str], robot_argument: str | None, *, trusted: bool = False
) -> Choice:
    """Finds and loads policies. Only those `trusted`, as the command line's are, may be code."""
    notes: list[str] = []
    sources, first, robot = checkpoints.find(arguments, robot_argument, notes.append)
    for source in sources:
        if source.file.needs_trust and not trusted:
            raise InputError(
                f"{source.label} is Python code, a program or a server; name it on the command line"
            )
        notes += LoadedPolicy(source, load_robot(robot)).warnings
    notes += [f"Assumed for {key}: {what}." for key, what in first.assumed.items()]
    return Choice(sources, first, robot, arguments, robot_argument, list(dict.fromkeys(notes)))


def _choose_on_any(arguments: Sequence[str], robots: Sequence[str | None]) -> Choice:
    """Loads policies on the first of some robots that they fit, or raises the first error."""
    errors = []
    for robot in robots:
        try:
            return _choose(arguments, robot)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _start(work: Workspace, choice: Choice) -> None:
    arm_task = work.mode if isinstance(work.mode, ArmTask) else ArmTask()
    modes = {"walker": Mode(), "tracker": Playlist(MotionOptions()), "manipulator": arm_task}
    mode = modes[choice.first.file.role]
    live_runs.start(work, mode, choice.sources, choice.robot, first=choice.first)


def _announce(work: Workspace, choice: Choice) -> None:
    """Says what was loaded. What was inferred or left out may be long, so it is printed too."""
    work.opened.replace(choice.policy_arguments, choice.robot_argument)
    for note in choice.notes:
        print(note, file=sys.stderr)
    notes = " ".join(" ".join(choice.notes).split())
    if len(notes) > _LONGEST_NOTE:
        notes = "The terminal lists what was inferred, assumed or not applied."
    work.notices.show(f"Loaded {choice.first.label} on {choice.robot.file.name}. {notes}")


def _open_policies(work: Workspace, paths: Sequence[Path]) -> None:
    arguments, robot = list(map(as_argument, paths)), work.policy_list.robot.source
    # The user's robot is kept if the policy fits it, and a built-in one if it is of the
    # policy's family or breaks a tie.
    robots = [work.opened.robot_argument, None] if robot.user_files else [None, robot.file.name]

    def load(on_progress: OnProgress) -> Choice:
        choice = _choose_on_any(arguments, robots)
        is_sister = choice.robot.digest != robot.digest and robot.runs(choice.robot.family)
        if is_sister and not (robot.user_files or choice.robot.user_files):
            choice = _choose_on_any(arguments, [robot.file.name, None])
        work.prepare_robot(load_robot(choice.robot), on_progress)
        return choice

    def show(choice: Choice) -> None:
        first, session = choice.first, work.session
        is_same_robot = choice.robot.digest == work.policy_list.robot.source.digest
        goes_on = session.began_live or not session.has_ended(session.selected)
        goes_on &= not logs.plan_of(session.selected.recording)
        if is_same_robot and first.file.role == session.role and goes_on:
            listed = work.policy_list.put(choice.sources)
            choice = choice._replace(first=listed[choice.sources.index(first)])
            live_runs.swap(work, choice.first)
        else:
            _start(work, choice)
        _announce(work, choice)

    work.jobs.start(f"Loading {paths[0].name}", load, show)


def change_robot(work: Workspace, argument: str) -> None:
    """Starts another robot: with the user's policies if they fit it, else with the catalogue's."""
    label, role = work.session.policy_of(work.session.selected)["label"], work.session.role
    user_policies, is_built_in = work.opened.policy_arguments, catalogue.is_meant_by(label)
    entries = work.policy_list.entries
    has_code = any(entry.trusted and entry.source.file.needs_trust for entry in entries)

    def load(on_progress: OnProgress) -> Choice:
        robot = find_robot(argument)
        options = [user_policies] if user_policies else []
        if robot.file.arm:
            is_for_arms = role == "manipulator" and is_built_in
            options.append([label if is_for_arms else DEFAULT_POLICIES["manipulator"]])
        else:
            defaults = (default_policy(robot, kind) for kind in dict.fromkeys((role, "walker")))
            options += [[default.label] for default in defaults if default]
        if is_built_in:
            options.append([label])
        for arguments in options:
            with contextlib.suppress(InputError):
                choice = _choose(arguments, argument, trusted=has_code)
                work.prepare_robot(load_robot(choice.robot), on_progress)
                return choice
        raise InputError(
            f"no policy that is open or can be downloaded fits {robot.file.name}; "
            f"run: surefoot POLICY --robot {argument}"
        )

    def show(choice: Choice) -> None:
        _start(work, choice)
        _announce(work, choice)

    work.jobs.start(f"Loading {Path(argument).name}", load, show)


def _open_motions(work: Workspace, paths: Sequence[Path]) -> None:
    """Adds them to the playlist, or starts the default tracker on them."""
    robot, mode = work.policy_list.robot, work.mode

    def load(on_progress: OnProgress) -> tuple[Playlist, Choice | None]:
        if isinstance(mode, Playlist):
            playlist, choice = mode.adding(paths), None
        else:
            playlist = Playlist(MotionOptions()).adding(paths)
            choice = _choose([DEFAULT_POLICIES["tracker"]], None)
        tracking_robot = load_robot(choice.robot) if choice else robot
        playlist.clips[playlist.index].motion(tracking_robot)  # A damaged file is refused here.
        work.prepare_robot(tracking_robot, on_progress)
        return playlist, choice

    def show(found: tuple[Playlist, Choice | None]) -> None:
        playlist, choice = found
        if choice:
            live_runs.start(work, playlist, choice.sources, choice.robot)
            work.opened.replace()
        elif isinstance(work.mode, Playlist):
            live_runs.restart(work, work.mode.adding(paths))
        work.opened.remember(paths[0])

    work.jobs.start(f"Loading {paths[0].name}", load, show)


def load_new_checkpoints(work: Workspace, watcher: FolderWatcher) -> None:
    """Starts a job for each checkpoint that has appeared in the watched folder."""
    policy_list = work.policy_list
    robot_argument = work.opened.argument_for(policy_list.robot)

    def add(choice: Choice) -> None:
        work.notices.show(f"New checkpoint: {policy_list.put(choice.sources)[0].label}")

    def load(path: Path, _: OnProgress) -> Choice:
        return _choose([as_argument(path)], robot_argument)

    for path in watcher.new_files():
        work.jobs.start(f"Loading {path.name}", partial(load, path), add)
