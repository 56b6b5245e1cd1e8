"""A run's training reward, read from its TensorBoard events, and our scores written as events."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ...files.errors import error_context
from ...files.paths import file_stem, stays_inside
from ...files.tables import grouped
from ...policies.lookup import Checkpoint
from ...policies.run_folders import run_around
from .outcome import Curve, Entry

REWARD_TAGS = ("Train/mean_reward", "rewards/iter", "Reward / Total reward (mean)")
"""Those of rsl_rl, rl_games and skrl."""
_MOST_POINTS = 150
_OUR_SUFFIX = ".surefoot"


def reward_curves(checkpoints: Sequence[Checkpoint]) -> list[Curve]:
    """Returns the reward of each run that has events beside its checkpoints."""
    curves = []
    for run, members in grouped(checkpoints, lambda each: each.run).items():
        folders = dict.fromkeys(run_around(each.network.parent) for each in members if each.network)
        places = (place for folder in folders for place in (folder, folder / "summaries"))
        if run and (curve := next(filter(None, (_read(run, place) for place in places)), None)):
            curves.append(curve)
    return curves


def _read(run: str, folder: Path) -> Curve | None:
    files = sorted(path for path in folder.glob("*tfevents*") if path.suffix != _OUR_SUFFIX)
    if not files:
        return None
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    by_tag: dict[str, dict[int, float]] = {}
    for path in files:  # A resumed run has several, and the later one holds for a step.
        with error_context(path):
            events = EventAccumulator(str(path), {"scalars": 0}, purge_orphaned_data=False).Reload()
        for tag in set(REWARD_TAGS) & set(events.scalars.Keys()):
            finite = (each for each in events.Scalars(tag) if np.isfinite(each.value))
            by_tag.setdefault(tag, {}).update((each.step, each.value) for each in finite)
    if not (tag := next((tag for tag in REWARD_TAGS if by_tag.get(tag)), None)):
        return None
    points = np.array(sorted(by_tag[tag].items()))
    blocks = np.array_split(points, min(len(points), _MOST_POINTS))
    steps, rewards = np.array([block.mean(axis=0) for block in blocks]).T.tolist()
    return Curve(run=run, tag=tag, steps=steps, rewards=[float(f"{r:.5g}") for r in rewards])


def write_events(entries: Iterable[Entry], folder: Path) -> list[str]:
    """Writes each run's scores by step into a folder of its own, in place of our earlier ones.

    Returns the labels of those that raced and were left out, since they have no step.
    """
    from tensorboard.compat.proto.event_pb2 import Event  # pyright: ignore
    from tensorboard.compat.proto.summary_pb2 import Summary  # pyright: ignore
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    scored = [entry for entry in entries if entry.score is not None]
    stepped = sorted((e for e in scored if e.step is not None), key=lambda e: e.step or 0)
    for run, members in grouped(stepped, lambda entry: entry.run or ".").items():
        place = folder / (run if run == "." or stays_inside(run) else file_stem(run))
        with error_context(place):
            place.mkdir(parents=True, exist_ok=True)
            for earlier in place.glob(f"events.out.tfevents.*{_OUR_SUFFIX}"):
                earlier.unlink()
            writer = EventFileWriter(str(place), filename_suffix=_OUR_SUFFIX)
            for entry in members:
                numbers = {"score": entry.score} | entry.parts | entry.calm_measures
                values = [{"tag": f"surefoot/{k}", "simple_value": v} for k, v in numbers.items()]
                summary = Summary(value=values)
                writer.add_event(Event(wall_time=time.time(), step=entry.step, summary=summary))
            writer.close()
    return [entry.policy for entry in scored if entry.step is None and not entry.same_as]
