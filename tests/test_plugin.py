"""Another package adds a term, an importer and a suite, through its entry points alone."""

import json
import os
import tomllib
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, rows_of, run
from networks import linear_network

PLUGIN = ROOT / "tests" / "plugin"
CONFIG = """
acme_version: 3
joints: [left_knee_joint, right_knee_joint, waist_yaw_joint, left_wrist_pitch_joint]
stiffness: 100
damping: 2
climb_gain: 2
rewards: {alive: 1}
gyro_filter: 0.5
"""


@pytest.fixture(autouse=True)
def installed(monkeypatch, tmp_path):
    """Writes the metadata that pip would. `make wheel-check` has pip itself install the package."""
    groups = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    (metadata := tmp_path / "site" / "acme_surefoot-1.0.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: acme-surefoot\nVersion: 1.0\n")
    lines = [
        f"[{group}]\n{name} = {module}\n"
        for group in groups
        for name, module in groups[group].items()
    ]
    (metadata / "entry_points.txt").write_text("".join(lines))
    folders = [str(metadata.parent), str(PLUGIN), os.environ.get("PYTHONPATH", "")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, folders)))


@pytest.mark.slow
def test_a_plugins_suite_scores_its_own_import_which_observes_its_own_term():
    (weights,) = linear_network(Path("walker/policy.onnx"), {"obs": 4}, 4)
    Path("walker/run.yaml").write_text(CONFIG)
    bench = ("bench", "sprint", "walker/run.yaml", "holosoma", "--seeds=0", "--out=out")
    printed = run(*bench, "--speed=0.6", "--videos=none", "--jobs=1")
    assert "gyro_filter" in printed and "rewards" not in printed
    outcomes = {row["policy"]: row["outcome"] for row in rows_of("out")}
    assert outcomes.pop("holosoma") == "complete"
    assert json.loads(Path("out/campaign.json").read_text())["suite"]["speed"] == 0.6

    run("export", "out", "--policy", *outcomes, "--observations", "-o", "run.npz")
    table = np.load("run.npz")
    inputs = np.array([table[f"in.{n}"] for n in ("gravity.x", "gravity.y", "gravity.z")]).T
    inputs = np.c_[inputs, table["in.climb_rate.z"]]
    assert np.isnan(inputs[0]).all() and table["cmd_vx"][-1] == pytest.approx(0.6)
    np.testing.assert_allclose(inputs[1:, 3], 2 * table["qvel"][:-1, 2], rtol=1e-5)
    knee = table["out.action.left_knee_joint"][1:]
    np.testing.assert_allclose(knee, inputs[1:] @ weights[:, 0], atol=1e-6)


@pytest.mark.slow
def test_a_plugins_suite_owns_its_options():
    assert "The commanded speed" in run("bench", "sprint", "--help")
    assert "--speed" in run("bench", "tour", "holosoma", "--speed=2", "--dry-run", expect=2)


@pytest.mark.parametrize("module", ["climb_rate", "importer", "sprint"])
def test_the_contributors_guide_shows_this_package(module):
    source = (PLUGIN / "acme_surefoot" / f"{module}.py").read_text(encoding="utf-8")
    page = "docs/policy-format.md" if module == "climb_rate" else "CONTRIBUTING.md"
    assert source in (ROOT / page).read_text(encoding="utf-8")
