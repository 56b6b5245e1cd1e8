"""Choosing a campaign's result folder, and checking that its runs may join those already there."""

from pathlib import Path

from ...files.errors import Notify
from ...files.hashes import digest_of
from ...files.paths import file_stem, numbered
from ...files.tables import grouped
from .adapters import acts_differently
from .campaign import Campaign
from .options import SuiteOptions
from .results import ResultFolder, Results
from .simulation import RunMaker


def _default_name(campaign: Campaign) -> str:
    labels = campaign.labels
    who = labels if len(labels) <= 3 else [f"{len(labels)}_policies_{digest_of(labels)[:4]}"]
    parts = [campaign.suite.name, "published"] if campaign.published else [campaign.suite.name]
    return "-".join(map(file_stem, parts + who))


def _changed_code(
    campaign: Campaign,
    results: Results,
    options: SuiteOptions,
    hang_timeout_s: float,
    notify: Notify,
) -> str | None:
    """Says which adapter is no longer the one that made its stored runs, if any."""
    for policy in (policy for policy in campaign.policies if policy.file.needs_trust):
        label, runs = policy.label, results.runs_of(policy.label)
        if all(options.retry_errors and run.outcome == "error" for run in runs):
            continue  # None of its runs will be kept.
        before = results.campaign.adapter_files.get(label)
        now = campaign.adapter_files.get(label, {})
        if changed := [name for name, sha in (before or {}).items() if now.get(name, sha) != sha]:
            return f"{', '.join(changed[:5])}, which {label} uses, changed"
        run = max(runs, key=lambda run: len(run.opening_actions))
        if not run.opening_actions and before is None:
            notify(
                f"The earlier runs of {label} are kept, though its weights cannot be checked; "
                "if they have changed, give it a new LABEL=."
            )
        can_probe = run.opening_actions and label not in campaign.load_errors
        if can_probe and acts_differently(campaign, run, hang_timeout_s):
            return (
                f"{label} now acts differently on {run.case}, so its weights or something else "
                "that it reads changed"
            )
    return None


def _changed_rules(campaign: Campaign, results: Results) -> str | None:
    """Says which stored run comes out otherwise today, if another version of Surefoot made them.

    It tries the shortest failed run and one completed run of each policy that runs no code.
    """
    stored = results.campaign
    if stored.versions["surefoot"] == campaign.versions["surefoot"]:
        return None
    make = RunMaker(stored, results.folder.inputs, finds_causes=False)
    for label in (policy.label for policy in stored.policies if not policy.file.needs_trust):
        runs = [run for run in results.runs_of(label) if not run.broke]
        for alike in grouped(runs, lambda run: run.completed).values():
            run = min(alike, key=lambda run: run.survival_s)
            again = make((label, run.case)).run
            # The hash alone would not do, since another processor rounds otherwise.
            ends_alike = (again.outcome, again.survival_s) == (run.outcome, run.survival_s)
            scores = {key: again.scores.get(key) for key in run.scores}
            if again.final_hash != run.final_hash and not (ends_alike and scores == run.scores):
                return f"the rules have changed ({label} now runs otherwise on {run.case})"
    return None


def place(
    campaign: Campaign,
    options: SuiteOptions,
    out: Path | None,
    hang_timeout_s: float,
    notify: Notify,
) -> Path:
    """Returns the folder for a campaign, or refuses `out` by saying what differs.

    Without `out`, the same command finds the same folder under `runs/`, and so resumes. A changed
    one gets the next number.
    """
    for path in [out] if out else numbered(Path("runs", _default_name(campaign))):
        folder = ResultFolder(path)
        conflict = folder.conflict_with(campaign)
        if not conflict and folder.manifest.exists():
            results = Results(path)
            conflict = _changed_rules(campaign, results) or _changed_code(
                campaign, results, options, hang_timeout_s, notify
            )
        if not conflict:
            return path
        if out:
            raise folder.refusal(conflict)
    raise AssertionError("there is no end of default folders")
