"""The one test by which finalists are compared, and the choice that rests on it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..campaign.statistics import student_margin

GAP_ALPHA = 0.01
"""Stricter than the usual 5%, since several finalists are looked at after every round."""
FEWEST_CASES = 10
"""Fewer cases give no interval."""
TIE_WITHIN = 0.04
"""Two checkpoints truly tie if their interval also rules out a gap in score of this much."""
AS_GENTLE_WITHIN = 0.01

Reason = Literal["score", "gentler", "later"]


class Gap(NamedTuple):
    """One checkpoint's mean lead over another on the same cases, with its interval."""

    mean: float
    low: float
    high: float

    @staticmethod
    def between(ours: np.ndarray, theirs: np.ndarray) -> "Gap":
        """Takes values from 0 to 1 in the order of the race, and pairs those that both have."""
        count = min(len(ours), len(theirs))
        leads = ours[:count] - theirs[:count]
        mean = float(leads.mean())
        margin = student_margin(leads, GAP_ALPHA) if count >= FEWEST_CASES else 2
        return Gap(mean, max(mean - margin, -1), min(mean + margin, 1))

    @property
    def is_ahead(self) -> bool:
        """Whether the first is shown to be better."""
        return self.low > 0

    @property
    def is_behind(self) -> bool:
        """Whether the first is shown to be worse."""
        return self.high < 0

    @property
    def is_true_tie(self) -> bool:
        """Whether neither is shown to be better, and any gap is shown to be small."""
        return -TIE_WITHIN < self.low <= 0 <= self.high < TIE_WITHIN

    def describe(self) -> str:
        """Returns the mean, with the interval if there is one."""
        has_interval = (self.low, self.high) != (-1, 1)
        interval = f" ({self.low:+.3f} to {self.high:+.3f})" if has_interval else " (too few runs)"
        return f"{self.mean:+.3f}{interval}"


class Finalist(NamedTuple):
    """What the choice needs to know of one checkpoint."""

    label: str
    scores: np.ndarray
    gentleness: float
    step: int | None


def in_order_of_choice(finalists: Sequence[Finalist]) -> tuple[list[Finalist], Reason]:
    """Takes finalists by falling score, and moves the leader's true ties up front.

    Of those, the gentler comes first, and then the later. The reason is the first one's.
    """
    leader = finalists[0]
    ties = [
        each
        for each in finalists
        if each is leader
        or (
            Gap.between(each.scores, leader.scores).is_true_tie
            and not any(Gap.between(each.scores, other.scores).is_behind for other in finalists)
        )
    ]
    ordered: list[Finalist] = []
    reasons: list[Reason] = []
    while ties:
        gentlest = max(each.gentleness for each in ties)
        as_gentle = [each for each in ties if each.gentleness >= gentlest - AS_GENTLE_WITHIN]
        first = max(as_gentle, key=lambda each: each.step or 0)
        is_later = any((each.step or 0) < (first.step or 0) for each in as_gentle)
        reasons.append(
            "later" if is_later else "gentler" if len(as_gentle) < len(ties) else "score"
        )
        ordered.append(first)
        ties = [each for each in ties if each is not first]
    placed = {each.label for each in ordered}
    return [*ordered, *(each for each in finalists if each.label not in placed)], reasons[0]
