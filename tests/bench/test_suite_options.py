"""A suite's flags and keywords, and what they do to its runs."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, plan, rows_of
from suite_samples import WALK, push, write_suite

from surefoot.bench import evaluate
from surefoot.bench.campaign.options import flag_of
from surefoot.bench.campaign.planning import suite_options
from surefoot.bench.campaign.request import Request
from surefoot.bench.campaign.results import Results
from surefoot.bench.campaign.suite import SUITES
from surefoot.bench.pick.request import PickRequest
from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.bench.suites.scenarios.scoring import progress_shares, progress_shortfall
from surefoot.policies.policy import load_policy
from surefoot.recordings.measures import MEASURES
from surefoot.sim import InputError
from surefoot.sim.episode import Episode
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.scaling import scale_for


def test_help_shows_a_suites_own_flags_and_without_a_suite_all_of_them(cli):
    everything, tour = cli("bench", "--help").out, cli("bench", "tour", "--help").out
    for suite in SUITES.all().values():
        assert all(flag_of(name) in everything for name in suite.option_schema().model_fields)
    assert "--seeds" in tour and "--noise" in tour and "--tests" not in tour


@pytest.mark.slow
def test_flags_work_in_any_position(cli, mirror):
    for words in (
        "--seeds 0-2 --published tour holosoma --dry-run",
        "tour --dry-run --seeds=0-2 holosoma",
        "--dry-run tour holosoma --seeds 0-2",
    ):
        assert "would make 3 runs" in cli("bench", *words.split()).out


def test_keywords_take_paths_and_lists():
    options = suite_options("tracking", {"motions": Path("a"), "robot": Path("r")})
    assert (options.motions, options.robot) == (["a"], "./r")
    assert suite_options("tour", {"seeds": range(3)}).seed_numbers() == [0, 1, 2]
    for values, words in (
        ({"motion_fps": float("nan")}, "--motion-fps"),
        ({"noise": -1}, "--noise"),
        ({"seeds": None}, "--seeds does not apply"),
    ):
        with pytest.raises(InputError, match=words):
            suite_options("tracking", values)


def test_friction_only_lowers_in_every_suite():
    def frictions(suite, friction, **options):
        campaign, cases = plan(suite, ["holosoma"], friction=friction, **options)
        episodes = (Episode(campaign.setup("holosoma", case), load_policy) for case in cases)
        return [episode.world.floor.friction for episode in episodes]

    tests = {"tests": "friction/wet_straight,locomotion/circle", "repeats": 1}
    assert frictions("tour", 2, seeds=0) == [None] and frictions("tour", 0.4, seeds=0) == [0.4]
    assert frictions("scenarios", 2, **tests) == [0.3, None]
    assert frictions("scenarios", 0.4, **tests) == [0.3, 0.4]


@pytest.mark.slow
def test_an_imperfect_robot_is_the_same_for_every_policy_and_is_measured(cli, refused):
    write_suite([new_row("a/walk", "x", 2.5, commands=WALK)])
    imperfect = {"motors": "real", "noise": 0.5, "sensor_delay": 5, "randomize": 1}
    summary = evaluate("suite", "a=holosoma", "b=holosoma", out="out", jobs=1, **imperfect)
    assert summary["title"].endswith("real motors, noise 0.5, 5 ms sensor delay, randomize 1")
    assert summary["motors"] == load_robot(find_robot("g1")).motors.description
    first, second = Results(Path("out"))
    assert first.final_hash == second.final_hash
    assert all(rows_of("out")[0][key] for key in MEASURES)
    assert summary["policies"][0]["measures"] == first.measures
    cli("replay", "out", "--policy=a", "--verify")
    assert "motors real and ideal" in refused("bench", "suite", "holosoma", "--out=out")


@pytest.mark.slow
def test_a_fall_is_put_down_to_its_true_cause(cli):
    write_suite([new_row("a/nudged", "x", 4, commands=WALK, events=[push(10)])])
    printed = cli("bench", "suite", "holosoma", "--delay=200", "--videos=none", "--out=out").out
    (row,) = rows_of("out")
    assert (row["outcome"], row["felled_by"], row["cause"]) == ("fell", "", "210 ms of delay")
    assert "210 ms or more" in printed and "210 ms or more" in Path("out/report.html").read_text(
        "utf-8"
    )


def test_progress_is_measured_along_the_command():
    asked = np.tile([0.5, 0, 0.4], (10, 1))

    def shortfall(velocity, sent=asked):
        return progress_shortfall(progress_shares(np.tile(velocity, (10, 1)), asked, sent))

    assert shortfall([0.3, 0.2, 0.2]) == ""
    assert (
        shortfall([0, 0.5, 0.4])
        == shortfall([-0.5, 0, 0.4])
        == "walked only 0% of what was commanded"
    )
    assert shortfall([0.5, 0, 0.04]) == "turned only 10% of what was commanded"
    assert shortfall([0.1, 0, 0.08], asked / 5) == ""  # Its own range is narrow.
    assert shortfall([0, 0, 0], 0 * asked)  # An empty range does not excuse standing.


@pytest.mark.slow
def test_standing_still_passes_only_menlos_own_metric():
    Path("stands.yaml").write_text("extends: holosoma\nname: stands\ndead_band: 5\n")
    walk = {"tests": "locomotion/backward_walk", "repeats": 1, "jobs": 1}
    (policy,) = evaluate("scenarios", "stands.yaml", out="out", **walk)["policies"]
    tasks = {task["taskId"]: task["value"] for task in policy["tasks"]}
    assert (policy["score"], tasks["pass_rate_v2"], tasks["survival_rate_v2"]) == (0, 0, 1)
    assert policy["outcomes"] == {"failed": 1} and "walked only" in rows_of("out")[0]["detail"]


def test_a_folder_of_version_1_of_the_scenarios_opens_and_takes_no_runs(cli, refused):
    folder = Path(shutil.copytree(ROOT / "tests/formats/scenario-results-1", "old"))
    manifest = json.loads((folder / "campaign.json").read_bytes())
    suite = plan("scenarios", ["holosoma"])[0].suite.model_dump(exclude={"scale"})
    suite["raw_benchmark"] |= {"version": 1, "tasks": suite["raw_benchmark"]["tasks"][:-1]}
    (folder / "campaign.json").write_text(json.dumps(manifest | {"suite": suite}))
    (folder / "runs.jsonl").unlink()
    assert Results(folder).campaign.suite.benchmark.version == 1
    assert "versions 1 and 2" in refused("bench", "scenarios", "holosoma", "--out=old")


def test_the_suites_fit_a_quadruped(mirror):
    Path("slow.yaml").write_text(
        "extends: go1_playground\nname: slow\ncommands: {vx: [-0.2, 0.16]}\n"
    )
    scale = scale_for(load_robot(find_robot("go1")))
    dog, cases = plan("scenarios", ["go1_playground", "slow.yaml"])
    humanoid, same_cases = plan("scenarios", ["holosoma"])
    assert cases == same_cases and not dog.warnings and not humanoid.notes
    assert scale.describe() in dog.notes[0] and "slow" in dog.notes[1]

    case = next(case for case in cases if case.test == "terrain/slope_push")
    ours, theirs = dog.setup("go1_playground", case), humanoid.setup("holosoma", case)
    assert ours.task.pushes[0].body == "FL_hip"
    assert [
        ours.task.pushes[0].force_n / theirs.task.pushes[0].force_n,
        ours.floor.course.height_m / theirs.floor.course.height_m,
        ours.task.end_zone.x / theirs.task.end_zone.x,
        ours.task.commands[1][1] / theirs.task.commands[1][1],
        dog.setup("slow", case).task.duration_s / ours.task.duration_s,
    ] == pytest.approx([scale.force, scale.length, scale.length, scale.speed, 2], abs=0.01)

    tour, (case,) = plan("tour", ["go1_playground"], seeds=0)
    assert tour.setup("go1_playground", case).task.scale == scale and tour.notes
    unscaled = tour.model_copy(update={"suite": type(tour.suite)()})
    assert "scaled differently" in tour.difference_from(unscaled)


def test_an_impossible_frame_rate_is_refused_under_its_flag(refused):
    assert "--motion-fps: " in refused("bench", "tracking", "wbc", "--motion-fps=nan")


def test_motiondecodes_flags_belong_to_tracking_alone(cli, refused, mirror):
    flags = ("--policy", "mine=twist2", "--output-dir", "there", "--max-workers", 1, "--dry-run")
    assert "of mine in there" in cli("bench", "tracking", *flags).out
    assert "--max-workers" in cli("bench", "tracking", "--help").out
    assert "--policy does not apply to tour" in refused("bench", "tour", "--policy", "holosoma")


@pytest.mark.parametrize("flag", ["--delay", "--sensor-delay"])
def test_a_delay_that_rounds_to_nothing_is_refused(refused, flag):
    for command in ("bench tour", "pick", "preflight", "view"):
        assert f"{flag} is in ms" in refused(*command.split(), "holosoma", flag, 0.02)


def test_a_built_in_suites_name_means_it_whatever_folders_lie_here(cli):
    write_suite([new_row("a/one", "x", 0.2)])
    Path("suite").rename("quick")
    asked = cli("bench", "quick", "holosoma", "--dry-run")
    assert "100 runs" in asked.out and "write ./quick" in asked.err
    assert "100 runs" not in cli("bench", "./quick", "holosoma", "--dry-run").out
    notes = []
    assert Request.of(Path("quick"), ["holosoma"], None, {}, print).cases[0].test == "a/one"
    assert PickRequest.of(["holosoma"], None, None, {}, notes.append).campaign.suite.kind == "quick"
    assert not notes
