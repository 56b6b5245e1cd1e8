"""A benchmark's folder of demonstrations: recording into it, and finding them again."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from ...files.atomic import write_bytes, write_text
from ...files.documents import read_lines
from ...files.errors import InputError, error_context, unknown_name
from ...files.paths import file_stem
from ...files.pool import WorkerOptions, map_unordered
from ...sim.robots import RobotSource, find_robot, load_robot
from .. import camera_rig
from ..cameras import CAMERAS
from ..hand import Hand
from ..scenes import TaskScene
from ..spec import ADAPT_DEMOS, DEMO_SEEDS_FROM, Spec, built_in_spec, read_spec, write_spec
from ..task import RATE_HZ
from . import index
from .demo import Demo, demonstrate, read_demo
from .index import AttemptKey

MAX_SPARE = 100
_MAX_ATTEMPTS = 1000 - DEMO_SEEDS_FROM


def spec_for(root: Path, given: Path | None) -> Spec:
    """Returns the folder's spec or, for a new folder, the given or the built-in one."""
    wanted = read_spec(given) if given else built_in_spec()
    if not (root / "spec").is_dir():
        return wanted
    if (kept := read_spec(root)) != wanted and given:
        raise InputError(f"{root} already has another spec; choose another folder")
    return kept


def _row(demo: Demo, attempt_id: int, number: int) -> dict[str, Any]:
    plan, arm = demo.plan, demo.setup.robot.file.arm
    assert arm
    cameras = {}
    for name, pose in zip(CAMERAS, demo.camera_to_world[0], strict=True):
        matrix = camera_rig.intrinsics(arm.cameras[name].fovy_deg, *camera_rig.INDEX_PX)
        cameras[name] = {"intrinsics": matrix.tolist(), "camera_to_world": pose.tolist()}
    adapts = number < ADAPT_DEMOS
    return {
        **AttemptKey(plan.scenery.task_id, attempt_id)._asdict(),
        "split": "adapt" if adapts else "spare",
        "source_episode_index": number,
        "n_frames": len(demo.qpos),
        "fps": RATE_HZ,
        **({"cameras": cameras} if adapts else {}),
        "camera_names": CAMERAS,
        "join_origin": "published",
        "variant_id": plan.scenery.layout(plan.seed).variant,
        "seed": plan.seed,
        "model_id": demo.setup.robot.digest,
    }


def _record_task(
    robot: RobotSource, count: int, tremor: float, job: tuple[TaskScene, list[int]]
) -> list[tuple[dict[str, Any], bytes]]:
    """Returns `count` successful demonstrations with their index rows, none on a test seed."""
    task, test_seeds = job
    first = 1000 * task.task_id + DEMO_SEEDS_FROM
    seeds = [seed for seed in range(first, first + _MAX_ATTEMPTS) if seed not in test_seeds]
    demos = filter(None, (demonstrate(robot, task, seed, tremor) for seed in seeds[: 3 * count]))
    kept = [
        (_row(demo, demo.plan.seed - first, number), demo.to_bytes())
        for number, demo in enumerate(islice(demos, count))
    ]
    if len(kept) < count:
        raise InputError(
            f"the expert solved {task.name} in only {len(kept)} of {3 * count} attempts; "
            "lower --tremor, or change the task's moves"
        )
    return kept


def record(
    root: Path,
    spec: Spec,
    tasks: Sequence[TaskScene],
    robot: RobotSource,
    *,
    spare: int,
    tremor: float,
    workers: WorkerOptions,
) -> Iterator[TaskScene]:
    """Records demonstrations, and yields each task once it is whole.

    A task that the index has already is left as it is.
    """
    if not (0 <= spare <= MAX_SPARE and 0 <= tremor <= 1):
        raise InputError(f"--spare should be from 0 to {MAX_SPARE}, and --tremor from 0 to 1")
    Hand(load_robot(robot))
    embodiment = root / file_stem(robot.file.name)
    with error_context(root):
        embodiment.mkdir(parents=True, exist_ok=True)
    with FileLock(embodiment / ".lock"):
        if not (root / "spec").is_dir():
            write_spec(spec, root)
        if robot.user_files:
            robot.user_files.keep_in(embodiment / "inputs")
        rows = index.read_index(embodiment).valid_rows()
        for task in tasks:
            if kept := [row.key for row in rows if row.task_id == task.task_id]:
                _require_same_settings(embodiment, kept, robot, spare, tremor)
        known = {row.task_id for row in rows}
        yield from (task for task in tasks if task.task_id in known)
        wanted = {task.task_id: task for task in tasks if task.task_id not in known}
        jobs = [(task, spec.seeds[task.task_id]) for task in wanted.values()]
        work = partial(_record_task, robot, ADAPT_DEMOS + spare, tremor)
        for made in map_unordered(work, jobs, workers):
            with error_context(embodiment):
                _add(embodiment, made)
            yield wanted[made[0][0]["task_id"]]


def _require_same_settings(
    embodiment: Path, kept: Sequence[AttemptKey], robot: RobotSource, spare: int, tremor: float
) -> None:
    demo = read_demo(index.demo_path(embodiment, kept[0]))
    differences = {
        "another model of the robot": demo.setup.robot.digest != robot.digest,
        f"--tremor {demo.plan.tremor:g}": demo.plan.tremor != tremor,
        f"--spare {len(kept) - ADAPT_DEMOS}": len(kept) < ADAPT_DEMOS + spare,
    }
    for how, differs in differences.items():
        if differs:
            name = demo.plan.scenery.name
            raise InputError(f"{embodiment} has {name} with {how}; choose another folder")


def _add(embodiment: Path, made: Sequence[tuple[dict[str, Any], bytes]]) -> None:
    for row, content in made:
        key = AttemptKey(row["task_id"], row["attempt_id"])
        write_bytes(index.demo_path(embodiment, key), content)
    path = embodiment / "index" / index.FILE_NAME
    lines = read_lines(path, index.MAX_BYTES) if path.exists() else []
    rows = [json.loads(line) for _, line in lines]
    rows = sorted([*rows, *(row for row, _ in made)], key=lambda row: int(row["task_id"]))
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


class DemoCollection(NamedTuple):
    """One embodiment's `adapt` demonstrations of some tasks."""

    folder: Path
    keys: dict[str, list[AttemptKey]]
    """By the task's name."""

    @staticmethod
    def open(root: Path, robot: str | None, tests: Sequence[str]) -> "DemoCollection":
        """Finds the demonstrations of the named tasks, or of all that have any."""
        folder = one_embodiment(root, robot)
        rows = [row for row in index.read_index(folder).valid_rows() if row.split == "adapt"]
        keys = {}
        for task in spec_for(folder.absolute().parent, None).chosen(tests):
            if of_task := [row.key for row in rows if row.task_id == task.task_id]:
                keys[task.name] = of_task
            elif tests:
                raise InputError(f"{folder} has no demonstrations of {task.name}; record some")
        if not keys:
            raise InputError(f"{folder} has no demonstrations of any task in its spec")
        for key in chain(*keys.values()):
            if not (path := index.demo_path(folder, key)).is_file():
                raise InputError(f"the index lists {key}, but there is no {path}")
        return DemoCollection(folder, keys)

    def demo(self, key: AttemptKey) -> Demo:
        """Reads one demonstration."""
        return read_demo(index.demo_path(self.folder, key))


def one_embodiment(root: Path, robot: str | None) -> Path:
    """Returns the folder of the named arm, or of the only one under `root`."""
    folders = {folder.absolute().name: folder for folder in index.embodiments_in(root)}
    if robot is None and len(folders) > 1:
        raise InputError(f"{root} has {' and '.join(folders)}; choose one with --robot")
    if robot is None:
        return next(iter(folders.values()))
    for name in (robot.lower(), file_stem(robot)):
        if name in folders:
            return folders[name]
    if Path(robot).exists() and (name := file_stem(find_robot(robot).file.name)) in folders:
        return folders[name]
    raise unknown_name("embodiment", robot, folders)
