"""Checks whether a policy works, and if not, whether its wiring, the model or the policy is why."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from ..files.atomic import is_taken
from ..files.documents import split_commas
from ..files.errors import InputError, Notify, unknown_name
from ..files.paths import file_stem, unused_path
from ..policies.lookup import find_policies_and_robot, only_one
from ..policies.policy import LoadedPolicy, program_of
from ..policies.runtime.controller import NetworkController
from ..policies.runtime.wiring import JointWiring
from ..policies.schema import PolicyFile
from ..policies.writing import write_policy
from ..sim.robots import Robot, RobotSource, load_robot
from .against import Comparison, compare
from .assumptions import assumptions_of
from .check_result import Blame, CheckResult, FixedPolicy, JointRow, TermRow
from .check_trials import AXES, CheckTrial, CheckTrials
from .jobs import Job, TrialOptions, run_job
from .routine import Subject
from .suspects import (
    ModelSuspect,
    assumed_values,
    missing_normaliser,
    model_suspects,
    unapplied_keys,
    usual_model,
    wiring_warnings,
)
from .wiring.search import FixSearch


class CheckOptions(TrialOptions):
    """The flags of `surefoot policies check`."""

    gives_scores: ClassVar[bool] = False

    suspect: str | None = None
    """Keys of the policy.yaml whose values may be wrong though a file states them, separated by
    commas, or all."""
    out: Path | None = None
    """A new folder for the fixed policy. Default: one under runs/fixed/."""
    against: str | None = None
    """For a deploy program: the policy that it should be. In place of the trials, both get the
    same states, and their commands are compared."""
    quick: bool = False
    """Only run the trials, and do not search for the reason or for dead zones."""


def _with_remedy_tried(suspect: ModelSuspect, runs: CheckTrials, walk: CheckTrial) -> str:
    """For a walker that passes, adds what the remedy does to its speed."""
    if not (suspect.robot and (now := walk.achieved)):
        return suspect.sentence
    other = next(trial for trial in runs.replace(robot=suspect.robot) if trial.name == "walk")
    then = f"at {other.achieved[0]:.2f}" if other.achieved else "falls"
    return (
        f"{suspect.sentence} It walks at {now[0]:.2f} m/s now, and {then} if you {suspect.remedy}."
    )


def _passes_on(robot: RobotSource, runs: CheckTrials) -> bool:
    try:
        return all(trial.passes for trial in runs.replace(robot=robot))
    except InputError:  # The policy does not fit that model, or it cannot be downloaded.
        return False


def _explained(
    result: CheckResult, runs: CheckTrials, policy: LoadedPolicy, suspects: Sequence[ModelSuspect]
) -> CheckResult:
    """Looks for the reason why some of the trials do not pass: model, wiring, and then policy."""

    def blaming(blame: Blame, *sentences: str) -> CheckResult:
        return result.model_copy(update={"blame": blame, "explanation": list(sentences)})

    source, works = runs.subject.policy, "follows the motion" if runs.motions else "walks"
    robot, doubts = runs.episode.robot, [suspect.sentence for suspect in suspects]
    if runs.program_error:
        return blaming("unknown", runs.program_error[0].upper() + runs.program_error[1:])
    if source.file.program:
        advice = "To see how it differs from the policy that it runs, add --against POLICY."
        return blaming("unknown", *doubts, advice)
    remedies = [([suspect.sentence], suspect) for suspect in suspects]
    if usual := usual_model(policy, robot):
        remedies.append((doubts or [usual.sentence], usual))
    for evidence, (_, remedy, changed) in remedies:
        if changed and _passes_on(changed, runs):
            advice = f"With the same wiring, it {works} if you {remedy}."
            return blaming("model", "It is your model.", *evidence, advice)
    if source.file.adapter:
        untried = "It is Python code, so no change to its wiring could be tried."
        return blaming("unknown", untried, *doubts)

    unapplied = unapplied_keys(source)
    search = FixSearch(source.with_file(policy.file), runs, result.trials)
    fixes = [repair.as_proposal() for repair in search.run()]
    result = result.model_copy(update={"fixes": fixes, "search_trials": search.budget.spent})
    if fixes:
        advice = [f"It looks like your wiring. It {works} if you {fixes[0].change}."]
        if others := "; or ".join(fix.change for fix in fixes[1:]):
            advice.append(
                f"It also {works}, less steadily, if you {others}. "
                "The trials cannot prove which is right, so compare with the training settings."
            )
        return blaming("wiring", *advice, *unapplied)

    tried = "None of the usual wiring mistakes explains it, alone or in pairs."
    if search.is_limited:
        tried = (
            "No change to what was assumed explains it. What its files state was left as it is; "
            "if you doubt that too, add --suspect all, or keys such as --suspect joints,action."
        )
    if partial := search.partial:
        failed = next(trial for trial in partial.trials if not trial.passes)
        advice = [
            f"It looks like your wiring. It never falls if you {partial.fixes[0].change}.",
            f"Told to {failed.name}, it then {failed.description}, which no other change mends. "
            "Compare the command ranges with the training settings.",
        ]
        return blaming("wiring", *advice, *unapplied, *doubts)
    if not (suspects or unapplied) and all(
        trial.verdict in ("ok", "weak") for trial in result.trials
    ):
        sentence = (
            "It is probably your policy: it keeps its balance, so the wiring is at least "
            "nearly right, but it seems not to have learnt to follow."
        )
        return blaming("policy", tried, *assumed_values(source), sentence)
    return blaming(
        "unknown",
        tried,
        "The trials cannot tell whether it is the wiring, the model or the policy.",
        *assumed_values(source),
        *unapplied,
        *doubts,
        *filter(None, [missing_normaliser(source, is_first=not (unapplied or robot.oddities))]),
        "Compare the default pose, the gains and the terms with the training settings.",
    )


def check(subject: Subject, quick: bool = False) -> CheckResult:
    """Runs a policy's trials in this process.

    Unless it is to be `quick`, a search follows: for the reason if it fails, or else for its
    dead zones.
    """
    source, robot, warnings = subject.policy, load_robot(subject.robot), []
    runs = CheckTrials.of(subject, lambda warning: warnings.append(f"Its own motion: {warning}"))
    policy, trials = LoadedPolicy(source, robot), list(runs)
    suspects = list(model_suspects(policy, robot))
    saturation = runs.saturation()
    program = None if runs.motions else program_of(runs.episode.policy)
    report = program and program.report()
    warnings += report.warnings() if report and not runs.program_error else []
    goes_on = not (quick or runs.motions or source.file.is_on_wall_clock) and all(
        trial.passes for trial in trials
    )
    dead_zones = {axis: runs.dead_zone(i) for i, axis in enumerate(AXES)} if goes_on else {}
    warnings += wiring_warnings(source, policy, runs.episode.world)
    warnings += [
        _with_remedy_tried(s, runs, trials[1]) if goes_on else s.sentence for s in suspects
    ]
    result = CheckResult(
        policy=source.label,
        role=source.file.role,
        robot=subject.robot.file.name,
        assumed=source.assumed,
        assumptions=assumptions_of(robot, [source]),
        joints=_joint_table(policy, robot),
        observation=_observation_table(policy),
        trials=trials,
        saturation=saturation,
        dead_zones=dead_zones,
        warnings=warnings,
        program=report,
        program_error=runs.program_error,
    )
    if program:
        program.stop()
    return (
        result
        if result.ok or (quick and not program)
        else _explained(result, runs, policy, suspects)
    )


def check_and_fix(subject: Subject, options: CheckOptions, warn: Notify) -> CheckResult:
    """Checks a policy in a worker. Its best fix is written to a new folder, and checked there."""
    out, source = options.out, subject.policy
    if out and is_taken(out):
        raise InputError(f"{out} exists already; choose a new folder for --out")
    suspected = split_commas(options.suspect)
    for key in suspected:
        if key.partition(".")[0] not in (known := ["all", *PolicyFile.model_fields]):
            raise unknown_name("key for --suspect", key, known)
    doubted = source.model_copy(update={"guesses": [*source.guesses, *suspected]})
    job = Job(check, subject._replace(policy=doubted), (options.quick,))
    result: CheckResult = run_job(job, options)
    if not result.fixes:
        return result
    file = result.fixes[0].file
    unchanged = {key for key, value in file if value == getattr(source.file, key)}
    assumed = {key: what for key, what in source.assumed.items() if key in unchanged}
    fixed = source.with_file(file).model_copy(update={"assumed": assumed})
    try:
        folder = out or unused_path(Path("runs/fixed", file_stem(source.label)))
        path = write_policy(fixed, folder, subject.robot)
        (fixed,), _ = find_policies_and_robot([str(path)], None, lambda message: None)
    except InputError as error:  # The findings are worth more than the file.
        warn(f"the fixed policy could not be written: {error}")
        path = None
    again: CheckResult = run_job(Job(check, subject._replace(policy=fixed), (True,)), options)
    written = FixedPolicy(path=path, role=again.role, ok=again.ok, trials=again.trials)
    return result.model_copy(update={"fixed": written})


def check_against(subject: Subject, against: str, options: CheckOptions) -> Comparison:
    """Compares a deploy program with a policy, in a worker."""
    if not subject.policy.file.program:
        raise InputError(f"--against compares a deploy program, and {subject.policy.label} is none")
    if options.suspect or options.out or options.quick:
        raise InputError("--suspect, --out and --quick do not apply with --against")
    policies, _ = find_policies_and_robot(
        [against], subject.robot, lambda _: None, role="walker", trust_code=options.trust_code
    )
    if (reference := only_one(policies, against)).file.program:
        raise InputError(f"--against takes the trained policy, and {against} is a program")
    return run_job(Job(compare, subject, (reference,)), options)


def _role_of(joint: int, wiring: JointWiring, robot: Robot) -> str:
    if robot.passive[joint]:
        return "passive"
    if not wiring.owned[joint]:
        return "left to the robot"
    return "rigid" if wiring.rigid[joint] else "held" if wiring.held[joint] else "driven"


def _joint_table(policy: LoadedPolicy, robot: Robot) -> list[JointRow]:
    wiring = policy.wiring
    if policy.file.adapter or policy.file.program:
        return []
    slots = {joint: slot for slot, joint in enumerate(wiring.driven.tolist())}
    rows = []
    for joint in [*slots, *(j for j in range(len(robot.joint_names)) if j not in slots)]:
        gains = wiring if wiring.owned[joint] else robot
        row = JointRow(
            slot=slots.get(joint),
            joint=robot.joint_names[joint],
            role=_role_of(joint, wiring, robot),
            default=float(policy.info.default_pose[joint]),
            scale=float(wiring.scale[joint]) if joint in slots else None,
            kp=float(gains.kp[joint]),
            kd=float(gains.kd[joint]),
        )
        rows.append(row)
    return rows


def _observation_table(policy: LoadedPolicy) -> list[TermRow]:
    if not isinstance(policy.controller, NetworkController):
        return []
    return [
        TermRow(term=term.term, size=size, scale=term.scale, history=history)
        for observation in policy.controller.observations
        for term, size, history in observation.parts
    ]
