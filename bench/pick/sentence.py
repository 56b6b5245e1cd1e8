"""A race's answer in words: which checkpoint to take, why, and which others are as good."""

from collections.abc import Sequence

from ...files.phrases import listed
from .outcome import Entry
from .rounds import Ending

_NAMES_SHOWN = 5
_UNFINISHED = {
    "max_runs": "the race reached --max-runs; raise that to go on",
    "minutes": "the race reached --minutes; run it again to go on",
    "interrupted": "the race was interrupted; run it again to go on",
}


def _names(entries: Sequence[Entry]) -> str:
    labels = [entry.policy for entry in entries]
    if len(labels) > _NAMES_SHOWN + 1:
        labels[_NAMES_SHOWN:] = [f"{len(labels) - _NAMES_SHOWN} more"]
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


def _why(taken: Entry, leader: str, others: Sequence[Entry], cases: str) -> str:
    score = taken.score_text.partition(" ")[0]
    if not taken.tied_after:
        score += f" over {cases}"
    if taken.policy != leader:
        return f"it scores {score}, and {leader}, which leads, fails its preflight"
    if any(entry.status == "tie" for entry in others):
        return f"it leads with a score of {score}"
    if any(entry.status == "dropped" for entry in others):
        return f"it scores {score}, and every other that raced was shown to be worse"
    alone = " that passes `check`" if others else ""
    return f"it is the only checkpoint{alone}, and scores {score}"


def answer(
    entries: Sequence[Entry], leader: str, ending: Ending | None, cases: str, tolerance: float
) -> str:
    """Returns the answer. The first entry is the one to take, and `cases` is like "20 seeds"."""
    if ending is None:
        return _none_works(entries)
    taken = entries[0]
    copies = [entry for entry in entries if entry.same_as == taken.policy]
    others = [entry for entry in entries[1:] if entry not in copies]
    ties = [entry for entry in others if entry.status == "tie" and not entry.tied_after]
    close = [entry for entry in others if entry.status == "tie" and entry.tied_after]
    for_now = " for now" if ending in _UNFINISHED else ""
    sentences = [f"Take {taken.policy}{for_now}: {_why(taken, leader, others, cases)}."]
    if copies:
        sentences.append(f"{_are(copies)} identical to it.")
    if ties and ending in _UNFINISHED:
        sentences.append(f"{_are(ties)} not yet separated from it, as {_UNFINISHED[ending]}.")
    elif ties:
        sentences.append(f"{_names(ties)} cannot be told from it in {cases}.")
    if close:
        sentences.append(
            f"{_names(close)} cannot be told from it at a tolerance of {tolerance:g} in score; "
            "--tolerance 0 races them on."
        )
    if not taken.score:
        sentences.append("It scores nothing on this suite, so try an easier one.")
    if card := taken.preflight:
        level = {"pass": "passes", "warn": "warns", "fail": "FAILS"}[card.level]
        sentences.append(f"Its preflight {level}: {card.summary[0].lower()}{card.summary[1:]}")
    return " ".join(sentences)
