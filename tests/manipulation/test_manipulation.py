"""Arms, their tasks, and the policies that drive them."""

import json
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from conftest import recorder_for, rows_of
from websockets.sync.server import serve

from surefoot.bench.campaign.runs import Case, Run
from surefoot.files.documents import validate
from surefoot.manipulation import camera_rig, totals
from surefoot.manipulation.checkers import Checker, SceneState
from surefoot.manipulation.conventions import CONVENTIONS
from surefoot.manipulation.demos.demo import demonstrate
from surefoot.manipulation.demos.lerobot import actions_of
from surefoot.manipulation.hand import Hand
from surefoot.manipulation.openpi_client import Connection, pack, unpack
from surefoot.manipulation.scenes import built_in_tasks
from surefoot.manipulation.spec import built_in_spec, write_spec
from surefoot.manipulation.suite import ManipulationScoring
from surefoot.manipulation.task import PHYSICS, ManipulationPlan
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import branch
from surefoot.sim.robots import find_robot

TASKS = {task.name: task for task in built_in_tasks()}
STILL = """
from surefoot.policies import Adapter
from surefoot.sim import Action

class Still(Adapter):
    def act(self, state, goal):
        assert goal.instruction.prompt
        return Action(self.robot.stance, self.robot.kp, self.robot.kd)
"""


def arm_recorder(policy, task, robot="franka", repeat=0, **plan):
    plan = ManipulationPlan(scenery=TASKS[task], seed=1000 * TASKS[task].task_id + repeat, **plan)
    (source,) = PolicyFinder(role="manipulator").find(policy)
    return recorder_for(source, robot, task=plan, physics=PHYSICS, floor=plan.floor)


@pytest.mark.parametrize(
    "task", [pytest.param(t, marks=() if t == "pick" else pytest.mark.slow) for t in TASKS]
)
def test_the_expert_solves_it_on_both_arms_and_doing_nothing_does_not(task):
    franka, ur5e = (arm_recorder("expert", task, robot).run() for robot in ("franka", "ur5e"))
    assert franka.ending.outcome == ur5e.ending.outcome == "complete"
    assert (franka.ticks["qpos"][0, 16:] == ur5e.ticks["qpos"][0, 15:]).all()
    assert abs(franka.ticks["qpos"][:, :7] - franka.ticks["qpos"][0, :7]).max() < 1e-6
    Path("still.py").write_text(STILL)
    idle = arm_recorder("still.py:Still", task, max_steps=45).run()
    assert idle.ending[::2] == ("failed", "never achieved")
    assert abs(idle.ticks["qpos"][-1] - idle.ticks["qpos"][0]).max() < 2e-3


def test_success_must_hold_for_45_frames():
    steps = len(arm_recorder("expert", "pick").run().ticks) - 1
    cut = arm_recorder("expert", "pick", max_steps=steps - 1).run()
    assert cut.ending[::2] == ("failed", "held for only 44 of 45 frames")


def test_layouts_follow_the_published_generator():
    task = TASKS["separate_sandwich_juice"]
    spaced = task.model_copy(
        update={
            "objects": task.objects
            | {"sandwich": task.objects["sandwich"].model_copy(update={"at_m": (0.4, 0.3)})}
        }
    )
    jitter = spaced.layout(809000).poses["juice"][:2] - task.objects["juice"].at_m
    assert jitter == pytest.approx([0.02609229, -0.01489901])
    layouts = [task.layout(seed) for seed in range(809000, 809050)]
    assert (
        min(np.linalg.norm(x.poses["juice"][:2] - x.poses["sandwich"][:2]) for x in layouts) >= 0.12
    )
    assert len({layout.variant for layout in layouts}) == 9


@pytest.mark.parametrize(
    "checker, holds",
    [
        ({"type": "RelativeCylinderChecker", "objName": "a", "refName": "b"}, True),
        ({"type": "RelativeCylinderChecker", "objName": "b", "refName": "a"}, False),
        ({"type": "RelativePositionBoundsChecker", "objName": "a", "refName": "b"}, False),
        ({"type": "DirectedRotationChecker", "bodyName": "b", "targetAngleDeg": -270}, True),
        ({"type": "DirectedRotationChecker", "bodyName": "b", "targetAngleDeg": -90}, False),
        ({"type": "SampleRotationChecker", "sampleBodyName": "b"}, False),
        ({"type": "SamplePositionDeltaChecker", "sampleBodyName": "a", "minDeltaX": 0.05}, True),
        (
            {
                "type": "FrameBBoxChecker",
                "objName": "a",
                "frameName": "b",
                "lower": [-0.01, -0.06, 0],
                "upper": [0.01, -0.04, 1],
            },
            True,
        ),
        ({"type": "GripperOpenChecker"}, False),
    ],
)
def test_checkers(checker, holds):
    now = {
        "a": np.array([0.05, 0, 0.02, 1, 0, 0, 0]),
        "b": np.array([0, 0, 0, 0.5**0.5, 0, 0, 0.5**0.5]),
    }
    moment = SceneState(
        now, dict.fromkeys(now, np.array([0.0, 0, 0, 1, 0, 0, 0])), np.array([0.03, -0.03])
    )
    negated = {"type": "CompositeChecker", "operator": "NOT", "checkers": [checker]}
    either = {"type": "CompositeChecker", "operator": "OR", "checkers": [checker, negated]}
    verdicts = [validate(Checker, tree).holds(moment) for tree in (checker, negated, either)]
    assert verdicts == [holds, not holds, True]


@pytest.mark.slow
@pytest.mark.parametrize("robot", ["franka", "ur5e"])
def test_the_cameras_see_an_object_where_their_matrices_put_it(robot):
    demo = demonstrate(find_robot(robot), TASKS["pick"], 1, 0)
    images = demo.images(*camera_rig.INDEX_PX, slice(6, 7))[0].astype(int)
    for image, pose, mount in zip(
        images, demo.camera_to_world[6], camera_rig.REQUIRED.values(), strict=True
    ):
        point = np.linalg.inv(pose @ camera_rig.TO_OPENCV) @ [*demo.qpos[6, -7:-4], 1]
        u, v, depth = camera_rig.intrinsics(mount.fovy_deg, *camera_rig.INDEX_PX) @ point[:3]
        is_red = image[..., 0] > 3 * image[..., 1] + 10
        assert np.argwhere(is_red).mean(axis=0) == pytest.approx([v / depth, u / depth], abs=2.5)


@pytest.mark.parametrize("policy", ["expert", pytest.param("small", marks=pytest.mark.slow)])
def test_an_arm_rewinds_exactly(policy):
    recorder = arm_recorder(policy, "can_in_bowl", tremor=0.2)
    recorder.run(1.7)
    recorder.take_snapshot()
    whole = recorder.run(3)
    assert branch(whole, 2, load_policy).run(3).ticks.tobytes() == whole.ticks.tobytes()


def test_the_gate_and_its_intervals():
    counts = {"a": 9, "b": 10, "c": 40, "d": 41}
    runs = [
        Run(
            policy="p",
            case=Case(name, i, i),
            outcome="complete" if i < count else "failed",
            survival_s=1,
        )
        for name, count in counts.items()
        for i in range(50)
    ]
    operations = {"a": "pick", "b": "put", "c": "turn", "d": "turn", "unrun": "reach"}
    found = totals.totals(runs, operations)
    assert [task["gate"] for task in found["tasks"].values()] == [
        "too hard",
        "kept",
        "kept",
        "too easy",
    ]
    assert found["tasks"]["b"]["ci95"] == pytest.approx((0.1124, 0.3304), abs=1e-4)
    assert found["ci95"] == pytest.approx(
        [0.5 + z * found["standard_error"] for z in (-1.96, 1.96)], abs=0.01
    )
    assert totals.lost_operations(found["tasks"], operations) == ["pick"]


@pytest.mark.slow
def test_a_campaign_on_two_arms_is_reported_filmed_and_verified(cli, refused, monkeypatch):
    bench = ("bench", "manipulation", "--tests=1458", "--repeats=1", "--max-steps=100")
    outcome = cli(*bench, "expert", "small", "--videos=none", "--out=a")
    assert "AXIS protocol, Surefoot scenes" in outcome.out and "within 100 steps" in outcome.out
    assert "small, the gate leaves no task" not in outcome.err and "off protocol" in outcome.err
    assert [(row["seed"], row["outcome"]) for row in rows_of("a")] == [
        ("1458000", "complete"),
        ("1458000", "failed"),
    ]
    assert "one start pose" in Path("a/report.html").read_text(encoding="utf-8")
    cli("replay", "a", "--verify")
    cli("export", "a", "--policy=small", "-o", "run.csv")
    assert "utensil.qw" in Path("run.csv").read_text().partition("\n")[0]
    monkeypatch.setattr(ManipulationScoring, "video_range_s", lambda *_: (1, 1.2))
    cli(*bench[:-1], "--max-steps=45", "expert", "--robot=ur5e", "--out=b")  # Too short to succeed.
    assert len(list(Path("b/videos").iterdir())) == 1
    cli("video", "a", "b", "--to=0.2", "--size=480x180", "-o", "arms.mp4")
    assert imageio_ffmpeg.count_frames_and_secs("arms.mp4")[0] == 7
    assert "length differs" in refused("bench", "manipulation", "expert", "--out=a")
    assert "is a walker" in refused("bench", "manipulation", "holosoma")
    assert "from 1 to 50" in refused("bench", "manipulation", "expert", "--repeats=51")


@pytest.mark.slow
def test_a_spec_of_ones_own(cli, refused):
    write_spec(built_in_spec(), Path("mine"))
    bench = ("bench", "manipulation", "expert", "--spec=mine", "--tests=pick", "--videos=none")
    assert "Surefoot scenes" in cli(*bench, "--dry-run").out
    tasks, seeds = Path("mine/spec/benchmark_spec.json"), Path("mine/spec/eval_seeds.json")
    whole = tasks.read_text()
    tasks.write_text(whole.replace('"GripperOpenChecker"', '"DrawerChecker"'))
    assert "DrawerChecker" in refused(*bench)
    tasks.write_text(whole.replace('"sampleBodyName": "block"', '"sampleBodyName": "blok"'))
    assert "did you mean 'block'" in refused(*bench)
    tasks.write_text(json.dumps({"tasks": [{"task_id": 868, "title": "Pick"}]}))
    seeds.write_text("[7, 3]")
    cli(*bench, "--out=out")
    assert [row["seed"] for row in rows_of("out")] == ["7", "3"]


def test_arrays_travel_as_openpi_packs_them():
    wire = "84c40b5f5f6e6461727261795f5fc3c40464617461c4080000803f00000040"
    wire += "c4056474797065a33c6634c40573686170659102"
    assert pack(np.array([1, 2], "<f4")).hex() == wire
    assert unpack(bytes.fromhex(f"81a161{wire}"))["a"].tolist() == [1, 2]


@contextmanager
def server(answer, metadata=None):
    """`answer` gets the socket, the request and its number."""

    def handle(socket):
        socket.send(pack(metadata or {}))
        for number, message in enumerate(socket):
            answer(socket, unpack(message), number)

    with serve(handle, "127.0.0.1", 0, max_size=None) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{listening.socket.getsockname()[1]}"


def test_the_api_key_reaches_the_server(monkeypatch):
    def answer(socket, request, number):
        socket.send(pack({"got": socket.request.headers.get("Authorization")}))

    monkeypatch.delenv("SUREFOOT_API_KEY", raising=False)
    with server(answer) as url:
        for header in (None, "Api-Key sesame"):
            with closing(Connection(url, timeout_s=30)) as connection:
                assert connection.request({}) == {"got": header}
            monkeypatch.setenv("SUREFOOT_API_KEY", "sesame")


@pytest.mark.slow
@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_server_that_repeats_exported_actions_solves_the_task(cli, refused, name):
    demo = demonstrate(find_robot("franka"), TASKS["rotate_case"], 970000, 0)
    convention, requests = CONVENTIONS[name](Hand(demo.robot)), []
    actions = actions_of(demo, convention)

    def answer(socket, request, number):
        requests.append(request)
        rows = np.minimum(number * convention.actions_per_request + np.arange(10), len(actions) - 1)
        socket.send(pack({"actions": actions[rows], "server_timing": {"infer_ms": 1.0}}))

    noise = {"supports_client_noise": True, "action_horizon": 10, "action_dim": 32}
    with server(answer, noise if name == "axis" else {}) as url:
        cli("bench", "manipulation", url, "--tests=rotate_case", "--repeats=1", "--out=out")
    assert rows_of("out")[0]["outcome"] == "complete"
    first = requests[0]
    assert first.pop("prompt") == "Rotate the eyeglasses case"
    if name == "axis":
        shapes = {
            "base_0_rgb": (360, 640, 3),
            "left_wrist_0_rgb": (360, 640, 3),
            "state": (8,),
            "__noise__": (10, 32),
        }
        assert first["state"] == pytest.approx([*demo.robot.stance[:7], 0], abs=1e-6)
        assert (first["__noise__"] != requests[1]["__noise__"]).all()
    else:
        shapes = {f"observation/{key}": (224, 224, 3) for key in ("image", "wrist_image")} | {
            "observation/state": (8,)
        }
        assert first["observation/state"] == pytest.approx(
            [0.307, 0, 0.974, np.pi, 0, 0, 0.04, -0.04], abs=2e-3
        )
    assert {key: value.shape for key, value in first.items()} == shapes
    assert "--trust-code" in refused("replay", "out", "--verify")


@pytest.mark.slow
def test_a_servers_fault_costs_that_episode_alone(cli, refused):
    faults = {
        "shape (10, 3)": lambda socket: socket.send(pack({"actions": np.zeros((10, 3))})),
        "NaN": lambda socket: socket.send(pack({"actions": np.full((10, 7), np.nan)})),
        "limit of 4 MB": lambda socket: socket.send(pack({"actions": np.zeros((10**5, 7))})),
        "dropped": lambda socket: socket.close(),
        "KeyError: 'image'": lambda socket: socket.send("Traceback:\nKeyError: 'image'\n"),
        "other than openpi's": lambda socket: socket.send(b"\xc1"),
        "no answer within 2 s": lambda socket: None,
    }
    pending = iter(faults.values())

    def answer(socket, request, number):
        next(pending, lambda socket: socket.send(pack({"actions": np.zeros((10, 7))})))(socket)

    bench = ("bench", "manipulation", "--tests=pick", "--max-steps=45", "--jobs=1", "--videos=none")
    with server(answer) as url:
        cli(*bench, url, f"--repeats={len(faults) + 1}", "--server-timeout=2", "--out=out")
    *broken, last = rows_of("out")
    for row, words in zip(broken, faults, strict=True):
        assert row["outcome"] == "error" and words in row["detail"]
    assert last["outcome"] == "failed"
    assert "is the server running" in refused(*bench, url)
