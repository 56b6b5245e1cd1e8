"""A small file browser, since the system's own needs programs that many machines lack."""

import contextlib
import os
from pathlib import Path

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui, imgui_ctx

from ...files.errors import printable
from ...policies.motions import MOTION_SUFFIXES
from ...policies.run_folders import CONFIG_SUFFIXES, NETWORK_SUFFIXES, natural_order
from ...recordings.storage import SUFFIX
from .. import opening, theme
from ..theme import em
from ..workspace import Workspace
from .dialogs import confirmed, modal

_SUFFIXES = (*NETWORK_SUFFIXES, *MOTION_SUFFIXES, *opening.ROBOT_SUFFIXES, SUFFIX, *CONFIG_SUFFIXES)
_SUFFIXES += (".db3", ".parquet")


def listing(folder: Path) -> list[tuple[str, bool]]:
    """A folder's subfolders and the files that can be opened, as names and whether a folder."""
    found = []
    with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
        for entry in entries:
            is_known = entry.is_dir() or entry.name.lower().endswith(_SUFFIXES)
            if is_known and entry.name == printable(entry.name) and entry.name[0] != ".":
                found.append((entry.name, entry.is_dir()))
    return sorted(found, key=lambda entry: (not entry[1], natural_order(entry[0].lower())))


class OpenDialog:
    """Type a path, or click through the folders."""

    TITLE = "Open"

    def __init__(self) -> None:
        self._typed = ""
        self._folder, self._entries = Path(), list[tuple[str, bool]]()

    def open(self) -> None:
        """Shows the dialog, in the working folder."""
        self._enter(Path.cwd())
        imgui.open_popup(self.TITLE)

    def _enter(self, folder: Path) -> None:
        self._typed, self._folder = str(folder), folder
        self._entries = [("..", True), *listing(folder)]

    @property
    def _path(self) -> Path:
        """What was typed, without the quotes that a file manager copies with it."""
        return Path(os.path.expanduser(self._typed.strip().strip("\"'")))  # noqa: PTH111  It never raises.

    def draw(self, work: Workspace) -> None:
        """Draws the dialog if it is open, and opens what was chosen."""
        with modal(self.TITLE, 38) as is_open:
            if not is_open:
                return
            kinds = "A policy, a run folder, a robot, a motion, a recording or a result folder."
            theme.text(kinds, theme.SOFT)
            if imgui.is_window_appearing():
                imgui.set_keyboard_focus_here()
            imgui.set_next_item_width(-1)
            changed, self._typed = imgui.input_text("##path", self._typed)
            if changed and os.path.isdir(self._path):  # noqa: PTH112  It never raises.
                typed = self._typed
                self._enter(self._path.absolute())
                self._typed = typed
            if confirmed("Open", also=self._browse(), enter_in_fields=True):
                with work.notices.of_errors():
                    opening.open_paths(work, [self._path])

    def _browse(self) -> bool:
        """Lists the folder. Returns whether a file was double-clicked."""
        with imgui_ctx.begin_child("entries", imgui.ImVec2(0, em(17)), imgui.ChildFlags_.borders):
            rows = theme.rows_in_view(len(self._entries))
            clicked = [self._entries[index] for index in rows if self._row(index)]
        for name, is_folder in clicked:
            path, is_double = self._folder / name, imgui.is_mouse_double_clicked(0)
            if not is_folder:
                was_typed, self._typed = self._typed == str(path), str(path)
                return was_typed and is_double
            if not is_double:
                self._enter(self._folder.parent if name == ".." else path)
        return False

    def _row(self, index: int) -> bool:
        name, is_folder = self._entries[index]
        is_typed = self._typed == str(self._folder / name)
        flags = imgui.SelectableFlags_.allow_double_click
        clicked, _ = imgui.selectable(f"##{index}", is_typed, flags)
        imgui.same_line(em(1))
        theme.text(icons.ICON_FA_FOLDER if is_folder else icons.ICON_FA_FILE, theme.SOFT)
        imgui.same_line(em(2.5))
        theme.text(name)
        return clicked
