"""The threshold search: the hardest of some levels that a policy passes, and the next one."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from .trial import Budget

LevelT = TypeVar("LevelT")


class Threshold(NamedTuple, Generic[LevelT]):
    """Two levels that were tried. They are neighbours, unless the budget ran out."""

    passed: LevelT | None
    """None if even the easiest level failed."""
    failed: LevelT | None
    """None if even the hardest level passed."""


def find_threshold(
    levels: Sequence[LevelT],
    passes: Callable[[LevelT], bool],
    *,
    start: LevelT | None = None,
    budget: Budget | None = None,
) -> Threshold[LevelT]:
    """Finds where passing turns into failing, among levels that go from easy to hard.

    It bisects, which takes about log2(len(levels)) trials. Given a `start`, it instead moves one
    level at a time from there, and so finds the nearest such place. Falls are chaotic, so there
    can be several.
    """
    passed, failed = -1, len(levels)
    index = (passed + failed) // 2 if start is None else levels.index(start)
    while failed - passed > 1 and (budget is None or budget.spend()):
        if passes(levels[index]):
            passed, neighbour = index, index + 1
        else:
            failed, neighbour = index, index - 1
        index = (passed + failed) // 2 if start is None else neighbour
    return Threshold(
        levels[passed] if passed >= 0 else None, levels[failed] if failed < len(levels) else None
    )
