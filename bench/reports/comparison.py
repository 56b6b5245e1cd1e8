"""Ranking the policies of one result folder, and comparing two folders."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...files.errors import InputError, unknown_name
from ..campaign.results import Results
from ..campaign.scoring import Scoring
from ..campaign.statistics import ALPHA, least_p
from .pairs import TESTS_PER_PAIR, Entrant, add_verdicts, paired_tests

MAX_POLICIES_FOR_EVERY_PAIR = 5
_NOTHING_IN_COMMON = "the policies have no seed or test in common, so nothing can be paired"


def require_runs(results: Results) -> None:
    """Refuses a folder that has no runs, and says how many it lacks."""
    if not results.count:
        raise InputError(
            f"{results.folder.path} has no runs yet ({results.progress().describe()}); "
            f"{results.advice_to_finish}"
        )


def _heading(results: Results) -> dict[str, Any]:
    return {"title": results.campaign.title, "merit": results.campaign.scoring.merit_name}


def sort_by_rank(results: Results, rows: list[dict[str, Any]]) -> None:
    """Sorts policies' totals, best first, and removes their `rank_by`. A race keeps its order."""
    places = {label: place for place, label in enumerate(results.race_verdicts())}
    rows.sort(key=lambda row: row.pop("rank_by"), reverse=True)
    rows.sort(key=lambda row: places.get(row["policy"], len(places)))


def _ranking(results: Results, entrants: dict[str, Entrant]) -> list[dict[str, Any]]:
    """By the suite's own score, over the cases that all of them have met if there are any."""
    shared = set.intersection(*(set(entrant.rows) for entrant in entrants.values()))
    if results.race_verdicts():  # All of a race's policies share only its first round.
        shared.clear()
    ranking = []
    for label, entrant in entrants.items():
        cases = [case for case in entrant.rows if case in shared or not shared]
        totals = results.campaign.scoring.summarise(results.runs_of(label, cases))
        rows = [entrant.rows[case] for case in cases]
        ranking.append(
            {
                "policy": label,
                "cases": len(cases),
                **{key: totals[key] for key in ("score", "ci95", "rank_by")},
                "completed": float(entrant.completed[rows].mean()),
                "merit_mean": float(np.mean(entrant.merit[rows])),
            }
        )
    sort_by_rank(results, ranking)
    return ranking


def _pairs_of_a_field(scoring: Scoring, ranked: Sequence[Entrant]) -> list[dict[str, Any]]:
    """Every pair of a few policies. Of many, each meets the best, and the first of its group."""
    tested: dict[tuple[str, str], dict[str, Any]] = {}
    every_pair = len(ranked) <= MAX_POLICIES_FOR_EVERY_PAIR
    family_size, leader = math.comb(len(ranked), 2), ranked[0]
    for place, entrant in enumerate(ranked[1:], 1):
        for rival in ranked[:place] if every_pair else (ranked[0], leader):
            if (rival.name, entrant.name) not in tested and rival.shares_a_case_with(entrant):
                tested[rival.name, entrant.name] = paired_tests(scoring, rival, entrant)
        if not every_pair and (pair := tested.get((leader.name, entrant.name))):
            add_verdicts([pair], family_size)
            leader = entrant if pair["better"] == leader.name else leader
    places = {entrant.name: place for place, entrant in enumerate(ranked)}
    pairs = sorted(tested.values(), key=lambda pair: places[pair["first"]])
    add_verdicts(pairs, len(pairs) if every_pair else family_size)
    return pairs


def _ties(order: Sequence[str], pairs: Sequence[dict[str, Any]]) -> list[list[str]]:
    """Groups of policies that the first of the group is not shown to beat."""
    beaten = {(pair["first"], pair["second"]) for pair in pairs if pair["better"] == pair["first"]}
    ties: list[list[str]] = []
    for name in order:
        if ties and (ties[-1][0], name) not in beaten:
            ties[-1].append(name)
        else:
            ties.append([name])
    return ties


def rank(results: Results, baseline: str | None = None) -> dict[str, Any] | None:
    """Ranks and tests the policies of one folder. Returns None if no two share a case."""
    scoring = results.campaign.scoring
    met_by = Counter(case for label in results.labels for case in results.cases_of(label))
    apart = [p for p in results.labels if all(met_by[case] == 1 for case in results.cases_of(p))]
    entrants = {p: Entrant.read(results, p) for p in results.labels if p not in apart}
    if not entrants:
        return None
    ranking = _ranking(results, entrants)
    order = [row["policy"] for row in ranking]
    pairs = _pairs_of_a_field(scoring, [entrants[label] for label in order])
    found = {"ranking": ranking, "ties": _ties(order, pairs), "pairs": pairs, "unranked": apart}
    if baseline is None:
        return found
    if baseline not in entrants:
        raise unknown_name("baseline", baseline, entrants)
    rivals = [(entrants[baseline], entrants[label]) for label in order if label != baseline]
    return found | {"baseline": baseline, "pairs": _tested(scoring, rivals)}


def _tested(scoring: Scoring, rivals: Sequence[tuple[Entrant, Entrant]]) -> list[dict[str, Any]]:
    pairs = [paired_tests(scoring, a, b) for a, b in rivals if a.shares_a_case_with(b)]
    add_verdicts(pairs, len(pairs))
    return pairs


def _unfinished(*folders: Results) -> list[str]:
    return [
        f"{results.folder.path} is unfinished: {progress.describe()}"
        for results in folders
        if not (progress := results.progress()).is_finished
    ]


def compare_within(results: Results, baseline: str | None = None) -> dict[str, Any]:
    """Ranks the policies of one folder. `incomplete` says what it lacks."""
    require_runs(results := results.as_decided())
    if len(results.labels) < 2:
        raise InputError(
            "there is only one policy to compare; name a second result folder, "
            "or add a policy to this one"
        )
    if not (found := rank(results, baseline)):
        raise InputError(_NOTHING_IN_COMMON)
    return _heading(results) | found | {"incomplete": _unfinished(results)}


def _mismatches(rivals: Sequence[tuple[Entrant, Entrant]]) -> list[str]:
    return [
        f"{one.name} lacks {len(lacking):,} of the {len(other.rows):,} cases of {other.name}"
        for old, new in rivals
        for one, other in ((new, old), (old, new))
        if (lacking := other.rows.keys() - one.rows.keys())
    ]


def compare_between(old: Results, new: Results) -> dict[str, Any]:
    """Tests the policies of a later folder against those of an earlier one.

    Policies of the same label are paired. Any other new one meets each old one that has no
    partner, or else every old one. `worse` names the losers, and `incomplete` says why the two
    folders do not show the whole picture.
    """
    if difference := old.campaign.difference_from(new.campaign):
        raise InputError(f"cannot compare {old.folder.path} with {new.folder.path}: {difference}")
    require_runs(old)
    require_runs(new)
    olds = {label: Entrant.read(old, label, "old ") for label in old.labels}
    news = {label: Entrant.read(new, label, "new ") for label in new.labels}
    rivals = [(olds[label], news[label]) for label in olds if label in news]
    unpartnered = [entrant for label, entrant in olds.items() if label not in news]
    added = [entrant for label, entrant in news.items() if label not in olds]
    # Trackers that each know one clip have nothing in common, which is no mismatch.
    crossed = itertools.product(unpartnered or olds.values(), added)
    rivals += [(a, b) for a, b in crossed if a.shares_a_case_with(b)]
    if not (pairs := _tested(new.campaign.scoring, rivals)):
        raise InputError(_NOTHING_IN_COMMON)
    compared = {entrant.name for both in rivals for entrant in both}
    untested = [
        f"{e.name} shares no case with an old policy" for e in added if e.name not in compared
    ]
    worse = [pair["second"] for pair in pairs if pair["first_is_better_somehow"]]
    return _heading(new) | {
        "pairs": pairs,
        "worse": list(dict.fromkeys(worse)),
        "incomplete": [*_unfinished(old, new), *_mismatches(rivals), *untested],
        "too_few_cases": any(
            TESTS_PER_PAIR * len(pairs) * least_p(pair["cases"]) >= ALPHA for pair in pairs
        ),
        "only_in_old": [e.name for e in unpartnered if e.name not in compared],
    }
