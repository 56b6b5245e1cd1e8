"""A preflight's `report.html`: one file that needs no network and runs no script."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from ...diagnosis.preflight.card import Card
from ...diagnosis.preflight.rules import RULES
from ...diagnosis.preflight.trials import Trials
from ...files.versions import versions
from ...recordings.measures import MEASURES
from ...sim.robots import Robot, load_robot
from ..reports.pages import TEMPLATES, folder_in_commands
from . import charts
from .catalogue_margins import KEYS, catalogue_margins
from .folder import replay_command

_GROUPS = {
    "control": "Does it do as it is told?",
    "load": "What does it ask of the hardware?",
    "margins": "How much can go wrong?",
}


def _section(card: Card, trials: Trials, robot: Robot) -> dict[str, Any]:
    """What the page shows of one policy."""
    hardest = max(
        trials.measured, key=lambda pair: pair[1].joints.at_limit_share.max(), default=None
    )
    return {
        "card": card,
        "source": trials.subject.policy,
        "motion": trials.subject.motion,
        "response": charts.response_charts(trials),
        "torque": charts.torque_charts(hardest[1], robot) if hardest else [],
        "torque_is_ideal": hardest is not None and hardest[0] is trials.ideal,
        "spectrum": trials.vibration and charts.spectrum_chart(trials.vibration, robot),
        "push": trials.pushes and charts.push_chart(trials.pushes, robot.mass_kg),
    }


def render_page(cards: Sequence[Card], trials: Sequence[Trials], folder: Path) -> str:
    """Returns the report of some policies on one robot."""
    robot = load_robot(trials[0].subject.robot)
    # A tracker's margins depend on its motion, so they compare with nothing.
    stored = [] if trials[0].subject.motion else catalogue_margins(robot.source.family)
    on_the_card = {(card.digest, robot.source.digest) for card in cards}
    stored = [row for row in stored if (row.policy.digest, row.robot.digest) not in on_the_card]
    others = {row.policy.label: row.margins for row in stored}
    keys = [key for key in KEYS if any(card.margins[key] is not None for card in cards)]
    topics = [topic for topic in RULES if any(card.finding(topic) for card in cards)]
    assert TEMPLATES.loader
    loaders = [jinja2.FileSystemLoader(Path(__file__).parent / "templates"), TEMPLATES.loader]
    template = TEMPLATES.overlay(loader=jinja2.ChoiceLoader(loaders)).get_template(
        "card.html.jinja"
    )
    return template.render(
        robot=robot,
        cards=cards,
        sections=[_section(card, one, robot) for card, one in zip(cards, trials, strict=True)],
        groups={
            title: {topic: RULES[topic] for topic in topics if RULES[topic].group == group}
            for group, title in _GROUPS.items()
        },
        margin_charts=[charts.margin_chart(key, cards, others, robot.mass_kg) for key in keys],
        has_others=bool(others),
        other_models={r.robot.file.name for r in stored if r.robot.digest != robot.source.digest},
        conditions=trials[0].conditions,
        measures=MEASURES,
        versions=versions(),
        command=partial(replay_command, folder_in_commands(folder)),
        commands_start_here=folder_in_commands(folder) == Path(),
    )
