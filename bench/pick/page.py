"""The opening of a race's `report.html`: the answer, and charts against the training step."""

from collections.abc import Sequence

from ...files.documents import read_json_as
from ...recordings.measures import MEASURES
from ..campaign.results import Results
from ..reports.chart import Chart, shortened
from ..reports.pages import render
from ..reports.tables import MAIN_MEASURES
from .outcome import Entry, Outcome

_WIDE_PX, _SMALL_PX = 1100, (350, 170)
_MOST_NAMES = 14
_LONGEST_NAME = 14


class _Axis:
    """Where each checkpoint lies along x: at its training step, or else in order of rank."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        steps = {entry.policy: entry.step for entry in entries if entry.step is not None}
        self.is_steps = len(set(steps.values())) == len(entries) > 1
        self.x = steps if self.is_steps else {e.policy: i + 1 for i, e in enumerate(entries)}
        self.entries = sorted(entries, key=lambda entry: self.x[entry.policy])
        low, high = min(self.x.values()), max(self.x.values())
        margin = 0.5 * (high - low) / (len(entries) - 1) if high > low else 1
        self._range = low - margin, high + margin

    def chart(self, title: str, size_px: tuple[int, int], top: float) -> Chart:
        """Returns an empty chart with both axes."""
        chart, is_wide = Chart(title, size_px, self._range, (0, top or 1)), size_px[0] == _WIDE_PX
        chart.y_axis(5 if is_wide else 4)
        if self.is_steps:
            chart.x_axis(10 if is_wide else 4, "{:,.0f}")
            return chart
        is_named = is_wide and len(self.x) <= _MOST_NAMES
        for label, x in list(self.x.items())[:: 1 + len(self.x) // (_MOST_NAMES + 1)]:
            name = shortened(label, _LONGEST_NAME) if is_named else str(x)
            chart.label("middle", x, 0, name, (0, 16))
        return chart

    def plot(self, chart: Chart, values: dict[str, float], style: str = "") -> None:
        """Adds a dot for each checkpoint that has a value, joined if x is the training step."""
        shown = [entry for entry in self.entries if entry.policy in values]
        if self.is_steps:
            labels = [entry.policy for entry in shown]
            chart.line("trace faint", (self.x[p] for p in labels), (values[p] for p in labels))
        for entry in shown:
            chart.dot(f"{entry.status} {style}", self.x[entry.policy], values[entry.policy])


def _score_chart(axis: _Axis) -> Chart:
    chart = axis.chart("Score, with its 95% interval", (_WIDE_PX, 300), 1)
    for entry in axis.entries:
        x = axis.x[entry.policy]
        if entry.ci95:
            chart.line(f"stem {entry.status}", (x, x), entry.ci95)
        if entry.status == "best" and entry.ci95:
            chart.label("middle strong", x, min(entry.ci95[1], 0.94), entry.policy, (0, -8))
        elif entry.problem:
            chart.dot(entry.status, x, 0)
    axis.plot(chart, {e.policy: e.score for e in axis.entries if e.score is not None})
    return chart


def _drop_chart(axis: _Axis, outcome: Outcome) -> Chart:
    title = f"{outcome.unit.capitalize()}s that each stayed in the race"
    chart = axis.chart(title, (_WIDE_PX, 180), 1.05 * outcome.cases_played)
    for entry in axis.entries:
        x = axis.x[entry.policy]
        cases = entry.dropped_after or entry.tied_after or outcome.cases_played
        chart.line(f"column {entry.status}", (x, x), (0, 0 if entry.problem else cases))
        if entry.problem:
            chart.dot(entry.status, x, 0)
    return chart


def _measure_charts(axis: _Axis) -> list[Chart]:
    charts = []
    for key in MAIN_MEASURES:
        if values := {e.policy: e.measures[key] for e in axis.entries if key in e.measures}:
            charts.append(chart := axis.chart(MEASURES[key], _SMALL_PX, 1.1 * max(values.values())))
            axis.plot(chart, values, "small")
    return charts


def race_section(results: Results) -> str:
    """Returns the HTML with which a race's report opens. For any other folder it is empty."""
    if not results.folder.race.exists():
        return ""
    outcome = read_json_as(Outcome, results.folder.race)
    axis = _Axis([entry for entry in outcome.checkpoints if entry.status != "unusable"])
    return render(
        "pick.html",
        outcome=outcome,
        against="training step" if axis.is_steps else "place",
        wide_charts=[_score_chart(axis), _drop_chart(axis, outcome)],
        small_charts=_measure_charts(axis),
    )
