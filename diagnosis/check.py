"""Checks whether a policy works, and if not, whether its wiring, the model or the policy is why."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..files.errors import InputError
from ..files.paths import file_stem, unused_path
from ..policies.lookup import find_policies_and_robot
from ..policies.policy import LoadedPolicy
from ..policies.runtime.controller import NetworkController
from ..policies.runtime.wiring import JointWiring
from ..policies.source import PolicySource
from ..policies.writing import write_policy
from ..recordings.recording import Recording
from ..sim.robots import Robot, RobotSource, load_robot
from .check_result import Blame, CheckResult, FixedPolicy, JointRow, ProposedFix, TermRow
from .jobs import Job, Report, TrialOptions, run_job
from .routine import Subject
from .suspects import (
    ModelSuspect,
    chatter_warning,
    missing_normaliser,
    model_suspects,
    usual_model,
    wiring_warnings,
)
from .tracker_trials import TrackerTrials, trial_motions
from .walker_trials import AXES, CommandTrial, WalkerTrials
from .wiring.search import AnyTrial, FixSearch, Repair


class CheckOptions(TrialOptions):
    """The flags of `surefoot policies check`."""

    out: Path | None = None
    """A new folder for the fixed policy. Default: one under runs/fixed/."""
    quick: bool = False
    """Only run the trials, and do not search for the reason or for dead zones."""


class _Explanation(NamedTuple):
    blame: Blame | None = None
    sentences: Sequence[str] = ()
    repairs: Sequence[Repair] = ()
    trials_spent: int = 0


class _Checker:
    """Runs one policy's trials, with any change to its wiring and on any model."""

    def __init__(self, subject: Subject) -> None:
        source = subject.policy
        if source.file.role == "manipulator":
            raise InputError(
                f"{source.label} is for an arm, and has no wiring to check; "
                "try it with `surefoot bench manipulation --repeats 1`"
            )
        self.robot = load_robot(subject.robot)
        self.policy = LoadedPolicy(source, self.robot)
        self.source = source
        self.motion_warnings: list[str] = []
        warn = self.motion_warnings.append
        self._motions = trial_motions(subject, warn) if source.file.tracker else None
        self.works = "follows the motion" if self._motions else "walks"

    def trials_of(self, source: PolicySource, robot: RobotSource) -> WalkerTrials | TrackerTrials:
        if self._motions:
            return TrackerTrials(Subject(source, robot), self._motions)
        return WalkerTrials(Subject(source, robot))

    def model_warning(self, suspect: ModelSuspect, trials: Sequence[AnyTrial]) -> str:
        """For a policy that passes: what the remedy does to its walking speed."""
        walk = next((trial for trial in trials if trial.name == "walk"), None)
        if not (suspect.robot and isinstance(walk, CommandTrial) and walk.achieved):
            return suspect.sentence
        other = next(
            t for t in WalkerTrials(Subject(self.source, suspect.robot)) if t.name == "walk"
        )
        then = f"at {other.achieved[0]:.2f}" if other.achieved else "falls"
        return (
            f"{suspect.sentence} It walks at {walk.achieved[0]:.2f} m/s now, "
            f"and {then} if you {suspect.remedy}."
        )

    def _passes_on(self, robot: RobotSource) -> bool:
        try:
            return all(trial.passes for trial in self.trials_of(self.source, robot))
        except InputError:  # The policy does not fit that model, or it cannot be downloaded.
            return False

    def _model_remedy(self, suspects: Sequence[ModelSuspect]) -> list[str]:
        """Sentences on the first change of model with which the policy passes, if any does."""
        remedies = [([suspect.sentence], suspect) for suspect in suspects]
        if usual := usual_model(self.policy, self.robot):
            remedies.append(([suspect.sentence for suspect in suspects or [usual]], usual))
        for evidence, (_, remedy, robot) in remedies:
            if robot and self._passes_on(robot):
                return [*evidence, f"With the same wiring, it {self.works} if you {remedy}."]
        return []

    def explain(self, trials: Sequence[AnyTrial], suspects: Sequence[ModelSuspect]) -> _Explanation:
        """Looks for the reason why some of the trials do not pass."""
        if remedy := self._model_remedy(suspects):
            return _Explanation("model", ["It is your model.", *remedy])
        if self.source.file.adapter:
            sentence = "It is Python code, so no change to its wiring could be tried."
            return _Explanation("unknown", [sentence])
        fitted = self.source.with_file(self.policy.file)
        trials_of = partial(self.trials_of, robot=self.robot.source)
        search = FixSearch(fitted, self.robot, trials_of, trials)
        if repairs := search.run():
            return _Explanation("wiring", self._advice(repairs), repairs, search.budget.spent)
        return self._without_a_fix(trials, suspects)._replace(trials_spent=search.budget.spent)

    def _advice(self, repairs: Sequence[Repair]) -> list[str]:
        best, *rivals = repairs
        sentences = [f"It looks like your wiring. It {self.works} if you {best.words}."]
        if rivals:
            others = "; or ".join(repair.words for repair in rivals)
            sentences.append(
                f"It also {self.works}, less steadily, if you {others}. "
                "The trials cannot prove which is right, so compare with the training settings."
            )
        return sentences

    def _without_a_fix(
        self, trials: Sequence[AnyTrial], suspects: Sequence[ModelSuspect]
    ) -> _Explanation:
        tried = "None of the usual wiring mistakes explains it, alone or in pairs."
        if not suspects and all(trial.verdict in ("ok", "weak") for trial in trials):
            sentence = (
                "It is probably your policy: it keeps its balance, so the wiring is at least "
                "nearly right, but it seems not to have learnt to follow."
            )
            return _Explanation("policy", [tried, sentence])
        sentences = [
            tried,
            "The trials cannot tell whether it is the wiring, the model or the policy.",
        ]
        if normaliser := missing_normaliser(self.source):
            sentences.append(normaliser)
        sentences += [suspect.sentence for suspect in suspects]
        sentences.append(
            "Compare the default pose, the gains and the terms with the training settings."
        )
        return _Explanation("unknown", sentences)


def check(subject: Subject, quick: bool = False) -> CheckResult:
    """Runs a policy's trials in this process.

    Unless it is to be `quick`, a search follows: for the reason if it fails, or else for its
    dead zones.
    """
    checker, source = _Checker(subject), subject.policy
    runs = checker.trials_of(source, subject.robot)
    trials: list[AnyTrial] = list(runs)
    ok = all(trial.passes for trial in trials)
    suspects = list(model_suspects(checker.policy, checker.robot))
    explanation = _Explanation() if ok or quick else checker.explain(trials, suspects)
    saturation, dead_zones = {}, {}
    if isinstance(runs, WalkerTrials):
        saturation = runs.saturation()
        if ok and not quick:
            dead_zones = {axis: runs.dead_zone(i) for i, axis in enumerate(AXES)}
    chatter = chatter_warning(checker.policy, runs.episode.world)
    warnings = [
        *(f"Its own motion: {warning}" for warning in checker.motion_warnings),
        *filter(None, [chatter]),
        *wiring_warnings(source, checker.policy, runs.episode.world),
        *(checker.model_warning(s, trials) if ok and not quick else s.sentence for s in suspects),
    ]
    return CheckResult(
        policy=source.label,
        role=source.file.role,
        robot=subject.robot.file.name,
        assumed=source.assumed,
        joints=_joint_table(checker.policy, checker.robot),
        observation=_observation_table(checker.policy),
        trials=trials,
        explanation=list(explanation.sentences),
        blame=explanation.blame,
        fixes=[_proposed(repair) for repair in explanation.repairs],
        search_trials=explanation.trials_spent,
        saturation=saturation,
        dead_zones=dead_zones,
        warnings=warnings,
        chatter_warning=chatter,
    )


def check_and_fix(subject: Subject, options: CheckOptions, warn: Report) -> CheckResult:
    """Checks a policy in a worker. Its best fix is written to a new folder, and checked there."""
    out, source = options.out, subject.policy
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already; choose a new folder for --out")
    result: CheckResult = run_job(Job(check, subject, (options.quick,)), options)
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


def replay_trial(subject: Subject, name: str) -> Recording:
    """Runs the trial of this name again, and returns its recording."""
    return _Checker(subject).trials_of(subject.policy, subject.robot).record(name)


def _proposed(repair: Repair) -> ProposedFix:
    return ProposedFix(
        change=repair.words,
        settings=[fix.setting for fix in repair.fixes],
        unsteadiness=round(repair.error, 3),
        file=repair.source.file,
    )


def _role_of(joint: int, wiring: JointWiring) -> str:
    if not wiring.owned[joint]:
        return "left to the robot"
    return "rigid" if wiring.rigid[joint] else "held" if wiring.held[joint] else "driven"


def _joint_table(policy: LoadedPolicy, robot: Robot) -> list[JointRow]:
    wiring = policy.wiring
    if policy.file.adapter:
        return []
    slots = {joint: slot for slot, joint in enumerate(wiring.driven.tolist())}
    rows = []
    for joint in [*slots, *(j for j in range(len(robot.joint_names)) if j not in slots)]:
        gains = wiring if wiring.owned[joint] else robot
        row = JointRow(
            slot=slots.get(joint),
            joint=robot.joint_names[joint],
            role=_role_of(joint, wiring),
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
