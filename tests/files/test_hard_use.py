"""Whatever a file holds, its reader gives a result or a clear error, and soon.

Good files are spoilt in one or two places, since a reader turns pure noise away at the door.
`FUZZ=20 pytest tests/test_hard_use.py` tries twenty times as many.
"""

import copy
import io
import json
import os
import pickle
import resource
import struct
import subprocess
import zipfile
from contextlib import suppress
from functools import cache, reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
import zstandard
from conftest import ROOT, command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mcap.reader import NonSeekingReader
from mcap.writer import Writer
from motion_samples import FRAMES, HINTS, csv_text
from suite_samples import NOISY, WALK, push

from surefoot.bench.campaign.planning import plan
from surefoot.bench.campaign.request import Request
from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.files import assets
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.motions import read_motion
from surefoot.policies.networks import open_session
from surefoot.policies.policy import load_policy
from surefoot.recordings.export import export_table
from surefoot.recordings.recorder import Recorder, branch, first_difference
from surefoot.recordings.storage import load_recording
from surefoot.sim import InputError
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.robots import find_robot

RECORDING = ROOT / "tests/formats/recording-1.mcap"
GONE = object()
ODD = [GONE, None, True, "", "x", "*", "../up", "a\0b", 0, -1, 1, 3, 0.5, 1e-12, 1e30, 10**40]
ODD += [float("nan"), float("inf"), [], [0], [1, 0], [0, 0, 0], [[]], ["x"], {}, {"x": 1}, {"*": 0}]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def trying(examples, *strategies):
    seeded = settings(
        max_examples=examples * int(os.environ.get("FUZZ", 1)),
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: seeded(given(*strategies)(test))


def places_in(value, path=()):
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value[:4]) if isinstance(value, list) else children:
        yield *path, key
        yield from places_in(child, (*path, key))


def spoilt(document, draw):
    document = copy.deepcopy(document)
    *way, key = draw(st.sampled_from(list(places_in(document))), label="place")
    parent = reduce(getitem, way, document)
    if (value := draw(st.sampled_from(ODD), label="value")) is GONE:
        del parent[key]
    else:
        parent[key] = value
    return document


def damaged(content, draw):
    start = draw(st.integers(0, len(content)), label="start")
    cut = draw(st.sampled_from([0, 1, 1, 1, 4, 100, len(content)]), label="cut")
    return content[:start] + draw(st.binary(max_size=4), label="bytes") + content[start + cut :]


def runs_or_is_refused(attempt):
    try:
        attempt()
    except InputError as error:
        assert 10 < len(str(error)) < 3000


def drive(policy, robot=None):
    (source,), robot = find_policies_and_robot([policy], robot, print)
    Recorder(Episode(Setup(robot=robot, policy=source.as_data()), load_policy)).run(0.06)


def yaml_of(path, *, without=()):
    document = yaml.safe_load((ROOT / path).read_bytes())
    return {key: value for key, value in document.items() if key not in without}


@trying(150, st.data())
def test_policy_files(mirror, data):
    name = data.draw(st.sampled_from(["holosoma", "gr00t_wbc", "openwbt", "falcon", "homie"]))
    document = yaml_of(f"policies/builtin/{name}.yaml", without=("downloads", "published"))
    downloaded = from_catalogue(name)
    for file in (downloaded.file.network, downloaded.file.standing_network):
        if file and not (link := Path(name, file)).exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.write_bytes((downloaded.folder() / file).read_bytes())
    Path(name, "policy.yaml").write_text(yaml.safe_dump(spoilt(document, data.draw)))
    runs_or_is_refused(lambda: drive(name))


@trying(60, st.data())
def test_robot_files(data):
    Path("robot.yaml").write_text(yaml.safe_dump(spoilt(yaml_of("sim/robots/g1.yaml"), data.draw)))
    assets.fetch(find_robot("g1").file.downloads)
    runs_or_is_refused(lambda: drive("holosoma", "robot.yaml"))


@trying(200, st.data())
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
    benchmark = yaml_of("bench/scenarios/data/benchmark.yaml") | {
        "tests": [{"all": True}, {"id": "a/one", "repeats": 1}],
        "tasks": [{"id": "t", "metric": "survival_rate@2", "scope": {"config": "a"}}],
        "defaults": NOISY,
    }
    files = spoilt({"row": row, "benchmark": benchmark}, data.draw)
    Path("suite/data/a").mkdir(parents=True, exist_ok=True)
    Path("suite/data/a/test.jsonl").write_text(json.dumps(files.get("row")))
    Path("suite/benchmark.yaml").write_text(yaml.safe_dump(files.get("benchmark")))

    def begin():
        campaign, cases = plan("suite", ["holosoma"], Request(), print)
        Recorder(Episode(campaign.setup("holosoma", cases[0]), load_policy)).run(0.06)

    runs_or_is_refused(begin)


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


PICKLED = {
    "fps": 30,
    "root_pos": FRAMES[:, :3],
    "root_rot": FRAMES[:, 3:7].tolist(),
    "dof_pos": FRAMES[:, 7:],
}
MOTIONS = {"csv": csv_text().encode(), "npz": npz(qpos=FRAMES), "pkl": pickle.dumps(PICKLED)}


@trying(400, st.sampled_from(list(MOTIONS)), st.data())
def test_damaged_motions(g1, kind, data):
    (path := Path(f"clip.{kind}")).write_bytes(damaged(MOTIONS[kind], data.draw))
    runs_or_is_refused(lambda: read_motion(path, g1, HINTS))


@trying(200, st.data())
def test_misshapen_motions(g1, data):
    Path("clip.pkl").write_bytes(pickle.dumps(spoilt(PICKLED, data.draw)))
    runs_or_is_refused(lambda: read_motion(Path("clip.pkl"), g1, HINTS))
    arrays = {"fps": 30, "joint_pos": FRAMES[:, 7:], "joint_names": tuple(g1.joint_names)}
    arrays |= {"body_pos_w": FRAMES[:, None, :3], "body_quat_w": FRAMES[:, None, 3:7]}
    with suppress(ValueError):  # A ragged array cannot be saved.
        Path("clip.npz").write_bytes(npz(**spoilt(arrays, data.draw)))
    runs_or_is_refused(lambda: read_motion(Path("clip.npz"), g1, HINTS))


@cache
def torchscript():
    layers = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ELU(), torch.nn.Linear(4, 2))
    torch.jit.save(torch.jit.script(layers), file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@trying(200, st.data())
def test_torchscript_files(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in torchscript().items():
            archive.writestr(name, damaged(content, data.draw) if "data.pkl" in name else content)
    (path := Path(f"{hash(file.getvalue())}.pt")).write_bytes(file.getvalue())
    runs_or_is_refused(lambda: open_session(path))


def use_recording():
    recording = load_recording(Path("run.mcap"))
    recording.falls()
    export_table(recording, Path("run.npz"))
    first_difference(recording, load_policy)
    branch(recording, 0.4, load_policy).run(0.5)


@trying(100, st.data())
def test_damaged_recordings(data):
    Path("run.mcap").write_bytes(damaged(RECORDING.read_bytes(), data.draw))
    runs_or_is_refused(use_recording)


@trying(150, st.data())
def test_misshapen_recordings(data):
    stored = list(NonSeekingReader(io.BytesIO(RECORDING.read_bytes())).iter_messages())
    chosen = data.draw(st.sampled_from([i for i, m in enumerate(stored) if m[1].topic != "ticks"]))
    with Path("run.mcap").open("wb") as file:
        (writer := Writer(file)).start()
        for i, (_, channel, message) in enumerate(stored):
            content = message.data
            if i == chosen:
                content = json.dumps(spoilt(json.loads(content), data.draw)).encode()
            writer.add_message(writer.register_channel(channel.topic, "json", 0), 0, content, 0)
        writer.finish()
    runs_or_is_refused(use_recording)


def alias_bomb():
    return "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


def zip_bomb(*names):
    """Its directory says 4 GB, which is all that a reader should look at."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, bytes(10**6))
            archive.getinfo(name).file_size = 4 * 10**9
    return file.getvalue()


def list_bomb():
    return pickle.dumps(PICKLED | {"dof_pos": [[0.0] * 10**5] * 10**5})


def zstd_bomb():
    frame = zstandard.compress(bytes(10**8))
    chunk = struct.pack("<QQQII4sQ", 0, 0, 1, 0, 4, b"zstd", len(frame)) + frame
    return b"\x89MCAP0\r\n" + 100 * (struct.pack("<BQ", 6, len(chunk)) + chunk)


TRACK = "bench tracking holosoma_dance wbc --motion-fps=30 --motions"
TOO_MUCH = [
    ("policy.yaml", alias_bomb, "policies check", "once its aliases are expanded"),
    ("robot.yaml", lambda: "a: " + "[" * 60 + "]" * 60, "bench tour holosoma --robot", "50 levels"),
    ("clip.npz", lambda: zip_bomb("qpos.npy"), TRACK, "limit of 1 GB"),
    ("clip.pkl", list_bomb, TRACK, "limit of 300 MB"),
    ("clip.pkl", lambda: b"Nr\xff\xff\xff\x7f.", TRACK, "not a readable pickle"),
    ("run.mcap", zstd_bomb, "replay --verify", "limit of 2 GB"),
    ("0-999999999", str, "bench tour holosoma --seeds", "100,000"),
    ("99998x99998", str, f"video {RECORDING} -o x.mp4 --size", "3840"),
]


@pytest.mark.parametrize("name, content, arguments, words", TOO_MUCH, ids=[c[0] for c in TOO_MUCH])
def test_too_much_is_refused_under_a_cap(mirror, name, content, arguments, words):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    Path(name).write_bytes(made if isinstance(made := content(), bytes) else made.encode())
    done = subprocess.run(
        command(*arguments.split(), name), preexec_fn=cap, capture_output=True, text=True
    )
    assert done.returncode == 2 and words in done.stderr, done.stderr
