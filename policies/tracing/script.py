"""A user's script in a process of its own, making runs on request. `child/` is its other end."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from ...files import isolation
from ...files.errors import InputError, UnavailableError
from ...files.phrases import some_of
from ...sim.robots.xml_text import DROPPED_ATTRIBUTES

LIMIT_S = 120
"""How long a script may take to reach its network, and then for each run."""

_START = """
import importlib.util, json, sys
settings, sys.path[0] = json.loads(sys.argv[1]), sys.prefix
spec = importlib.util.spec_from_file_location("surefoot_child", settings["package"])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
importlib.import_module(spec.name + ".host").Host(settings).run_script()
"""
_ENVIRONMENT = {
    "MUJOCO_GL": "disable",
    "MPLBACKEND": "Agg",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONIOENCODING": "utf-8",
    # Neither a GPU nor a pool of threads survives a fork.
    "CUDA_VISIBLE_DEVICES": "",
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
}
_ITS_OWN_PYTHON = "name the interpreter in which it runs with --python"
_A_TRACE = "log a run and import its network with --trace"


class ScriptCall(NamedTuple):
    """How a user runs their script."""

    path: Path
    arguments: Sequence[str] = ()
    python: str | None = None
    command: Sequence[str] = ()
    """The name of its velocity command, or a name for each axis."""


class Variable(BaseModel):
    """A number in the script that may be part of its velocity command."""

    name: str
    axis: int
    rank: int
    """0 if the user named it, 1 if it is called a command, 2 a velocity, and 3 a stick."""


class Survey(BaseModel):
    """The script as it was when it first called a network. Lists follow `joints`."""

    model_file: Path | None
    model_changes: list[str]
    """The settings of its model that it has changed since, and that no policy file can state."""
    joints: list[str]
    step_s: float
    gravity: list[float]
    mass_kg: float
    armature: list[float]
    damping: list[float]
    friction_loss: list[float]
    variables: list[Variable]
    draws_noise: bool
    pressed: list[str]
    """The keys and buttons that were pressed before it did."""
    stood_in: list[str]
    """The modules that it imports and that are not installed."""


class RawRun(NamedTuple):
    """What `child/runs.py` wrote."""

    arrays: dict[str, np.ndarray]
    calls: list[tuple[int, str]]
    """The tick and the network of each call."""
    networks: dict[str, dict[str, Any]]
    problem: str
    """Why it is shorter than planned."""


class Script:
    """A script that waits at its first call of a network. Each run goes on from there."""

    def __init__(
        self, process: subprocess.Popen[bytes], requests: int, answers: int, folder: Path
    ) -> None:
        self._process, self._folder = process, folder
        self._requests, self._answers = requests, answers
        self.survey = Survey.model_validate(self._answer("ready"))
        self.has_no_network = isolation.has_no_network(process.pid)

    def run(self, **plan: Any) -> RawRun:
        """Makes one run, as `child/runs.py` describes."""
        notes = self._folder / "run.json"
        notes.unlink(missing_ok=True)
        plan = {"seed": 0, "saves": False, "folder": str(self._folder)} | plan
        with open(self._requests, "w", encoding="utf-8", closefd=False) as requests:
            requests.write(json.dumps(plan) + "\n")
        self._answer("done")
        if not notes.is_file():
            raise InputError(f"its process died in a run{self._last_words()}; {_A_TRACE}")
        with np.load(self._folder / "run.npz", allow_pickle=False) as arrays:
            return RawRun(dict(arrays), **json.loads(notes.read_text(encoding="utf-8")))

    def _answer(self, expected: str) -> dict[str, Any]:
        text, deadline = b"", time.monotonic() + LIMIT_S
        while not text.endswith(b"\n"):
            if not select.select([self._answers], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise InputError(
                    f"it was stopped after {LIMIT_S} s{self._last_words()}; it must step MuJoCo "
                    f"and call its network in one thread, with no wait for a person, or {_A_TRACE}"
                )
            if not (more := os.read(self._answers, 1 << 20)):
                raise InputError(f"it could not be started{self._last_words()}; {_ITS_OWN_PYTHON}")
            text += more
        answer = json.loads(text)
        if answer["kind"] != expected:
            raise InputError(self._explained(answer["kind"], answer["detail"], answer["stood_in"]))
        return answer

    def _last_words(self) -> str:
        with (self._folder / "output.txt").open("rb") as output:
            output.seek(max(output.seek(0, os.SEEK_END) - 4000, 0))
            lines = output.read().decode(errors="replace").strip().splitlines()
        return f" (its last line: {lines[-1].strip()[:300]})" if lines else ""

    def _explained(self, kind: str, detail: str, stood_in: list[str]) -> str:
        if kind == "sdk":
            return (
                f"it imports {detail}, by which it could reach a real robot, so it was stopped; "
                "import a program that is meant for the robot with --program, or take the import "
                "out if it only reads a gamepad"
            )
        if kind == "unsuited":
            return f"{detail}; only a legged robot's velocity policy can be learnt"
        if kind == "no network":
            return (
                "it simulates, but calls no network of torch or ONNX Runtime, whatever key is "
                f"pressed{self._last_words()}; check the path of its weights, or {_A_TRACE}"
            )
        if kind == "missing":
            return f"it failed with {detail}; install that, or {_ITS_OWN_PYTHON}"
        what = f"it failed with {detail}"
        if kind == "ended":
            why = f" ({detail})" if detail else self._last_words()
            what = f"it ended before it called a network{why}"
        advice = "run it from the folder that it expects, with its own arguments after --"
        if stood_in:
            advice += f"; if it needs {some_of(stood_in)}, which are missing, {_ITS_OWN_PYTHON}"
        return f"{what}; {advice}"


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def open_script(call: ScriptCall, folder: Path) -> Iterator[Script]:
    """Starts a script, and ends it afterwards. It writes its networks and runs into `folder`."""
    if not hasattr(os, "fork"):
        raise UnavailableError(f"scripts cannot be run on this system; use WSL, or {_A_TRACE}")
    if not call.path.is_file():
        raise InputError("there is no such file")
    if not (python := shutil.which(os.path.expanduser(call.python or sys.executable))):  # noqa: PTH111
        raise InputError(f"--python: {call.python} is no program; name an environment's bin/python")
    (from_us, requests), (answers, to_us) = os.pipe(), os.pipe()
    settings = {
        "package": str(Path(__file__).with_name("child") / "__init__.py"),
        "script": str(call.path.absolute()),
        "arguments": list(call.arguments),
        "command": list(call.command),
        "folder": str(folder),
        "requests": from_us,
        "answers": to_us,
        "limit_s": LIMIT_S + 5,
        "dropped_attributes": list(DROPPED_ATTRIBUTES.values()),
    }
    with ExitStack() as stack:
        for pipe in (requests, answers):
            stack.callback(os.close, pipe)
        with (folder / "output.txt").open("wb") as output:
            process = subprocess.Popen(
                isolation.command_for([python, "-c", _START, json.dumps(settings)]),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | _ENVIRONMENT,
                pass_fds=(from_us, to_us),
                start_new_session=True,
            )
        stack.callback(_stop, process)
        os.close(from_us)
        os.close(to_us)
        yield Script(process, requests, answers, folder)
