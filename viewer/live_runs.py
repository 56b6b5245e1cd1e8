"""Starting live runs, starting them again, and handing them to other policies."""

from collections.abc import Sequence
from typing import Any

from ..files.errors import InputError
from ..policies.source import PolicySource
from ..recordings.recorder import Recorder
from ..sim.episode import Episode, Setup
from ..sim.robots import RobotSource, load_robot
from ..sim.terrain import FLOORS, Floor
from .checkpoints import run_of
from .modes import Mode, Playlist
from .playback import OpenRun
from .policy_list import PolicyList, catalogue_for, default_policy
from .workspace import Workspace


def start(
    work: Workspace,
    mode: Mode,
    named: Sequence[PolicySource],
    robot: RobotSource,
    floor: Floor = FLOORS["flat"],
    *,
    together: bool = False,
    first: PolicySource | None = None,
) -> None:
    """Starts `first` or the first that is named, or all of them, or else the catalogue's best.

    With several named, the list holds just those. After one, or a run, the catalogue's follow.
    """
    if not (first := first or (named[0] if named else default_policy(robot, mode.role))):
        raise InputError(f"name a policy for {robot.file.name}; the catalogue has none")
    if isinstance(mode, Playlist):
        mode.require_use_of_given_clips(first)
    mode, sources = mode.first_for(first), named if together else [first]
    if odd := next((source for source in sources if not mode.suits(source)), None):
        raise InputError(f"{odd.label} tracks only its own motion; name it first")
    policy_list = PolicyList(load_robot(robot), work.stored_loader)
    policy_list.add(named, trusted=True)
    if len(named) <= 1 or all(map(run_of, named)):
        digests = {source.digest for source in named}
        others = [one for one in catalogue_for(robot, mode.role) if one.digest not in digests]
        policy_list.add(others, trusted=True)
    _run(work, mode, sources, policy_list, floor)


def _run(
    work: Workspace,
    mode: Mode,
    sources: Sequence[PolicySource],
    policy_list: PolicyList,
    floor: Floor,
) -> None:
    title, fields = mode.title_and_setup(policy_list.robot, floor, work.notices.show)
    fields |= {"robot": policy_list.robot.source, "conditions": work.conditions, "seed": work.seed}
    runs = []
    for source in sources:
        episode = Episode(Setup(policy=source.as_data(), **fields), policy_list.load)
        recorder = Recorder(episode, title=title)
        runs.append(OpenRun(recorder.recording, recorder=recorder, keyboard=mode.role == "walker"))
    work.show(mode, runs, policy_list)


def restart(work: Workspace, mode: Mode) -> None:
    """Starts another clip or task, with those of the open policies that it suits."""
    session = work.session
    sources = [source for source in map(session.source_of, session.runs) if mode.suits(source)]
    others = [entry.source for entry in work.policy_list.entries if mode.suits(entry.source)]
    if not (sources := sources or others[:1]):
        raise InputError("no tracker in the list can follow that clip")
    _run(work, mode, sources, work.policy_list, session.moment().floor)


def reset(work: Workspace) -> None:
    """Starts the clip, the task, the drive or the replay again."""
    if work.mode.restarts and not work.set_aside:
        restart(work, work.mode)
    else:
        work.session.reset()


def swap(work: Workspace, source: PolicySource) -> None:
    """Hands the selected run to a policy. A clip or a task that is over starts afresh."""
    session, mode, run = work.session, work.mode, work.session.selected
    is_over = session.is_down(run) or session.has_ended(run)
    if mode.restarts and (is_over or not mode.suits(source)):
        mode = mode if mode.suits(source) else mode.first_for(source)
        sources = [source if each is run else session.source_of(each) for each in session.runs]
        sources = list(filter(mode.suits, sources))
        _run(work, mode, sources, work.policy_list, session.moment().floor)
        work.session.selected = work.session.runs[sources.index(source)]
    else:
        # A policy that refuses this run must do so here, and not inside a later tick.
        setup = run.recording.header.setup.model_copy(update={"policy": source.as_data()})
        Episode(setup, session.load_policy, run.recording.store)
        session.swap(source.as_data())


def select(work: Workspace, source: PolicySource) -> None:
    """Selects the run that a policy drives, or else hands it the selected one."""
    session = work.session
    runs = [run for run in session.runs if session.policy_of(run)["label"] == source.label]
    if runs:
        session.selected = runs[0]
    else:
        swap(work, source)


def add_run(work: Workspace, source: PolicySource) -> None:
    """Runs a policy beside the others, from the playhead on."""
    if not work.mode.suits(source):
        raise InputError(f"{source.label} cannot follow this clip")
    work.session.add_run(source.as_data())


def set_conditions(work: Workspace, **changes: Any) -> None:
    """Changes the robot now, and for the clips and tasks that are started later."""
    work.session.set_conditions(**changes)
    work.conditions = work.conditions.replace(**changes)
