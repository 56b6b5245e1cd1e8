"""Which of Surefoot's terms each of the trainers' observation functions is."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from ..configs import MOTION_TERMS, at
from . import sensors
from .commands import read_command
from .patterns import comes_with_trainer, last_name
from .run import TrainingRun

Keys = dict[str, Any]
"""A term of a policy file."""


class TermSource(NamedTuple):
    """One entry of an observation group, and what reading it needs."""

    run: TrainingRun
    path: str
    function: str
    params: dict[str, Any]
    joints_by_action: dict[str, list[str]]
    document: dict[str, Any]
    """The policy so far, to which a term adds its clock, command ranges or tracker."""


class _Function(NamedTuple):
    read: Callable[[TermSource], Keys | None]
    params: Collection[str] = ("asset_cfg",)


def _plain(term: str) -> _Function:
    return _Function(lambda _source: {"term": term})


def _of_joints(term: str) -> _Function:
    def read(source: TermSource) -> Keys:
        selection = at(source.params, "asset_cfg", {})
        return {"term": term, "joints": source.run.joints_of(selection, source.path)}

    # `biased` adds the encoder offsets that training draws, as --noise does.
    return _Function(read, ("asset_cfg", "biased"))


def _base_lin_vel(source: TermSource) -> Keys:
    return {"term": "base_lin_vel" if source.run.is_mjlab else "base_com_lin_vel"}


def _joint_pos_in_range(source: TermSource) -> Keys:
    keys = _of_joints("joint_pos_in_range").read(source) or {}
    return keys | {"modifiers": [{"scale": 1 / source.run.soft_limit_factor}]}


def _last_action(source: TermSource) -> Keys:
    name = source.params.get("action_name")
    return {"term": "last_action", "joints": source.joints_by_action[name] if name else None}


def _command(source: TermSource) -> Keys:
    return {"term": read_command(source.run, source.params.get("command_name"), source.document)}


def _of_motion(term: str) -> _Function:
    def read(source: TermSource) -> Keys:
        _command(source)
        return {"term": term}

    return _Function(read, ("command_name",))


def _mjcf_sensor(source: TermSource) -> Keys | None:
    term = sensors.mjcf_sensor_term(source.run, source.function, at(source.params, "sensor_name"))
    return {"term": term} if term else None


def _of_imu(term: str, default_name: str = "imu") -> _Function:
    def read(source: TermSource) -> Keys:
        name = at(source.params, "asset_cfg.name", default_name)
        return {"term": term, **sensors.imu_keys(source.run, name)}

    return _Function(read)


def _height_scan(source: TermSource) -> Keys:
    params, run = source.params, source.run
    name = params.get("sensor_name") or at(params, "sensor_cfg.name")
    offset_m = at(params, "offset", 0.0 if run.is_mjlab else 0.5)
    return {"term": "height_scan", **sensors.height_scan_keys(run, name, offset_m)}


def _foot_contact(source: TermSource) -> Keys | None:
    if not source.run.is_mjlab:
        return None
    name = at(source.params, "sensor_name")
    return {"term": "foot_contact", **sensors.foot_contact_keys(source.run, name)}


def _gait_phase(source: TermSource) -> Keys:
    """The clocks of unitree_rl_lab and unitree_rl_mjlab. Only the latter names a command."""
    source.document["clock"] = {"period_s": at(source.params, "period")}
    if "command_name" in source.params:
        source.document["clock"]["standing_shows"] = "zeros"
        source.document["standing"] = {"below": 0.1}
    return {"term": "clock"}


_FUNCTIONS = {
    "base_ang_vel": _plain("base_ang_vel"),
    "base_lin_vel": _Function(_base_lin_vel),
    "base_pos_z": _plain("base_height"),
    "root_ang_vel_w": _plain("base_ang_vel_world"),
    "projected_gravity": _plain("gravity"),
    "joint_pos": _of_joints("joint_pos"),
    "joint_pos_rel": _of_joints("joint_pos_rel"),
    "joint_pos_limit_normalized": _Function(_joint_pos_in_range),
    "joint_vel": _of_joints("joint_vel"),
    "joint_vel_rel": _of_joints("joint_vel"),
    "joint_effort": _of_joints("joint_torque"),
    "last_action": _Function(_last_action, ("action_name",)),
    "generated_commands": _Function(_command, ("command_name",)),
    "builtin_sensor": _Function(_mjcf_sensor, ("sensor_name",)),
    "projected_gravity_from_sensor": _Function(_mjcf_sensor, ("sensor_name",)),
    "imu_ang_vel": _of_imu("base_ang_vel"),
    "imu_projected_gravity": _of_imu("gravity"),
    "pva_projected_gravity": _of_imu("gravity", "pva"),
    "height_scan": _Function(_height_scan, ("sensor_cfg", "sensor_name", "offset", "miss_value")),
    "foot_contact": _Function(_foot_contact, ("sensor_name",)),
    "gait_phase": _Function(_gait_phase, ("period",)),
    "phase": _Function(_gait_phase, ("period", "command_name")),
    **{name: _of_motion(term) for name, term in MOTION_TERMS.items() if term != "ref_command"},
}
_JOINT_TERMS = ("joint_pos", "joint_pos_rel", "joint_pos_in_range", "joint_vel", "joint_torque")


def term_for(source: TermSource, code_path: str) -> Keys:
    """Returns Surefoot's term for an entry. Its function decides, never its label."""
    export, label = source.run.export, source.path.rpartition(".")[2]
    if chosen := export.options.terms.get(label) or export.options.terms.get(source.function):
        return (_of_joints(chosen) if chosen in _JOINT_TERMS else _plain(chosen)).read(source) or {}
    function = _FUNCTIONS.get(source.function)
    if function is None or (keys := function.read(source)) is None:
        sensor = source.params.get("sensor_name")
        export.refuse(
            source.path,
            f"unknown observation term {last_name(code_path)!r} ({sensor or code_path}); if it is "
            "one of Surefoot's terms under another name, say so with "
            f"`surefoot policies import --term {label}=TERM`",
        )
        return {"term": label}
    export.account_for(
        source.params,
        f"{source.path}.params",
        applied=function.params,
        may_change="what the term holds",
        refuse=True,
    )
    reads_entity = not source.function.startswith(("imu_", "pva_"))
    entity = at(source.params, "asset_cfg.name", source.run.entity_name)
    if reads_entity and entity != source.run.entity_name:
        export.refuse(source.path, f"it observes {entity}, and Surefoot simulates only the robot")
    if not comes_with_trainer(code_path):
        export.assume("observation.meaning", f"{code_path} computes Surefoot's term {keys['term']}")
    return keys
