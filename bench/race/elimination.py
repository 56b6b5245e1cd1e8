"""Successive elimination, with a betting test whose error rate holds however often it is looked at.

Each policy has a gambler who starts with 1 and bets, case by case, that the leader so far will
outscore it. If the policy is truly the best, no such bet is favourable, whoever leads. The wealth
is then a supermartingale, and by Ville's inequality it ever reaches 1 / ALPHA with a chance of at
most ALPHA. So a policy is dropped when its gambler gets there.

The bets are those of Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
betting" (2024). There is one test for each policy, and only that of the best can drop the best, so
the threshold needs no correction for the number of policies.

A leader is never behind on the cases so far. So the test also holds for a fixed list of cases in
random order, since what remains of the list can only favour the best policy more.
"""

import numpy as np

from ..campaign.statistics import ALPHA

EVIDENCE_TO_DROP = 1 / ALPHA
MAX_STAKE = 0.9
"""The largest share of its wealth that a gambler can lose on one case."""
_PRIOR_SQUARES = 0.25
"""Keeps the first stakes small, as one earlier difference of ±0.5 would."""


class Elimination:
    """A race among policies, which are known by their index. Scores go from 0 to 1."""

    def __init__(self, policies: int, max_cases: int) -> None:
        self._scores = np.zeros((max_cases, policies))
        self.cases = 0
        """How many cases have been added."""
        self.evidence = np.ones(policies)
        """Against each policy's being the best: the wealth of its gambler."""
        self.dropped_after = np.zeros(policies, int)
        """The number of cases after which each was dropped, or 0."""

    @property
    def remaining(self) -> np.ndarray:
        """The policies that have not been dropped, the highest total first."""
        indices = np.flatnonzero(self.dropped_after == 0)
        totals = self._scores[: self.cases, indices].sum(axis=0)
        return indices[np.argsort(-totals, kind="stable")]

    def add(self, scores: np.ndarray) -> None:
        """Takes every policy's score on the next case. Those of dropped policies are ignored."""
        racing = self.remaining
        self._scores[self.cases, racing] = scores[racing]
        history = self._scores[: self.cases + 1, racing]
        deficits = history[:, :1] - history  # Of each policy to the leader before this case.
        earlier = deficits[:-1]
        # Near the stake that would have made the wealth grow fastest so far.
        stakes = earlier.sum(axis=0) / ((earlier**2).sum(axis=0) + _PRIOR_SQUARES)
        self.evidence[racing] *= 1 + stakes.clip(0, MAX_STAKE) * deficits[-1]
        self.cases += 1
        trailing = self.remaining[1:]
        self.dropped_after[trailing[self.evidence[trailing] >= EVIDENCE_TO_DROP]] = self.cases
