"""Writing to the Hub: a suite as a leaderboard, and scores into a policy's repository."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ....files import hub
from ....files.documents import read_yaml, read_yaml_value
from ....files.errors import InputError, RefusedError, error_context
from ....policies.importers.export import ImportOptions
from ....policies.lookup import PolicyFinder
from ....policies.source import PolicySource
from ....sim.robots import built_in_robot, robot_names
from ...campaign.results import Results
from .definition import ScenarioTests
from .result_json import FILE_NAME, HARNESS
from .schema import PROTOCOL
from .sources import open_suite
from .suite import ScenarioSuite


@dataclass
class Upload:
    """One commit that is ready to be sent to the Hub."""

    repo: hub.HubRepo
    """Its revision is the parent commit, if the repository exists."""
    message: str
    files: dict[str, bytes]
    deleted: list[str] = field(default_factory=list)

    def send(self, *, pull_request: bool) -> str:
        """Makes the commit and returns its address. Without access it opens a pull request."""
        import huggingface_hub as hf
        from huggingface_hub.errors import HfHubHTTPError

        def commit(create_pr: bool) -> str:
            operations = [
                *(hf.CommitOperationAdd(name, content) for name, content in self.files.items()),
                *(hf.CommitOperationDelete(name) for name in self.deleted),
            ]
            info = hf.create_commit(
                self.repo.id,
                operations,
                commit_message=self.message,
                repo_type=self.repo.type,
                parent_commit=self.repo.revision,
                create_pr=create_pr,
            )
            return info.pr_url or info.commit_url

        with hub.hub_errors(self.repo):
            if self.repo.revision is None:
                hf.create_repo(self.repo.id, repo_type=self.repo.type, exist_ok=True)
            try:
                return commit(pull_request)
            except HfHubHTTPError as error:
                if error.response.status_code == 403 and not pull_request:
                    return commit(True)
                if error.response.status_code in (409, 412):
                    reason = "its main branch has moved since; run again on the new commit"
                    raise RefusedError(f"cannot write to {self.repo}", [reason]) from None
                raise


def _as_yaml(document: Any) -> bytes:
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=1000).encode()


def prepare_suite(folder: Path, target: hub.HubRepo) -> Upload:
    """Prepares the commit that publishes a suite folder as a dataset with a leaderboard."""
    import huggingface_hub as hf

    suite = open_suite(str(folder.absolute()))
    benchmark = suite.benchmark
    if not benchmark.tasks:
        raise InputError(f"{folder / 'benchmark.yaml'}: tasks: a leaderboard needs at least one")
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    # Only what belongs to a suite: whatever else lies in the folder must not become public.
    wanted = [
        path
        for path in paths
        if not any(part.startswith(".") for part in path.parts)
        and (
            path.parts[0] in ("benchmark.yaml", "data", "calibration", "tools", benchmark.license)
            or path.parts[0].partition(".")[0].isupper()
        )
    ]
    files = {path.as_posix(): (folder / path).read_bytes() for path in wanted}

    with hub.hub_errors(target):
        exists = hf.repo_exists(target.id, repo_type="dataset")
    older_tasks, deleted, target = [], [], target._replace(revision=None)
    if exists:
        published, target = hub.download(target)
        deleted = [
            name
            for path in published.glob("data/*/*")
            if (name := path.relative_to(published).as_posix()) not in files
        ]
        older_tasks = _tasks_to_keep(published, suite, target)
    harness = {"name": HARNESS, "protocol": PROTOCOL}
    tasks = [
        {
            "id": benchmark.public_id(task),
            "config": task.scope.config[0]
            if len(task.scope.config or ()) == 1 and task.scope.config
            else "all",
            "split": "test",
            "harness": dict(harness),
        }
        for task in benchmark.tasks
    ]
    current = {task["id"] for task in tasks}
    files["eval.yaml"] = _as_yaml(
        {
            "name": benchmark.title or benchmark.name,
            "description": benchmark.description or "",
            "evaluation_framework": HARNESS,
            "tasks": [task for task in older_tasks if task.get("id") not in current] + tasks,
        }
    )
    files.setdefault("README.md", _card(suite, target))
    return Upload(target, f"Publish {benchmark.name} version {benchmark.version}", files, deleted)


def _tasks_to_keep(
    published: Path, suite: ScenarioTests, repo: hub.HubRepo
) -> list[dict[str, Any]]:
    if not (published / "eval.yaml").is_file():
        return []
    evaluation = read_yaml(published / "eval.yaml")
    if (framework := evaluation.get("evaluation_framework")) != HARNESS:
        raise RefusedError(
            f"cannot publish to {repo}", [f"its leaderboard belongs to the harness {framework}"]
        )
    earlier = open_suite(str(published))
    scoring = [
        (s.raw_rows, s.settings, s.benchmark.tasks, s.benchmark.requires) for s in (earlier, suite)
    ]
    if scoring[0] != scoring[1] and suite.benchmark.version <= earlier.benchmark.version:
        reason = (
            f"its tests changed, so raise version above {earlier.benchmark.version} in "
            "benchmark.yaml"
        )
        raise RefusedError(f"cannot publish to {repo}", [reason])
    return evaluation.get("tasks") or []


def _card(suite: ScenarioTests, repo: hub.HubRepo) -> bytes:
    benchmark = suite.benchmark
    paths = {"all": "data/*/test.jsonl"} | {
        row.config: f"data/{row.config}/test.jsonl" for row in suite.rows.values()
    }
    front = {"license": benchmark.license} if benchmark.license else {}
    configs = [
        {"config_name": name, "data_files": [{"split": "test", "path": path}]}
        for name, path in paths.items()
    ]
    body = (
        f"# {benchmark.title or benchmark.name}\n\n{benchmark.description or ''}\n\n    surefoot "
        f"bench datasets/{repo.id} POLICY\n"
    )
    return b"---\n" + _as_yaml(front | {"configs": configs}) + b"---\n\n" + body.encode()


def prepare_scores(results: Results) -> list[Upload]:
    """Prepares a commit for each policy's repository, unless there is any reason to refuse."""
    campaign, what = results.campaign, f"cannot submit {results.folder.path}"
    if not isinstance(suite := campaign.suite, ScenarioSuite):
        raise RefusedError(what, [f"{suite.name} has no leaderboard on the Hub"])
    by_policy = {label: results.runs_of(label) for label in results.labels}
    tasks = {
        label: [suite.leaderboard(runs, task) for task in suite.benchmark.tasks]
        for label, runs in by_policy.items()
    }
    path = results.folder.path / FILE_NAME
    try:
        stored = json.loads(path.read_bytes())
        generated_at = stored["generatedAt"]
        intact = list(stored["tasks"].values()) == list(tasks.values())
    except (OSError, ValueError, LookupError):
        generated_at, intact = "", False
    stale = (
        f"{FILE_NAME} is missing or does not match the runs; run `surefoot report` on the folder"
    )
    reasons = [] if intact else [stale]
    reasons += _local_reasons(results, suite, tasks)
    if suite.origin.source == "hub" and suite.origin.endpoint == hub.endpoint():
        reasons += _hub_reasons(results, suite)
    if reasons:
        raise RefusedError(what, reasons)
    return [
        _scores_upload(results, suite, campaign.policy(label), tasks[label], generated_at)
        for label in tasks
    ]


def _local_reasons(
    results: Results, suite: ScenarioTests, tasks: dict[str, list[dict[str, Any]]]
) -> Iterator[str]:
    campaign, expected = results.campaign, set(suite.cases())
    if suite.origin.source != "hub":
        yield "the suite did not come from the Hub; run it as datasets/org/name"
    elif suite.origin.endpoint != hub.endpoint():
        yield f"it was run against {suite.origin.endpoint}, not {hub.endpoint()}"
    if suite.forced:
        yield "it was forced onto a robot or protocol that the suite does not ask for"
    if conditions := campaign.conditions.describe():
        yield f"it was run with {' and '.join(conditions)}"
    family = campaign.robot.family
    if family not in robot_names() or campaign.robot.digest != built_in_robot(family).digest:
        yield "it was not run on the standard model of a built-in robot"
    for policy in campaign.policies:
        runs = results.runs_of(policy.label)
        if not policy.hub:
            yield (
                f"{policy.label} did not come from the Hub, so it has no repository for its scores"
            )
        if {run.case for run in runs} != expected:
            yield (
                f"{policy.label} has {len(runs)} runs where the suite has {len(expected)}; "
                "run it whole, without --tests or --repeats"
            )
        if broken := sum(run.broke for run in runs):
            yield f"{policy.label} has {broken} runs that broke"
        values = [
            task["value"] for task in tasks.get(policy.label, []) if task["value"] is not None
        ]
        if not values or not all(map(math.isfinite, values)):
            yield f"{policy.label} has no scores"
    for repo, count in Counter(p.hub.partition("@")[0] for p in campaign.policies if p.hub).items():
        if count > 1:
            yield f"{repo} appears more than once"


def _hub_reasons(results: Results, suite: ScenarioTests) -> Iterator[str]:
    import huggingface_hub as hf

    campaign = results.campaign
    repo = hub.HubRepo(suite.origin.id or "", suite.origin.sha, "dataset")
    with hub.hub_errors(repo):
        history = [
            commit.commit_id for commit in hf.list_repo_commits(repo.id, repo_type="dataset")
        ]
    if repo.revision not in history:
        yield f"{repo} is not in the history of its main branch"
        return
    folder, _ = hub.download(repo, again=True)
    if not open_suite(str(folder)).has_the_tests_of(suite):
        yield f"the tests that were run differ from those of {repo}"
    evaluation = read_yaml(folder / "eval.yaml") if (folder / "eval.yaml").is_file() else {}
    if (framework := evaluation.get("evaluation_framework")) != HARNESS:
        accepted = (
            f"accepts only results from the harness {framework}"
            if framework
            else "has no eval.yaml"
        )
        yield f"datasets/{repo.id} {accepted}, and these are Surefoot's"
    else:
        listed = {task.get("id"): task for task in evaluation.get("tasks") or []}
        for task_id in map(suite.benchmark.public_id, suite.benchmark.tasks):
            if (listed.get(task_id, {}).get("harness") or {}).get("name") != HARNESS:
                yield f"its eval.yaml does not list {task_id} for Surefoot"
    # Finding runs no code.
    finder = PolicyFinder(ImportOptions(robot=campaign.robot), trust_code=True)
    for policy in campaign.policies:
        if model := hub.parse_hub_id(policy.hub or ""):
            hub.download(model, PolicyFinder.HUB_FILES, again=True)
            if policy.digest not in [source.digest for source in finder.find(str(model))]:
                yield f"the policy that was run differs from {model}"


class _Quoted(str):
    """The Hub needs the date as text, which YAML would otherwise read as a timestamp."""


yaml.SafeDumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
)


def _scores_upload(
    results: Results,
    suite: ScenarioTests,
    policy: PolicySource,
    tasks: list[dict[str, Any]],
    date: str,
) -> Upload:
    repo = hub.parse_hub_id(policy.hub or "")
    assert repo and suite.origin.id
    name = f".eval_results/{suite.origin.id.replace('/', '__')}.yaml"
    path = hub.download(repo, PolicyFinder.HUB_FILES)[0] / name
    with error_context(f"{repo.id}/{name}"):
        earlier = (read_yaml_value(path) or []) if path.is_file() else []
    try:
        by_task = {
            (e["dataset"]["id"], e["dataset"]["task_id"]): e | {"value": e["value"]}
            for e in earlier
        }
    except (TypeError, KeyError):
        by_task = None
    if by_task is None or not isinstance(earlier, list):
        raise RefusedError(
            f"cannot write to {repo.id}",
            [f"{name} is not a list of results, and would be overwritten"],
        )
    campaign = results.campaign
    stamp = (
        f"{HARNESS}@{campaign.versions['surefoot']} mujoco@{campaign.versions['mujoco']} "
        f"protocol={PROTOCOL} "
        f"policy@{(repo.revision or '')[:12]} "
        f"{campaign.robot.file.name}@{campaign.robot.digest[:12]}"
    )
    fresh = [
        {
            "dataset": {
                "id": suite.origin.id,
                "task_id": task["taskId"],
                "revision": suite.origin.sha,
            },
            "value": task["value"],
            "date": date,
            "notes": (
                f"metric={task['metric']} tests={task['tests']} runs={task['cells']} "
                f"95%CI={task['ci95']} {stamp}"
            ),
        }
        for task in tasks
        if task["value"] is not None
    ]
    replaced = [(suite.origin.id, entry["dataset"]["task_id"]) for entry in fresh]
    kept = [e for e in earlier if (e["dataset"]["id"], e["dataset"]["task_id"]) not in replaced]
    entries = [
        entry | ({"date": _Quoted(entry["date"])} if "date" in entry else {})
        for entry in kept + fresh
    ]
    return Upload(repo, f"Add {suite.name} results from Surefoot", {name: _as_yaml(entries)})
