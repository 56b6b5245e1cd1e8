"""Errors that are the user's to fix. The command line prints them as one sentence."""

import difflib
import errno
import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
MISSHAPEN = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, re.error)
"""What a value of the wrong type or length raises, in data that has no schema."""
Notify = Callable[[str], object]
"""Tells the user something that is no error."""


class InputError(Exception):
    """A file, name or option is wrong. The message says which, and what would work."""


class UnavailableError(InputError):
    """Something that the request needs cannot be had on this machine: a download, GL or space."""


class RefusedError(Exception):
    """An upload that the Hub's or the leaderboard's rules do not allow, with the reasons."""

    def __init__(self, what: str, reasons: Sequence[str]) -> None:
        super().__init__("\n  ".join([f"{what}:", *reasons]))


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


def input_error_for(error: OSError | MemoryError, where: object = None) -> InputError:
    """Returns the system's refusal as one line. `where` stands in if it names no file."""
    if isinstance(error, MemoryError):
        return InputError(f"{where or 'the input'} is too large for this machine's free memory")
    if error.errno in DISK_FULL:
        target = error.filename2 or error.filename or where or "a file"  # A copy names two.
        return UnavailableError(f"the disk is full, so {target} cannot be written; free some space")
    name, reason = error.filename or where, error.strerror or str(error)
    return InputError(f"{name}: {reason}" if name else reason)


@contextmanager
def system_errors_as_input() -> Iterator[None]:
    """Raises `InputError` for a path, size or name that the system refuses. For entry points."""
    try:
        yield
    except (OSError, MemoryError) as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise input_error_for(error) from error
    except UnicodeEncodeError as error:
        text = error.object[max(error.start - 40, 0) : error.end + 40]
        raise InputError(f"{text!r} is not {error.encoding} text; rename or retype it") from error


@contextmanager
def error_context(where: object) -> Iterator[None]:
    """Puts the file, field or policy in front of the message of an error in the block."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None
    except (OSError, MemoryError) as error:
        raise input_error_for(error, where) from None
