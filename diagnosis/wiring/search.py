"""Searches for the one or two changes to a policy's wiring that make it pass its trials.

Only what no file states is searched over.

Each candidate first gets one quick trial, which most fail within a second. Only the steadiest of
those that pass get all the trials. If no single fix passes, each is tried with a second one,
beginning with those that kept the robot up for longest.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...files.documents import validate
from ...files.errors import InputError
from ...files.hashes import digest_of
from ...policies.schema import PolicyFile
from ...policies.source import PolicySource
from ...sim.robots import load_robot
from ..check_result import ProposedFix
from ..check_trials import CheckTrial, CheckTrials
from ..trial import Budget
from .fix import EVIDENT, USUAL, Document, Fix
from .joint_fixes import SERVO_GAINS, joint_fixes
from .network_fixes import command_sign_fix, network_fixes

MAX_TRIALS = 600
_MOST_VERIFIED = 3
"""Of the candidates that share all but their last fix."""
_CLEARLY_BETTER = 0.7
"""The share of the error in the failed trials that a fix may leave."""
_RIVAL_RATIO = 1.25
_STRENGTHS = {"action.scale", SERVO_GAINS, "period_s"}
"""A robot that one of these weakens stays up and walks slowly, which a larger command hides."""


class Repair(NamedTuple):
    """Fixes that make a policy pass, with the policy that they give and its trials."""

    fixes: tuple[Fix, ...]
    source: PolicySource
    trials: list[CheckTrial]

    @property
    def error(self) -> float:
        """The mean error of its trials."""
        return sum(trial.error for trial in self.trials) / len(self.trials)

    def as_proposal(self) -> ProposedFix:
        """Returns what `check` shows of it."""
        return ProposedFix(
            change=", and ".join(fix.change for fix in self.fixes),
            settings=[fix.setting for fix in self.fixes],
            unsteadiness=round(self.error, 3),
            file=self.source.file,
        )


class _Candidate(NamedTuple):
    fixes: tuple[Fix, ...]
    quick: CheckTrial


def _cost(fixes: Sequence[Fix], error: float) -> float:
    """Between two that work about as well, the likelier fix is preferred."""
    return error * math.prod(max(USUAL / fix.likelihood, 1) for fix in fixes) ** 0.25


def _promise(candidate: _Candidate) -> float:
    """How likely a fix that did not suffice is to be one of two that do."""
    (fix,), quick = candidate
    return (quick.upright_s + 1 / (1 + quick.error)) * math.sqrt(fix.likelihood)


def may_follow(fix: Fix, made: Sequence[Fix]) -> bool:
    """Whether fixes go together: two never change one setting, or make up for each other."""
    settings = {each.setting for each in (*made, fix)}
    return len(settings) > len(made) and not ("command.scale" in settings and settings & _STRENGTHS)


def _reversed_axes(trials: Sequence[CheckTrial]) -> set[int]:
    return {t.axis for t in trials if t.verdict == "reversed"}


class FixSearch:
    """One search. `budget.spent` counts its trials."""

    def __init__(
        self, source: PolicySource, runs: CheckTrials, trials: Sequence[CheckTrial]
    ) -> None:
        """`trials` are those of the policy as it is, of which at least one does not pass."""
        self._source, self._runs, self._trials = source, runs, trials
        self._robot = load_robot(runs.subject.robot)
        self._document = source.file.model_dump(exclude_defaults=True)
        failed = [trial.name for trial in trials if not trial.passes]
        self._quick_name = "walk" if "walk" in failed else failed[0]
        self._tried = {self._key(self._document)}
        self.budget = Budget(MAX_TRIALS)
        self.partial: Repair | None = None
        """The model's own gains, if they stop the falls but do not make it pass."""

    @staticmethod
    def _key(document: Document) -> str:
        return digest_of(validate(PolicyFile, document).model_dump(exclude_defaults=True))

    def _source_of(self, document: Document) -> PolicySource:
        return self._source.with_file(validate(PolicyFile, document))

    def _next_fixes(self, made: tuple[Fix, ...]) -> list[Fix]:
        document = made[-1].document if made else self._document
        fixes = [*joint_fixes(document, self._robot), *network_fixes(document)]
        return [fix for fix in fixes if fix.is_open(self._source.guesses) and may_follow(fix, made)]

    def _screen(self, made: tuple[Fix, ...], fixes: Sequence[Fix]) -> Iterator[_Candidate]:
        """Gives each fix that has not been tried, on top of those made, its quick trial."""
        for fix in fixes:
            try:
                if (key := self._key(fix.document)) in self._tried or not self.budget.spend():
                    continue
                self._tried.add(key)
                runs = self._runs.replace(policy=self._source_of(fix.document))
                quick = runs.run(self._quick_name, quick=True)
            except InputError:  # Such as a period that is no whole number of physics steps.
                continue
            yield _Candidate((*made, fix), quick)

    def _verify(self, fixes: tuple[Fix, ...]) -> Repair | None:
        """Runs all the trials. Axes that then go the opposite way are flipped as well."""
        source, trials = self._source_of(fixes[-1].document), []
        for trial in self._runs.replace(policy=source):
            if not self.budget.spend() or not (trial.passes or trial.verdict == "reversed"):
                return None
            trials.append(trial)
        if axes := _reversed_axes(trials):
            flip = command_sign_fix(fixes[-1].document, axes)
            may_flip = flip.is_open(self._source.guesses) and may_follow(flip, fixes)
            return self._verify((*fixes, flip)) if may_flip else None
        return Repair(fixes, source, trials)

    def _repairs(self, candidates: Sequence[_Candidate]) -> list[Repair]:
        """Verifies the steadiest candidates, until the rest are clearly less steady."""
        promising = [c for c in candidates if c.quick.passes or c.quick.verdict == "reversed"]
        promising.sort(key=lambda c: _cost(c.fixes, c.quick.error))
        repairs: list[Repair] = []
        most_cost = math.inf
        for fixes, quick in promising[:_MOST_VERIFIED]:
            if (cost := _cost(fixes, quick.error)) > most_cost:
                break
            repair = self._verify(fixes)
            if repair and self._is_clearly_better(repair):
                repairs.append(repair)
                most_cost = min(most_cost, _RIVAL_RATIO * cost)
        return repairs

    def _is_clearly_better(self, repair: Repair) -> bool:
        """A policy that only just fails can pass by luck, after any change."""
        if repair.fixes[-1].setting == "command.sign":  # Errors ignore signs, so they cannot show.
            return True
        flawed = sum(trial.verdict != "ok" for trial in self._trials)
        if flawed > 1 and all(trial.verdict == "ok" for trial in repair.trials):
            return True
        failed = [
            pair for pair in zip(self._trials, repair.trials, strict=True) if not pair[0].passes
        ]
        before, after = (
            sum(trial.error for trial in trials) for trials in zip(*failed, strict=True)
        )
        return after < _CLEARLY_BETTER * before

    def _with_a_second_fix(self, first: Fix) -> list[Repair]:
        return self._repairs(list(self._screen((first,), self._next_fixes((first,)))))

    def _pairs(self, singles: Sequence[_Candidate]) -> list[Repair]:
        for (first,), _ in sorted(singles, key=_promise, reverse=True):
            if repairs := self._with_a_second_fix(first):
                # The first fix may only have made up for another mistake, so try its rivals too.
                change = min(repairs, key=lambda repair: repair.error).fixes[1].change
                for second in [fix for (fix,), _ in singles if fix.change == change]:
                    repairs += self._with_a_second_fix(second)
                return repairs
        return []

    def _stopping_the_falls(self, fix: Fix) -> Repair | None:
        source = self._source_of(fix.document)
        trials = [trial for trial in self._runs.replace(policy=source) if self.budget.spend()]
        fell_before, falls = (any(t.verdict == "fell" for t in of) for of in (self._trials, trials))
        is_partial = fell_before and not falls and not all(trial.passes for trial in trials)
        return Repair((fix,), source, trials) if is_partial else None

    def _find(self) -> list[Repair]:
        axes = _reversed_axes(self._trials)
        flip = command_sign_fix(self._document, axes)
        if axes and flip.is_open(self._source.guesses) and (repair := self._verify((flip,))):
            return [repair]
        fixes = self._next_fixes(())
        evident = list(self._screen((), [fix for fix in fixes if fix.likelihood == EVIDENT]))
        if repairs := self._repairs(evident):
            return repairs
        for (fix,), _ in evident:
            if fix.setting == SERVO_GAINS and (partial := self._stopping_the_falls(fix)):
                # The model states these gains, so any other fix must improve on them.
                self.partial, self._trials = partial, partial.trials
                return self._with_a_second_fix(fix)
        others = list(self._screen((), fixes))
        return self._repairs(others) or self._pairs(evident + others)

    @property
    def is_limited(self) -> bool:
        """Whether some fixes are not tried, since the policy's files state those values."""
        fixes = [*joint_fixes(self._document, self._robot), *network_fixes(self._document)]
        return not all(fix.is_open(self._source.guesses) for fix in fixes)

    def run(self) -> list[Repair]:
        """Returns the repairs that were found, the best first."""
        best: dict[frozenset[str], Repair] = {}
        for repair in sorted(self._find(), key=lambda repair: _cost(repair.fixes, repair.error)):
            best.setdefault(frozenset(fix.change for fix in repair.fixes), repair)
        return list(best.values())
