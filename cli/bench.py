import itertools
from pathlib import Path

from ..bench import failure_videos, runner
from ..bench.campaign import Campaign, Conditions
from ..bench.report import replay_command
from ..bench.results import Folder, Results
from ..bench.scenarios.built_in import NAME as BUILT_IN_SCENARIOS
from ..bench.scenarios.sources import open_suite
from ..bench.scenarios.suite import ScenarioSuite
from ..bench.suite import Case
from ..bench.tours import DEFAULT_SEEDS, PUBLISHED_ROBOT, TourSuite
from ..policies.policy import PolicySource
from ..sim.documents import validate
from ..sim.errors import InputError
from ..sim.files import digest_of, file_stem
from ..sim.robot import robot_names
from . import options
from .output import print_json, say, warn, with_progress
from .report import clips_per_policy, publish


def bench(
    suite: str,
    /,
    *policies: str,
    seeds: str | None = None,
    tests: str | None = None,
    repeats: int | None = None,
    robot: options.Robot = None,
    published: bool = False,
    delay: float = 0,
    friction: float | None = None,
    payload: float = 0,
    commercial: bool = False,
    force: bool = False,
    jobs: options.Jobs = None,
    out: Path | None = None,
    videos: str = str(failure_videos.DEFAULT_PER_POLICY),
    dry_run: bool = False,
    trust_code: options.TrustCode = False,
    json: options.Json = False,
) -> None:
    """Score policies on a suite. Running it again finishes what is missing.

    Parameters
    ----------
    suite
        tour, tour90, scenarios, a suite folder, or datasets/org/name[@rev].
    policies
        Catalogue names, files, folders, Hub ids, or all. LABEL=POLICY renames one.
    seeds
        For the tours, such as 0-499 or 3,7,10-12. Default: 0-19.
    tests
        For scenario suites: only these test ids or categories, separated by commas.
    repeats
        For scenario suites: this many repeats of each test.
    published
        Use the published protocol's robot model, physics and wiring, and compare with its table.
    delay
        Extra actuator delay, in ms.
    friction
        Lower the feet's friction to this.
    payload
        Extra mass on the chest, in kg.
    commercial
        Leave out the policies whose terms rule out use by a company.
    force
        Run a suite that asks for another robot or protocol.
    out
        The result folder. Default: one under runs/, named after the campaign.
    videos
        How many failures of each policy to film: a number, all or none.
    dry_run
        Check everything and say what would run, but run and write nothing.
    """
    clips, processes = clips_per_policy(videos), options.processes(jobs)
    conditions = validate(
        Conditions, {"delay_ms": delay, "friction": friction, "payload_kg": payload}
    )
    is_tour = suite.lower() in ("tour", "tour90")
    misplaced = {"--tests": tests, "--repeats": repeats} if is_tour else {"--seeds": seeds}
    for flag in (flag for flag, value in misplaced.items() if value is not None):
        raise InputError(
            f"{flag} does not apply to {suite}; use "
            f"{'--seeds' if is_tour else '--tests and --repeats'}"
        )

    chosen: TourSuite | ScenarioSuite
    if is_tour:
        chosen = validate(TourSuite, {"kind": suite.lower()})
        cases = chosen.cases(DEFAULT_SEEDS if seeds is None else seeds)
        default_robot = PUBLISHED_ROBOT if published else None
    else:
        chosen, cases = open_suite(suite), []
        wanted = chosen.benchmark.requires.robot
        default_robot = wanted if wanted in robot_names() and "all" in policies else None
    sources, robot_source = options.policies_and_robot(
        policies, robot or default_robot, published=published, trust_code=trust_code
    )
    if isinstance(chosen, ScenarioSuite):
        if suite.lower() == BUILT_IN_SCENARIOS:
            chosen = open_suite(suite, robot_source.family)
        if mismatch := chosen.incompatibility(robot_source.family):
            if not force:
                raise InputError(f"{suite} does not fit: {mismatch}; add --force to run it anyway")
            warnings = [*chosen.warnings, f"The suite was forced: {mismatch}."]
            chosen = chosen.model_copy(update={"forced": True, "warnings": warnings})
        cases = chosen.cases(options.listed(tests), repeats)

    campaign = Campaign(
        suite=chosen,
        robot=robot_source,
        physics=chosen.physics(published=published).model_copy(
            update={"payload_kg": conditions.payload_kg}
        ),
        published=published,
        conditions=conditions,
        policies=_for_companies(sources) if commercial else sources,
    )
    options.warn_of_assumptions(campaign.policies)
    campaign = runner.checked(campaign, cases)
    out = out or _default_folder(campaign)
    if dry_run:
        return _describe(campaign, cases, out, json)

    with Results.extending(out, campaign) as results:
        missing = runner.missing_runs(
            results, [policy.label for policy in campaign.policies], cases
        )
        say(
            f"{campaign.title}: {len(missing)} runs to make"
            + f", {len(results.runs)} already in {out}" * bool(results.runs)
        )
        try:
            for _ in with_progress(
                runner.make_runs(results, missing, processes), len(missing), "Running"
            ):
                pass
        except KeyboardInterrupt:
            say(f"{len(results.runs)} runs are kept in {out}. The same command finishes the rest.")
            raise
        publish(results, clips, json)
        if failed := next((run for run in results.runs if not run.completed), None):
            say(f"Watch a failure: {replay_command(out, failed)}")
    return None


def _for_companies(sources: list[PolicySource]) -> list[PolicySource]:
    for source in sources:
        if source.file.licence.restrictions:
            say(f"Left out by --commercial: {source.label} ({source.file.licence.describe()}).")
    if not (allowed := [source for source in sources if not source.file.licence.restrictions]):
        raise InputError("--commercial leaves no policy to run")
    return allowed


def _default_folder(campaign: Campaign) -> Path:
    """The same command finds the same folder, and so resumes.

    A changed one gets the next number.
    """
    labels = [policy.label for policy in campaign.policies]
    who = labels if len(labels) <= 3 else [f"{len(labels)}_policies_{digest_of(labels)[:4]}"]
    words = [campaign.suite.name, *["published"] * campaign.published, *who]
    name = "-".join(map(file_stem, words))
    folders = (Path("runs", name + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    return next(folder for folder in folders if not Folder(folder).conflict_with(campaign))


def _describe(campaign: Campaign, cases: list[Case], out: Path, json: bool) -> None:
    labels = [policy.label for policy in campaign.policies]
    if conflict := Folder(out).conflict_with(campaign):
        raise InputError(f"cannot add to {out}: {conflict}; choose another --out")
    runs = (
        len(runner.missing_runs(Results(out), labels, cases))
        if Folder(out).manifest.exists()
        else len(labels) * len(cases)
    )
    for warning in campaign.warnings:
        warn(warning)
    if json:
        print_json(
            {
                "title": campaign.title,
                "policies": labels,
                "cases": len(cases),
                "runs": runs,
                "out": str(out),
            }
        )
    else:
        print(f"{campaign.title}: would make {runs} runs of {', '.join(labels)} in {out}")
