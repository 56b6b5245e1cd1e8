"""Compares Surefoot with the real trainers, on the CPU. Run it with `make conformance`.

It installs them into an environment of their own under runs/conformance/, has them record their own
tasks, and runs tests/policies/test_conformance.py on those. Then it trains for two iterations with
mjlab's own command, and scores that run's folder by its path alone.

`--keep` makes the new traces the ones in tests/conformance/, which the tests use otherwise.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "runs" / "conformance"
PYTHON = WORK / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
TRACES, FIXTURES = WORK / "traces", ROOT / "tests" / "conformance"


def run(*command: object, log: str | None = None, **variables: object) -> None:
    """Runs a command to its end, with its output in a log if one is named. Exits if it fails."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [str(word) for word in command],
        env=environment,
        stdout=subprocess.PIPE if log else None,
        stderr=subprocess.STDOUT,
    )
    if log:
        (WORK / log).write_bytes(done.stdout)
    if done.returncode:
        sys.exit(f"That failed; see {WORK / log}" if log else done.returncode)


def run_trainer(*arguments: object, log: str) -> None:
    """Runs Python in the trainers' environment, without a display or an account."""
    settings = {"MUJOCO_GL": "disable", "WANDB_MODE": "disabled", "PYTHONPATH": ""}
    run(PYTHON, *arguments, log=log, WARP_CACHE_PATH=WORK / "warp", **settings)


def install_trainers() -> None:
    """Makes the trainers' environment, unless it is there and its list of packages is unchanged."""
    lists = [HERE / "trainers.txt", HERE / "dependencies.txt"]
    wanted, marker = b"".join(path.read_bytes() for path in lists), WORK / "venv" / "installed"
    if marker.is_file() and marker.read_bytes() == wanted:
        return
    print("Installing the trainers. This takes a few minutes, once.", flush=True)
    venv.create(WORK / "venv", with_pip=True)
    install = ("-P", "-m", "pip", "install", "--no-compile")
    run_trainer(*install, "--no-deps", "--ignore-requires-python", "-r", lists[0], log="pip.log")
    run_trainer(*install, "-r", lists[1], log="pip.log")
    marker.write_bytes(wanted)


def score_a_fresh_run() -> None:
    """Trains with mjlab's own command, and runs a tour on the folder that it leaves."""
    logs = WORK / "training"
    shutil.rmtree(logs, ignore_errors=True)
    options = "--env.scene.num-envs 2 --agent.max-iterations 2 --agent.logger tensorboard"
    for task in ("Mjlab-Velocity-Flat-Unitree-G1", "Mjlab-Velocity-Rough-Unitree-Go1"):
        print(f"Training {task} for two iterations.", flush=True)
        train = ("-m", "mjlab.scripts.train", task, *options.split(), "--gpu-ids", "None")
        run_trainer(*train, "--log-root", logs / task, log="training.log")
        (folder,) = (logs / task).glob("*/*")
        bench = (sys.executable, "-P", "-m", "surefoot.cli.main", "bench", "tour", folder)
        run(*bench, "--seeds=0", "--jobs=1", "--videos=none", f"--out={logs / task}-scores")


def main(*flags: str) -> None:
    """Exits with a status other than 0 if anything differs."""
    if set(flags) - {"--keep"}:
        sys.exit(__doc__)
    WORK.mkdir(parents=True, exist_ok=True)
    install_trainers()
    shutil.rmtree(TRACES, ignore_errors=True)
    for recorder in sorted(HERE.glob("record_*.py")):
        print(f"Running {recorder.name}.", flush=True)
        run_trainer(recorder, TRACES, log=f"{recorder.stem}.log")
    tests = ROOT / "tests" / "policies" / "test_conformance.py"
    run(sys.executable, "-m", "pytest", "-q", "-s", tests, SUREFOOT_TRACES=TRACES)
    score_a_fresh_run()
    if "--keep" in flags:
        shutil.rmtree(FIXTURES, ignore_errors=True)
        shutil.copytree(TRACES, FIXTURES, ignore=shutil.ignore_patterns("motion.npz"))


if __name__ == "__main__":
    main(*sys.argv[1:])
