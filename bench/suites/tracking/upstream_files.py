"""The result files that upstream's evaluator writes, and scoring a folder that it wrote."""

import csv
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from ....files.atomic import atomic_file, write_json
from ....files.errors import InputError, Notify, error_context
from ....files.tables import grouped, spreadsheet_text
from .clips import MOTION_DECODE
from .metrics import METRICS, ROOT_CONVENTION, metrics_of
from .trajectories import read_trajectory

Row = dict[str, Any]

LEGACY_PANELS = {"lafan40", "phuma30", "root90"}
_RUN_HEADER = "policy policy_config motion_index motion_path seed trajectory_path"
_METRIC_HEADER = """path policy_config motion_path seed frames motion_start motion_end
motion_length termination_idx termination_motion_t termination_reason terminated progress
root_error_convention root_endpoint_scope root_endpoint_motion_t local_body_tracking_error
local_body_orientation_error wrist_tracking_error wrist_orientation_error mpjpe
normalized_tracking_return mean_tracking_reward return_terminated return_termination_reason
return_termination_motion_t root_final_error_z_abs root_final_error_norm root_final_error_xy_norm
policy motion_index trajectory_path"""
_RUN_COLUMNS, _METRIC_COLUMNS = _RUN_HEADER.split(), _METRIC_HEADER.split()
_AGGREGATION = (
    "Clips weigh the same within a split. The primary score is the mean of the locomotion and "
    "manipulation means; root error comes from locomotion alone; ground and dance stay apart."
)


def row_for(trajectory_path: str, scores: Mapping[str, Any], **facts: Any) -> Row:
    """Returns a row of `tracking_metrics.csv`. Its paths start at the result folder."""
    repeated = ("terminated", "termination_reason", "termination_motion_t")
    row = {
        "path": trajectory_path,
        "trajectory_path": trajectory_path,
        "root_endpoint_scope": "last_valid_same_time_frame",
        **{f"return_{column}": scores.get(column) for column in repeated},
        **scores,
        **facts,
    }
    return {column: row.get(column) for column in _METRIC_COLUMNS}


def _spread(rows: Sequence[Row], *, flat: bool = False) -> dict[str, Any]:
    summary: dict[str, Any] = {"count": len(rows), "root_error_convention": ROOT_CONVENTION}
    for metric in METRICS:
        values = [row[metric] for row in rows if row[metric] is not None]
        both = {f.__name__: float(f(values)) if values else None for f in (np.mean, np.std)}
        summary |= {f"{metric}_{name}": v for name, v in both.items()} if flat else {metric: both}
    return summary


def _write_split(folder: Path, rows: Sequence[Row]) -> dict[str, Any]:
    for name, columns in (("runs.csv", _RUN_COLUMNS), ("tracking_metrics.csv", _METRIC_COLUMNS)):
        with (
            atomic_file(folder / name) as path,
            path.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows([spreadsheet_text(row[c]) for c in columns] for row in rows)
    by_policy, by_config = (grouped(rows, itemgetter(key)) for key in ("policy", "policy_config"))
    per_policy = {name: _spread(some, flat=True) for name, some in by_policy.items()}
    per_config = {path: _spread(some) for path, some in by_config.items()}
    summary = {"global": _spread(rows), "per_policy": per_policy}
    write_json(folder / "summary.json", summary)
    write_json(
        folder / "tracking_metrics.json",
        {
            "summary": summary["global"],
            "per_policy_config": per_config,
            "rows": rows,
            "per_policy_summary": per_policy,
        },
        indent=None,  # Indenting takes several times the time and memory.
    )
    return summary


def write(out: Path, by_split: Mapping[str, Sequence[Row]], *, is_motion_decode: bool) -> None:
    """Writes upstream's tables and summaries. `by_split` is keyed by folder name."""
    splits = {split: _write_split(out / split, rows) for split, rows in by_split.items()}
    if splits and set(splits) <= LEGACY_PANELS:
        write_json(out / "canonical_summary.json", splits)
    elif is_motion_decode:
        pins = {split: pin for split, pin in MOTION_DECODE.items() if split in splits}
        document = {
            "datasets": {
                split: {"repo_id": pin.repo_id, "revision": pin.revision, "count": pin.clips}
                for split, pin in pins.items()
            },
            "splits": {split: splits[split] for split in pins},
            "aggregation": _AGGREGATION,
        }
        write_json(out / "motiondecode_summary.json", document)


def trajectories_in(folder: Path) -> list[Path]:
    """Lists the trajectories in a folder that upstream's evaluator wrote, or in one split."""
    pattern = "trajectories/*/seed_*/*.npz"
    return sorted([*folder.glob(pattern), *folder.glob(f"*/{pattern}")])


def rescore_foreign(folder: Path, out: Path, warn: Notify) -> dict[str, list[Row]]:
    """Scores the trajectories that upstream's evaluator wrote, and writes its files to `out`.

    Only the trajectories are read, so scores under an older root convention cannot get in.
    """
    by_split = defaultdict(list)
    for path in trajectories_in(folder):
        try:
            arrays = read_trajectory(path)
            with error_context(path):
                scores = metrics_of(arrays)
        except InputError as error:
            warn(f"left out: {error}")
            continue
        policy, split = path.parents[1].name, path.absolute().parents[3].name
        index, seed = (re.search(r"[0-9]+|$", name) for name in (path.name, path.parent.name))
        assert index and seed
        by_split[split].append(
            row_for(
                path.relative_to(folder).as_posix(),
                scores,
                policy=policy,
                policy_config=str(arrays.get("policy_config", policy)),
                motion_path=str(arrays.get("motion_path", "")),
                motion_index=int(index[0] or 0),
                seed=int(seed[0] or 0),
            )
        )
    if not by_split:
        raise InputError(f"no trajectory in {folder} can be scored")
    for rows in by_split.values():
        rows.sort(key=lambda row: (row["policy"], row["motion_index"], row["seed"]))
    write(out, by_split, is_motion_decode=(folder / "motiondecode_summary.json").is_file())
    return by_split
