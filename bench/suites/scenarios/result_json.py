"""Upstream's `result.json`, which its own tools can read."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from ....files.atomic import atomic_file
from ....files.tables import grouped
from ....policies.source import PolicySource
from ...campaign.campaign import Campaign
from ...campaign.runs import Case, Journal, Run, run_stem
from .definition import ScenarioTests
from .schema import PROTOCOL

FILE_NAME = "result.json"
HARNESS = "surefoot"
MAX_DIAGNOSED_RUNS = 6500
"""Their diagnostics come to 430 MB, and few tools can open a JSON file much larger."""


def _policy(key: str, source: PolicySource) -> dict[str, Any]:
    repo, _, commit = (source.hub or "").partition("@")
    downloaded = {
        name: sha for download in source.file.downloads for name, sha in download.files.items()
    }
    return {
        "key": key,
        "label": source.label,
        "source": "hub" if repo else "local" if source.user_files else "catalogue",
        "id": repo or None,
        "sha": commit or None,
        "files": source.user_files.hashes
        if source.user_files
        else {name: downloaded[name] for name in source.file.data_files},
    }


def cell_file(policy: str, case: Case) -> str:
    """Returns the name of the file that holds one run's diagnostics."""
    return f"diagnostics/{run_stem(policy, case)}.json"


def _cell(journal: Journal, key: str, run: Run, *, diagnosed: bool) -> bytes:
    """Its diagnostics are spliced in unparsed, which is most of the time for a large campaign."""
    head = {
        "policyKey": key,
        "cellId": run.case.short,
        "testId": run.case.test,
        "repeat": run.case.repeat,
        "seed": run.case.seed,
        "error": run.detail if run.broke else None,
    }
    file, rest = cell_file(run.policy, run.case), b'{"metrics":null}'
    if not run.broke:
        if not diagnosed:
            head["diagnostics"] = file
        elif (path := journal.file.parent / file).is_file():
            rest = path.read_bytes()
    return json.dumps(head, separators=(",", ":")).encode()[:-1] + b"," + rest[1:]


def _per_test(suite: ScenarioTests, runs: Sequence[Run]) -> list[dict[str, Any]]:
    tallies = {metric: suite.tallies(runs, metric) for metric in suite.metrics}
    return [
        {
            "testId": test,
            "config": suite.rows[test].config,
            "tags": suite.rows[test].tags,
            "repeats": len(repeats),
            "errors": sum(run.broke for run in repeats),
            "fellAt": [run.survival_s if run.outcome == "fell" else None for run in repeats],
            "missedGoal": [run.scores.get("miss_m") or None for run in repeats],
            "metrics": {metric: tallies[metric][test]._asdict() for metric in suite.metrics},
        }
        for test, repeats in grouped(runs, lambda run: run.case.test).items()
    ]


def write(suite: ScenarioTests, campaign: Campaign, journal: Journal) -> list[str]:
    """Writes `result.json` into the result folder, and returns warnings."""
    diagnosed = journal.count <= MAX_DIAGNOSED_RUNS
    keys = {label: f"m{i}" for i, label in enumerate(journal.labels)}
    per_test, tasks = {}, {}
    for label, key in keys.items():
        runs = journal.runs_of(label)
        per_test[key] = _per_test(suite, runs)
        tasks[key] = [suite.leaderboard(runs, task) for task in suite.benchmark.tasks]
    ran = list(dict.fromkeys(case.test for case in journal.cases))
    as_written = set(journal.cases) == set(suite.cases(ran))
    finished = datetime.fromtimestamp(journal.file.stat().st_mtime, UTC)
    document = {
        "schema": "hpv-benchmark-result/1",
        "generatedAt": finished.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "provenance": {
            "harness": {
                "name": HARNESS,
                "version": campaign.versions["surefoot"],
                "protocol": PROTOCOL,
            },
            "robot": {"name": campaign.robot.file.name, "digest": campaign.robot.digest},
            "conditions": campaign.conditions.model_dump(),
            "versions": campaign.versions,
        },
        "benchmark": {
            **suite.origin.model_dump(),
            "raw": suite.raw_benchmark,
            "problems": campaign.warnings,
        },
        "tests": [row for row in suite.raw_rows if row["id"] in ran],
        "policies": [_policy(key, campaign.policy(label)) for label, key in keys.items()],
        "overrides": {
            "tests": None if len(ran) == len(suite.settings) else ran,
            "repeats": None if as_written else 1 + max(case.repeat or 0 for case in journal.cases),
            "force": suite.forced,
        },
        "shard": None,
        "expectedCells": len(keys) * len(journal.cases),
        "perTest": per_test,
        "tasks": tasks,
    }
    # The cells come to 15 MB a policy, so they pass through one at a time.
    with atomic_file(journal.file.parent / FILE_NAME) as scratch, scratch.open("wb") as file:
        file.write(json.dumps(document).removesuffix("}").encode() + b', "cells": [')
        cells = (
            _cell(journal, key, run, diagnosed=diagnosed)
            for label, key in keys.items()
            for run in sorted(journal.runs_of(label), key=lambda run: run.case.short)
        )
        for i, cell in enumerate(cells):
            file.write(b",\n" + cell if i else cell)
        file.write(b"]}\n")
    left_out = (
        f"Above {MAX_DIAGNOSED_RUNS:,} runs, {FILE_NAME} names each run's file in diagnostics/ "
        "instead of holding it."
    )
    return [] if diagnosed else [left_out]
