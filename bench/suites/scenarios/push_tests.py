"""The two tests at each push location, whose forces lie on either side of its F50."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

TEST_SHARES = (0.7, 1.15)


def location_of(row: Mapping[str, Any]) -> str | None:
    """Returns a push test's id without its force, or None for any other test.

    A push test has one push, and is in a category whose name starts with `push`.
    """
    if row["config"].startswith("push") and len(row["events"]) == 1:
        return re.sub(r"_[0-9]+n$", "", row["id"])
    return None


def calibrated_rows(
    rows: Sequence[dict[str, Any]], f50_n: Mapping[str, float]
) -> list[dict[str, Any]]:
    """Returns the rows, with the tests of each location replaced by its two calibrated ones."""
    result: dict[str, dict[str, Any]] = {}
    for row in rows:
        if (location := location_of(row) or "") not in f50_n:
            result[row["id"]] = row
            continue
        for share in TEST_SHARES:
            force_n = max(5, 5 * round(share * f50_n[location] / 5))
            name = f"{location.partition('/')[2].replace('_', ' ').capitalize()}, {force_n} N"
            test = {
                "id": f"{location}_{force_n}n",
                "name": name,
                "events": [row["events"][0] | {"force": force_n}],
            }
            result.setdefault(test["id"], row | test)
    return list(result.values())
