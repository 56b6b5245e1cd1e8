"""Errors that are the user's to fix. The command line prints them as one sentence."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A file, name or option is wrong. The message says which, and what would work."""


class UnavailableError(InputError):
    """Something that the request needs cannot be had on this machine: a download, or GL."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Returns the error for an unknown name, which suggests the nearest or lists them all."""
    names = list(known)
    by_lower_case = {other.lower(): other for other in names}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.75)
    if close:
        return InputError(f"unknown {kind} {name!r}; did you mean {by_lower_case[close[0]]!r}?")
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return InputError(f"unknown {kind} {name!r}; choose from {listed or 'none'}")


def printable(text: str) -> str:
    """Returns text that can be written as UTF-8: undecodable bytes in it become escapes."""
    return text.encode(errors="backslashreplace").decode()


def describe_exception(error: BaseException) -> str:
    """Returns the type and message of an exception from a user's code, as printable text."""
    summary = traceback.TracebackException.from_exception(error, lookup_lines=False)
    return printable(f"{type(error).__name__}: {summary}")  # It survives a broken `__str__`.


@contextmanager
def requires_extra(extra: str, what: str) -> Iterator[None]:
    """Turns a missing import in the block into an error that says which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UnavailableError(
            f"{what} needs {error.name}; in Surefoot's checkout, run: pip install -e '.[{extra}]'"
        ) from None


@contextmanager
def error_context(where: object) -> Iterator[None]:
    """Puts the file, field or policy in front of the message of an error in the block."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None
    except OSError as error:
        raise InputError(f"{error.filename or where}: {error.strerror or error}") from None
