"""Finds the cause of a fall, by running its last seconds again without each suspect.

The suspects are the last push, all pushes, and each condition that differed from an ideal run:
delay, friction, terrain, payload and the robot's imperfections. Something is a cause if the robot
stays up without it. An ordinary fall after a push takes one short trial from a snapshot.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ..files.documents import Schema
from ..files.phrases import listed
from ..recordings.recorder import branch
from ..recordings.recording import Fall, Recording
from ..sim.conditions import IDEAL
from ..sim.episode import Episode, PolicyLoader
from ..sim.events import Event, ScalePush, SetConditions, SetFloor, StandUp, Swap
from ..sim.pushes import Push
from .trial import StopRule, run_trial

LEAD_S = 3.0
"""A condition is removed at least this long before the fall, while the robot can still recover."""
AFTERMATH_S = 5.0
"""Without a cause, the robot must stay up for this long after the time of its fall."""

_NAMES = {
    "push": "a push",
    "pushes": "several pushes",
    "delay": "the delay",
    "friction": "the floor's friction",
    "terrain": "the terrain",
    "payload": "the payload",
    "motors": "real motors",
    "noise": "sensor noise",
    "sensor_delay_ms": "the sensor delay",
    "randomize": "errors in the model",
    "motor_strength": "the motors' strength",
}
_FIELDS = {"delay": "delay_ms", "payload": "payload_kg"}
"""The fields of `Conditions`, where a suspect's key differs."""


class Cause(Schema):
    """What a fall depended on."""

    factors: list[str] = []
    """Keys of the suspects. If there is none, the robot falls without any of them."""
    words: str = ""
    """The same, with their sizes."""
    delay_ms: float = 0
    """The run's delay, with any that its scenario drew, whether it is a factor or not."""

    def describe(self) -> str:
        """Returns a phrase such as "20 ms of delay"."""
        return self.words or "the policy alone"


class _Reruns:
    """The end of a fallen run, with some of its suspects removed."""

    def __init__(
        self, recording: Recording, fall: Fall, load_policy: PolicyLoader, spare: Episode | None
    ) -> None:
        self._spare = spare
        self._recording, self._fall, self._load_policy = recording, fall, load_policy
        self.moment = recording.moment_at(fall.time_s)
        # What came before the robot was last stood up, or its policy swapped, cannot matter.
        resets = [step for step, event in recording.events if isinstance(event, StandUp | Swap)]
        times_s = [step * recording.step_s for step in resets]
        self._first_s = max([recording.start_s, *(t for t in times_s if t < fall.time_s)])
        self.landed = [p for p in recording.pushes if self._first_s <= p.start_s <= fall.time_s]

    def suspects(self) -> dict[str, str]:
        """Returns the words for each condition that was not ideal, by its key."""
        floor, conditions = self.moment.floor, self.moment.conditions
        found = {
            "terrain": floor.course and f"the terrain ({floor.course.type})",
            "friction": floor.friction and f"a friction of {floor.friction:g}",
            "delay": conditions.delay_ms and f"{conditions.delay_ms:.3g} ms of delay",
            "payload": conditions.payload_kg and f"a payload of {conditions.payload_kg:g} kg",
        }
        others = {key: text for key, text in conditions.phrases().items() if key in _NAMES}
        return {key: text for key, text in found.items() if text} | others

    def _removals(self, keys: Collection[str], start_s: float) -> list[Event]:
        """The events that give the floor and conditions of the fall, without some suspects."""
        floor_fields = {"friction": "friction", "terrain": "course"}
        events: list[Event] = []
        if plain := {field: None for key, field in floor_fields.items() if key in keys}:
            events.append(SetFloor(floor=self.moment.floor.model_copy(update=plain)))
        if removed := [_FIELDS.get(key, key) for key in keys if key not in floor_fields]:
            at_start = self._recording.moment_at(start_s).conditions
            changed = {
                f: value for f, value in self.moment.conditions if value != getattr(at_start, f)
            }
            events.append(SetConditions(changes=changed | IDEAL.model_dump(include=set(removed))))
        return events

    def _start_s(self, keys: Collection[str], pushes: Sequence[Push]) -> float:
        if "terrain" in keys:  # It cannot be taken from under a robot that stands on it.
            return self._first_s
        recording = self._recording
        times_s = [push.start_s for push in pushes]
        if keys:
            times_s.append(self._fall.time_s - LEAD_S)
        step = recording.snapshot_step_before(recording.step_at(min(times_s)))
        return max(step * recording.step_s, self._first_s)

    def stays_up_without(self, keys: Collection[str], pushes: Sequence[Push] = ()) -> bool:
        """Whether the robot stays up without these conditions and these pushes."""
        fall_s, start_s = self._fall.time_s, self._start_s(keys, pushes)
        changes = self._removals(keys, start_s)
        dropped = tuple(map(type, changes))
        recorder = branch(
            self._recording,
            start_s,
            self._load_policy,
            changes,
            dropping=dropped,
            spare=self._spare,
        )
        removed_s = {push.start_s for push in pushes}
        for push in recorder.pending_pushes:
            if push.start_s > fall_s or push.start_s in removed_s:
                recorder.send(ScalePush(key=push.id, factor=0))
        until_s = fall_s + AFTERMATH_S
        # Under any condition that remains, a shaking can build up slowly from steady walking.
        is_ideal = set(keys) >= set(self.suspects())
        stop = StopRule(until_s, steady_after_s=fall_s + 1 if is_ideal else until_s)
        return run_trial(recorder, stop).outcome in ("complete", "failed")


def _needed_conditions(reruns: _Reruns, pushes: Sequence[Push]) -> list[str]:
    """The conditions of which each one's removal saves the robot."""
    return [key for key in reruns.suspects() if reruns.stays_up_without([key], pushes)]


def _sufficient_conditions(reruns: _Reruns, pushes: Sequence[Push]) -> list[str]:
    """The fewest conditions that must all be removed to save the robot."""
    keys = list(reruns.suspects())
    if len(keys) < 2 or not reruns.stays_up_without(keys, pushes):
        return []
    for key in list(keys):
        rest = [other for other in keys if other != key]
        if len(rest) > 1 and reruns.stays_up_without(rest, pushes):
            keys = rest
    return keys


def find_cause(
    recording: Recording, load_policy: PolicyLoader, spare: Episode | None = None
) -> Cause | None:
    """Finds what the last fall of a recording depended on. Returns None if it has no fall.

    The trials run in `spare`, if the episode that made the recording is no longer needed.
    """
    if not (falls := recording.falls()):
        return None
    reruns = _Reruns(recording, falls[-1], load_policy, spare)
    landed, words = reruns.landed, reruns.suspects()
    last, joiner = landed[-1:], " with "
    if last and reruns.stays_up_without([], last):
        words["push"] = f"a {last[0].describe()}"
        factors = ["push", *_needed_conditions(reruns, [])]
    elif not (factors := _needed_conditions(reruns, last)):
        factors, joiner = _sufficient_conditions(reruns, last), " or "
        if not factors and landed[:-1] and reruns.stays_up_without([], landed):
            factors, words["pushes"] = ["pushes"], "the pushes before the last"
    return Cause(
        factors=factors,
        words=joiner.join(words[key] for key in factors),
        delay_ms=round(reruns.moment.conditions.delay_ms, 1),
    )


def _delay_sentence(runs: Sequence[tuple[Cause | None, float]]) -> str:
    """Says from which delay on the policy falls, judged by the falls that needed no push."""
    by_delay = [cause for cause, _ in runs if cause and cause.factors == ["delay"]]
    survived_ms = [delay_ms for cause, delay_ms in runs if cause is None]
    least_ms = min(cause.delay_ms for cause in by_delay)
    beyond = [cause for cause in by_delay if cause.delay_ms > max(survived_ms, default=0)]
    # A rule is only claimed if it accounts for most of these falls.
    is_rule = len(beyond) > max(1, len(by_delay) / 2)
    from_ms = min(cause.delay_ms for cause in beyond) if is_rule else least_ms
    outcomes = [cause is not None for cause, delay_ms in runs if delay_ms >= from_ms]
    counts = f"({sum(outcomes)} of {len(outcomes)} runs)"
    if is_rule:
        return f"falls whenever the delay is {from_ms:g} ms or more {counts}"
    return f"can fall when the delay is {from_ms:g} ms or more {counts}"


def summarise(runs: Iterable[tuple[Cause | None, float]]) -> list[str]:
    """Sums up one policy's falls, as phrases that follow its name, the commonest cause first.

    Each run is given as the cause of its fall, or None if it stayed up, and its delay in ms.
    """
    runs = list(runs)
    counts = Counter(tuple(cause.factors) for cause, _ in runs if cause)
    phrases = []
    for factors, count in counts.most_common():
        share = f"({count} of {counts.total()} falls)"
        if factors == ("delay",):
            phrases.append(_delay_sentence(runs))
        elif factors:
            phrases.append(f"falls from {listed([_NAMES.get(f, f) for f in factors])} {share}")
        else:
            phrases.append(f"falls even with no push and in ideal conditions {share}")
    return phrases
