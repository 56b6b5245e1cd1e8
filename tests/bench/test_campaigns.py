"""Whatever goes wrong costs one run at most, here or on a cluster."""

import itertools
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from conftest import ROOT, command, rows_of
from suite_samples import write_suite

from surefoot.bench import evaluate
from surefoot.bench.campaign.request import Request
from surefoot.bench.campaign.results import Results
from surefoot.bench.campaign.runner import run_campaign
from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.files.pool import WorkerOptions, map_unordered
from surefoot.files.workers import Worker, WorkerLostError
from surefoot.policies.catalogue import from_catalogue
from surefoot.sim import InputError

ICY = ("bench", "scenarios", "--tests=friction/icy_straight", "--videos=none")
ON_LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
FAULTY = """
import ctypes, os, pathlib, time
from surefoot.policies import Adapter
from surefoot.sim import Action

class Stands(Adapter):
    def act(self, state, goal):
        return Action(self.robot.stance, self.robot.kp, self.robot.kd)

class Throws(Adapter):
    def act(self, state, goal):
        print("noise on stdout")
        raise KeyError("obs")

class Nan(Adapter):
    def act(self, state, goal):
        return Action(self.robot.stance * float("nan"), self.robot.kp, self.robot.kd)

class Crashes(Adapter):
    def act(self, state, goal):
        ctypes.string_at(0)

class Exits(Adapter):
    def act(self, state, goal):
        raise SystemExit(3)

class Hangs(Adapter):
    def act(self, state, goal):
        pathlib.Path(f"{os.getpid()}.pid").touch()
        ctypes.PyDLL(None).sleep(1000)  # It holds the interpreter's lock meanwhile.
"""


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.mark.slow
def test_a_faulty_policy_costs_its_own_run_alone(cli):
    Path("faulty.py").write_text(FAULTY)
    causes = {
        "Throws": "KeyError: 'obs'",
        "Nan": "NaN",
        "Crashes": "Segmentation fault",
        "Exits": "exit status 3",
        "Hangs": "it hung in faulty.py, line",
    }
    bench = (
        *ICY,
        *(f"faulty.py:{name}" for name in (*causes, "Stands")),
        "--repeats=1",
        "--out=out",
    )
    cli(*bench, "--hang-timeout=2", "--jobs=2")
    rows = {row["policy"]: row for row in rows_of("out")}
    assert rows.pop("Stands")["outcome"] == "fell"
    for name, words in causes.items():
        assert rows[name]["outcome"] == "error" and words in rows[name]["detail"]
    again = (*ICY, "faulty.py:Throws", "--repeats=1", "--out=out")
    assert "0 runs to make" in cli(*again).err
    assert "1 run to make" in cli(*again, "--retry-errors").err


@pytest.mark.slow
def test_no_worker_outlives_its_parent_even_if_it_hangs():
    Path("faulty.py").write_text(FAULTY)
    parent = subprocess.Popen(command(*ICY, "faulty.py:Hangs", "--jobs=2", "--hang-timeout=999"))
    wait_for(lambda: len(list(Path().glob("*.pid"))) == 2)
    workers = psutil.Process(parent.pid).children(recursive=True)
    parent.kill()
    parent.wait()

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(workers) == 2 and wait_for(lambda: all(map(is_gone, workers)))


@pytest.mark.slow
def test_ctrl_c_is_clean_wherever_it_lands_in_the_wait_for_results():
    def interrupt_at(point):
        points = itertools.count()

        def profile(frame, event, argument):
            # Python acts on a signal as a function begins, or after a call into C.
            if event in ("call", "c_return") and next(points) == point:
                raise KeyboardInterrupt

        return profile

    others = set(psutil.Process().children())
    for point in itertools.count():
        results = map_unordered(time.sleep, [0.002] * 9, WorkerOptions(jobs=1))
        next(results)
        try:
            sys.setprofile(interrupt_at(point))
            next(results), next(results)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.setprofile(None)
            results.close()
    assert point > 3 and wait_for(lambda: set(psutil.Process().children()) <= others)


def test_a_worker_that_is_closed_while_it_starts_leaves_no_process(monkeypatch):
    worker, popen, started = Worker(time.sleep), subprocess.Popen, []
    closer = threading.Thread(target=worker.close)

    def popen_during_ctrl_c(*arguments, **options):
        closer.start()
        closer.join(0.2)  # It must wait, or the process would find its log's folder gone.
        started.append(popen(*arguments, **options))
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", popen_during_ctrl_c)
    for _ in range(2):
        with pytest.raises(WorkerLostError):
            worker(5)
    closer.join()
    assert [process.returncode for process in started] == [-signal.SIGKILL]


@pytest.mark.slow
def test_a_runner_keeps_its_workers_between_rounds():
    write_suite([new_row("a/one", "x", 0.2), new_row("a/two", "x", 0.2)])
    request = Request.of("suite", ["holosoma", "holosoma_ppo"], "out", {"jobs": 1}, print)
    others = set(psutil.Process().children())

    def workers_in_each_round(runner):
        for key in zip(request.campaign.labels, request.cases, strict=True):
            assert all(run.completed for run in runner.make([key]))
            yield set(psutil.Process().children()) - others

    with run_campaign(request, lambda runner: [*workers_in_each_round(runner)], print) as done:
        results, (first, second) = done
    assert len(first) == 1 and first == second and results.labels == ["holosoma", "holosoma_ppo"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.slow
def test_a_scheduler_without_surefoot_gets_a_sentence(refused):
    port = free_port()
    script = "import sys; sys.modules['surefoot'] = None; from dask.__main__ import main; main()"
    arguments = [sys.executable, "-c", script, "scheduler", f"--port={port}", *ON_LOOPBACK]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            assert any("Scheduler at" in line for line in scheduler.stderr)
            message = refused(*ICY, "holosoma", f"--scheduler=tcp://127.0.0.1:{port}")
        finally:
            scheduler.kill()
    assert "cannot import Surefoot" in message


@pytest.mark.slow
def test_a_full_disk_loses_nothing_and_more_runs_extend_a_folder(cli):
    bench = (*ICY, "holosoma", "--recordings-gb=0", "--out=cut")
    cli(*bench, "--repeats=1")
    (run,) = results = Results(Path("cut"))
    for _ in range(400):  # Repeated lines make the journal the folder's largest file.
        results.add(run)
    limit = Path("cut/runs.jsonl").stat().st_size + 100
    assert limit > Path("cut/campaign.json").stat().st_size

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    more = (*bench, "holosoma_ppo", "--repeats=3")
    full = subprocess.run(
        command(*more), preexec_fn=fill_up, capture_output=True, text=True, check=False
    )
    assert full.returncode == 2 and "runs.jsonl: File too large" in full.stderr
    assert "5 runs to make" in cli(*more).err and not Path("cut/recordings").exists()
    cli(*ICY, "holosoma", "holosoma_ppo", "--repeats=3", "--out=whole")
    assert Path("cut/runs.csv").read_bytes() == Path("whole/runs.csv").read_bytes()
    cli("export", "cut", "--repeat=2", "--policy=holosoma", "-o", "again.csv")


@pytest.mark.slow
def test_another_mujoco_or_suite_is_refused_by_name(cli, refused):
    write_suite([new_row("a/one", "x", 1)])
    bench = ("bench", "suite", "holosoma", "--repeats=1", "--videos=none", "--out=out")
    cli(*bench)
    manifest = json.loads((path := Path("out/campaign.json")).read_bytes())
    path.write_text(
        json.dumps(manifest | {"versions": manifest["versions"] | {"mujoco": "3.11.0"}})
    )
    assert "MuJoCo 3.11.0 and 4.2.0" in refused(*bench)
    write_suite([new_row("a/one", "x", 2)])
    assert "the tests or settings of the suite" in refused(*bench)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_results(cli, tmp_path):
    known = from_catalogue("holosoma")
    Path("mine").mkdir()
    shutil.copy(known.folder() / known.file.network, "mine/policy.onnx")
    bench = (*ICY, "mine", "holosoma_ppo", "--repeats=8")
    cli(*bench, "--out=local")

    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    worker = [
        *dask,
        "worker",
        address,
        *ON_LOOPBACK,
        "--nthreads=1",
        "--no-nanny",
        "--local-directory=.",
    ]
    cluster = [
        subprocess.Popen(arguments, cwd=elsewhere)
        for arguments in ([*dask, "scheduler", f"--port={port}", *ON_LOOPBACK], worker, worker)
    ]
    try:
        campaign = subprocess.Popen(command(*bench, "--out=far", "--scheduler", address))
        cluster.append(campaign)
        wait_for(lambda: len(list(elsewhere.rglob("policy.onnx"))) == 2)
        shutil.rmtree("mine")  # The workers have only what was sent to them,
        shutil.rmtree("far/inputs")
        wait_for(lambda: Path("far/runs.jsonl").stat().st_size)
        assert campaign.poll() is None
        cluster[1].send_signal(signal.SIGKILL)
        assert campaign.wait(120) == 0
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    for name in ("runs.csv", *(f"recordings/{name}" for name in os.listdir("local/recordings"))):  # noqa: PTH208
        assert Path("far", name).read_bytes() == Path("local", name).read_bytes()


@pytest.mark.slow
def test_the_documented_training_loop_runs():
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S
    )[:1]
    Path("train.py").write_text(example)
    done = subprocess.run([sys.executable, "train.py"], capture_output=True, text=True, check=True)
    assert re.fullmatch(r"(step \d+: score 0\.\d+.*\n){2}", done.stdout)
    with pytest.raises(InputError, match="sedes"):
        evaluate("tour", "holosoma", out="out", sedes="1")


@pytest.mark.slow
def test_retrying_errors_forgets_none_that_it_does_not_make_again(cli):
    Path("faulty.py").write_text(FAULTY)
    bench = ("bench", "tour", "faulty.py:Throws", "--videos=none", "--out=out")
    cli(*bench, "--seeds=0-1")
    cli(*bench, "--seeds=1-2", "--retry-errors")
    assert [row["seed"] for row in rows_of("out")] == ["0", "1", "2"]


@pytest.mark.slow
def test_an_adapter_may_read_beside_itself_and_is_blamed_for_a_bad_snapshot(cli):
    Path("gain.txt").write_text("1")
    Path("faulty.py").write_text(
        FAULTY + "\nGAIN = pathlib.Path(__file__).with_name('gain.txt').read_text()\n"
        "class Hoards(Stands):\n    def snapshot(self): raise OSError('full')\n"
    )
    cli(*ICY, "faulty.py:Hoards", "faulty.py:Stands", "--repeats=1", "--out=out")
    hoards, stands = rows_of("out")
    assert "its snapshot failed" in hoards["detail"] and stands["outcome"] == "fell"


@pytest.mark.slow
def test_a_fallen_policy_whose_actions_run_away_has_fallen_not_diverged(mirror, cli):
    cli(
        "bench",
        "scenarios",
        "rl_lab",
        "--tests=friction/icy_floor",
        "--repeats=1",
        "--videos=none",
        "--out=out",
    )
    assert rows_of("out")[0]["outcome"] == "fell"


@pytest.mark.slow
def test_the_gate_tests_a_new_label_beside_a_shared_one(cli):
    Path("faulty.py").write_text(FAULTY)
    bench = (
        "bench",
        "scenarios",
        "--tests=locomotion/backward_walk",
        "--repeats=8",
        "--videos=none",
    )
    cli(*bench, "base=faulty.py:Throws", "step1=holosoma", "--out=old")
    cli(*bench, "base=faulty.py:Throws", "step2=faulty.py:Throws", "--out=new")
    assert "new step2" in cli("compare", "old", "new", "--fail-if-worse", expect=1).err
