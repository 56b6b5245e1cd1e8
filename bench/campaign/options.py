"""The options that suites share. A field is both a flag of `bench` and a keyword of `evaluate`."""

import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar, get_origin

from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from ...diagnosis.options import ConditionOptions
from ...files.documents import Schema, problems_by_field
from ...files.errors import InputError
from ...files.names import as_argument

MAX_SEEDS = 100_000
OptionsT = TypeVar("OptionsT", bound=Schema)


class SuiteOptions(ConditionOptions):
    """The options of every suite. A suite adds its own in a subclass, with a docstring for each."""

    model_config = ConfigDict(use_attribute_docstrings=True, coerce_numbers_to_str=True)

    robot: str | None = None
    """A built-in robot, a Menagerie name, or an MJCF, URDF or YAML file. Default: the policy's
    own."""
    commercial: bool = False
    """Leave out the policies whose terms rule out use by a company."""
    retry_errors: bool = False
    """Make the runs that ended as errors again."""
    trust_code: bool = False
    """Run Python code that comes from the Hub."""

    @field_validator("*", mode="before")
    @classmethod
    def _from_python_values(cls, value: Any, info: ValidationInfo) -> Any:
        """From Python, a path does for its text, and one value and a list do for each other."""
        field = cls.model_fields[info.field_name or ""]
        several = isinstance(value, list | tuple | range)
        # The robot's name may be that of a built-in one, so its path must stay a path.
        as_text = as_argument if info.field_name == "robot" else os.fspath
        items = [
            as_text(item) if isinstance(item, os.PathLike) else item
            for item in (value if several else [value])
        ]
        if get_origin(field.annotation) is list:
            return [] if value is None else items
        if field.annotation in (str, str | None) and value is not None:
            return ",".join(map(str, items))
        return value


class LeggedOptions(SuiteOptions):
    """The options of every suite for a legged robot."""

    friction: float | None = Field(default=None, gt=0, le=10)
    """Lower the feet's friction to this. Where the robot's or a test's own is lower, that stays."""
    payload: float = Field(default=0, ge=0, le=1000)
    """Extra mass on the chest, in kg."""


class PublishedOptions(LeggedOptions):
    """The options of a suite that follows a published protocol."""

    published: bool = False
    """Use the published protocol's robot model, physics and wiring, and compare with its table."""


class SeedOptions(LeggedOptions):
    """The options of a suite that has one case for each seed."""

    seeds: str | None = None
    """The seeds to run, such as 0-499 or 3,7,10-12. Default: 0-19."""

    def seed_numbers(self) -> list[int]:
        """Returns the chosen seeds in rising order."""
        seeds: set[int] = set()
        for part in ("0-19" if self.seeds is None else self.seeds).split(","):
            found = re.fullmatch(r"\s*([0-9]{1,10})\s*(?:[-–]\s*([0-9]{1,10})\s*)?", part)
            first, last = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
            if not first <= last < 2**32:
                raise InputError(
                    f"--seeds: cannot read {part.strip()!r}; write rising ranges and single "
                    "seeds, such as 0-19 or 3,7,10-12"
                )
            if len(seeds) + last - first >= MAX_SEEDS:
                raise InputError(f"--seeds: more than the limit of {MAX_SEEDS:,} seeds")
            seeds.update(range(first, last + 1))
        return sorted(seeds)


def flag_of(option: str) -> str:
    """Returns an option's name as the command line spells it."""
    return f"--{option.replace('_', '-')}"


def validate_options(schema: type[OptionsT], values: Mapping[str, Any]) -> OptionsT:
    """Returns the values as options, or raises an `InputError` that names the wrong flags."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = problems_by_field(error).items()
        raise InputError("; ".join(f"{flag_of(name)}: {why}" for name, why in problems)) from None


def split_options(
    schema: type[OptionsT], values: Mapping[str, Any]
) -> tuple[OptionsT, dict[str, Any]]:
    """Returns the options of one schema, and the values that are not among them."""
    others = dict(values)
    ours = {name: others.pop(name) for name in schema.model_fields if name in values}
    return validate_options(schema, ours), others
