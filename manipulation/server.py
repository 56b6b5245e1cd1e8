"""A policy that runs in a server, such as openpi's."""

import weakref
from typing import Any

import numpy as np

from ..files.errors import InputError, error_context
from ..policies.adapter import Adapter
from ..policies.schema import Server
from ..sim.control import Action, Goal, Snapshot, State
from ..sim.robots import Robot
from .conventions import CONVENTIONS
from .hand import Hand
from .openpi_client import Connection
from .task import Manipulation, task_of


class ServerPolicy(Adapter):
    """Asks a server for actions. Each episode has its own connection, as there is no reset."""

    def __init__(self, robot: Robot, server: Server) -> None:
        super().__init__(robot)
        self._server, self._connection = server, Connection(server.url, server.timeout_s)
        weakref.finalize(self, self._connection.close)
        asks_for_noise = self._connection.metadata.get("supports_client_noise") is True
        name = server.convention or ("axis" if asks_for_noise else "libero")
        self.convention = CONVENTIONS[name](Hand(robot))

    def reset(self) -> None:
        self._queued, self._calls = self.convention.initial_actions, 0
        self._last_targets: np.ndarray | None = None

    def snapshot(self) -> Snapshot:
        """Returns what is kept on our side. A server's state cannot be rewound."""
        return {"coming": self._queued, "calls": self._calls, "targets": self._last_targets}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        self._queued, self._calls = snapshot["coming"], snapshot["calls"]
        self._last_targets = snapshot["targets"]

    def act(self, state: State, goal: Goal) -> Action:
        if not len(self._queued):
            with error_context(f"the server at {self._server.url}"):
                reply = self._connection.request(self._request(task_of(goal), state))
                self._queued = self._rows_of(reply)
        row, self._queued = self._queued[0], self._queued[1:]
        last_targets = state.joint_pos if self._last_targets is None else self._last_targets
        action = self.convention.decode(row, state.joint_pos, last_targets)
        self._last_targets = action.targets
        return action

    def _request(self, task: Manipulation, state: State) -> dict[str, Any]:
        convention, plan, metadata = self.convention, task.plan, self._connection.metadata
        images = map(convention.image, task.look(*convention.render_px))
        values = *images, convention.state(state.joint_pos)
        seen = dict(zip(convention.request_keys, values, strict=True))
        extras = convention.extra_fields(metadata, plan.scenery.task_id, plan.seed, self._calls)
        self._calls += 1
        return {**seen, "prompt": task.prompt, **extras}

    def _rows_of(self, reply: dict[str, Any]) -> np.ndarray:
        rows, width = self.convention.actions_per_request, self.convention.action_size
        if "actions" not in reply:
            raise InputError("its reply has no actions")
        try:
            actions = np.array(reply["actions"], float)
        except (ValueError, TypeError):
            raise InputError("its actions are not a table of numbers") from None
        if actions.ndim != 2 or len(actions) < rows or actions.shape[1] < width:
            raise InputError(
                f"its actions have shape {actions.shape}, and the {self.convention.name} "
                f"convention needs at least ({rows}, {width})"
            )
        if not np.isfinite(actions := actions[:rows, :width]).all():
            raise InputError("its actions hold NaN or infinity")
        return actions
