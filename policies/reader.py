"""From a user's files and folders to policies."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

from ..files.documents import read_yaml, validate
from ..files.errors import InputError, error_context, unknown_name
from ..files.names import command_line
from ..files.paths import require_utf8
from ..files.user_files import UserFiles
from ..sim.control import Role
from ..sim.robots import RobotSource, find_robot, load_robot
from . import catalogue, run_folders
from .adapter import adapter_file
from .importers import conversion
from .importers.configs import run_folder_of
from .importers.export import Export, ImportOptions
from .joint_maps import describe_map, propose_map
from .motions import MOTION_SUFFIXES
from .networks import sidecar_files
from .program_files import program_source
from .runtime.fitting import named_joints
from .schema import PolicyFile
from .source import PolicySource

ROBOT_FILE = "policy.robot.yaml"
"""Beside a `policy.yaml`, this is the robot that the policy runs on by default."""

_MOST_FOLDERS_SEARCHED = 300


class PolicyReader:
    """Reads `policy.yaml` files, and imports other stacks' exports."""

    def __init__(self, options: ImportOptions, *, published: bool, role: Role) -> None:
        self._options, self._published, self._role = options, published, role
        self.notes: list[str] = []
        """What the user should hear about the choice of files."""
        self.robots: dict[str, RobotSource] = {}
        """By a policy's digest, the robot that its files name or bring along."""

    def read(self, path: Path) -> list[PolicySource]:
        """Returns the policies that a folder, a config or a network stands for."""
        if path.suffix.lower() == ".py":
            learn = command_line("policies", "import", path, "-o", "mine")
            raise InputError(
                f"for an adapter, name the class too, as {path}:ClassName; for a MuJoCo script, "
                f"run `{learn}`"
            )
        if path.is_dir():
            return self._from_folder(path)
        if path.suffix.lower() in run_folders.CONFIG_SUFFIXES:
            return self._from_config(path)
        if path.suffix.lower() in (".xml", ".urdf", ".xacro"):
            raise InputError(f"{path} is a robot, not a policy; pass it as --robot")
        return [self.from_network(path)]

    def _from_folder(self, folder: Path) -> list[PolicySource]:
        configs = run_folders.configs_in(folder)
        if [path.name for path in configs] == ["policy.yaml"]:
            return self._from_config(configs[0])
        if networks := run_folders.networks_in(folder, self.notes):
            config_path = configs[0] if len(configs) == 1 else None
            return [self.from_network(network, config_path) for network in networks]
        if len(configs) > 1:
            raise InputError(f"{folder} holds {len(configs)} configs; name one, as {configs[0]}")
        if not configs:
            raise InputError(f"{folder} holds no policy.yaml, .onnx or .pt file{_hint_for(folder)}")
        return self._from_config(configs[0])

    def _from_config(self, path: Path) -> list[PolicySource]:
        config = read_yaml(path)
        with error_context(path):
            if conversion.importer_for_config(config) is None:
                if not run_folders.is_policy_file(config):
                    raise conversion.unknown_config(path)
                document = config | {"name": config.get("name") or run_folders.name_for(path)}
                return [self._with_robot_beside(self.from_document(document, path.parent), path)]
            if named := conversion.named_network(path):
                networks = [named]
            elif path.with_suffix(".onnx").is_file():
                networks = [path.with_suffix(".onnx")]
            else:
                networks = run_folders.networks_in(run_folder_of(path), self.notes)
            if not networks:
                raise InputError("there is no .onnx or .pt file beside it or in exported/")
        return [self.from_network(network, path) for network in networks]

    def from_network(self, network: Path, config_path: Path | None = None) -> PolicySource:
        """Returns the policy of one network, wired by a config (default: the nearest)."""
        network = network.absolute()
        sidecar_files(network)  # Names what is wrong with the file before anything reads it.
        export = Export(network, self._options)
        has_metadata = conversion.importer_for_metadata(export.metadata) is not None
        config_path = config_path or run_folders.config_for(network, has_metadata=has_metadata)
        if config_path:
            export.config_path, export.config = config_path, read_yaml(config_path)
        named = {"name": run_folders.name_for(network), "network": str(network)}
        origin = config_path or network
        run = Path(os.path.commonpath([network.parent, origin.absolute().parent]))
        is_foreign = not config_path or conversion.importer_for_config(export.config)
        if not is_foreign and run_folders.is_policy_file(export.config):
            with error_context(origin):  # One policy.yaml wires a whole folder of checkpoints.
                source = self.from_document(export.config | named, origin.parent, run)
                return self._with_robot_beside(source, origin)
        keys = (
            {"manipulator": "pixels"} if self._role == "manipulator" else conversion.convert(export)
        )
        with error_context(origin):
            source = self.from_document(named | keys, origin.parent, run)
        source = source.model_copy(
            update={
                "assumed": export.assumed,
                "guesses": export.guesses,
                "not_applied": export.not_applied,
            }
        )
        if export.robot:
            self.robots[source.digest] = export.robot.source
        return source

    def _with_robot_beside(self, source: PolicySource, config_path: Path) -> PolicySource:
        robot_path = config_path.with_name(ROBOT_FILE)
        if self._options.robot is None and robot_path.is_file():
            self.robots[source.digest] = find_robot(robot_path)
            self.notes.append(f"The robot is {robot_path}; --robot chooses another.")
        return source

    def from_document(
        self, document: dict[str, Any], folder: Path, run: Path | None = None
    ) -> PolicySource:
        """Returns the policy for the content of a `policy.yaml` that lies in `folder`.

        Its files keep their layout within that folder, or within the training `run` around it.
        """
        document = dict(document)
        with error_context("assumed"):
            # Whoever wrote a file by hand may not know of the normaliser.
            guesses = validate(list[str], document.pop("assumed", ["normaliser"]) or [])
        with error_context("not_applied"):
            not_applied = validate(dict[str, str], document.pop("not_applied", None) or {})
        keys = [key for setting in guesses if (key := setting.partition(".")[0]) != "normaliser"]
        if unknown := [key for key in keys if key not in PolicyFile.model_fields]:
            raise unknown_name("key in assumed", unknown[0], PolicyFile.model_fields)
        file = catalogue.select_wiring(catalogue.with_parent(document), published=self._published)
        assumed = dict.fromkeys(keys, "marked as assumed in its policy.yaml")
        if joint_map := self._proposed_map(file):
            file, assumed["joint_map"] = (
                file.model_copy(update={"joint_map": joint_map}),
                describe_map(joint_map),
            )
        return self._with_files(file, folder, run).model_copy(
            update={"assumed": assumed, "guesses": guesses, "not_applied": not_applied}
        )

    def _proposed_map(self, file: PolicyFile) -> dict[str, str] | None:
        robot = self._options.robot
        if robot and self._options.maps_joints and file.action and not file.joint_map:
            return propose_map(named_joints(file), load_robot(robot))
        return None

    def _with_files(self, file: PolicyFile, folder: Path, run: Path | None) -> PolicySource:
        if file.program:
            return program_source(file, folder)
        downloaded = {name for download in file.downloads for name in download.files}
        local = [name for name in file.data_files if name not in downloaded]
        if local and len(local) < len(file.data_files):
            raise InputError("its files must be all downloads or all local")
        paths = [folder / name for name in local]
        networks = [path for path in paths if path.suffix.lower() not in MOTION_SUFFIXES]
        paths += [sidecar for network in networks for sidecar in sidecar_files(network)]
        if code := file.adapter and adapter_file(file.adapter):
            paths.append(folder / code)
        if not paths:
            return PolicySource(label=file.name, file=file)
        with error_context(paths[-1]):
            files = UserFiles.of(paths, paths[-1].parent if code else run or folder)
        for name in files.hashes:
            require_utf8(name)
        names = {name: files.name_of(folder / name) for name in (*local, code) if name}
        return PolicySource(label=file.name, file=_with_names(file, names), user_files=files)


def _with_names(file: PolicyFile, names: dict[str, str]) -> PolicyFile:
    """Returns the same policy with its files named from the folder that holds them all."""
    document = file.model_dump(exclude={"downloads"})
    for holder in filter(None, (document, document["generator"], *document["helpers"].values())):
        for key in filter(holder.get, ("network", "standing_network")):
            holder[key] = names[holder[key]]
    for network in document["actuators"]["networks"]:
        if not network["download"]:
            network["file"] = names[network["file"]]
    document["task_networks"] = {task: names[name] for task, name in file.task_networks.items()}
    if file.own_motion:
        document["tracker"]["motion"]["file"] = names[file.own_motion.file]
    if code := file.adapter and adapter_file(file.adapter):
        document["adapter"] = names[code] + document["adapter"].removeprefix(code)
    return PolicyFile.model_validate(document)


def _hint_for(folder: Path) -> str:
    """Says what the user may have meant by a folder that is no policy."""
    # A trainer's runs lie at most this deep, as in logs/rsl_rl/TASK/DATE.
    for pattern in ("*/", "*/*/", "*/*/*/", "*/*/*/*/"):
        inside = sorted(islice(folder.glob(pattern), _MOST_FOLDERS_SEARCHED))
        if runs := [path for path in inside if run_folders.all_networks_in(path)]:
            return f"; name a folder inside it, such as {runs[-1]}"
    if any(any(folder.glob(pattern)) for pattern in ("*.urdf", "urdf/*.urdf", "scene.xml")):
        return "; it holds a robot, which goes after --robot"
    return ""
