"""Fitting a robot's drives to its logs, and testing them on windows that the fit never saw."""

import itertools
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from ...files.documents import Schema
from ...files.errors import InputError
from ...files.phrases import counted, listed
from ...recordings.logs.log import Log
from ...recordings.logs.simulator import Drives
from ...recordings.logs.windows import MOVES_RAD, Window, require_windows, rms, usual_window_s
from ...sim.robots.measured import Noise
from .comparison import rounded
from .noise import noise_of
from .parameters import Parameter, drives_with, parameters_of
from .search import Replayer, Solution, search

HELPS_BELOW = 0.95
"""A fit helps if it leaves less than this share of the held-out error."""
_FEWEST_WINDOWS = 6
_HELD_OUT_EVERY = 3
_FITTED_S = 4.0, 16.0
_WORK = 3300
"""Seconds of windows, times parameters, times degrees of freedom."""
_LONGEST_LOG_S = 120.0
_PIECE_S = 5.0
_MOST_STEPS = 10
"""Of a search. One that follows or prepares another has half as many."""

Doubt = Literal["still", "uncertain", "bound"]


class FittedValue(Schema):
    """What became of one parameter."""

    key: str
    group: str
    joints: list[str]
    stock: float
    value: float
    """The stock value, unless the logs settle it."""
    standard_error: float | None
    unsettled: Doubt | None
    """Its joints hardly move, or other values fit as well, or the search ran to a bound."""


class HeldOut(Schema):
    """One log's joint error in the windows that were kept out of the fit."""

    log: str
    window_s: float
    windows: int
    stock_error_rad: float
    joint_error_rad: float


class Fit(Schema):
    """What `logs fit --json` prints. Every error is on held-out windows."""

    robot: str
    helps: bool
    stock_error_rad: float
    joint_error_rad: float
    fitted_windows: int
    held_out: list[HeldOut]
    values: list[FittedValue]
    noise: Noise | None
    notes: list[str]


def _spread(items: Sequence[Window], most: int) -> list[Window]:
    rows = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[row] for row in rows]


def _shortened(log: Log) -> Log:
    """Pieces from all over a long log, so that a fit's time does not grow with it."""
    if log.time_s[-1] <= _LONGEST_LOG_S:
        return log
    pieces = require_windows(log, usual_window_s(log))
    pieces = _spread([one for one in pieces if one.moves] or pieces, int(_LONGEST_LOG_S / _PIECE_S))
    count = round(_PIECE_S / log.row_s)
    rows = np.unique([np.arange(one.rows.start, one.rows.start + count) for one in pieces])
    return log.part(rows[rows < len(log.time_s)])


def _split(logs: Sequence[Log]) -> tuple[list[Window], list[Window]]:
    """The windows to fit, and those to hold out."""
    windows = [w for log in logs for w in require_windows(log, usual_window_s(log)) if w.moves]
    names = listed([log.name for log in logs])
    if not windows:
        raise InputError(f"nothing moves in {names}, so there is nothing to fit")
    if len(windows) < _FEWEST_WINDOWS:
        raise InputError(
            f"the robot moves in only {counted(len(windows), 'window')} of {names}, and a fit "
            f"needs {_FEWEST_WINDOWS}; log a few seconds of movement"
        )
    held_out = windows[1::_HELD_OUT_EVERY]
    del windows[1::_HELD_OUT_EVERY]
    return windows, held_out


def _affordable(windows: Sequence[Window], parameters: int) -> list[Window]:
    """As many as keep a fit short. Its time grows with the parameters and with the robot."""
    low_s, high_s = _FITTED_S
    seconds = np.clip(_WORK / (parameters * windows[0].log.robot.model.nv), low_s, high_s)
    return _spread(windows, round(seconds / np.mean([usual_window_s(w.log) for w in windows])))


def _moves(parameter: Parameter, windows: Sequence[Window]) -> bool:
    if not parameter.joints:
        return True
    angles = (window.log.joint_pos[window.rows][:, parameter.joints] for window in windows)
    return sum(np.ptp(each, axis=0).max() > MOVES_RAD for each in angles) > 1


def _doubts(parameters: Sequence[Parameter], found: Solution) -> dict[int, Doubt]:
    """The parameters that a solution does not settle, by their places in it.

    Of two that trade against each other, holding one at stock may settle the other. So they are
    taken one at a time.
    """
    doubts: dict[int, Doubt] = {
        index: "bound"
        for index, (each, value) in enumerate(zip(parameters, found.values, strict=True))
        if each.is_at_bound(value)
    }
    while True:
        free = [index for index in range(len(parameters)) if index not in doubts]
        vagueness = {
            index: parameters[index].vagueness(found.values[index], error)
            for index, error in zip(free, found.standard_errors(free), strict=True)
        }
        if max(vagueness.values(), default=0) <= 1:
            return doubts
        doubts[max(vagueness, key=vagueness.__getitem__)] = "uncertain"


def fit_drives(logs: Sequence[Log], on_progress: Callable[[float], object] = float) -> Fit:
    """Fits one set of drives to all the logs, which are of one robot."""
    robot, noise = logs[0].robot, noise_of(logs)
    logs = list(map(_shortened, logs))
    windows, held_out = _split(logs)
    stock, replayer, steps = Drives.of(robot), Replayer(logs), itertools.count(1)
    parameters = parameters_of(logs, stock)
    doubts: dict[int, Doubt] = {
        index: "still" for index, each in enumerate(parameters) if not _moves(each, windows)
    }
    windows = _affordable(windows, len(parameters) - len(doubts))
    values = np.array([each.stock for each in parameters])
    errors = np.full(len(values), np.nan)

    def fitted_drives() -> Drives:
        free = [index for index in range(len(parameters)) if index not in doubts]
        return drives_with(stock, [parameters[index] for index in free], values[free])

    def held_out_gaps(drives: Drives) -> list[np.ndarray]:
        replayer.estimate_bases(drives)
        return [gaps.joint_pos for gaps in replayer.gaps(held_out, drives)]

    def on_step() -> None:
        on_progress(1 - 0.2 ** (next(steps) / _MOST_STEPS))

    before = held_out_gaps(stock)
    # The starts of windows on the ground depend on the drives, so a first round only mends them.
    is_rough = not all(log.hangs for log in logs)
    while free := [index for index in range(len(parameters)) if index not in doubts]:
        chosen = [parameters[index] for index in free]
        most_steps = _MOST_STEPS if np.isnan(errors).all() and not is_rough else _MOST_STEPS // 2
        found = search(replayer, windows, stock, chosen, values[free], most_steps, on_step)
        values[free], errors[free] = found.values, found.standard_errors(range(len(free)))
        if is_rough:
            replayer.estimate_bases(fitted_drives())
            is_rough = False
        elif new := _doubts(chosen, found):
            doubts |= {free[index]: doubt for index, doubt in new.items()}
        else:
            break
    values = np.array([float(f"{value:.3g}") for value in values])
    after = held_out_gaps(fitted_drives())
    stock_rad, fitted_rad = (_error_rad(gaps) for gaps in (before, after))
    return Fit(
        robot=robot.name,
        helps=fitted_rad < HELPS_BELOW * stock_rad and stock_rad - fitted_rad > 1e-4,
        stock_error_rad=stock_rad,
        joint_error_rad=fitted_rad,
        fitted_windows=len(windows),
        held_out=[each for log in logs if (each := _held_out(log, held_out, before, after))],
        values=[
            FittedValue(
                key=each.key,
                group=each.group,
                joints=[robot.joint_names[joint] for joint in each.joints],
                stock=rounded(each.stock),
                value=rounded(each.stock) if index in doubts else values[index],
                standard_error=None if index in doubts else float(f"{errors[index]:.2g}"),
                unsettled=doubts.get(index),
            )
            for index, each in enumerate(parameters)
        ],
        noise=noise,
        notes=[f"{log.name}: {note}" for log in logs for note in log.notes],
    )


def _error_rad(gaps: Sequence[np.ndarray]) -> float:
    return rounded(rms(np.concatenate([each.ravel() for each in gaps])))


def _held_out(
    log: Log, windows: list[Window], before: list[np.ndarray], after: list[np.ndarray]
) -> HeldOut | None:
    if not (own := [index for index, window in enumerate(windows) if window.log is log]):
        return None
    return HeldOut(
        log=log.name,
        window_s=usual_window_s(log),
        windows=len(own),
        stock_error_rad=_error_rad([before[index] for index in own]),
        joint_error_rad=_error_rad([after[index] for index in own]),
    )
