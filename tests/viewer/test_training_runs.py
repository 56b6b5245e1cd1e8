"""Training runs in the window: their checkpoints, scores and `pick`, and the landing of a fall."""

import shutil
from pathlib import Path

import pytest
from conftest import recorder_for
from workspaces import KNOCK, driving, finish_jobs, play_until

from surefoot.policies.catalogue import from_catalogue
from surefoot.sim.events import AddPush
from surefoot.sim.tasks.tour import TourPlan
from surefoot.viewer import checkpoints, opening, picking
from surefoot.viewer.modes import Replay
from surefoot.viewer.panels.plots import limbs_of

pytestmark = pytest.mark.slow


def training_run(folder, **policies):
    Path(folder).mkdir(parents=True)
    for stem, name in policies.items():
        source = from_catalogue(name)
        shutil.copy(source.folder() / source.file.network, Path(folder, f"{stem}.onnx"))
    return Path(folder)


def opened(work, *paths):
    opening.open_paths(work, list(paths))
    finish_jobs(work)
    assert not work.notices.is_problem, work.notices.message
    return [entry.source.label for entry in work.policy_list.entries if entry.run]


def selected(work):
    return work.session.policy_of(work.session.selected)["label"]


def test_a_run_lists_its_checkpoints_by_step_and_starts_the_newest():
    run = training_run("run", **dict.fromkeys(["model_0", "model_50", "model_299"], "holosoma"))
    (run / "model_300.onnx").write_bytes(b"still being written")
    for arguments in (["run"], ["run/model_*.onnx"], sorted(map(str, run.iterdir()))):
        found = checkpoints.find(arguments, None, (notes := []).append)
        assert [checkpoints.step_of(source) for source in found.sources] == [0, 50, 299]
        assert found.first.label == "run/model_299" and "Passed over run/model_300" in notes[-1]


def test_a_second_run_of_the_same_name_keeps_the_first_ones_checkpoints():
    work = driving()
    first = training_run("a/run", model_50="holosoma", model_299="holosoma")
    second = training_run("b/run", model_299="holosoma_ppo")
    assert opened(work, first) == ["run/model_50", "run/model_299"]
    assert opened(work, second) == ["run-2/model_299", "run/model_50", "run/model_299"]
    assert selected(work) == "run-2/model_299"
    assert len(opened(work, first / "model_299.onnx")) == 3 and selected(work) == "run/model_299"


def test_pick_selects_its_winner_and_its_scores_are_known_next_time():
    work, run = driving(), training_run("run", model_1="holosoma", model_2="holosoma_ppo")
    opened(work, run)
    picking.start_pick(work, max_runs=2, preflights=0)
    assert picking.is_picking(work)
    finish_jobs(work)
    scores = work.policy_list.scores
    winner = work.session.source_of(work.session.selected).network_sha256
    assert len(scores) == 2 and scores[winner].is_best and "Picked run/" in work.notices.message
    assert checkpoints.known_scores(None) == scores


def test_a_replay_plays_on_until_the_fall_has_landed():
    knock = KNOCK.model_copy(update={"start_s": 4, "force_n": 1500})
    recording = recorder_for(task=TourPlan(seed=0)).follow([(0, AddPush(push=knock))]).run()
    ended_s = recording.end_s
    opening.show_recordings(work := driving(), [recording], Replay())
    play_until(work, 60)
    assert work.session.time_s == pytest.approx(ended_s + 2, abs=0.03)
    assert work.session.selected.recording.end_s == ended_s


def test_the_load_chart_names_the_limbs(g1):
    names = ["left leg", "right leg", "waist", "left arm", "right arm"]
    assert limbs_of(g1) == list(zip(names, (0, 6, 12, 15, 22), (6, 12, 15, 22, 29), strict=True))
