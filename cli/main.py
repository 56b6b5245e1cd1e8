"""The `surefoot` command. A command's module is imported only when it is called."""

import atexit
import difflib
import gc
import os
import sys
import threading
from typing import Any, NoReturn, cast

from cyclopts import App, CycloptsError, Parameter

from ..files.errors import InputError, RefusedError, printable, system_errors_as_input

COMMANDS = {
    "view": "Drive, swap and push a robot in a window (the default).",
    "bench": "Score policies on a suite, with no window.",
    "pick": "Race checkpoints against each other, and say which one to take.",
    "replay": "Watch recorded runs side by side, or verify them.",
    "video": "Write a comparison video.",
    "export": "Write a recording as CSV or NPZ, or as ROS messages.",
    "report": "Write a result folder's summary and report again.",
    "compare": "Test policies against each other, seed by seed.",
    "shrink": "Reduce a fall to the fewest and weakest pushes that cause it.",
    "limits": "Find the hardest push, floor, step and delay that policies survive.",
    "preflight": "Try policies on an imperfect robot, and give each a report card.",
    "logs": "Import a real robot's logs, compare them with the simulation, and fit the robot.",
    "policies": "List, fetch, import and check policies.",
    "robots": "List, show and import robots.",
    "suites": "List, pull, validate, calibrate and publish suites; submit scores.",
    "demos": "Record, export and audit an arm's demonstrations.",
    "adapt": "Adapt a small pixel policy to an arm's tasks by LoRA.",
    "doctor": "Report on GL, the display, the cache and versions.",
}


def _version() -> str:
    from importlib.metadata import version

    return version("surefoot")


def _app(*, overview: bool) -> App:
    app = App(
        name="surefoot",
        help="Drive, push and score robot policies in MuJoCo.",
        version=_version,
        # Markdown reflows docstrings, but importing it would take a third of the overview's time.
        help_format="plaintext" if overview else "markdown",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"surefoot.cli.{name}:{name}", name=name, help=summary, sort_key=order)
    return app


def _with_command(arguments: list[str]) -> list[str]:
    """Puts `view` in front of arguments that name no command, unless they seem to misspell one."""
    first = arguments[0] if arguments else ""
    if first in (*COMMANDS, "-h", "--help", "--version"):
        return arguments
    may_be_a_command = first.isalpha() and not os.path.lexists(first)
    if may_be_a_command and (close := difflib.get_close_matches(first.lower(), COMMANDS, 1, 0.75)):
        raise InputError(f"unknown command {first!r}; did you mean `surefoot {close[0]}`?")
    return ["view", *arguments]


def _message(error: Exception) -> str:
    """One line, also where cyclopts passes on pydantic's account of a flag's value."""
    if isinstance(error, CycloptsError) and hasattr(cause := error.__cause__, "errors"):
        from ..files.documents import problems_by_field

        problems = problems_by_field(cast(Any, cause)).items()
        return "; ".join(
            f"--{field.strip('_').replace('_', '-')}: {why}" for field, why in problems
        )
    return printable(str(error))


def _is_from_ctrl_c(error: BaseException) -> bool:
    """Inside a lock or an extension's import, Ctrl-C comes out as some other error."""
    earlier = error.__cause__ or error.__context__
    return isinstance(error, KeyboardInterrupt) or bool(earlier and _is_from_ctrl_c(earlier))


def main(arguments: list[str] | None = None) -> int:
    """Runs a command. Returns 0 if done, 1 if a check or gate failed, 2 for bad input, and 130 if
    it was interrupted."""
    # Scores must not depend on GL. The window and the video process make their own contexts.
    os.environ["MUJOCO_GL"] = "disable"
    # Runs are spread over processes, so threads inside them would only fight for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        arguments = _with_command(sys.argv[1:] if arguments is None else arguments)
        app = _app(overview=arguments[0] not in COMMANDS)
        with system_errors_as_input():
            return app(arguments, exit_on_error=False, print_error=False) or 0
    except RefusedError as refusal:
        print(f"Refused: {refusal}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 141  # As a shell reports SIGPIPE. Not 0, or a failed gate could pass.
    except (KeyboardInterrupt, Exception) as error:
        if _is_from_ctrl_c(error):
            print("Interrupted.", file=sys.stderr)
            return 130
        if not isinstance(error, InputError | CycloptsError):
            raise
        print(f"Error: {_message(error)}", file=sys.stderr)
        return 2


def run() -> NoReturn:
    """Runs the command line, and exits with its code."""
    code = 1

    @atexit.register  # Before the command's own handlers, so that it runs after them.
    def skip_shutdown_under_daemon_threads() -> None:
        # A window may close while it loads or shrinks. Python's shutdown would end that thread
        # inside MuJoCo or ONNX Runtime, which aborts the process.
        if any(thread.daemon for thread in threading.enumerate()):
            sys.stdout.flush()
            os._exit(code)

    cast(Any, sys.stdout).reconfigure(errors="backslashreplace")  # As stderr does.
    code = main()
    gc.freeze()  # Or the shutdown spends half a second looking for garbage.
    sys.exit(code)


if __name__ == "__main__":
    run()
