"""Reading YAML as plain data, and validating it with errors that name the file and field."""

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast, get_args

import pydantic
import yaml
from pydantic_core import core_schema

from .errors import InputError, error_context

MAX_BYTES = 4_000_000
MAX_DEPTH = 50
MAX_VALUES = 500_000  # Counted with aliases expanded.

_PASTING_HINTS = {
    b"```": " (remove the ``` lines)",
    "\N{NO-BREAK SPACE}".encode(): " (it has non-breaking spaces; retype them)",
    b"\t": " (indent with spaces, not tabs)",
}

_NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_KEY_OF_TEXT = re.compile(r"name|path|sha256")

Vector3 = tuple[float, float, float]


class Schema(pydantic.BaseModel):
    """The base of every stored structure: immutable, finite, and strict about unknown keys."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: pydantic.GetCoreSchemaHandler
    ) -> Any:
        return _refusing_booleans(handler(source))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Returns a changed copy, without the cached properties that pydantic would keep."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in vars(copy).keys() - type(self).model_fields.keys():
            del vars(copy)[cached]
        return copy

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, document: Any) -> Any:
        """A key with no value, as in `title:`, counts as absent, unless null has a meaning."""
        if not isinstance(document, dict):
            return document
        empty = [key for key in _never_null(cls) if document.get(key, key) is None]
        return {key: document[key] for key in document if key not in empty} if empty else document


@cache
def _never_null(model: type[Schema]) -> list[str]:
    """The keys of a model whose types do not include None."""
    return [
        field.alias or name
        for name, field in model.model_fields.items()
        if field.annotation is not Any and type(None) not in get_args(field.annotation)
    ]


def _not_a_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number and not a yes or no")
    return value


def _refusing_booleans(schema: Any) -> Any:
    """Changes every number in a pydantic schema, which would take `kp: yes` for a gain of 1.

    Its strict mode would do that too, but would also refuse a number in quotes.
    """
    if isinstance(schema, list):
        schema[:] = map(_refusing_booleans, schema)
    elif isinstance(schema, dict):
        if schema.get("type") in ("float", "int"):
            return core_schema.no_info_before_validator_function(_not_a_boolean, cast(Any, schema))
        if schema.get("type") == "literal" and all(type(x) is int for x in schema["expected"]):
            return core_schema.no_info_before_validator_function(unquoted, cast(Any, schema))
        if schema.get("function", {}).get("function") not in (_not_a_boolean, unquoted):
            for key in schema.keys() - {"default", "function", "metadata", "serialization"}:
                schema[key] = _refusing_booleans(schema[key])
    return schema


ModelT = TypeVar("ModelT")


class _PlainLoader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _without_tag(loader: _PlainLoader, suffix: str, node: Any) -> Any:
    if suffix.startswith("name:"):
        return suffix.removeprefix("name:")
    if isinstance(node, yaml.SequenceNode):
        return loader.construct_sequence(node, deep=True)
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node, deep=True)
    return loader.construct_scalar(node)


# Training code dumps tuples and slices with Python tags. They are data here, never code.
_PlainLoader.add_multi_constructor("tag:yaml.org,2002:python/", _without_tag)
_PlainLoader.add_constructor("tag:yaml.org,2002:timestamp", _PlainLoader.construct_scalar)
# YAML 1.1 reads 1e-3 as text.
_PlainLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def _check_size(content: bytes) -> None:
    """Refuse deep nesting and alias bombs before anything is built."""
    values = 0
    open_nodes: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(content, _PlainLoader):
        values += 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_nodes.pop()
            anchored[anchor] = values - before
        elif isinstance(event, yaml.AliasEvent):
            contains_itself = any(event.anchor == anchor for anchor, _ in open_nodes)
            values += MAX_VALUES if contains_itself else anchored.get(event.anchor, 0)
        if len(open_nodes) > MAX_DEPTH:
            raise InputError(f"nested more than {MAX_DEPTH} levels deep")
        if values > MAX_VALUES:
            raise InputError(f"more than {MAX_VALUES:,} values once its aliases are expanded")


def require_size(path: Path, max_bytes: int) -> None:
    """Refuses a file that is larger than a limit, before any of it is read."""
    if path.stat().st_size > max_bytes:
        raise InputError(f"larger than the limit of {max_bytes // 10**6} MB for such a file")


def unquoted(value: Any, key: object = "") -> Any:
    """Returns a config that has no schema, with `"0.5"` as a number and `"false"` as a boolean.

    Names, paths and hashes stay text.
    """
    if isinstance(value, dict):
        return {key: unquoted(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [unquoted(item, key) for item in value]
    if not isinstance(value, str) or _KEY_OF_TEXT.search(str(key)):
        return value
    if _NUMBER.fullmatch(text := value.strip()):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return {"true": True, "false": False}.get(text.lower(), value)


def read_yaml(path: Path) -> dict[str, Any]:
    """Reads a YAML file that holds a mapping."""
    if not isinstance(document := read_yaml_value(path), dict):
        raise InputError(f"{path}: expected a YAML mapping of 'key: value' lines")
    return document


def read_yaml_value(path: Path) -> Any:
    """Reads a YAML file as plain data, within the limits on size and nesting."""
    with error_context(path):
        require_size(path, MAX_BYTES)
        content = path.read_bytes()
        try:
            _check_size(content)
            return yaml.load(content, _PlainLoader)
        except yaml.MarkedYAMLError as error:
            line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
            hint = next((hint for mark, hint in _PASTING_HINTS.items() if mark in content), "")
            raise InputError(f"{line}not valid YAML: {error.problem}{hint}") from None
        except (yaml.YAMLError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"not valid YAML: {reason}; save it as UTF-8 text") from None


def yaml_text(key: str, value: Any, *, compact: bool, width: int = 80) -> str:
    """Returns one key as YAML. `compact` puts each innermost list and map on one line."""
    style = None if compact else False
    return yaml.safe_dump(
        {key: value}, default_flow_style=style, sort_keys=False, width=width, allow_unicode=True
    )


def read_json(path: Path, max_bytes: int = MAX_BYTES) -> Any:
    """Reads a JSON file of at most `max_bytes`."""
    with error_context(path):
        require_size(path, max_bytes)
        return parse_json(path.read_bytes())


def read_lines(path: Path, max_bytes: int = MAX_BYTES) -> list[tuple[int, str]]:
    """Returns the lines that are not blank, stripped, each with its number."""
    with error_context(path):
        require_size(path, max_bytes)
        try:
            lines = path.read_text(encoding="utf-8-sig").split("\n")
        except UnicodeDecodeError:
            raise InputError("not UTF-8 text; save it as UTF-8") from None
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def parse_json(content: bytes | str) -> Any:
    """Parses JSON, and raises `InputError` if it is not valid."""
    try:
        return json.loads(content)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    except RecursionError:
        raise InputError("nested too deeply") from None


def line_of(path: Path, field: str) -> int:
    """Returns the line of a dotted field in a valid YAML file, or of its nearest parent."""
    node: Any = yaml.compose(path.read_bytes(), _PlainLoader)
    line = 0
    for key in field.split("."):
        if isinstance(node, yaml.MappingNode):
            children = {name.value: (name, value) for name, value in node.value}
        else:
            items = node.value if isinstance(node, yaml.SequenceNode) else []
            children = {str(i): (item, item) for i, item in enumerate(items)}
        if key not in children:
            break
        line, node = children[key][0].start_mark.line, children[key][1]
    return line + 1


def problems_by_field(error: pydantic.ValidationError) -> dict[str, str]:
    """Returns one plain message for each dotted field that pydantic refused."""
    by_field: dict[str, str] = {}
    for detail in sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden"):
        # The alternatives of a union show up in the location as type names.
        parts = [str(part) for part in detail["loc"] if not re.search(r"\[|^float$", str(part))]
        message = {"extra_forbidden": "unknown key", "missing": "is required"}.get(
            detail["type"], detail["msg"].removeprefix("Value error, ")
        )
        if type(detail["input"]) in (str, int, float) and detail["type"] != "extra_forbidden":
            message += f", not {str(detail['input'])[:40]!r}"
        by_field.setdefault(".".join(parts), message[0].lower() + message[1:])
    return {
        field: message
        for field, message in by_field.items()
        if not any(other.startswith(f"{field}.") for other in by_field)
    }


_validator = cache(pydantic.TypeAdapter)


def validate(model: type[ModelT], document: Any) -> ModelT:
    """Returns the document as `model`, or raises an `InputError` that names the wrong fields."""
    try:
        return _validator(model).validate_python(document)
    except pydantic.ValidationError as error:
        problems = [": ".join(filter(None, item)) for item in problems_by_field(error).items()]
        raise InputError("; ".join(problems[:5])) from None


def read_json_as(model: type[ModelT], path: Path, max_bytes: int = MAX_BYTES) -> ModelT:
    """Reads a JSON file as `model`. An error names the file and the wrong fields."""
    document = read_json(path, max_bytes)
    with error_context(path):
        return validate(model, document)


def with_overrides(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Returns `base` with `changes` applied: mappings merge key by key, and null removes a key."""
    merged = dict(base)
    for key, value in changes.items():
        old = merged.pop(key, None)
        if isinstance(old, Mapping) and isinstance(value, Mapping):
            merged[key] = with_overrides(old, value)
        elif value is not None:
            merged[key] = value
    return merged


def without_values(document: Mapping[str, Any], *unwanted: object) -> dict[str, Any]:
    """Returns nested mappings without the keys that have one of these values."""
    return {
        key: without_values(value, *unwanted) if isinstance(value, dict) else value
        for key, value in document.items()
        if value not in unwanted
    }


def split_commas(text: str | None) -> list[str]:
    """Returns the items of a flag's value such as `a, b`."""
    return [item.strip() for item in (text or "").split(",") if item.strip()]
