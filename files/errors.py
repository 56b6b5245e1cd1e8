"""Errors that are the user's to fix. The command line prints them as one sentence."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A file, name or option is wrong. The message says which, and what would work."""


class UnavailableError(InputError):
    """Something that the request needs cannot be had on this machine: a download, or GL."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest or all of them."""
    names = list(known)
    by_lower_case = {other.lower(): other for other in names}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.75)
    if close:
        return InputError(f"unknown {kind} {name!r}; did you mean {by_lower_case[close[0]]!r}?")
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return InputError(f"unknown {kind} {name!r}; choose from {listed or 'none'}")


@contextmanager
def requires_extra(extra: str, what: str) -> Iterator[None]:
    """Around the imports of an optional part."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UnavailableError(
            f"{what} needs {error.name}; in Surefoot's checkout, run: pip install '.[{extra}]'"
        ) from None


@contextmanager
def error_context(where: object) -> Iterator[None]:
    """Say where an error arose: in which file, field or policy."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None
    except OSError as error:
        raise InputError(f"{error.filename or where}: {error.strerror or error}") from None
