"""Demonstrations as a LeRobot dataset, v3.0 or the v2.1 that stock openpi reads."""

import io
import json
import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from ...files.atomic import atomic_folder, write_json, write_text
from ...files.errors import InputError, requires_extra
from ..conventions import CONVENTIONS, Convention
from ..hand import Hand
from ..task import RATE_HZ
from .collection import DemoCollection
from .demo import Demo
from .index import AttemptKey

with requires_extra("manipulation", "a LeRobot dataset"):
    import pyarrow as pa
    import pyarrow.parquet as pq

Version = Literal["v3.0", "v2.1"]
MANIFEST = "meta/task_manifest.json"
"""The format has no place for the join key, so this file maps episodes to it."""
MAX_FRAMES = 20_000_000

_NAMES = {
    "v3.0": (
        *("observation.images.third_person", "observation.images.wrist"),
        *("observation.state", "action"),
    ),
    "v2.1": ("image", "wrist_image", "state", "actions"),  # As openpi's LIBERO config expects.
}
_DATA_PATH = {
    "v3.0": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
    "v2.1": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
}
_CHUNK = 1000
_QUANTILES = (1, 10, 50, 90, 99)
_PIXELS_SAMPLED = 2000  # Of each episode, for the images' statistics.

Columns = dict[str, np.ndarray]


def states_of(demo: Demo, convention: Convention) -> np.ndarray:
    """Returns a demonstration's state vector in each frame."""
    return np.array([convention.state(joint_pos) for joint_pos in demo.joint_pos])


def actions_of(demo: Demo, convention: Convention) -> np.ndarray:
    """Returns a demonstration's actions, noise included, so that sending them repeats it."""
    targets, joint_pos = demo.targets.astype(float), demo.joint_pos
    rows = zip(targets, joint_pos, [joint_pos[0], *targets[:-1]], strict=True)
    return np.array([convention.encode(*row) for row in rows], np.float32)


def _png(image: np.ndarray) -> dict[str, Any]:
    Image.fromarray(image).save(file := io.BytesIO(), "png", compress_level=3)
    return {"bytes": file.getvalue(), "path": None}


def _arrow(values: np.ndarray) -> Any:
    if values.ndim == 4:
        return pa.array(map(_png, values), pa.struct({"bytes": pa.binary(), "path": pa.string()}))
    if values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    return pa.array(values)


def _feature(values: np.ndarray) -> dict[str, Any]:
    if values.ndim == 4:
        names = ["height", "width", "channel"]
        return {"dtype": "image", "shape": values.shape[1:], "names": names}
    return {"dtype": values.dtype.name, "shape": values.shape[1:] or [1], "names": None}


def _table(columns: Columns) -> Any:
    """Returns an Arrow table, with the note by which the `datasets` package knows images."""
    images = {name: {"_type": "Image"} for name, values in columns.items() if values.ndim == 4}
    note = {"huggingface": json.dumps({"info": {"features": images}})}
    return pa.table({name: _arrow(values) for name, values in columns.items()}, metadata=note)


def _sample(values: np.ndarray) -> np.ndarray:
    if values.ndim < 4:
        return values.reshape(len(values), -1).astype(float)
    pixels = values.reshape(-1, 3, 1, 1)
    return pixels[np.random.default_rng(0).integers(len(pixels), size=_PIXELS_SAMPLED)] / 255


def _statistics(sample: np.ndarray, frames: int, quantiles: tuple[int, ...] = ()) -> dict[str, Any]:
    figures = {name: getattr(sample, name)(axis=0) for name in ("min", "max", "mean", "std")}
    figures |= {f"q{percent:02}": np.percentile(sample, percent, axis=0) for percent in quantiles}
    return {name: values.tolist() for name, values in figures.items()} | {"count": [frames]}


def _write_parquet(table: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def _write_lines(path: Path, rows: list[dict[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


class _Dataset:
    """A dataset being written. Each episode has a file of its own, which both versions allow."""

    def __init__(self, folder: Path, version: Version) -> None:
        self._folder, self._version = folder, version
        self._prompts: dict[str, int] = {}
        self._episodes: list[dict[str, Any]] = []
        self._samples: list[Columns] = []
        self._features: dict[str, Any] = {}
        self._frames = 0

    def add(self, demo: Demo, convention: Convention) -> None:
        number, length, prompt = len(self._episodes), len(demo.qpos), demo.plan.scenery.prompt
        rendered = demo.images(*convention.render_px).swapaxes(0, 1)
        images = (np.array([convention.image(image) for image in camera]) for camera in rendered)
        shown = *images, states_of(demo, convention), actions_of(demo, convention)
        frames = np.arange(length, dtype=np.int64)
        task = self._prompts.setdefault(prompt, len(self._prompts))
        columns = dict(zip(_NAMES[self._version], shown, strict=True)) | {
            "timestamp": (frames / RATE_HZ).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full_like(frames, number),
            "index": self._frames + frames,
            "task_index": np.full_like(frames, task),
        }
        chunk, file = divmod(number, _CHUNK)
        place = {"chunk_index": chunk, "file_index": file}
        name = _DATA_PATH[self._version].format(**place, episode_chunk=chunk, episode_index=number)
        _write_parquet(_table(columns), self._folder / name)
        episode = {"episode_index": number, "tasks": [prompt], "length": length}
        if self._version == "v3.0":
            episode |= {f"data/{key}": value for key, value in place.items()}
            episode |= {f"meta/episodes/{key}": 0 for key in place}
            episode["dataset_from_index"] = self._frames
            episode["dataset_to_index"] = self._frames + length
        self._episodes.append(episode)
        self._samples.append({name: _sample(values) for name, values in columns.items()})
        self._features = {name: _feature(values) for name, values in columns.items()}
        self._frames += length

    def finish(self, robot_name: str) -> None:
        meta, episodes = self._folder / "meta", len(self._episodes)
        info = {
            "codebase_version": self._version,
            "robot_type": robot_name,
            "fps": RATE_HZ,
            "total_episodes": episodes,
            "total_frames": self._frames,
            "total_tasks": len(self._prompts),
            "chunks_size": _CHUNK,
            "splits": {"train": f"0:{episodes}"},
            "data_path": _DATA_PATH[self._version],
            "video_path": None,
            "features": self._features,
        }
        if self._version == "v3.0":
            info |= {"data_files_size_in_mb": 100, "video_files_size_in_mb": 200}
            self._finish_v3(meta)
        else:
            info |= {"total_videos": 0, "total_chunks": math.ceil(episodes / _CHUNK)}
            self._finish_v2(meta)
        write_json(meta / "info.json", info)

    def _finish_v3(self, meta: Path) -> None:
        episodes = pa.Table.from_pylist(self._episodes)
        _write_parquet(episodes, meta / "episodes" / "chunk-000" / "file-000.parquet")
        # LeRobot takes the prompt from pandas' index. Without this note it would read 0.
        types = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
        described = [
            {"name": name, "field_name": name, "pandas_type": pandas, "numpy_type": numpy}
            | {"metadata": None}
            for name, (pandas, numpy) in types.items()
        ]
        note = {"pandas": json.dumps({"index_columns": ["task"], "columns": described})}
        tasks = {"task_index": list(self._prompts.values()), "task": list(self._prompts)}
        _write_parquet(pa.table(tasks, metadata=note), meta / "tasks.parquet")
        pooled = {name: np.concatenate([s[name] for s in self._samples]) for name in self._features}
        figures = {name: _statistics(s, self._frames, _QUANTILES) for name, s in pooled.items()}
        write_json(meta / "stats.json", figures)

    def _finish_v2(self, meta: Path) -> None:
        _write_lines(meta / "episodes.jsonl", self._episodes)
        tasks = [{"task_index": number, "task": task} for task, number in self._prompts.items()]
        _write_lines(meta / "tasks.jsonl", tasks)
        figures = [
            {
                "episode_index": episode["episode_index"],
                "stats": {name: _statistics(s, episode["length"]) for name, s in sample.items()},
            }
            for episode, sample in zip(self._episodes, self._samples, strict=True)
        ]
        _write_lines(meta / "episodes_stats.jsonl", figures)


def export(
    collection: DemoCollection, out: Path, version: Version, convention: str
) -> Iterator[AttemptKey]:
    """Writes a dataset, and yields each episode's key. The folder appears only once it is whole."""
    keys = list(chain(*collection.keys.values()))
    robot = collection.demo(keys[0]).robot
    with atomic_folder(out) as folder:
        dataset, chosen = _Dataset(folder, version), CONVENTIONS[convention](Hand(robot))
        for key in keys:
            dataset.add(collection.demo(key), chosen)
            yield key
        dataset.finish(robot.name)
        records = [{"episode_index": i, **key._asdict()} for i, key in enumerate(keys)]
        write_json(folder / MANIFEST, {"convention": convention, "records": records})


def episode_states(folder: Path) -> dict[int, np.ndarray]:
    """Returns the states in a dataset of either version, by episode index."""
    if not (paths := sorted(folder.glob("data/*/*.parquet"))):
        raise InputError(f"{folder} is no LeRobot dataset: it has no data/*/*.parquet")
    rows: dict[int, list[np.ndarray]] = {}
    for path in paths:
        try:
            file = pq.ParquetFile(path)
            if file.metadata.num_rows > MAX_FRAMES:
                raise InputError(f"{path} has more than the limit of {MAX_FRAMES:,} frames")
            name = "state" if "state" in file.schema_arrow.names else "observation.state"
            table = file.read(["episode_index", name])
            states = np.array(table[name].to_pylist(), float).reshape(len(table), -1)
            episodes = table["episode_index"].to_numpy().astype(int)
        except (pa.ArrowException, OSError, KeyError, ValueError, TypeError) as error:
            raise InputError(f"{path}: cannot read its episodes' states ({error})") from None
        if not np.isfinite(states).all():
            raise InputError(f"{path}: a state holds NaN or infinity")
        for episode in np.unique(episodes).tolist():
            rows.setdefault(episode, []).append(states[episodes == episode])
    return {episode: np.concatenate(parts) for episode, parts in rows.items()}
