"""The one rule for a name that a user types, be it of a suite, a policy or a robot.

A bare name that is built in means the built-in one, so a command means the same in every folder.
The user's file or folder of that name is `./NAME`.
"""

import os
import shlex
from pathlib import Path

Argument = str | os.PathLike[str]


def as_argument(name_or_path: Argument) -> str:
    """Returns what a user would type for it. A path object is always a path, never a name."""
    text = os.fspath(name_or_path)
    if isinstance(name_or_path, str) or os.path.dirname(text) or not text.strip("."):  # noqa: PTH120
        return text
    return f"./{text}"


def command_line(*arguments: str | Path) -> str:
    """Returns a `surefoot` command to paste into a shell. No `Path` in it looks like a flag."""

    def text_of(path: Path) -> str:
        return f"./{path.as_posix()}" if path.as_posix().startswith("-") else path.as_posix()

    return shlex.join(["surefoot", *(text_of(a) if isinstance(a, Path) else a for a in arguments)])


def shadowing_note(kind: str, name: str) -> str | None:
    """Says that the built-in `name` is taken, if the current folder has something of that name."""
    if not os.path.lexists(name):
        return None
    return f"Taking the built-in {kind} {name}. For yours in this folder, write ./{name}."
