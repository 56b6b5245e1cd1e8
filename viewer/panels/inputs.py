"""The network's inputs by name, with those far outside the normaliser's range marked."""

import numpy as np
from imgui_bundle import imgui

from ...files.errors import InputError
from .. import theme
from ..network_inputs import FAR_SIGMAS, InputReader, NamedInputs
from ..theme import em
from ..workspace import Workspace


class InputsPanel:
    """A table of the inputs at the playhead."""

    def __init__(self) -> None:
        self._reader = InputReader()
        self._inputs: NamedInputs | None = None
        self._search, self._furthest_first = "", False
        self._refused: tuple[object, str] = (None, "")

    def draw(self, work: Workspace) -> None:
        """Draws the table, or says why there is none."""
        session = work.session
        recording = session.selected.recording
        # A past tick is simulated again, which would make scrubbing slow.
        if self._refused[0] is not recording and (session.playing or not imgui.is_mouse_down(0)):
            try:
                self._inputs = self._reader.read(session)
            except InputError as error:
                self._refused = recording, str(error)
        if self._refused[0] is recording:
            theme.text(self._refused[1], theme.BAD, wrap=True)
        elif self._inputs is None:
            theme.remark("There are no network inputs to show at this moment.")
        else:
            self._table(self._inputs)

    def _table(self, inputs: NamedInputs) -> None:
        sizes = np.nan_to_num(abs(inputs.sigmas))
        far, count = int((sizes > FAR_SIGMAS).sum()), len(sizes)
        if np.isnan(inputs.sigmas).all():
            theme.remark(f"{count} inputs. No normaliser gives their range.")
        else:
            verdict = f"{far} of {count} inputs are over {FAR_SIGMAS:g} SD from the mean."
            theme.text(verdict, theme.BAD if far else theme.SOFT, wrap=True)
            theme.tip("By the mean and standard deviation (SD) of the training data.")
            _, self._furthest_first = imgui.checkbox("Furthest first", self._furthest_first)
            imgui.same_line()
        self._search = theme.search_field("Filter by name", self._search)
        order = np.argsort(-sizes, kind="stable").tolist() if self._furthest_first else range(count)
        words = self._search.casefold().split()
        rows = [i for i in order if all(word in inputs.names[i].casefold() for word in words)]

        flags = imgui.TableFlags_.scroll_y | imgui.TableFlags_.row_bg
        if not imgui.begin_table("inputs", 3, flags):
            return
        imgui.table_setup_scroll_freeze(0, 1)
        imgui.table_setup_column("input", imgui.TableColumnFlags_.width_stretch)
        for heading, width_em in (("value", 2.9), ("SD", 2.2)):
            imgui.table_setup_column(heading, imgui.TableColumnFlags_.width_fixed, em(width_em))
        with theme.small_font():
            imgui.table_headers_row()
            for i in map(rows.__getitem__, theme.rows_in_view(len(rows))):
                _row(inputs.names[i], inputs.values[i], inputs.sigmas[i])
        imgui.end_table()


def _row(name: str, value: float, sigmas: float) -> None:
    rgb = theme.BAD if abs(sigmas) > FAR_SIGMAS else theme.TEXT
    imgui.table_next_row()
    imgui.table_next_column()
    theme.text(theme.fitted(name.replace("_joint", ""), imgui.get_content_region_avail().x), rgb)
    theme.tip(name)
    for cell in (f"{value:+.3f}", "" if np.isnan(sigmas) else f"{sigmas:+.1f}"):
        imgui.table_next_column()
        theme.text(cell, rgb)
