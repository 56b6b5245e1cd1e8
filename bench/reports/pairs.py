"""Paired tests of two policies, case by case, and their correction for testing many pairs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...recordings.measures import MEASURES
from ..campaign.results import Results
from ..campaign.runs import Case
from ..campaign.scoring import Scoring
from ..campaign.statistics import ALPHA, cases_to_settle, holm, paired_bootstrap, sign_flip_p

TESTS_PER_PAIR = 2


class Entrant(NamedTuple):
    """What the tests need of one policy's runs. The arrays have a row for each case."""

    name: str
    rows: dict[Case, int]
    completed: np.ndarray
    merit: np.ndarray
    measures: np.ndarray
    """A column for each of `MEASURES`, with NaN where a run lacks one."""

    @staticmethod
    def read(results: Results, label: str, prefix: str = "") -> "Entrant":
        """Reads a policy's runs. Its name is its label with a prefix."""
        runs = results.runs_of(label)
        return Entrant(
            name=prefix + label,
            rows={run.case: row for row, run in enumerate(runs)},
            completed=np.array([run.completed for run in runs]),
            merit=np.array([results.campaign.scoring.merit(run) for run in runs], float),
            measures=np.array([[*map(run.measures.get, MEASURES)] for run in runs], np.float32),
        )

    def shares_a_case_with(self, other: "Entrant") -> bool:
        """Whether the two can be paired."""
        return not self.rows.keys().isdisjoint(other.rows)


def _paired_measures(first: np.ndarray, second: np.ndarray) -> dict[str, list[float]]:
    """Each side's mean of each measure, over the cases in which both have it."""
    both = ~np.isnan(first + second)
    return {
        key: [float(f"{side[both[:, i], i].mean():.4g}") for side in (first, second)]
        for i, key in enumerate(MEASURES)
        if both[:, i].any()
    }


def paired_tests(scoring: Scoring, first: Entrant, second: Entrant) -> dict[str, Any]:
    """Tests completions and merit on the cases that two policies share, with no correction."""
    cases = [case for case in first.rows if case in second.rows]
    a, b = ([side.rows[case] for case in cases] for side in (first, second))
    wins = first.completed[a].astype(int) - second.completed[b]
    weights = np.array(scoring.weights(cases))
    completion_p, gaps = sign_flip_p(wins * weights), first.merit[a] - second.merit[b]
    low, high, merit_p = paired_bootstrap(gaps)
    if np.array_equal(gaps, wins):
        merit_p = completion_p  # It is the same question, and that test is exact.
    return {
        "first": first.name,
        "second": second.name,
        "cases": len(cases),
        "only_first": [cases[i].short for i in np.flatnonzero(wins > 0)],
        "only_second": [cases[i].short for i in np.flatnonzero(wins < 0)],
        "completion_gap": round(float(wins @ weights / weights.sum()), 4),
        "completion_p": completion_p,
        "merit_gap": round(float(gaps.mean()), 3),
        "merit_gap_ci95": [round(low, 3), round(high, 3)],
        "merit_p": merit_p,
        "measures": _paired_measures(first.measures[a], second.measures[b]),
    }


def add_verdicts(pairs: Sequence[dict[str, Any]], family_size: int) -> None:
    """Corrects the p-values of tested pairs, and says in each which policy is better.

    Both tests of all `family_size` pairs count as one family, so that the whole verdict errs at
    most 5% of the time. Pairs that were not tested count too, since the scores chose which were.
    Holm's steps need every p-value, so without them Bonferroni's bound is used.
    """
    tests = TESTS_PER_PAIR * family_size
    raw = [pair[key] for pair in pairs for key in ("completion_p", "merit_p")]
    adjusted = iter(holm(raw) if len(raw) == tests else [min(1.0, tests * p) for p in raw])
    for pair in pairs:
        pair["completion_p_holm"], pair["merit_p_holm"] = next(adjusted), next(adjusted)
        leads = [
            pair["completion_gap"] if pair["completion_p_holm"] < ALPHA else 0,
            pair["merit_gap"] if pair["merit_p_holm"] < ALPHA else 0,
        ]
        pair["first_is_better_somehow"] = max(leads) > 0
        pair["second_is_better_somehow"] = min(leads) < 0
        lead = leads[0] or leads[1]
        pair["better"] = None if not lead else pair["first" if lead > 0 else "second"]
        wins, losses = len(pair["only_first"]), len(pair["only_second"])
        pair["cases_to_settle"] = (
            None if lead else cases_to_settle(wins, losses, pair["cases"], tests)
        )
