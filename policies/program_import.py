"""From a command line to the policy of a deploy program, which is started once to learn of it."""

import math
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..files.documents import split_commas, validate
from ..files.errors import InputError, Notify
from ..sim.episode import Episode, Setup
from ..sim.robots import Robot, RobotSource, load_robot
from .policy import load_policy, program_of
from .program_files import program_source
from .programs.process import ClockChoice, find_executable
from .programs.report import ProgramReport, missing_interface
from .schema import PolicyFile
from .schema.program import presses_of, split_command
from .source import PolicySource
from .writing import write_policy


class Stack(NamedTuple):
    """How the programs of one training stack are started and steered."""

    buttons: str
    sticks: tuple[float, float, float] = (1, 1, 1)
    buttons_of_a_quadruped: str | None = None


# The waits leave room for a loop that runs slowly on the wall clock.
STACKS = {
    "unitree_rl_gym": Stack("start,3.5s,A", (0.8, 0.5, 1.57)),
    "holosoma": Stack("1s,Y,1s,start,2s,A"),
    "unitree_rl_lab": Stack("L2+up,3.5s,R1+X", buttons_of_a_quadruped="L2+A,3.5s,start"),
    "rl_sar": Stack("A,4s,R1+up"),
}
_ROBOTS: dict[str, dict[str, Any]] = {
    "g1": {"messages": "unitree_hg", "mode_machine": 5},
    "g1_23dof": {"messages": "unitree_hg", "mode_machine": 4},
    "h1_2": {"messages": "unitree_hg", "imu": "chest"},
    "h1": {"messages": "unitree_go", "imu": "chest"},
}
_MOST_GO_MOTORS = 20
_INTERFACE = re.compile(r"(eth|wlan|en[opsx]|wl[opsx])[0-9a-f][0-9a-z]{0,9}")
_FAST_PERIOD_S, _SLOW_PERIOD_S = 0.002, 0.01
"""A robot sends its state at 500 Hz. The virtual clock is quicker with fewer."""
_WATCHED_S = 1.0


class StartError(InputError):
    """A program has failed. It may have asked for an `interface` that its namespace lacks."""

    def __init__(self, message: str, output: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.interface = missing_interface(output)


class ProgramCall(NamedTuple):
    """The flags of `policies import --program`."""

    command: str
    buttons: str
    sticks: str | None = None
    clock: str | None = None


def _stack_of(buttons: str) -> Stack | None:
    if stack := STACKS.get(buttons.strip().lower()):
        return stack
    try:
        presses_of("" if buttons.lower() == "none" else buttons)
    except ValueError as error:
        raise InputError(f"--buttons: {error}; or name a stack: {', '.join(STACKS)}") from None
    return None


def _sticks_of(text: str) -> list[float]:
    try:
        sticks = [float(part) for part in split_commas(text)]
    except ValueError:
        sticks = []
    if len(sticks) != 3 or not all(0 < stick < math.inf for stick in sticks):
        raise InputError("--sticks takes three speeds above 0, such as 0.8,0.5,1.57")
    return sticks


def _pinned(command: str) -> tuple[str, list[str]]:
    """The command with its program's whole path, which the PATH of another day may not find."""
    try:
        variables, (name, *arguments) = split_command(command)
    except ValueError as error:
        raise InputError(f"--program: {error}") from None
    found = find_executable(command, Path.cwd())
    arguments = [str(Path(word).expanduser()) if word[:2] == "~/" else word for word in arguments]
    settings = [f"{key}={shlex.quote(value)}" for key, value in variables.items()]
    words = [name if name.startswith(".") else found, *arguments]
    return " ".join([*settings, shlex.join(words)]), arguments


def _first_guess(call: ProgramCall, robot: Robot) -> dict[str, Any]:
    """The `program` key, as far as it is known without starting the program."""
    stack, (command, arguments) = _stack_of(call.buttons), _pinned(call.command)
    buttons = "" if call.buttons.lower() == "none" else call.buttons
    if stack:
        buttons = (not robot.is_humanoid and stack.buttons_of_a_quadruped) or stack.buttons
    words = (word.rpartition("=")[2] for word in arguments)
    fits_go = len(robot.motor_order or ()) <= _MOST_GO_MOTORS
    return {
        "command": command,
        "buttons": buttons,
        "sticks": _sticks_of(call.sticks) if call.sticks else (stack or Stack("")).sticks,
        "interface": next(filter(_INTERFACE.fullmatch, words), "lo"),
        "messages": "unitree_go" if fits_go else "unitree_hg",
    } | _ROBOTS.get(robot.source.family, {})


def _source(name: str, robot: Robot, program: dict[str, Any], period_s: float) -> PolicySource:
    ranges = {
        axis: (-full, full)
        for axis, full in zip(("vx", "vy", "wz"), program["sticks"], strict=True)
    }
    document = {"name": name, "robot": robot.source.family, "period_s": period_s}
    file = validate(PolicyFile, document | {"commands": ranges, "program": program})
    return program_source(file, Path.cwd())


def try_program(
    source: PolicySource, robot: RobotSource, clock: ClockChoice, duration_s: float = _WATCHED_S
) -> ProgramReport:
    """Starts a program on some clock and watches it for a moment, however late the ticks come."""
    episode = Episode(Setup(robot=robot, policy=source.as_data()), load_policy)
    program = program_of(episode.policy)
    assert program
    program.clock, program.is_strict = clock, False
    episode.run(stop=lambda: episode.world.time_s >= duration_s)
    program.stop()
    if episode.ending:
        raise StartError(episode.ending.detail, program.output)
    report = program.report()
    assert report
    return report


def import_program(
    call: ProgramCall, folder: Path, robot_source: RobotSource, notify: Notify
) -> tuple[PolicySource, ProgramReport]:
    """Starts a program, and if it drives the robot, writes its policy into a folder."""
    if (folder / "policy.yaml").exists():
        raise InputError(f"{folder / 'policy.yaml'} exists already; choose another -o")
    robot, name = load_robot(robot_source), folder.resolve().name
    program = _first_guess(call, robot)

    def tried(clock: ClockChoice) -> ProgramReport:
        return try_program(_source(name, robot, program, _FAST_PERIOD_S), robot_source, clock)

    notify(
        "Starting the program. It has no network but a loopback of its own, so it cannot reach a "
        "robot that way. USB and serial ports are not covered: unplug any robot from them."
    )
    clock: ClockChoice = "wall" if call.clock == "wall" else "either"
    try:
        report = tried(clock)
    except StartError as error:
        if error.interface in (None, program["interface"]):
            raise
        program["interface"] = error.interface
        report = tried(clock)
    if call.clock == "virtual" and report.clock == "wall":
        raise InputError("only a program on Unitree's Python SDK can have the virtual clock")
    program["clock"], period_s = report.clock, _FAST_PERIOD_S
    if report.clock == "virtual" and _suits_slow_period(report):
        period_s = _SLOW_PERIOD_S
    source = _source(name, robot, program, period_s)
    if not (call.sticks or _stack_of(call.buttons)):
        guess = "a full stick means 1 m/s or 1 rad/s; if not, give --sticks, or edit the file"
        assumed = {"assumed": {"program": guess}, "guesses": ["program.sticks"]}
        source = source.model_copy(update=assumed)
    write_policy(source, folder, robot_source)
    return source, report


def _suits_slow_period(report: ProgramReport) -> bool:
    """Whether its loop lasts a whole number of such periods, so that it would lose nothing."""
    periods = 1 / (report.loop_hz * _SLOW_PERIOD_S) if report.loop_hz else 0
    return periods > 0.9 and math.isclose(periods, round(periods), rel_tol=0.03)
