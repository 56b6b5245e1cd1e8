"""Runs preflights in worker processes, and writes their folder and `report.html`."""

import os
import sys
from functools import partial
from typing import Any

from ...files.errors import system_errors_as_input


@system_errors_as_input()
def preflight(
    *policies: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, **options: Any
) -> dict[str, Any]:
    """Tries policies on an imperfect robot, as `surefoot preflight POLICY...` does.

    Returns what that command prints with `--json`. `out` is the folder for the report and the
    recordings, by default a new one under `runs/`. `options` are the command's flags, such as
    `robot="go2"` or `noise=1`. Raises `surefoot.sim.InputError` where the command would refuse.
    """
    # Imported here, because every worker process imports `bench`.
    from ...files.documents import validate
    from .request import PreflightOptions, PreflightRequest

    request = PreflightRequest.of(
        policies, out, validate(PreflightOptions, options), partial(print, file=sys.stderr)
    )
    return request.document(request.run())
