"""From the source of each input to the terms and histories of an `observation`."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..importers.configs import without_repeats
from .lines import tidy
from .matching import CONSTANT, EITHER_FILL, NO_CLIP, Source
from .signals import PER_JOINT

Sources = Sequence[Source | None]


class Vocabulary(NamedTuple):
    """What a policy file calls things, once its joints and pose are settled."""

    joint_names: list[str]
    listed: list[int]
    default_pose: np.ndarray | None
    """None if angles are observed as they are."""
    sizes: Mapping[str, int]
    """How many values each term has."""


class _History(NamedTuple):
    width: int
    length: int
    newest_first: bool
    fill: str
    skip: int
    frame: list[Source | None]
    """The newest, with what is left of each lag."""


def _what(source: Source | None) -> object:
    """All of a source but its age."""
    return source and (source.quantity, source.place, source.line[:2], source.memory)


def _history_of(frames: list[Sources], *, newest_first: bool) -> _History | None:
    frames = frames if newest_first else frames[::-1]
    fills, lags, frame = set(EITHER_FILL), [], []
    for column in zip(*frames, strict=True):
        known = {s.lag - age for age, s in enumerate(column) if s and s.lag is not None}
        if len(known) > 1 or min(known, default=0) < 0:
            return None
        for age, source in enumerate(column):
            if source and source.lag is None and source.line.scale and age:
                fills.discard("zeros")
            elif source and source.fills:
                fills &= source.fills
        lags.append(min(known, default=None))
        clips = np.array([source.clip if source else NO_CLIP for source in column])
        frame.append(column[0] and replace(column[0], clip=(clips[:, 0].max(), clips[:, 1].min())))
    if not fills or (skip := min((lag for lag in lags if lag is not None), default=None)) is None:
        return None
    fill = min(fills)
    frame = [
        source and replace(source, lag=0 if lag is None else lag - skip, fills=frozenset({fill}))
        for source, lag in zip(frame, lags, strict=True)
    ]
    return _History(len(frame), len(frames), newest_first, fill, skip, frame)


def _longest_history(sources: Sources, keys: list[object], start: int) -> _History | None:
    """The history that covers the most inputs from `start` on."""
    best, rest = None, len(sources) - start
    for width in range(1, rest // 2 + 1):
        if keys[start + width] != keys[start]:
            continue
        first, length = keys[start : start + width], 1
        while keys[start + length * width : start + (length + 1) * width] == first:
            length += 1
        while length > 1 and not (best and best.width * best.length >= width * length):
            frames = [sources[start + width * k : start + width * (k + 1)] for k in range(length)]
            for newest_first in (False, True):
                best = _history_of(frames, newest_first=newest_first) or best
            length -= 1
    return best


def with_zeroed_joints(sources: Sources, listed: list[int]) -> list[Source | None]:
    """Takes zeros among a row of joints, where a joint is due, for that joint. Wheels read so."""
    result = list(sources)
    for column, source in enumerate(sources):
        if not (source and source.quantity.term in PER_JOINT and source.place in listed):
            continue
        start = column - listed.index(source.place)
        row = result[max(start, 0) : start + len(listed)]
        if start < 0 or len(row) < len(listed) or not any(map(_is_zero, row)):
            continue
        if all(
            _is_zero(one) or (one and (one.quantity, one.place) == (source.quantity, joint))
            for one, joint in zip(row, listed, strict=True)
        ):
            for at, (one, joint) in enumerate(zip(row, listed, strict=True), start):
                if _is_zero(one):
                    result[at] = replace(
                        source, place=joint, line=source.line._replace(scale=0, bias=0)
                    )
    return result


def _is_zero(source: Source | None) -> bool:
    return bool(source and source.quantity == CONSTANT and not source.line.scale)


def _settings(source: Source, words: Vocabulary) -> dict[str, Any]:
    """The keys of a term that all of its values must share."""
    (term, age_s, body), (scale, bias, error) = source.quantity, source.line
    settings: dict[str, Any] = {"term": term, "body": body, "age_s": age_s}
    if source.quantity == CONSTANT:
        return settings | {"lag": source.lag}
    pose_rad = 0.0
    if term == "joint_pos" and words.default_pose is not None:
        settings["term"], pose_rad = "joint_pos_rel", words.default_pose[source.place]
    settings["delay" if source.fills == {"first"} else "lag"] = source.lag
    if not scale:
        return settings
    modifiers = []
    if memory := source.memory:
        modifiers.append({"filter": {"a": [-memory], "b": [tidy(1 - memory)]}})
    if offset := tidy(bias / scale + pose_rad, error / abs(scale) + 1e-6):
        modifiers.append({"bias": offset})
    if source.clip != NO_CLIP:
        settings["clip"] = sorted(
            tidy(bound / scale) if np.isfinite(bound) else bound / scale for bound in source.clip
        )
    return settings | {"modifiers": modifiers}


def _term(run: list[Source], words: Vocabulary) -> dict[str, Any]:
    settings = _settings(next((one for one in run if one.line.scale), run[0]), words)
    entry = {key: value for key, value in settings.items() if value}
    scales, places = [source.line.scale for source in run], [source.place for source in run]
    if run[0].quantity == CONSTANT:
        return entry | {"value": scales}
    if run[0].quantity.term in PER_JOINT:
        if places != words.listed:
            entry["joints"] = [words.joint_names[place] for place in places]
        if zeroed := [words.joint_names[one.place] for one in run if not one.line.scale]:
            entry["zero"], scales = zeroed, [scale or max(scales, key=abs) for scale in scales]
    elif places != list(range(words.sizes[entry["term"]])):
        entry["pick"] = places
    return entry | ({} if set(scales) == {1} else {"scale": without_repeats(scales)})


def _terms(sources: Sources, words: Vocabulary) -> list[dict[str, Any]]:
    """Joins neighbours into terms."""
    terms: list[dict[str, Any]] = []
    for is_known, group in itertools.groupby(sources, bool):
        if not is_known:
            terms.append({"term": "unexplained", "params": {"size": len(list(group))}})
            continue
        for row in _split(filter(None, group), _goes_on):
            pose, places = words.default_pose, [source.place for source in row]
            is_whole = row[0].quantity.term == "joint_pos" and not any(s.line.bias for s in row)
            own = words
            if is_whole and pose is not None and pose[places].any():
                own = words._replace(default_pose=None)
            terms += [_term(run, own) for run in _split(row, partial(_is_alike, own))]
    return terms


def _split(
    sources: Iterable[Source], continues: Callable[[list[Source], Source], bool]
) -> list[list[Source]]:
    runs: list[list[Source]] = []
    for source in sources:
        if runs and continues(runs[-1], source):
            runs[-1].append(source)
        else:
            runs.append([source])
    return runs


def _goes_on(row: list[Source], source: Source) -> bool:
    """Whether a source is a further value of the same quantity."""
    is_new = source.quantity == CONSTANT or source.place not in [one.place for one in row]
    return source.quantity == row[0].quantity and is_new


def _is_alike(words: Vocabulary, run: list[Source], source: Source) -> bool:
    other = next((one for one in run if one.line.scale), run[0])
    if source.quantity == CONSTANT:
        return (other.lag or 0) == (source.lag or 0)
    is_zeroed = not (source.line.scale and other.line.scale)
    return is_zeroed or _settings(source, words) == _settings(other, words)


def observation_of(sources: Sources, words: Vocabulary) -> list[dict[str, Any]]:
    """Returns terms and groups that give these inputs."""
    entries: list[dict[str, Any]] = []
    loose: list[Source | None] = []
    keys, start = list(map(_what, sources)), 0
    while start < len(sources):
        if not (found := _longest_history(sources, keys, start)):
            loose.append(sources[start])
            start += 1
            continue
        entries, loose = entries + _terms(loose, words), []
        terms = _terms(found.frame, words)
        history = {"length": found.length, "fill": found.fill, "skip": found.skip}
        history["order"] = "newest_first" if found.newest_first else "oldest_first"
        if len(terms) == 1:
            entries.append(terms[0] | {"history": history})
        else:
            entries.append({"terms": terms, "history": history | {"layout": "by_frame"}})
        start += found.width * found.length
    return entries + _terms(loose, words)


def with_one_history(entries: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns `observation`, and `history` too if one covers it all."""
    history = entries[0].get("history")
    if len(entries) == 1 and "terms" in entries[0]:
        return {"observation": entries[0]["terms"], "history": history}
    if history and all(entry.get("history") == history and "term" in entry for entry in entries):
        terms = [{key: entry[key] for key in entry if key != "history"} for entry in entries]
        return {"observation": terms, "history": history}
    return {"observation": entries}
