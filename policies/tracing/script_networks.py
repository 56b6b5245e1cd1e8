"""The networks that a script called in a run, under the names that their files have."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ...files.errors import InputError, error_context
from ...files.tables import grouped
from ..networks import open_session
from ..networks.loading import onnx_model, shape_of
from ..networks.randomness import remove_noise
from .script import RawRun
from .trace import Calls

MEAN = "_mean.onnx"
"""Ends the name of a network whose noise was taken out."""


def _arrays(raw: RawRun, key: str, side: str) -> list[np.ndarray]:
    names = [name for name in raw.arrays if name.startswith(f"{key}/{side}/")]
    return [raw.arrays[name].astype(float) for name in names]


def _calls(
    raw: RawRun, path: Path, key: str, inputs: list[np.ndarray], outputs: list[np.ndarray]
) -> Calls:
    with error_context("its network"):
        session = open_session(path)
    # TorchScript's memory becomes further inputs and outputs, after those of the script.
    tensors = session.get_inputs(), session.get_outputs()
    in_names, out_names = raw.networks[key]["names"] or ([t.name for t in side] for side in tensors)
    by_name = dict(zip(out_names, outputs, strict=False))
    fed = dict(zip(in_names, inputs, strict=False))
    recurrent = {
        name: source
        for name, values in list(fed.items())[1:]
        for source, earlier in list(by_name.items())[1:]
        if values.shape == earlier.shape and values.any() and np.allclose(values[1:], earlier[:-1])
    }
    fed = {name: values for name, values in fed.items() if name not in recurrent}
    results = {name: values for name, values in by_name.items() if name not in recurrent.values()}
    return Calls(path, fed, results, recurrent)


def _runnable(network: dict[str, Any], stem: Path) -> Path:
    """The network's file, or an ONNX copy if it samples or only the script knows its shapes."""
    path, shapes = Path(network["file"]), list(map(tuple, network["shapes"]))
    mean, shaped = (stem.with_name(stem.name + ending) for ending in (MEAN, ".shaped.onnx"))
    if made := next(filter(Path.exists, (mean, shaped)), None):
        return made
    needs_shapes = network["names"] is None and (len(shapes) > 1 or len(shapes[0]) > 2)
    with error_context("its network"):
        model = onnx_model(path, shapes if needs_shapes else None)
    if copy := mean if remove_noise(model) else shaped if needs_shapes else None:
        copy.write_bytes(model.SerializeToString())
    return copy or path


def _as_a_helper(calls: Calls, path: Path) -> Calls:
    """A helper has one input and one output, so a file with more gets them joined."""
    from onnx import TensorProto, helper, numpy_helper, save

    if len(calls.inputs) == len(calls.outputs) == 1:
        return calls
    if not path.exists():
        model = onnx_model(calls.path)
        graph, start, first = model.graph, 0, []
        shapes = {t.name: shape_of(t) for t in open_session(calls.path).get_inputs()}

        def numbers(name: str, values: list[int]) -> str:
            graph.initializer.append(numpy_helper.from_array(np.array(values, np.int64), name))
            return name

        for name, values in calls.inputs.items():
            places = numbers(f"{name}/places", list(range(start, start := start + values.shape[1])))
            first.append(
                helper.make_node("Gather", ["joined_in", places], [f"{name}/flat"], axis=1)
            )
            shape = numbers(f"{name}/shape", [*shapes[name][:-1], -1])
            first.append(helper.make_node("Reshape", [f"{name}/flat", shape], [name]))
        row = numbers("joined/row", [1, -1])
        last = [helper.make_node("Reshape", [name, row], [f"{name}/row"]) for name in calls.outputs]
        last.append(helper.make_node("Concat", [n.output[0] for n in last], ["joined"], axis=1))
        nodes = [*first, *graph.node, *last]
        ins = [tensor for tensor in graph.input if tensor.name not in calls.inputs]
        outs = [tensor for tensor in graph.output if tensor.name not in calls.outputs]
        ins.insert(0, helper.make_tensor_value_info("joined_in", TensorProto.FLOAT, [1, start]))
        outs.insert(0, helper.make_tensor_value_info("joined", TensorProto.FLOAT, [1, None]))
        graph.CopyFrom(helper.make_graph(nodes, graph.name, ins, outs, graph.initializer))
        save(model, path)
    inputs, outputs = (np.hstack(list(side.values())) for side in (calls.inputs, calls.outputs))
    return Calls(path, {"joined_in": inputs}, {"joined": outputs})


def calls_of(
    raw: RawRun, ticks: int, folder: Path
) -> tuple[list[Calls], tuple[Path, np.ndarray] | None]:
    """Returns the networks of each tick, and any that sometimes takes the last one's place."""
    by_tick = grouped(raw.calls, lambda call: call[0])
    orders = [tuple(key for _, key in by_tick[tick]) for tick in range(ticks)]
    kinds = [order for order, _ in Counter(orders).most_common()]
    usual, other = kinds[0], kinds[-1]
    if len(kinds) > 2 or usual[:-1] != other[:-1] or len(set(usual)) < len(usual):
        raise InputError(
            "it does not call the same networks once on each tick; write its policy.yaml by hand, "
            "or wrap it in a Python adapter"
        )
    is_other = np.array([order != usual for order in orders])
    paths = {key: _runnable(network, folder / key) for key, network in raw.networks.items()}
    networks = []
    for place, key in enumerate(usual):
        sides = [_arrays(raw, key, side) for side in ("in", "out")]
        if key == usual[-1] and is_other.any():
            others = [_arrays(raw, other[-1], side) for side in ("in", "out")]
            sides = [
                [_merged(ours, theirs, is_other) for ours, theirs in zip(*pair, strict=True)]
                for pair in zip(sides, others, strict=True)
            ]
        inputs, outputs = ([values[:ticks] for values in side] for side in sides)
        calls = _calls(raw, paths[key], key, inputs, outputs)
        is_last = key == usual[-1]
        networks.append(calls if is_last else _as_a_helper(calls, folder / f"joined_{place}.onnx"))
    return networks, (paths[other[-1]], is_other) if is_other.any() else None


def _merged(usual: np.ndarray, other: np.ndarray, is_other: np.ndarray) -> np.ndarray:
    if usual.shape[1] != other.shape[1]:
        raise InputError("it switches between networks of different sizes; import one with --trace")
    rows = np.empty((len(is_other), usual.shape[1]))
    rows[is_other], rows[~is_other] = other[: is_other.sum()], usual[: (~is_other).sum()]
    return rows
