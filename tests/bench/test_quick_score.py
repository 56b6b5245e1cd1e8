"""The three parts of the quick suites' score."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from adapter_samples import ADAPTER
from conftest import recorder_for

from surefoot.bench.campaign import planning
from surefoot.bench.campaign.results import Results
from surefoot.bench.campaign.runs import Case
from surefoot.bench.suites.quick.parts import scores_of_run
from surefoot.policies.lookup import PolicyFinder
from surefoot.sim.scaling import RobotScale
from surefoot.sim.tasks.growing_pushes import PushedWalkPlan

COMMANDS = [(0.8, 0, 0), (0, 0.4, 0.5)]


def walk(policy, **plan):
    recorder = recorder_for(policy, task=PushedWalkPlan(calm_commands=COMMANDS, **plan))
    recorder.episode.world.log_load()
    recording = recorder.run()
    return scores_of_run(recorder), recording


def test_only_the_part_for_pushes_depends_on_the_pushes():
    scores, recording = walk("holosoma")
    assert scores["pushes"] == pytest.approx((recording.ending.survival_s - 6) / 4)
    parts = [scores[part] for part in ("following", "pushes", "gentleness")]
    assert min(parts) > 0.2 and max(parts) < 0.9
    assert np.log(scores["score"]) == pytest.approx(np.log(parts) @ (0.4, 0.3, 0.3), abs=1e-3)
    harder, _ = walk("holosoma", scale=RobotScale(force=3))
    assert {key for key in scores if harder[key] != scores[key]} == {"score", "pushes"}


def test_standing_still_scores_next_to_nothing():
    Path("stander.py").write_text(ADAPTER)
    scores, _ = walk(PolicyFinder().find("stander.py:Swayer")[0])
    assert scores["following"] < 0.01 and scores["score"] < 0.1


def test_the_calm_commands_span_the_trained_range():
    options = planning.suite_options("quick", {})
    campaign, cases = planning.plan("quick", ["holosoma"], options, print)
    tasks = [campaign.setup("holosoma", case).task for case in cases]
    commands = np.concatenate([task.calm_commands for task in tasks])
    assert commands.min(axis=0) == pytest.approx([-1] * 3, abs=0.05)
    assert commands.max(axis=0) == pytest.approx([1] * 3, abs=0.05)


def test_a_race_of_the_first_release_keeps_its_runs_and_takes_no_more(cli, refused):
    folder = shutil.copytree(Path(__file__).parents[1] / "formats/pick-1", "old")
    results = Results(Path(folder))
    assert not results.campaign.setup("holosoma", Case("quick", 0)).task.calm_commands
    assert "the rules have changed" in refused("pick", "holosoma", "--out", folder)
    cli("report", folder)
    assert "Take holosoma: it leads with a score of 0.458" in Path("old/report.html").read_text()


def test_a_tracker_has_more_calm_time_only_where_its_clip_has_room_for_all_the_pushes(mirror):
    options = planning.suite_options("quick_tracking", {"seeds": "0-19"})
    campaign, cases = planning.plan("quick_tracking", ["wbc"], options, print)
    tasks = [campaign.setup("wbc", case).task for case in cases]
    assert {0, 2} <= {task.calm_s for task in tasks}
    for task in (task for task in tasks if task.calm_s):
        assert task.start_frame / 50 + task.pushes.end_s <= len(task.motion.qpos) / task.motion.fps
