"""Variants that register themselves by name: observation terms, importers, tasks and suites.

A built-in variant is a module in its registry's package. Another package adds one with an entry
point that names a module, which registers it in the same way:

    [project.entry-points."surefoot.suites"]
    sprint = "my_package.sprint"

Modules are imported only when they may be needed, so that no run pays for another's dependencies.
"""

import difflib
import importlib
import importlib.metadata
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

import pydantic

from .errors import InputError, UnavailableError, describe_exception, unknown_name

VariantT = TypeVar("VariantT")


class Registry(Generic[VariantT]):
    """The variants of one kind, by name."""

    def __init__(self, kind: str, entry_point_group: str, package: str | None = None) -> None:
        """`kind` names a variant in errors. `package` holds the built-in variants' modules."""
        self._kind, self._group, self._package = kind, entry_point_group, package
        self._variants: dict[str, VariantT] = {}

    def add(self, name: str, variant: VariantT) -> None:
        """Registers a variant. A name that is in use is refused."""
        if self._variants.setdefault(name, variant) is not variant:
            raise InputError(f"the {self._kind} {name!r} is registered twice")

    def get(self, name: str) -> VariantT | None:
        """Returns the variant of that name, or None. Modules of a like name are tried first."""
        if name not in self._variants:
            for _ in self._import_each_module(name):
                if name in self._variants:
                    break
        return self._variants.get(name)

    def __getitem__(self, name: str) -> VariantT:
        if (variant := self.get(name)) is None:
            raise unknown_name(self._kind, name, self.all())
        return variant

    def all(self) -> Mapping[str, VariantT]:
        """Imports every module, and returns every variant in the order of their names."""
        list(self._import_each_module(""))
        return dict(sorted(self._variants.items()))

    def validator(self) -> pydantic.BeforeValidator:
        """For a registry of schemas: validates a mapping as the class that its `kind` names."""

        def validate_as_its_kind(value: Any) -> Any:
            if not isinstance(value, Mapping):
                return value
            schema: Any = self.get(kind := str(value.get("kind")))
            if schema is None:
                unknown = unknown_name(self._kind, kind, self.all())
                raise ValueError(f"{unknown}, or install the package that adds it")
            return schema.model_validate(value)

        return pydantic.BeforeValidator(validate_as_its_kind)

    def _import_each_module(self, name: str) -> Iterator[object]:
        folders = importlib.import_module(self._package).__path__ if self._package else []
        modules = [module.name for module in pkgutil.iter_modules(folders)]
        # Trying the likeliest module first saves a tenth of the start of `bench tour`.
        for module in (*difflib.get_close_matches(name, modules, n=1), *modules):
            yield importlib.import_module(f"{self._package}.{module}")
        entry_points = importlib.metadata.entry_points(group=self._group)
        for entry_point in sorted(entry_points, key=lambda point: point.name != name):
            try:
                yield entry_point.load()
            except Exception as error:  # Another package's code can fail in any way.
                raise UnavailableError(
                    f"the plug-in {entry_point.value} cannot be loaded for its {self._kind} "
                    f"{entry_point.name!r}: {describe_exception(error)}"
                ) from None
