"""Writing a learnt policy into a folder of its own, with its networks and its robot."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import validate, without_values
from ...files.phrases import some_of
from ...sim.robots import Robot, RobotSource, find_robot, load_robot
from ..importers.export import ImportOptions
from ..networks import sidecar_files
from ..pairing import with_defaults_of
from ..policy import LoadedPolicy
from ..reader import PolicyReader
from ..schema import PolicyFile
from ..source import PolicySource
from ..writing import write_policy
from .learning import Wiring
from .proof import TOLERANCE_RAD, Proof


class Imported(NamedTuple):
    """What was written, and how well it is proven."""

    source: PolicySource
    proof: Proof | None
    notes: list[str]


def with_own_copy(robot: RobotSource, folder: Path) -> RobotSource:
    """Returns a user's robot as loaded from a copy of its files, which this makes in `folder`."""
    if not (files := robot.user_files):
        return robot
    for name, content in files.contents(None).items():
        path = folder / name.partition("/")[2]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return robot.model_copy(
        update={"user_files": find_robot(folder / robot.file.model_file).user_files}
    )


def _with_networks_in(folder: Path, document: dict[str, Any]) -> dict[str, Any]:
    """Copies the networks, and names the copies. Those that a script built get plain names."""
    helpers = {name: dict(helper) for name, helper in document.get("helpers", {}).items()}
    document = document | {"helpers": helpers}
    places = [(document, "network", "policy"), (document, "standing_network", "standing")]
    places += [(helper, "network", name) for name, helper in helpers.items()]
    for holder, key, stem in places:
        if path := holder.get(key) and Path(holder[key]):
            is_plain = (
                path.name.startswith(("network_", "joined_")) or (folder / path.name).exists()
            )
            holder[key] = stem + path.suffix if is_plain else path.name
            shutil.copyfile(path, folder / holder[key])
            for sidecar in sidecar_files(path):
                (copy := folder / sidecar.relative_to(path.parent)).parent.mkdir(exist_ok=True)
                shutil.copyfile(sidecar, copy)
    return document


def _why_a_draft(wiring: Wiring, proof: Proof | None) -> str:
    reasons = list(wiring.doubts)
    if wiring.unexplained:
        reasons.append(f"nothing explains {some_of(wiring.unexplained, 3)}")
    if proof and not proof.holds:
        reasons.append(f"its targets are off by more than {TOLERANCE_RAD:g} rad")
        if proof.wrong_inputs:
            reasons.append(f"inputs {some_of(proof.wrong_inputs)} are not the run's")
        if proof.outputs_differ:
            reasons.append(
                "the network gives other outputs for the same inputs, as it does if it is another "
                "one, lacks its normaliser, or has a memory that did not start empty"
            )
    return "; ".join(reasons)


def write_learnt(
    wiring: Wiring,
    name: str,
    robot: Robot,
    folder: Path,
    prove: Callable[[LoadedPolicy, Robot], Proof] | None = None,
) -> Imported:
    """Writes a policy into an empty folder. Unless `prove` bears it out, it is a draft."""
    document = without_values(_with_networks_in(folder, wiring.document), None, {}, [])
    document |= {"name": name, "robot": robot.source.family, "robot_joints": robot.joint_names}
    reader = PolicyReader(ImportOptions(), published=False, role="walker")
    source = reader.from_document(document | {"draft": "not proven yet"}, folder)
    settled = with_defaults_of(source, robot.source)
    robot = load_robot(settled)
    proof = prove(LoadedPolicy(source, robot), robot) if prove else None
    file = validate(PolicyFile, source.file.model_dump() | {"draft": _why_a_draft(wiring, proof)})
    doubted = {"assumed": wiring.assumed, "not_applied": wiring.not_applied}
    source = source.with_file(file).model_copy(update=doubted | {"guesses": list(wiring.assumed)})
    write_policy(source, folder, settled)
    return Imported(source, proof, wiring.notes)
