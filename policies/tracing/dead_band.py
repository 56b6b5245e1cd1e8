"""Finding which small commands a controller takes for 0."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from ..schema.commands import DeadBandMeasure, dead_band_sizes
from .lines import tidy
from .matching import Source


class DeadBand(NamedTuple):
    """A rule, and the sizes between which a trace shows its threshold to lie."""

    measure: DeadBandMeasure
    largest_zeroed: float
    least_kept: float

    @property
    def size(self) -> float:
        """A round threshold between the two, or 0 if no command was zeroed."""
        low, high = self.largest_zeroed, self.least_kept
        return tidy((low + high) / 2, abs(high - low) / 2) if low else 0.0

    @property
    def fits(self) -> bool:
        """Whether any threshold gives the trace."""
        return self.largest_zeroed < self.least_kept

    def applied_to(self, commands: np.ndarray) -> np.ndarray:
        """Returns rows of commands as the network gets them."""
        return np.where(_sizes(commands, self.measure) < self.size, 0, commands)


def _sizes(commands: np.ndarray, measure: DeadBandMeasure) -> np.ndarray:
    return np.array([dead_band_sizes(command, measure) for command in commands.tolist()])


def learn_dead_band(
    commands: np.ndarray, inputs: np.ndarray, sources: Sequence[Source | None]
) -> DeadBand:
    """Returns the first rule that fits the inputs which show the command, if any does."""
    is_zeroed, is_kept = np.zeros((2, *commands.shape), bool)
    for values, source in zip(inputs.T, sources, strict=True):
        if source and source.quantity.term == "command" and not source.lag:
            is_asked = commands[:, source.place] != 0
            is_zeroed[:, source.place] |= is_asked & (values == 0)
            is_kept[:, source.place] |= is_asked & (values != 0)
    rules = []
    for measure in get_args(DeadBandMeasure):
        sizes = _sizes(commands, measure)
        rules.append(
            DeadBand(measure, sizes[is_zeroed].max(initial=0), sizes[is_kept].min(initial=1))
        )
    return next((rule for rule in rules if rule.fits), rules[0])
