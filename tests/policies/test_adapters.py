"""Policies written in Python."""

import json
import pickle
import sys
from pathlib import Path

import golden
import numpy as np
import pytest
from adapter_samples import ADAPTER
from conftest import recorder_for

from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.recordings.recorder import branch
from surefoot.recordings.storage import load_recording, save_recording
from surefoot.sim.control import Waypoint

SHORT = ("scenarios", "--tests=locomotion/backward_walk", "--repeats=1", "--videos=none")


@pytest.mark.slow
def test_a_python_adapter_runs_and_is_replayed_only_on_trust(cli, refused):
    Path("sway.py").write_text(ADAPTER)
    cli("bench", "tour", "sway.py:Swayer", "--seeds=0", "--videos=none", "--out=out")
    assert "--trust-code" in refused("replay", "out", "--verify")
    cli("replay", "out", "--verify", "--trust-code")

    episode = recorder_for(*PolicyFinder().find("sway.py:Swayer")).episode
    snapshot = episode.snapshot()
    episode.tick()
    episode.restore(snapshot)
    assert episode.policy.controller.adapter.calls == 0


@pytest.mark.slow
def test_an_adapter_that_throws_costs_only_its_runs(cli):
    Path("tired.py").write_text(ADAPTER.replace("10**9", "5"))
    outcome = cli("bench", *SHORT, "tired.py:Swayer", "holosoma", "--out=out", "--json")
    walker, broken = json.loads(outcome.out)["policies"]
    assert (walker["score"], broken["score"], broken["outcomes"]) == (1, 0, {"error": 1})
    assert "RuntimeError: tired" in outcome.err
    cli("replay", "out", "--verify", "--trust-code")


def test_an_adapter_from_an_entry_point(monkeypatch, g1):
    Path("sway_package.py").write_text(ADAPTER)
    Path("sway-1.dist-info").mkdir()
    Path("sway-1.dist-info/METADATA").write_text("Name: sway\nVersion: 1\n")
    Path("sway-1.dist-info/entry_points.txt").write_text(
        "[surefoot.policies]\nswayer = sway_package:Swayer\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    policy = LoadedPolicy(*PolicyFinder().find("swayer"), g1)
    state, goal = golden.ticks_of("holosoma", g1)[0]
    goal.waypoint = Waypoint(3, 4, 0, True)
    assert policy.act(state, goal).velocity == (5, 0, 0)


STATEFUL = """
import collections, dataclasses, enum, random
import numpy as np
from surefoot.policies import Adapter
from surefoot.sim import Action

class Phase(enum.Enum):
    SWING, STANCE = 1, 2

@dataclasses.dataclass(slots=True)
class Filter:
    value: float = 0.0

class Stateful(Adapter):
    def reset(self):
        self.history = collections.deque([np.zeros(29)] * 3, maxlen=3)
        self.counts, self.seen, self.last = collections.Counter(), set(), (0, 0)
        self.rng, self.legacy = np.random.default_rng(1), np.random.RandomState(2)
        self.plain, self.phase = random.Random(3), Phase.SWING
        self.filters, self.late = {7: Filter()}, None
        self.buffer = np.zeros(4, np.float32)
        self.head = self.buffer[:2]

    def act(self, state, goal):
        self.history.append(state.joint_pos)
        self.counts[self.phase] += 1
        self.seen.add(len(self.seen))
        self.phase = Phase.STANCE if self.phase is Phase.SWING else Phase.SWING
        self.late = self.late or Filter()
        self.late.value += self.rng.random() + self.legacy.rand() + self.plain.random()
        self.filters[7].value += self.counts[Phase.SWING] + len(self.seen)
        self.head += np.float32(0.1)
        assert type(self.last) is tuple
        wobble = np.sin(self.late.value + self.filters[7].value + self.buffer.sum())
        targets = 0.9 * self.robot.stance + 0.1 * self.history[0] + 0.01 * wobble
        return Action(targets, self.robot.kp, self.robot.kd)
"""


def test_an_adapters_containers_objects_and_generators_are_rewound(capsys):
    Path("stateful.py").write_text(STATEFUL)
    recorder = recorder_for(*PolicyFinder().find("stateful.py:Stateful"))
    recorder.run(0.1)
    recorder.take_snapshot()
    save_recording(recorder.run(0.3), Path("run.mcap"))
    again = branch(load_recording(Path("run.mcap")), 0.1, load_policy).run(0.3)
    assert again.ticks["hash"].tolist() == recorder.recording.ticks["hash"].tolist()

    episode = recorder.episode
    episode.restore(recorder.recording.snapshots[0])
    assert episode.policy.controller.adapter.late is None
    episode.tick()
    assert np.float32(episode.world.qpos).tolist() == again.ticks["qpos"][1].tolist()
    assert not capsys.readouterr().err


def test_state_that_cannot_be_saved_is_named(capsys):
    Path("lazy.py").write_text(STATEFUL.replace("self.head =", "self.it = iter([1]); self.head ="))
    episode = recorder_for(*PolicyFinder().find("lazy.py:Stateful")).episode
    episode.restore(episode.snapshot())
    assert "cannot restore self.it (list_iterator) of Stateful" in capsys.readouterr().err


def test_each_adapter_imports_the_module_beside_it(g1):
    for name, gain in (("soft", 1), ("stiff", 2)):
        Path(name).mkdir()
        Path(name, "gains_beside.py").write_text(f"GAIN = {gain}")
        source = "import gains_beside\n" + ADAPTER + "\nSwayer.gain = gains_beside.GAIN\n"
        Path(name, "sway.py").write_text(source)
    sources = [PolicyFinder().find(f"{name}/sway.py:Swayer")[0] for name in ("soft", "stiff")]
    assert [LoadedPolicy(source, g1).controller.adapter.gain for source in sources * 2] == [
        1,
        2,
        1,
        2,
    ]
    assert not any(Path.cwd().name in folder for folder in sys.path)


HELPER = """
import numpy as np
WEIGHTS = np.ones(500_000)
SHARED = {"calls": 0, "weights": WEIGHTS, "nan": float("nan")}
"""
GLOBAL = """
from __future__ import annotations
import abc, collections, dataclasses, enum, itertools, random, typing
from os import environ
import numpy as np
import helper
from helper import SHARED
from surefoot.policies import Adapter
from surefoot.sim import Action

counter, ticks = itertools.count(), 0
RNG, HISTORY = np.random.default_rng(2), collections.deque([0], maxlen=3)
draw, Vector, Pair = RNG.normal, list[float] | None, collections.namedtuple("Pair", "a b")

class Side(enum.Enum):
    LEFT = 1

@dataclasses.dataclass(slots=True)
class Filter:
    value: float = 0.0

FILTER = Filter()

class Global(Adapter, abc.ABC):
    calls = 0

    def reset(self):
        self.history, self.weights = HISTORY, helper.WEIGHTS

    def act(self, state, goal):
        global ticks
        ticks += 1
        Global.calls += 1
        SHARED["calls"] += 1
        HISTORY.append(draw() + random.random() + np.random.normal())
        FILTER.value += self.history[0] + next(counter) + ticks + Global.calls
        if ticks > 2:
            import late
            late.TOTAL += 1
            FILTER.value += late.TOTAL
        wobble = np.sin(FILTER.value + helper.SHARED["calls"])
        return Action(self.robot.stance + 0.01 * wobble, self.robot.kp, self.robot.kd)
"""
TORCH = """
import torch
NET, HIDDEN = torch.nn.Linear(300, 300), torch.zeros(1)

class Torch(Global):
    def act(self, state, goal):
        FILTER.value += HIDDEN.add_(torch.rand(1)).item()
        return super().act(state, goal)
"""


@pytest.fixture(params=["Global", pytest.param("Torch", marks=pytest.mark.slow)])
def with_globals(request):
    Path("helper.py").write_text(HELPER)
    Path("late.py").write_text("TOTAL = 0")
    Path("walker.py").write_text(GLOBAL + TORCH if request.param == "Torch" else GLOBAL)
    return PolicyFinder().find(f"walker.py:{request.param}")[0]


def hashes(recording):
    return recording.ticks["hash"].tolist()


def test_every_run_starts_from_fresh_modules_even_beside_another(with_globals):
    alone = hashes(recorder_for(with_globals).run(0.2))
    assert hashes(recorder_for(with_globals).run(0.2)) == alone
    pair = recorder_for(with_globals), recorder_for(with_globals)
    for until_s in (0.04, 0.1, 0.2):
        recordings = [recorder.run(until_s) for recorder in pair]
    assert list(map(hashes, recordings)) == [alone, alone]


def test_a_rewind_restores_globals_and_stores_no_weights(with_globals, capsys):
    recorder = recorder_for(with_globals)
    recorder.run(0.1)
    recorder.take_snapshot()
    save_recording(recording := recorder.run(0.3), Path("run.mcap"))
    assert hashes(branch(load_recording(Path("run.mcap")), 0.1, load_policy).run(0.3)) == hashes(
        recording
    )
    episode, last = recorder.episode, recorder.episode.world.qpos.tolist()
    for snapshot in recording.snapshots.values():
        assert len(pickle.dumps(snapshot["policy"])) < 30_000
        episode.restore(snapshot)
        episode.run(lambda: episode.task.clock_s > 0.299)
        assert episode.world.qpos.tolist() == last
    assert not capsys.readouterr().err


def test_a_global_that_cannot_be_saved_is_named(capsys):
    Path("lazy.py").write_text(ADAPTER + "STEPS = iter([1])")
    episode = recorder_for(*PolicyFinder().find("lazy.py:Swayer")).episode
    episode.restore(episode.snapshot())
    assert ".STEPS (list_iterator) of Swayer" in capsys.readouterr().err
