"""Follows the source in a TorchScript file for one call, and builds the graph of what it does.

The source is a small subset of Python, which is parsed and never executed. Numbers, lists and
shapes are worked out here, so loops unroll and only the branches taken are seen. Operations on
tensors become nodes.
"""

import ast
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...files.errors import InputError
from ...files.pickles import Instance
from .graph import Graph, ShapeError, Tensor
from .operations import MAX_LIST_LENGTH, call_operation
from .torch_archive import TorchArchive, is_tensor

MAX_STEPS = 100_000
"""Statements and calls in one call of the network, with its loops unrolled."""
MAX_SOURCE_BYTES = 2_000_000

_TYPED_CONTAINERS = "torch.jit._pickle."
_FLOATS = {"inf": math.inf, "nan": math.nan}


def _check_name(name: str) -> None:
    allowed = ("__torch__.", _TYPED_CONTAINERS, "torch._utils._rebuild_", "collections.OrderedDict")
    is_storage = name.startswith("torch.") and name.endswith("Storage")
    if not (name.startswith(allowed) or is_storage or name == "torch.device"):
        raise InputError(f"it asks for {name}, which Surefoot never runs")


class Script:
    """What a TorchScript file holds: its root module, and the source of each class."""

    def __init__(self, archive: TorchArchive) -> None:
        self.archive = archive
        self.root: Instance = archive.load("data", _check_name)
        self._files: dict[str, dict[str, ast.stmt]] = {}
        self._source_bytes = 0
        self._constants: Sequence[Instance] | None = None

    def definition(self, name: str) -> Any:
        """The class or function with a qualified name."""
        module, _, short_name = name.rpartition(".")
        if module not in self._files:
            source = self.archive.read(f"code/{module.replace('.', '/')}.py")
            self._source_bytes += len(source)
            if self._source_bytes > MAX_SOURCE_BYTES:
                raise InputError("its code is longer than the limit of 2 MB")
            self._files[module] = {getattr(s, "name", ""): s for s in ast.parse(source).body}
        return self._files[module][short_name]

    def method(self, module: Instance, name: str) -> ast.FunctionDef | None:
        """A module's method, if it has one of that name."""
        methods = (s for s in self.definition(module.name).body if isinstance(s, ast.FunctionDef))
        return next((method for method in methods if method.name == name), None)

    def constant(self, index: int) -> np.ndarray:
        """A tensor that tracing or freezing put into the code."""
        constants = self._constants = self._constants or self.archive.load("constants", _check_name)
        return self.archive.array(constants[index], "constants")


@dataclass(frozen=True)
class _Module:
    stored: Instance
    path: str


@dataclass(frozen=True)
class _Method:
    module: _Module
    definition: ast.FunctionDef


@dataclass(frozen=True)
class _Name:
    """A dotted name that is no variable, such as `torch.add`."""

    text: str


def leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each value inside nested lists, tuples and dicts, with its dotted path."""
    pending, count = [(path, value)], 0
    while pending:
        path, value = pending.pop()
        if (count := count + 1) > MAX_LIST_LENGTH or len(path) > 1000:
            raise InputError(f"it has a list of more than the limit of {MAX_LIST_LENGTH:,} values")
        if isinstance(value, list | tuple | dict):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [(f"{path}.{key}", item) for key, item in items][::-1]
        else:
            yield path, value


class Interpreter:
    """One call of a script. `replace` may put another tensor in a stored one's place."""

    def __init__(
        self, script: Script, graph: Graph, replace: Callable[[str], Tensor | None] = lambda _: None
    ) -> None:
        self._script, self._graph, self._replace = script, graph, replace
        self._loaded: dict[Instance, Any] = {}
        self.steps = 0
        self.attributes: dict[str, Any] = {}
        """The present value of each attribute that was read or set, by its path from the root."""
        self.first_read: dict[str, dict[str, Any]] = {}
        """The `leaves` of each attribute that was read before it was set."""
        self.stored_arrays: dict[str, np.ndarray] = {}
        """The file's values for each tensor that was read, by path."""

    def run(self, method: ast.FunctionDef, arguments: Sequence[Any] = ()) -> Any:
        """Calls a method of the root module."""
        return self._function(method, [self._load(self._script.root, ""), *arguments], {})

    def _step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise InputError(f"one call takes more than the limit of {MAX_STEPS:,} steps")

    def _function(self, function: ast.FunctionDef, given: list[Any], named: dict[str, Any]) -> Any:
        names = [parameter.arg for parameter in function.args.args]
        defaults = zip(names[::-1], function.args.defaults[::-1], strict=False)
        variables = {name: self._value(default, {}) for name, default in defaults}
        variables |= dict(zip(names, given, strict=False)) | named
        *body, last = function.body  # TorchScript rewrites early returns as branches.
        self._block(body, variables)
        if not isinstance(last, ast.Return):
            raise _unknown(last)
        return self._value(last.value, variables) if last.value else None

    def _block(self, statements: Sequence[ast.stmt], variables: dict[str, Any]) -> None:
        self._step()
        for statement in statements:
            self._step()
            match statement:
                case (
                    ast.Assign(targets=[target], value=value)
                    | ast.AnnAssign(target=target, value=ast.expr() as value)
                ):
                    self._assign(target, self._value(value, variables), variables)
                case ast.Expr(value=value):
                    self._value(value, variables)
                case ast.If(test=test, body=body, orelse=otherwise):
                    self._block(body if self._is_true(test, variables) else otherwise, variables)
                case ast.For(target=target, iter=ast.Call(func=ast.Name(id="range"), args=[count])):
                    for item in range(self._value(count, variables)):
                        self._assign(target, item, variables)
                        self._block(statement.body, variables)
                case ast.While(test=test, body=body):
                    while self._is_true(test, variables):
                        self._block(body, variables)
                case ast.With(items=[item], body=body) if self._is_no_grad(item, variables):
                    self._block(body, variables)
                case ast.Pass():
                    pass
                case _:
                    raise _unknown(statement)

    def _is_no_grad(self, item: ast.withitem, variables: dict[str, Any]) -> bool:
        manager = self._value(item.context_expr, variables)
        return isinstance(manager, _Module) and manager.stored.name.endswith(".no_grad")

    def _is_true(self, test: ast.expr, variables: dict[str, Any]) -> bool:
        return bool(self._number(self._value(test, variables)))

    def _number(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            return self._graph.constant(value, "a branch or a size in its code").item()
        return value

    def _assign(self, target: ast.expr, value: Any, variables: dict[str, Any]) -> None:
        match target:
            case ast.Name(id=name):
                variables[name] = value
            case ast.Tuple(elts=targets):
                if len(targets) != len(value):
                    raise ShapeError(f"it unpacks {len(value)} values into {len(targets)}")
                for part, item in zip(targets, value, strict=True):
                    self._assign(part, item, variables)
            case ast.Attribute(value=owner, attr=name):
                self.attributes[self._value(owner, variables).path + name] = value
            case _:
                raise _unknown(target)

    def _value(self, node: ast.expr, variables: dict[str, Any]) -> Any:
        def values(nodes: Sequence[Any]) -> list[Any]:
            self.steps += len(nodes) // 10
            return [self._value(item, variables) for item in nodes]

        match node:
            case ast.Name(id=name):
                return variables[name] if name in variables else _FLOATS.get(name, _Name(name))
            case ast.Constant(value=value):
                return value
            case ast.Attribute(value=owner, attr=name):
                return self._attribute(self._value(owner, variables), name)
            case ast.Call(func=ast.Name(id="uninitialized")):
                return None
            case ast.Call(func=ast.Name(id="annotate" | "unchecked_cast"), args=[kind, value]):
                result = self._value(value, variables)
                is_number = isinstance(kind, ast.Name) and kind.id in ("int", "float", "number")
                return self._number(result) if is_number else result
            case ast.Call(func=function, args=arguments, keywords=keywords):
                named = {str(k.arg): self._value(k.value, variables) for k in keywords}
                return self._call(self._value(function, variables), values(arguments), named)
            case ast.List(elts=items):
                return values(items)
            case ast.Tuple(elts=items):
                return tuple(values(items))
            case ast.Dict(keys=keys, values=items):
                return dict(zip(map(_key, values(keys)), values(items), strict=True))
            case ast.Subscript(value=items, slice=index):
                try:
                    return self._value(items, variables)[_key(self._value(index, variables))]
                except IndexError:
                    raise ShapeError("it indexes past the end of a list") from None
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self._value(operand, variables)
            case _:
                raise _unknown(node)

    def _call(self, function: Any, arguments: list[Any], named: dict[str, Any]) -> Any:
        self._step()
        if isinstance(function, _Method):
            return self._function(function.definition, [function.module, *arguments], named)
        match name := function.text:
            case "getattr":
                return self._attribute(*arguments)
            case "int" | "float" | "bool" | "torch.item":
                convert = {"int": int, "bool": bool}.get(name, float)
                return convert(self._number(arguments[0]))
            case _ if not name.startswith("__torch__."):
                return call_operation(self._graph, name, arguments, named)
            case _ if name.endswith(".__new__"):
                return _Module(Instance(name.removesuffix(".__new__"), (), {}), f"{self.steps}.")
        if not isinstance(definition := self._script.definition(name), ast.FunctionDef):
            raise InputError(f"it makes a {definition.name}, which Surefoot cannot translate")
        return self._function(definition, arguments, named)

    def _attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, _Name):
            if owner.text == "CONSTANTS":
                return Tensor.of(self._script.constant(int(name.removeprefix("c"))))
            return _Name(f"{owner.text}.{name}"[:500])
        if name == "training":
            return False
        if (path := owner.path + name) not in self.attributes:
            if name not in owner.stored.state:
                if method := self._script.method(owner.stored, name):
                    return _Method(owner, method)
                raise InputError(f"its code uses {path[:100]}, which the file does not hold")
            self.attributes[path] = self._load(owner.stored.state[name], path)
            self.first_read[path] = dict(leaves(self.attributes[path], path))
        return self.attributes[path]

    def _load(self, stored: Any, path: str) -> Any:
        """A stored value as the code sees it. What the file shares stays shared."""
        self._step()
        if isinstance(stored, list | tuple):
            return type(stored)(self._load(item, f"{path}.{i}") for i, item in enumerate(stored))
        if isinstance(stored, dict):
            return {key: self._load(item, f"{path}.{key}") for key, item in stored.items()}
        if not isinstance(stored, Instance):
            return stored
        if stored.name.startswith(_TYPED_CONTAINERS):
            return self._load(stored.arguments[0], path)
        if stored.name == "torch.device":
            return "cpu"
        if stored not in self._loaded:
            if is_tensor(stored):
                array = self.stored_arrays[path] = self._script.archive.array(stored)
                self._loaded[stored] = self._replace(path) or Tensor.of(array)
            elif isinstance(stored.state, dict):
                self._loaded[stored] = _Module(stored, f"{path}." if path else "")
            else:
                kind = stored.name.rpartition(".")[2]
                raise InputError(f"it has a {kind} with packed weights, which cannot be translated")
        return self._loaded[stored]


def _key(value: Any) -> int | str:
    if not isinstance(value, int | str):
        raise TypeError("a key is neither a number nor text")
    return value


def _unknown(node: ast.AST) -> InputError:
    code = ast.unparse(node).splitlines()[0][:80]
    return InputError(f"its code has `{code}`, which Surefoot cannot translate")
