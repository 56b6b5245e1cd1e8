"""Is it my policy or my wiring?"""

import contextlib
import math
import re
from dataclasses import asdict
from typing import Any

from ..files.errors import InputError
from ..policies.policy import LoadedPolicy
from ..policies.runtime.controller import NetworkController
from ..policies.source import PolicySource
from ..sim.episode import Episode
from ..sim.robots import Robot, RobotSource, load_robot
from ..sim.world import World
from .mistakes import usual_fixes
from .tracker_trials import tracker_trials
from .trial import Budget
from .walker_trials import AXES, TrialGround

MAX_FIX_TRIALS = 100


def check(source: PolicySource, robot: RobotSource) -> dict[str, Any]:
    """The findings, as JSON data. `ok` means that it stands and walks, or follows a motion."""
    if source.file.role == "manipulator":
        raise InputError(
            f"{source.label} is for an arm, and has no wiring to check; "
            "try it with `surefoot bench manipulation --repeats 1`"
        )
    is_tracker = source.file.role == "tracker"
    findings, episode = (_try_tracking if is_tracker else _try_walking)(source, robot)
    # A policy that stands and walks but falls when it strafes or turns may be miswired too.
    suspect = not findings["ok"] or any(trial["problem"] for trial in findings["trials"])
    policy = episode.policy
    assert isinstance(policy, LoadedPolicy)
    return {
        "policy": source.label,
        "role": source.file.role,
        "robot": robot.file.name,
        "assumed": source.assumed,
        "joints": _joint_table(policy, episode.robot),
        "observation": _observation_table(policy),
        **findings,
        "warnings": _warnings(policy, episode.world),
        "fixes": _fixes(source, episode.robot) if suspect and not source.file.adapter else [],
    }


def _try_walking(source: PolicySource, robot: RobotSource) -> tuple[dict[str, Any], Episode]:
    ground = TrialGround(source, robot)
    walk = ground.walk()
    trials = [ground.standing, walk, ground.along("strafe", 1, 0.3), ground.along("turn", 2, 0.8)]
    ok = ground.standing.achieved is not None and walk.follows
    findings = {
        "ok": bool(ok),
        "trials": [asdict(trial) | {"follows": bool(trial.follows)} for trial in trials],
        "saturation": ground.saturation(),
        "dead_zones": {axis: ground.dead_zone(i) for i, axis in enumerate(AXES)} if ok else {},
    }
    return findings, ground.episode


def _try_tracking(source: PolicySource, robot: RobotSource) -> tuple[dict[str, Any], Episode]:
    trials, episode = tracker_trials(source, load_robot(robot))
    rows = [asdict(trial) | {"follows": trial.follows} for trial in trials]
    return {"ok": all(trial.follows for trial in trials), "trials": rows}, episode


def _fixes(source: PolicySource, robot: Robot) -> list[dict[str, Any]]:
    """The changes that make it work, the steadiest first."""
    budget, tried = Budget(MAX_FIX_TRIALS), [source.file]
    measure = _tracking_error if source.file.tracker else _unsteadiness
    for candidates in usual_fixes(source.file, robot):
        fixes = []
        for words, file in candidates:
            if file not in tried and budget.spend():
                tried.append(file)
                with contextlib.suppress(InputError):
                    if (unsteadiness := measure(source.with_file(file), robot)) is not None:
                        fixes.append({"change": words, "unsteadiness": round(unsteadiness, 3)})
        if fixes:
            return sorted(fixes, key=lambda fix: fix["unsteadiness"])
    return []


def _tracking_error(source: PolicySource, robot: Robot) -> float | None:
    trials, _ = tracker_trials(source, robot)
    follows = all(trial.follows for trial in trials)
    return sum(trial.joint_error_rad or 0 for trial in trials) if follows else None


def _unsteadiness(source: PolicySource, robot: Robot) -> float | None:
    """How far it misses its commands, and how much it wobbles. None if it does not walk."""
    ground = TrialGround(source, robot.source)
    if ground.standing.achieved is None or not (walk := ground.walk()).follows:
        return None
    total = 0.0
    for trial in (ground.standing, walk, ground.along("turn", 2, 0.8)):
        if trial.achieved is None:
            return None
        total += math.dist(trial.achieved, trial.command) + 0.5 * trial.wobble
    return total


def _joint_table(policy: LoadedPolicy, robot: Robot) -> list[dict[str, Any]]:
    wiring = policy.wiring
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
                "default": float(policy.info.default_pose[joint]),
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


def _warnings(policy: LoadedPolicy, world: World) -> list[str]:
    wiring = policy.wiring
    warnings = [f"Unverified: {policy.file.unverified}."] if policy.file.unverified else []
    if chatter := world.chatter_warning(wiring.kp * wiring.owned, wiring.kd * wiring.owned):
        warnings.append(chatter[0].upper() + chatter[1:])
    if isinstance(policy.controller, NetworkController) and not wiring.kd[wiring.driven].any():
        warnings.append(
            "No joint has any damping. Some exports state kp = 1 and kd = 0 by mistake."
        )
    world.stand(policy.info.default_pose)
    on_floor = (world.model.geom_bodyid[world.data.contact.geom] == 0).any(axis=1)
    if (depth_m := -world.data.contact.dist[on_floor].min(initial=0)) > 0.01:
        warnings.append(
            f"The robot starts {100 * depth_m:.0f} cm inside the floor. Raise its start_height_m."
        )
    if any(re.match("(base|imu)_lin_vel", str(row["term"])) for row in _observation_table(policy)):
        warnings.append("It reads the true base velocity, which a real robot can only estimate.")
    return warnings
