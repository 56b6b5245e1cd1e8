"""The opening of a race's `report.html`: the answer, and charts against the training step."""

from collections.abc import Callable, Sequence

from ...files.documents import read_json_as
from ...files.tables import grouped
from ...recordings.measures import MEASURES
from ..campaign.results import Results
from ..reports.chart import Chart, Range, shortened
from ..reports.pages import colour_of, folder_in_commands, render
from ..reports.tables import MAIN_MEASURES
from ..suites.quick.parts import CALM_MEASURES
from .outcome import FINALISTS, Curve, Entry, Outcome
from .sentence import declines
from .tables import short_list_table

_WIDE_PX, _HALF_PX, _THIRD_PX, _QUARTER_PX = (1100, 300), (540, 280), (350, 170), (260, 150)
_MOST_NAMES = 14
_LONGEST_NAME = 14

Size = tuple[int, int]
ValueOf = Callable[[Entry], float | None]


class _Axis:
    """Where each checkpoint lies along x: at its training step, or else in order of rank."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        steps = {entry.policy: entry.step for entry in entries if entry.step is not None}
        self.is_steps = len(set(steps.values())) > 1 and 2 * len(steps) > len(entries)
        self.x = steps if self.is_steps else {e.policy: i + 1 for i, e in enumerate(entries)}
        self.entries = sorted((e for e in entries if e.policy in self.x), key=self.x_of)
        self.unplaced = [entry.policy for entry in entries if entry.policy not in self.x]
        self.runs = grouped(self.entries, lambda entry: entry.run or "") if self.is_steps else {}
        self.colours = {run: colour_of(number) for number, run in enumerate(sorted(self.runs))}
        low, high = min(self.x.values()), max(self.x.values())
        margin = (0.04 if self.is_steps else 0.5 / len(entries)) * (high - low) or 1
        self._range = low - margin, high + margin

    def x_of(self, entry: Entry) -> int:
        """Returns where a checkpoint lies."""
        return self.x[entry.policy]

    def chart(self, title: str, size_px: Size, y_range: Range, form: str = "{:g}") -> Chart:
        """Returns an empty chart with both axes. `form` is that of the marks along y."""
        columns = "step" if self.is_steps else "place", "value"
        chart = Chart(title, size_px, self._range, y_range, columns=columns)
        chart.y_axis(size_px[1] // 37, form)
        if self.is_steps:
            chart.x_axis(size_px[0] // 65, "{:,.0f}")
            return chart
        is_named = size_px == _WIDE_PX and len(self.x) <= _MOST_NAMES
        for label, x in list(self.x.items())[:: 1 + len(self.x) // (_MOST_NAMES + 1)]:
            name = shortened(label, _LONGEST_NAME) if is_named else str(x)
            chart.label("middle", x, 0, name, (0, 16))
        return chart

    def mark(self, chart: Chart, entry: Entry, style: str, y: Range, status: str = "") -> None:
        """Adds a checkpoint's dot or stem. A rival of the first has the colour of its run."""
        status = status or ("rival" if entry.status in FINALISTS[1:] else entry.status)
        colour = self.colours.get(entry.run or "", colour_of(0)) if status == "rival" else ""
        title, x = "" if colour else entry.policy, [self.x_of(entry)] * 2
        chart.line(f"{style} {status}", x, y, colour, title, is_data=False)

    def plot(self, chart: Chart, value_of: ValueOf, style: str = "dot") -> None:
        """Adds a line for each run, and a dot for each checkpoint that has a value."""
        values = {e.policy: value for e in self.entries if (value := value_of(e)) is not None}
        for run, entries in self.runs.items():
            if labels := [entry.policy for entry in entries if entry.policy in values]:
                x, y = (self.x[label] for label in labels), (values[label] for label in labels)
                chart.line("series", x, y, self.colours[run], run)
        for entry in self.entries:
            if (value := values.get(entry.policy)) is not None:
                self.mark(chart, entry, style, (value, value))
                if not self.is_steps:  # Otherwise the lines hold the data.
                    chart.points.append((entry.policy, self.x_of(entry), value))

    def small_chart(self, title: str, size_px: Size, value_of: ValueOf, form: str) -> list[Chart]:
        """Returns the chart of one number, or none if no checkpoint has it."""
        if not (values := [value for e in self.entries if (value := value_of(e)) is not None]):
            return []
        chart = self.chart(title, size_px, (0, 1.15 * max(values) or 1), form)
        self.plot(chart, value_of, "dot small")
        return [chart]


def _score_chart(axis: _Axis, size_px: Size) -> Chart:
    top = min(1.2 * max(entry.ci95[1] if entry.ci95 else 0 for entry in axis.entries), 1) or 1
    chart = axis.chart("Score, with its 95% interval", size_px, (0, top))
    for entry in axis.entries:
        x = axis.x_of(entry)
        if entry.ci95:
            axis.mark(chart, entry, "stem", entry.ci95)
        if entry.status == "best" and entry.ci95:
            share = (x - chart.x_range[0]) / (chart.x_range[1] - chart.x_range[0])
            side = "end" if share > 0.8 else "middle" if share > 0.2 else ""
            chart.label(f"{side} strong", x, min(entry.ci95[1], 0.94 * top), entry.policy, (0, -12))
        elif entry.problem:
            axis.mark(chart, entry, "dot", (0, 0), "rival")  # A rim, in the colour of its run.
            axis.mark(chart, entry, "dot small", (0, 0))
    axis.plot(chart, lambda entry: entry.score)
    return chart


def _reward_chart(axis: _Axis, curves: Sequence[Curve]) -> Chart:
    rewards = [reward for curve in curves for reward in curve.rewards]
    margin = 0.05 * (max(rewards) - min(rewards)) or 1
    title = "Training reward, which the score never reads"
    chart = axis.chart(title, _HALF_PX, (min(rewards) - margin, max(rewards) + margin))
    low, high = chart.x_range
    for curve in curves:
        points = [
            (x, y) for x, y in zip(curve.steps, curve.rewards, strict=True) if low <= x <= high
        ]
        x, y = (step for step, _ in points), (reward for _, reward in points)
        if points:
            chart.line("series", x, y, axis.colours[curve.run], curve.run)
        for entry in axis.runs[curve.run]:
            reward = curve.reward_at(axis.x_of(entry))
            axis.mark(chart, entry, "dot small", (reward, reward))
    return chart


def _part_charts(axis: _Axis, outcome: Outcome) -> list[Chart]:
    charts = []
    for part, weight in outcome.weights.items():
        title = f"{part.capitalize()}, weight {weight:.0%}"
        charts += axis.small_chart(title, _THIRD_PX, lambda e, p=part: e.parts.get(p), "{:g}")
    return charts


def _measure_charts(axis: _Axis, outcome: Outcome) -> list[Chart]:
    """Of the time before the pushes, where the suite has such a time."""
    titles = CALM_MEASURES if outcome.weights else {key: MEASURES[key] for key in MAIN_MEASURES}
    charts, size_px = [], _QUARTER_PX if outcome.weights else _THIRD_PX
    for key, title in titles.items():
        charts += axis.small_chart(
            title[0].upper() + title[1:],
            size_px,
            lambda entry, key=key: (entry.measures | entry.calm_measures).get(key),
            "{:.1%}" if key.endswith("_share") else "{:g}",
        )
    return charts


def race_section(results: Results) -> str:
    """Returns the HTML with which a race's report opens. For any other folder it is empty."""
    if not results.folder.race.exists():
        return ""
    outcome = read_json_as(Outcome, results.folder.race)
    axis = _Axis([entry for entry in outcome.checkpoints if entry.status != "unusable"])
    curves = [curve for curve in outcome.curves if curve.run in axis.runs]
    main_charts = [_score_chart(axis, _HALF_PX if curves else _WIDE_PX)]
    if curves:
        main_charts.append(_reward_chart(axis, curves))
    is_code = results.campaign.policy(outcome.best[0]).file.needs_trust
    return render(
        "pick.html",
        outcome=outcome,
        short_list=short_list_table(outcome),
        declines=declines(outcome),
        export=None if is_code else outcome.export_command(folder_in_commands(results.folder.path)),
        axis=axis,
        statuses={entry.status for entry in axis.entries},
        main_charts=main_charts,
        part_charts=_part_charts(axis, outcome),
        measure_charts=_measure_charts(axis, outcome),
    )
