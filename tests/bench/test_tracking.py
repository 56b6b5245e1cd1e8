"""Trackers, the protocol's metrics, and the tracking suite from end to end."""

import hashlib
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import recorder_for, rows_of, run
from golden import FOLDER

from surefoot.bench.suites.tracking import clips, score_cache, suite
from surefoot.bench.suites.tracking.metrics import BODIES, METRICS, ROOT_CONVENTION, metrics_of
from surefoot.bench.suites.tracking.totals import counted, totals
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.recordings.recorder import branch
from surefoot.sim import rotations
from surefoot.sim.control import Goal, ReferenceFrame, State
from surefoot.sim.motion import Reference
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.tasks.tracking import TrackingPlan

GOLDEN = dict(np.load(FOLDER / "tracking_metrics.npz"))
RETURN = "normalized_tracking_return"


def golden(prefix=""):
    return {k.removeprefix(prefix): v for k, v in GOLDEN.items() if k.startswith(prefix)}


def sample(name):
    return next(clip for clip in clips.sample_clips() if clip.name == name)


@pytest.mark.parametrize("prefix", ["", "fail_"])
def test_metrics_match_the_golden_ones_wherever_the_robot_stands(prefix):
    arrays = golden(prefix)
    turn, moved = rotations.about_z(1.1), dict(arrays)
    for part in ("root", "body"):
        position, quat = f"robot_{part}_pos_w", f"robot_{part}_quat_w"
        moved[position] = rotations.rotated(turn, arrays[position].astype(float)) + (3, -2, 0)
        moved[quat] = rotations.product(turn, arrays[quat].astype(float))
    for scores in (metrics_of(arrays), metrics_of(moved)):
        for name in {*METRICS, "termination_idx", "termination_reason"} - {"mpjpe"}:
            assert scores[name] == pytest.approx(arrays[f"expected_{name}"].item(), abs=1e-5)


def test_the_worked_example():
    t, sink = np.arange(1, 6), np.array([0, 0.1, 0.1, 0.4, 0.4])
    arrays = {"body_names": np.array(BODIES), "motion_t": t, "motion_length": np.array(6)}
    for who, x, z in (("motion", 0.1 * t, 0.8 + 0 * t), ("robot", 0.08 * t, 0.8 - sink)):
        arrays[f"{who}_root_pos_w"] = np.c_[x, 0 * t, z]
        arrays[f"{who}_root_quat_w"] = np.tile([1.0, 0, 0, 0], (5, 1))
        for what in ("pos", "quat"):
            arrays[f"{who}_body_{what}_w"] = arrays[f"{who}_root_{what}_w"][:, None].repeat(20, 1)
    wrists = ["wrist_yaw" in name for name in BODIES]
    arrays["robot_body_quat_w"][:, wrists] = math.cos(0.2), math.sin(0.2), 0, 0
    scores = metrics_of(arrays)
    assert (scores["termination_motion_t"], scores["termination_reason"]) == (4, "anchor_pos_z")
    assert [scores[name] for name in METRICS] == pytest.approx(
        [0.8, 0.066667, 0.057143, 0.066667, 0.4, 0.066667, 1.078062, 1.492419, 0.404475, 0.06, 0.4],
        abs=1e-6,
    )


def test_a_reference_scored_against_itself_is_perfect():
    arrays = golden()
    arrays |= {
        k.replace("motion_", "robot_"): v
        for k, v in arrays.items()
        if k.endswith("_w") and k.startswith("motion_")
    }
    scores = metrics_of(arrays)
    assert (scores["progress"], scores[RETURN]) == pytest.approx((1, 2))
    assert max(scores[name] for name in METRICS if "error" in name) < 1e-6


def test_the_primary_score_weighs_splits_and_keeps_the_rest_apart():
    def rows(*returns, convention=ROOT_CONVENTION):
        root = {"root_final_error_norm": returns[0], "root_error_convention": convention}
        return [counted({RETURN: value, **root}) for value in returns]

    mixed = rows(2, 2) + rows(0.5, convention="another")
    found = totals({"locomotion": mixed, "manipulation": rows(1), "dance": rows(0)})
    assert found["primary"][RETURN] == pytest.approx((1.5 + 1) / 2)
    assert found["primary"]["root_final_error_norm"] == 2


@pytest.mark.parametrize(
    "name, probe", [("wbc", "wbc"), ("twist2", "twist2"), ("dance_102", "unitree")]
)
def test_a_tracker_matches_its_golden_probe(mirror, name, probe):
    robot, source = load_robot(find_robot("g1_motiondecode")), from_catalogue(name)
    clip = clips.own_clip(source) if source.file.own_motion else sample("jumpjack")
    policy, reference = LoadedPolicy(source, robot), Reference(clip.motion(robot), robot)
    trace = golden(f"probe_{probe}_")
    for frame, (q, v) in enumerate(
        zip(*(trace[k].astype(float) for k in ("qpos", "qvel")), strict=True)
    ):
        state = State(q[7:], v[6:], q[3:7], v[3:6], v[:3], q[:3])
        action = policy.act(
            state, Goal(robot.stance, reference_frame=ReferenceFrame(reference, frame + 1))
        )
        assert action.targets == pytest.approx(trace["target"][frame], abs=1e-3)


def test_resampling_gives_the_golden_reference(mirror, g1):
    reference, arrays = Reference(sample("jumpjack").motion(g1), g1), golden()
    rows = reference.qpos[arrays["motion_t"]]
    assert reference.length == 199
    assert rows[:, :3] == pytest.approx(arrays["motion_root_pos_w"], abs=1e-5)
    assert abs(rows[:, 3:7]) == pytest.approx(abs(arrays["motion_root_quat_w"]), abs=1e-5)


@pytest.mark.parametrize("name", ["wbc", "twist2", "holosoma_dance", "gangnam_style"])
@pytest.mark.slow
def test_a_tracker_passes_the_check_and_rewinds_exactly(mirror, g1, cli, name):
    findings = json.loads(cli("policies", "check", name, "--json").out)
    assert findings["ok"] and findings["trials"][-1]["joint_error_rad"] < 0.1
    source = from_catalogue(name)
    clip = clips.own_clip(source) if source.file.own_motion else sample("wave")
    recorder = recorder_for(name, task=TrackingPlan(motion=clip.motion(g1), start_frame=20))
    recorder.run(0.5)
    recorder.take_snapshot()
    whole = recorder.run(1)
    assert branch(whole, 0.7, load_policy).run(1).ticks.tobytes() == whole.ticks.tobytes()


@pytest.mark.slow
def test_the_check_finds_a_trackers_wiring_mistake(mirror, cli):
    Path("wrong.yaml").write_text("extends: twist2\nname: wrong\naction: {scale: 2.0}\n")
    findings = json.loads(
        cli("policies", "check", "wrong.yaml", "--suspect=action", "--json", expect=1).out
    )
    assert any("scale" in fix["change"] for fix in findings["fixes"])


@pytest.mark.slow
def test_the_samples_from_end_to_end(mirror, cli, refused):
    bench = ("bench", "tracking", "wbc", "other=twist2", "--published", "--tests=jumpjack,wave")
    bench += ("--max-workers=2", "--output-dir=out", "--videos=none")
    printed = cli(*bench).out
    assert "not MotionDecode's" in printed and "publishes" not in printed
    rows = {(row["policy"], row["test"]): row for row in rows_of("out")}
    assert {row["outcome"] for row in rows.values()} == {"complete"}
    ours = float(rows["wbc", "dance/jumpjack"][RETURN])
    assert ours == pytest.approx(GOLDEN[f"expected_{RETURN}"], abs=0.03)
    upstream = json.loads(Path("out/dance/summary.json").read_bytes())
    assert upstream["per_policy"]["wbc"][f"{RETURN}_mean"] == ours
    assert not Path("out/motiondecode_summary.json").exists()

    table = Path("out/runs.csv").read_bytes()
    trajectory = Path("out", rows_of("out/dance")[0]["trajectory_path"])
    trajectory.write_bytes(trajectory.read_bytes()[:1000])
    assert "damaged" in cli("report", "out").err
    assert "1 run to make" in cli(*bench, "--skip-existing").err
    assert Path("out/runs.csv").read_bytes() == table
    changed = refused(
        "bench", "tracking", "other=wbc", "--published", "--out=out", "--skip-existing"
    )
    assert "other changed" in changed


@pytest.mark.slow
def test_a_report_reads_only_the_trajectories_whose_scores_may_be_stale(mirror, cli, monkeypatch):
    cli("bench", "tracking", "wbc", "--tests=jumpjack,wave", "--out=out")
    table, read = Path("out/runs.csv").read_bytes(), []
    real = suite.read_trajectory
    monkeypatch.setattr(suite, "read_trajectory", lambda path: read.append(path) or real(path))

    def reads():
        read.clear()
        cli("report", "out")
        assert Path("out/runs.csv").read_bytes() == table
        return len(read)

    assert reads() == 0
    next(Path("out").rglob("*wave.npz")).touch()
    assert (reads(), reads()) == (1, 0)
    journal = Path("out/runs.jsonl")
    journal.write_text(journal.read_text().replace('"progress":1.0', '"progress":0.5', 1))
    assert (reads(), reads()) == (1, 0)
    monkeypatch.setattr(score_cache, "_RULES", "corrected")
    assert (reads(), reads()) == (2, 0)
    Path("out/.scored").unlink()
    assert reads() == 2


@pytest.mark.slow
def test_a_failure_is_scored_filmed_and_verified(mirror, cli, refused):
    shutil.copy(next(mirror.rglob("*walk_010.pkl")), "bad.pkl")
    bench = ("bench", "tracking", "twist2", "--motions", "mine=bad.pkl", "--out=out")
    cli(*bench)
    (row,) = rows_of("out")
    assert row["outcome"] == "fell" and float(row["progress"]) == pytest.approx(0.07, abs=0.02)
    assert row["detail"].endswith(f"at frame {row['termination_motion_t']}")
    assert len(list(Path("out/videos").glob("*.mp4"))) == 1
    shutil.copy(next(mirror.rglob("*walk_008.pkl")), "bad.pkl")
    assert "the clip mine/bad changed" in refused(*bench, "--skip-existing")
    cli("replay", "out", "--verify")


def test_trajectories_of_upstreams_evaluator_are_scored(cli):
    for split, prefix in (("locomotion", ""), ("manipulation", "fail_")):
        (folder := Path("theirs", split, "trajectories", "mine", "seed_0")).mkdir(parents=True)
        np.savez_compressed(folder / "00_clip.npz", **golden(prefix))
    (policy,) = json.loads(cli("report", "theirs", "--json").out)["policies"]
    assert policy["primary"][RETURN] == pytest.approx((1.604754 + 0.052996) / 2, abs=1e-5)
    assert policy["primary"]["root_final_error_norm"] == pytest.approx(0.120097, abs=1e-5)


def dataset(folder, robot, count):
    """Short clips of standing still, in the protocol's layout."""
    (folder / "motions").mkdir(parents=True)
    pose = np.r_[0, 0, robot.file.start_height_m, 1, 0, 0, 0, robot.stance]
    names = [f"motions/clip{count - i}.npz" for i in range(count)]
    for name in names:
        np.savez(folder / name, qpos=np.tile(pose, (13, 1)).astype(np.float32))
    (folder / "manifest.json").write_text(json.dumps({"format_version": 2, "timestep": 1 / 120}))
    (folder / "motion-list.txt").write_text("\n".join(names))
    sums = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}
    (folder / "checksums.json").write_text(json.dumps(sums))
    return folder


@pytest.mark.slow
def test_motiondecode_downloads_at_its_pinned_revision(mirror, hub, g1):
    pin, folder = clips.MOTION_DECODE["dance"], dataset(Path("made"), g1, 40)
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}
    hub.repos["dataset", pin.repo_id] = {pin.revision: files}
    hub.commit("dataset", pin.repo_id, {"motion-list.txt": b"a later list"})
    bench = ("bench", "tracking", "wbc", "--splits", "dance", "--published", "--out=out")
    assert (
        "would make 40 runs" in run(*bench, "--download", "--dry-run") and not Path("out").exists()
    )
    assert "leaderboard publishes" in run(*bench, "--datasets-root=datasets/motiondecode")
    summary = json.loads(Path("out/motiondecode_summary.json").read_bytes())
    assert summary["datasets"]["dance"]["revision"] == pin.revision
    assert Path("out/dance/trajectories/wbc/seed_0/00_clip40.npz").is_file()
    Path("datasets/motiondecode/dance/motions/clip7.npz").write_bytes(b"changed")
    assert "clip7.npz" in run(*bench, "--datasets-root=datasets/motiondecode", expect=2)


def with_nan(folder):
    (folder / "checksums.json").unlink()
    qpos = np.load(folder / "motions/clip1.npz")["qpos"]
    qpos[5, 9] = np.nan
    np.savez(folder / "motions/clip1.npz", qpos=qpos)


def with_few_joints(folder):
    (folder / "checksums.json").unlink()
    np.savez(
        folder / "motions/clip1.npz", qpos=np.load(folder / "motions/clip1.npz")["qpos"][:, :25]
    )


@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda f: (f / "motions/clip1.npz").write_bytes(b"x"), "checksum of motions/clip1.npz"),
        (
            lambda f: (f / "motions/clip1.npz").unlink(),
            "motion-list.txt:2: motions/clip1.npz is missing",
        ),
        (lambda f: (f / "motion-list.txt").write_text("../x.npz"), "../x.npz leaves the folder"),
        (with_nan, "clip1.npz: frame 5 holds NaN"),
        (with_few_joints, "clip1.npz"),
    ],
)
def test_a_bad_dataset_is_refused_by_name_before_any_run(mirror, g1, refused, spoil, words):
    spoil(dataset(Path("set"), g1, 2))
    assert words in refused("bench", "tracking", "wbc", "--motions=set", "--out=out")
    assert not Path("out").exists()


@pytest.mark.slow
def test_a_one_motion_tracker_never_meets_another_clip(mirror, cli, refused):
    bench = ("bench", "tracking", "wbc", "twist2", "dance_102", "--videos=none", "--out=out")
    assert "dance_102 knows only its own clip" in refused(*bench, "--tests=wave")
    cli(*bench, "--tests=wave,own")
    found = json.loads(cli("compare", "out", "--json").out)
    assert found["unranked"] == ["dance_102"] and len(found["ranking"]) == 2
