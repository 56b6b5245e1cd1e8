"""What the system around a command can do to it: encodings, refused paths, a full disk."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from adapter_samples import ADAPTER
from conftest import command

from surefoot import bench
from surefoot.files.atomic import atomic_file, write_text
from surefoot.files.errors import InputError, error_context
from surefoot.policies.lookup import PolicyFinder

NOT_UTF8 = os.fsdecode(b"caf\xe9")
TOO_LONG = "a" * 300


@pytest.mark.slow
def test_onnx_runtime_leaves_no_device_id_or_events():
    Path("home").mkdir()
    settings = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k and "XDG" not in k}
    script = """
import surefoot.policies.networks
from huggingface_hub import constants
assert constants.HF_HUB_DISABLE_TELEMETRY
"""
    settings.pop("CI", None)  # ONNX Runtime keeps quiet on a CI machine anyway.
    settings |= dict.fromkeys(("HOME", "TMPDIR"), str(Path("home").absolute()))
    subprocess.run([sys.executable, "-c", script], env=settings, check=True)
    assert not list(Path("home").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["cp932", "ascii"])
def test_tables_print_in_any_encoding(encoding):
    settings = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run(command("robots", "show", "g1"), env=settings, capture_output=True)
    assert done.returncode == 0 and "left_knee" in done.stdout.decode(encoding), done.stderr


@pytest.mark.slow
def test_a_daemon_thread_costs_neither_the_exit_code_nor_the_exit_handlers():
    script = """
import atexit, sys, threading, time
from surefoot.cli import main
def command():
    threading.Thread(target=time.sleep, args=[100], daemon=True).start()
    atexit.register(print, "cleaned up")
    return 1
main.main = command
main.run()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "cleaned up\n")


def test_a_label_that_is_not_utf8_is_escaped_and_such_a_file_is_refused():
    (source,) = PolicyFinder().find(f"{NOT_UTF8}=holosoma")
    assert source.label == "caf\\udce9"
    shutil.copyfile(source.folder() / source.file.network, f"{NOT_UTF8}.onnx")
    Path(f"{NOT_UTF8}.py").write_text(ADAPTER)
    for name in (f"{NOT_UTF8}.onnx", f"{NOT_UTF8}.py:Swayer"):
        with pytest.raises(InputError, match="is not UTF-8; rename it"):
            PolicyFinder().find(name)
    write_text(Path("report.html"), NOT_UTF8)
    assert Path("report.html").read_text() == "caf\\udce9"


def test_a_path_that_the_system_refuses_is_bad_input(refused):
    assert refused("report", TOO_LONG).endswith(": File name too long")
    for start in (bench.pick, bench.preflight):
        with pytest.raises(InputError, match="File name too long"):
            start("holosoma", "holosoma_ppo", out=TOO_LONG)
    with pytest.raises(InputError, match="File name too long"):
        bench.evaluate("tour", "holosoma", out=TOO_LONG)


def test_the_longest_file_name_can_be_written():
    write_text(path := Path("a" * 250 + ".json"), "{}")
    assert list(Path().iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_blamed_and_the_target_named():
    Path("source").write_bytes(b"weights")
    with (
        pytest.raises(InputError, match=r"^the disk is full, so out/copy cannot be written"),
        error_context("source"),
        atomic_file(Path("out/copy")) as scratch,
    ):
        scratch.symlink_to("/dev/full")
        shutil.copyfile("source", scratch)
    assert not list(Path("out").iterdir())
