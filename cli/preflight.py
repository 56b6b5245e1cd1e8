"""`surefoot preflight`."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..bench.reports.pages import REPORT
from ..bench.reports.preflight import write_preflight
from ..diagnosis.finding import Finding
from ..diagnosis.preflight.card import Card, Preflight
from ..diagnosis.preflight.imperfect import basis_of
from ..diagnosis.preflight.rules import RULES
from ..diagnosis.preflight.running import PreflightOptions
from ..files.phrases import listed
from . import options
from .output import notify, print_json, share_done

_STYLES = {"pass": "green", "warn": "yellow", "fail": "bold red"}
_POLICIES_IN_A_TABLE = 4


def preflight(
    *policies: str,
    strict: bool = False,
    json: options.Json = False,
    flags: Annotated[PreflightOptions | None, Parameter(name="*")] = None,
) -> int:
    """Try policies on an imperfect robot, find their margins, and give each a report card.

    Exits with 1 if any finding is a fail.

    Parameters
    ----------
    policies
        Catalogue names, files, folders or Hub ids, of walkers or of trackers.
    strict
        Exit with 1 on a warning too.
    """
    flags = flags or PreflightOptions()
    subjects = flags.subjects_with_motion(policies, notify)
    conditions = flags.imperfections_of(subjects[0].robot)
    options.warn_of_assumptions([subject.policy for subject in subjects])
    notify(f"Running the trials of {', '.join(subject.policy.label for subject in subjects)}")
    with share_done("Preflight") as on_progress:
        written = write_preflight(subjects, conditions, flags, flags.out, on_progress)
    if json:
        print_json(written.as_data())
    else:
        _print_cards(written.preflight, basis_of(conditions, subjects[0].robot))
    notify(f"Report: {written.folder / REPORT}")
    return int(written.preflight.level in (("warn", "fail") if strict else ("fail",)))


def _level(finding: Finding | Card) -> Text:
    return Text(
        finding.level if finding.level == "pass" else finding.level.upper(), _STYLES[finding.level]
    )


def _table(cards: Sequence[Card]) -> Table:
    table = Table("", *(card.policy for card in cards), box=None, padding=(0, 3, 0, 0))
    for topic, rule in RULES.items():
        if any(findings := [card.finding(topic) for card in cards]):
            cells = [Text.assemble(_level(f), f" {f.figure}") if f else "-" for f in findings]
            table.add_row(rule.title, *cells)
    return table


def _print_cards(preflight: Preflight, basis: str) -> None:
    cards = preflight.policies
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:  # A log has no width to fit.
        console.width = 400
    console.print(f"\nPreflight on {preflight.robot}\n", style="bold")
    for first in range(0, len(cards), _POLICIES_IN_A_TABLE):
        if (table := _table(cards[first : first + _POLICIES_IN_A_TABLE])).rows:
            console.print(table, "")
    for card in cards:
        console.print(Text.assemble(_level(card), (f" {card.policy}: {card.summary}", "bold")))
        for finding in (finding for finding in card.findings if finding.level != "pass"):
            console.print(
                Text.assemble("  ", _level(finding), " ", finding.sentence), soft_wrap=True
            )
            if finding.command:
                console.print(f"       {finding.command}", style="dim", soft_wrap=True)
        for note in card.notes:
            console.print(f"  Note: {note}", soft_wrap=True)
        console.print()
    conditions = listed(preflight.imperfect_robot.describe() or ["no imperfection"])
    console.print(
        f"The imperfect robot has {conditions}. {basis} All of this was tried in simulation only.",
        style="dim",
        soft_wrap=True,
    )
