import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import recorder_for
from exports import asimov_folder
from suite_samples import NOISY, WALK, push, write_suite

from surefoot.bench.campaign.results import Results
from surefoot.bench.suites.scenarios import built_in
from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.bench.suites.scenarios.from_driving import add_to_suite, row_from
from surefoot.bench.suites.scenarios.scoring import Tally, aggregate, metrics_of
from surefoot.bench.suites.scenarios.sources import open_suite
from surefoot.sim.events import AddPush, Drive, SetFloor, StandUp
from surefoot.sim.pushes import Push
from surefoot.sim.random_numbers import Mulberry32, fnv1a
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.tasks.script import PHYSICS, ScriptPlan
from surefoot.sim.terrain import FLOORS, Rough, Stairs


@pytest.mark.parametrize(
    "test, repeat, seed, first, lag, lag_without_noise",
    [
        ("locomotion/forward_short", 0, 3126100387, 0.6796178909, 2, 4),
        ("locomotion/forward_short", 1, 3109322768, 0.5653670037, 3, 3),
        ("push_standing/chest_front_short", 0, 3172856573, 0.5384969369, 4, 3),
    ],
)
def test_seeds_and_lags_equal_upstreams(test, repeat, seed, first, lag, lag_without_noise):
    generator = Mulberry32(fnv1a(0, test, repeat))
    draws = [generator.uniform() for _ in range(24)]
    assert (fnv1a(0, test, repeat), int(6 * draws[23])) == (seed, lag) and draws[
        0
    ] == pytest.approx(first)
    episode = recorder_for(
        task=ScriptPlan(duration_s=1, seed=seed, delay="env_range"), physics=PHYSICS
    ).episode
    assert episode.world.delay_steps == lag_without_noise


PUBLISHED = {
    "locomotion": ([5] * 13, 1, [0.9149, 1]),
    "push_standing": ([5] * 10 + [0] * 10, 0.5, [0.4314, 0.5686]),
    "push_walking": ([5] * 8 + [4, 1] + [0] * 6, 0.5625, [0.4827, 0.6423]),
    "push_sustained": ([5, 5, 3, 0], 0.65, [0.4785, 0.8215]),
    "friction": ([5, 5, 5, 2], 0.85, [0.6785, 1]),
    "distance": ([2], 1, [0.3999, 1]),
    "terrain": ([1] + [0] * 6, 0.0286, [0, 0.1499]),
}


def test_the_eight_published_intervals():
    everything = {}
    for category, (passes, value, interval) in PUBLISHED.items():
        repeats = 2 if category == "distance" else 5
        tests = {
            f"{category}/{i}": Tally.of([1] * k + [0] * (repeats - k)) for i, k in enumerate(passes)
        }
        assert (aggregate(tests)["value"], aggregate(tests)["ci95"]) == (value, interval)
        everything |= tests
    total = aggregate(everything)
    assert (total["value"], total["ci95"], total["tests"], total["cells"]) == (
        0.6559,
        [0.5598, 0.7519],
        65,
        322,
    )
    assert aggregate({"a/b": Tally.of([1, 1, 0.5, 0.25, 1])})["ci95"] == [0.4042, 1]
    assert aggregate({})["value"] is None


@pytest.mark.parametrize("family", ["g1", "t1", "asimov-1", "go1"])
def test_the_built_in_suite_has_65_valid_tests(family, cli, request):
    if family == "asimov-1":
        request.getfixturevalue("mirror")
    suite = built_in.for_robot(load_robot(find_robot(family)))
    assert Counter(row.config for row in suite.rows.values()) == {
        name: len(entry[0]) for name, entry in PUBLISHED.items()
    }
    cli("suites", "pull", "scenarios", "copy", "--robot", family)
    found = json.loads(cli("suites", "validate", "copy", "--json").out)
    assert (found["runs"], found["warnings"]) == (322, [])


@pytest.mark.slow
def test_the_built_in_suite_runs_on_the_t1(cli):
    summary = json.loads(
        cli(
            "bench",
            "scenarios",
            "holosoma_t1",
            "--tests=push_sustained",
            "--repeats=1",
            "--videos=none",
            "--json",
        ).out
    )
    assert (
        summary["robot"] == "t1"
        and not summary["warnings"]
        and 0 < summary["policies"][0]["score"] < 1
    )


@pytest.mark.slow
def test_asimov_walks_where_an_independent_implementation_took_it(mirror, cli):
    cli(
        "bench",
        "scenarios",
        asimov_folder(mirror, Path("asimov")),
        "--tests=locomotion/forward_walk",
        "--jobs=1",
        "--out=out",
    )
    cells = json.loads(Path("out/result.json").read_bytes())["cells"]
    assert [cell["actionDelayLag"] for cell in cells] == [2, 1, 2, 3, 1]
    assert [cell["metrics"]["topDown"]["actual"][-1][0] for cell in cells] == pytest.approx(
        [5.49, 5.56, 5.49, 5.43, 5.56], abs=0.02
    )
    cli(
        "video",
        "out",
        "--test=locomotion/forward_walk",
        "--repeat=1",
        "--to=0.1",
        "-o",
        "asimov.mp4",
    )


def test_commands_follow_the_protocols_float_clock_and_are_clamped():
    commands = [(0.3, 0.1, 0, 0), (2, 5, 0, 0), (5.5, 0.2, -3, 0), (8, 0.3, 0, 0)]
    plan = ScriptPlan(duration_s=8.1, commands=commands, limits={"vy": (-0.1, 0.1)})
    sent = recorder_for(task=plan, physics=PHYSICS).run().ticks["command"][1:]
    assert (np.flatnonzero(np.diff(sent[:, 0])) + 1).tolist() == [15, 100, 276, 401]
    assert (len(sent), sent[100, 0], sent[276, 1]) == (405, 1, pytest.approx(-0.1))


def test_a_robot_that_gets_up_again_passes_only_version_2():
    knock = Push(start_s=1, duration_s=0.15, body="torso_link", force_n=900, direction=(1, 0, 0))
    recorder = recorder_for(task=ScriptPlan(duration_s=4, pushes=[knock]), physics=PHYSICS)
    assert recorder.follow([(600, StandUp())]).run().ending.outcome == "complete"
    metrics = metrics_of(recorder.episode.task)
    assert (metrics["survival_rate_2"], metrics["survival_time_2"], metrics["survival_rate_1"]) == (
        1,
        1,
        0,
    )
    assert metrics["survival_time_1"] == pytest.approx(
        (recorder.recording.falls()[0].time_s - 0.02) / 4
    )


@pytest.mark.slow
def test_outcomes_start_states_and_diagnostics(cli):
    lying = json.dumps(
        {
            "pos": [0, 0, 0.16],
            "rot": [0.7071068, 0, -0.7071068, 0],
            "joint_pos": {".*_knee_joint": 0},
        }
    )
    turn = [{"t": 0, "vx": 0.4, "vy": 0, "wz": 0.8}]
    rows = [
        new_row("a/arrives", "x", 4, commands=WALK, goal={"x": 1.5, "y": 0, "radius_m": 0.6}),
        new_row("a/misses", "x", 2, goal={"x": 3, "y": 0, "radius_m": 1}),
        new_row("a/lies", "x", 1, start=lying, drop_settle_s=0.5),
        new_row("a/turns", "x", 8, commands=turn, metrics_opt_in=["gait_symmetry"]),
        new_row("b/pushed", "x", 4, commands=WALK, events=[push(t=1.5, targetBody="tail")]),
    ]
    outcome = cli("bench", write_suite(rows), "holosoma", "--jobs=1", "--videos=none", "--out=out")
    assert "b/pushed: g1 has no body 'tail'" in outcome.err and "no body" in Path(
        "out/report.html"
    ).read_text(encoding="utf-8")
    runs = {run.case.test: run for run in Results(Path("out"))}
    assert [runs[row["id"]].outcome for row in rows] == [
        "complete",
        "failed",
        "fell",
        "complete",
        "complete",
    ]
    assert runs["a/lies"].detail == "never stood up" and runs["a/misses"].scores[
        "miss_m"
    ] == pytest.approx(2, abs=0.1)

    result = json.loads(Path("out/result.json").read_bytes())
    assert result["tasks"]["m0"][0]["value"] == 0.75  # (2/4 + 1/1) / 2
    cells = {cell["testId"]: cell for cell in result["cells"]}
    tracking = cells["a/turns"]["metrics"]["commandTracking"]
    assert tracking["headingFrame"]["vx"] < 0.2 < 0.4 < tracking["overall"]["vx"]
    assert len(cells["a/turns"]["metrics"]["gaitSymmetry"]["pairs"]) == 13
    (event,) = cells["b/pushed"]["metrics"]["perturbations"]["events"]
    assert (
        event["recovered"]
        and event["alignClass"] == "along"
        and 0 < event["score"] < 1
        and event["transmissibility"] > 0.3
    )
    assert (
        cells["b/pushed"]["warning"]
        and cells["a/arrives"]["frames"] == cells["a/arrives"]["expectedFrames"] == 200
    )


def test_later_selectors_win_and_randomize_merges():
    rows = [new_row(test, "x", 1) for test in ("a/one", "a/two", "b/three")]
    selectors = [
        {"config": "a", "repeats": 3},
        {"id": "a/two", "seed": 4, "randomize": {"action_delay": "midpoint"}},
    ]
    suite = open_suite(str(write_suite(rows, defaults=NOISY, tests=selectors)))
    two = suite.settings["a/two"]
    assert (two.repeats, two.randomize.action_delay, two.randomize.initial_joint_noise_rad) == (
        3,
        "midpoint",
        0.02,
    )
    assert [case.seed for case in suite.cases(["a/two"])] == [
        fnv1a(4, "a/two", repeat) for repeat in range(3)
    ]
    assert len(suite.cases()) == 6 and "no selector picks b/three" in suite.warnings[0]


def test_every_problem_is_reported_at_once_with_its_line(cli):
    rows = [
        new_row("a/fine", "x", 4),
        new_row("a/fine", "x", 4),
        new_row("a/../../escape", "x", 4),
        new_row("a/late", "x", 3, events=[push(t=2)]),
        new_row("a/partial", "x", 4, terrain={"type": "stairs"}),
        new_row("a/huge", "x", 4, terrain=Rough().model_dump() | {"tile_m": 0.05}),
        new_row("a/on_start", "x", 4, terrain=Stairs(start_m=0.2).model_dump()),
        new_row("a/endless", "x", 1e9),
    ]
    path = write_suite(rows, defaults={"repeat": 2}) / "data/a/test.jsonl"
    path.write_text(path.read_text() + "{oops\n" + "[" * 100_000)
    lines = cli("bench", "suite", "holosoma", expect=2).err.splitlines()[1:]
    expected = [
        "defaults.repeat: unknown key",
        "already used",
        "id: string should match",
        "2 s or more",
        "start_m is required",
        "2500",
        "overlaps the start",
        "3600",
        "not valid JSON",
        "nested too deeply",
    ]
    assert [words in line for words, line in zip(expected, lines, strict=True)] == [True] * 10
    assert [line.split(":")[1] for line in lines[1:]] == [str(number) for number in range(2, 11)]
    line = Path("suite/benchmark.yaml").read_text().splitlines()[int(lines[0].split(":")[1]) - 1]
    assert "repeat" in line and not Path("runs").exists()


def test_a_suite_saved_on_windows_is_the_same_suite():
    folder = write_suite([new_row("a/one", "é", 1), new_row("a/two", "x", 1)])
    clean = open_suite("suite")
    for path in (folder / "benchmark.yaml", folder / "data/a/test.jsonl"):
        path.write_text(
            "\n" + path.read_text("utf-8").replace("\n", "\n  \n"), "utf-8-sig", newline="\r\n"
        )
    assert open_suite("suite").has_the_tests_of(clean)


def test_a_suite_for_another_robot_needs_force_and_maps_its_bodies(cli, refused, g1):
    write_suite(
        [new_row("a/one", "x", 4, events=[push(targetBody="waist_yaw_link")])],
        requires={"robot": "asimov-1"},
    )
    assert "--force" in refused("bench", "suite", "holosoma")
    assert "forced" in cli("bench", "suite", "holosoma", "--force", "--dry-run").err
    assert [
        open_suite("suite").body_for(name, g1) for name in ("waist_yaw_link", "pelvis_link")
    ] == ["torso_link", "pelvis"]


@pytest.mark.slow
def test_a_run_past_its_time_budget_is_an_error(cli):
    write_suite([new_row("a/long", "x", 3600)], defaults={"timeout_s": 0.01})
    assert "longer than 0.01 s" in cli("bench", "suite", "holosoma", "--videos=none").err


@pytest.mark.slow
def test_what_was_driven_becomes_a_test_that_does_the_same(cli):
    nudge = Push(
        start_s=3.5,
        duration_s=0.1,
        body="torso_link",
        force_n=60,
        direction=(0, 1, 0),
        point_m=(0, 0, 0.3),
    )
    events = [
        (0, Drive(velocity=(0, 0, 1))),
        (750, Drive(velocity=(0, 0, 0))),
        (1500, SetFloor(floor=FLOORS["wet"])),
        (1600, Drive(velocity=(0.5, 0, 0))),
        (1750, AddPush(push=nudge)),
    ]
    driven = recorder_for().follow(events).run(7)
    row = row_from(driven, "Wet & pushed!")
    assert [add_to_suite(Path("mine"), row, "g1") for _ in range(2)] == [
        "driven/wet_pushed",
        "driven/wet_pushed_2",
    ]
    heading = driven.heading_at(3.02)
    assert (
        row["foot_friction"] == 0.3
        and row["events"][0]["t"] == 1
        and row["events"][0]["torqueMag"] > 1
    )
    assert row["events"][0]["dir"] == pytest.approx(
        [math.sin(heading), math.cos(heading), 0], abs=1e-3
    )
    cli("bench", "mine", "holosoma", "--repeats=1", "--jobs=1", "--out=out")
    path = json.loads(Path("out/result.json").read_bytes())["cells"][0]["metrics"]["topDown"][
        "actual"
    ]
    assert math.hypot(*path[-1]) == pytest.approx(
        math.dist(*driven.ticks["qpos"][[150, -1], :2]), abs=0.3
    )


@pytest.mark.slow
def test_a_large_result_names_its_diagnostics_instead_of_holding_them(cli, monkeypatch):
    write_suite([new_row("a/one", "x", 1), new_row("a/two", "x", 2)])
    cli("bench", "suite", "holosoma", "--repeats=1", "--videos=none", "--out=out")
    whole = json.loads(Path("out/result.json").read_bytes())
    monkeypatch.setattr("surefoot.bench.suites.scenarios.result_json.MAX_DIAGNOSED_RUNS", 1)
    assert "diagnostics/" in cli("report", "out").err
    large = json.loads(Path("out/result.json").read_bytes())
    for cell, expected in zip(large.pop("cells"), whole.pop("cells"), strict=True):
        assert cell["metrics"] is None and expected["metrics"]
        diagnostics = json.loads(Path("out", cell.pop("diagnostics")).read_bytes())
        assert cell | diagnostics == expected
    assert large == whole
