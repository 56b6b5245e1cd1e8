"""Observation groups: the order of the terms, and their modifiers, clips, delays and histories."""

from typing import Any

from ....files.errors import InputError
from ..configs import at, entries, entry
from .actions import Actions
from .patterns import as_list, comes_with_trainer, last_name
from .run import TrainingRun
from .terms import TermSource, term_for

_ASIMOV_GROUPS = (
    [0, 1, 6, 7, 12, 13, 14, 18, 19],
    [2, 3, 8, 9, 15, 16, 20, 21],
    [4, 5, 10, 11, 17, 22],
)


def read_observation(run: TrainingRun, actions: Actions) -> dict[str, Any]:
    """Returns the policy's `observation`, with the clock, commands or tracker that it needs."""
    groups = at(run.config, "observations", {})
    by_role = at(run.agent, "obs_groups", {})
    names = next(
        (by_role[role] for role in ("student", "actor", "policy") if by_role.get(role)), []
    )
    names = as_list(names) or [name for name in ("policy", "actor") if groups.get(name)][:1]
    if not names:
        return {"observation": _asimov_reference_layout(run, actions.driven)}
    document: dict[str, Any] = {"observation": []}
    for name in names:
        path = f"observations.{name}"
        document["observation"] += _group_entries(run, path, actions, document)
    return document


def _group_entries(
    run: TrainingRun, path: str, actions: Actions, document: dict[str, Any]
) -> list[Any]:
    group, export = at(run.config, path), run.export
    terms = {
        label: term
        for label, term in group.get("terms", group).items()
        if isinstance(term, dict) and "func" in term
    }
    export.check_keys("isaac_lab.group", group, path, also=terms)
    if (order := at(group, "history_order", "term")) not in ("term", "time"):
        export.refuse(f"{path}.history_order", f"it should be term or time, not {order!r}")
    shared_length = group.get("history_length")
    # Histories that are not flattened are joined frame by frame, too.
    by_frame = (shared_length or 0) > 1 and (
        order == "time" or not group.get("flatten_history_dim", True)
    )
    result = []
    for label, term in terms.items():
        length = at(term, "history_length", 0) if shared_length is None else shared_length
        if shared_length is None and length > 1 and not term.get("flatten_history_dim", True):
            export.refuse(
                f"{path}.{label}.flatten_history_dim",
                "false is supported only for a whole group; set the history on the group",
            )
        keys = _term_keys(run, f"{path}.{label}", term, actions, document)
        result += entries(keys.pop("term"), history=1 if by_frame else length, **keys)
    if by_frame:
        return [{"terms": result, "history": {"length": shared_length, "layout": "by_frame"}}]
    return result


def _term_keys(
    run: TrainingRun, path: str, term: dict[str, Any], actions: Actions, document: dict[str, Any]
) -> dict[str, Any]:
    run.export.check_keys("isaac_lab.term", term, path)
    function, params = last_name(term["func"]), dict(at(term, "params", {}))
    lags = at(term, "delay_min_lag", 0), at(term, "delay_max_lag", 0)
    if function == "delayed_obs" and "quantity" in params:  # Asimov's wrapper around a stock term.
        function = params.pop("quantity")
        lags = params.pop("min_lag", 0), params.pop("max_lag", 0)
    source = TermSource(run, path, function, params, actions.joints_by_term, document)
    keys = term_for(source, term["func"])
    if keys.get("joints") == actions.driven:
        del keys["joints"]
    modifiers = keys.get("modifiers", []) + [
        _modifier(run, f"{path}.modifiers.{place}", modifier)
        for place, modifier in enumerate(at(term, "modifiers", []))
    ]
    return keys | {
        "modifiers": modifiers or None,
        "clip": term.get("clip") or None,
        "scale": term.get("scale"),
        "delay": _delay(run, path, *lags) or None,
    }


def _delay(run: TrainingRun, path: str, low: int, high: int) -> int:
    """Returns the delay in ticks: the middle of the range that training drew from."""
    ticks = (low + high) // 2 if high else 0
    if low < high:
        label = path.rpartition(".")[2]
        run.export.assume(
            "observation.delay",
            f"{label} has a delay of {ticks} of the {low} to {high} ticks in training",
        )
    return ticks


def _modifier(run: TrainingRun, path: str, modifier: dict[str, Any]) -> dict[str, Any]:
    code_path = at(modifier, "func")
    match last_name(code_path) if comes_with_trainer(code_path) else None:
        case "scale":
            return {"scale": at(modifier, "params.multiplier")}
        case "bias":
            return {"bias": at(modifier, "params.value")}
        case "clip":
            low, high = at(modifier, "params.bounds")
            infinity = float("inf")
            return {"clip": [-infinity if low is None else low, infinity if high is None else high]}
        case "DigitalFilter":
            return {"filter": {"a": at(modifier, "A"), "b": at(modifier, "B")}}
        case "Integrator":  # The trapezoidal rule.
            return {"filter": {"a": [-1], "b": [at(modifier, "dt") / 2] * 2}}
    run.export.refuse(
        path,
        f"Surefoot does not know what {code_path} does; remove it, import the run, and give the "
        "term its modifiers in the policy.yaml",
    )
    return {}


def _asimov_reference_layout(run: TrainingRun, driven: list[str]) -> list[Any]:
    if not (run.is_asimov and len(driven) == sum(map(len, _ASIMOV_GROUPS))):
        raise InputError("observations.policy is missing")
    run.export.assume(
        "observation", "the layout of Asimov-1's reference policy, as the file gives none"
    )
    joints = [driven[slot] for group in _ASIMOV_GROUPS for slot in group]
    return [
        entry("base_ang_vel", scale=0.25),
        "gravity",
        "command",
        entry("joint_pos_rel", joints=joints),
        entry("joint_vel", joints=joints, scale=0.1),
        "last_action",
    ]
