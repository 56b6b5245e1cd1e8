"""From the screening, the race, the preflights and the training curves to the outcome."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...diagnosis.assumptions import assumptions_of
from ...files.hashes import sha256_of
from ...files.phrases import counted
from ...files.user_files import without_folders
from ...policies.lookup import Checkpoint
from ...policies.run_folders import run_around
from ...sim.robots import load_robot
from ..reports.summary import mean_measures
from ..suites.quick.parts import CALM_MEASURES, gentleness_of
from ..suites.quick.scoring import QuickScoring
from .elimination import SHORT_LIST
from .gaps import Finalist, Gap, Reason, in_order_of_choice
from .outcome import Curve, Entry, Outcome, Preflight, Status, Weights
from .request import PickRequest
from .rounds import Race
from .screening import Screening
from .sentence import Choice, answer

Facts = dict[str, Any]
"""Some fields of an `Entry`."""

_RISING_SHARE = 0.01
"""A reward has risen if it has gained this much of its whole range."""


def _part_weights(race: Race) -> dict[str, float]:
    scoring = race.results.campaign.scoring
    return scoring.part_weights if isinstance(scoring, QuickScoring) else {}


def _totals(race: Race, label: str) -> Facts:
    runs, scoring = race.runs_of(label), race.results.campaign.scoring
    totals = scoring.summarise(runs)
    calm = {key: [run.scores[key] for run in runs if key in run.scores] for key in CALM_MEASURES}
    return {
        "runs": len(runs),
        "score": totals["score"],
        "ci95": totals["ci95"],
        "score_text": scoring.score_text(totals),
        "parts": {part: totals[part] for part in _part_weights(race)},
        "calm_measures": {key: round(statistics.fmean(v), 4) for key, v in calm.items() if v},
        "measures": mean_measures(runs)["measures"],
    }


def order_of_choice(request: PickRequest, race: Race) -> tuple[list[str], Reason]:
    """Returns the finalists in the order in which they would be taken, and the first's reason."""
    steps, finalists = {each.label: each.step for each in request.checkpoints}, []
    for label in race.remaining:
        totals = _totals(race, label)
        gentleness = totals["parts"].get("gentleness", gentleness_of(totals["measures"]))
        finalists.append(Finalist(label, race.scores_of(label), gentleness, steps[label]))
    ordered, reason = in_order_of_choice(finalists)
    return [each.label for each in ordered], reason


def _against(race: Race, taken: str, others: Sequence[str]) -> dict[str, Facts]:
    """How each finalist compares with the one that is taken."""

    def parts_of(label: str) -> dict[str, np.ndarray]:
        runs = race.runs_of(label)
        return {p: np.array([run.scores.get(p, 0) for run in runs]) for p in _part_weights(race)}

    facts, its_parts, its_leads, its_lags = {}, parts_of(taken), set(), set()
    for label in others:
        gap = Gap.between(race.scores_of(label), race.scores_of(taken))
        status: Status = "ahead" if gap.is_ahead else "behind" if gap.is_behind else "tie"
        gaps = {part: Gap.between(ours, its_parts[part]) for part, ours in parts_of(label).items()}
        better_at = [part for part in gaps if gaps[part].is_ahead]
        its_leads |= {part for part in gaps if gaps[part].is_behind}
        its_lags |= {part for part in gaps if gaps[part].mean > 0}
        facts[label] = {"status": status, "gap": gap, "better_at": better_at}
    better_at = [part for part in its_parts if part in its_leads - its_lags]
    return {taken: {"status": "best", "better_at": better_at}, **facts}


def _raced(race: Race, finalists: Sequence[str]) -> dict[str, Facts]:
    """The finalists come first, and then those that left the race last."""
    compared, facts = _against(race, finalists[0], finalists[1:]), {}
    for index, label in enumerate(race.labels):
        dropped_after = int(race.elimination.dropped_after[index]) or None
        facts[label] = _totals(race, label) | {
            "status": "dropped" if dropped_after else "set_aside",
            "dropped_after": dropped_after,
            "tied_after": int(race.elimination.set_aside_after[index]) or None,
            "evidence": float(f"{race.elimination.evidence[index]:.3g}"),
            **compared.get(label, {}),
        }
    others = sorted(
        (label for label in facts if label not in finalists),
        key=lambda label: (facts[label]["status"] == "dropped", -facts[label]["score"]),
    )
    return {label: facts[label] for label in (*finalists, *others)}


def _weights(checkpoint: Checkpoint) -> Weights | None:
    if not (checkpoint.policy and checkpoint.policy.user_files and (path := checkpoint.network)):
        return None
    files, name = checkpoint.policy.user_files, str(checkpoint.policy.file.network)
    start = Path.cwd() if path.is_relative_to(Path.cwd()) else run_around(path.parent).parent
    return Weights(
        path=path.relative_to(start).as_posix(),
        sha256=files.hashes[name],
        copy_path=f"inputs/{files.kept_name(name)}",
        has_changed=not path.is_file() or sha256_of(path) != files.hashes[name],
    )


def _entries(request: PickRequest, screening: Screening, raced: Mapping[str, Facts]) -> list[Entry]:
    by_label = {each.label: each for each in request.checkpoints}
    unreadable = {each.label: each.problem for each in request.checkpoints if not each.policy}
    facts = dict(raced)
    for label, problem in screening.failed.items():
        facts[label] = {"status": "failed_check", "problem": problem}
    for label, problem in (screening.unusable | unreadable).items():
        facts[label] = {"status": "unusable", "problem": without_folders(problem)}
    entries = []
    for label, known in facts.items():
        named = by_label[label]
        weights = _weights(named) if label in raced else None
        entries.append(
            Entry(policy=label, run=named.run, step=named.step, weights=weights, **known)
        )
        of_copy = known | {"same_as": label, "runs": 0, "better_at": []}
        of_copy["status"] = "tie" if known["status"] == "best" else known["status"]
        entries += [
            Entry(policy=copy, run=by_label[copy].run, step=by_label[copy].step, **of_copy)
            for copy, original in screening.copies.items()
            if original == label
        ]
    return entries


def _with_decline(curve: Curve, entries: Sequence[Entry], race: Race) -> Curve:
    """Notes whether a run's last checkpoint has more reward than its best, and yet is worse."""
    tried = [e for e in entries if e.run == curve.run and e.status != "unusable"]
    steps = {entry.policy: entry.step for entry in tried if entry.step is not None}
    if not (scored := [entry for entry in tried if entry.policy in steps and entry.runs]):
        return curve
    peak = max(scored, key=lambda entry: entry.score or 0)
    last = max((e for e in tried if e.policy in steps), key=lambda entry: steps[entry.policy])
    gain = curve.reward_at(steps[last.policy]) - curve.reward_at(steps[peak.policy])
    if gain <= _RISING_SHARE * np.ptp(curve.rewards):
        return curve
    is_worse = (
        last.status == "failed_check"
        or (
            Gap.between(race.scores_of(last.same_as or last.policy), race.scores_of(peak.policy))
        ).is_behind
    )
    return curve.model_copy(update={"declines": (peak.policy, last.policy)}) if is_worse else curve


def outcome_of(
    request: PickRequest,
    screening: Screening,
    race: Race | None = None,
    preflights: Mapping[str, Preflight] | None = None,
    curves: Sequence[Curve] = (),
) -> Outcome:
    """Returns the outcome so far. `preflights` are those of the first finalists, in their order.

    The first is taken, unless it fails its preflight and another does not.
    """
    raced, choice, cases = {}, None, race.cases if race else []
    unit = "seed" if request.cases[0].by_seed else "case"
    if race:
        order, reason = order_of_choice(request, race)
        sound = (label for label, card in (preflights or {}).items() if card.level != "fail")
        taken = next(sound, order[0])
        raced = _raced(race, [taken, *(label for label in order if label != taken)])
        for label, card in (preflights or {}).items():
            raced[label]["preflight"] = card
        choice = Choice(race.remaining[0], order[0], reason, race.ending, counted(len(cases), unit))
    entries = _entries(request, screening, raced)
    named = [entry.policy for entry in entries if entry.status in ("best", "tie")]
    return Outcome(
        title=request.title,
        best=named[:SHORT_LIST],
        ready=not entries[0].fails_preflight if entries[0].preflight else None,
        sentence=answer(entries, choice),
        ending=race and race.ending,
        tolerance=race.elimination.tolerance if race else 0,
        weights=_part_weights(race) if race else {},
        unit=unit,
        cases=cases,
        cases_played=len(cases),
        cases_possible=len(request.cases),
        runs_made=sum(entry.runs for entry in entries),
        runs_possible=sum(entry.status != "unusable" for entry in entries) * len(request.cases),
        checkpoints=entries,
        verdicts={entry.policy: entry.verdict(unit) for entry in entries if entry.runs},
        curves=[_with_decline(curve, entries, race) for curve in curves] if race else [],
        notes=request.campaign.notes,
        assumptions=assumptions_of(load_robot(request.campaign.robot), request.campaign.policies),
    )
