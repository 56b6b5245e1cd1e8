"""`surefoot replay`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from ..bench.campaign.selection import first_case, recording_of, selected_runs, split_paths
from ..bench.campaign.simulation import final_hash, simulate
from ..files.errors import InputError
from ..files.versions import changed_versions
from ..recordings.logs.reading import are_logs
from ..recordings.recorder import first_difference
from ..recordings.recording import Recording
from ..rendering.layouts import MAX_ROBOTS
from ..sim.episode import PolicyLoader
from . import options
from .logs import watch_logs
from .output import print_json, warn


def replay(
    *paths: Path,
    run_flags: options.RunFlags | None = None,
    failed: bool = False,
    verify: bool = False,
    robot: options.LogRobot = None,
    map_: options.LogMap = None,
    seconds: float | None = None,
    scale: options.Scale = None,
    trust_code: options.TrustCode = False,
    json: options.Json = False,
) -> int:
    """Watch recorded runs side by side on one timeline, or verify them.

    Parameters
    ----------
    paths
        Recordings, result folders, or real robots' logs, each with its simulation as a ghost.
    failed
        Only the seeds or tests on which some policy failed. Playing starts just before the fall.
    verify
        Open no window. Run each again, and exit with 0 only if every tick matches.
    seconds
        Close the window after this long.
    """
    run_flags, loader = run_flags or options.RunFlags(), options.stored_policy_loader(trust_code)
    names = [os.fspath(path) for path in paths]
    if robot or map_ or are_logs(names):
        if verify:
            raise InputError("--verify is for simulated runs; `surefoot logs compare` tests a log")
        watch_logs(names, robot, map_, seconds=seconds, scale=scale)
        return 0
    folders, files = split_paths(paths)
    found = selected_runs(folders, run_flags, failed=failed)
    if verify:
        return _verify(_checks(found, files, loader), json)

    from ..viewer import launch, modes, opening, window
    from ..viewer.view_settings import ResultFilter
    from ..viewer.workspace import Workspace

    window.require_display()
    shown, work = first_case(found)[:MAX_ROBOTS], Workspace(loader)
    recordings = [recording_of(*pair, loader, warn) for pair in shown]
    recordings += map(options.open_recording, files)
    mode = modes.Replay(folders[0], shown[0][1].case) if folders else modes.Replay()
    opening.show_recordings(work, recordings, mode)
    if failed:
        work.view.results_filter = ResultFilter.FAILURES
        work.session.jump_to_fall()
    launch.run_window(work, seconds=seconds, scale=scale)
    return 0


def _check(name: str, recording: Recording, loader: PolicyLoader) -> dict[str, Any]:
    if difference := first_difference(recording, loader):
        difference += changed_versions(recording.header.versions)
    return {"run": name, "ticks": len(recording.ticks) - 1, "difference": difference}


def _checks(
    found: Sequence[Any], files: Sequence[Path], loader: PolicyLoader
) -> Iterator[dict[str, Any]]:
    for results, run in found:
        name, path = f"{run.policy} ({run.case})", results.folder.recording(run.policy, run.case)
        if path.is_file():
            yield _check(name, options.open_recording(path), loader)
        else:
            # No recording was kept, but the last tick's state depends on every tick before it.
            job = run.policy, run.case
            again = simulate(results.campaign, results.folder.inputs, job, loader).recording
            difference = None
            if final_hash(again) != run.final_hash:
                difference = f"its final state differs{changed_versions(results.campaign.versions)}"
            yield {"run": name, "ticks": len(again.ticks) - 1, "difference": difference}
    for file in files:
        yield _check(str(file), options.open_recording(file), loader)


def _verify(checks: Iterator[dict[str, Any]], json: bool) -> int:
    done, stdout = [], sys.stdout
    with redirect_stdout(sys.stderr):  # An adapter may print.
        for check in checks:
            done.append(check)
            if not json:
                why = check["difference"]
                verdict = f"DIFFERS: {why}" if why else f"all {check['ticks']} ticks match"
                print(f"{check['run']}: {verdict}", file=stdout, flush=True)
    ok = not any(check["difference"] for check in done)
    if json:
        print_json({"ok": ok, "runs": done})
    return 0 if ok else 1
