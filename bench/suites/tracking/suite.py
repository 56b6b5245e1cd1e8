"""Motion tracking as a suite: one case for each clip."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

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
from ...campaign.campaign import Campaign
from ...campaign.options import PublishedOptions
from ...campaign.runs import Case, Journal, Run
from ...campaign.scoring import FinishedRun, RunScores, Scoring
from ...campaign.suite import PoliciesAndRobot, PolicyLookup, Suite
from . import clips, totals, upstream_files
from .clips import MOTION_DECODE, Clip
from .metrics import BODIES, METRICS, metrics_of
from .score_cache import ScoreCache
from .trajectories import read_trajectory, trajectory_bytes, trajectory_of

PUBLISHED_ROBOT = "g1_motiondecode"
Source = Literal["samples", "motiondecode", "folders"]

_OUR_FOLDERS = {"recordings", "videos", "inputs", "shrunk", clips.OWN}
_NOTES = {
    "samples": "These are Surefoot's sample clips, not MotionDecode's: the scores belong on no "
    "other leaderboard.",
    "motiondecode": "Unverified against MotionDecode's leaderboard: see docs/tracking.md.",
    "folders": "These clips are your own choice: the scores belong on no other leaderboard.",
}


class TrackingOptions(PublishedOptions):
    """The options of the tracking suite."""

    tests: str | None = None
    """Only these clips or splits, separated by commas."""
    splits: list[str] = []
    """Any of locomotion, manipulation, ground and dance."""
    motions: list[str] = []
    """Your own folders or files, each a split. NAME=FOLDER renames one."""
    datasets_root: Path | None = None
    """Run MotionDecode from this folder. With --download the default is datasets/motiondecode."""
    download: bool = False
    """Fetch MotionDecode's splits at their pinned revisions."""
    skip_existing: bool = False
    """Check and rescore the trajectories that are kept, and redo any that is damaged."""
    motion_fps: float | None = Field(default=None, ge=1, le=1000)
    """The frame rate of motion files that do not state it."""
    motion_quat: Literal["wxyz", "xyzw"] | None = None
    """The quaternion order of your motion files, unless their labels or body positions show it."""
    policy: tuple[str, ...] = ()
    """A policy, as NAME=PATH. This and the next two are the flags of MotionDecode's runner."""
    output_dir: Path | None = None
    """The same as --out."""
    max_workers: int | None = None
    """The same as --jobs."""

    def selects(self, clip: Clip) -> bool:
        """Whether `--tests` leaves a clip in."""
        tests = set(split_commas(self.tests))
        return not tests or bool(tests & {clip.split, clip.name, clip.test})


def _kept_path(clip: Clip) -> str:
    """Where the result folder keeps its copy of a clip."""
    return f"inputs/{clip.user_files.kept_name(clip.file)}"


def _source_of(options: TrackingOptions) -> Source:
    official = options.download or options.datasets_root
    if options.motions and (official or options.splits):
        raise InputError(
            "--motions names its own splits; drop --splits, --download and --datasets-root"
        )
    if (options.motion_fps or options.motion_quat) and not options.motions:
        raise InputError("--motion-fps and --motion-quat describe the files of --motions")
    return "folders" if options.motions else "motiondecode" if official else "samples"


def _shared_clips(source: Source, options: TrackingOptions) -> list[Clip]:
    splits = list(dict.fromkeys(split_commas(",".join(options.splits).lower())))
    for split in splits:
        if split not in MOTION_DECODE:
            raise unknown_name("split", split, MOTION_DECODE)
    if source == "samples":
        return clips.sample_clips(splits or list(MOTION_DECODE))
    found: list[Clip] = []
    if source == "motiondecode":
        root = options.datasets_root or clips.DEFAULT_ROOT
        for split in splits or totals.PRIMARY:
            found += clips.motion_decode_clips(root, split, download=options.download)
        return found
    hints = MotionOptions(options.motion_fps, options.motion_quat)
    for argument in options.motions:
        name, _, rest = ("", "", argument) if Path(argument).exists() else argument.partition("=")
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
    """Following motion clips, by MotionDecode's protocol."""

    kind: str = "tracking"
    source: Source
    clips: list[Clip]
    role = "tracker"
    Options = TrackingOptions

    @classmethod
    def open(
        cls, name: str, options: TrackingOptions, lookup: PolicyLookup
    ) -> tuple[Self, PoliciesAndRobot]:
        chosen = lookup(PUBLISHED_ROBOT if options.published else None)
        source = _source_of(options)
        own = [clips.own_clip(policy) for policy in chosen.policies if policy.file.own_motion]
        if len(own) == len(chosen.policies) and source != "samples":
            raise InputError(f"{own[0].name} tracks only its own motion; name no others")
        found = [*(_shared_clips(source, options) if len(own) < len(chosen.policies) else []), *own]
        names = [name for clip in found for name in (clip.split, clip.name, clip.test)]
        for test in split_commas(options.tests):
            if test not in names:
                raise unknown_name("clip", test, [clip.test for clip in found])
        if not (found := list(filter(options.selects, found))):
            raise InputError("there are no sample clips of that split; name some with --motions")
        # The own clips stay even if they are not run, since they tell which trackers know only one.
        kept = [clip for clip in found if not clip.tracker] + own
        return cls(source=source, clips=kept), chosen

    def chosen_cases(self, options: TrackingOptions) -> list[Case]:
        return [Case(clip.test) for clip in self.clips if options.selects(clip)]

    @cached_property
    def by_test(self) -> dict[str, Clip]:
        """Its clips, by their tests' names."""
        return {clip.test: clip for clip in self.clips}

    @cached_property
    def _one_motion_trackers(self) -> set[str | None]:
        return {clip.tracker for clip in self.clips}

    @property
    def name(self) -> str:
        return "motiondecode" if self.source == "motiondecode" else "tracking"

    @property
    def user_files(self) -> list[UserFiles]:
        return [clip.user_files for clip in self.clips]

    def difference_from(self, other: Any) -> str | None:
        if self.source != other.source:
            return f"the clips come from different places ({self.source} and {other.source})"
        for clip in self.clips:
            # A tracker's own clip changes with its weights, which is for others to notice.
            if not clip.tracker and other.by_test.get(clip.test, clip).content != clip.content:
                return f"the clip {clip.test} changed"
        return None

    def joined(self, later: Any) -> Self:
        """A clip keeps the index that its trajectories are named by."""
        added = [clip for clip in later.clips if clip.test not in self.by_test]
        return type(self)(source=self.source, clips=self.clips + added)

    def physics(self, *, published: bool) -> Physics:
        return Physics(step_s=0.005, steadies_gains=False) if published else Physics()

    def runs_on(self, policy: str, case: Case) -> bool:
        tracker = self.by_test[case.test].tracker
        return tracker == policy if tracker else policy not in self._one_motion_trackers

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        with error_context("the protocol scores the bodies of a G1"):
            for body in BODIES:
                robot.frame_id(body)
        return clips.check_clips(self.clips, robot)

    def plan(
        self, case: Case, robot: Robot, store: Path | None = None
    ) -> tuple[TrackingPlan, Floor]:
        return TrackingPlan(motion=self.by_test[case.test].motion(robot, store)), Floor()

    def scoring(self) -> Scoring:
        return TrackingScoring(self)


@dataclass
class TrackingScoring(Scoring):
    """Scores each run from its trajectory, and writes the files of MotionDecode's evaluator."""

    suite: TrackingSuite
    merit_name = "return"
    score_heading = "return (95%)"
    score_columns = (
        "termination_reason",
        "termination_motion_t",
        *METRICS,
        "root_error_convention",
    )

    def _trajectory_file(self, policy: str, case: Case) -> str:
        clip = self.suite.by_test[case.test]
        name = f"{clip.index:02}_{file_stem(clip.name)}.npz"
        return f"{file_stem(clip.split)}/trajectories/{file_stem(policy)}/seed_0/{name}"

    def score(self, finished: FinishedRun) -> RunScores:
        clip = self.suite.by_test[finished.case.test]
        trajectory = trajectory_of(finished.recorder, finished.policy, _kept_path(clip))
        return RunScores(metrics_of(trajectory), trajectory_bytes(trajectory))

    def keep(self, folder: Path, run: Run, attachment: bytes) -> None:
        write_bytes(folder / (file := self._trajectory_file(run.policy, run.case)), attachment)
        ScoreCache(folder).add(file, run.scores)

    def merit(self, run: Run) -> float:
        return run.scores.get(totals.RETURN, 0.0)

    def rescore(self, journal: Journal) -> list[Run]:
        unreadable, cache = [], ScoreCache(journal.file.parent)
        for run in (run for run in journal if not run.broke):
            if cache.has(file := self._trajectory_file(run.policy, run.case), run.scores):
                continue
            try:
                scores = metrics_of(read_trajectory(journal.file.parent / file))
            except InputError:
                unreadable.append(run)
            else:
                if scores != run.scores:
                    journal.add(run.model_copy(update={"scores": scores}))
                cache.add(file, scores)
        return unreadable

    def runs_to_redo(self, options: TrackingOptions, journal: Journal) -> list[Run]:
        damaged = self.rescore(journal) if options.skip_existing else []
        return damaged + super().runs_to_redo(options, journal)

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        by_split = {clip.split: [] for clip in self.suite.clips}
        for run in runs:
            by_split[self.suite.by_test[run.case.test].split].append(totals.counted(run.scores))
        return totals.totals({split: rows for split, rows in by_split.items() if rows})

    def score_text(self, totals: Mapping[str, Any]) -> str:
        score, low, high = (2 * share for share in (totals["score"], *totals["ci95"]))
        return f"{score:.3f} ({low:.2f}-{high:.2f})"

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        tables = totals.tables(summary["title"], summary["policies"], [_NOTES[self.suite.source]])
        as_published = summary["published"] and self.suite.source == "motiondecode"
        return [*tables, totals.leaderboard()] if as_published else tables

    def finish(self, campaign: Campaign, journal: Journal, summary: dict[str, Any]) -> None:
        by_split = defaultdict(list)
        motion_paths = {clip.test: _kept_path(clip) for clip in self.suite.clips}
        for label in journal.labels:
            for run in journal.runs_of(label, (Case(clip.test) for clip in self.suite.clips)):
                clip = self.suite.by_test[run.case.test]
                row = upstream_files.row_for(
                    self._trajectory_file(label, run.case),
                    totals.counted(run.scores),
                    policy=label,
                    policy_config=label,
                    motion_index=clip.index,
                    motion_path=motion_paths[clip.test],
                    seed=0,
                )
                by_split[file_stem(clip.split)].append(row)
        official = self.suite.source == "motiondecode"
        upstream_files.write(journal.file.parent, by_split, is_motion_decode=official)
