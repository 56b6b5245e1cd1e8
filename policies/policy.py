"""A loaded policy: steering in front of either a network controller or a Python adapter."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..files import assets, watchdog
from ..files.documents import validate
from ..files.errors import InputError, describe_exception, error_context
from ..sim.control import Action, Goal, Policy, PolicyInfo, Snapshot, State
from ..sim.robots import Robot
from .adapter import CONTROLLERS, Adapter, LoadedAdapter
from .networks.actuator import LoadedActuatorNetwork
from .programs.controller import ProgramController
from .runtime.controller import NetworkController, NetworkLayout, NetworkValues
from .runtime.fitting import fit_to_robot
from .runtime.steering import Steering
from .runtime.wiring import JointWiring
from .schema import PolicyFile
from .schema.commands import dead_band_sizes
from .source import PolicySource


def pairing_warnings(file: PolicyFile, wiring: JointWiring, robot: Robot) -> list[str]:
    """Returns sentences on how a robot differs from the one that a policy was trained for."""
    warnings, names = [], robot.joint_names
    if file.robot not in (robot.source.family, robot.name.lower()):
        warnings.append(
            f"It was trained for {file.robot}, and runs on {robot.name} by its joints' names."
        )
    if rigid := [names[joint] for joint in np.flatnonzero(wiring.rigid & ~robot.passive)]:
        warnings.append(f"Its training robot lacks {', '.join(rigid)}, which are held rigid.")
    if missing := wiring.missing_geoms:
        warnings.append(
            f"Its `collisions` are not applied, since {robot.name} has no geom {missing[0]}."
        )
    return warnings


class LoadedPolicy:
    """A policy that is ready to run on one robot."""

    def __init__(self, source: PolicySource, robot: Robot, store: Path | None = None) -> None:
        self.source, self._robot = source.as_data(), robot
        with error_context(f"policy {source.label}"):
            self.file = file = fit_to_robot(source.file, robot)
            self.wiring = wiring = JointWiring(file, robot)
            folder = source.folder(store)
            self.controller: Adapter | LoadedAdapter | NetworkController | ProgramController
            self.program = ProgramController(file.program, robot) if file.program else None
            if self.program:
                self.controller = self.program
            elif file.adapter:
                with watchdog.watching():
                    self.controller = LoadedAdapter(file.adapter, folder, robot)
            elif file.manipulator:
                self.controller = CONTROLLERS[file.role](file, folder, robot)
            else:
                self.controller = NetworkController(file, folder, robot, wiring)
            networks = tuple(self._actuator_networks(source, store))
        self._steering = Steering(file.steering, file.commands)
        start_pose = np.where(wiring.held, wiring.hold_pose, wiring.default_pose)
        self.info = PolicyInfo(
            role=file.role,
            period_s=file.period_s,
            command_range=np.array([file.commands.vx, file.commands.vy, file.commands.wz]),
            default_pose=np.where(wiring.released | (not file.action), robot.stance, start_pose),
            start=file.training.start,
            delay_steps=file.training.delay_steps,
            actuators=dataclasses.replace(wiring.actuators, networks=networks),
            reading_ages_s=tuple(sorted({term.age_s for term in file.all_terms} - {0})),
            program=self.program,
        )
        self.reset()

    def _actuator_networks(
        self, source: PolicySource, store: Path | None
    ) -> Iterator[LoadedActuatorNetwork]:
        for network, joints in zip(
            self.file.actuators.networks, self.wiring.network_joints, strict=True
        ):
            if network.download:
                folder = assets.fetch([network.download], optional=True)
            else:
                folder = source.folder(store, holding=network.file)
            yield LoadedActuatorNetwork(network, folder / network.file, joints)

    @property
    def warnings(self) -> list[str]:
        """Sentences on how the robot differs from the one that the policy was trained for."""
        return pairing_warnings(self.file, self.wiring, self._robot)

    @property
    def network_layout(self) -> NetworkLayout | None:
        """The names of the network's inputs and outputs, or None for a policy in Python."""
        controller = self.controller
        return controller.layout if isinstance(controller, NetworkController) else None

    @property
    def network_values(self) -> NetworkValues | None:
        """The network's inputs and outputs in the last `act`, or None if there are none."""
        controller = self.controller
        return controller.last_values if isinstance(controller, NetworkController) else None

    @contextmanager
    def _guarding(self, method: str) -> Iterator[None]:
        """Calls a method that may be the user's code, which can hang or fail in any way."""
        try:
            with watchdog.watching():
                yield
        except Exception as error:
            if not self.file.adapter:
                raise
            label, reason = self.source["label"], describe_exception(error)
            raise InputError(f"policy {label}: its {method} failed: {reason}") from None

    def reset(self) -> None:
        """Forgets the past, as before every run."""
        self._steering.reset()
        with self._guarding("reset"):
            self.controller.reset()

    def act(self, state: State, goal: Goal) -> Action:
        """Returns this tick's action. A waypoint is first turned into `goal.velocity`."""
        velocity = goal.velocity
        if goal.waypoint:
            velocity = self._steering.steer(goal.waypoint)
        elif band := self.file.dead_band:
            sizes = dead_band_sizes(velocity, self.file.dead_band_of)
            velocity = [v if size >= band else 0.0 for v, size in zip(velocity, sizes, strict=True)]
        goal.velocity = velocity
        if self.program:
            return self.program.act(state, goal)
        if isinstance(self.controller, NetworkController):
            told_to_walk = goal.waypoint is not None and self._steering.told_to_walk
            return self.controller.act(state, goal, told_to_walk)
        action = self.controller.act(state, goal)
        followed = velocity if action.velocity is None else action.velocity
        vx, vy, wz = map(float, followed)
        limit_nm, of_robot = action.torque_limit, self._robot.torque_limit
        if limit_nm is not None and np.shape(limit_nm) == of_robot.shape:
            limit_nm = np.minimum(limit_nm, of_robot)
        return dataclasses.replace(action, velocity=(vx, vy, wz), torque_limit=limit_nm)

    def snapshot(self) -> Snapshot:
        """Returns everything that the policy remembers."""
        with self._guarding("snapshot"):
            return {"steering": self._steering.snapshot(), "controller": self.controller.snapshot()}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        self._steering.restore(snapshot["steering"])
        with self._guarding("restore"):
            self.controller.restore(snapshot["controller"])


def program_of(policy: Policy) -> ProgramController | None:
    """Returns the deploy program that a policy is, if it is one."""
    return policy.program if isinstance(policy, LoadedPolicy) else None


def load_policy(source: dict[str, Any], robot: Robot, store: Path | None = None) -> LoadedPolicy:
    """Loads a policy that the user has named."""
    return LoadedPolicy(validate(PolicySource, source), robot, store)


def load_stored_policy(
    source: dict[str, Any], robot: Robot, store: Path | None = None
) -> LoadedPolicy:
    """Loads a policy that a recording or a result folder names.

    It never runs code, and connects to no server.
    """
    parsed = validate(PolicySource, source)
    if parsed.file.adapter:
        raise InputError(
            f"policy {parsed.label} is Python code ({parsed.file.adapter}); "
            "add --trust-code if you trust where it came from"
        )
    if parsed.file.program:
        raise InputError(
            f"policy {parsed.label} is a program ({parsed.file.program.command}); "
            "add --trust-code if you trust where it came from"
        )
    if parsed.file.server:
        raise InputError(
            f"policy {parsed.label} is the server at {parsed.file.server.url}; "
            "add --trust-code to connect to it"
        )
    return LoadedPolicy(parsed, robot, store)
