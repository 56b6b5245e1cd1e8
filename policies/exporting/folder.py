"""The folder that `surefoot policies export` writes."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ...files.atomic import write_bytes, write_text
from ...files.documents import validate, yaml_text
from ...files.errors import InputError, error_context
from ...files.paths import numbered
from ...sim.robots import RobotSource, load_robot
from ...sim.tasks.task import Plan
from ..importers.export import ImportOptions
from ..importers.surefoot import METADATA_KEY, StoredWiring, with_files_renamed
from ..networks import Network
from ..networks.loading import onnx_model
from ..policy import LoadedPolicy
from ..reader import PolicyReader
from ..runtime.controller import NetworkController
from ..schema import PolicyFile
from ..source import PolicySource
from ..writing import write_policy
from . import graphs, unitree
from .trace import TRACE_S, trace_of

NETWORK, DEPLOY_CONFIG, TRACE = "policy.onnx", "deploy.yaml", "trace.csv"
SAME_WITHIN_RAD = 1e-6
_DEPLOY_HEADING = (
    "# For the controllers of unitree_rl_lab. In the policy_dir of their config.yaml, this file\n"
    "# is params/deploy.yaml, and the network is exported/policy.onnx.\n"
)


class Exported(NamedTuple):
    """What an export wrote, and what its user should know."""

    files: list[str]
    no_deploy_config: str | None
    """Why Unitree's format cannot express the policy, if it cannot."""
    trace_rows: int
    largest_gap_rad: float
    """Between the targets of the policy and of its imported export, over the trace."""
    warnings: list[str]


def require_a_network(source: PolicySource) -> None:
    """Refuses a policy that is more than networks and their wiring, or is only a draft."""
    if source.file.manipulator:
        raise InputError(f"{source.label} is for an arm, and export is for walkers and trackers")
    if source.file.draft:
        raise InputError(f"{source.label} is a draft, and not fit for a robot: {source.file.draft}")
    if source.file.program:
        raise InputError(f"{source.label} is a deploy program, which goes on the robot as it is")
    if source.file.needs_trust:
        raise InputError(
            f"{source.label} is Python code, which cannot be exported; describe its network in a "
            "policy.yaml, and export that"
        )


def export_policy(source: PolicySource, robot: RobotSource, task: Plan, folder: Path) -> Exported:
    """Writes a policy's networks as ONNX, its wiring, and a short trace of it on a task."""
    for name in (DEPLOY_CONFIG, TRACE):
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists already; choose another -o")
    policy = LoadedPolicy(source, loaded := load_robot(robot))
    obstacle = unitree.obstacle(policy, loaded, _network(policy, source, str(source.file.network)))
    with tempfile.TemporaryDirectory() as scratch:
        _write_networks(policy, source, Path(scratch), for_unitree=not obstacle)
        reader = PolicyReader(ImportOptions(), published=False, role=source.file.role)
        imported = reader.from_network(Path(scratch, NETWORK))
        trace = trace_of(imported, source, robot, task)
        files = [*imported.file.data_files, write_policy(imported, folder, robot).name]
    warnings = []
    with error_context(folder):
        if not obstacle:
            document, warnings = unitree.deploy_config(policy, loaded)
            text = "".join(
                yaml_text(k, v, compact=isinstance(v, dict | list), width=96)
                for k, v in document.items()
            )
            write_text(folder / DEPLOY_CONFIG, _DEPLOY_HEADING + text)
            files.append(DEPLOY_CONFIG)
        write_text(folder / TRACE, trace.as_csv())
    if trace.has_fallen:
        warnings.append(f"It falls within the {TRACE_S:g} s of the trace, which ends there.")
    if trace.largest_gap_rad > SAME_WITHIN_RAD:
        warnings.append(
            f"The export's targets differ by up to {trace.largest_gap_rad:.1e} rad, since its "
            "normaliser now works in the network's own precision."
        )
    return Exported([*files, TRACE], obstacle, len(trace.rows), trace.largest_gap_rad, warnings)


def _network(policy: LoadedPolicy, source: PolicySource, name: str) -> Network:
    """The main or the standing network, as the controller opens it."""
    file, controller = policy.file, policy.controller
    assert isinstance(controller, NetworkController)
    return Network(
        source.folder() / name,
        list(file.inputs),
        file.recurrent,
        file.output,
        file.flags_start,
        input_widths=[observation.width for observation in controller.observations],
        output_width=len(policy.wiring.driven),
    )


def _new_names(file: PolicyFile) -> tuple[dict[str, str], set[str]]:
    """Returns each file's name in the export, and those files that are copied as they are."""
    copied = {network.file for network in file.actuators.networks}
    if file.own_motion and file.own_motion.file != file.network:
        copied.add(file.own_motion.file)
    names = {str(file.network): NETWORK}
    for name in (name for name in file.data_files if name != file.network):
        wanted = Path(Path(name).name if name in copied else f"{Path(name).stem}.onnx")
        names[name] = next(
            path.name for path in numbered(wanted) if path.name not in names.values()
        )
    return names, copied


def _write_networks(
    policy: LoadedPolicy, source: PolicySource, folder: Path, *, for_unitree: bool
) -> None:
    file, origin = source.file, source.folder()
    names, copied = _new_names(file)
    for name, new_name in names.items():
        if name in copied:
            shutil.copyfile(origin / name, folder / new_name)
            continue
        model = onnx_model(origin / name)
        if name in (file.network, file.standing_network):
            network = _network(policy, source, name)
            if file.normaliser:
                graphs.put_normaliser_in(model.graph, network.input_names[0], file.normaliser)
            if for_unitree:
                ends = network.input_names[0], network.output_name
                widths = network.input_widths[0], network.output_width
                graphs.fit_to_unitree(model.graph, ends, widths)
        if name == file.network:
            earlier = (entry for entry in model.metadata_props if entry.key == METADATA_KEY)
            entry = next(earlier, None) or model.metadata_props.add(key=METADATA_KEY)
            entry.value = _wiring(policy, source, names, for_unitree).model_dump_json()
        write_bytes(folder / new_name, model.SerializeToString())


def _wiring(
    policy: LoadedPolicy, source: PolicySource, names: dict[str, str], for_unitree: bool
) -> StoredWiring:
    document = with_files_renamed(source.file.model_dump(mode="json"), names)
    document |= {"name": source.label, "normaliser": None, "downloads": [], "published": None}
    if for_unitree:
        document["output"] = None
    layout = policy.network_layout
    assert layout
    return StoredWiring(
        policy=validate(PolicyFile, document),
        inputs=layout.input_names,
        outputs=layout.output_names,
        assumed=source.assumed,
        not_applied=source.not_applied,
    )
