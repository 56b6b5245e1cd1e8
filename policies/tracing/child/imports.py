"""The script's imports: which are refused, replaced, found in its repository or stood in for."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import importlib.util
import sys
import sysconfig
import types
from functools import lru_cache
from pathlib import Path
from typing import Any, Callable

REACH_A_ROBOT = (
    *("unitree_sdk2py", "unitree_interface", "robot_interface", "booster_robotics_sdk"),
    *("booster_robotics_sdk_python", "limxsdk", "bosdyn", "pykos", "dynamixel_sdk", "ur_rtde"),
    *("rclpy", "rospy", "rospy2", "cyclonedds", "lcm", "serial", "can"),
)
_NEVER_STOOD_IN = ("mujoco", "numpy", "scipy", "torch", "onnxruntime", "yaml")
_LIBRARY_FOLDERS = (sysconfig.get_paths()["stdlib"], str(Path(__file__).parent))


class StandIn(types.ModuleType):
    """Takes the place of a module, or of anything in one, and does nothing whatever it is told."""

    def __init__(self, name: str = "stand_in", **members: Any) -> None:
        super().__init__(name)
        vars(self).update(members, __path__=[], __all__=list(members))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, StandIn(f"{self.__name__}.{name}"))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        decorates = len(arguments) == 1 and isinstance(arguments[0], (type, types.FunctionType))
        return arguments[0] if decorates else self

    def __mro_entries__(self, bases: Any) -> tuple[()]:
        return ()

    def __iter__(self) -> Any:
        return iter(())

    def _itself(self, *arguments: Any) -> Any:
        return self

    def _nothing(self, *arguments: Any) -> None:
        return None

    __getitem__ = __enter__ = __or__ = __ror__ = __and__ = __neg__ = __pow__ = __matmul__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _itself
    __truediv__ = __rtruediv__ = _itself
    __setitem__ = __exit__ = _nothing


@lru_cache(maxsize=None)
def is_users_file(name: str) -> bool:
    """Whether code is the user's own, and not of Python, an installed library or this package."""
    installed = "site-packages" in name or "dist-packages" in name
    return not (installed or name.startswith(("<", *_LIBRARY_FOLDERS)))


def _importing_file() -> str:
    frame: Any = sys._getframe(2)
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame.f_code.co_filename


class _StandInLoader(importlib.abc.Loader):
    def __init__(self, module: Any) -> None:
        self._module = module

    def create_module(self, spec: Any) -> Any:
        return self._module

    def exec_module(self, module: Any) -> None:
        pass


def _spec_of(name: str, module: Any) -> Any:
    return importlib.machinery.ModuleSpec(name, _StandInLoader(module), is_package=True)


class FirstFinder(importlib.abc.MetaPathFinder):
    """Refuses robots' SDKs, replaces some modules, and changes others once they are imported."""

    def __init__(
        self,
        refuse: Callable[[str], None],
        replaced: dict[str, Any],
        after: dict[str, Callable[[Any], object]],
    ) -> None:
        self._refuse, self._replaced, self._after = refuse, replaced, dict(after)

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Any:
        parent, _, last = fullname.rpartition(".")
        if fullname in REACH_A_ROBOT:
            self._refuse(fullname)
        if fullname in self._replaced:
            return _spec_of(fullname, self._replaced[fullname])
        if isinstance(sys.modules.get(parent), StandIn):
            return _spec_of(fullname, getattr(sys.modules[parent], last))
        if fullname not in self._after:
            return None
        change = self._after.pop(fullname)
        spec: Any = importlib.util.find_spec(fullname)
        self._after[fullname] = change  # This may only be a look, with the import still to come.
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_change(module: Any) -> None:
                execute(module)
                change(module)

            spec.loader.exec_module = execute_and_change
        return spec


class LastFinder(importlib.abc.MetaPathFinder):
    """For the user's own imports that nothing else has found: their repository, or a stand-in."""

    def __init__(self, script: Path) -> None:
        self._roots = [Path.cwd()]
        for folder in list(script.parents)[:6]:
            self._roots.append(folder)
            if (folder / ".git").exists():
                break
        self.stood_in: list[str] = []

    def _folder_with(self, name: str) -> Path | None:
        """A package that was meant to be installed lies in the repository, or is all of it."""
        repository = [root for root in self._roots if self._is_repository(root)][:1]
        for roots, pattern in (
            (self._roots, f"{name}/__init__.py"),
            (repository, f"*/{name}/__init__.py"),
            (repository, f"*/*/{name}/__init__.py"),
        ):
            for root in roots:
                for found in root.glob(pattern):
                    return found.parent.parent
        plain = (f"{name}.py", f"{name}/*.py", f"{name}/*/*.py")
        return next((root for root in repository for one in plain if any(root.glob(one))), None)

    def _is_repository(self, folder: Path) -> bool:
        marks = (".git", "setup.py", "pyproject.toml")
        return any((folder / mark).exists() for mark in marks)

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Any:
        is_in_a_package = path is not None and fullname != "mujoco.mjx"  # That is installed apart.
        if is_in_a_package or fullname in _NEVER_STOOD_IN or not is_users_file(_importing_file()):
            return None
        if folder := self._folder_with(fullname):
            return importlib.machinery.PathFinder.find_spec(fullname, [str(folder)])
        if fullname == "etils":  # MuJoCo used to bring it, so scripts use its paths unasked.
            return _spec_of(fullname, StandIn(fullname, epath=StandIn("epath", Path=Path)))
        self.stood_in.append(fullname)
        return _spec_of(fullname, StandIn(fullname))
