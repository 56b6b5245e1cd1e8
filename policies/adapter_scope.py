"""Giving each run of an adapter its modules and global random generators to itself.

Python has one `sys.modules` and one `numpy.random`, and the window runs several adapters side by
side. So a scope puts its share of them in place when it is entered after another scope.
"""

import importlib.metadata
import random
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

_installed_packages = cache(importlib.metadata.packages_distributions)


class AdapterScope:
    """The modules that one adapter has imported for one run, without installed libraries."""

    _lock = threading.RLock()
    _active: ClassVar["AdapterScope | None"] = None

    def __init__(self, folder: Path | None, package: str | None) -> None:
        """The adapter may import from `folder`. `package` is its own, although it is installed."""
        self._folder, self._package = folder, package
        self.modules: dict[str, ModuleType] = {}
        self._known_modules: set[str] = set()
        self._generator_states: tuple[Any, ...] | None = None

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Lets the adapter's code run. Its folder is on the search path only meanwhile."""
        with self._lock:
            if AdapterScope._active is not self:
                self._activate()
            if len(sys.modules) != len(self._known_modules):
                self._known_modules = set(sys.modules)
            if self._folder:
                sys.path.append(str(self._folder))
            try:
                yield
            finally:
                if self._folder:
                    with suppress(ValueError):
                        del sys.path[-1 - sys.path[::-1].index(str(self._folder))]
                if len(sys.modules) != len(self._known_modules):
                    self._collect_modules()

    def forget(self, name: str) -> None:
        """Drops a module, so that it runs again when it is next imported."""
        sys.modules.pop(name, None)
        self._known_modules.discard(name)
        module = self.modules.pop(name)
        parent, _, child = name.rpartition(".")
        if getattr(self.modules.get(parent), child, None) is module:
            delattr(self.modules[parent], child)

    def _activate(self) -> None:
        torch = _torch_generator()
        if previous := AdapterScope._active:
            of_torch = torch and torch.get_state()
            previous._generator_states = random.getstate(), np.random.get_state(), of_torch
            for name in previous.modules:
                sys.modules.pop(name, None)
        AdapterScope._active = self
        sys.modules.update(self.modules)
        self._known_modules = set(sys.modules)
        if states := self._generator_states:
            random.setstate(states[0])
            np.random.set_state(states[1])
            if states[2] is not None:
                torch.set_state(states[2])
        else:
            random.seed(0)
            np.random.seed(0)
            if torch:
                torch.seed()  # As when it is first imported.

    def _collect_modules(self) -> None:
        present = sys.modules.copy()
        new = [name for name in present if name not in self._known_modules]
        packages = set(filter(self._is_adapters, {name.partition(".")[0] for name in new}))
        self.modules |= {name: present[name] for name in new if name.partition(".")[0] in packages}
        self._known_modules = set(present)

    def _is_adapters(self, package: str) -> bool:
        """Whether a top-level module is the adapter's code, and no library's."""
        if package == self._package or package in self.modules:
            return True
        spec = getattr(sys.modules.get(package), "__dict__", {}).get("__spec__")
        if not spec or package in self._known_modules or package in sys.stdlib_module_names:
            return False
        places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
        parents = [Path(place).parent for place in places]
        if self._folder in parents:
            return True
        libraries = [
            sysconfig.get_path("stdlib"),
            *site.getsitepackages(),
            site.getusersitepackages(),
        ]
        is_elsewhere = any(not any(map(parent.is_relative_to, libraries)) for parent in parents)
        return is_elsewhere and package not in _installed_packages()


def global_generators() -> dict[str, Any]:
    """Returns the generators behind `random.random()`, `numpy.random.rand()` and `torch.rand()`."""
    functions: dict[str, Any] = {"random": random.random, "numpy.random": np.random.rand}
    generators = {name: function.__self__ for name, function in functions.items()}
    if torch := _torch_generator():
        generators["torch.default_generator"] = torch
    return generators


def seed_torch_if_unseeded() -> None:
    """Seeds torch after an adapter has loaded, since only its loading may import torch."""
    if (torch := _torch_generator()) and torch.initial_seed() >= 2**32:  # It chose that itself.
        torch.manual_seed(0)


def _torch_generator() -> Any:
    return getattr(sys.modules.get("torch"), "default_generator", None)
