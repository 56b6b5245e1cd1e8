"""A spoilt scenario suite runs, or is refused clearly."""

import json
from pathlib import Path

import pytest
import yaml
from conftest import plan
from fuzzing import runs_or_is_refused, spoilt, trying, yaml_of
from hypothesis import strategies as st
from suite_samples import NOISY, WALK, push

from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import Recorder
from surefoot.sim.episode import Episode

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@trying(200, st.data())
@pytest.mark.slow
def test_suites(data):
    stairs = {"type": "stairs", "start_m": 1, "width_m": 2, "step_height_m": 0.1, "steps": 2}
    row = new_row(
        "a/one",
        "x",
        4,
        commands=WALK,
        events=[push(torqueAxis=[0, 0, 1], torqueMag=3)],
        limits={"vx": [-1, 1]},
        foot_friction=0.5,
        terrain=stairs | {"tread_m": 0.3, "top_m": 1},
        goal={"x": 1, "y": 0, "radius_m": 0.5},
        start={"pos": [0, 0, 0.8], "rot": [1, 0, 0, 0], "joint_pos": {"left_knee_joint": 0.3}},
        drop_settle_s=0.01,
    )
    benchmark = yaml_of("bench/suites/scenarios/data/benchmark.yaml") | {
        "tests": [{"all": True}, {"id": "a/one", "repeats": 1}],
        "tasks": [{"id": "t", "metric": "survival_rate@2", "scope": {"config": "a"}}],
        "defaults": NOISY,
    }
    files = spoilt({"row": row, "benchmark": benchmark}, data.draw)
    Path("suite/data/a").mkdir(parents=True, exist_ok=True)
    Path("suite/data/a/test.jsonl").write_text(json.dumps(files.get("row")))
    Path("suite/benchmark.yaml").write_text(yaml.safe_dump(files.get("benchmark")))

    def begin():
        campaign, cases = plan("suite", ["holosoma"])
        Recorder(Episode(campaign.setup("holosoma", cases[0]), load_policy)).run(0.06)

    runs_or_is_refused(begin)
