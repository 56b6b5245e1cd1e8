"""Paired comparisons. Policies meet the same cases, so they are tested case by case."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...files.errors import InputError
from ...files.tables import Table
from ..campaign.results import Results
from ..campaign.runs import Case
from ..campaign.statistics import ALPHA, cases_to_settle, holm, mcnemar_p, paired_bootstrap

_CASES_SHOWN = 8


class _Standing(NamedTuple):
    completed: bool
    merit: float


Runs = dict[Case, _Standing]


def _by_case(results: Results, prefix: str = "") -> dict[str, Runs]:
    merit = results.campaign.suite.merit
    return {
        prefix + label: {r.case: _Standing(r.completed, merit(r)) for r in results.runs_of(label)}
        for label in results.labels
    }


def _pair(first: str, second: str, runs: dict[str, Runs]) -> dict[str, Any]:
    shared = [(case, a, b) for case, a in runs[first].items() if (b := runs[second].get(case))]
    only_first = [case.short for case, a, b in shared if a.completed and not b.completed]
    only_second = [case.short for case, a, b in shared if b.completed and not a.completed]
    gaps = np.array([a.merit - b.merit for _, a, b in shared])
    low, high, merit_p = paired_bootstrap(gaps)
    completion_p = mcnemar_p(len(only_first), len(only_second))
    if all(run.merit == run.completed for _, *both in shared for run in both):
        merit_p = completion_p  # It is the same question, and this test is exact.
    return {
        "first": first,
        "second": second,
        "cases": len(shared),
        "only_first": only_first,
        "only_second": only_second,
        "completion_p": completion_p,
        "merit_gap": round(float(gaps.mean()), 3),
        "merit_gap_ci95": [round(low, 3), round(high, 3)],
        "merit_p": merit_p,
    }


def _tested(names: Sequence[tuple[str, str]], runs: dict[str, Runs]) -> list[dict[str, Any]]:
    """Both tests of every pair count as one family, so that the whole verdict errs at most
    5% of the time."""
    pairs = [_pair(a, b, runs) for a, b in names if not runs[a].keys().isdisjoint(runs[b])]
    if not pairs:
        raise InputError("the policies have no seed or test in common, so nothing can be paired")
    adjusted = iter(holm([pair[key] for pair in pairs for key in ("completion_p", "merit_p")]))
    for pair in pairs:
        pair["completion_p_holm"], pair["merit_p_holm"] = next(adjusted), next(adjusted)
        wins, losses = len(pair["only_first"]), len(pair["only_second"])
        leads = [
            wins - losses if pair["completion_p_holm"] < ALPHA else 0,
            pair["merit_gap"] if pair["merit_p_holm"] < ALPHA else 0,
        ]
        pair["first_is_better_somehow"], pair["second_is_better_somehow"] = (
            max(leads) > 0,
            min(leads) < 0,
        )
        lead = leads[0] or leads[1]
        pair["better"] = None if not lead else pair["first" if lead > 0 else "second"]
        pair["cases_to_settle"] = (
            None if lead else cases_to_settle(wins, losses, pair["cases"], 2 * len(pairs))
        )
    return pairs


def _ranked(runs: dict[str, Runs]) -> dict[str, Any]:
    if len(runs) < 2:
        raise InputError(
            "there is only one policy to compare; name a second result folder, "
            "or add a policy to this one"
        )
    met_by = Counter(case for own in runs.values() for case in own)
    apart = [name for name, own in runs.items() if all(met_by[case] == 1 for case in own)]
    runs = {name: own for name, own in runs.items() if name not in apart}
    shared = {case for case, count in met_by.items() if count == len(runs) > 1}

    def standing(name: str) -> tuple[float, float]:
        counted = [runs[name][case] for case in shared or runs[name]]
        return float(np.mean([run.completed for run in counted])), float(
            np.mean([run.merit for run in counted])
        )

    order = sorted(runs, key=standing, reverse=True)
    pairs = _tested(list(itertools.combinations(order, 2)), runs)
    beaten = {(pair["first"], pair["second"]) for pair in pairs if pair["better"] == pair["first"]}
    ties: list[list[str]] = []
    for name in order:
        if ties and (ties[-1][0], name) not in beaten:
            ties[-1].append(name)
        else:
            ties.append([name])
    ranking = [
        {"policy": name, "completed": standing(name)[0], "merit_mean": standing(name)[1]}
        for name in order
    ]
    return {"ranking": ranking, "ties": ties, "pairs": pairs, "unranked": apart}


def compare_within(results: Results) -> dict[str, Any]:
    return _heading(results) | _ranked(_by_case(results))


def _heading(results: Results) -> dict[str, Any]:
    return {"title": results.campaign.title, "merit": results.campaign.suite.merit_name}


def compare_between(old: Results, new: Results) -> dict[str, Any]:
    """Policies of the same label are paired. Any other new one meets each old one that has no
    partner, or failing that, every old one."""
    if difference := old.campaign.difference_from(new.campaign):
        raise InputError(f"cannot compare {old.folder.path} with {new.folder.path}: {difference}")
    olds, news = old.labels, new.labels
    if not (olds and news):
        raise InputError(f"{(new if olds else old).folder.path} has no runs yet")
    labels = [(label, label) for label in olds if label in news]
    rivals = [label for label in olds if label not in news] or olds
    labels += itertools.product(rivals, [label for label in news if label not in olds])
    pairs = _tested(
        [(f"old {a}", f"new {b}") for a, b in labels], _by_case(old, "old ") | _by_case(new, "new ")
    )
    worse = [pair["second"] for pair in pairs if pair["first_is_better_somehow"]]
    return _heading(new) | {"pairs": pairs, "worse": list(dict.fromkeys(worse))}


def tables(comparison: dict[str, Any]) -> list[Table]:
    result, pairs, merit = [], comparison["pairs"], comparison["merit"]
    digits = 1 if merit.endswith(" s") else 3
    if ties := comparison.get("ties"):
        places = {
            name: f"{1 + sum(map(len, ties[:i]))}{'=' * (len(tie) > 1)}"
            for i, tie in enumerate(ties)
            for name in tie
        }
        rows = [
            [
                row["policy"],
                places[row["policy"]],
                f"{row['completed']:.0%}",
                f"{row['merit_mean']:.{digits}f}",
            ]
            for row in comparison["ranking"]
        ]
        note = "= marks a tie: the first of that group is not shown to be better than the others."
        notes = [note, *(f"{name} shares no case with another." for name in comparison["unranked"])]
        columns = ["policy", "place", "completed", merit]
        result.append(Table(comparison["title"], columns, rows, notes))
        if len(pairs) > 10:
            neighbours = set(itertools.pairwise(row["policy"] for row in comparison["ranking"]))
            pairs = [pair for pair in pairs if (pair["first"], pair["second"]) in neighbours]

    rows, notes = [], []
    for pair in pairs:
        low, high = pair["merit_gap_ci95"]
        needed = pair["cases_to_settle"]
        verdict = (
            f"{pair['better']} is better"
            if pair["better"]
            else f"tie; about {needed} cases would settle it"
            if needed
            else "tie"
        )
        rows.append(
            [
                f"{pair['first']} : {pair['second']}",
                str(pair["cases"]),
                f"{len(pair['only_first'])} : {len(pair['only_second'])}",
                f"{pair['completion_p_holm']:.3f}",
                f"{pair['merit_gap']:+.{digits}f}"
                + f" ({low:+.{digits}f} to {high:+.{digits}f})" * (low < high),
                f"{pair['merit_p_holm']:.3f}",
                verdict,
            ]
        )
        for side, other in (("first", "second"), ("second", "first")):
            if cases := pair[f"only_{side}"]:
                more = f" and {len(cases) - _CASES_SHOWN} more" if len(cases) > _CASES_SHOWN else ""
                notes.append(
                    f"{pair[side]} completes and {pair[other]} does not: "
                    f"{', '.join(cases[:_CASES_SHOWN])}{more}"
                )
    notes.append(
        "Exact McNemar on completions and a paired bootstrap on the gap; every p is Holm-corrected."
    )
    if len(pairs) < len(comparison["pairs"]):
        notes.append("Only neighbours in the ranking are shown; --json has every pair.")
    columns = ["pair", "cases", "completed alone", "p", f"gap in {merit} (95%)", "p", "verdict"]
    return [*result, Table("Seed by seed", columns, rows, notes)]
