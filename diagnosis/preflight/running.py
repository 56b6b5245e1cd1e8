"""From a preflight's flags to its subjects, and their trials spread over worker processes."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from ...files.errors import InputError, Notify
from ...files.pool import WorkerOptions
from ...files.user_files import PORTABLE, without_folders
from ...policies.motions import MotionOptions, QuaternionOrder, read_motion
from ...sim.conditions import Conditions
from ...sim.model import Physics
from ...sim.robots import RobotSource, load_robot
from ..check_trials import trial_motions
from ..jobs import Job, TrialOptions, open_workers
from ..margins import DIRECTIONS_DEG, Probe
from ..options import ConditionOptions
from ..routine import Subject
from .imperfect import IMPERFECT, usual_imperfections
from .loop_rate import measure_loop_rate
from .runs import run_routine
from .trials import Lost, Trials, check_wiring, measure_margin, measure_vibration

IMPERFECT_SEEDS = range(3)
_FIRST_STAGE_SHARE = 0.1


class PreflightOptions(ConditionOptions, TrialOptions):
    """The flags of `surefoot preflight`, which are also the keywords of `preflight`."""

    motors: Literal["ideal", "real"] = IMPERFECT.motors
    """The imperfect robot's motors. Real ones have friction, and lose torque with speed."""
    noise: float = Field(default=IMPERFECT.noise, ge=0, le=10)
    """The imperfect robot's sensor noise. 1 is what stock tasks train with. A fitted robot has
    its measured noise by default."""
    randomize: float = Field(default=IMPERFECT.randomize, ge=0, le=10)
    """The imperfect robot's errors in mass, centre of mass, friction, gains and strength."""
    delay: float = Field(default=IMPERFECT.delay_ms, ge=0, le=1000)
    """The imperfect robot's actuator delay, in ms. A fitted robot has its own by default."""
    motion: Path | None = None
    """For trackers: the motion to follow. Default: the tracker's own."""
    motion_fps: float | None = Field(default=None, ge=1, le=1000)
    """The rate of a motion file that does not state it."""
    motion_quat: QuaternionOrder | None = None
    """The quaternion order of a motion file that does not state it."""
    out: Path | None = None
    """A folder for the report and the recordings. Default: a new one, runs/preflight."""

    def imperfections_of(self, robot: RobotSource) -> Conditions:
        """Returns the robot's usual imperfections, with any flags that were given over them."""
        return self.conditions(Physics(), usual_imperfections(robot))

    def subjects_with_motion(self, policies: Sequence[str], notify: Notify) -> list[Subject]:
        """Finds the policies and their robot, and gives trackers the motion of `--motion`."""
        if not self.motion:
            if self.motion_fps or self.motion_quat:
                raise InputError(
                    "--motion-fps and --motion-quat describe a file; name it with --motion"
                )
            return self.subjects(policies, notify)
        subjects = self.subjects(policies, notify, "tracker")
        hints = MotionOptions(self.motion_fps, self.motion_quat)
        warnings: list[str] = []
        motion = read_motion(
            self.motion, load_robot(subjects[0].robot), hints, warn=warnings.append
        )
        for warning in warnings:
            notify(warning)
        return [each._replace(motion=motion, motion_warnings=tuple(warnings)) for each in subjects]


def trials_of(subject: Subject) -> Trials:
    """Returns a policy's trials before any is run, and refuses one that has no preflight."""
    policy, robot, motion, _ = subject
    if policy.file.role == "manipulator":
        raise InputError(
            f"{policy.label} is for an arm, and preflight is for walkers and trackers; "
            "try it with `surefoot bench manipulation`"
        )
    if motion and policy.file.own_motion:
        raise InputError(f"{policy.label} knows only its own motion; leave out --motion")
    if policy.file.role == "tracker" and not motion:
        # What is doubtful about its own motion comes with the wiring check's warnings.
        motion = trial_motions(subject, warn=lambda _: None)[-1]
    # The recordings must not keep the paths of the user's folders.
    policy = policy.model_validate(policy.model_dump(mode="json", context=PORTABLE))
    robot = robot.model_validate(robot.model_dump(mode="json", context=PORTABLE))
    return Trials(Subject(policy, robot, motion))


def _first_jobs(trials: Trials, conditions: Conditions | None) -> Iterator[Job]:
    """These tell whether the others are worth their time."""
    yield Job(run_routine, trials.subject)
    if conditions:
        yield Job(check_wiring, trials.subject)


def _later_jobs(trials: Trials, conditions: Conditions | None) -> Iterator[Job]:
    if trials.works:
        for key in trials.margin_keys:
            for direction_deg in DIRECTIONS_DEG if key == "push_n" else [0]:
                yield Job(measure_margin, trials.subject, (Probe(key, direction_deg),))
    if trials.stands and conditions:
        for seed in IMPERFECT_SEEDS:
            yield Job(run_routine, trials.subject, (conditions, seed))
        yield Job(measure_vibration, trials.subject, (conditions,))


def _lost(job: Job, reason: str) -> tuple[str, Lost]:
    return job.subject.policy.label, Lost(without_folders(reason))


def run_trials(
    everyone: Sequence[Trials],
    conditions: Conditions | None,
    workers: WorkerOptions,
    on_progress: Callable[[float], object],
) -> None:
    """Runs each policy's trials. Without the imperfect robot's `conditions`, only its margins."""
    by_label = {trials.subject.policy.label: trials for trials in everyone}
    shares = itertools.pairwise((0, _FIRST_STAGE_SHARE, 1))
    with open_workers([trials.subject for trials in everyone], workers, _lost) as pool:
        for stage, (start, end) in zip((_first_jobs, _later_jobs), shares, strict=True):
            jobs = [job for trials in everyone for job in stage(trials, conditions)]
            results = pool.map(job for job in jobs if not by_label[job.subject.policy.label].lost)
            for done, (label, result) in enumerate(results, 1):
                by_label[label].add(result)
                on_progress(start + (end - start) * done / len(jobs))
        for trials in everyone:  # One at a time, since other work would slow a program's loop.
            has_run = trials.ideal and trials.ideal.result.outcome != "error" and not trials.lost
            if trials.subject.policy.file.program and has_run and conditions:
                ((_, result),) = pool.map([Job(measure_loop_rate, trials.subject)])
                trials.add(result)
