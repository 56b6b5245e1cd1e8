"""Checks whether a policy works, and if not, whether its wiring, the model or the policy is why."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from ..files.errors import InputError
from ..policies.policy import LoadedPolicy
from ..policies.runtime.controller import NetworkController
from ..policies.runtime.wiring import JointWiring
from ..policies.source import PolicySource
from ..recordings.recording import Recording
from ..sim.robots import Robot, RobotSource, load_robot
from .suspects import ModelSuspect, missing_normaliser, model_suspects, usual_model, wiring_warnings
from .tracker_trials import TrackerTrials, trial_motions
from .walker_trials import AXES, OPPOSITE_TRIALS, CommandTrial, WalkerTrials
from .wiring.search import AnyTrial, FixSearch, Repair

Blame = Literal["wiring", "model", "policy", "unknown"]


class _Explanation(NamedTuple):
    blame: Blame | None = None
    sentences: Sequence[str] = ()
    repairs: Sequence[Repair] = ()
    trials_spent: int = 0


class _Checker:
    """Runs one policy's trials, with any change to its wiring and on any model."""

    def __init__(self, source: PolicySource, robot: RobotSource) -> None:
        if source.file.role == "manipulator":
            raise InputError(
                f"{source.label} is for an arm, and has no wiring to check; "
                "try it with `surefoot bench manipulation --repeats 1`"
            )
        self.robot = load_robot(robot)
        self.policy = LoadedPolicy(source, self.robot)
        self.source = source
        self.motion_warnings: list[str] = []
        warn = self.motion_warnings.append
        self._motions = trial_motions(source, self.robot, warn) if source.file.tracker else None
        self.works = "follows the motion" if self._motions else "walks"

    def trials_of(self, source: PolicySource, robot: RobotSource) -> WalkerTrials | TrackerTrials:
        if self._motions:
            return TrackerTrials(source, robot, self._motions)
        return WalkerTrials(source, robot)

    def model_warning(self, suspect: ModelSuspect, trials: Sequence[AnyTrial]) -> str:
        """For a policy that passes: what the remedy does to its walking speed."""
        walk = next((trial for trial in trials if trial.name == "walk"), None)
        if not (suspect.robot and isinstance(walk, CommandTrial) and walk.achieved):
            return suspect.sentence
        other = next(t for t in WalkerTrials(self.source, suspect.robot) if t.name == "walk")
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
        remedies = [suspect for suspect in suspects if suspect.robot]
        if usual := usual_model(self.policy, self.robot):
            evidence = " ".join(suspect.sentence for suspect in suspects)
            remedies.append(usual._replace(sentence=evidence or usual.sentence))
        for sentence, remedy, robot in remedies:
            if robot and self._passes_on(robot):
                return [sentence, f"With the same wiring, it {self.works} if you {remedy}."]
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


def check(source: PolicySource, robot: RobotSource, *, fixes: bool = True) -> dict[str, Any]:
    """Runs a policy's trials, and returns the findings as JSON data.

    `ok` says whether it passes them all, and `verdict` says so in words. If it does not, a search
    for the reason follows, and `blame` is wiring, model, policy or unknown. With `fixes` off, only
    the trials are run.
    """
    checker = _Checker(source, robot)
    runs = checker.trials_of(source, robot)
    trials: list[AnyTrial] = list(runs)
    ok = all(trial.passes for trial in trials)
    suspects = list(model_suspects(checker.policy, checker.robot))
    explanation = checker.explain(trials, suspects) if fixes and not ok else _Explanation()
    findings = {
        "policy": source.label,
        "role": source.file.role,
        "robot": robot.file.name,
        "assumed": source.assumed,
        "joints": _joint_table(checker.policy, checker.robot),
        "observation": _observation_table(checker.policy),
        "ok": ok,
        "verdict": "\n".join([_summary(source, trials), *explanation.sentences]),
        "blame": explanation.blame,
        "trials": [t.as_data() for t in trials if t.name not in OPPOSITE_TRIALS],
        "opposite_trials": [t.as_data() for t in trials if t.name in OPPOSITE_TRIALS],
        "fixes": [_fix_row(repair) for repair in explanation.repairs],
        "search_trials": explanation.trials_spent,
    }
    if isinstance(runs, WalkerTrials):
        findings["saturation"] = runs.saturation()
        axes = enumerate(AXES if ok and fixes else ())
        findings["dead_zones"] = {axis: runs.dead_zone(i) for i, axis in axes}
    findings["warnings"] = [
        *(f"Its own motion: {warning}" for warning in checker.motion_warnings),
        *wiring_warnings(source, checker.policy, runs.episode.world),
        *(checker.model_warning(s, trials) if ok and fixes else s.sentence for s in suspects),
    ]
    return findings


def replay_trial(source: PolicySource, robot: RobotSource, name: str) -> Recording:
    """Runs the trial of this name again, and returns its recording."""
    return _Checker(source, robot).trials_of(source, robot).record(name)


def _summary(source: PolicySource, trials: Sequence[AnyTrial]) -> str:
    is_tracker = source.file.role == "tracker"
    if not (failed := [trial for trial in trials if not trial.passes]):
        return f"{source.label} {'follows a motion' if is_tracker else 'stands and walks'}."
    if is_tracker:
        return f"{source.label} cannot follow a motion."
    if any(trial.verdict == "fell" and trial.name in ("stand", "walk") for trial in failed):
        return f"{source.label} cannot stand and walk."
    faults = "; ".join(f"told to {trial.name}, it {trial.describe()}" for trial in failed[:2])
    return f"{source.label} does not follow its commands: {faults}."


def _fix_row(repair: Repair) -> dict[str, Any]:
    return {
        "change": repair.words,
        "settings": [fix.setting for fix in repair.fixes],
        "unsteadiness": round(repair.error, 3),
        "file": repair.source.as_data()["file"],
    }


def _role_of(joint: int, wiring: JointWiring) -> str:
    if not wiring.owned[joint]:
        return "left to the robot"
    return "rigid" if wiring.rigid[joint] else "held" if wiring.held[joint] else "driven"


def _joint_table(policy: LoadedPolicy, robot: Robot) -> list[dict[str, Any]]:
    wiring = policy.wiring
    if policy.file.adapter:
        return []
    slots = {joint: slot for slot, joint in enumerate(wiring.driven.tolist())}
    rows = []
    for joint in [*slots, *(j for j in range(len(robot.joint_names)) if j not in slots)]:
        owned = wiring.owned[joint]
        rows.append(
            {
                "slot": slots.get(joint),
                "joint": robot.joint_names[joint],
                "role": _role_of(joint, wiring),
                "default": float(policy.info.default_pose[joint]),
                "scale": float(wiring.scale[joint]) if joint in slots else None,
                "kp": float((wiring if owned else robot).kp[joint]),
                "kd": float((wiring if owned else robot).kd[joint]),
            }
        )
    return rows


def _observation_table(policy: LoadedPolicy) -> list[dict[str, Any]]:
    if not isinstance(policy.controller, NetworkController):
        return []
    return [
        {"term": term.term, "size": size, "scale": term.scale, "history": history.model_dump()}
        for observation in policy.controller.observations
        for term, size, history in observation.parts
    ]
