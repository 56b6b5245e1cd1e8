"""Where clips come from: our samples, MotionDecode, a user's folder, or a tracker itself."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ....files import assets, hub
from ....files.documents import Schema, read_json, read_lines, read_yaml_value
from ....files.errors import InputError, Notify, error_context
from ....files.hashes import sha256_of
from ....files.paths import InnerPath, stays_inside
from ....files.phrases import some_of
from ....files.user_files import UserFiles
from ....policies.motions import (
    MOTION_SUFFIXES,
    MotionOptions,
    QuaternionOrder,
    manifest_of,
    read_motion,
)
from ....policies.source import PolicySource
from ....sim.motion import Motion
from ....sim.robots import Robot

OWN = "own"
"""The split of the clips that one-motion trackers bring."""
DEFAULT_ROOT = Path("datasets/motiondecode")
MAX_CLIPS = 20_000


class PinnedSplit(NamedTuple):
    """A split of MotionDecode on the Hub, and the number of its clips."""

    repo_id: str
    revision: str
    clips: int


_REPO = "elijahgalahad/any4hdmi-g1-motiondecode-"
MOTION_DECODE = {
    "locomotion": PinnedSplit(_REPO + "locomotion", "800e020a854af562e69056ca41bf2e6a6c2fb620", 80),
    "manipulation": PinnedSplit(
        _REPO + "manipulation", "2764a2361b60226900c2942285a7d06040b1f51d", 48
    ),
    "ground": PinnedSplit(_REPO + "ground", "e234795cb78b9042ccb0a0c6fcfb4f6860136074", 60),
    "dance": PinnedSplit(_REPO + "dance", "f4df763cf0ab4ddf7b8cf16750214a61d6cdb7a2", 40),
}


class Clip(Schema):
    """One motion file of a suite, with its hash and what its user said of it."""

    split: str
    name: str
    index: int
    """Its place in its split, which upstream calls `motion_index`."""
    user_files: UserFiles
    file: InnerPath
    fps: float | None = None
    quaternion: QuaternionOrder | None = None
    tracker: str | None = None
    """The one policy that runs it."""

    @staticmethod
    def of(
        path: Path,
        split: str,
        name: str,
        index: int,
        hints: MotionOptions,
        tracker: str | None = None,
    ) -> "Clip":
        """Hashes the file and any manifest that describes it."""
        manifest = manifest_of(path) if path.suffix.lower() == ".npz" else None
        with error_context(path):
            user_files = UserFiles.of(filter(None, (path, manifest)), manifest and manifest.parent)
        return Clip(
            split=split,
            name=name,
            index=index,
            user_files=user_files,
            file=user_files.name_of(path),
            fps=hints.fps,
            quaternion=hints.quaternion,
            tracker=tracker,
        )

    @property
    def test(self) -> str:
        """Its name in results and after `--tests`."""
        return f"{self.split}/{self.name}"

    @property
    def path(self) -> Path:
        """Where the file lay when it was found."""
        return Path(self.user_files.folder, self.file)

    @property
    def content(self) -> object:
        """A value that is equal for clips that give the same motion."""
        return sorted(self.user_files.hashes.values()), self.fps, self.quaternion

    def motion(
        self,
        robot: Robot,
        store: Path | None = None,
        warn: Notify = lambda _: None,
    ) -> Motion:
        """Reads the clip. `warn` hears of whatever was converted or assumed, or looks wrong."""
        hints = MotionOptions(self.fps, self.quaternion)
        return read_motion(self.user_files.locate(store) / self.file, robot, hints, self.name, warn)


def check_clips(clips: Sequence[Clip], robot: Robot) -> list[str]:
    """Reads every clip, and returns each warning once, with the clips that it is about."""
    by_warning: dict[str, list[str]] = {}
    for clip in clips:
        clip.motion(robot, warn=(warnings := []).append)
        for warning in warnings:
            by_warning.setdefault(warning, []).append(clip.test)
    return [f"{some_of(tests, 3)}: {warning}" for warning, tests in by_warning.items()]


def sample_clips(splits: Sequence[str] = tuple(MOTION_DECODE)) -> list[Clip]:
    """Surefoot's sample clips in these splits, downloaded if need be."""
    clips: list[Clip] = []
    for source in read_yaml_value(Path(__file__).with_name("samples.yaml")):
        for test, (file, sha256) in source["clips"].items():
            split, name = test.split("/")
            if split in splits:
                folder = assets.fetch([assets.Download(files={file: sha256}, urls=[source["url"]])])
                index = sum(clip.split == split for clip in clips)
                hints = MotionOptions(*source.get("hints", ()))
                clips.append(Clip.of(folder / file, split, name, index, hints))
    return sorted(clips, key=lambda clip: splits.index(clip.split))


def own_clip(tracker: PolicySource) -> Clip:
    """The only clip that a one-motion tracker knows."""
    motion = tracker.file.own_motion
    assert motion
    hints = MotionOptions(motion.fps, motion.quaternion)
    path = tracker.folder(holding=motion.file) / motion.file
    return Clip.of(path, OWN, tracker.label, 0, hints, tracker.label)


def motion_decode_clips(root: Path, split: str, *, download: bool) -> list[Clip]:
    """The clips of one split of MotionDecode under `root`."""
    pin, folder = MOTION_DECODE[split], root / split
    if download:
        hub.download_into(hub.HubRepo(pin.repo_id, pin.revision, "dataset"), folder)
    for name in ("motion-list.txt", "checksums.json"):
        if not (folder / name).is_file():
            raise InputError(f"there is no {folder / name}; add --download to fetch {split}")
    clips = folder_clips(folder, split, MotionOptions())
    if len(clips) != pin.clips:
        raise InputError(
            f"{folder / 'motion-list.txt'} lists {len(clips)} clips, and MotionDecode's {split} "
            f"has {pin.clips}; run a set of your own with --motions"
        )
    return clips


def folder_clips(folder: Path, split: str, hints: MotionOptions) -> list[Clip]:
    """The clips in a folder, in the order of its list if it has one, or a single file.

    Any checksums that it has are verified.
    """
    if folder.is_file():
        return [Clip.of(folder, split, folder.stem, 0, hints)]
    if not folder.is_dir():
        raise InputError(f"there is no file or folder {folder}")
    names = _listed(folder) if (folder / "motion-list.txt").is_file() else _found(folder)
    if not 0 < len(names) <= MAX_CLIPS:
        raise InputError(
            f"{folder} has {len(names)} motions ({', '.join(MOTION_SUFFIXES)}); "
            f"a split needs from 1 to {MAX_CLIPS:,}"
        )
    if (folder / "checksums.json").is_file():
        _verify(folder, names)
    stems = Counter(PurePosixPath(name).stem for name in names)
    return [
        Clip.of(folder / name, split, stem if stems[stem] == 1 else name, index, hints)
        for index, name in enumerate(names)
        for stem in [PurePosixPath(name).stem]
    ]


def _found(folder: Path) -> list[str]:
    top = folder / "motions" if (folder / "motions").is_dir() else folder
    paths = (p.relative_to(folder) for p in top.rglob("*") if p.suffix.lower() in MOTION_SUFFIXES)
    return sorted(p.as_posix() for p in paths if not any(part[0] == "." for part in p.parts))


def _inside(folder: Path, name: str) -> str:
    if not stays_inside(name):
        raise InputError(f"{name} leaves the folder")
    if not (folder / (name := PurePosixPath(name.replace("\\", "/")).as_posix())).is_file():
        raise InputError(f"{name} is missing")
    return name


def _listed(folder: Path) -> list[str]:
    names: dict[str, None] = {}
    for number, line in read_lines(path := folder / "motion-list.txt"):
        if not line.startswith("#"):
            with error_context(f"{path}:{number}"):
                if (name := _inside(folder, line)) in names:
                    raise InputError(f"{name} is listed twice")
            names[name] = None
    return list(names)


def _verify(folder: Path, names: Sequence[str]) -> None:
    checksums = read_json(path := folder / "checksums.json")
    with error_context(path):
        if not isinstance(checksums, dict):
            raise InputError("expected an object from each file's path to its sha256")
        expected = {_inside(folder, name): str(sha256) for name, sha256 in checksums.items()}
        for name in names:
            if name not in expected:
                raise InputError(f"it has no checksum for {name}")
        for name, sha256 in expected.items():
            if sha256_of(folder / name) != sha256.lower():
                raise InputError(f"the checksum of {name} is wrong; get that file again")
