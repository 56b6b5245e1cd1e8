"""`surefoot adapt`: fine-tune the small pixel policy on demonstrations."""

from pathlib import Path

from ..files.documents import split_commas, validate
from ..files.errors import InputError
from ..files.names import command_line
from ..files.tables import Table
from ..sim.robots import robot_names
from . import options
from .output import print_json, print_tables, say, with_progress


def adapt(
    demos: Path,
    /,
    *,
    output: options.Output,
    robot: str | None = None,
    tests: str | None = None,
    base: Path | None = None,
    scratch: bool = False,
    rank: int = 8,
    steps: int = 1500,
    seed: int = 0,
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
    base
        Other pretrained weights of the same shape. Default: those of `small`.
    scratch
        Train every weight from a random start instead, as a baseline.
    rank
        The rank of the LoRA adapter on each linear layer.
    steps
        The number of training steps for each task.
    seed
        The random seed of training.
    """
    from ..manipulation.demos.collection import DemoCollection
    from ..manipulation.hand import require_mink
    from ..manipulation.learning import adapting

    require_mink()
    if scratch and base:
        raise InputError("--scratch starts from no weights; drop --base")
    collection = DemoCollection.open(demos, robot, split_commas(tests))
    start = None if scratch else base or adapting.BASE
    settings = validate(
        adapting.AdaptOptions, {"base": start, "rank": rank, "steps": steps, "seed": seed}
    )
    adapted = adapting.adapt(collection, settings, output, options.processes(jobs))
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
    say(f"Next: {command_line('bench', 'manipulation', output, '--robot', arm)}")
