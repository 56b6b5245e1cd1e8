"""`surefoot policies export`."""

from pathlib import Path

from ..bench.campaign.results import ResultFolder, Results
from ..diagnosis.check_trials import trial_motions
from ..diagnosis.routine import Subject
from ..files.errors import InputError
from ..policies.lookup import find_policies_and_robot, only_one
from ..sim.tasks.tracking import TrackingPlan
from . import options
from .output import notify, print_json, warn


def export(
    source: str,
    /,
    *,
    output: options.Output,
    policy: str | None = None,
    robot: options.Robot = None,
    json: options.Json = False,
) -> None:
    """Write a policy as an ONNX file that needs no trainer, with a deploy.yaml and a trace.

    Parameters
    ----------
    source
        A checkpoint, an export, a catalogue name, a Hub id, or a result folder.
    output
        The folder to write.
    policy
        Which policy of a result folder. Default: the one that `pick` took.
    """
    from ..policies.exporting import folder, trace  # They import ONNX, which is slow.

    if (stored := ResultFolder(Path(source).expanduser())).manifest.is_file():
        if robot:
            raise InputError("a result folder has its own robot; leave out --robot")
        subject = _stored_subject(Results(stored.path), policy)
    elif policy:
        raise InputError(f"--policy chooses from a result folder, and {source} is none")
    else:
        found, robot_source = find_policies_and_robot([source], robot, notify)
        subject = Subject(only_one(found, source), robot_source)
    folder.require_a_network(subject.policy)
    options.warn_of_assumptions([subject.policy])
    if subject.policy.file.tracker:
        task = TrackingPlan(motion=trial_motions(subject, warn)[-1])
    else:
        task = trace.walking_plan(subject.policy)
    exported = folder.export_policy(subject.policy, subject.robot, task, output)
    warn(*exported.warnings)
    if json:
        print_json({"policy": subject.policy.label, **exported._asdict(), "out": str(output)})
        return
    print(f"Exported {subject.policy.label} to {output}: {', '.join(exported.files)}.")
    gap = f" to {exported.largest_gap_rad:.0e} rad" if exported.largest_gap_rad else ""
    print(f"Imported again, it gives the same targets{gap} for every state of the trace.")
    if exported.no_deploy_config:
        print(f"There is no deploy.yaml for Unitree's controllers: {exported.no_deploy_config}.")


def _stored_subject(results: Results, label: str | None) -> Subject:
    """A policy and its robot from the folder's own copies, which training cannot overwrite."""
    campaign, ranked = results.campaign, list(results.race_verdicts())
    if not (label or ranked or len(campaign.labels) == 1):
        raise InputError(
            f"{results.folder.path} holds several policies; name one, as "
            f"--policy {campaign.labels[0]}"
        )
    policy = campaign.policy(label or (ranked or campaign.labels)[0])
    return Subject(results.folder.kept_copy(policy), campaign.robot)
