"""A deploy program in the place of a policy's network."""

import zlib
from collections.abc import Sequence

import numpy as np

from ...files import watchdog
from ...files.errors import InputError
from ...sim.control import Action, Goal, LateError, ProgramError, Snapshot, State
from ...sim.crane import Crane
from ...sim.events import Release
from ...sim.robots import Robot
from ...sim.world import World
from ..schema import DeployProgram
from .buttons import RELEASE_AFTER_S, Buttons
from .connection import Connection
from .messages import Remote, motors_of
from .pacing import MOST_LOST_S, WINDOW_S
from .process import ClockChoice, Process, require_runnable
from .report import ProgramReport

_MOST_TICKS_KEPT = 100_000


def remote_for(program: DeployProgram, velocity: Sequence[float], keys: int) -> Remote:
    """Returns the remote with its sticks where they ask for a velocity, as far as they go."""
    sticks = (min(max(v / full, -1), 1) for v, full in zip(velocity, program.sticks, strict=True))
    return Remote(keys, *sticks)


class ProgramController:
    """Starts a program before its first tick, and then passes states to it and commands back.

    A program has no rewind. On the virtual clock it is started again, and given the same states.
    """

    def __init__(self, program: DeployProgram, robot: Robot) -> None:
        require_runnable(program)
        motors_of(robot, program.messages)
        self._program, self._robot = program, robot
        self.clock: ClockChoice = program.clock
        self.is_strict = True
        """Whether a run ends as invalid once the simulation has fallen behind."""
        self._process: Process | None = None
        self._connection: Connection | None = None
        self._buttons: Buttons | None = None
        self._is_running = False
        self._overrun_s = 0.0
        self._chords: list[str] = []
        self._sent: list[bytes] = []
        self._rewound_to: Snapshot | None = None

    @property
    def repeats(self) -> bool:
        """Whether its runs repeat bit for bit."""
        return self.clock == "virtual"

    @property
    def is_running(self) -> bool:
        """Whether it has started, and the crane has let go."""
        return self._is_running and not self._rewound_to

    @property
    def is_behind(self) -> bool:
        """Whether the simulation has just lost more time than a valid run may."""
        pacer = self._connection and self._connection.pacer
        return bool(pacer and pacer.recently_lost_s > MOST_LOST_S)

    @property
    def output(self) -> Sequence[str]:
        """The last lines that it has printed."""
        return list(self._process.output) if self._process else []

    def report(self) -> ProgramReport | None:
        """Returns what is known of its latest start, if it has had one."""
        return self._connection and self._connection.report()

    def _connect(self, tick_s: float) -> tuple[Connection, Buttons]:
        self.stop()
        self._connection, self._process = None, Process(self._program, self.clock)
        self._connection = connection = Connection(
            self._program, self._robot, tick_s, self._process
        )
        self._buttons = Buttons(self._program.buttons, connection)
        self._sent = []
        connection.sent = self._sent if self.repeats else None
        return connection, self._buttons

    def before_tick(self, world: World, tick_steps: int) -> Release | None:
        """Unless it is running, starts it with the robot on a crane, and presses its buttons."""
        tick_s = tick_steps * world.physics.step_s
        if self._rewound_to:
            self._start_again(self._rewound_to, tick_s)
        if self._is_running:
            return None
        connection, buttons = self._connect(tick_s)
        crane = Crane(world, tick_steps)
        while (since_s := buttons.since_run_key_s) < RELEASE_AFTER_S:
            watchdog.feed()
            if since_s < 0:
                crane.keep_feet_on_floor()
            connection.exchange(crane.read(), Remote(buttons.keys()))
            crane.tick(connection.action)
        if not connection.command:
            connection.fail_by_crc()
        release = crane.let_go()
        connection.start_figures()
        self._is_running = True
        return release

    def act(self, state: State, goal: Goal) -> Action:
        """Sends the state, with the velocity command on the sticks. Returns the newest command."""
        connection, buttons = self._connection, self._buttons
        assert connection and buttons
        while self._chords:
            buttons.press(self._chords.pop(0))
        remote = remote_for(self._program, goal.velocity, buttons.keys())
        connection.overrun_s = self._overrun_s
        connection.exchange(state, remote)
        if self.is_strict and self.is_behind and connection.pacer:
            raise LateError(
                f"the simulation fell {1000 * connection.pacer.recently_lost_s:.0f} ms behind the "
                f"wall clock within {WINDOW_S:g} s; this machine was too busy, and the program is "
                "not to blame"
            )
        connection.require_recent_command()
        if buttons.since_run_key_s <= 2 * WINDOW_S:
            self._require_driving(connection, buttons)
        if connection.ticks > _MOST_TICKS_KEPT:
            connection.sent, self._sent = None, []
        vx, vy, wz = self._program.sticks
        connection.action.velocity = remote.forward * vx, remote.left * vy, remote.turn * wz
        return connection.action

    def _require_driving(self, connection: Connection, buttons: Buttons) -> None:
        """It has a moment to react to the last button. After that the robot would only collapse."""
        action = connection.action
        if buttons.since_run_key_s > 0.3 and not (action.kp.any() or np.any(action.torque)):
            if len(connection.switched_off):
                connection.fail("leaves every joint limp, as its motors have the mode 0; send 1")
            connection.fail(
                f"leaves every joint limp after the buttons {self._program.buttons or '(none)'}; "
                "check that they are the ones that start it, and the waits between them"
            )

    def press(self, chord: str) -> None:
        """Presses a button of the remote for a moment."""
        self._chords.append(chord)

    def set_overrun(self, overrun_s: float) -> None:
        """On the virtual clock, makes the program take this long to work out each command."""
        self._overrun_s = overrun_s

    def stop(self) -> None:
        """Ends the program. The next tick would start it again."""
        self._is_running, self._rewound_to = False, None
        if self._process:
            self._process.stop()

    reset = stop

    def snapshot(self) -> Snapshot:
        """Returns how far it has got. The states that it was sent stay here."""
        if self._rewound_to:
            return self._rewound_to | {"overrun_s": self._overrun_s}
        snapshot: Snapshot = {"overrun_s": self._overrun_s, "is_running": self._is_running}
        if self._is_running and self._connection and self._buttons:
            ticks = self._connection.ticks
            snapshot |= {
                "ticks": ticks,
                "state": self._fingerprint(ticks),
                "command": zlib.crc32(self._connection.command),
                "presses": list(self._buttons.presses),
            }
        return snapshot

    def _fingerprint(self, ticks: int) -> int | None:
        return zlib.crc32(self._sent[ticks - 1]) if ticks <= len(self._sent) else None

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to before its start or, on the virtual clock, to a moment of its last run."""
        self._overrun_s = snapshot["overrun_s"]
        if not snapshot["is_running"]:
            self.stop()
            return
        if not self.repeats:
            raise InputError(
                "a program has no rewind, and on the wall clock its runs do not repeat; "
                "it can only be watched, or started afresh"
            )
        fingerprint = self._fingerprint(snapshot["ticks"])
        if fingerprint is None or fingerprint != snapshot["state"]:
            raise InputError("a program has no rewind, and this run's start is no longer kept")
        if self.snapshot() != snapshot:
            self._rewound_to = snapshot

    def _start_again(self, snapshot: Snapshot, tick_s: float) -> None:
        packets = self._sent[: snapshot["ticks"]]
        connection, buttons = self._connect(tick_s)
        for packet in packets:
            watchdog.feed()
            buttons.keys()
            connection.exchange_packet(packet)
        if zlib.crc32(connection.command) != snapshot["command"]:
            self.stop()
            raise ProgramError(
                "the program has no rewind, and started again it gave other commands for the "
                "same states; seed any random numbers that it draws"
            )
        buttons.presses, self._is_running = list(snapshot["presses"]), True
        connection.start_figures()
