"""A result folder's runs: sort them, filter them, and open one with a click."""

from collections.abc import Sequence

from imgui_bundle import imgui

from ...bench.campaign.results import Results
from ...bench.campaign.runs import Run
from .. import theme
from ..opening import open_case
from ..theme import em
from ..workspace import Workspace

FILTERS = ("every run", "failures", "where policies differ")
_SORT_KEYS = (
    lambda run: run.case.order,
    lambda run: run.policy,
    lambda run: (run.completed, run.survival_s),
)


def filtered(runs: Sequence[Run], which: str, words: str) -> list[Run]:
    """The runs of one kind whose policy, test, seed, outcome or cause holds every word."""
    mixed = {run.case for run in runs if run.completed} & {
        run.case for run in runs if not run.completed
    }

    def matches(run: Run, word: str) -> bool:
        return (
            word == run.case.short
            if word.isdecimal() and run.case.by_seed
            else word in f"{run.policy} {run.case.short} {run.outcome} {run.reason}".lower()
        )

    return [
        run
        for run in runs
        if (
            which == FILTERS[0] or (not run.completed if which == FILTERS[1] else run.case in mixed)
        )
        and all(matches(run, word) for word in words.lower().split())
    ]


class ResultsPanel:
    """A table of a result folder's runs."""

    def __init__(self, *, failures_only: bool) -> None:
        self._which, self._words = int(failures_only), ""
        self._listing: tuple[Results | None, int, str, int, bool] | None = None
        self._runs: list[Run] = []

    def draw(self, work: Workspace) -> None:
        """Draws the filters and the table."""
        results = work.results
        assert results
        imgui.set_next_item_width(-1)
        _, self._which = imgui.combo("##which", self._which, list(FILTERS))
        imgui.set_next_item_width(-1)
        _, self._words = imgui.input_text_with_hint(
            "##words", "Filter by policy, seed, test or cause", self._words
        )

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
        listing = (
            results,
            self._which,
            self._words,
            order.column_index,
            order.get_sort_direction() == imgui.SortDirection.descending,
        )
        if listing != self._listing:
            self._listing = listing
            self._runs = sorted(
                filtered(list(results), FILTERS[self._which], self._words),
                key=_SORT_KEYS[listing[3]],
                reverse=listing[4],
            )
        clipper = imgui.ListClipper()
        clipper.begin(len(self._runs))
        while clipper.step():
            for index in range(clipper.display_start, clipper.display_end):
                _row(work, results, self._runs[index], index)
        imgui.end_table()


def _row(work: Workspace, results: Results, run: Run, index: int) -> None:
    imgui.table_next_row()
    imgui.table_next_column()
    name = run.case.short.rpartition("/")[2]
    if (
        imgui.selectable(
            f"{name}##row{index}",
            run.case == work.case
            and run.policy == work.session.selected.recording.header.setup.policy["label"],
            imgui.SelectableFlags_.span_all_columns,
        )[0]
        and not work.jobs
    ):
        open_case(work, results, run.case, run.policy)
    theme.tip(f"{run.policy}, {run.case}\n{run.reason or run.outcome}")
    imgui.table_next_column()
    theme.text(run.policy)
    imgui.table_next_column()
    theme.text(
        f"fell {run.survival_s:.1f} s" if run.outcome == "fell" else run.outcome,
        theme.GOOD if run.completed else theme.BAD,
    )
