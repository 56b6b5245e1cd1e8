"""A result folder as format 1 stored it, in today's form."""

from collections.abc import Mapping, Set
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...files.documents import read_json
from ...files.errors import InputError
from .setups import Data, policy_from_format_1, robot_and_physics_from_format_1, with_user_files

_MAX_SUMMARY_BYTES = 200_000_000
_QUICK_SUITES: Data = {
    "quick": {"calm_commands": 0},
    "quick_tracking": {"calm_s": 0, "force_factor": 1},
}


def campaign_from_format_1(stored: Data) -> Data:
    """Returns the content of `campaign.json`."""
    conditions = dict(stored["conditions"])
    conditions |= conditions.pop("imperfections", {})
    suite = dict(stored["suite"])
    if "clips" in suite:
        suite["clips"] = list(map(with_user_files, suite["clips"]))
    if suite["kind"] in _QUICK_SUITES:
        suite |= _QUICK_SUITES[suite["kind"]] | {"columns": ["following", "lasted"]}
    campaign = stored | {
        "format": 2,
        "suite": suite,
        **robot_and_physics_from_format_1(stored),
        "policies": list(map(policy_from_format_1, stored["policies"])),
        "conditions": conditions,
        "old_rule": _old_rule(stored, conditions),
    }
    return {key: campaign[key] for key in campaign.keys() - {"falls_as_a_humanoid", "own_friction"}}


def _old_rule(stored: Data, conditions: Data) -> str | None:
    """Says why the same settings give other runs today, if they may."""
    if stored["suite"]["kind"] in _QUICK_SUITES:
        return "the score had two parts"
    if conditions.get("motors") == "real":
        return "real motors lost their braking torque with speed"
    if conditions["friction"] and "own_friction" not in stored:
        return "--friction could raise the friction"
    if len(stored["robot"]["file"]["landmarks"]["feet"]) > 2:
        return "a quadruped could rest on its hips or its side and count as up"
    actions = [policy["file"].get("action") or {} for policy in stored["policies"]]
    alters_targets = stored["physics"]["target_filter"] < 1 or conditions.get("randomize")
    if alters_targets and any(action.get("relative") for action in actions):
        return "a relative target's torque was filtered and randomized as an angle is"
    return None


def plan_from_runs(folder: Path, cases_by_label: Mapping[str, Set[Any]]) -> Data:
    """Returns an entry of `planned.json` for policies that have none, from the cases that they ran.

    Each should meet what any other met. A summary was written after the last run, so it counts
    them all only if that was made.
    """
    end_is_known = False
    with suppress(InputError, KeyError, TypeError):
        summary = read_json(folder / "summary.json", _MAX_SUMMARY_BYTES)
        counts = {policy["policy"]: policy["runs"] for policy in summary["policies"]}
        counted = all(counts.get(label) == len(cases) for label, cases in cases_by_label.items())
        end_is_known = counted and not summary.get("progress", {}).get("end_unknown")
    cases = list(dict.fromkeys(case for cases in cases_by_label.values() for case in cases))
    return {"policies": list(cases_by_label), "cases": cases, "end_is_known": end_is_known}
