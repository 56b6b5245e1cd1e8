"""Picks the best of many checkpoints: it checks them, races them and preflights the finalists."""

import sys
from contextlib import nullcontext
from functools import partial
from typing import Any

from ...files.errors import system_errors_as_input
from ...files.names import Argument


@system_errors_as_input()
def pick(
    *policies: Argument, suite: Argument | None = None, out: Argument | None = None, **options: Any
) -> dict[str, Any]:
    """Races checkpoints against each other, as `surefoot pick POLICY...` does.

    Returns what that command prints with `--json`. Its `best` lists the one to take, and then those
    that cannot be told from it. `out` is the result folder, by default one under `runs/`. `options`
    are the command's flags, such as `max_runs=500` or `noise=1`. Raises `surefoot.sim.InputError`
    where the command would refuse.
    """
    # Imported here, because every worker process imports `bench`.
    from .request import PickRequest
    from .running import run_pick

    notify = partial(print, file=sys.stderr)
    request = PickRequest.of(policies, suite, out, options, notify)
    outcome = run_pick(request, notify, bar=lambda _: nullcontext(lambda share: None))
    return outcome.as_data(request.folder)
