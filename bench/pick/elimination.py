"""Successive elimination, with a betting test whose error rate holds however often it is looked at.

Each policy has a gambler who starts with 1 and bets, case by case, that the leader so far will
outscore it. If the policy is truly the best, no such bet is favourable, whoever leads. The wealth
is then a supermartingale, and by Ville's inequality it ever reaches 1 / ALPHA with a chance of at
most ALPHA. So a policy is dropped when its gambler gets there.

The bets are those of Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
betting" (2024). There is one test for each policy, and only that of the best can drop the best, so
the threshold needs no correction for the number of policies.

Near equals would never be dropped. So a second gambler makes the same bet with a head start of
`tolerance` for the leader. When that wealth reaches 1 / ASIDE_ALPHA, a close policy is set aside,
if its ordinary interval also rules out a small lead. Those on the short list never are, so the
finalists all meet the same cases.

A leader is never behind on the cases so far. So the test also holds for a fixed list of cases in
random order, since what remains of the list can only favour the best policy more.
"""

import numpy as np

from ..campaign.statistics import ALPHA
from .gaps import TIE_WITHIN, Gap

EVIDENCE_TO_DROP = 1 / ALPHA
ASIDE_ALPHA = 0.1
"""The chance of setting aside a policy that beats each of the others by more than the tolerance."""
DEFAULT_TOLERANCE = 0.1
SHORT_LIST = 5
"""This many leaders are never set aside."""
CASES_TO_SETTLE = 30
"""Fewer could miss a failure that comes once in ten runs, and so give too narrow an interval."""
MAX_STAKE = 0.99
"""The largest share of its wealth that a gambler can lose on one case."""
_PRIOR_SQUARES = 0.1
"""Keeps the first stakes small, as one earlier difference of about ±0.3 would."""


def _winnings(deficits: np.ndarray, head_start: float = 0) -> np.ndarray:
    """The factor on each gambler's wealth, from a bet that the last row is above -`head_start`."""
    gains = deficits + head_start
    # Near the stake that would have made the wealth grow fastest so far.
    stakes = gains[:-1].sum(axis=0) / ((gains[:-1] ** 2).sum(axis=0) + _PRIOR_SQUARES)
    return 1 + stakes.clip(0, MAX_STAKE / (1 - head_start)) * gains[-1]


class Elimination:
    """A race among policies, which are known by their index. Scores go from 0 to 1."""

    def __init__(self, policies: int, max_cases: int, tolerance: float = 0) -> None:
        self._scores = np.zeros((max_cases, policies))
        self.tolerance = tolerance
        self.cases = 0
        """How many cases have been added."""
        self.evidence = np.ones(policies)
        """Against each policy's being the best: the wealth of its gambler."""
        self._aside_evidence = np.ones(policies)
        self.dropped_after = np.zeros(policies, int)
        """The number of cases after which each was dropped, or 0."""
        self.set_aside_after = np.zeros(policies, int)
        """The number of cases after which each was set aside, or 0."""

    @property
    def remaining(self) -> np.ndarray:
        """The policies that are still racing, the highest total first."""
        indices = np.flatnonzero(self.dropped_after + self.set_aside_after == 0)
        totals = self._scores[: self.cases, indices].sum(axis=0)
        return indices[np.argsort(-totals, kind="stable")]

    def scores_of(self, policy: int) -> np.ndarray:
        """Returns a policy's score on each case that it met."""
        met = self.dropped_after[policy] or self.set_aside_after[policy] or self.cases
        return self._scores[:met, policy]

    @property
    def is_settled(self) -> bool:
        """Whether only a short list remains, on which each is behind the leader or truly ties."""
        leader, *others = map(self.scores_of, self.remaining)
        if not self.tolerance or self.cases < CASES_TO_SETTLE or len(others) >= SHORT_LIST:
            return False
        gaps = (Gap.between(scores, leader) for scores in others)
        return all(gap.is_behind or gap.is_true_tie for gap in gaps)

    def play(self, round_scores: np.ndarray) -> None:
        """Takes a row of every policy's scores for each case. Only those that remain count."""
        for scores in round_scores:
            self._bet(scores)
        leader, trailing = self.remaining[0], self.remaining[1:]
        self.dropped_after[trailing[self.evidence[trailing] >= EVIDENCE_TO_DROP]] = self.cases
        rest, means = self.remaining[SHORT_LIST:], self._scores[: self.cases].mean(axis=0)
        # One that is further behind races on, so that it can be shown to be worse.
        is_close = means[leader] - means[rest] < self.tolerance
        is_no_better = self._aside_evidence[rest] >= 1 / ASIDE_ALPHA
        for policy in rest[is_close & is_no_better]:
            # Where runs are noisy, a place outside the short list says little at first.
            if Gap.between(self.scores_of(policy), self.scores_of(leader)).high < TIE_WITHIN:
                self.set_aside_after[policy] = self.cases

    def _bet(self, scores: np.ndarray) -> None:
        racing = self.remaining
        self._scores[self.cases, racing] = scores[racing]
        history = self._scores[: self.cases + 1, racing]
        deficits = history[:, :1] - history  # Of each policy to the leader before this case.
        self.evidence[racing] *= _winnings(deficits)
        self._aside_evidence[racing[1:]] *= _winnings(deficits[:, 1:], self.tolerance)
        self.cases += 1
