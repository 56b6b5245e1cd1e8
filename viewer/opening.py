"""Opening policies, robots, motions, recordings and result folders in a window that is running.

Whatever is slow or can fail happens in a job, before anything on the screen changes.
"""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..bench.campaign.results import Results
from ..bench.campaign.runs import Case
from ..bench.campaign.selection import Selection, first_case, recording_of, selected_runs
from ..files.errors import InputError
from ..files.names import as_argument
from ..policies import catalogue
from ..policies.lookup import find_policies_and_robot
from ..policies.motions import MOTION_SUFFIXES, MotionOptions
from ..policies.policy import LoadedPolicy
from ..policies.source import PolicySource
from ..recordings.recording import Recording
from ..recordings.storage import SUFFIX, load_recording
from ..rendering.headless import OnProgress
from ..rendering.scene import MAX_ROBOTS
from ..sim.robots import RobotSource, find_robot, load_robot
from ..sim.terrain import Floor
from . import arms
from .playlist import Playlist
from .policy_list import default_policy
from .watching import FolderWatcher
from .workspace import Workspace

ROBOT_SUFFIXES = (".xml", ".urdf", ".xacro")
DEFAULT_TRACKER = "wbc"
_LONGEST_NOTE = 160


class Choice(NamedTuple):
    """Policies that have been found and have loaded, and the robot that they loaded on."""

    sources: list[PolicySource]
    robot: RobotSource
    robot_word: str | None
    notes: list[str]


def open_paths(work: Workspace, paths: Sequence[Path]) -> None:
    """Opens files or a folder, by what they are."""
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"there is no file or folder {missing}")
    first, suffixes = paths[0], {path.suffix.lower() for path in paths}
    if (first / "campaign.json").is_file():
        _open_results(work, first)
    elif suffixes == {SUFFIX}:
        _open_recordings(work, paths)
    elif suffixes <= set(MOTION_SUFFIXES):
        _open_motions(work, paths)
    elif suffixes <= set(ROBOT_SUFFIXES) or first.name.lower() == "robot.yaml":
        change_robot(work, str(first))
    else:
        _open_policies(work, paths)


def note_opened(work: Workspace, policy_words: Sequence[str], robot_word: str | None) -> None:
    """Remembers how the open policies and robot were named, and watches a policy's folder."""
    work.robot_word = robot_word
    work.policy_words = [word for word in policy_words if not catalogue.is_meant_by(word)]
    paths = [Path(word) for word in work.policy_words if Path(word).exists()]
    work.watcher = next((FolderWatcher(path) for path in paths if path.is_dir()), None)
    for path in paths[:1]:
        work.remember(path)
    if robot_word and Path(robot_word).is_file():
        work.remember(Path(robot_word))


# Replays


def _prepared(
    work: Workspace, recordings: list[Recording], on_progress: OnProgress
) -> list[Recording]:
    for recording in recordings:
        work.prepare_robot(load_robot(recording.header.setup.robot, recording.store), on_progress)
    return recordings


def _open_recordings(work: Workspace, paths: Sequence[Path]) -> None:
    def show(recordings: list[Recording]) -> None:
        work.replay(recordings)
        note_opened(work, [], None)
        work.remember(paths[0])
        if recordings[0].cut_short:
            work.notify(f"{paths[0].name} is whole only up to {recordings[0].end_s:.1f} s")

    work.start(
        f"Opening {paths[0].name}",
        lambda on_progress: _prepared(work, list(map(load_recording, paths)), on_progress),
        show,
    )


def _open_results(work: Workspace, folder: Path) -> None:
    def read(_: OnProgress) -> tuple[Results, Case]:
        results = Results(folder)
        return results, first_case(selected_runs([results], Selection()))[0][1].case

    work.start(f"Opening {folder.name}", read, lambda found: open_case(work, *found))


def open_case(work: Workspace, results: Results, case: Case, policy: str | None = None) -> None:
    """Shows every policy on one case of some results, from just before the named one's fall."""
    runs = Selection(case.seed, case.test, case.repeat).runs_in(results)
    runs = sorted(runs, key=lambda run: run.policy != policy)[:MAX_ROBOTS]

    def read(on_progress: OnProgress) -> list[Recording]:
        recordings = [recording_of(results, run, work.stored_loader, work.notify) for run in runs]
        return _prepared(work, recordings, on_progress)

    def show(recordings: list[Recording]) -> None:
        work.replay(recordings, results)
        work.session.jump_to_fall(only_selected=True)
        note_opened(work, [], None)
        work.remember(results.folder.path)

    work.start(f"Opening {case}", read, show)


# Policies, robots and motions


def _choose(words: Sequence[str], robot_word: str | None, *, trusted: bool = False) -> Choice:
    """Finds and loads policies. Only those `trusted`, as the command line's are, may be code."""
    notes: list[str] = []
    sources, robot = find_policies_and_robot(
        words, robot_word and find_robot(robot_word), notes.append
    )
    for source in sources:
        if source.file.needs_trust and not trusted:
            raise InputError(
                f"{source.label} is Python code or a server; name it on the command line"
            )
        notes += LoadedPolicy(source, load_robot(robot)).warnings
    notes += [f"Assumed for {key}: {what}." for key, what in sources[0].assumed.items()]
    return Choice(sources, robot, robot_word, notes)


def _first_choice(attempts: Sequence[tuple[Sequence[str], str | None]]) -> Choice:
    """The first pair of policy words and robot word that works, or else the first error."""
    errors = []
    for words, robot_word in attempts:
        try:
            return _choose(words, robot_word)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _start(work: Workspace, choice: Choice, playlist: Playlist | None = None) -> None:
    sources, robot, role = choice.sources, choice.robot, choice.sources[0].file.role
    if role == "tracker":
        work.track(sources, robot, Floor(), playlist or Playlist([], MotionOptions()))
    elif role == "manipulator":
        work.manipulate(sources, robot, work.arm_task or arms.ArmTask())
    else:
        work.drive(sources, robot, Floor())


def _announce(work: Workspace, choice: Choice) -> None:
    """Says what was loaded. What was inferred or left out may be long, so it is printed too."""
    for note in choice.notes:
        print(note, file=sys.stderr)
    notes = " ".join(" ".join(choice.notes).split())
    if len(notes) > _LONGEST_NOTE:
        notes = "The terminal lists what was inferred, assumed or not applied."
    work.notify(f"Loaded {choice.sources[0].label} on {choice.robot.file.name}. {notes}")


def _open_policies(work: Workspace, paths: Sequence[Path]) -> None:
    words, robot = list(map(as_argument, paths)), work.policy_list.robot.source
    # A robot of the user's own is kept if the policy fits it, and a built-in one if it is of the
    # policy's family or breaks a tie.
    robot_words = [work.robot_word, None] if robot.own else [None, robot.file.name]

    def load(on_progress: OnProgress) -> Choice:
        choice = _first_choice([(words, robot_word) for robot_word in robot_words])
        is_sister = choice.robot.digest != robot.digest and robot.runs(choice.robot.family)
        if is_sister and not (robot.own or choice.robot.own):
            choice = _first_choice([(words, robot.file.name), (words, None)])
        work.prepare_robot(load_robot(choice.robot), on_progress)
        return choice

    def show(choice: Choice) -> None:
        first, session = choice.sources[0], work.session
        is_same_robot = choice.robot.digest == work.policy_list.robot.source.digest
        if (
            is_same_robot
            and first.file.role == session.role
            and (session.began_live or not session.has_ended(session.selected))
        ):
            for source in reversed(choice.sources):
                work.policy_list.put_first(source)
            work.swap(first)
        else:
            _start(work, choice)
        note_opened(work, words, choice.robot_word)
        _announce(work, choice)

    work.start(f"Loading {paths[0].name}", load, show)


def change_robot(work: Workspace, word: str) -> None:
    """Starts another robot: with the user's policies if they fit it, else with the catalogue's."""
    session, own_words = work.session, work.policy_words
    label, role = session.policy_of(session.selected)["label"], session.role

    entries = work.policy_list.entries
    has_code = any(entry.trusted and entry.source.file.needs_trust for entry in entries)

    def load(on_progress: OnProgress) -> tuple[Choice, Sequence[str]]:
        robot = find_robot(word)
        options = [own_words] if own_words else []
        if robot.file.arm:
            is_for_arms = role == "manipulator" and catalogue.is_meant_by(label)
            options.append([label if is_for_arms else arms.DEFAULT_ARM_POLICY])
        for kind in () if robot.file.arm else dict.fromkeys((role, "walker")):
            if default := default_policy(robot, kind):
                options.append([default.label])
        options += [[label]] if catalogue.is_meant_by(label) else []
        for words in options:
            with contextlib.suppress(InputError):
                choice = _choose(words, word, trusted=has_code)
                work.prepare_robot(load_robot(choice.robot), on_progress)
                return choice, words
        raise InputError(
            f"no policy that is open or can be downloaded fits {robot.file.name}; "
            f"run: surefoot POLICY --robot {word}"
        )

    def show(found: tuple[Choice, Sequence[str]]) -> None:
        choice, words = found
        _start(work, choice)
        note_opened(work, words, word)
        _announce(work, choice)

    work.start(f"Loading {Path(word).name}", load, show)


def _open_motions(work: Workspace, paths: Sequence[Path]) -> None:
    """Adds them to the playlist, or starts the default tracker on them."""
    robot = work.policy_list.robot

    def load(on_progress: OnProgress) -> tuple[Playlist, Choice | None]:
        playlist = Playlist(paths, work.playlist.options if work.playlist else MotionOptions())
        choice = None if work.playlist else _choose([DEFAULT_TRACKER], None)
        tracking_robot = load_robot(choice.robot) if choice else robot
        playlist.clips[0].motion(tracking_robot)  # A damaged file is refused here.
        work.prepare_robot(tracking_robot, on_progress)
        return playlist, choice

    def show(found: tuple[Playlist, Choice | None]) -> None:
        playlist, choice = found
        if choice:
            _start(work, choice, playlist)
            note_opened(work, [], None)
        elif work.playlist:
            work.play(work.playlist.add(paths))
        work.remember(paths[0])

    work.start(f"Loading {paths[0].name}", load, show)


def load_new_checkpoints(work: Workspace) -> None:
    """Starts a job for each checkpoint that has appeared in the watched folder."""
    policy_list, robot = work.policy_list, work.policy_list.robot
    robot_word = work.robot_word or (None if robot.source.own else robot.name)

    def add(choice: Choice) -> None:
        for source in choice.sources:
            policy_list.put_first(source)
        work.notify(f"New checkpoint: {choice.sources[0].label}")

    for path in work.watcher.new_files() if work.watcher else ():
        work.start(
            f"Loading {path.name}",
            lambda _, path=path: _choose([str(path)], robot_word),
            add,
        )
