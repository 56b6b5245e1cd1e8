"""A preflight's folder: `preflight.json`, `report.html`, `recordings/` and `inputs/`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...diagnosis.assumptions import assumptions_of
from ...diagnosis.finding import Finding, worst_level
from ...diagnosis.preflight.card import Card, Preflight, judge
from ...diagnosis.preflight.catalogue_margins import catalogue_margins
from ...diagnosis.preflight.imperfect import basis_of
from ...diagnosis.preflight.rules import RULES
from ...diagnosis.preflight.running import run_trials, trials_of
from ...diagnosis.preflight.trials import MARGIN_KEYS, Trials
from ...diagnosis.routine import Subject
from ...files.atomic import write_bytes, write_json, write_text
from ...files.documents import read_json
from ...files.errors import InputError, error_context
from ...files.folders import locked_folder
from ...files.paths import unused_path
from ...files.pool import WorkerOptions
from ...files.versions import versions
from ...recordings.measures import MEASURES
from ...sim.conditions import Conditions
from ...sim.robots import Robot, load_robot
from . import preflight_charts as charts
from .pages import REPORT, folder_in_commands, render, replay_command

DOCUMENT = "preflight.json"
_GROUPS = {
    "control": "Does it do as it is told?",
    "load": "What does it ask of the hardware?",
    "margins": "How much can go wrong?",
}


class WrittenPreflight(NamedTuple):
    """A preflight whose commands work from the current folder, and the folder that holds it."""

    preflight: Preflight
    folder: Path

    def as_data(self) -> dict[str, Any]:
        """Returns what `--json` prints."""
        return self.preflight.model_dump(mode="json") | {"out": str(self.folder)}


def _with_commands(preflight: Preflight, folder: Path) -> Preflight:
    """Gives each finding the command that opens its recording, when that lies in `folder`."""

    def with_command(finding: Finding) -> Finding:
        command = finding.recording and replay_command(folder / finding.recording)
        return finding.model_copy(update={"command": command})

    cards = [
        card.model_copy(update={"findings": list(map(with_command, card.findings))})
        for card in preflight.policies
    ]
    return preflight.model_copy(update={"policies": cards})


def _require_room(folder: Path, labels: Sequence[str]) -> None:
    """Refuses a folder in which a preflight of these policies would replace other results."""
    if (folder / DOCUMENT).is_file():
        try:
            earlier = {card["policy"] for card in read_json(folder / DOCUMENT)["policies"]}
        except (KeyError, TypeError):
            raise InputError(f"{folder / DOCUMENT} is damaged; choose another --out") from None
        if others := sorted(map(str, earlier.difference(labels))):
            raise InputError(
                f"{folder} holds the preflight of {', '.join(others)}; choose another --out"
            )
    elif (folder / REPORT).exists() or any(folder.glob("runs.*")):
        raise InputError(f"{folder} holds other results; choose another --out")


def _section(card: Card, trials: Trials, robot: Robot) -> dict[str, Any]:
    """What the page shows of one policy."""
    hardest = max(
        trials.measured, key=lambda pair: pair[1].joints.at_limit_share.max(), default=None
    )
    pushes_n = [margin.passed for margin in trials.margins if margin.probe.key == "push_n"]
    return {
        "card": card,
        "source": trials.subject.policy,
        "motion": trials.subject.motion,
        "response": charts.response_charts(trials),
        "torque": charts.torque_charts(hardest[1], robot) if hardest else [],
        "torque_is_ideal": hardest is not None and hardest[0].is_ideal,
        "spectrum": trials.vibration and charts.spectrum_chart(trials.vibration, robot),
        "push": pushes_n and not trials.lost and charts.push_chart(pushes_n, robot),
    }


def _page(preflight: Preflight, everyone: Sequence[Trials], folder: Path) -> str:
    """Returns `report.html`: one file that needs no network and runs no script."""
    cards = _with_commands(preflight, folder_in_commands(folder)).policies
    robot = load_robot(everyone[0].subject.robot)
    # A tracker's margins depend on its motion, so they compare with nothing.
    stored = [] if everyone[0].subject.motion else catalogue_margins(robot.source.family)
    on_the_card = {(card.digest, robot.source.digest) for card in cards}
    stored = [row for row in stored if (row.policy.digest, row.robot.digest) not in on_the_card]
    others = {row.policy.label: row.margins for row in stored}
    keys = [key for key in MARGIN_KEYS if any(card.margins[key] is not None for card in cards)]
    topics = [topic for topic in RULES if any(card.finding(topic) for card in cards)]
    return render(
        "preflight.html",
        robot=robot,
        cards=cards,
        sections=[_section(card, one, robot) for card, one in zip(cards, everyone, strict=True)],
        groups={
            title: {topic: RULES[topic] for topic in topics if RULES[topic].group == group}
            for group, title in _GROUPS.items()
        },
        margin_charts=[charts.margin_chart(key, cards, others, robot) for key in keys],
        has_others=bool(others),
        other_models={r.robot.file.name for r in stored if r.robot.digest != robot.source.digest},
        conditions=preflight.imperfect_robot,
        basis=basis_of(preflight.imperfect_robot, robot.source),
        assumptions=[each.model_dump() for each in preflight.assumptions],
        measures=MEASURES,
        versions=preflight.versions,
        commands_start_here=folder_in_commands(folder) == Path(),
    )


def write_preflight(
    subjects: Sequence[Subject],
    conditions: Conditions,
    workers: WorkerOptions,
    out: Path | None = None,
    on_progress: Callable[[float], object] = lambda share: None,
) -> WrittenPreflight:
    """Runs the preflight of some policies on one robot, into `out` or a new folder under `runs/`.

    `conditions` are those of the imperfect robot. `on_progress` is given the share that is done,
    and may raise to cancel. An earlier preflight of the same policies is replaced.
    """
    everyone, robot = list(map(trials_of, subjects)), subjects[0].robot
    with locked_folder(out or unused_path(Path("runs/preflight"))) as folder:
        _require_room(folder, [subject.policy.label for subject in subjects])
        run_trials(everyone, conditions, workers, on_progress)
        cards = list(map(judge, everyone))
        preflight = Preflight(
            level=worst_level(card.level for card in cards),
            robot=robot.file.name,
            motor_model=load_robot(robot).motors.description,
            imperfect_robot=conditions,
            versions=versions(),
            policies=cards,
            assumptions=assumptions_of(
                load_robot(robot), [each.policy for each in subjects], subjects[0].motion_warnings
            ),
        )
        with error_context(folder):
            for subject, trials, card in zip(subjects, everyone, cards, strict=True):
                for files in subject.user_files:  # For replays.
                    files.keep_in(folder / "inputs")
                for path in {finding.recording for finding in card.findings if finding.recording}:
                    write_bytes(folder / path, trials.recordings[path])
            write_json(folder / DOCUMENT, _with_commands(preflight, Path()).model_dump(mode="json"))
            write_text(folder / REPORT, _page(preflight, everyone, folder))
    return WrittenPreflight(_with_commands(preflight, folder), folder)
