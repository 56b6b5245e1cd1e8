"""The way forward for a network whose wiring cannot be read, going by the files around it."""

import re
from itertools import islice
from pathlib import Path

from ...files.names import command_line

_MOST_FILES, _LARGEST_BYTES = 3000, 300_000
_SIMULATES = re.compile(rb"mj_step|set_mjcb_control")
_RUNS_A_NETWORK = re.compile(rb"torch|onnx")


def _repository_of(path: Path) -> Path | None:
    """The checkout that holds a file. Anything above one may be the user's whole disk."""
    marks = (".git", "setup.py", "pyproject.toml", "CMakeLists.txt")
    folders = path.absolute().parents[:7]
    return next((one for one in folders if any((one / mark).exists() for mark in marks)), None)


def _files_near(path: Path) -> list[Path]:
    if not (root := _repository_of(path)):
        return sorted(islice(path.absolute().parent.glob("*"), _MOST_FILES))
    files: list[Path] = []
    for pattern in ("*", "[!.]*/*", "[!.]*/*/*", "[!.]*/*/*/*"):
        files += islice(root.glob(pattern), _MOST_FILES - len(files))
    return files


def _is_a_sim2sim_script(path: Path) -> bool:
    if path.suffix != ".py" or not path.is_file() or path.stat().st_size > _LARGEST_BYTES:
        return False
    text = path.read_bytes()
    return b"__main__" in text and bool(_SIMULATES.search(text) and _RUNS_A_NETWORK.search(text))


def way_forward(path: Path, network: Path | None = None) -> str:
    """Returns a sentence with the import that suits the files near a config or a network."""
    files = _files_near(path)

    def command(file: Path | None, *flags: str) -> str:
        here = file and file.absolute().is_relative_to(Path.cwd())
        shown = file.absolute().relative_to(Path.cwd()) if file and here else file or "NETWORK"
        return f"`{command_line('policies', 'import', shown, *flags, '-o', 'mine')}`"

    if script := next(filter(_is_a_sim2sim_script, files), None):
        return f"Surefoot can learn its wiring from your MuJoCo script: {command(script)}"
    traced = command(network, "--robot", "ROBOT", "--trace", "run.csv")
    if any(file.suffix in (".cpp", ".cc", ".rs") or file.name == "env.yaml" for file in files):
        return f"Surefoot can learn its wiring from a log of the code that runs it: {traced}"
    return (
        f"For a draft to edit, run {command(network, '--robot', 'ROBOT')}; with --trace and a log "
        "of the code that runs it, the wiring is learnt"
    )
