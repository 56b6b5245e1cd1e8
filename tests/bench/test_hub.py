"""The real huggingface_hub client against a mock.

It reads its address once, so each command is a process.
"""

import json
from pathlib import Path

import pytest
import yaml
from adapter_samples import ADAPTER
from conftest import run
from exports import asimov_folder
from suite_samples import NOISY, WALK, write_suite

from surefoot.bench.suites.scenarios.folders import new_row

SCORES = ".eval_results/acme__walks.yaml"


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


@pytest.mark.slow
def test_anyone_can_host_a_leaderboard_and_submit_to_it(hub, cli):
    rows = [new_row("walk/ahead", "Ahead", 2, commands=WALK)]
    (write_suite(rows, defaults=NOISY) / "notes.txt").write_text("private")
    assert "evaluation_framework: surefoot" in run(
        "suites", "publish", "suite", "datasets/acme/walks", "--dry-run"
    )
    assert not hub.repos
    run("suites", "publish", "suite", "datasets/acme/walks")
    assert set(hub.files("dataset", "acme/walks")) == {
        "benchmark.yaml",
        "data/walk/test.jsonl",
        "eval.yaml",
        "README.md",
    }
    suite_commit = list(hub.repos["dataset", "acme/walks"])[-1]

    cli("policies", "import", "holosoma", "-o", "mine")
    others = [
        {"dataset": {"id": "acme/walks", "task_id": task}, "value": 0.1}
        for task in ("survival_rate_v1", "older_v0")
    ]
    hub.commit("model", "acme/walker", files_in("mine") | {SCORES: yaml.safe_dump(others).encode()})
    run("bench", "datasets/acme/walks", "acme/walker", "--repeats=1", "--out=out")
    assert "has 1 runs where the suite has 2" in run("suites", "submit", "out", expect=1)
    run("bench", "datasets/acme/walks", "acme/walker", "--out=out")
    assert "Would write to acme/walker@" in run("suites", "submit", "out", "--dry-run")

    hub.read_only.add("acme/walker")
    assert "/discussions/1" in run("suites", "submit", "out")
    assert len(hub.pull_requests) == 1 and len(hub.repos["model", "acme/walker"]) == 1
    hub.read_only.clear()
    run("suites", "submit", "out")
    kept, fresh = yaml.safe_load(hub.files("model", "acme/walker")[SCORES])
    assert kept == others[1] and isinstance(fresh["date"], str) and "surefoot@" in fresh["notes"]
    assert (fresh["value"], fresh["dataset"]) == (
        1,
        {"id": "acme/walks", "task_id": "survival_rate_v1", "revision": suite_commit},
    )
    assert "main branch has moved" in run("suites", "submit", "out", expect=1)

    result = json.loads(Path("out/result.json").read_bytes())
    result["tasks"]["m0"][0]["value"] = 0.99
    Path("out/result.json").write_text(json.dumps(result))
    assert "does not match the runs" in run("suites", "submit", "out", expect=1)

    write_suite([*rows, new_row("walk/still", "Still", 2)], defaults=NOISY)
    assert "raise version" in run("suites", "publish", "suite", "datasets/acme/walks", expect=1)
    write_suite(rows, defaults=NOISY, version=2)
    run("suites", "publish", "suite", "datasets/acme/walks")
    tasks = yaml.safe_load(hub.files("dataset", "acme/walks")["eval.yaml"])["tasks"]
    assert [task["id"] for task in tasks] == ["survival_rate_v1", "survival_rate_v2"]
    run("suites", "pull", f"datasets/acme/walks@{suite_commit}")
    assert yaml.safe_load(Path("benchmarks/walks/benchmark.yaml").read_bytes())["version"] == 1
    assert not Path("benchmarks/walks/eval.yaml").exists()


@pytest.mark.slow
def test_another_harnesses_suite_runs_but_takes_no_scores_from_us(hub, mirror):
    suite = write_suite(
        [new_row("walk/ahead", "Ahead", 2, commands=WALK)], requires={"robot": {"name": "asimov-1"}}
    )
    hub.commit(
        "dataset",
        "Menlo/bench",
        files_in(suite) | {"eval.yaml": b"evaluation_framework: cyclotron"},
    )
    hub.commit("model", "Menlo/walker", files_in(asimov_folder(mirror, Path("asimov"))))
    assert "demo on asimov-1" in run("bench", "datasets/Menlo/bench", "Menlo/walker", "--out=out")
    assert "only results from the harness cyclotron" in run("suites", "submit", "out", expect=1)
    assert len(hub.repos["model", "Menlo/walker"]) == 1 and not hub.pull_requests


@pytest.mark.slow
def test_code_from_the_hub_needs_trust_and_a_wrong_name_is_explained(hub):
    hub.commit(
        "model",
        "acme/code",
        {
            "policy.yaml": b"adapter: sway.py:Swayer",
            "sway.py": ADAPTER.encode() + b"open('ran', 'w')",
        },
    )
    assert "--trust-code" in run("bench", "tour", "acme/code", "--dry-run", expect=2)
    assert not Path("ran").exists()
    run("bench", "tour", "acme/code", "--dry-run", "--trust-code")
    assert Path("ran").exists()
    assert "the Hub has no acme/nothing" in run("bench", "tour", "acme/nothing", expect=2)
    assert "no revision v9" in run("bench", "tour", "acme/code@v9", expect=2)


@pytest.mark.slow
def test_local_results_are_refused_with_every_reason(cli):
    write_suite([new_row("walk/still", "Still", 1)])
    cli("bench", "suite", "holosoma", "--payload=1", "--out=out")
    reasons = cli("suites", "submit", "out", expect=1).err.splitlines()[1:]
    assert len(reasons) == 3 and "1 kg payload" in reasons[1]


@pytest.mark.slow
def test_any_torchscript_is_fetched_and_is_still_there_offline(hub, mirror, monkeypatch):
    hub.commit("model", "acme/dog", files_in(mirror / "fan-ziqi/rl_sar/policy/go2/himloco"))
    hub.commit("model", "acme/gated", {"policy.yaml": b"extends: holosoma"})
    hub.gated.add("acme/gated")
    assert "acme/gated is gated" in run("bench", "tour", "acme/gated", "--dry-run", expect=2)
    assert "tour on go2" in run("bench", "tour", "acme/dog", "--dry-run")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "cannot be reached; using acme/dog" in run("bench", "tour", "acme/dog", "--dry-run")
