"""`check`, `limits`, `preflight` and `suites calibrate` load a user's code only in workers."""

import json
import os
import shutil
from pathlib import Path

import pytest
from adapter_samples import ADAPTER
from suite_samples import push, write_suite

from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.cli.main import main
from surefoot.diagnosis import limits
from surefoot.diagnosis.preflight import running
from surefoot.files.folders import locked_folder

COMMANDS = ["policies check", "limits", "preflight", "suites calibrate suite"]


@pytest.fixture(autouse=True)
def suite(in_a_scratch_folder):
    row = new_row("push/chest_400n", "x", 4, events=[push(400)])
    write_suite([row], tests=[{"id": "push/chest_400n"}])


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_json_is_valid_with_an_adapter_that_prints(name, capfd, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setattr(limits, "PROBES", [])
    monkeypatch.setattr(running, "IMPERFECT_SEEDS", [])
    Path("chatty.py").write_text(f"{ADAPTER}\nprint('loaded in', __import__('os').getpid())")
    main([*name.split(), "chatty.py:Swayer", "--jobs=1", "--json"])
    out, err = capfd.readouterr()
    assert "Swayer" in json.dumps(json.loads(out))
    assert "loaded in" in err and f"loaded in {os.getpid()}\n" not in err


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_an_adapter_that_hangs_is_given_up(name, cli):
    Path("stuck.py").write_text(ADAPTER.replace("self.calls += 1", "while True: pass"))
    arguments = *name.split(), "stuck.py:Swayer", "--jobs=1", "--hang-timeout=0.3"
    _, out, err = cli(*arguments, expect=1 if name == "preflight" else 2)
    assert "it hung in stuck.py, line 11; raise --hang-timeout" in out + err
    assert not Path("runs/limits").exists()


@pytest.mark.parametrize("name", ["limits", "preflight"])
def test_a_second_command_into_one_folder_is_refused(name, refused):
    with locked_folder(Path("out")):
        assert "another command is writing to out" in refused(name, "holosoma", "--out=out")
        assert Path("out/.lock").exists()


@pytest.mark.slow
def test_a_cluster_is_sent_an_adapter_with_what_lies_beside_it(cli, monkeypatch):
    from distributed import LocalCluster

    from surefoot.files.cluster import Cluster

    Path("mine").mkdir()
    Path("mine/gains.py").write_text("STIFFNESS = 8")
    code = ADAPTER.replace("8 * robot.kp", "STIFFNESS * robot.kp")
    Path("mine/code.py").write_text(f"from gains import STIFFNESS\n{code}")
    arguments = "policies", "check", "mine/code.py:Swayer", "--json"
    here = json.loads(cli(*arguments, expect=1).out)
    assert here["trials"][0]["verdict"] == "ok"

    def map_without_the_files(cluster, jobs, map_jobs=Cluster.map):
        shutil.rmtree("mine")  # The worker is on this machine, so it would otherwise see them.
        return map_jobs(cluster, jobs)

    monkeypatch.setattr(Cluster, "map", map_without_the_files)
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster:
        far = cli(*arguments, f"--scheduler={cluster.scheduler_address}", expect=1).out
    assert json.loads(far) == here and not Path("mine").exists()
