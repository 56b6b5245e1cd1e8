"""`surefoot pick` and its suites, on real weights."""

import hashlib
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import rows_of
from distributed import LocalCluster
from exports import run_with_checkpoints
from onnx import numpy_helper
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from surefoot.bench import pick
from surefoot.bench.pick.curves import reward_curves
from surefoot.bench.pick.request import PickRequest
from surefoot.bench.pick.running import run_pick
from surefoot.cli.output import share_done
from surefoot.cli.policy_export import export
from surefoot.policies.catalogue import from_catalogue
from surefoot.sim import InputError

QUICKLY = ("--preflights=0", "--jobs=1", "--json")
ANYMAL_RUNS = "huangfq07/IsaacLab-Quadruped-Locomotion/logs/rsl_rl/anymal_c_flat"


def write_checkpoint(path, noise=0.0, name="holosoma"):
    source = from_catalogue(name)
    model, rng = onnx.load(source.folder() / source.file.network), np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if (weights := numpy_helper.to_array(tensor)).ndim == 2 and min(weights.shape) > 1:
            noisy = weights + noise * weights.std() * rng.standard_normal(weights.shape)
            tensor.CopyFrom(numpy_helper.from_array(noisy.astype(weights.dtype), tensor.name))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


@pytest.fixture
def rsl_rl_run(mirror):
    return run_with_checkpoints(mirror, {0: 0.1, 900: 1, 1000: 1.02})


def statuses(found):
    return {entry["policy"]: entry["status"] for entry in found["checkpoints"]}


@pytest.mark.slow
def test_a_run_folder_with_bad_files_is_raced_and_takes_new_checkpoints(cli):
    write_checkpoint("run/model_100.onnx", noise=1)
    write_checkpoint("run/model_200.onnx")
    shutil.copy("run/model_200.onnx", "run/model_300.onnx")
    write_checkpoint("run/model_400.onnx", name="holosoma_t1")
    Path("run/model_500.onnx").write_bytes(Path("run/model_200.onnx").read_bytes()[:5000])
    found = json.loads(cli("pick", "run", "--seeds=0-2", *QUICKLY).out)
    assert statuses(found) == {
        "run/model_200": "best",
        "run/model_300": "tie",
        "run/model_100": "failed_check",
        "run/model_400": "unusable",
        "run/model_500": "unusable",
    }
    assert (
        found["best"] == ["run/model_200", "run/model_300"] and "is identical" in found["sentence"]
    )
    assert (found["runs_made"], found["runs_possible"]) == (3, 9)
    out, first_rows = Path(found["out"]), rows_of(found["out"])

    # Training goes on, and deletes its old checkpoints.
    shutil.rmtree("run")
    write_checkpoint("run/model_500.onnx", noise=0.01)
    printed = cli("pick", "run", "--out", out, "--seeds=0-3", "--preflights=0", "--jobs=1").out
    assert "cannot be told from it in 4 seeds" in printed
    assert len(rows := rows_of(out)) == 8 and all(row in rows for row in first_rows)

    page = (out / "report.html").read_text()
    assert "by training step" in page and "cannot be told from it" in page
    assert "unfinished" not in cli("report", out).err
    assert (out / "report.html").read_text() == page
    cli("compare", out)
    cli("replay", out, "--seed=3", "--verify")

    bench = ("bench", "quick", "run", "--seeds=0", "--videos=none", "--jobs=1", "--out", out)
    assert "no longer holds" in cli(*bench).err
    assert "Take " not in (out / "report.html").read_text() and not (out / "pick.json").exists()


@pytest.mark.slow
def test_two_runs_race_on_as_their_files_arrive_and_are_overwritten():
    def sha256(path):
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()

    def overwrite_once_it_races(message):
        if ": racing" in message:
            for name in hashes:
                write_checkpoint(name, noise=0.03)

    write_checkpoint("a/model_best.onnx", noise=0.01)
    write_checkpoint("b/model_2.onnx")
    hashes = {name: sha256(name) for name in ("a/model_best.onnx", "b/model_2.onnx")}
    options = {"seeds": "0-1", "preflights": 0, "jobs": 1}
    request = PickRequest.of(["a", "b"], None, None, options, print)
    first = run_pick(request, overwrite_once_it_races, share_done)
    weights = first.checkpoints[0].weights
    assert weights.sha256 == hashes[weights.path] == sha256(request.folder / weights.copy_path)
    assert f"{weights.path} has changed" in first.sentence
    assert "<h1>a and b: quick on g1</h1>" in (request.folder / "report.html").read_text()
    *_, folder, flag, _, target = shlex.split(first.export_command(request.folder))
    export(folder, policy=flag.removeprefix("--policy="), output=Path(target))
    raced, exported = map(onnx.load, (request.folder / weights.copy_path, f"{target}/policy.onnx"))
    assert exported.graph == raced.graph

    # One run saves a step that only the other had, and has a new best.
    write_checkpoint("b/model_2.onnx")
    write_checkpoint("a/model_2.onnx", noise=0.02)
    found, rows = pick("a", "b", **options), rows_of(request.folder)
    new_best = f"a/model_best@{sha256('a/model_best.onnx')[:6]}"
    assert found["out"] == str(request.folder) and len(rows) == 8
    assert set(found["verdicts"]) == {"a/model_2", new_best, "b/model_2"}

    stored = (request.folder / "runs.jsonl").read_bytes()
    found = pick("a", "b", prefer="pushes", tensorboard="events", **options)
    assert (request.folder / "runs.jsonl").read_bytes() == stored
    rows = [row for row in rows_of(request.folder) if row["policy"] == "b/model_2"]
    parts = [[float(row[part]) for part in ("following", "pushes", "gentleness")] for row in rows]
    scores = np.exp(np.log(parts) @ (0.2, 0.6, 0.2))
    assert [float(row["score"]) for row in rows] == pytest.approx(scores, abs=1e-4)
    (event,) = EventAccumulator("events/b").Reload().Scalars("surefoot/score")
    assert (event.step, event.value) == (2, pytest.approx(scores.mean(), abs=1e-4))
    assert sorted(path.name for path in Path("a").iterdir()) == ["model_2.onnx", "model_best.onnx"]


@pytest.mark.slow
def test_the_reward_of_a_real_run_is_read_from_its_events(samples):
    words = [samples / ANYMAL_RUNS / "default-ppo/model_100.pt"]
    (curve,) = reward_curves(PickRequest.of(words, None, None, {}, print).checkpoints)
    assert (curve.run, curve.tag) == ("default-ppo", "Train/mean_reward")
    assert [curve.reward_at(100), curve.reward_at(299)] == pytest.approx([11.8, 21.4], abs=0.3)


@pytest.mark.slow
def test_training_checkpoints_race_alike_here_and_on_a_cluster(rsl_rl_run):
    options = {"seeds": "0-2", "preflights": 0, "jobs": 1}
    here = pick(rsl_rl_run, out="here", **options)
    assert "run/model_900" in here["best"] and statuses(here)["run/model_0"] == "failed_check"
    copies = {e["policy"]: e["same_as"] for e in here["checkpoints"] if e["same_as"]}
    assert copies == {"run/policy": "run/model_900"} and here["runs_made"] == 6
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster:
        far = pick(rsl_rl_run, out="far", scheduler=cluster.scheduler_address, **options)
    assert far["checkpoints"] == here["checkpoints"] and rows_of("far") == rows_of("here")


@pytest.mark.slow
def test_none_that_walks_gets_a_sentence(cli):
    write_checkpoint("run/model_1.onnx", noise=1)
    found = json.loads(cli("pick", "run", *QUICKLY, expect=1).out)
    assert found["best"] == [] and "no checkpoint passes" in found["sentence"]
    assert not Path("runs").exists()


@pytest.mark.slow
def test_a_lone_tracker_is_scored_on_its_own_motion():
    found = pick("holosoma_dance", out="out", seeds="0-1", noise=0.25, jobs=1, preflights=0)
    assert found["title"].startswith("quick_tracking") and "noise 0.25" in found["title"]
    assert found["best"] == ["holosoma_dance"] and "the only checkpoint" in found["sentence"]
    first, second = (float(row["score"]) for row in rows_of("out"))
    assert first != second and min(first, second) > 0.1


def test_bad_input_is_refused_before_anything_runs(refused):
    Path("taken").mkdir()
    Path("taken/notes.txt").touch()
    for words, expected in {
        "": "name at least one policy",
        "holosoma --minutes 0": "--minutes",
        "holosoma --max-runs 0": "--max-runs",
        "holosoma --tolerance -1": "--tolerance",
        "holosoma --prefer speed": "--prefer",
        "holosoma --suite tour --prefer pushes": "does not apply to tour",
        "holosoma --tensorboard taken/notes.txt": "takes a folder",
        "holosoma --noise -1": "--noise",
        "holosoma --motions x": "does not apply to quick",
        "holosoma --suite tracking": "needs a tracker",
        "holosoma --suite tour --published": "use it with `bench`",
        "holosoma --out taken": "holds other files",
        "holosoma_dance --motions x": "knows only its own motion",
        "expert": "for an arm",
    }.items():
        assert expected in refused("pick", *words.split())
    with pytest.raises(InputError, match="unpack a list"):
        pick(["holosoma"])
