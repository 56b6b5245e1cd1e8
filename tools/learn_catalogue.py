"""Learns each of the catalogue's walkers back from a trace of itself, as `import --trace` would.

    python tools/learn_catalogue.py [NAME...]

The learnt policy is then compared with the original on another run, with other commands.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from surefoot.diagnosis.network_trace import trace_network
from surefoot.files.errors import UnavailableError
from surefoot.policies import catalogue
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.pairing import default_robot
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.policies.source import PolicySource
from surefoot.policies.tracing.from_trace import import_trace
from surefoot.recordings.export import export_table
from surefoot.recordings.recorder import Recorder
from surefoot.sim import Goal, ScriptPlan
from surefoot.sim.episode import Episode, Setup

# Time, vx, vy and wz.
LOGGED = [
    *((0, 0, 0, 0), (0.5, 0.5, 0, 0), (3, 0.4, 0.2, 0), (4, 0.3, -0.15, 0.4), (5, 0, 0, 0)),
    *((6, -0.3, 0, -0.3), (7, 0.8, 0, 0.2), (9, 0, 0, 0), (9.5, 0.4, 0, 0)),
]
UNSEEN = [(0, 0, 0, 0), (0.3, 0.45, 0.12, -0.2), (2, 0, 0, 0), (2.7, -0.2, -0.2, 0.5)]


def episode_of(source: PolicySource, commands: list, duration_s: float) -> Episode:
    task = ScriptPlan(duration_s=duration_s, commands=commands)
    setup = Setup(robot=default_robot(source), policy=source.as_data(), task=task)
    return Episode(setup, load_policy)


def learn_back(source: PolicySource, folder: Path) -> tuple[float, float, str]:
    """Returns the largest error on the trace and on another run, and why it is a draft if it is."""
    recorder = Recorder(episode_of(source, LOGGED, 10))
    while recorder.can_tick:
        recorder.tick()
    recording, columns = trace_network(recorder.recording, load_policy)
    export_table(recording, folder / "trace.npz", columns)
    network = source.folder() / str(source.file.network)
    proof = import_trace(
        network, folder / "trace.npz", folder / "mine", default_robot(source)
    ).proof
    assert proof
    episode, worst_rad = episode_of(source, UNSEEN, 4), 0.0
    learnt, _ = find_policies_and_robot([folder / "mine"], None, str)
    copy = LoadedPolicy(learnt[0], episode.robot)
    while not episode.ending:
        state = episode.sensors.true_state()
        episode.tick()
        action = copy.act(state, Goal(episode.robot.stance, episode.velocity))
        errors = abs(action.targets - episode.command.angle_rad)
        worst_rad = max(worst_rad, float(np.max(errors, where=action.owned, initial=0)))
    return proof.target_error_rad, worst_rad, learnt[0].file.draft


def main() -> None:
    for name in sys.argv[1:] or catalogue.names("walker"):
        with tempfile.TemporaryDirectory() as folder:
            try:
                logged, unseen, draft = learn_back(catalogue.from_catalogue(name), Path(folder))
            except UnavailableError:
                print(f"{name:20} cannot be downloaded")
            else:
                print(f"{name:20} {logged:.1e} rad on its trace, {unseen:.1e} on another {draft}")


if __name__ == "__main__":
    main()
