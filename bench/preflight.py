"""`preflight`, for Python programs."""

import os
import sys
from functools import partial
from typing import Any

from ..files.errors import InputError, system_errors_as_input
from ..files.names import as_argument


@system_errors_as_input()
def preflight(
    *policies: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, **options: Any
) -> dict[str, Any]:
    """Tries policies on an imperfect robot, as `surefoot preflight POLICY...` does.

    Returns what that command prints with `--json`. `out` is the folder for the report and the
    recordings, by default a new one under `runs/`. `options` are the command's flags, such as
    `robot="go2"` or `noise=1`. Raises `surefoot.sim.InputError` where the command would refuse.
    """
    # Imported here, because the workers of every campaign import `bench`.
    from ..diagnosis.preflight.running import PreflightOptions
    from ..files.documents import validate
    from .reports.preflight import write_preflight

    if not all(isinstance(policy, str | os.PathLike) for policy in policies):
        raise InputError("give each policy as a name or a path; unpack a list with *")
    flags = validate(PreflightOptions, options | {"out": out})
    arguments = [as_argument(policy) for policy in policies]
    subjects = flags.subjects_with_motion(arguments, partial(print, file=sys.stderr))
    return write_preflight(subjects, flags.imperfect_robot, flags, flags.out).as_data()
