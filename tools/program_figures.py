"""Measures the figures in docs/validation.md of two public deploy programs, as they are.

    python tools/program_figures.py holosoma ENVIRONMENT
    python tools/program_figures.py deploy-real CHECKOUT PYTHON

ENVIRONMENT is a virtual environment with `holosoma-inference[unitree]`. CHECKOUT is one of
unitree_rl_gym, and PYTHON has torch, scipy and Unitree's Python SDK. Exits with 1 if the program
walks too slowly, or if this machine was too busy for a valid run.
"""

import os
import shlex
import sys
import tempfile
import time
from pathlib import Path

import psutil

from surefoot.diagnosis.routine import Subject
from surefoot.diagnosis.trial import StopRule, run_trial, until_valid
from surefoot.files.errors import InputError
from surefoot.policies.policy import program_of
from surefoot.policies.program_import import ProgramCall, import_program
from surefoot.recordings.recorder import Recorder
from surefoot.sim.events import Drive
from surefoot.sim.robots import find_robot
from surefoot.sim.tasks.task import FreeDrive

SETTLED_S, END_S = 3, 13


def cpu_s() -> tuple[float, float]:
    """The CPU time of Surefoot with its end of DDS, and of the program."""
    ours, theirs = time.process_time(), 0.0
    for process in psutil.Process().children(recursive=True):
        used_s = sum(process.cpu_times()[:2])
        if "child.bridge" in " ".join(process.cmdline()):
            ours += used_s
        else:
            theirs += used_s
    return ours, theirs


def walk(subject: Subject, asked_m_s: float) -> float:
    """Prints the figures of one recorded walk, and returns its speed."""
    recorder = Recorder(episode := subject.episode(FreeDrive()))
    recorder.send(Drive(velocity=(asked_m_s, 0, 0)))
    run_trial(recorder, StopRule(SETTLED_S))
    before, started_s = cpu_s(), time.monotonic()
    result = run_trial(recorder, StopRule(END_S))
    if not result.survived:
        raise InputError(f"the walk ended as {result.outcome}: {result.detail}")
    span_s, program = END_S - SETTLED_S, program_of(episode.policy)
    ours, theirs = ((now - then) / span_s for now, then in zip(cpu_s(), before, strict=True))
    report = program and program.report()
    assert report
    rows = slice(recorder.recording.index_at(SETTLED_S), None)
    speed_m_s = float(recorder.recording.measured_velocity(rows)[:, 0].mean())
    print(
        f"{speed_m_s:.3f} m/s for {asked_m_s}, on the {report.clock} clock at "
        f"{span_s / (time.monotonic() - started_s):.1f} times real time. Cores: {ours:.2f} ours, "
        f"{theirs:.2f} the program's. Loop: {report.loop_hz} Hz. Lost: {report.lost_ms or 0} ms."
    )
    return speed_m_s


def measure(call: ProgramCall, robot: str | Path, asked_m_s: float) -> float:
    """Imports a program, and returns how fast it walks."""
    source = find_robot(robot)
    with tempfile.TemporaryDirectory() as folder:
        policy, _ = import_program(call, Path(folder), source, print)
    return until_valid(lambda: walk(Subject(policy, source), asked_m_s))


def holosoma(environment: Path) -> bool:
    """Whether holosoma's client walks at 0.38 m/s for 0.5."""
    (network,) = environment.glob("lib/*/*/holosoma_inference/models/loco/g1_29dof/fastsac*.onnx")
    words = [f"{environment}/bin/python", "-m", "holosoma_inference.run_policy"]
    words += ["inference:g1-29dof-loco", "--task.use-joystick", "--task.interface", "lo"]
    words += ["--secondary", "none", "--task.model-path", str(network)]
    return measure(ProgramCall(shlex.join(words), "holosoma"), "g1", 0.5) >= 0.38


def deploy_real(checkout: Path, python: Path) -> bool:
    """Whether unitree_rl_gym's program walks at 0.34 m/s for 0.4, on its own model."""
    os.chdir(checkout / "deploy/deploy_real")
    path = os.pathsep.join(filter(None, (str(checkout), os.environ.get("PYTHONPATH"))))
    command = f"PYTHONPATH={shlex.quote(path)} {shlex.quote(str(python))} deploy_real.py lo g1.yaml"
    model = checkout / "resources/robots/g1_description/scene.xml"
    return measure(ProgramCall(command, "unitree_rl_gym"), model, 0.4) >= 0.34


if __name__ == "__main__":
    if (sys.argv[1:2], len(sys.argv)) not in ((["holosoma"], 3), (["deploy-real"], 4)):
        sys.exit(__doc__)
    paths = [Path(word).absolute() for word in sys.argv[2:]]
    try:
        sys.exit(not (holosoma if sys.argv[1] == "holosoma" else deploy_real)(*paths))
    except InputError as error:
        sys.exit(f"Error: {error}")
