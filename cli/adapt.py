import shlex
from pathlib import Path

from ..files.documents import split_commas, validate
from ..files.errors import InputError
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
        Whose demonstrations, if the folder has several arms'.
    tests
        Only these tasks, by name or id, separated by commas.
    base
        Other pretrained weights of the same shape. Default: those of `small`.
    scratch
        Train every weight from nothing instead, as a baseline.
    rank
        Of the adapter on each linear layer.
    steps
        Of training, for each task.
    seed
        Of training.
    """
    from ..manipulation.demos.collection import Collection
    from ..manipulation.learning import adapting

    if scratch and base:
        raise InputError("--scratch starts from no weights; drop --base")
    collection = Collection.open(demos, robot, split_commas(tests))
    start = None if scratch else base or adapting.BASE
    recipe = validate(adapting.Recipe, {"base": start, "rank": rank, "steps": steps, "seed": seed})
    adapted = adapting.adapt(collection, recipe, output, options.processes(jobs))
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
    say(f"Next: surefoot bench manipulation {shlex.join([str(output), '--robot', arm])}")
