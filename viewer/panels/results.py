"""A result folder's runs: sort them, filter them, and open one with a click."""

from collections.abc import Sequence

from imgui_bundle import imgui

from ...bench.campaign.runs import Run
from .. import theme
from ..modes import Replay
from ..opening import open_case
from ..theme import em
from ..view_settings import ResultFilter
from ..workspace import Workspace

_FILTER_LABELS = [which.name.lower().replace("_", " ") for which in ResultFilter]
_SORT_KEYS = (
    lambda run: run.case.order,
    lambda run: run.policy,
    lambda run: (run.completed, run.survival_s),
)


def filtered(runs: Sequence[Run], which: ResultFilter, search: str) -> list[Run]:
    """The runs of one kind whose policy, test, seed, outcome or cause holds every word."""
    failures = [run for run in runs if not run.completed]
    if which == ResultFilter.FAILURES:
        runs = failures
    elif which == ResultFilter.WHERE_POLICIES_DIFFER:
        mixed = {run.case for run in runs if run.completed} & {run.case for run in failures}
        runs = [run for run in runs if run.case in mixed]

    def matches(run: Run, word: str) -> bool:
        if word.isdecimal() and run.case.by_seed:
            return word == run.case.short
        return word in f"{run.policy} {run.case.short} {run.outcome} {run.reason}".lower()

    return [run for run in runs if all(matches(run, word) for word in search.lower().split())]


class ResultsPanel:
    """A table of a result folder's runs."""

    def __init__(self) -> None:
        self._search = ""
        self._listing: object = None
        """What `_runs` were chosen and sorted by."""
        self._runs: list[Run] = []

    def draw(self, work: Workspace) -> None:
        """Draws the filters and the table."""
        replay, view = work.mode, work.view
        assert isinstance(replay, Replay) and replay.results
        results = replay.results
        imgui.set_next_item_width(-1)
        _, which = imgui.combo("##which", view.results_filter, _FILTER_LABELS)
        view.results_filter = ResultFilter(which)
        self._search = theme.search_field("Filter by policy, seed, test or cause", self._search)

        flags = imgui.TableFlags_.sortable | imgui.TableFlags_.scroll_y | imgui.TableFlags_.row_bg
        if not imgui.begin_table("runs", 3, flags):
            return
        by_seed = any(case.by_seed for case in results.cases[:1])
        imgui.table_setup_scroll_freeze(0, 1)
        stretch = imgui.TableColumnFlags_.width_stretch
        imgui.table_setup_column("seed" if by_seed else "test", stretch, 0.5 if by_seed else 1.6)
        imgui.table_setup_column("policy", stretch, 1)
        imgui.table_setup_column("outcome", imgui.TableColumnFlags_.width_fixed, em(5))
        imgui.table_headers_row()
        order = imgui.table_get_sort_specs().get_specs(0)
        descending = order.get_sort_direction() == imgui.SortDirection.descending
        listing = results, which, self._search, order.column_index, descending
        if listing != self._listing:
            runs = filtered(list(results), view.results_filter, self._search)
            runs.sort(key=_SORT_KEYS[order.column_index], reverse=descending)
            self._listing, self._runs = listing, runs
        playing = replay.case, work.session.selected.recording.header.setup.policy["label"]
        for index in theme.rows_in_view(len(self._runs)):
            run = self._runs[index]
            if _row(run, index, chosen=(run.case, run.policy) == playing) and not work.jobs.running:
                open_case(work, results, run.case, run.policy)
        imgui.end_table()


def _row(run: Run, index: int, *, chosen: bool) -> bool:
    """Draws a run's row, and returns whether it was clicked."""
    imgui.table_next_row()
    imgui.table_next_column()
    name = run.case.short.rpartition("/")[2]
    flags = imgui.SelectableFlags_.span_all_columns
    clicked, _ = imgui.selectable(f"{name}##row{index}", chosen, flags)
    theme.tip(f"{run.policy}, {run.case}\n{run.reason or run.outcome}")
    imgui.table_next_column()
    theme.text(run.policy)
    imgui.table_next_column()
    outcome = f"fell {run.survival_s:.1f} s" if run.outcome == "fell" else run.outcome
    theme.text(outcome, theme.GOOD if run.completed else theme.BAD)
    return clicked
