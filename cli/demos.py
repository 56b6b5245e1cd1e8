"""`surefoot demos`: record, export and audit an arm's demonstrations."""

from pathlib import Path
from typing import Any, Literal

from cyclopts import App

from ..files.atomic import write_json
from ..files.documents import split_commas
from ..files.errors import InputError
from ..files.names import command_line
from ..files.phrases import counted
from ..files.tables import Table
from ..manipulation.demos import collection, index
from ..manipulation.demos.audit import audit as run_audit
from ..manipulation.demos.demo import DEFAULT_TREMOR
from ..manipulation.hand import require_mink
from ..rendering.camera import parse_size
from ..sim.robots import built_in_robot, find_robot
from . import options
from .output import notify, print_json, print_tables, with_progress

demos = App(name="demos", help="Record, export and audit an arm's demonstrations.")

_PROBLEMS_SHOWN = 50


@demos.command
def record(
    folder: Path,
    /,
    *,
    robot: str | None = None,
    tests: str | None = None,
    spec: Path | None = None,
    spare: int = 0,
    tremor: float = DEFAULT_TREMOR,
    jobs: options.Jobs = None,
) -> None:
    """Record 20 demonstrations of each task by the expert. Run it again to add missing tasks.

    Parameters
    ----------
    folder
        The folder to write: spec/, and the arm's index and demonstrations.
    robot
        franka (the default), ur5e, or an arm's YAML file.
    tests
        Only these tasks, by name or id, separated by commas.
    spec
        A folder with the tasks and seeds. Default: the built-in ones.
    spare
        Record this many more of each task, which adaptation does not use.
    tremor
        Noise on the expert's actions, from 0 to 1, so that demonstrations show recoveries.
    """
    require_mink()
    chosen = collection.spec_for(folder, spec)
    tasks, workers = chosen.chosen(split_commas(tests)), options.workers(jobs)
    arm = find_robot(robot, notify) if robot else built_in_robot("franka")
    made = collection.record(
        folder, chosen, tasks, arm, spare=spare, tremor=tremor, workers=workers
    )
    count = len(list(with_progress(made, len(tasks), "Recording")))
    notify(f"{folder} has the demonstrations of {counted(count, 'task')}.")
    notify(f"Next: {command_line('adapt', folder, '-o', folder.parent / 'lora')}")


@demos.command
def export(
    folder: Path,
    /,
    *,
    output: options.Output,
    robot: str | None = None,
    tests: str | None = None,
    format: Literal["v3.0", "v2.1"] = "v3.0",
    convention: Literal["libero", "axis"] = "libero",
) -> None:
    """Write each task's 20 demonstrations as a LeRobot dataset, for fine-tuning pi0.5.

    Parameters
    ----------
    folder
        A folder that `surefoot demos record` wrote.
    output
        The dataset's folder to write.
    robot
        The arm to use, if the folder has demonstrations of several.
    tests
        Only these tasks, by name or id, separated by commas.
    format
        The version of LeRobot's format. Stock openpi reads only v2.1.
    convention
        The layout of images, states and actions. Serve the trained policy with the same one.
    """
    from ..manipulation.demos import lerobot

    require_mink()
    chosen = collection.DemoCollection.open(folder, robot, split_commas(tests))
    count = sum(map(len, chosen.keys.values()))
    for _ in with_progress(lerobot.export(chosen, output, format, convention), count, "Exporting"):
        pass
    notify(f"Wrote {count} episodes to {output}")


@demos.command
def audit(
    folder: Path,
    /,
    *,
    robot: str | None = None,
    size: str = "224x224",
    episodes: Path | None = None,
    write_manifest: Path | None = None,
    json: options.Json = False,
) -> int:
    """Check an index and its cameras against the protocol. Exits with 1 if anything is wrong.

    Parameters
    ----------
    folder
        A benchmark's folder, or one arm's folder within it.
    robot
        The arm's YAML file, for an index of an arm that is not built in.
    size
        Give the cameras' intrinsics for images of this size.
    episodes
        A LeRobot dataset. Its episodes are matched to the index's rows by their trajectories.
    write_manifest
        Write those matches to this new file.
    """
    require_mink()
    embodiments, size_px = index.embodiments_in(folder), parse_size(size)
    if episodes and len(embodiments) > 1:
        raise InputError(f"--episodes goes with one embodiment, such as {embodiments[0]}")
    if write_manifest and (not episodes or write_manifest.exists()):
        raise InputError("--write-manifest needs --episodes, and a file that does not exist yet")
    findings = [run_audit(embodiment, robot, episodes, size_px) for embodiment in embodiments]
    if write_manifest:
        write_json(write_manifest, {"records": findings[0]["join"]["records"]})
        notify(f"Wrote {write_manifest}")
    if json:
        print_json(findings)
    else:
        for finding in findings:
            if finding["cameras"]:
                print_tables(_camera_tables(finding, size), text_columns=2)
            print(_verdict(finding))
    return 0 if all(finding["ok"] for finding in findings) else 1


def _camera_tables(finding: dict[str, Any], size: str) -> list[Table]:
    rig = [
        [
            camera["camera"],
            " ".join(f"{round(row[3], 4) + 0:.4f}" for row in camera["transform"][:3]),
            f"{camera['fovy_deg']:.2f}",
            str(camera["samples"]),
            f"{camera['spread']:.1e}",
            ("rigid" if camera["rigid"] else "loose")
            + (", complies" if camera["complies"] else ", does not comply"),
        ]
        for camera in finding["cameras"]
    ]
    intrinsics = [
        [camera["camera"], how, *(f"{v:.2f}" for v in (k[0][0], k[1][1], k[0][2], k[1][2]))]
        for camera in finding["cameras"]
        for how, k in camera["K"].items()
    ]
    notes = ["The wrist camera's position is in the hand's frame, and the other's in the world."]
    if not finding["demos"]:
        notes.append(
            "With no demonstrations, every row is taken to be at the start pose, so "
            "rigidity under motion is unverified."
        )
    tasks = counted(finding["tasks"], "task")
    title = f"{finding['embodiment']}: {finding['rows']} sound rows of {tasks}"
    columns = ["camera", "position m", "fovy °", "samples", "spread", "verdict"]
    return [
        Table(title, columns, rig, notes),
        Table(f"Intrinsics at {size}", ["camera", "by", "fx", "fy", "cx", "cy"], intrinsics),
    ]


def _verdict(finding: dict[str, Any]) -> str:
    lines, problems = [], finding["problems"]
    if join := finding["join"]:
        lines.append(f"Matched {join['matched']} of {join['episodes']} episodes by trajectory.")
        if "stated" in join:
            lines[-1] += f" By the manifest, {join['right']} are right and {join['wrong']} wrong."
    lines += [f"Problem: {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        lines.append(f"... and {len(problems) - _PROBLEMS_SHOWN} more, which --json lists.")
    return "\n".join([*lines, f"{finding['embodiment']} {'fails' if problems else 'passes'}."])
