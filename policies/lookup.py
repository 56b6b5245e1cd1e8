"""From the words on a command line to policies."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..files import assets, hub
from ..files.documents import read_yaml
from ..files.errors import InputError, UnavailableError, error_context, unknown_name
from ..files.user_files import UserFiles
from ..sim.control import Role
from ..sim.episode import require_role
from ..sim.robots import RobotSource, default_robot_of, find_robot, robot_names
from . import catalogue
from .adapter import adapter_file, installed_adapters
from .importers.conversion import convert, importer_for_config, importer_for_metadata
from .importers.export import Export, ImportOptions
from .motions import MOTION_SUFFIXES
from .networks import sidecar_files
from .schema import PolicyFile
from .source import PolicySource

_NETWORK_SUFFIXES = (".onnx", ".pt", ".jit", ".pth", ".ckpt")
_CONFIG_SUFFIXES = (".yaml", ".yml")
_CONFIG_PLACES = ("policy.yaml", "params/deploy.yaml", "deploy.yaml", "params/env.yaml", "env.yaml")
_GENERIC_NAMES = {"policy", "exported", "params", "deploy", "env", "model"}


class PolicyFinder:
    HUB_FILES = (
        "*.onnx",
        "*.data",
        "*.yaml",
        "*.yml",
        "*.json",
        "*params/*.csv",
        "*.py",
        "*policy*.pt",
    )

    def __init__(
        self,
        answers: ImportOptions | None = None,
        *,
        published: bool = False,
        trust_code: bool = False,
        role: Role = "walker",
    ) -> None:
        self._role: Role = role
        """The kind of policy that `all` stands for."""
        self._answers = answers or ImportOptions()
        self._published = published
        self._trust_code = trust_code
        self.left_out: dict[str, str] = {}
        """The policies that `all` could not download, with the reason."""

    def find_all(self, words: Sequence[str]) -> list[PolicySource]:
        found: dict[str, PolicySource] = {}
        for word in words:
            for source in self.find(word):
                earlier = found.get(source.label)
                if earlier and earlier.digest == source.digest:
                    continue
                if earlier and "=" in word:
                    raise InputError(f"two policies are labelled {source.label!r}; rename one")
                label = _free_label(source, found)
                found[label] = source.relabelled(label)
        return list(found.values())

    def find(self, word: str) -> list[PolicySource]:
        label, _, rest = word.partition("=")
        if rest and not os.path.lexists(word) and "://" not in label:
            sources = self.find(rest)
            if not label.strip() or len(sources) != 1:
                raise InputError(f"{word!r}: a label needs some text and exactly one policy")
            return [sources[0].relabelled(label)]
        if word.lower() in catalogue.NAMES:
            return [catalogue.from_catalogue(word.lower(), published=self._published)]
        if word.lower() == "all":
            return self._available()
        if word.lower() in catalogue.FOR_ARMS:
            return self._from_config(catalogue.FOLDER / f"{word.lower()}.yaml")
        if re.match("wss?://", word):
            document = {"name": word.partition("//")[2] or word, "manipulator": "server"}
            return [self._from_document(document | {"server": {"url": word}}, Path.cwd())]
        if os.path.lexists(path := Path(word).expanduser()):
            return self._from_path(path)
        if adapter_file(word) or word in installed_adapters():
            robot = self._answers.robot.family if self._answers.robot else "g1"
            document: dict[str, Any] = {"adapter": word, "robot": robot}
            document["name"] = word.rpartition(":")[2]
            if self._role == "tracker":
                document["tracker"] = {}
            elif self._role == "manipulator":
                document |= {"manipulator": "adapter", "robot": "arm"}
            return [self._from_document(document, Path.cwd())]
        if matches := glob.glob(word):  # noqa: PTH207  Windows shells leave patterns to the program.
            return [
                s for match in sorted(matches, key=_natural) for s in self._from_path(Path(match))
            ]
        looks_like_a_path = path.suffix.lower() in _NETWORK_SUFFIXES + _CONFIG_SUFFIXES or (
            len(path.parts) > 1 and Path(path.parts[0]).is_dir()
        )
        if (repo := hub.parse_hub_id(word)) and repo.type == "model" and not looks_like_a_path:
            return self._from_hub(repo)
        if looks_like_a_path or len(path.parts) > 1:
            raise InputError(f"there is no file or folder {word}")
        for_arms = self._role == "manipulator"
        raise unknown_name("policy", word, catalogue.FOR_ARMS if for_arms else catalogue.NAMES)

    def _available(self) -> list[PolicySource]:
        if self._role == "manipulator":
            return self.find_all(catalogue.FOR_ARMS)
        family = self._answers.robot.family if self._answers.robot else "g1"
        sources = []
        for source in catalogue.for_robot(family, self._role, published=self._published):
            try:
                assets.fetch(source.file.downloads)
                sources.append(source)
            except UnavailableError as error:
                self.left_out[source.label] = str(error)
        return sources

    def _from_hub(self, repo: hub.HubRepo) -> list[PolicySource]:
        folder, pinned = hub.download(repo, self.HUB_FILES)
        sources = self._from_path(folder)
        for source in sources:
            if source.own and not Path(source.own.folder).is_relative_to(folder.absolute()):
                raise InputError(f"{repo} names a file outside its own repository")
            if source.file.needs_trust and not self._trust_code:
                what = "is Python code" if source.file.adapter else "names a server"
                raise InputError(f"{repo} {what}; add --trust-code if you trust its authors")
        name = repo.id.partition("/")[2]
        return [
            source.relabelled(
                name if len(sources) == 1 else f"{name}/{source.label}", hub=str(pinned)
            )
            for source in sources
        ]

    def _from_path(self, path: Path) -> list[PolicySource]:
        if path.suffix.lower() == ".py":
            raise InputError(f"name the class too, as {path}:ClassName")
        if path.is_dir():
            config_path = _config_in(path)
            if config_path and config_path.name == "policy.yaml":
                return self._from_path(config_path)
            networks = _networks_in(path)
            if not networks and not config_path:
                raise InputError(f"{path} holds no policy.yaml, .onnx or .pt file")
            return [self._from_network(n, config_path) for n in networks] or self._from_config(
                config_path or path
            )
        if path.suffix.lower() in _CONFIG_SUFFIXES:
            return self._from_config(path)
        return [self._from_network(path, None)]

    def _from_config(self, path: Path) -> list[PolicySource]:
        config = read_yaml(path)
        importer = importer_for_config(config)
        with error_context(path):
            if importer is None:
                return [self._from_document({"name": _name_for(path)} | config, path.parent)]
            if named := importer.network_of(path, config):
                networks = [named]
            elif path.with_suffix(".onnx").is_file():
                networks = [path.with_suffix(".onnx")]
            else:
                folder = path.absolute().parent
                networks = _networks_in(folder.parent if folder.name == "params" else folder)
            if not networks:
                raise InputError("there is no .onnx or .pt file beside it or in exported/")
        return [self._from_network(network, path) for network in networks]

    def _from_network(self, network: Path, config_path: Path | None) -> PolicySource:
        network = network.absolute()
        sidecar_files(network)  # Names what is wrong with the file before anything reads it.
        export = Export(network, self._answers)
        has_metadata = importer_for_metadata(export.metadata) is not None
        beside = network.with_suffix(".yaml")
        config_path = beside if beside.is_file() and not config_path else config_path
        config_path = config_path or _config_in(network.parent)
        if not config_path and (not has_metadata or network.parent.name == "exported"):
            config_path = _config_in(network.parent.parent, ours=False)
        if config_path:
            export.config_path, export.config = config_path, read_yaml(config_path)
        naming_keys = {"name": _name_for(network), "network": str(network)}
        if config_path and importer_for_config(export.config) is None:
            document = export.config | naming_keys  # One policy.yaml wires a folder of checkpoints.
        elif self._role == "manipulator":
            document = naming_keys | {"manipulator": "pixels"}
        else:
            document = naming_keys | convert(export)
        with error_context(config_path or network):
            source = self._from_document(document, (config_path or network).parent, export.assumed)
        return source.model_copy(update={"not_applied": export.not_applied})

    def _from_document(
        self, document: dict[str, Any], folder: Path, assumed: dict[str, str] | None = None
    ) -> PolicySource:
        file = catalogue.select_wiring(catalogue.with_parent(document), published=self._published)
        downloaded = {name for download in file.downloads for name in download.files}
        local = [name for name in file.data_files if name not in downloaded]
        if local and len(local) < len(file.data_files):
            raise InputError("its files must be all downloads or all your own")
        paths = [folder / name for name in local]
        networks = [p for p in paths if p.suffix.lower() not in MOTION_SUFFIXES]
        paths += [sidecar for network in networks for sidecar in sidecar_files(network)]
        if code := file.adapter and adapter_file(file.adapter):
            paths.append(folder / code)
        if not paths:
            return PolicySource(label=file.name, file=file)
        with error_context(paths[-1]):
            own = UserFiles.of(paths)
        file = _with_names(
            file, {name: own.name_of(folder / name) for name in (*local, code) if name}
        )
        return PolicySource(label=file.name, file=file, own=own, assumed=assumed or {})


def _with_names(file: PolicyFile, names: dict[str, str]) -> PolicyFile:
    """The same policy, with its files named from the folder that holds them all."""
    document = file.model_dump(exclude_defaults=True, exclude={"downloads"})
    for holder in (document, document.get("generator", {}), *document.get("helpers", {}).values()):
        for key in holder.keys() & {"network", "standing_network"}:
            holder[key] = names[holder[key]]
    if by_task := document.get("task_networks"):
        document["task_networks"] = {task: names[name] for task, name in by_task.items()}
    if motion := document.get("tracker", {}).get("motion"):
        motion["file"] = names[motion["file"]]
    if code := file.adapter and adapter_file(file.adapter):
        document["adapter"] = names[code] + document["adapter"].removeprefix(code)
    return PolicyFile.model_validate(document)


def _natural(path: object) -> list[Any]:
    """Sorts model_900 before model_1000."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def _config_in(folder: Path, *, ours: bool = True) -> Path | None:
    return next(
        (folder / name for name in _CONFIG_PLACES[not ours :] if (folder / name).is_file()), None
    )


def _networks_in(folder: Path) -> list[Path]:
    """The one export of a training run, or else every checkpoint in the folder."""
    for pattern in (
        "policy.onnx",
        "exported/policy.onnx",
        "*.onnx",
        "exported/*.onnx",
        "policy.pt",
        "exported/*.pt",
        "*.pt",
    ):
        if found := sorted(folder.glob(pattern), key=_natural):
            return found
    return []


def _name_for(path: Path) -> str:
    names = [path.stem, *(parent.name for parent in path.absolute().parents)]
    return next((name for name in names if name and name not in _GENERIC_NAMES), path.stem)


def _free_label(source: PolicySource, taken: dict[str, PolicySource]) -> str:
    """Checkpoints of different runs often share a name, so their folder tells them apart."""
    rival = taken.get(source.label)
    theirs = Path(rival.own.folder).parts if rival and rival.own else ()
    ours = (
        [part for part in Path(source.own.folder).parts if part not in theirs] if source.own else []
    )
    folder = f"{ours[0] if theirs else ours[-1]}/" if ours else ""
    options = [
        source.label,
        folder + source.label,
        *(f"{source.label}-{n + 2}" for n in range(len(taken))),
    ]
    return next(label for label in options if label not in taken)


def robot_for(policies: Sequence[PolicySource]) -> RobotSource:
    """The built-in robot that the first policy names."""
    family = default_robot_of(policies[0].file.robot)
    if family not in robot_names():
        raise InputError(
            f"{policies[0].label} is a policy for the robot {family!r}; "
            "pass its YAML file as --robot"
        )
    return find_robot(family)


def find_policies_and_robot(
    words: Sequence[str],
    robot: str | None,
    say: Callable[[str], object],
    *,
    role: Role | None = None,
    published: bool = False,
    trust_code: bool = False,
) -> tuple[list[PolicySource], RobotSource]:
    """With a `role`, any other kind of policy is refused."""
    if not words:
        raise InputError(
            "name at least one policy, ahead of any options; `surefoot policies list` shows some"
        )
    source = find_robot(robot) if robot else None
    finder = PolicyFinder(
        ImportOptions(robot=source),
        published=published,
        trust_code=trust_code,
        role=role or "walker",
    )
    policies = finder.find_all(words)
    if finder.left_out:
        say(f"Left out, since they cannot be downloaded: {', '.join(finder.left_out)}.")
    if not policies:
        raise InputError("no policy is available for this robot")
    for policy in policies:
        require_role(policy.label, policy.file.role, role or policies[0].file.role)
    left_out = {
        f"{key}: {effect}": None
        for p in policies
        for key, effect in vars(p).get("not_applied", {}).items()
    }
    if left_out:
        say("\n  ".join(["In the config, but not applied:", *left_out]))
    return policies, source or robot_for(policies)
