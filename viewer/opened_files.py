"""Where the open policies and robot came from, and the checkpoints that appear there."""

import contextlib
import itertools
import time
from collections.abc import Sequence
from pathlib import Path

from ..policies import catalogue
from ..policies.run_folders import NETWORK_SUFFIXES
from ..sim.robots import Robot

_MAX_RECENT = 10
_LOOK_EVERY_S = 1.0


class OpenedFiles:
    """How the user named what is open, and what they opened lately."""

    def __init__(self) -> None:
        self.policy_arguments: list[str] = []
        """For the open policies that are not in the catalogue, to find them for another robot."""
        self.robot_argument: str | None = None
        self.watcher: FolderWatcher | None = None
        self.recent: list[str] = []
        """Absolute paths, newest first."""

    def replace(self, policies: Sequence[str] = (), robot: str | None = None) -> None:
        """Takes the arguments that name what is open now, and watches a policy's folder."""
        self.robot_argument = robot
        self.policy_arguments = [name for name in policies if not catalogue.is_meant_by(name)]
        paths = [Path(name) for name in self.policy_arguments if Path(name).exists()]
        self.watcher = next((FolderWatcher(path) for path in paths if path.is_dir()), None)
        if paths:
            self.remember(paths[0])
        if robot and Path(robot).is_file():
            self.remember(Path(robot))

    def argument_for(self, robot: Robot) -> str | None:
        """How to name the open robot. None for one that a policy's own files brought."""
        return self.robot_argument or (None if robot.source.user_files else robot.name)

    def remember(self, path: Path) -> None:
        """Puts a path first among the recent ones."""
        self.recent = list(dict.fromkeys([str(path.absolute()), *self.recent]))[:_MAX_RECENT]


class FolderWatcher:
    """Finds the network files that appear or change in a folder, or one level below it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._seen = self._reported = self._scan()
        self._looked_at = time.monotonic()

    def _scan(self) -> dict[Path, tuple[int, int]]:
        found = {}
        with contextlib.suppress(OSError):  # The folder may go away.
            for path in itertools.chain(self.folder.glob("*"), self.folder.glob("*/*")):
                if path.suffix.lower() in NETWORK_SUFFIXES and not path.name.startswith("."):
                    with contextlib.suppress(OSError):
                        found[path] = (status := path.stat()).st_mtime_ns, status.st_size
        return found

    def is_due(self) -> bool:
        """Whether it is time to look again."""
        return time.monotonic() - self._looked_at >= _LOOK_EVERY_S

    def new_files(self) -> list[Path]:
        """The new or changed files that have not changed since the last look, oldest first.

        A file that is still being written therefore waits until it is whole.
        """
        now, self._looked_at = self._scan(), time.monotonic()
        settled = {
            path: stamp
            for path, stamp in now.items()
            if stamp == self._seen.get(path) != self._reported.get(path)
        }
        self._seen, self._reported = now, self._reported | settled
        return sorted(settled, key=settled.__getitem__)
