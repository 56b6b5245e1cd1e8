"""Checks that this checkout gives the same runs as an earlier commit, bit for bit.

Bits repeat only on one machine, so both sides are run here instead of being stored as fixtures.
The earlier commit's results are kept under runs/release/ for the next comparison.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CAMPAIGNS = {
    "tour": "tour holosoma rl_gym --seeds 0",
    "tour-published": "tour gr00t_wbc --published --seeds 1",
    "tour-delay": "tour rl_mjlab --seeds 2 --delay 10 --payload 3 --friction 0.4",
    "tour-t1": "tour holosoma_t1 --seeds 0",
    "quadrupeds": "quick go2_rl_lab go2_robot_lab --seeds 0-2",
    "imperfect": "quick holosoma --seeds 0-2 --noise 1 --sensor-delay 10 --randomize 1",
    "tour90": "tour90 homie --seeds 0",
    "scenarios": "scenarios holosoma --repeats 1 --tests terrain,friction/icy_straight",
    "pushes": "scenarios rl_lab --repeats 1 --tests push_walking",
    "tracking": "tracking wbc twist2 holosoma_dance --tests manipulation,own",
    "manipulation": "manipulation expert small --tests reach,pick --repeats 1 --max-steps 150",
}


def run_campaign(source: Path, name: str, out: Path) -> dict[str, dict[str, Any]]:
    """Runs one campaign with the code in `source`, unless `out` has it. Returns its runs."""
    if not (out / "summary.json").exists():
        with tempfile.TemporaryDirectory() as search_path:
            Path(search_path, "surefoot").symlink_to(source)
            command = [sys.executable, "-P", "-m", "surefoot.cli.main", "bench"]
            command += [*shlex.split(CAMPAIGNS[name]), "--videos=none", f"--out={out}"]
            environment = os.environ | {"PYTHONPATH": search_path}
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{name} failed in {source}:\n{done.stderr}")
    runs = map(json.loads, (out / "runs.jsonl").read_text(encoding="utf-8").splitlines())
    return {f"{run['policy']} {run['case']}": run for run in runs}


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Names the values of an earlier run that have changed. Added values do not count."""
    before, after = (run | run.get("scores", {}) for run in (old, new))
    keys = (key for key in before if key != "scores" and before[key] != after.get(key))
    return [f"{key} {before[key]} is now {after.get(key)}" for key in keys]


def main(commit: str, *names: str) -> int:
    """Returns 1 if any run of the named campaigns (default: all) differs."""
    find = ["git", "-C", ROOT, "rev-parse", "--short", commit]
    commit = subprocess.check_output(find, text=True).strip()
    kept, changed = ROOT / "runs" / "release" / commit, 0
    if not (source := kept / "source").exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, source], check=True)
        subprocess.run(["git", "-C", source, "checkout", "--quiet", commit], check=True)
    for name in names or CAMPAIGNS:
        old = run_campaign(source, name, kept / name)
        with tempfile.TemporaryDirectory() as out:
            new = run_campaign(ROOT, name, Path(out))
        found = {key: differences(run, new.get(key, {})) for key, run in old.items()}
        for key, changes in found.items():
            if changes:
                changed += 1
                print(f"  {key}: {'; '.join(changes[:3])}")
        print(f"{name}: {sum(not changes for changes in found.values())}/{len(old)} runs match")
    return int(bool(changed))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
