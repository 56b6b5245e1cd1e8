"""Python imports this as it starts, since Surefoot puts this folder on a program's PYTHONPATH.

So the virtual clock reaches a program however it is started, as through a shell script.
"""

import contextlib
import importlib
import sys
import types
from pathlib import Path

_PACKAGE = "_surefoot_clock"


def _install() -> None:
    folder = str(Path(__file__).parent)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.modules[_PACKAGE] = package = types.ModuleType(_PACKAGE)
    package.__path__ = [folder]
    importlib.import_module(f"{_PACKAGE}.scheduler").install()
    sys.meta_path.insert(0, importlib.import_module(f"{_PACKAGE}.sdk").Finder())
    ours = sys.modules.pop(__name__)
    with contextlib.suppress(ImportError):
        importlib.import_module(__name__)  # The interpreter's own, which this one hides.
    sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    _install()
