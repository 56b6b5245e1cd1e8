"""One whole `pick`: the checks, the race, the finalists' preflights and the report."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from ...files.errors import InputError
from ..campaign import placing
from ..campaign.results import Results
from ..campaign.runner import open_runner
from ..reports.report import write_report
from ..reports.summary import write_summary
from .finalists import preflight_of
from .outcome import Outcome
from .page import race_section
from .request import PickRequest
from .rounds import Race
from .screening import screen
from .standings import outcome_of

Say = Callable[[str], object]
ProgressBar = Callable[[str], AbstractContextManager[Callable[[float], None]]]
"""Shows a bar with a description, and yields the function that sets it, from 0 to 1."""


def _no_bar(description: str) -> AbstractContextManager[Callable[[float], None]]:
    return nullcontext(lambda share: None)


def run_pick(request: PickRequest, say: Say, bar: ProgressBar = _no_bar) -> Outcome:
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
    folder, campaign, _ = placing.place(
        screening.campaign, request.suite_options, request.folder, options.hang_timeout, say
    )
    with Results.extending(folder, campaign) as results:
        screening.keep_verdicts(folder)
        # The first forgets the runs that are to be redone. After that, each round plans its own.
        results.expect(labels, request.cases, request.suite_options)
        results.expect(results.campaign.labels, [])
        race = Race(results, labels, request.cases, options.tolerance)
        say(f"{campaign.title}: racing {len(labels)} of {len(request.checkpoints)} in {folder}")
        try:
            _play(race, request, deadline, say, bar)
        except (KeyboardInterrupt, InputError):
            say(f"{folder} keeps the runs that were made. The same command goes on from there.")
            raise
        finally:
            if race.elimination.cases:
                outcome_of(request, screening, race).write(folder)
        preflights = {}
        for label in race.finalists[: options.preflights]:
            say(f"Preflight of {label}")
            with bar("Preflight") as on_progress:
                preflights[label] = preflight_of(request, campaign.policy(label), on_progress)
        outcome = outcome_of(request, screening, race, preflights)
        outcome.write(folder)
        summary = write_summary(results)
        write_report(results, summary, race_section(results))
    return outcome.model_copy(update={"warnings": summary["warnings"]})


def _play(race: Race, request: PickRequest, deadline: float, say: Say, bar: ProgressBar) -> None:
    options, cases = request.options, len(request.cases)
    with (
        open_runner(race.results, options, say, finds_causes=False) as runner,
        bar("Racing") as on_progress,
    ):
        for stopped in race.rounds(runner.make, options.max_runs, deadline):
            on_progress(race.elimination.cases / cases)
            if stopped:
                say(f"{race.elimination.cases}/{cases}: {_news(race, stopped)}")


def _news(race: Race, stopped: list[str]) -> str:
    (leader, *rest), finalists = race.remaining, race.finalists
    fates = {
        "dropped": [label for label in stopped if label not in finalists],
        "tied": [label for label in stopped if label in finalists],
    }
    parts = [f"{fate} {', '.join(labels)}" for fate, labels in fates.items() if labels]
    return "; ".join([*parts, f"{leader} leads{f' {len(rest)} more' * bool(rest)}"])
