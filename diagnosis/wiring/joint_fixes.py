"""Fixes for a policy's joints: their order, and per-joint values that are listed in another."""

import copy
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from ...policies.runtime.wiring import JointWiring
from ...policies.schema import PolicyFile
from ...sim.robots import Robot
from ...sim.robots.transmissions import servo_gains
from .fix import EVIDENT, RARE, USUAL, Document, Fix

SERVO_GAINS = "servo gains"
"""The setting of the fix that takes the gains from the model."""
_LEFT_TO_RIGHT = (
    ("left", "right"),
    ("Left", "Right"),
    (r"(?<![A-Za-z])([FRHB]?)L(?![A-Za-z])", r"\1R"),
    (r"(?<![A-Za-z])L([FHB])(?![A-Za-z])", r"R\1"),
    (r"(?<![A-Za-z])([frhb]?)l(?![A-Za-z])", r"\1r"),
)
_ROUNDING = 0.02
_MOST_MOTOR_KINDS = 7
_MOST_ACTUATOR_ORDERS = 3
_BETTER_FIT = 1.1
_GROUPS = {"gains": ("kp", "kd"), "default_pose": ("default_pose",), "action.scale": ("scale",)}


@cache
def mirrored_joints(robot: Robot) -> list[tuple[int, int]]:
    """Returns the index of each left joint with that of the right one, by their names."""
    names, pairs = robot.joint_names, set()
    for left, name in enumerate(names):
        for pattern, replacement in _LEFT_TO_RIGHT:
            if (other := re.sub(pattern, replacement, name)) != name and other in names:
                pairs.add((left, names.index(other)))
    return sorted(pairs)


def _differ(values: np.ndarray, wiring: JointWiring, robot: Robot) -> np.ndarray:
    """For each pair of `mirrored_joints`, along the last axis: whether their sizes differ.

    Only joints whose values the policy states count. Those of the others are Surefoot's choice.
    """
    pairs = np.array(mirrored_joints(robot), dtype=int).reshape(-1, 2)
    left, right = abs(values[..., pairs[:, 0]]), abs(values[..., pairs[:, 1]])
    is_stated = (np.isin(pairs, wiring.listed) & (wiring.owned & ~wiring.rigid)[pairs]).all(axis=1)
    return is_stated & (abs(left - right) > _ROUNDING * np.maximum(left, right).clip(min=0.1))


def unequal_pairs(values: np.ndarray, wiring: JointWiring, robot: Robot) -> list[tuple[int, int]]:
    """Returns the left and right joints whose values differ in size."""
    return list(itertools.compress(mirrored_joints(robot), _differ(values, wiring, robot)))


def _asymmetry(document: Document, robot: Robot) -> int:
    wiring = JointWiring(PolicyFile.model_validate(document), robot)
    arrays = (wiring.kp, wiring.default_pose, wiring.scale)
    return sum(len(unequal_pairs(values, wiring, robot)) for values in arrays)


@cache
def joint_orders(robot: Robot) -> dict[str, list[int]]:
    """Returns the orders in which trainers and SDKs list a robot's joints, by their names."""
    model, names = robot.model, robot.joint_names

    def chain(joint: int) -> list[str]:
        """The names of the bodies with joints, from the base to this joint."""
        body, bodies = model.jnt_bodyid[joint + 1], []
        while body:
            bodies += [robot.body_names[body]] * model.body_jntnum[body]
            body = model.body_parentid[body]
        return bodies[::-1]

    in_model = list(range(len(names)))
    alphabetical = sorted(in_model, key=chain)
    orders = {
        "MuJoCo's order (depth first)": in_model,
        "Isaac Lab's order (breadth first)": robot.joints_by_depth,
        "Isaac Gym's order (depth first, limbs by name)": alphabetical,
        "Isaac Lab's order (breadth first, limbs by name)": sorted(
            alphabetical, key=lambda joint: len(chain(joint))
        ),
    }
    if motors := [names.index(name) for name in robot.motor_order or () if name]:
        orders["the SDK's motor order"] = motors + [j for j in in_model if j not in motors]
    return orders


def _moved_lists(holder: Document, keys: Sequence[str], places: list[int]) -> Document:
    lists = {key: holder[key] for key in keys if isinstance(holder.get(key), list)}
    return holder | {key: [values[i] for i in places] for key, values in lists.items()}


def _reordered(
    document: Document, wiring: JointWiring, order: list[int], names: list[str]
) -> Iterator[tuple[str, Document]]:
    """The policy with its joints in this order: its lists moved with them, left, or in part."""
    listed, driven = wiring.listed.tolist(), wiring.driven.tolist()
    new_listed, new_driven = (sorted(joints, key=order.index) for joints in (listed, driven))
    left: Document = document | {"joints": [names[joint] for joint in new_listed]}
    if "joints" in document["action"]:
        left["action"] = document["action"] | {"joints": [names[joint] for joint in new_driven]}
    places = [listed.index(joint) for joint in new_listed]
    gains = _moved_lists(left, ("kp", "kd", "torque_limit"), places)
    if actuators := document.get("actuators"):
        gains["actuators"] = _moved_lists(actuators, list(actuators), places)
    moved = _moved_lists(gains, ("default_pose",), places)
    driven_places = [driven.index(joint) for joint in new_driven]
    moved["action"] = _moved_lists(left["action"], ("scale", "offset"), driven_places)
    yield "", moved
    yield ", leaving the lists of values as they are", left
    yield ", and reorder kp and kd with them", gains


def _order_fixes(document: Document, wiring: JointWiring, robot: Robot) -> Iterator[Fix]:
    asymmetry, listed = _asymmetry(document, robot), wiring.listed.tolist()
    for order_name, order in joint_orders(robot).items():
        if sorted(listed, key=order.index) == listed:
            continue
        for how, changed in _reordered(document, wiring, order, robot.joint_names):
            if (after := _asymmetry(changed, robot)) <= asymmetry:
                likelihood = EVIDENT if after == 0 < asymmetry else USUAL
                yield Fix("joints", f"list the joints in {order_name}{how}", changed, likelihood)


def _with_values(
    document: Document, arrays: dict[str, np.ndarray], wiring: JointWiring, robot: Robot
) -> Document:
    changed = copy.deepcopy(document)
    for key, values in arrays.items():
        holder, joints = (changed["action"], wiring.driven) if key == "scale" else (changed, None)
        if isinstance(holder.get(key), list):
            holder[key] = values[wiring.listed if joints is None else joints].tolist()
        else:
            named = range(len(values)) if joints is None else joints
            holder[key] = {robot.joint_names[joint]: float(values[joint]) for joint in named}
    return changed


def _orders_by_kind(joints: list[int], kinds: Sequence[object]) -> np.ndarray:
    """Every order that lists the joints of one kind after those of another."""
    distinct = list(dict.fromkeys(kinds[joint] for joint in joints))
    if len(distinct) > _MOST_MOTOR_KINDS:
        return np.array([joints])
    ranks = np.array(list(itertools.permutations(range(len(distinct)))))
    joint_ranks = ranks[:, [distinct.index(kinds[joint]) for joint in joints]]
    return np.take(joints, np.argsort(joint_ranks, kind="stable"))


def _actuator_orders(wiring: JointWiring, robot: Robot) -> list[list[int]]:
    """The likeliest orders in which the gains may be listed, if that is motor by motor.

    Which kind of motor comes first is unknown. An order is plausible if it makes left and right
    alike, and is the likelier the more closely the gains then follow the motors' torques.
    """
    joints, limits_nm = sorted(wiring.listed.tolist()), robot.torque_limit
    if np.isinf(limits_nm[joints]).any():
        return []
    # Models do not always agree with the trainer on which joints share a kind of motor.
    kinds = (
        limits_nm.tolist(),
        robot.motors.driving_torque_nm.tolist(),
        list(zip(limits_nm.tolist(), wiring.scale.tolist(), strict=True)),
    )
    orders = np.concatenate([_orders_by_kind(joints, kind) for kind in kinds])
    kp = np.tile(wiring.kp, (len(orders), 1))
    np.put_along_axis(kp, orders, wiring.kp[wiring.listed], axis=1)
    fit = kp[:, joints] @ limits_nm[joints]
    plausible = _differ(kp, wiring, robot).sum(axis=1) == 0
    if not unequal_pairs(wiring.kp, wiring, robot):
        plausible &= fit > _BETTER_FIT * (wiring.kp[joints] @ limits_nm[joints])
    by_gains = {kp[i].tobytes(): orders[i].tolist() for i in np.argsort(-fit) if plausible[i]}
    return list(by_gains.values())[:_MOST_ACTUATOR_ORDERS]


def _value_order_fixes(document: Document, wiring: JointWiring, robot: Robot) -> Iterator[Fix]:
    """Per-joint values, put into another order in which left and right are alike."""
    for setting, keys in _GROUPS.items():
        joints = (wiring.driven if setting == "action.scale" else wiring.listed).tolist()
        is_evident = bool(unequal_pairs(getattr(wiring, keys[0]), wiring, robot))
        # Each move takes the values of its first joints, and gives them to its second.
        moves = []
        if setting == "gains":
            order_name = "actuator order (one kind of motor after another)"
            moves += [(order_name, joints, order) for order in _actuator_orders(wiring, robot)]
        for order_name, order in joint_orders(robot).items() if is_evident else ():
            in_order = sorted(joints, key=order.index)
            moves += [
                (order_name, joints, in_order),
                (f"{order_name}, mapped backwards", in_order, joints),
            ]
        for order_name, sources, targets in moves:
            arrays = {key: getattr(wiring, key).copy() for key in keys}
            for values in arrays.values():
                values[targets] = values[sources]
            if not unequal_pairs(arrays[keys[0]], wiring, robot):
                what = "kp and kd" if setting == "gains" else f"the values of {setting}"
                change = f"reorder {what}, which are listed in {order_name}"
                changed = _with_values(document, arrays, wiring, robot)
                yield Fix(setting, change, changed, EVIDENT if is_evident else USUAL)


def _missing_value_fixes(document: Document, wiring: JointWiring, robot: Robot) -> Iterator[Fix]:
    if not wiring.default_pose[wiring.listed].any() and robot.stance[wiring.listed].any():
        changed = _with_values(document, {"default_pose": robot.stance}, wiring, robot)
        yield Fix(
            "default_pose",
            "set default_pose to the robot's stance",
            changed,
            defies_no_file="default_pose" not in document,
        )
    waist = [
        name
        for joint, name in enumerate(robot.joint_names)
        if re.search("waist|torso", name.lower())
        and joint not in wiring.driven
        and not wiring.rigid[joint]
    ]
    if waist:
        changed = document | {"rigid": [*document.get("rigid", []), *waist]}
        is_listed = np.isin(waist, np.take(robot.joint_names, wiring.listed)).any()
        is_held = np.isin(waist, np.compress(wiring.held, robot.joint_names)).any()
        change = f"make {', '.join(waist)} rigid"
        yield Fix(
            "rigid", change, changed, RARE if is_listed else USUAL, not (is_listed or is_held)
        )


def _servo_fix(document: Document, robot: Robot) -> Fix | None:
    """Returns the gains that the servos of a user's model state, unless the policy has those."""
    wiring = JointWiring(PolicyFile.model_validate(document), robot)
    kp, kd = servo_gains(robot.model)
    has_servo = np.isin(np.arange(len(kp)), wiring.driven) & np.isfinite(kp)
    if not robot.source.user_files or np.allclose(kp[has_servo], wiring.kp[has_servo], _ROUNDING):
        return None
    gains = {"kp": np.where(has_servo, kp, wiring.kp), "kd": np.where(has_servo, kd, wiring.kd)}
    joint = int(has_servo.argmax())
    change = (
        f"use the gains of the model's servos ({robot.joint_names[joint]}: kp {kp[joint]:g} and "
        f"kd {kd[joint]:g}, in place of {wiring.kp[joint]:g} and {wiring.kd[joint]:g})"
    )
    # mjlab's exporter writes these for a model that has its own servos.
    is_export_bug = (wiring.kp[has_servo] == 1).all() and not wiring.kd[has_servo].any()
    changed = _with_values(document, gains, wiring, robot)
    return Fix(
        SERVO_GAINS, change, changed, EVIDENT if is_export_bug else RARE, defies_no_file=True
    )


def joint_fixes(document: Document, robot: Robot) -> Iterator[Fix]:
    """Yields the fixes of the joints' order, gains and default pose."""
    wiring = JointWiring(PolicyFile.model_validate(document), robot)
    yield from _value_order_fixes(document, wiring, robot)
    yield from _order_fixes(document, wiring, robot)
    yield from _missing_value_fixes(document, wiring, robot)
    yield from filter(None, [_servo_fix(document, robot)])
