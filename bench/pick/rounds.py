"""The rounds of a race.

Every race starts again at the first case, and makes only the runs that the folder lacks. So what it
decides depends on the runs and on the set of checkpoints alone: not on `--jobs`, on where it was
interrupted, or on when a checkpoint arrived.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

from ..campaign.results import Results
from ..campaign.runs import Case, Run, RunKey
from .elimination import DEFAULT_TOLERANCE, Elimination

Ending = Literal["separated", "tolerance", "cases", "max_runs", "minutes", "interrupted"]

RUNS_PER_ROUND = 24
"""A round has about this many runs, so that few policies still keep many processes busy."""
MAX_CASES_PER_ROUND = 5


def cases_per_round(policies: int) -> int:
    """Returns how many cases a round has while that many policies remain."""
    return min(MAX_CASES_PER_ROUND, math.ceil(RUNS_PER_ROUND / policies))


class Race:
    """Some of a result folder's policies, racing on its suite."""

    def __init__(
        self,
        results: Results,
        labels: Iterable[str],
        cases: Sequence[Case],
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        self.results, self._cases = results, cases
        self.labels = sorted(labels)
        self.elimination = Elimination(len(self.labels), len(cases), tolerance)
        self.ending: Ending = "interrupted"
        """Why it stopped."""
        weights = np.array(results.campaign.scoring.weights(cases))
        self._weights = dict(zip(cases, weights / weights.max(), strict=True))

    @property
    def remaining(self) -> list[str]:
        """The policies that are still racing, the leader first."""
        return [self.labels[index] for index in self.elimination.remaining]

    @property
    def cases(self) -> list[Case]:
        """The cases that have been played."""
        return list(self._cases[: self.elimination.cases])

    def scores_of(self, label: str) -> np.ndarray:
        """Returns a policy's score on each case that it met."""
        return self.elimination.scores_of(self.labels.index(label))

    def runs_of(self, label: str) -> list[Run]:
        """Returns a policy's runs in this race. The folder may hold more, from earlier ones."""
        return self.results.runs_of(label, self._cases[: len(self.scores_of(label))])

    def rounds(
        self,
        make: Callable[[list[RunKey]], Iterable[object]],
        max_runs: int | None = None,
        deadline: float = math.inf,
    ) -> Iterator[list[str]]:
        """Plays round after round, and yields the policies that each has dropped or set aside.

        `make` stores runs in the folder. `max_runs` counts earlier runs too. The `deadline`, on the
        monotonic clock, lets a round that has started finish.
        """
        runs_left = max_runs or len(self.labels) * len(self._cases)
        while True:
            racing, played = self.remaining, self.elimination.cases
            count = min(cases_per_round(len(racing)), runs_left // len(racing))
            cases = self._cases[played : played + count]
            keys = [(label, case) for case in cases for label in racing]
            missing = [key for key in keys if not self.results.has(*key)]
            if played and (len(racing) == 1 or self.elimination.is_settled):
                is_alone = len(racing) == 1 and not self.elimination.set_aside_after.any()
                self.ending = "separated" if is_alone else "tolerance"
            elif not cases:
                self.ending = "cases" if played == len(self._cases) else "max_runs"
            elif played and missing and time.monotonic() > deadline:
                self.ending = "minutes"
            else:
                if missing:
                    self.results.expect(racing, self._cases[: played + count])
                    for _ in make(missing):
                        pass
                runs_left -= len(keys)
                self.elimination.play(np.array([self._scores_on(case) for case in cases]))
                yield [label for label in racing if label not in self.remaining]
                continue
            return

    def _scores_on(self, case: Case) -> np.ndarray:
        """A run's score is what the suite gives to a policy with only that run."""
        scores, scoring = np.zeros(len(self.labels)), self.results.campaign.scoring
        for index in self.elimination.remaining:
            (run,) = self.results.runs_of(self.labels[index], [case])
            scores[index] = 0 if run.broke else scoring.summarise([run])["score"]
        return self._weights[case] * scores.clip(0, 1)
