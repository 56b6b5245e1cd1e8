"""Motion tracking as a suite: one case for each clip."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ....files.atomic import write_bytes
from ....files.documents import split_commas
from ....files.errors import InputError, error_context, unknown_name
from ....files.paths import file_stem
from ....files.tables import Table
from ....files.user_files import UserFiles
from ....policies.motions import MotionOptions
from ....sim.model import Physics
from ....sim.robots import Robot
from ....sim.tasks.tracking import TrackingPlan
from ....sim.terrain import Floor
from ...campaign.request import Request
from ...campaign.suite import (
    Case,
    FinishedRun,
    PoliciesAndRobot,
    PolicyLookup,
    Run,
    RunScores,
    Suite,
)
from . import clips, totals, upstream_files
from .clips import MOTION_DECODE, Clip
from .metrics import BODIES, METRICS, metrics_of
from .score_cache import ScoreCache
from .trajectories import read_trajectory, trajectory_bytes, trajectory_of

if TYPE_CHECKING:
    from ...campaign.results import Results

PUBLISHED_ROBOT = "g1_motiondecode"
Source = Literal["samples", "motiondecode", "folders"]

_OUR_FOLDERS = {"recordings", "videos", "inputs", "shrunk", clips.OWN}
_NOTES = {
    "samples": "These are Surefoot's sample clips, not MotionDecode's: the scores belong on no "
    "other leaderboard.",
    "motiondecode": "Unverified against MotionDecode's leaderboard: see docs/tracking.md.",
    "folders": "These clips are your own choice: the scores belong on no other leaderboard.",
}


def _source_of(request: Request) -> Source:
    official = request.download or request.datasets_root
    if request.motions and (official or request.splits):
        raise InputError(
            "--motions names its own splits; drop --splits, --download and --datasets-root"
        )
    if (request.motion_fps or request.motion_quat) and not request.motions:
        raise InputError("--motion-fps and --motion-quat describe the files of --motions")
    return "folders" if request.motions else "motiondecode" if official else "samples"


def _shared_clips(source: Source, request: Request) -> list[Clip]:
    splits = list(dict.fromkeys(split_commas(",".join(request.splits).lower())))
    for split in splits:
        if split not in MOTION_DECODE:
            raise unknown_name("split", split, MOTION_DECODE)
    if source == "samples":
        return clips.sample_clips(splits or list(MOTION_DECODE))
    found: list[Clip] = []
    if source == "motiondecode":
        root = request.datasets_root or clips.DEFAULT_ROOT
        for split in splits or totals.PRIMARY:
            found += clips.motion_decode_clips(root, split, download=request.download)
        return found
    hints = MotionOptions(request.motion_fps, request.motion_quat)
    for word in request.motions:
        name, _, rest = ("", "", word) if Path(word).exists() else word.partition("=")
        path = Path(rest or name).expanduser()
        folder = (path if path.is_dir() else path.parent).resolve()
        split = (rest and name) or folder.name
        if file_stem(split) in _OUR_FOLDERS:
            raise InputError(f"a split cannot be called {split}; rename it, as in NAME={path}")
        first = sum(clip.split == split for clip in found)
        found += [
            clip.model_copy(update={"index": first + clip.index})
            for clip in clips.folder_clips(path, split, hints)
        ]
    if len({clip.test for clip in found}) < len(found):
        raise InputError("two clips have the same split and name; rename one, as in NAME=FOLDER")
    return found


class TrackingSuite(Suite):
    kind: Literal["tracking"] = "tracking"
    source: Source
    clips: list[Clip]
    role = "tracker"
    merit_name = "return"
    options = (
        *("splits", "motions", "datasets_root", "download", "skip_existing", "tests"),
        *("motion_fps", "motion_quat", "published", "friction", "payload"),
    )

    @classmethod
    def open(
        cls, word: str, request: Request, cast: PolicyLookup
    ) -> tuple[Suite, list[Case], PoliciesAndRobot]:
        chosen, source = cast(PUBLISHED_ROBOT if request.published else None), _source_of(request)
        own = [clips.own_clip(policy) for policy in chosen.policies if policy.file.own_motion]
        if len(own) == len(chosen.policies) and source != "samples":
            raise InputError(f"{own[0].name} tracks only its own motion; name no others")
        found = [*(_shared_clips(source, request) if len(own) < len(chosen.policies) else []), *own]
        names = [name for clip in found for name in (clip.split, clip.name, clip.test)]
        for test in (tests := split_commas(request.tests)):
            if test not in names:
                raise unknown_name("clip", test, [clip.test for clip in found])
        found = [c for c in found if not tests or {c.split, c.name, c.test} & set(tests)]
        if not found:
            raise InputError("there are no sample clips of that split; name some with --motions")
        # The own clips stay even if they are not run, since they tell which trackers know only one.
        kept = [clip for clip in found if not clip.tracker] + own
        return cls(source=source, clips=kept), [Case(clip.test) for clip in found], chosen

    @cached_property
    def _by_test(self) -> dict[str, Clip]:
        return {clip.test: clip for clip in self.clips}

    @cached_property
    def _one_motion_trackers(self) -> set[str | None]:
        return {clip.tracker for clip in self.clips}

    @property
    def name(self) -> str:
        return "motiondecode" if self.source == "motiondecode" else "tracking"

    @property
    def own_files(self) -> list[UserFiles]:
        return [clip.own for clip in self.clips]

    def difference_from(self, other: Suite) -> str | None:
        assert isinstance(other, TrackingSuite)
        if self.source != other.source:
            return f"the clips come from different places ({self.source} and {other.source})"
        for clip in self.clips:
            # A tracker's own clip changes with its weights, which is for others to notice.
            if not clip.tracker and other._by_test.get(clip.test, clip).content != clip.content:
                return f"the clip {clip.test} changed"
        return None

    def joined(self, later: Suite) -> Suite:
        """A clip keeps the index that its trajectories are named by."""
        assert isinstance(later, TrackingSuite)
        added = [clip for clip in later.clips if clip.test not in self._by_test]
        return type(self)(source=self.source, clips=self.clips + added)

    @property
    def score_columns(self) -> list[str]:
        return ["termination_reason", "termination_motion_t", *METRICS, "root_error_convention"]

    def physics(self, *, published: bool) -> Physics:
        return Physics(step_s=0.005, steadies_gains=False) if published else Physics()

    def runs_on(self, policy: str, case: Case) -> bool:
        tracker = self._by_test[case.test].tracker
        return tracker == policy if tracker else policy not in self._one_motion_trackers

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        with error_context("the protocol scores the bodies of a G1"):
            for body in BODIES:
                robot.frame_id(body)
        for clip in self.clips:
            clip.motion(robot)
        return []

    def plan(
        self, case: Case, robot: Robot, store: Path | None = None
    ) -> tuple[TrackingPlan, Floor]:
        return TrackingPlan(motion=self._by_test[case.test].motion(robot, store)), Floor()

    def _trajectory_file(self, policy: str, case: Case) -> str:
        clip = self._by_test[case.test]
        name = f"{clip.index:02}_{file_stem(clip.name)}.npz"
        return f"{file_stem(clip.split)}/trajectories/{file_stem(policy)}/seed_0/{name}"

    def score(self, finished: FinishedRun) -> RunScores:
        clip = self._by_test[finished.case.test]
        trajectory = trajectory_of(finished.recorder, finished.policy, str(clip.path))
        return RunScores(metrics_of(trajectory), trajectory_bytes(trajectory))

    def keep(self, folder: Path, run: Run, attachment: bytes) -> None:
        write_bytes(folder / (file := self._trajectory_file(run.policy, run.case)), attachment)
        ScoreCache(folder).add(file, run.scores)

    def merit(self, run: Run) -> float:
        return run.scores.get(totals.RETURN, 0.0)

    def rescore(self, results: "Results") -> list[Run]:
        unreadable, ledger = [], ScoreCache(results.folder.path)
        for run in (run for run in results if not run.broke):
            if ledger.has(file := self._trajectory_file(run.policy, run.case), run.scores):
                continue
            try:
                scores = metrics_of(read_trajectory(results.folder.path / file))
            except InputError:
                unreadable.append(run)
            else:
                if scores != run.scores:
                    results.add(run.model_copy(update={"scores": scores}))
                ledger.add(file, scores)
        return unreadable

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        by_split = {clip.split: [] for clip in self.clips}
        for run in runs:
            by_split[self._by_test[run.case.test].split].append(totals.counted(run.scores))
        return totals.totals({split: rows for split, rows in by_split.items() if rows})

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        tables = totals.tables(summary["title"], summary["policies"], [_NOTES[self.source]])
        as_published = summary["published"] and self.source == "motiondecode"
        return [*tables, totals.leaderboard()] if as_published else tables

    def finish(self, results: "Results", summary: dict[str, Any]) -> None:
        by_split, folder = defaultdict(list), results.folder.path.absolute()
        motion_paths = {clip.test: str(clip.path) for clip in self.clips}
        for label in results.labels:
            for run in results.runs_of(label, (Case(clip.test) for clip in self.clips)):
                clip = self._by_test[run.case.test]
                row = upstream_files.row_for(
                    f"{folder}/{self._trajectory_file(label, run.case)}",
                    totals.counted(run.scores),
                    policy=label,
                    policy_config=label,
                    motion_index=clip.index,
                    motion_path=motion_paths[clip.test],
                    seed=0,
                )
                by_split[file_stem(clip.split)].append(row)
        official = self.source == "motiondecode"
        upstream_files.write(results.folder.path, by_split, is_motion_decode=official)
