"""The tables of a summary and of a comparison, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...files.phrases import some_of
from ...files.tables import Table
from ...recordings.measures import MEASURES
from ..campaign.scoring import Scoring

MAIN_MEASURES = (
    "peak_torque_nm",
    "at_limit_share",
    "peak_joint_speed_rad_s",
    "power_w",
    "vibration_rad_s",
    "speed_error_m_s",
)
"""Those that fit a terminal."""
_CASES_SHOWN, _PAIRS_WITH_CASES = 8, 10
_VERDICT_NOTE = (
    "The verdict tests each policy against the best, case by case, at 5%. "
    "A tie means that these runs show no difference."
)
_RACE_NOTE = "The verdict is that of the race. A policy that was dropped met fewer cases."
_MEASURES_NOTE = (
    "Means over runs, each measured while the robot was up, pushes included. Torques, speeds and "
    "vibration are those of the worst joint. Less is gentler."
)


def _measure_text(key: str, value: float | None) -> str:
    if value is None:
        return "-"
    if key.endswith("_share"):
        return f"{value:.1%}" if key == "at_limit_share" else f"{value:.0%}"
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def measures_table(summary: Mapping[str, Any], keys: Sequence[str]) -> list[Table]:
    """Returns a table of each policy's mean measures, or no table if no run has any."""
    policies = [policy for policy in summary["policies"] if policy["measures"]]
    keys = [key for key in keys if any(key in policy["measures"] for policy in policies)]
    rows = [
        [p["policy"], *(_measure_text(k, p["measures"].get(k)) for k in keys)] for p in policies
    ]
    notes = [_MEASURES_NOTE] + [
        f"{p['policy']} has measures for {p['measured_runs']} of its {p['runs']} runs."
        for p in summary["policies"]
        if 2 * p["measured_runs"] < p["runs"]
    ]
    columns = ["policy", *(MEASURES[key] for key in keys)]
    return [Table("Load on the robot", columns, rows, notes)] if keys else []


def causes_table(summary: Mapping[str, Any]) -> list[Table]:
    """Returns a table of each policy's two commonest causes of falls, or none if none fell."""
    rows = [
        ["" if i else policy["policy"], phrase]
        for policy in summary["policies"]
        for i, phrase in enumerate(policy["causes"][:2])
    ]
    return [Table("Why they fell", ["policy", "main causes"], rows)] if rows else []


def score_tables(scoring: Scoring, summary: dict[str, Any]) -> list[Table]:
    """Returns the suite's own tables, with each policy's paired verdict in the first."""
    tables = scoring.tables(summary)
    first, verdicts = tables[0], [policy["verdict"] for policy in summary["policies"]]
    if any(verdicts):
        at = -1 if first.columns[-1] == "licence" else len(first.columns)
        for row, cell in zip([first.columns, *first.rows], ["verdict", *verdicts], strict=True):
            row.insert(at, cell or "-")
        first.notes.append(_RACE_NOTE if summary["is_race"] else _VERDICT_NOTE)
    return tables


def _digits(comparison: Mapping[str, Any]) -> int:
    return 1 if comparison["merit"].endswith(" s") else 3


def _ranking_table(comparison: Mapping[str, Any], scoring: Scoring) -> Table:
    places, place = {}, 1
    for tie in comparison["ties"]:
        places |= dict.fromkeys(tie, f"{place}=" if len(tie) > 1 else str(place))
        place += len(tie)
    rows = [
        [
            row["policy"],
            places[row["policy"]],
            scoring.score_text(row),
            str(row["cases"]),
            f"{row['merit_mean']:.{_digits(comparison)}f}",
        ]
        for row in comparison["ranking"]
    ]
    notes = [
        "= marks a tie: the first of that group is not shown to be better than the others.",
        *(f"{name} shares no case with another." for name in comparison["unranked"]),
    ]
    columns = ["policy", "place", scoring.score_heading, "cases", f"mean {comparison['merit']}"]
    return Table(comparison["title"], columns, rows, notes)


def _verdict(pair: Mapping[str, Any]) -> str:
    if pair["better"]:
        return f"{pair['better']} is better"
    needed = pair["cases_to_settle"]
    return f"tie; about {needed} cases would settle it" if needed else "tie"


def _cases_that_differ(pair: Mapping[str, Any]) -> list[str]:
    notes = []
    for side, other in (("first", "second"), ("second", "first")):
        if cases := pair[f"only_{side}"]:
            named = some_of(cases, _CASES_SHOWN)
            notes.append(f"{pair[side]} completes and {pair[other]} does not: {named}")
    return notes


def pairs_table(comparison: Mapping[str, Any], pairs: Sequence[Mapping[str, Any]]) -> Table:
    """Returns the table of the paired tests of some of a comparison's pairs."""
    rows, digits = [], _digits(comparison)
    for pair in pairs:
        low, high = pair["merit_gap_ci95"]
        interval = f" ({low:+.{digits}f} to {high:+.{digits}f})" if low < high else ""
        rows.append(
            [
                f"{pair['first']} : {pair['second']}",
                str(pair["cases"]),
                f"{len(pair['only_first'])} : {len(pair['only_second'])}",
                f"{pair['completion_p_holm']:.3f}",
                f"{pair['merit_gap']:+.{digits}f}{interval}",
                f"{pair['merit_p_holm']:.3f}",
                _verdict(pair),
            ]
        )
    gap = f"gap in {comparison['merit']} (95%)"
    note = (
        "An exact test on completions and a paired bootstrap on the gap. Every p is corrected for "
        "the number of pairs."
    )
    columns = ["pair", "cases", "completed alone", "p", gap, "p", "verdict"]
    return Table("Case by case", columns, rows, [note])


def _paired_measures_table(pairs: Sequence[Mapping[str, Any]]) -> list[Table]:
    """One pair shows every measure, and several show the main ones."""
    pairs = [pair for pair in pairs if pair["measures"]]
    note = f"{_MEASURES_NOTE} Only the cases in which both have a measure count."

    def texts(pair: Mapping[str, Any], key: str) -> list[str]:
        return [_measure_text(key, value) for value in pair["measures"].get(key, (None, None))]

    if len(pairs) == 1:
        columns = ["measure", pairs[0]["first"], pairs[0]["second"]]
        rows = [[MEASURES[key], *texts(pairs[0], key)] for key in pairs[0]["measures"]]
    else:
        columns = ["pair", *(MEASURES[key] for key in MAIN_MEASURES)]
        rows = [
            [f"{p['first']} : {p['second']}", *(" : ".join(texts(p, k)) for k in MAIN_MEASURES)]
            for p in pairs
        ]
    return [Table("Load on the robot", columns, rows, [note])] if pairs else []


def comparison_tables(comparison: Mapping[str, Any], scoring: Scoring) -> list[Table]:
    """Returns what `surefoot compare` prints."""
    tables, pairs = [], comparison["pairs"]
    if "ranking" in comparison:
        tables.append(_ranking_table(comparison, scoring))
        if len(pairs) > _PAIRS_WITH_CASES:
            pairs = [pair for pair in pairs if pair["first"] == pairs[0]["first"]]
    tested = pairs_table(comparison, pairs)
    if len(pairs) <= _PAIRS_WITH_CASES:
        tested.notes[:0] = [note for pair in pairs for note in _cases_that_differ(pair)]
    tested.notes += [f"{name} has no new partner." for name in comparison.get("only_in_old", [])]
    return [*tables, tested, *_paired_measures_table(pairs)]
