"""Applying a term's modifiers: scales, biases, clips and filters on its raw values."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..schema import Filter, Modifier
from .terms import Signal, TermContext


def modified(
    signal: Signal, modifiers: Sequence[Modifier], context: TermContext, key: str
) -> Signal:
    """Returns the signal after each modifier in turn. Filters keep their past under `key`."""

    def read() -> np.ndarray:
        values = np.asarray(signal.read(), dtype=float)
        for place, modifier in enumerate(modifiers):
            if modifier.filter:
                name = f"{key} {place}"
                values, context.memory[name] = filtered(
                    values, modifier.filter, context.memory.get(name)
                )
            elif modifier.clip:
                values = np.clip(values, *modifier.clip)
            else:
                values = values * modifier.scale + modifier.bias
        return values

    return dataclasses.replace(signal, read=read)


def filtered(
    values: np.ndarray, coefficients: Filter, past: Sequence[np.ndarray] | None
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Returns a filter's output, and its inputs and outputs so far, newest first."""
    a, b = np.array(coefficients.a), np.array(coefficients.b)
    inputs, outputs = past or (np.zeros((len(b), len(values))), np.zeros((len(a), len(values))))
    inputs = np.vstack([values, inputs])[:-1]
    output = b @ inputs - a @ outputs
    return output, [inputs, np.vstack([output, outputs])[:-1]]
