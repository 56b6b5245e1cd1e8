"""One whole `pick`: the checks, the race, the finalists' preflights and the report."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from ...files.errors import InputError, Notify
from ...files.phrases import some_of
from ..campaign.placing import place
from ..campaign.request import Request
from ..campaign.runner import Runner, run_campaign
from ..reports.report import write_report
from ..reports.summary import write_summary
from .curves import reward_curves, write_events
from .finalists import preflight_of
from .outcome import Outcome
from .page import race_section
from .request import PickRequest
from .rounds import Race
from .screening import screen
from .standings import order_of_choice, outcome_of

ProgressBar = Callable[[str], AbstractContextManager[Callable[[float], None]]]
"""Shows a bar with a description, and yields the function that sets it, from 0 to 1."""


def run_pick(request: PickRequest, notify: Notify, bar: ProgressBar) -> Outcome:
    """Runs a pick and writes its folder. If no checkpoint passes `check`, nothing is written."""
    options = request.options
    deadline = time.monotonic() + 60 * (options.minutes or math.inf)
    with bar("Checking") as on_progress:
        screening = screen(request, on_progress)
    if not (labels := screening.campaign.labels):
        return outcome_of(request, screening)
    if options.max_runs and options.max_runs < len(labels):
        raise InputError(
            f"--max-runs should be at least {len(labels)}, which runs each checkpoint once"
        )
    campaign, suite_options = screening.campaign, request.suite_options
    folder = place(campaign, suite_options, request.folder, options.hang_timeout, notify)

    def play(runner: Runner) -> Race:
        screening.keep_verdicts(folder)
        runner.results.expect(runner.results.campaign.labels, [])  # Each round plans its own runs.
        race = Race(runner.results, labels, request.cases, options.tolerance)
        cases = len(request.cases)
        notify(f"{request.title}: racing {len(labels)} of {len(request.checkpoints)} in {folder}")
        try:
            with bar("Racing") as on_progress:
                for stopped in race.rounds(runner.make, options.max_runs, deadline):
                    on_progress(race.elimination.cases / cases)
                    if stopped:
                        notify(f"{race.elimination.cases}/{cases}: {_news(race, stopped)}")
        finally:
            if race.elimination.cases:
                outcome_of(request, screening, race).write(folder)
        return race

    screened = Request(campaign, request.cases, folder, options, suite_options)
    with run_campaign(screened, play, notify, is_race=True) as (results, race):
        preflights = {}
        for label in order_of_choice(request, race)[0][: options.preflights]:
            notify(f"Preflight of {label}")
            with bar("Preflight") as on_progress:
                preflights[label] = preflight_of(request, campaign.policy(label), on_progress)
            if preflights[label].level != "fail":
                break
        outcome = outcome_of(
            request, screening, race, preflights, reward_curves(request.checkpoints)
        )
        outcome.write(folder)
        summary = write_summary(results)
        outcome = outcome.model_copy(update={"warnings": summary["warnings"]})
        outcome.write(folder)  # Again, since the summary reads the race's verdicts from it.
        write_report(results, summary, race_section(results))
    if options.tensorboard:
        left_out = write_events(outcome.checkpoints, options.tensorboard)
        but = f", apart from those with no step: {some_of(left_out)}" if left_out else ""
        notify(f"Wrote the scores as events in {options.tensorboard}{but}")
    return outcome


def _news(race: Race, stopped: list[str]) -> str:
    leader, *rest = race.remaining
    dropped = [p for p in stopped if race.elimination.dropped_after[race.labels.index(p)]]
    fates = {"dropped": dropped, "set aside": [p for p in stopped if p not in dropped]}
    parts = [f"{fate} {', '.join(labels)}" for fate, labels in fates.items() if labels]
    return "; ".join([*parts, f"{leader} leads {len(rest)} more" if rest else f"{leader} leads"])
