"""`surefoot adapt`: fine-tune the small pixel policy on demonstrations."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..files.documents import split_commas
from ..files.names import command_line
from ..files.tables import Table
from ..manipulation.demos.collection import DemoCollection
from ..manipulation.hand import require_mink
from ..manipulation.learning import adapting
from ..sim.robots import robot_names
from . import options
from .output import notify, print_json, print_tables, with_progress


def adapt(
    demos: Path,
    /,
    *,
    output: options.Output,
    robot: str | None = None,
    tests: str | None = None,
    training: Annotated[adapting.AdaptOptions | None, Parameter(name="*")] = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Adapt the small pixel policy to each task by LoRA, on its 20 demonstrations.

    Parameters
    ----------
    demos
        A folder that `surefoot demos record` wrote.
    output
        The policy's folder to write.
    robot
        The arm to use, if the folder has demonstrations of several.
    tests
        Only these tasks, by name or id, separated by commas.
    """
    require_mink()
    collection = DemoCollection.open(demos, robot, split_commas(tests))
    training = training or adapting.AdaptOptions()
    adapted = adapting.adapt(collection, training, output, options.workers(jobs))
    done = list(with_progress(adapted, len(collection.keys), "Adapting"))
    done.sort(key=lambda task: list(collection.keys).index(task["task"]))
    if json:
        print_json({"tasks": done, "out": str(output)})
    else:
        columns = ["task", "frames", "weights trained", "error before", "error after"]
        rows = [
            [task, str(frames), f"{weights:,}", f"{before:.3f}", f"{after:.3f}"]
            for task, frames, weights, before, after in (task.values() for task in done)
        ]
        note = "The errors are on the demonstrations themselves, so they are no score."
        print_tables([Table(f"Wrote {output}", columns, rows, [note])])
    name = collection.folder.absolute().name
    arm = name if name in robot_names() else "YOUR_ARM.yaml"
    notify(f"Next: {command_line('bench', 'manipulation', output, '--robot', arm)}")
