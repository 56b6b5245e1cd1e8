"""Where the marks of an axis go."""

import math


def round_marks(span: tuple[float, float], count: int) -> list[float]:
    """Returns about `count` round numbers within a range."""
    low, high = sorted(span)
    power = 10 ** math.floor(math.log10((high - low) / count))
    step = next(n * power for n in (1, 2, 2.5, 5, 10) if n * power * count >= high - low)
    return [
        i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]
