"""From the arguments on a command line to policies, and to the robot that they run on."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from ..files import assets, hub
from ..files.errors import InputError, Notify, UnavailableError, unknown_name
from ..files.names import Argument, as_argument, shadowing_note
from ..sim.control import Role
from ..sim.episode import require_role
from ..sim.robots import RobotSource, find_robot
from . import catalogue, run_folders
from .adapter import adapter_file, installed_adapters
from .importers.export import ImportOptions
from .pairing import can_drive, default_robot, is_meant_for, shared_robot, with_defaults_of
from .reader import PolicyReader
from .source import PolicySource
from .sweeps import SweptFile, matches_of, swept_files

FoundT = TypeVar("FoundT")


@dataclass(frozen=True)
class Checkpoint:
    """One candidate of a sweep: a policy, or the reason why its file cannot be used."""

    label: str
    step: int | None
    """The training step, where the file's name ends in a number."""
    policy: PolicySource | None
    problem: str = ""

    @property
    def run(self) -> str | None:
        """The name of its training run: the first part of a label such as `run/model_100`."""
        return self.label.rpartition("/")[0] or None

    @property
    def network(self) -> Path | None:
        """Where its main network lay when it was read, if that is a file of the user's."""
        return self.policy.network_path if self.policy else None


class PolicyFinder:
    """Finds the policies that arguments stand for: catalogue names, paths, patterns and Hub ids."""

    HUB_FILES = (
        *(f"*{suffix}" for suffix in (".onnx", ".data", ".pt", ".jit")),
        *(f"*{suffix}" for suffix in (".yaml", ".yml", ".json", ".py")),
        *("*param*/*.csv", "*param*/*.npz", "*param*/*.pkl"),
        *("*.xml", "*.urdf", "*.stl", "*.STL", "*.obj"),
    )

    def __init__(
        self,
        options: ImportOptions | None = None,
        *,
        published: bool = False,
        trust_code: bool = False,
        role: Role = "walker",
    ) -> None:
        self._role: Role = role
        """The kind of policy that `all` stands for."""
        self._options = options or ImportOptions()
        self._published, self._trust_code = published, trust_code
        self._reader = PolicyReader(self._options, published=published, role=role)
        self._family = self._options.robot and self._options.robot.family
        """Whose policy a name means, where several robots have one of that name."""
        self.notes = self._reader.notes
        """What the user should hear about the choice of files."""

    def find_all(self, arguments: Sequence[Argument]) -> list[PolicySource]:
        """Returns the policies of several arguments, each once and under a distinct label."""
        by_text: dict[str, list[PolicySource]] = {as_argument(each): [] for each in arguments}
        for text in sorted(by_text, key=_depends_on_the_robot):
            by_text[text] = sources = self.find(text)
            self._family = self._family or next((source.file.robot for source in sources), None)
        found: dict[str, PolicySource] = {}
        for text, sources in by_text.items():
            for source in sources:
                _add(found, source, is_labelled="=" in text)
        return list(found.values())

    def find(self, argument: Argument) -> list[PolicySource]:
        """Returns the policies that one argument stands for."""
        argument = as_argument(argument)
        label, _, rest = argument.partition("=")
        if rest and not os.path.lexists(argument) and "://" not in label:
            sources = self.find(rest)
            if not label.strip() or len(sources) != 1:
                raise InputError(f"{argument!r}: a label needs some text and exactly one policy")
            return [sources[0].relabelled(label)]
        path = Path(argument).expanduser()
        if catalogue.is_meant_by(argument):
            if note := shadowing_note("policy", argument):
                self.notes.append(note)
            name = argument.lower()
            return self._available() if name == "all" else [self.from_catalogue(name)]
        if re.match("wss?://", argument):
            name = argument.partition("//")[2] or argument
            document = {"name": name, "manipulator": "server", "server": {"url": argument}}
            return [self._reader.from_document(document, Path.cwd())]
        if os.path.lexists(path):
            return self._reader.read(path)
        if adapter_file(argument) or argument in installed_adapters():
            return [self._from_adapter(argument)]
        if matches := matches_of(argument):
            return [source for match in matches for source in self._reader.read(match)]
        suffixes = run_folders.NETWORK_SUFFIXES + run_folders.CONFIG_SUFFIXES
        looks_like_a_path = path.suffix.lower() in suffixes or (
            len(path.parts) > 1 and Path(path.parts[0]).is_dir()
        )
        if (repo := hub.parse_hub_id(argument)) and repo.type == "model" and not looks_like_a_path:
            return self._from_hub(repo)
        if looks_like_a_path or len(path.parts) > 1:
            raise InputError(f"there is no file or folder {argument}")
        roles = (self._role,) if self._role == "manipulator" else ("walker", "tracker")
        raise unknown_name("policy", argument, catalogue.names(*roles))

    def find_checkpoints(self, arguments: Sequence[Argument]) -> list[Checkpoint]:
        """Lists every candidate of a sweep, in which a folder stands for every network below it.

        An unusable file is listed with its problem. An argument that names nothing is refused.
        """
        found: dict[str, PolicySource] = {}
        checkpoints: list[Checkpoint] = []
        unusable: dict[Path, Checkpoint] = {}
        for argument, files in swept_files(list(map(as_argument, arguments))).items():
            for file in files or [None]:
                try:
                    sources = self._read_swept(file) if file else self.find(argument)
                except InputError as error:
                    if file is None:
                        raise
                    step = run_folders.training_step(file.path.name)
                    label = file.label or run_folders.name_for(file.path)
                    unreadable = Checkpoint(label, step, None, str(error))
                    if unusable.setdefault(file.path.resolve(), unreadable) is unreadable:
                        checkpoints.append(unreadable)
                    continue
                for source in sources:
                    if added := _add(found, source, is_labelled=not file and "=" in argument):
                        checkpoints.append(_checkpoint_of(added))
        helpers = {path for source in found.values() for path in _helper_files(source)}
        parts = {each.label for path, each in unusable.items() if path in helpers}
        parts |= {c.label for c in checkpoints if c.network and c.network.resolve() in helpers}
        return [each for each in checkpoints if each.label not in parts]

    def _read_swept(self, file: SweptFile) -> list[PolicySource]:
        if not file.label:
            return self._reader.read(file.path)
        return [self._reader.from_network(file.path, file.config).relabelled(file.label)]

    def stated_robot(self, policy: PolicySource) -> RobotSource | None:
        """Returns the robot that was given, or else the one that a policy's files brought."""
        return self._options.robot or self._reader.robots.get(policy.digest)

    def robot_for(self, policy: PolicySource) -> RobotSource:
        """Returns `stated_robot`, or else the built-in robot that a policy names."""
        return self.stated_robot(policy) or default_robot(policy)

    def settle_robot(self, policies: Sequence[PolicySource], notify: Notify) -> RobotSource:
        """Returns the one robot for policies that this finder found, and says what was inferred."""
        if not policies:
            raise InputError(" ".join(["no policy is available for this robot.", *self.notes]))
        robot = shared_robot(policies, [self.robot_for(policy) for policy in policies])
        if robot.file.arm and not (first := policies[0]).file.manipulator:
            raise InputError(
                f"{first.label} is a policy for the robot {first.file.robot}, and "
                f"{robot.file.name} is an arm; leave out --robot"
            )
        robot = with_defaults_of(policies[0], robot, policies[1:])
        for note in dict.fromkeys(self.notes):
            notify(note)
        if lines := robot.account():
            notify("\n".join(lines))
        left_out = [f"{key}: {effect}" for p in policies for key, effect in p.not_applied.items()]
        if left_out:
            notify("\n  ".join(["In the config, but not applied:", *dict.fromkeys(left_out)]))
        return robot

    def from_catalogue(self, name: str) -> PolicySource:
        """Returns the catalogue's policy for a full or short name, whatever files there are."""
        sources = [
            catalogue.from_catalogue(full_name, published=self._published)
            for full_name in catalogue.meanings_of(name)
        ]
        if sources[0].file.role == "manipulator":  # Their weights come with Surefoot.
            return self._reader.read(catalogue.FOLDER / f"{name}.yaml")[0]
        robot = self._options.robot
        suited = [source for source in sources if source.file.robot == self._family]
        suited = suited or [source for source in sources if robot and can_drive(source, robot)]
        if len(suited := suited or sources) > 1 and suited[0].label != name:
            names = ", ".join(source.label for source in suited)
            yours = f", or write ./{name} for yours" if os.path.lexists(name) else ""
            raise InputError(f"{name!r} could be any of {names}; name one{yours}")
        return suited[0].relabelled(name)

    def _from_adapter(self, argument: str) -> PolicySource:
        robot = self._options.robot
        document: dict[str, Any] = {"adapter": argument, "robot": robot.family if robot else "g1"}
        document["name"] = argument.rpartition(":")[2]
        if self._role == "tracker":
            document["tracker"] = {}
        elif self._role == "manipulator":
            document |= {"manipulator": "adapter", "robot": "arm"}
        return self._reader.from_document(document, Path.cwd())

    def _available(self) -> list[PolicySource]:
        if self._role == "manipulator":
            return list(map(self.from_catalogue, catalogue.names("manipulator")))
        sources, unavailable = [], []
        family = self._family or "g1"
        for source in catalogue.for_robot(family, self._role, published=self._published):
            try:
                assets.fetch(source.file.downloads)
                sources.append(source)
            except UnavailableError:
                unavailable.append(source.label)
        if names := ", ".join(unavailable):
            self.notes.append(f"Left out, since they cannot be downloaded: {names}.")
        return sources

    def _from_hub(self, repo: hub.HubRepo) -> list[PolicySource]:
        folder, pinned = hub.download(repo, self.HUB_FILES)
        sources = self._reader.read(folder)
        for source in sources:
            robot = None if self._options.robot else self._reader.robots.get(source.digest)
            for files in (source.user_files, robot and robot.user_files):
                if files and not files.lies_in(folder):
                    raise InputError(f"{repo} names a file outside its own repository")
            if source.file.needs_trust and not self._trust_code:
                what = "is Python code" if source.file.adapter else "names a server"
                what = "is a program" if source.file.program else what
                raise InputError(f"{repo} {what}; add --trust-code if you trust its authors")
        name = repo.id.partition("/")[2]
        if len(sources) == 1:
            return [sources[0].relabelled(name, str(pinned))]
        return [source.relabelled(f"{name}/{source.label}", str(pinned)) for source in sources]


def only_one(found: Sequence[FoundT], argument: str) -> FoundT:
    """Returns the only policy that `argument` stood for, and refuses several."""
    if len(found) != 1:
        raise InputError(f"{argument} holds {len(found)} policies; name one file")
    return found[0]


def _depends_on_the_robot(argument: str) -> bool:
    name = argument.rpartition("=")[2].lower()
    return name == "all" or len(catalogue.meanings_of(name)) > 1


def _checkpoint_of(source: PolicySource) -> Checkpoint:
    name = source.file.network if source.user_files else None
    return Checkpoint(source.label, run_folders.training_step(name or ""), source)


def _helper_files(source: PolicySource) -> set[Path]:
    """The files that a policy uses besides its main network."""
    if not (files := source.user_files):
        return set()
    return {
        files.original_of(name).resolve() for name in files.hashes.keys() - {source.file.network}
    }


def _add(
    found: dict[str, PolicySource], source: PolicySource, *, is_labelled: bool
) -> PolicySource | None:
    """Adds a policy under a free label, and returns it, unless it is there already."""
    earlier = found.get(source.label)
    if earlier and earlier.digest == source.digest:
        return None
    if earlier and is_labelled:
        raise InputError(f"two policies are labelled {source.label!r}; rename one")
    label = _free_label(source, found)
    found[label] = source.relabelled(label)
    return found[label]


def _free_label(source: PolicySource, found: dict[str, PolicySource]) -> str:
    """Returns an unused label. Checkpoints of different runs are told apart by their folders."""
    rival = found.get(source.label)
    theirs = Path(rival.user_files.folder).parts if rival and rival.user_files else ()
    parts = Path(source.user_files.folder).parts if source.user_files else ()
    ours = [part for part in parts if part not in theirs]
    folder = f"{ours[0] if theirs else ours[-1]}/" if ours else ""
    numbered = (f"{source.label}-{n + 2}" for n in range(len(found)))
    options = [source.label, folder + source.label, *numbered]
    return next(label for label in options if label not in found)


def _finder_for(
    arguments: Sequence[Argument],
    robot: Argument | RobotSource | None,
    notify: Notify,
    role: Role | None,
    **settings: bool,
) -> PolicyFinder:
    if not arguments:
        raise InputError(
            "name at least one policy, ahead of any options; `surefoot policies list` shows some"
        )
    if not isinstance(robot, RobotSource):
        robot = find_robot(robot, notify) if robot else None
    return PolicyFinder(ImportOptions(robot=robot), role=role or "walker", **settings)


def find_policies_and_robot(
    arguments: Sequence[Argument],
    robot: Argument | RobotSource | None,
    notify: Notify,
    *,
    role: Role | None = None,
    published: bool = False,
    trust_code: bool = False,
) -> tuple[list[PolicySource], RobotSource]:
    """Returns the policies that a command names and their robot, and says what was inferred.

    With a `role`, any other kind of policy is refused.
    """
    finder = _finder_for(arguments, robot, notify, role, published=published, trust_code=trust_code)
    policies = finder.find_all(arguments)
    for policy in policies:
        require_role(policy.label, policy.file.role, role or policies[0].file.role)
    return policies, finder.settle_robot(policies, notify)


def find_checkpoints_and_robot(
    arguments: Sequence[Argument],
    robot: Argument | None,
    notify: Notify,
    *,
    trust_code: bool = False,
) -> tuple[list[Checkpoint], RobotSource]:
    """Returns every candidate of a sweep and their robot. One bad file does not stop the others.

    The robot and the role are those of most candidates, and the others are given a problem.
    """
    finder = _finder_for(arguments, robot, notify, None, trust_code=trust_code)
    checkpoints = finder.find_checkpoints(arguments)
    policies = [each.policy for each in checkpoints if each.policy]
    if not policies:
        raise InputError(checkpoints[0].problem if checkpoints else "no policy is available")
    kinds = [(policy.file.robot, policy.file.role) for policy in policies]
    usual = policies[kinds.index(max(kinds, key=kinds.count))]
    usual_robot = finder.robot_for(usual)

    def checked(checkpoint: Checkpoint) -> Checkpoint:
        if (policy := checkpoint.policy) is None:
            return checkpoint
        fits = can_drive(policy, usual_robot) if robot else is_meant_for(policy, usual_robot)
        if policy.file.role != usual.file.role:
            problem = f"it is a {policy.file.role}, and {usual.label} is a {usual.file.role}"
        elif not fits:
            problem = f"it is a policy for the robot {policy.file.robot}, not {usual_robot.family}"
        else:
            return checkpoint
        return replace(checkpoint, policy=None, problem=problem)

    checkpoints = [checked(checkpoint) for checkpoint in checkpoints]
    if not (usable := [each.policy for each in checkpoints if each.policy]):
        raise InputError(f"{checkpoints[0].label}: {checkpoints[0].problem}")
    return checkpoints, finder.settle_robot(usable, notify)
