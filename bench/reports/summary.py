"""`summary.json`: each policy's totals, measures, causes of falls and paired verdict."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...diagnosis import cause
from ...diagnosis.assumptions import assumed_on_import, merged
from ...files.atomic import write_json
from ...files.errors import error_context
from ...recordings.measures import MEASURES
from ..campaign.progress import Progress
from ..campaign.results import Results
from ..campaign.runs import Run
from .comparison import rank, require_runs, sort_by_rank


def mean_measures(runs: Sequence[Run]) -> dict[str, Any]:
    """Returns the mean of each measure over the runs that have it, and how many have any."""
    columns = {
        key: [value for run in runs if (value := run.measures.get(key)) is not None]
        for key in MEASURES
    }
    means = {k: float(f"{statistics.fmean(values):.4g}") for k, values in columns.items() if values}
    return {"measures": means, "measured_runs": max(map(len, columns.values()))}


def _causes(runs: Sequence[Run]) -> list[str]:
    """Falls whose cause was never looked for are left out, as are runs that broke."""
    known = [run for run in runs if run.cause or run.outcome in ("complete", "failed")]
    return cause.summarise((run.cause, run.delay_ms) for run in known if run.delay_ms is not None)


def _totals(results: Results, label: str, warnings: list[str]) -> dict[str, Any]:
    source, runs = results.campaign.policy(label), results.runs_of(label)
    if source.file.unverified:
        warnings.append(f"{label} is unverified: {source.file.unverified}.")
    if broken := [run for run in runs if run.broke]:
        warnings.append(
            f"{label}: {len(broken)} of {len(runs)} runs broke and score nothing; "
            f"the first ({broken[0].case}): {broken[0].detail}"
        )
    return {
        "policy": label,
        "digest": source.digest,
        "licence": source.file.licence.describe(),
        "unverified": source.file.unverified,
        "assumed": source.assumed,
        "not_applied": source.not_applied,
        "runs": len(runs),
        "completed": sum(run.completed for run in runs),
        "outcomes": dict(Counter(run.outcome for run in runs)),
        **results.campaign.scoring.summarise(runs),
        **mean_measures(runs),
        "causes": _causes(runs),
    }


def _add_verdicts(results: Results, policies: Sequence[dict[str, Any]]) -> None:
    """Gives each policy its paired test against the best, and that in a word."""
    of_race = results.race_verdicts()  # A race has its own tests, which others could contradict.
    ranked = rank(results) if len(policies) > 1 and not of_race else None
    best = ranked["ranking"][0]["policy"] if ranked else None
    pairs = {p["second"]: p for p in ranked["pairs"] if p["first"] == best} if ranked else {}
    for policy in policies:
        pair = pairs.get(label := policy["policy"])
        if pair:
            words = {best: "worse", label: "mixed", None: "tie"}[pair["better"]]
            pair = {key: value for key, value in pair.items() if key != "measures"}
        else:
            words = "best" if label == best else None
        policy |= {"verdict": of_race.get(label, words), "against_best": pair}


def _coverage_warnings(results: Results, progress: Progress) -> list[str]:
    if not progress.is_finished:
        return [f"This campaign is unfinished: {progress.describe()}; {results.advice_to_finish}."]
    if results.race_verdicts():
        return []
    runs_on, cases = results.campaign.suite.runs_on, results.cases
    if all(results.has(p, case) or not runs_on(p, case) for p in results.labels for case in cases):
        return []
    return [
        "The policies have not all met the same cases; "
        "the verdicts and `surefoot compare` use those that they share."
    ]


def write_summary(results: Results) -> dict[str, Any]:
    """Writes `summary.json`, a sorted `runs.csv` and the suite's own files. Returns the summary."""
    require_runs(results := results.as_decided())
    campaign, progress = results.campaign, results.progress()
    warnings = _coverage_warnings(results, progress) + campaign.warnings
    policies = [_totals(results, label, warnings) for label in results.labels]
    sort_by_rank(results, policies)
    _add_verdicts(results, policies)
    on_import = assumed_on_import(campaign.robot, campaign.policies)
    summary = {
        "format": 1,
        "title": results.title,
        "suite": campaign.suite.name,
        "robot": campaign.robot.file.name,
        "published": campaign.published,
        "conditions": campaign.conditions.model_dump(),
        "motors": campaign.motors,
        "physics": campaign.physics.model_dump(),
        "versions": campaign.versions,
        "progress": progress.as_data(),
        "is_race": bool(results.race_verdicts()),
        "notes": campaign.notes,
        "policies": policies,
        "warnings": warnings,
        "assumptions": [each.model_dump() for each in merged(on_import + campaign.assumptions)],
    }
    with error_context(results.folder.path):
        campaign.scoring.finish(campaign, results, summary)
        results.write_table()
        write_json(results.folder.summary, summary)
    return summary
