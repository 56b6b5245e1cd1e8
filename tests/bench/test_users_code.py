"""Adapters that change, print or hang, and result folders that leave their maker's machine."""

import json
import shutil
from pathlib import Path

import pytest
import zstandard
from conftest import rows_of
from mcap.records import Chunk
from mcap.stream_reader import StreamReader
from suite_samples import write_suite

from surefoot.bench import evaluate
from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.cli.main import main
from surefoot.files.paths import cache_folder
from surefoot.files.user_files import without_folders
from surefoot.sim import InputError

CODE = """
import os, pathlib, time
import numpy as np
from surefoot.policies import Adapter
from surefoot.sim import Action

HERE = pathlib.Path(__file__).parent

class Leans(Adapter):
    def __init__(self, robot):
        super().__init__(robot)
        print("loading")
        self.lean = self.load()

    def load(self):
        import helper
        return helper.SCALE * float((HERE / "weights.txt").read_text())

    def act(self, state, goal):
        return Action(self.robot.stance + self.lean, self.robot.kp, self.robot.kd)

class Unseen(Leans):
    def load(self):  # Like compiled code, it reads its weights where Python cannot see.
        return float(os.environ["LEAN"])

class Random(Leans):
    def load(self):
        return float(np.random.default_rng().normal(0, 0.05))

class Stuck(Leans):
    def load(self):
        time.sleep(1000)

class Beside(Leans):
    def load(self):
        return float((HERE / "weights.txt").read_text())

class Garbles(Beside):
    def act(self, state, goal):
        raise OSError(f"no {HERE}/caf" + os.fsdecode(bytes([0xE9])))
"""


@pytest.fixture(autouse=True)
def project(monkeypatch, in_a_scratch_folder):
    Path("mine").mkdir()
    Path("mine/code.py").write_text(CODE)
    Path("mine/weights.txt").write_text("0.01")
    Path("helper.py").write_text("SCALE = 1")
    monkeypatch.syspath_prepend(Path.cwd())
    write_suite([new_row("a/stand", "x", 0.4)])


def score(name, **options):
    return evaluate(Path("suite"), f"mine/code.py:{name}", jobs=1, **options)


@pytest.mark.slow
def test_changed_weights_and_modules_are_refused_by_name():
    score("Leans", out="out")
    Path("mine/weights.txt").write_text("0.02")
    Path("helper.py").write_text("SCALE = 10")
    with pytest.raises(InputError, match=r"helper\.py, weights\.txt, which Leans uses, changed"):
        score("Leans", out="out")


@pytest.mark.slow
def test_a_change_that_no_file_shows_is_found_by_its_actions(monkeypatch):
    monkeypatch.setenv("LEAN", "0.01")
    assert score("Unseen", out=None) == score("Unseen")
    (folder,) = Path("runs").iterdir()
    monkeypatch.setenv("LEAN", "0.011")
    with pytest.raises(InputError, match="Unseen now acts differently"):
        score("Unseen", out=folder)


@pytest.mark.slow
def test_an_adapter_that_is_merely_random_resumes():
    assert score("Random", out="out") == score("Random", out="out")


@pytest.mark.slow
def test_loading_can_neither_spoil_json_nor_hang(capfd):
    adapters = ["mine/code.py:Stuck", "mine/code.py:Garbles"]
    flags = ["--hang-timeout=1.5", "--json", "--jobs=1", "--out=out"]
    assert main(["bench", "suite", *adapters, *flags]) == 0
    assert len(json.loads(capfd.readouterr().out)["policies"]) == 2
    garbles, stuck = (row["detail"] for row in rows_of("out"))
    assert stuck.startswith("while loading, it hung in code.py")
    assert garbles.endswith("OSError: no caf\\udce9")


def contents(folder):
    """Every file's bytes, with recordings unpacked."""
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        yield path.read_bytes()
        if path.suffix == ".mcap":
            with path.open("rb") as file:
                records = StreamReader(file, emit_chunks=True).records
                chunks = [record for record in records if isinstance(record, Chunk)]
            yield from (zstandard.decompress(c.data, c.uncompressed_size) for c in chunks)


@pytest.mark.slow
def test_a_result_folder_names_no_folder_of_its_makers_and_replays_elsewhere(cli):
    here = Path.cwd()
    write_suite([new_row("a/stand", "x", 2.5)])
    adapters = [f"{here}/mine/code.py:{name}" for name in ("Beside", "Garbles")]
    evaluate(here / "suite", *adapters, out=here / "out", jobs=1)
    assert len(list(Path("out/recordings").iterdir())) == 2
    assert not any(here.parent.name.encode() in content for content in contents("out"))
    for gone in ("mine", "suite", cache_folder() / "folders"):
        shutil.rmtree(gone)
    flags = ("--policy=Beside", "--verify", "--trust-code", "--json")
    assert json.loads(cli("replay", shutil.move("out", "sent"), *flags).out)["ok"]


@pytest.mark.slow
def test_a_trackers_folder_names_no_folder_of_its_makers(cli):
    cli(
        "bench",
        "tracking",
        "holosoma_dance",
        "--delay=300",
        "--videos=none",
        "--out",
        Path.cwd() / "out",
    )
    for place in (Path.cwd().parent.name, str(cache_folder())):
        assert not any(place.encode() in content for content in contents("out"))
    assert Path("out", rows_of("out/own")[0]["trajectory_path"]).is_file()


@pytest.mark.parametrize(
    "message, expected",
    [
        ("no file '/home/ann lee/w.onnx'", "no file 'w.onnx'"),
        (r"cannot open C:\\Users\\ann\\w.onnx", "cannot open w.onnx"),
        ("3 rad/s at ws://host/a/b in terrain/rough", "3 rad/s at ws://host/a/b in terrain/rough"),
    ],
)
def test_messages_lose_their_folders_and_nothing_else(message, expected):
    assert without_folders(message) == expected
