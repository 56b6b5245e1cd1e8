"""Before the race: finding copies of one checkpoint, and those that fail `check`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...diagnosis.check import check
from ...diagnosis.check_result import CheckResult
from ...diagnosis.jobs import Job, open_workers, ready_for
from ...diagnosis.routine import Subject
from ...files.atomic import write_json
from ...files.documents import read_json_as
from ...files.errors import InputError, UnavailableError, error_context
from ...files.user_files import without_folders
from ...policies.lookup import Checkpoint
from ...policies.run_folders import act_alike
from ...policies.source import PolicySource
from ..campaign import planning
from ..campaign.campaign import Campaign
from ..campaign.results import ResultFolder
from .request import PickRequest

CHECKS = "checks.json"


class Screening(NamedTuple):
    """Which checkpoints go into the race, and by label, why the others do not."""

    campaign: Campaign
    """Of those that go in."""
    copies: dict[str, str]
    """The label of the checkpoint that each is identical to."""
    failed: dict[str, str]
    unusable: dict[str, str]
    verdicts: dict[str, str]
    """By digest, what `check` held against a policy. It is empty for one that passed."""

    def keep_verdicts(self, folder: Path) -> None:
        """Stores the verdicts, so that the next race in this folder need not check again."""
        with error_context(folder):
            write_json(folder / CHECKS, self.verdicts)


def _holds_the_same(export: Checkpoint, saved: Checkpoint) -> bool:
    """Whether a network such as `policy.onnx` is a numbered one of its run, in another file."""
    if saved.step is None or export.run != saved.run or export.step not in (None, saved.step):
        return False
    if not (export.policy and saved.policy and export.network and saved.network):
        return False
    ours, theirs = export.policy.file, saved.policy.file
    is_wired_alike = (
        ours.model_copy(update={"name": theirs.name, "network": theirs.network}) == theirs
    )
    return is_wired_alike and act_alike(export.network, saved.network)


def _copies(checkpoints: Sequence[Checkpoint], stored: Sequence[str]) -> dict[str, str]:
    """Of identical checkpoints, one with a step is raced: that with runs, or else the first."""
    copies: dict[str, str] = {}
    originals: dict[str, Checkpoint] = {}
    for each in sorted(checkpoints, key=lambda each: (each.step is None, each.label not in stored)):
        if each.policy:
            alike = (other for other in originals.values() if _holds_the_same(each, other))
            if original := originals.get(each.policy.digest) or next(alike, None):
                copies[each.label] = original.label
            else:
                originals[each.policy.digest] = each
    return copies


def _check(subject: Subject) -> CheckResult | InputError:
    try:
        return check(subject, quick=True)
    except InputError as error:
        return error


def _lost(job: Job, reason: str) -> tuple[str, InputError]:
    return job.subject.policy.label, InputError(reason)


def _stored_verdicts(folder: Path) -> dict[str, str]:
    with suppress(InputError):  # Without them, the checks are run again.
        return read_json_as(dict[str, str], folder / CHECKS)
    return {}


def _loaded(request: PickRequest, policies: list[PolicySource]) -> tuple[Campaign, dict[str, str]]:
    """Loads policies on the suite itself, and returns their campaign and those that it refuses."""

    def load(some: list[PolicySource]) -> Campaign:
        campaign = request.campaign.model_copy(update={"policies": some})
        return planning.checked(campaign, request.cases, request.options.hang_timeout)

    with suppress(InputError):
        return load(policies), {}
    refused = {}
    for policy in policies:
        try:
            load([policy])
        except InputError as error:
            refused[policy.label] = without_folders(str(error))
    # A fault of the suite's own is raised here.
    return load([policy for policy in policies if policy.label not in refused]), refused


def screen(request: PickRequest, on_progress: Callable[[float], object]) -> Screening:
    """Checks each distinct checkpoint in a worker, unless the folder has its verdict."""
    folder, options = ResultFolder(request.folder), request.options
    stored = folder.read_campaign().labels if folder.manifest.exists() else []
    copies = _copies(request.checkpoints, stored)
    distinct = {p.label: p for p in request.campaign.policies if p.label not in copies}
    verdicts, unusable = _stored_verdicts(request.folder), {}
    # A digest does not cover all that a user's code reads.
    due = []
    for policy in distinct.values():
        if policy.digest not in verdicts or policy.file.needs_trust:
            try:
                due.append(ready_for(options, Subject(policy, request.campaign.robot)))
            except InputError as error:
                unusable[policy.label] = without_folders(str(error))
    with open_workers(due, options, _lost) as pool:
        for done, (label, found) in enumerate(pool.map(Job(_check, each) for each in due), 1):
            if isinstance(found, InputError):
                is_a_download = isinstance(found, UnavailableError)  # Its paths are the remedy.
                unusable[label] = str(found) if is_a_download else without_folders(str(found))
            else:
                fault = "" if found.ok else without_folders(f"it {found.summary}")
                verdicts[distinct[label].digest] = fault
            on_progress(done / len(due))
    faults = {label: verdicts[p.digest] for label, p in distinct.items() if label not in unusable}
    campaign, refused = _loaded(request, [distinct[p] for p, fault in faults.items() if not fault])
    failed = {label: fault for label, fault in faults.items() if fault}
    return Screening(campaign, copies, failed, unusable | refused, verdicts)
