"""A network on ONNX Runtime, with its recurrent state kept outside the session."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ...files.errors import InputError, error_context, unknown_name
from .graph import INITIAL_STATE_KEY
from .loading import batch_size, open_axis, open_network, shape_of, zeros_for
from .randomness import randomness_error

_STATE_AFFIX = re.compile(r"^(input_|output_|next[_,]|in_|out_)|(_in|_out|_input|_output|_next)$")
_START_FLAG = "is_init"


class Network:
    """A network file, ready to be called once in each tick.

    A call fills the first input and the `named` ones. Any other input must be recurrent state,
    which `recurrent` or its name pairs with an output. `input_widths` and `output_width` are what
    the caller needs. They settle a width that the file leaves open, and which output is meant.
    """

    def __init__(
        self,
        path: Path,
        named: Sequence[str] = (),
        recurrent: Mapping[str, str] | None = None,
        output: str | None = None,
        flags_start: bool = True,
        *,
        input_widths: Sequence[int] = (),
        output_width: int | None = None,
    ) -> None:
        self.path = path
        self._session, self.fixed_batch, random = open_network(path)
        inputs = {tensor.name: tensor for tensor in self._session.get_inputs()}
        outputs = [tensor.name for tensor in self._session.get_outputs()]
        with error_context(path.name):
            feeds = _state_pairs(list(inputs), outputs, named, recurrent or {})
            fed = [name for name in inputs if name not in {*feeds, *named, _START_FLAG}]
            if len(fed) != 1:
                raise InputError(
                    f"nothing feeds its input {fed[-1]!r}; list it under inputs or recurrent"
                    if fed
                    else "every input is named, so none is left for the observation"
                )
            results = _result_names(outputs, feeds, output)
            self.input_names = [*fed, *named]
            widths = itertools.zip_longest(self.input_names, input_widths, fillvalue=1)
            arrays = {str(name): zeros_for(inputs[name], int(width)) for name, width in widths}
            self._state = {name: zeros_for(inputs[name]) for name in feeds}
            if _START_FLAG in inputs:
                self._state[_START_FLAG] = np.full(shape_of(inputs[_START_FLAG]), flags_start)
            self._load_initial_state()
            self._initial_state = self.state
            self.output_name = self._fitting_result(results, arrays | self._state, output_width)
            for name in (self.output_name, *feeds.values()):
                if name in random:
                    others = [each for each in results if each not in random]
                    raise randomness_error(name, random[name], others)
            result = self._bind(arrays | self._state, feeds)
        self._inputs = [self._first_row(array) for array in arrays.values()]
        self._result = self._first_row(result)
        self.input_widths = [row.size for row in self._inputs]
        self.output_width = self._result.size

    def _first_row(self, array: np.ndarray) -> np.ndarray:
        is_batch = array.ndim > 1 and len(array) == batch_size(self._session)
        return (array[0] if is_batch else array).reshape(-1)

    def _run(self, names: list[str], inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Only a run shows the shapes of outputs that the file leaves open."""
        try:
            return dict(zip(names, map(np.array, self._session.run(names, inputs)), strict=True))
        except Exception as error:  # ONNX Runtime's errors share no base class of their own.
            reason = str(error).partition("\n")[0][:500]
        for tensor in self._session.get_inputs():
            if open_axis(tensor) is None:
                continue
            if tensor.name in self._state:
                raise InputError(
                    f"its state {tensor.name!r} has the open shape {tensor.shape}; "
                    f"export it with fixed sizes ({reason})"
                )
            raise InputError(
                f"its input {tensor.name!r} states no width, and its layers do not take the "
                f"{self._first_row(inputs[tensor.name]).size} values of the observation; "
                f"fix the terms or their history ({reason})"
            )
        raise InputError(f"ONNX Runtime cannot run it: {reason}")

    def _fitting_result(
        self, results: list[str], inputs: dict[str, np.ndarray], width: int | None
    ) -> str:
        """The first result, unless its width is wrong and that of just one other is right."""
        first = results[0]
        if width is None or len(results) == 1:
            return first
        arrays = self._run(results, inputs)
        fitting = [name for name in results if self._first_row(arrays[name]).size == width]
        if not fitting or first in fitting:
            return first
        if len(fitting) == 1 and "action" not in first.lower():
            return fitting[0]
        raise InputError(
            f"its first output, {first!r}, gives {self._first_row(arrays[first]).size} values for "
            f"{width} joints; in a policy.yaml, set output to {' or '.join(map(repr, fitting))} "
            "if that holds the actions, or else fix the joints"
        )

    def _load_initial_state(self) -> None:
        if text := self._session.get_modelmeta().custom_metadata_map.get(INITIAL_STATE_KEY):
            try:
                for name, values in json.loads(text).items():
                    self._state[name][...] = values
            except (ValueError, TypeError, KeyError, AttributeError):
                raise InputError(f"its {INITIAL_STATE_KEY} does not fit its inputs") from None

    def _bind(self, inputs: dict[str, np.ndarray], feeds: dict[str, str]) -> np.ndarray:
        """Has the session read and write our own arrays, and returns the one for the result."""
        outputs = self._run(list(dict.fromkeys([self.output_name, *feeds.values()])), inputs)
        self._binding = binding = self._session.io_binding()
        for bind, arrays in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
            for name, array in arrays.items():
                bind(name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
        self._carried = [(self._state[name], outputs[source]) for name, source in feeds.items()]
        for name, (state, update) in zip(feeds, self._carried, strict=True):
            if state.shape != update.shape:
                raise InputError(
                    f"its output {feeds[name]!r} has shape {update.shape}, so it cannot feed "
                    f"{name!r}, of shape {state.shape}"
                )
        if _START_FLAG in self._state:
            self._carried.append((self._state[_START_FLAG], np.array(False)))
        return outputs[self.output_name]

    @property
    def state(self) -> dict[str, np.ndarray]:
        """A copy of the recurrent state, by input name. Assign to it to restore one."""
        return {name: array.copy() for name, array in self._state.items()}

    @state.setter
    def state(self, state: Mapping[str, np.ndarray]) -> None:
        for name, array in self._state.items():
            array[...] = state[name]

    def reset(self) -> None:
        """Returns the recurrent state to that of an episode's start."""
        self.state = self._initial_state

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        """The output for one flat array for each of `input_names`, as a new flat array."""
        for row, values in zip(self._inputs, inputs, strict=True):
            row[:] = values
        self._session.run_with_iobinding(self._binding)
        for state, update in self._carried:
            state[...] = update
        return self._result.astype(float)


def _state_pairs(
    inputs: list[str], outputs: list[str], named: Sequence[str], given: Mapping[str, str]
) -> dict[str, str]:
    """For each recurrent input, the output that feeds it."""
    for names, known in (([*named, *given], inputs), (given.values(), outputs)):
        for name in names:
            if name not in known:
                raise unknown_name("tensor", name, known)
    by_stem = {_STATE_AFFIX.sub("", name): name for name in outputs}
    stems = {name: _STATE_AFFIX.sub("", name) for name in inputs[1:] if name not in named}
    return {name: by_stem[stem] for name, stem in stems.items() if stem in by_stem} | dict(given)


def _result_names(outputs: list[str], feeds: dict[str, str], chosen: str | None) -> list[str]:
    """The outputs that may hold the result."""
    results = [name for name in outputs if name not in feeds.values()]
    if chosen is not None and chosen not in results:
        raise unknown_name("output", chosen, results)
    if not results:
        raise InputError("it has no output besides its state")
    return [chosen] if chosen else results


def fed_inputs(path: Path) -> dict[str, int]:
    """Returns the width of each input of a network that is not its recurrent state, by name."""
    session = open_network(path).session
    inputs = {tensor.name: shape_of(tensor) for tensor in session.get_inputs()}
    state = _state_pairs(list(inputs), [tensor.name for tensor in session.get_outputs()], (), {})
    fed = {name: shape for name, shape in inputs.items() if name not in (*state, _START_FLAG)}
    return {name: math.prod(shape[1:] or shape) for name, shape in fed.items()}
