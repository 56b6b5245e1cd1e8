"""A network for each task, from that task's demonstrations alone."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from ...files.atomic import atomic_folder, write_text
from ...files.documents import Schema
from ...files.errors import requires_extra
from ...files.pool import WorkerOptions, map_unordered
from ...policies import catalogue
from .. import cameras
from ..demos.collection import DemoCollection
from .examples import concatenate_examples, examples_of

with requires_extra("train", "adapt"):
    import torch

    from .network import SmallPolicy, load_weights, save_onnx
    from .training import train

BASE = catalogue.FOLDER / "small.onnx"
LEARNING_RATE = 3e-3


class AdaptOptions(Schema):
    """The settings of `surefoot adapt`."""

    base: Path | None = BASE
    """With none, every weight is trained from scratch."""
    rank: int = Field(ge=1, le=256)
    steps: int = Field(ge=20, le=1_000_000)
    seed: int = Field(ge=0, lt=2**63)


def _adapt_to(
    collection: DemoCollection, options: AdaptOptions, out: Path, task: str
) -> dict[str, Any]:
    examples = concatenate_examples(
        examples_of(collection.demo(key)) for key in collection.keys[task]
    )
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # Tasks share out the cores, and weights must not depend on them.
    policy = load_weights(options.base) if options.base else SmallPolicy()
    if options.base:
        policy.add_adapter(options.rank)
    errors = list(train(policy, examples, options.steps, LEARNING_RATE))
    save_onnx(policy, out / f"{task}.onnx")
    return {
        "task": task,
        "frames": len(examples.images),
        "trained_weights": sum(w.numel() for w in policy.parameters() if w.requires_grad),
        "error_before": errors[0],
        "error_after": statistics.fmean(errors[-10:]),
    }


def adapt(
    collection: DemoCollection, options: AdaptOptions, out: Path, processes: int
) -> Iterator[dict[str, Any]]:
    """Trains a network for each task, and yields its figures.

    The policy's folder appears only once it is whole.
    """
    if options.base:
        load_weights(options.base)
    cameras.require_gl()
    how = f"LoRA of rank {options.rank} on {options.base.name}" if options.base else "From scratch"
    document = {
        "format": 1,
        "name": out.absolute().name,
        "title": f"{how}: {options.steps} steps, seed {options.seed}",
        "manipulator": "pixels",
        "task_networks": {task: f"{task}.onnx" for task in collection.keys},
    }
    with atomic_folder(out) as folder:
        work = partial(_adapt_to, collection, options, folder)
        yield from map_unordered(work, collection.keys, WorkerOptions(jobs=processes))
        write_text(folder / "policy.yaml", yaml.safe_dump(document, sort_keys=False))
