"""A policy that runs in a server, such as openpi's."""

import weakref
from typing import Any

import numpy as np

from ..files.errors import InputError, error_context
from ..policies.adapter import Adapter
from ..policies.schema import Server
from ..sim.control import Action, Goal, State
from ..sim.robots import Robot
from .conventions import CONVENTIONS
from .hand import Hand
from .task import Manipulation, task_of
from .wire import Connection


class ServerPolicy(Adapter):
    """Each episode has a connection of its own, since the protocol has no reset."""

    def __init__(self, robot: Robot, server: Server) -> None:
        super().__init__(robot)
        self._server, self._connection = server, Connection(server.url, server.timeout_s)
        weakref.finalize(self, self._connection.close)
        asks_for_noise = self._connection.metadata.get("supports_client_noise") is True
        name = server.convention or ("axis" if asks_for_noise else "libero")
        self.convention = CONVENTIONS[name](Hand(robot))

    def reset(self) -> None:
        self.coming, self.calls = self.convention.opening_rows, 0
        self.targets: np.ndarray | None = None

    def act(self, state: State, goal: Goal) -> Action:
        if not len(self.coming):
            with error_context(f"the server at {self._server.url}"):
                reply = self._connection.ask(self._request(task_of(goal), state))
                self.coming = self._rows_of(reply)
        row, self.coming = self.coming[0], self.coming[1:]
        last_targets = state.joint_pos if self.targets is None else self.targets
        action = self.convention.decoded(row, state.joint_pos, last_targets)
        self.targets = action.targets
        return action

    def _request(self, task: Manipulation, state: State) -> dict[str, Any]:
        convention, plan, metadata = self.convention, task.plan, self._connection.metadata
        images = map(convention.image, task.look(*convention.render_px))
        seen = zip(convention.keys, (*images, convention.state(state.joint_pos)), strict=True)
        extras = convention.extras(metadata, plan.scenery.task_id, plan.seed, self.calls)
        self.calls += 1
        return {**dict(seen), "prompt": task.prompt, **extras}

    def _rows_of(self, reply: dict[str, Any]) -> np.ndarray:
        rows, width = self.convention.executed, self.convention.action_size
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
