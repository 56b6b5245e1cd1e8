"""`surefoot pick` and its suites, on real weights."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import rows_of
from distributed import LocalCluster
from exports import run_with_checkpoints
from onnx import numpy_helper

from surefoot.bench import pick
from surefoot.policies.catalogue import from_catalogue
from surefoot.sim import InputError

QUICKLY = ("--preflights=0", "--jobs=1", "--json")


def write_checkpoint(path, noise=0.0, name="holosoma"):
    source = from_catalogue(name)
    model, rng = onnx.load(source.folder() / source.file.network), np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if (weights := numpy_helper.to_array(tensor)).ndim == 2 and min(weights.shape) > 1:
            noisy = weights + noise * weights.std() * rng.standard_normal(weights.shape)
            tensor.CopyFrom(numpy_helper.from_array(noisy.astype(weights.dtype), tensor.name))
    Path(path).parent.mkdir(exist_ok=True)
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


@pytest.mark.slow
def test_training_checkpoints_race_alike_here_and_on_a_cluster(rsl_rl_run):
    options = {"seeds": "0-5", "preflights": 0, "jobs": 1}
    here = pick(rsl_rl_run, out="here", **options)
    assert "run/model_900" in here["best"] and statuses(here)["run/model_0"] == "failed_check"
    assert here["runs_made"] == 18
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
