"""The one rule for a name that a user types, be it of a suite, a policy or a robot.

A bare name that is built in means the built-in one, so a command means the same in every folder.
The user's file or folder of that name is `./NAME`.
"""

import os


def as_argument(name_or_path: str | os.PathLike[str]) -> str:
    """Returns what a user would type for it. A path object is always a path, never a name."""
    text = os.fspath(name_or_path)
    if isinstance(name_or_path, str) or os.path.dirname(text) or not text.strip("."):  # noqa: PTH120
        return text
    return f"./{text}"


def shadowing_note(kind: str, name: str) -> str | None:
    """Says that the built-in `name` is taken, if the current folder has something of that name."""
    if not os.path.lexists(name):
        return None
    return f"Taking the built-in {kind} {name}. For yours in this folder, write ./{name}."
