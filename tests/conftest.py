import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock
from hub_mock import Hub

ROOT = Path(__file__).parent.parent
MIRROR = Path(os.environ.get("SUREFOOT_MIRROR") or ROOT.parent / "shared" / "mirror").resolve()
WORKER = os.environ.get("PYTEST_XDIST_WORKER", "gw0")  # Tests clear parts of their cache.

os.environ |= {
    "MUJOCO_GL": "disable",
    "OPENBLAS_NUM_THREADS": "1",
    "SUREFOOT_CACHE": str(ROOT / ".pytest_cache" / "surefoot" / WORKER),
    "SUREFOOT_MIRROR": str(MIRROR),
    "HF_ENDPOINT": "http://127.0.0.1:9",  # Tests of the Hub put their own mock here.
}
os.environ.pop("DISPLAY", None)

from surefoot.bench.campaign import planning
from surefoot.cli.main import main
from surefoot.files import assets
from surefoot.files.paths import cache_folder
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import Recorder
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.robots import find_robot, load_robot


def pytest_collection_modifyitems(items):
    for item in items:
        if "tour" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def wheels():
    """The only downloads of a test run. After them the tests are offline."""
    os.environ.pop("SUREFOOT_OFFLINE", None)
    for name in ("g1", "t1", "go1", "g1_motiondecode", "franka", "ur5e"):
        load_robot(find_robot(name))
    for name in ("holosoma_t1", "holosoma_dance"):
        assets.fetch(from_catalogue(name).file.downloads)
    os.environ["SUREFOOT_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def mirror():
    if not MIRROR.is_dir():
        assert not os.environ.get("CI"), "CI must run with the mirror"
        pytest.skip("SUREFOOT_MIRROR does not name a mirror of the third-party files")
    return MIRROR


@pytest.fixture
def samples(mirror, monkeypatch):
    """More third-party files, laid out as the mirror is. They take its place."""
    monkeypatch.setenv("SUREFOOT_MIRROR", str(folder := mirror.parent / "samples"))
    return folder


@pytest.fixture(scope="session")
def g1():
    return load_robot(find_robot("g1"))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*arguments, expect=0):
        capsys.readouterr()
        outcome = Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert outcome.code == expect, outcome
        return outcome

    return run


@pytest.fixture
def refused(cli):
    """Runs a command that must end with exit code 2 and one line, which is returned."""

    def run(*arguments):
        lines = cli(*arguments, expect=2).err.splitlines()
        assert lines[-1].startswith("Error: "), lines
        return lines[-1]

    return run


def command(*arguments):
    return [sys.executable, "-m", "surefoot.cli.main", *map(str, arguments)]


def run(*arguments, expect=0):
    """In a process of its own. Returns all that it printed."""
    done = subprocess.run(command(*arguments), capture_output=True, text=True, check=False)
    assert done.returncode == expect, done.stderr
    return done.stdout + done.stderr


def rows_of(folder):
    return list(csv.DictReader(Path(folder, "runs.csv").read_text(encoding="utf-8").splitlines()))


@pytest.fixture
def hub(monkeypatch, tmp_path, wheels):
    shutil.rmtree(cache_folder() / "hub", ignore_errors=True)
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        yield server
        server.shutdown()


def plan(suite, policies, **options):
    """A campaign and its cases."""
    return planning.plan(suite, policies, planning.suite_options(suite, options), print)


def recorder_for(policy="holosoma", robot="g1", **setup):
    source = from_catalogue(policy) if isinstance(policy, str) else policy
    setup = Setup(robot=find_robot(robot), policy=source.as_data(), **setup)
    return Recorder(Episode(setup, load_policy))


@pytest.fixture(scope="session")
def tour(tmp_path_factory, wheels):
    """A real result folder: two policies on three seeds, with a video of a fall for each."""
    base = tmp_path_factory.getbasetemp()
    made = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "tour"
    flags = "--seeds=0-2", "--jobs=2", "--videos=1", "--out", made
    with FileLock(made.with_suffix(".lock")):  # The test processes make it once, between them.
        if not made.exists():
            arguments = command("bench", "tour", "holosoma", "holosoma_ppo", *flags)
            subprocess.run(arguments, check=True, capture_output=True)
    return shutil.copytree(made, tmp_path_factory.mktemp("results") / "tour")
