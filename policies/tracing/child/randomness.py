"""Taking the noise out of a script: each random number that it draws becomes its mean.

Noise on a script's observations stands for a robot's, and is no part of the wiring.
"""

from __future__ import annotations

import sys
from typing import Any, Callable

import numpy as np

from .imports import is_users_file

_MEANS = {
    **dict.fromkeys(("rand", "random", "random_sample", "rand_like"), 0.5),
    **dict.fromkeys(("randn", "standard_normal", "randn_like"), 0.0),
}


class Means:
    """`replaced` says whether the script drew any."""

    def __init__(self) -> None:
        self.replaced = False

    def _in_place_of(self, module: Any, name: str, mean_of: Callable[..., Any]) -> None:
        real = getattr(module, name)

        def draw(*arguments: Any, **keywords: Any) -> Any:
            drawn = real(*arguments, **keywords)
            if not is_users_file(sys._getframe(1).f_code.co_filename):
                return drawn
            self.replaced = True
            return drawn * 0 + mean_of(*arguments, **keywords)

        setattr(module, name, draw)

    def install(self, module: Any) -> None:
        """Changes `numpy.random` or `torch`."""
        for name, mean in _MEANS.items():
            if callable(getattr(module, name, None)):
                self._in_place_of(module, name, lambda *_, mean=mean, **__: mean)
        if module is np.random:
            self._in_place_of(
                module, "uniform", lambda low=0, high=1, *_, **__: np.add(low, high) / 2
            )
            self._in_place_of(module, "normal", lambda loc=0, *_, **__: loc)
