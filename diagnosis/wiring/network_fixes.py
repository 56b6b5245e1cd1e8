"""Fixes for what goes into a policy's network and comes out: terms, history, scales and signs."""

import copy
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ..check_trials import AXES
from .fix import RARE, USUAL, VERY_RARE, Document, Fix

_USUAL_SCALES = {
    "base_ang_vel": (1.0, 0.5, 0.25, 0.2),
    "base_lin_vel": (1.0, 2.0),
    "joint_pos_rel": (1.0,),
    "joint_vel": (1.0, 0.1, 0.05),
    "gravity": (1.0,),
    "last_action": (1.0,),
}
_RARE_SCALES = (("base_ang_vel", 0.5), ("joint_vel", 0.1))
_USUAL_COMMAND_SCALES = ([1, 1, 1], [2, 2, 0.25])
_USUAL_ACTION_SCALES = (0.25, 0.5, 1.0)
_ALIKE_RATIO = 1.3
"""Scales closer than this cannot be told apart by walking."""
_OTHER_TERMS = {
    "base_ang_vel_world": ("base_ang_vel", USUAL),
    "base_lin_vel_world": ("base_lin_vel", USUAL),
    "joint_pos": ("joint_pos_rel", USUAL),
    "base_ang_vel": ("base_ang_vel_world", RARE),
    "base_lin_vel": ("base_lin_vel_world", RARE),
    "joint_pos_rel": ("joint_pos", RARE),
}
_SWAPPABLE_TERMS = (
    ("base_ang_vel", "gravity", "command"),
    ("base_lin_vel", "base_ang_vel"),
    ("joint_pos_rel", "joint_vel"),
    ("clock_sin", "clock_cos"),
)
_HISTORY_CHOICES = {"layout": ("by_term", "by_frame"), "order": ("oldest_first", "newest_first")}


def _terms(document: Document, name: str | None = None) -> list[Document]:
    terms = [term for group in document["observation"] for term in group.get("terms", [group])]
    return [term for term in terms if name in (None, term["term"])]


def _edited(document: Document, name: str, **values: Any) -> Document:
    changed = copy.deepcopy(document)
    for term in _terms(changed, name):
        term.update(values)
    return changed


def _history_fixes(document: Document) -> Iterator[Fix]:
    plain = copy.deepcopy(document)
    shared = [group.get("history") for group in plain["observation"]]
    if shared[0] and shared.count(shared[0]) == len(shared):
        # The same history on every term is one history over all of them.
        terms = [{k: v for k, v in term.items() if k != "history"} for term in _terms(plain)]
        layout = {"layout": "by_term"} if len(shared) > 1 else {}
        plain |= {"observation": terms, "history": shared[0] | layout}
    for keys in (["layout"], ["order"], ["layout", "order"]):
        changed, chosen = copy.deepcopy(plain), {}
        histories = [holder.get("history", {}) for holder in (changed, *changed["observation"])]
        for history, key in itertools.product(histories, keys):
            if history.get("length", 1) > 1:
                default, other = _HISTORY_CHOICES[key]
                is_default = history.get(key, default) == default
                history[key] = chosen[key] = other if is_default else default
        if chosen:
            change = " and ".join(f"{key} to {value}" for key, value in chosen.items())
            yield Fix("history", f"set the history's {change}", changed)


def _action_scale_fixes(document: Document) -> Iterator[Fix]:
    scale = document["action"]["scale"]
    values = list(scale.values()) if isinstance(scale, dict) else np.ravel(scale).tolist()
    options: dict[str, Any] = {f"set action.scale to {s}": s for s in _USUAL_ACTION_SCALES}
    for factor in (0.25, 0.5, 2, 4) if len(set(values)) > 1 else ():
        scaled = [factor * value for value in values]
        by_name = isinstance(scale, dict) and dict(zip(scale, scaled, strict=True))
        options[f"multiply action.scale by {factor}"] = by_name or scaled
    for change, option in options.items():
        is_number = isinstance(option, float)
        if not (is_number and set(values) == {option}):
            changed = document | {"action": document["action"] | {"scale": option}}
            likelihood = RARE if is_number and option != 0.25 else USUAL
            yield Fix("action.scale", change, changed, likelihood)


def _term_fixes(document: Document) -> Iterator[Fix]:
    for name, scales in _USUAL_SCALES.items():
        present = [np.mean(term.get("scale", 1)) for term in _terms(document, name)]
        for scale in scales if present else ():
            if not 1 / _ALIKE_RATIO < present[0] / scale < _ALIKE_RATIO:
                changed = _edited(document, name, scale=scale)
                likelihood = RARE if (name, scale) in _RARE_SCALES else USUAL
                yield Fix(f"{name}.scale", f"scale {name} by {scale}", changed, likelihood)
    for name, (other, likelihood) in _OTHER_TERMS.items():
        if _terms(document, name):
            setting = min(name, other, key=len)
            changed = _edited(document, name, term=other)
            yield Fix(setting, f"observe {other} instead of {name}", changed, likelihood)


def _term_order_fixes(document: Document) -> Iterator[Fix]:
    for names in _SWAPPABLE_TERMS:
        for order in list(itertools.permutations(names))[1:]:
            moved = {old: new for old, new in zip(names, order, strict=True) if old != new}
            changed = copy.deepcopy(document)
            places = {name: _terms(changed, name) for name in moved}
            if {len(terms) for terms in places.values()} != {1}:
                continue
            for name, (place,) in places.items():
                history = {key: place[key] for key in place if key == "history"}
                (term,) = _terms(document, moved[name])
                place.clear()
                place.update({k: v for k, v in term.items() if k != "history"} | history)
            listed = [term["term"] for term in _terms(changed) if term["term"] in moved]
            change = f"observe {listed[0]} before {', then '.join(listed[1:])}"
            yield Fix("observation order", change, changed, RARE)


def _with_command_scales(
    document: Document, scales: Sequence[float], *, multiply: bool
) -> Document:
    changed = copy.deepcopy(document)
    for term in _terms(changed, "command"):
        picked = np.take(scales, term.get("pick", range(3)))
        old = np.broadcast_to(term.get("scale", 1.0), picked.shape)
        term["scale"] = (picked * (old if multiply else np.sign(old))).tolist()
    return changed


def _command_scale_fixes(document: Document) -> Iterator[Fix]:
    unchanged = _with_command_scales(document, [1, 1, 1], multiply=True)
    for scales in _USUAL_COMMAND_SCALES:
        if (changed := _with_command_scales(document, scales, multiply=False)) != unchanged:
            yield Fix("command.scale", f"scale the command's vx, vy and wz by {scales}", changed)


def command_sign_fix(document: Document, axes: Collection[int]) -> Fix:
    """Returns the fix for a policy that goes the opposite way on these axes."""
    signs = [-1 if axis in axes else 1 for axis in range(3)]
    names = " and ".join(AXES[axis] for axis in sorted(axes))
    changed = _with_command_scales(document, signs, multiply=True)
    return Fix("command.sign", f"flip the sign of {names} in the command", changed)


def network_fixes(document: Document) -> Iterator[Fix]:
    """Yields the fixes of the observation, the action scale and the control period."""
    yield from _history_fixes(document)
    yield from _action_scale_fixes(document)
    yield from _term_fixes(document)
    yield from _command_scale_fixes(document)
    yield from _term_order_fixes(document)
    if "tracker" not in document:
        period_s = 0.01 if document.get("period_s", 0.02) == 0.02 else 0.02
        # A faster loop steadies many a miswired policy, so it is the last resort.
        likelihood = USUAL if period_s == 0.02 else VERY_RARE
        yield Fix(
            "period_s", f"set period_s to {period_s}", document | {"period_s": period_s}, likelihood
        )
