"""A network for each task, from that task's demonstrations alone."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from pydantic import ConfigDict, Field

from ...files.atomic import atomic_folder, write_text
from ...files.documents import Schema
from ...files.errors import InputError, requires_extra
from ...files.pool import WorkerOptions, map_unordered
from ...policies import catalogue
from .. import cameras
from ..demos.collection import DemoCollection
from .examples import concatenate_examples, examples_of

BASE = catalogue.FOLDER / "small.onnx"
LEARNING_RATE = 3e-3


class AdaptOptions(Schema):
    """The flags of `surefoot adapt` that say how to train."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    base: Path | None = None
    """Other pretrained weights of the same shape. Default: those of `small`."""
    scratch: bool = False
    """Train every weight from a random start instead, as a baseline."""
    rank: int = Field(default=8, ge=1, le=256)
    """The rank of the LoRA adapter on each linear layer."""
    steps: int = Field(default=1500, ge=20, le=1_000_000)
    """The number of training steps for each task."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The random seed of training."""


def _adapt_to(
    collection: DemoCollection, options: AdaptOptions, out: Path, task: str
) -> dict[str, Any]:
    import torch

    from .network import SmallPolicy, load_weights, save_onnx, train

    examples = concatenate_examples(map(examples_of, map(collection.demo, collection.keys[task])))
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # Tasks share out the cores, and weights must not depend on them.
    policy = SmallPolicy() if options.scratch else load_weights(options.base or BASE)
    if not options.scratch:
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
    collection: DemoCollection, options: AdaptOptions, out: Path, workers: WorkerOptions
) -> Iterator[dict[str, Any]]:
    """Trains a network for each task, and yields its figures.

    The policy's folder appears only once it is whole.
    """
    with requires_extra("train", "adapt"):
        from .network import load_weights

    if options.scratch and options.base:
        raise InputError("--scratch starts from no weights; drop --base")
    load_weights(base := options.base or BASE)
    cameras.require_gl()
    how = "From scratch" if options.scratch else f"LoRA of rank {options.rank} on {base.name}"
    document = {
        "format": 1,
        "name": out.absolute().name,
        "title": f"{how}: {options.steps} steps, seed {options.seed}",
        "manipulator": "pixels",
        "task_networks": {task: f"{task}.onnx" for task in collection.keys},
    }
    with atomic_folder(out) as folder:
        work = partial(_adapt_to, collection, options, folder)
        yield from map_unordered(work, collection.keys, workers)
        write_text(folder / "policy.yaml", yaml.safe_dump(document, sort_keys=False))
