"""Is it my policy or my wiring?"""

import math
import time
from dataclasses import asdict
from typing import Any

from ..sim.errors import InputError
from ..sim.robot import RobotSource
from .controller import NetworkController
from .mistakes import usual_fixes
from .policy import LoadedPolicy, PolicySource
from .trials import AXES, TrialGround

FIX_BUDGET_S = 14


def check(source: PolicySource, robot: RobotSource) -> dict[str, Any]:
    """The findings, as JSON data. `ok` means that it stands and walks."""
    ground = TrialGround(source, robot)
    policy = ground.episode.policy
    assert isinstance(policy, LoadedPolicy)
    walk = ground.walk()
    trials = [ground.standing, walk, ground.along("strafe", 1, 0.3), ground.along("turn", 2, 0.8)]
    ok = ground.standing.achieved is not None and walk.follows
    findings = {
        "policy": source.label,
        "robot": robot.file.name,
        "ok": bool(ok),
        "assumed": source.assumed,
        "joints": _joint_table(policy, ground),
        "observation": _observation_table(policy),
        "trials": [asdict(trial) | {"follows": bool(trial.follows)} for trial in trials],
        "saturation": ground.saturation(),
        "dead_zones": {axis: ground.dead_zone(i) for i, axis in enumerate(AXES)} if ok else {},
        "warnings": _warnings(policy, ground),
    }
    # A policy that stands and walks but falls when it strafes or turns may be miswired too.
    suspect = not ok or any(trial.achieved is None for trial in trials)
    findings["fixes"] = _fixes(source, robot, ground) if suspect and not source.file.adapter else []
    return findings


def _fixes(source: PolicySource, robot: RobotSource, ground: TrialGround) -> list[dict[str, Any]]:
    """The changes that make it walk, the steadiest first."""
    deadline = time.monotonic() + FIX_BUDGET_S
    tried = [source.file]
    for candidates in usual_fixes(source.file, ground.episode.robot):
        fixes = []
        for words, file in candidates:
            if file not in tried and time.monotonic() < deadline:
                tried.append(file)
                if (unsteadiness := _unsteadiness(source.with_file(file), robot)) is not None:
                    fixes.append({"change": words, "unsteadiness": round(unsteadiness, 3)})
        if fixes:
            return sorted(fixes, key=lambda fix: fix["unsteadiness"])
    return []


def _unsteadiness(source: PolicySource, robot: RobotSource) -> float | None:
    """How far it misses its commands, and how much it wobbles. None if it does not walk."""
    try:
        ground = TrialGround(source, robot)
    except InputError:
        return None
    if ground.standing.achieved is None or not (walk := ground.walk()).follows:
        return None
    total = 0.0
    for trial in (ground.standing, walk, ground.along("turn", 2, 0.8)):
        if trial.achieved is None:
            return None
        total += math.dist(trial.achieved, trial.command) + 0.5 * trial.wobble
    return total


def _joint_table(policy: LoadedPolicy, ground: TrialGround) -> list[dict[str, Any]]:
    wiring, robot = policy.wiring, ground.episode.robot
    if policy.file.adapter:
        return []
    slots = {joint: slot for slot, joint in enumerate(wiring.driven.tolist())}
    rows = []
    for joint in [*slots, *(j for j in range(len(robot.joint_names)) if j not in slots)]:
        owned = wiring.owned[joint]
        rows.append(
            {
                "slot": slots.get(joint),
                "joint": robot.joint_names[joint],
                "role": "left to the robot"
                if not owned
                else "held"
                if wiring.held[joint]
                else "driven",
                "default": float(policy.traits.default_pose[joint]),
                "scale": float(wiring.scale[joint]) if joint in slots else None,
                "kp": float((wiring if owned else robot).kp[joint]),
                "kd": float((wiring if owned else robot).kd[joint]),
            }
        )
    return rows


def _observation_table(policy: LoadedPolicy) -> list[dict[str, Any]]:
    if not isinstance(policy.controller, NetworkController):
        return []
    return [
        {"term": term.term, "size": size, "scale": term.scale, "history": history.model_dump()}
        for observation in policy.controller.observations
        for term, size, history in observation.parts
    ]


def _warnings(policy: LoadedPolicy, ground: TrialGround) -> list[str]:
    world, wiring = ground.episode.world, policy.wiring
    warnings = [f"Unverified: {policy.file.unverified}."] if policy.file.unverified else []
    if chatter := world.chatter_warning(wiring.kp * wiring.owned, wiring.kd * wiring.owned):
        warnings.append(chatter[0].upper() + chatter[1:])
    world.stand(policy.traits.default_pose)
    on_floor = (world.model.geom_bodyid[world.data.contact.geom] == 0).any(axis=1)
    if (depth_m := -world.data.contact.dist[on_floor].min(initial=0)) > 0.01:
        warnings.append(
            f"The robot starts {100 * depth_m:.0f} cm inside the floor. Raise its start_height_m."
        )
    if any("lin_vel" in str(row["term"]) for row in _observation_table(policy)):
        warnings.append("It reads the true base velocity, which a real robot can only estimate.")
    return warnings
