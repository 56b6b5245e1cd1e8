"""Recording, auditing and exporting demonstrations, and adapting to them."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pyarrow.parquet as pq
import pytest
from conftest import rows_of, run
from PIL import Image

from surefoot.manipulation import camera_rig
from surefoot.manipulation.demos import lerobot
from surefoot.manipulation.demos.collection import DemoCollection
from surefoot.manipulation.demos.joins import match_episodes
from surefoot.manipulation.learning.adapting import BASE
from surefoot.manipulation.learning.examples import examples_of
from surefoot.policies.networks import open_session

pytestmark = pytest.mark.slow

INDEX = "franka/index/heldout20_index.jsonl"


@pytest.fixture(scope="module")
def demos(tmp_path_factory, wheels):
    folder = tmp_path_factory.mktemp("demos")
    run("demos", "record", folder, "--tests=reach,pick", "--spare=1")
    return folder


def index_alone(demos, change):
    """As the publisher ships it: no demonstrations beside it."""
    rows = [json.loads(line) for line in (demos / INDEX).read_text().splitlines()]
    change(rows)
    Path("theirs", INDEX).parent.mkdir(parents=True)
    Path("theirs", INDEX).write_text("".join(json.dumps(row) + "\r\n" for row in rows))
    return "theirs"


def test_our_own_demonstrations_pass_the_audit(demos, cli):
    before = (demos / INDEX).read_bytes()
    cli("demos", "record", demos, "--tests=868")
    assert (demos / INDEX).read_bytes() == before
    (found,) = json.loads(cli("demos", "audit", demos, "--json").out)
    wrist = found["cameras"][1]
    assert (found["rows"], found["demos"]) == (42, 42) and wrist["samples"] > 2000
    assert wrist["spread"] < 1e-6 and np.array(wrist["transform"])[:3] == pytest.approx(
        np.array([[0, 1, 0, 0.05], [1, 0, 0, 0], [0, 0, -1, 0]]), abs=1e-5
    )
    assert wrist["K"]["render"][1][1] == pytest.approx(145.9612, abs=1e-4)
    assert np.array(wrist["K"]["letterbox"])[:2].ravel() == pytest.approx(
        [0.35 * 234.5806, 0, 111.5, 0, 0.35 * 234.5806, 111.5], abs=1e-3
    )
    tested = json.loads((demos / "spec/eval_seeds.json").read_bytes())["seeds"]["868"]
    assert not {json.loads(line)["seed"] for line in before.splitlines()} & set(tested)


@pytest.mark.parametrize("axes", [np.eye(4), camera_rig.TO_OPENCV])
def test_the_publishers_rig_is_flagged(demos, cli, axes):
    def remount(rows):
        move = (
            np.linalg.inv(camera_rig.REQUIRED["wrist"].matrix)
            @ camera_rig.AXIS_RENDERS_WRIST.matrix
        )
        for cameras in (row["cameras"] for row in rows if "cameras" in row):
            cameras["wrist"]["intrinsics"] = camera_rig.intrinsics(51.87, 640, 360).ravel().tolist()
            for name, change in (("wrist", move @ axes), ("frontview", axes)):
                cameras[name]["camera_to_world"] = (
                    cameras[name]["camera_to_world"] @ change
                ).tolist()

    printed = cli("demos", "audit", index_alone(demos, remount), expect=1).out
    assert (
        "wrist camera misses the prescribed rig by 12.7 cm, 23.1° of field of view and 179."
        in printed
    )
    assert printed.count("Problem:") == 1


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda rows: rows.append(rows[2]), "jsonl:43: task 811, attempt 2 is already at"),
        (lambda rows: rows.pop(30), "jsonl:22: task 868 has 19 sound adapt rows"),
        (
            lambda rows: rows[4]["cameras"]["wrist"]["intrinsics"].pop(),
            "jsonl:5: cameras.wrist.intrinsics",
        ),
        (
            lambda rows: rows[4]["cameras"]["wrist"]["camera_to_world"][0].reverse(),
            "jsonl:5: cameras.wrist.camera_to",
        ),
        (
            lambda rows: rows[0]["cameras"]["wrist"].update(camera_to_world=np.eye(4).tolist()),
            "not rigid",
        ),
        (list.clear, "jsonl:1: it has no rows"),
    ],
)
def test_a_bad_index_is_reported_by_line(demos, cli, change, words):
    assert words in cli("demos", "audit", index_alone(demos, change), expect=1).out


def test_matching_needs_neither_order_nor_equal_rates(demos):
    chosen, noise = DemoCollection.open(demos, None, ["pick"]), np.random.default_rng(0)
    paths = {key: chosen.demo(key).joint_pos for key in chosen.keys["pick"]}
    truth = dict(enumerate(list(paths)[:2:-1]))
    episodes = {i: noise.normal(paths[key], 0.002) for i, key in truth.items()}
    attempts = {
        key: path[np.linspace(0, len(path) - 1, len(path) // 3).round().astype(int)]
        for key, path in paths.items()
    }
    found = match_episodes(episodes | {99: np.zeros((50, 9))}, attempts)
    assert found.items() <= truth.items() and len(found) >= 15


def exported(demos, version, convention):
    whole = DemoCollection.open(demos, None, [])
    few = whole._replace(keys={name: keys[3:4] for name, keys in whole.keys.items()})
    list(lerobot.export(few, out := Path("dataset"), version, convention))
    return out, json.loads((out / "meta/info.json").read_bytes())


def test_lerobot_v3_and_a_lost_join(demos, cli, refused):
    out, info = exported(demos, "v3.0", "libero")
    episode = pq.read_table(out / "meta/episodes/chunk-000/file-000.parquet").to_pylist()[1]
    place = {key: episode[f"data/{key}"] for key in ("chunk_index", "file_index")}
    rows = pq.read_table(out / info["data_path"].format(**place)).to_pylist()
    assert list(rows[0]) == list(info["features"]) and len(rows[0]["action"]) == 7
    assert [row["index"] for row in rows] == list(
        range(episode["dataset_from_index"], info["total_frames"])
    )
    assert Image.open(io.BytesIO(rows[0]["observation.images.wrist"]["bytes"])).size == (224, 224)
    tasks = pq.read_table(out / "meta/tasks.parquet")
    assert tasks[tasks.schema.pandas_metadata["index_columns"][0]][1].as_py() == "Pick up the block"
    assert json.loads((out / "meta/stats.json").read_bytes())["action"]["q99"][6] == 1
    assert "exists already" in refused("demos", "export", demos, "-o", out)

    assert "2 are right and 0 wrong" in cli("demos", "audit", demos, "--episodes", out).out
    (out / lerobot.MANIFEST).write_text('{\n"records": []}')
    printed = cli(
        "demos", "audit", demos, "--episodes", out, "--write-manifest=found.json", expect=1
    ).out
    assert "task_manifest.json:2: it has no records" in printed
    records = json.loads(Path("found.json").read_bytes())["records"]
    assert [(r["task_id"], r["attempt_id"]) for r in records] == [(811, 3), (868, 3)]


def test_lerobot_v2(demos):
    out, info = exported(demos, "v2.1", "axis")
    episodes = [json.loads(line) for line in (out / "meta/episodes.jsonl").read_text().splitlines()]
    table = pq.read_table(out / info["data_path"].format(episode_chunk=0, episode_index=1))
    assert table.column_names[:4] == ["image", "wrist_image", "state", "actions"]
    assert len(table) == episodes[1]["length"] and info["features"]["image"]["shape"] == [
        360,
        640,
        3,
    ]


def test_the_onnx_file_computes_what_torch_trained(demos):
    import torch  # Not at the top, where every collection of the tests would wait for it.

    from surefoot.manipulation.learning.network import load_weights, save_onnx

    chosen, policy = DemoCollection.open(demos, None, ["pick"]), load_weights(BASE)
    policy.add_adapter(4)
    for up in policy.up:
        torch.nn.init.normal_(up, std=0.02)
    save_onnx(policy, Path("adapted.onnx"))
    images, state, prompt, _ = (
        part[9:10] for part in examples_of(chosen.demo(chosen.keys["pick"][0]))
    )
    expected = policy(
        policy.keypoints(torch.from_numpy(images)), *map(torch.from_numpy, (state, prompt))
    )
    front, wrist = images.transpose(1, 0, 4, 2, 3) / np.float32(255)
    feed = {"front": front, "wrist": wrist, "state": state, "prompt": prompt}
    assert open_session(Path("adapted.onnx")).run(None, feed)[0] == pytest.approx(
        expected.detach().numpy(), abs=1e-4
    )


def test_lora_learns_two_tasks_and_leaves_the_base_alone(demos, cli, refused):
    cli("adapt", demos, "-o", "lora")
    base, adapted = (
        {
            t.name: t.raw_data
            for t in onnx.load(path).graph.initializer
            if "layers" in t.name or "up." in t.name
        }
        for path in (BASE, "lora/pick.onnx")
    )
    assert base.items() < adapted.items() and any(adapted["up.0"]) and BASE.stat().st_size < 3e6
    bench = (
        "bench",
        "manipulation",
        "small",
        "lora",
        "--repeats=5",
        "--max-steps=120",
        "--videos=none",
    )
    outcome = cli(*bench, "--tests=reach,pick,remove_lid", "--out=out", "--json")
    tasks = {p["policy"]: p["tasks"] for p in json.loads(outcome.out)["policies"]}
    assert list(tasks["lora"]) == ["reach", "pick"] and len(rows_of("out")) == 25
    assert all(
        tasks["lora"][name]["successes"] > tasks["small"][name]["successes"]
        for name in tasks["lora"]
    )
    assert "the gate leaves no task for: pick, reach, remove" in outcome.err
    assert "no adapter yet" in refused("adapt", demos, "-o", "again", "--base=lora/pick.onnx")

    shutil.copytree(demos, "damaged")
    Path("damaged/franka/demos/868/2.npz").write_bytes(b"cut")
    assert "868/2.npz" in refused("adapt", "damaged", "--tests=pick", "-o", "never")
    assert not list(Path().glob("*never"))
