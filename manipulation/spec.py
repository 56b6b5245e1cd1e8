"""A benchmark's `spec/` folder: its tasks, its rig and the seeds that every embodiment uses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ..files.atomic import write_json
from ..files.documents import read_json, validate
from ..files.errors import InputError, error_context, unknown_name
from . import camera_rig
from .scenes import TaskScene, built_in_tasks
from .task import HOLD_FRAMES, RATE_HZ

LABEL = "AXIS protocol, Surefoot scenes"
EPISODES = 50
ADAPT_DEMOS = 20
GATE = (0.2, 0.8)
DEMO_SEEDS_FROM = 600
"""Demonstrations' seeds start past the test seeds, and past the 50 that AXIS tunes on."""
MAX_TASKS, MAX_SEEDS = 1000, 10_000

_PROTOCOL = {  # For people to read: changing it in a file changes nothing.
    "fps": RATE_HZ,
    "hold_frames": HOLD_FRAMES,
    "episodes_per_task": EPISODES,
    "demos_per_task": ADAPT_DEMOS,
    "gate": GATE,
}

Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**63)]], Field(min_length=1, max_length=MAX_SEEDS)
]


class Spec(NamedTuple):
    """A benchmark's tasks, and the test seeds of each."""

    tasks: list[TaskScene]
    seeds: dict[int, list[int]]
    """By task id."""

    def chosen(self, keys: Sequence[str]) -> list[TaskScene]:
        """Returns the tasks with these names or ids, or all of them if none is given."""
        by_key = {key: task for task in self.tasks for key in (task.name, str(task.task_id))}
        for key in keys:
            if key.lower() not in by_key:
                raise unknown_name("task", key, [task.name for task in self.tasks])
        names = {by_key[key.lower()].name for key in keys}
        return [task for task in self.tasks if task.name in names or not keys]


def built_in_spec() -> Spec:
    """Returns Surefoot's tasks, with 50 seeds each."""
    ids = [task.task_id for task in built_in_tasks()]
    return Spec(built_in_tasks(), {i: [1000 * i + n for n in range(EPISODES)] for i in ids})


def write_spec(spec: Spec, root: Path) -> None:
    """Writes `root/spec/`."""
    tasks = [task.model_dump(mode="json", exclude_defaults=True) for task in spec.tasks]
    documents = {
        "benchmark_spec": {"format": 1, "label": LABEL, "protocol": _PROTOCOL, "tasks": tasks},
        "camera_rig": {
            "required": {name: mount._asdict() for name, mount in camera_rig.REQUIRED.items()},
            "measured_on_axis_renders": {"wrist": camera_rig.AXIS_RENDERS_WRIST._asdict()},
        },
        "eval_seeds": {"seeds": spec.seeds},
    }
    for name, document in documents.items():
        write_json(root / "spec" / f"{name}.json", document)


def read_spec(root: Path) -> Spec:
    """Reads a `spec/` folder, given that folder or the one that holds it."""
    folder = root / "spec" if (root / "spec").is_dir() else root
    document = read_json(path := folder / "benchmark_spec.json", max_bytes=20_000_000)
    with error_context(path):
        entries = document.get("tasks") if isinstance(document, dict) else None
        if not isinstance(entries, list) or not 0 < len(entries) <= MAX_TASKS:
            raise InputError(f"it needs a list of 1 to {MAX_TASKS} tasks")
        if document.get("format", 1) != 1:
            raise InputError(f"it has format {document['format']}; update Surefoot to open it")
        tasks = []
        for number, entry in enumerate(entries):
            with error_context(f"tasks.{number}"):
                tasks.append(task := _task(entry))
                if any(task.task_id == t.task_id or task.name == t.name for t in tasks[:-1]):
                    raise InputError(f"{task.name} ({task.task_id}) is listed twice")
    document = read_json(path := folder / "eval_seeds.json", max_bytes=20_000_000)
    with error_context(path):
        return Spec(tasks, {task.task_id: _seeds(document, task) for task in tasks})


def _task(entry: Any) -> TaskScene:
    """An entry with no scene, as in AXIS's files, gets ours of the same id."""
    if isinstance(entry, dict) and "objects" in entry:
        return validate(TaskScene, entry)
    task_id = entry.get("task_id", entry.get("id")) if isinstance(entry, dict) else entry
    for task in built_in_tasks():
        if str(task.task_id) == str(task_id):
            return task
    raise InputError(f"it has no objects, and Surefoot has no scene for task {str(task_id)[:40]}")


def _seeds(document: Any, task: TaskScene) -> list[int]:
    """One list for every task, or a list for each by id; either may lie under `seeds`."""
    seeds = document.get("seeds", document) if isinstance(document, dict) else document
    with error_context(f"the seeds of task {task.task_id}"):
        chosen = seeds.get(str(task.task_id)) if isinstance(seeds, dict) else seeds
        found: list[int] = validate(Seeds, chosen)  # pyright: ignore[reportArgumentType]
        if len(set(found)) < len(found):
            raise InputError("one is listed twice")
        return found
