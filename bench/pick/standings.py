"""From the screening, the race and the preflights to the outcome."""

from collections.abc import Mapping
from typing import Any

from ...diagnosis.assumptions import assumptions_of
from ...files.phrases import counted
from ...files.user_files import without_folders
from ...sim.robots import load_robot
from ..campaign.results import Results
from ..reports.summary import mean_measures
from .outcome import Entry, Outcome, Preflight
from .request import PickRequest
from .rounds import Race
from .screening import Screening
from .sentence import answer

Facts = dict[str, Any]
"""Some fields of an `Entry`."""


def _totals(results: Results, label: str) -> Facts:
    if not (runs := results.runs_of(label)):
        return {}
    totals = results.campaign.scoring.summarise(runs)
    return {
        "runs": len(runs),
        "score": totals["score"],
        "ci95": totals["ci95"],
        "score_text": results.campaign.scoring.score_text(totals),
        "measures": mean_measures(runs)["measures"],
    }


def _raced(race: Race, preflights: Mapping[str, Preflight]) -> dict[str, Facts]:
    """The finalists come first, and then those that were dropped last."""
    facts: dict[str, Facts] = {}
    for index, label in enumerate(race.labels):
        dropped_after = int(race.elimination.dropped_after[index]) or None
        facts[label] = _totals(race.results, label) | {
            "status": "dropped" if dropped_after else "tie",
            "dropped_after": dropped_after,
            "tied_after": int(race.elimination.tied_after[index]) or None,
            "evidence": float(f"{race.elimination.evidence[index]:.3g}"),
            "preflight": preflights.get(label),
        }
    finalists = race.finalists
    sound = (label for label, card in preflights.items() if card.level != "fail")
    taken = next(sound, finalists[0])
    facts[taken]["status"] = "best"
    dropped = sorted(
        (label for label in facts if label not in finalists),
        key=lambda label: (-facts[label]["dropped_after"], -facts[label]["score"]),
    )
    return {label: facts[label] for label in (taken, *finalists, *dropped)}


def _entries(request: PickRequest, screening: Screening, raced: Mapping[str, Facts]) -> list[Entry]:
    unreadable = {each.label: each.problem for each in request.checkpoints if not each.policy}
    facts = dict(raced)
    for label, problem in screening.failed.items():
        facts[label] = {"status": "failed_check", "problem": problem}
    for label, problem in (screening.unusable | unreadable).items():
        facts[label] = {"status": "unusable", "problem": without_folders(problem)}
    steps, entries = {each.label: each.step for each in request.checkpoints}, []
    for label, known in facts.items():
        entries.append(Entry(policy=label, step=steps[label], **known))
        of_copy = known | {"same_as": label, "runs": 0}
        of_copy["status"] = "tie" if known["status"] == "best" else known["status"]
        entries += [
            Entry(policy=copy, step=steps[copy], **of_copy)
            for copy, original in screening.copies.items()
            if original == label
        ]
    return entries


def outcome_of(
    request: PickRequest,
    screening: Screening,
    race: Race | None = None,
    preflights: Mapping[str, Preflight] | None = None,
) -> Outcome:
    """Returns the outcome so far. `preflights` are those of finalists, the leader's first.

    The leader is taken, unless it fails its preflight and another finalist does not.
    """
    entries = _entries(request, screening, _raced(race, preflights or {}) if race else {})
    unit = "seed" if request.cases[0].by_seed else "case"
    played, ending = (race.elimination.cases, race.ending) if race else (0, None)
    leader = race.remaining[0] if race else ""
    tolerance = race.elimination.tolerance if race else 0
    usable = sum(entry.status != "unusable" for entry in entries)
    return Outcome(
        title=request.campaign.title,
        best=[entry.policy for entry in entries if entry.status in ("best", "tie")],
        sentence=answer(entries, leader, ending, counted(played, unit), tolerance),
        ending=ending,
        tolerance=tolerance,
        unit=unit,
        cases_played=played,
        cases_possible=len(request.cases),
        runs_made=sum(entry.runs for entry in entries),
        runs_possible=usable * len(request.cases),
        checkpoints=entries,
        verdicts={entry.policy: entry.verdict(unit) for entry in entries if entry.runs},
        notes=request.campaign.notes,
        assumptions=assumptions_of(load_robot(request.campaign.robot), request.campaign.policies),
    )
