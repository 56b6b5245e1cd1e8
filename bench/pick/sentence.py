"""A race's answer in words: which checkpoint to take, why, and which others are as good."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...files.phrases import listed
from .elimination import SHORT_LIST
from .gaps import Reason
from .outcome import FINALISTS, Entry, Outcome
from .rounds import Ending

_UNFINISHED = {
    "max_runs": "the race reached --max-runs; raise that to go on",
    "minutes": "the race reached --minutes; run it again to go on",
    "interrupted": "the race was interrupted; run it again to go on",
}
_TIE_BREAKS = {"gentler": "the gentlest", "later": "as gentle as any, and later"}


class Choice(NamedTuple):
    """How a race came to its answer."""

    leader: str
    """The finalist with the highest score."""
    first: str
    """The one to take if preflights did not count."""
    reason: Reason
    """Why that one comes first."""
    ending: Ending
    cases: str
    """Such as "20 seeds"."""


def _names(entries: Sequence[Entry]) -> str:
    labels, shown = [entry.policy for entry in entries], SHORT_LIST - 1
    if len(labels) > shown:
        labels[shown:] = [f"{len(labels) - shown} more"]
    return listed(labels)


def _are(entries: Sequence[Entry]) -> str:
    return f"{_names(entries)} {'is' if len(entries) == 1 else 'are'}"


def _none_works(entries: Sequence[Entry]) -> str:
    if not (failed := [entry for entry in entries if entry.status == "failed_check"]):
        return (
            f"Take none: no checkpoint could be run ({entries[-1].policy}: {entries[-1].problem})."
        )
    return (
        f"Take none: no checkpoint passes `check`. Run `surefoot policies check` on the file of "
        f"{failed[-1].policy} to see whether its wiring, the model or the policy is at fault."
    )


def _failure(entry: Entry) -> str:
    failures = entry.preflight.failures if entry.preflight else []
    return f"fails its preflight ({'; '.join(failures)})" if failures else "fails its preflight"


def _none_is_ready(finalists: Sequence[Entry]) -> str:
    tried, why = sum(entry.fails_preflight for entry in finalists), _failure(finalists[0])
    if len(finalists) == 1:
        return f"None is ready: the only finalist, {finalists[0].policy}, {why}."
    if tried == len(finalists):
        return f"None is ready: all {tried} finalists fail. {finalists[0].policy} {why}."
    return (
        f"None is ready so far: {tried} of the {len(finalists)} finalists were tried and failed, "
        f"and --preflights {len(finalists)} tries the rest. {finalists[0].policy} {why}."
    )


def _why(taken: Entry, others: Sequence[Entry], choice: Choice) -> str:
    score = f"{taken.score_text.partition(' ')[0]} over {choice.cases}"
    statuses = {entry.status for entry in others}
    if taken.policy != choice.first:
        first = next(entry for entry in others if entry.policy == choice.first)
        return f"it scores {score}. {choice.first} would come first, but {_failure(first)}"
    if tie_break := _TIE_BREAKS.get(choice.reason):
        return f"it scores {score}. Of those that truly tie for the lead, it is {tie_break}"
    if taken.policy != choice.leader:
        return f"it scores {score}, which truly ties for the lead"
    if statuses & {"tie", "set_aside"}:
        return f"it leads with a score of {score}"
    if statuses & {"behind", "dropped"}:
        return f"it scores {score}, and every other that raced was shown to be worse"
    alone = " that passes `check`" if others else ""
    return f"it is the only checkpoint{alone}, and scores {score}"


def _remarks(taken: Entry, ties: Sequence[Entry], choice: Choice) -> Iterator[str]:
    if ties and choice.ending in _UNFINISHED:
        yield f"{_are(ties)} not yet separated from it, as {_UNFINISHED[choice.ending]}."
    elif ties:
        yield f"{_names(ties)} cannot be told from it in {choice.cases}."
    if not taken.score:
        yield "It scores nothing on this suite, so try an easier one."
    if (card := taken.preflight) and card.level != "fail":
        level = {"pass": "passes", "warn": "warns"}[card.level]
        summary = card.summary[0].lower() + card.summary[1:]
        yield f"The preflight of {taken.policy} {level}: {summary}"
    if (weights := taken.weights) and weights.has_changed:
        yield (
            f"{weights.path} has changed or gone since it was raced; the weights that were raced "
            f"(sha256 {weights.sha256[:12]}) are {weights.copy_path} in the result folder."
        )


def answer(entries: Sequence[Entry], choice: Choice | None) -> str:
    """Returns the answer. The first entry is the one to take."""
    if choice is None:
        return _none_works(entries)
    taken = entries[0]
    copies = [entry for entry in entries if entry.same_as == taken.policy]
    others = [entry for entry in entries[1:] if not entry.same_as]
    for_now, why = " for now" if choice.ending in _UNFINISHED else "", _why(taken, others, choice)
    if taken.fails_preflight:
        finalists = [taken, *(entry for entry in others if entry.status in FINALISTS)]
        sentences = [_none_is_ready(finalists), f"It is still the best{for_now}: {why}."]
    else:
        sentences = [f"Take {taken.policy}{for_now}: {why}."]
    if copies:
        sentences.append(f"{_are(copies)} identical to it.")
    ties = [entry for entry in others if entry.status == "tie" and entry.policy != choice.first]
    return " ".join([*sentences, *_remarks(taken, ties, choice)])


def declines(outcome: Outcome) -> list[str]:
    """Returns a sentence for each run whose reward keeps rising while its score falls."""
    by_label, sentences = {entry.policy: entry for entry in outcome.checkpoints}, []
    for curve in outcome.curves:
        if curve.declines:
            peak, last = (by_label[label] for label in curve.declines)
            before, after = (curve.reward_at(entry.step or 0) for entry in (peak, last))
            fate = "the last checkpoint fails `check`" if last.problem else "the score falls"
            sentences.append(
                f"In {curve.run}, the training reward keeps rising after step {peak.step:,}, from "
                f"{before:.3g} to {after:.3g} at step {last.step:,}, while {fate}. The reward may "
                "leave out something that matters, or the policy may be fitting its simulator."
            )
    return sentences
