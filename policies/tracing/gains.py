"""Learning a script's PD loops from the torque that it asks for on each physics step."""

from typing import NamedTuple

import numpy as np

from .lines import tidy
from .trace import delayed

_OLDEST_STEPS = 2


class Steps(NamedTuple):
    """A script's physics steps, with a row for each and a column for each joint."""

    joint_pos: np.ndarray
    joint_vel: np.ndarray
    torque_nm: np.ndarray
    tick: np.ndarray
    """The tick in which each step lies, or −1 before the first."""
    within: np.ndarray
    """How many steps of that tick came before it."""


class Gains(NamedTuple):
    """A PD loop for each joint. NaN is for a joint whose torque follows none."""

    kp: np.ndarray
    kd: np.ndarray
    torque_limit_nm: np.ndarray
    period_steps: int = 1
    """The loops run once in this many physics steps."""
    age_steps: int = 0
    """They read a state that is so many steps old."""
    delay_steps: int = 0
    """They take up a new target this long after the tick."""

    @property
    def per_unit(self) -> np.ndarray:
        """The torque for a unit of each joint's target, be that an angle, a speed or a torque."""
        return np.where(self.kp != 0, self.kp, np.where(self.kd != 0, self.kd, 1))

    def runs_on(self, steps: Steps) -> np.ndarray:
        """Returns a mask of the steps on which the loops ran, with a target from the network."""
        is_due = (steps.within - self.delay_steps) % self.period_steps == 0
        return is_due & (self.tick_of(steps) >= 0)

    def tick_of(self, steps: Steps) -> np.ndarray:
        """Returns the tick whose target each step follows."""
        return steps.tick - (steps.within < self.delay_steps)

    def feedback_nm(self, steps: Steps) -> np.ndarray:
        """Returns the part of each step's torque that depends on the state."""
        pos, vel = (delayed(rows, self.age_steps, rows[0]) for rows in steps[:2])
        return -self.kp * pos - self.kd * vel

    def asked_by_step(self, steps: Steps) -> np.ndarray:
        """Returns the target behind each step's torque, or NaN where a limit or a hold hides it."""
        is_free = abs(steps.torque_nm) < self.torque_limit_nm * (1 - 1e-6)
        targets = (steps.torque_nm - self.feedback_nm(steps)) / self.per_unit
        return np.where(is_free & self.runs_on(steps)[:, None], targets, np.nan)

    def targets(self, steps: Steps, ticks: int) -> np.ndarray:
        """Returns each tick's targets, and NaN where none of its steps shows one."""
        asked, tick = self.asked_by_step(steps), self.tick_of(steps)
        sums, counts = np.zeros((2, ticks + 2, asked.shape[1]))
        np.add.at(sums, tick, np.nan_to_num(asked))
        np.add.at(counts, tick, np.isfinite(asked))
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)[:ticks]


def _torque_limits(torque_nm: np.ndarray) -> np.ndarray:
    """For each joint, the size of torque at which it stops again and again."""
    torque_nm = torque_nm[np.isfinite(torque_nm).all(axis=1)]
    changes = np.r_[True, (np.diff(torque_nm, axis=0) != 0).any(axis=1)]
    sizes = abs(torque_nm[changes])
    top = sizes.max(axis=0)
    is_limit = ((sizes == top).sum(axis=0) > 2) & (top > 0) & (np.ptp(torque_nm, axis=0) > 0)
    return np.array(
        [tidy(size) if limits else np.inf for size, limits in zip(top, is_limit, strict=True)]
    )


def _fitted(gains: Gains, still: Steps) -> Gains:
    """Fits kp and kd where every target is constant."""
    rows = gains.runs_on(still) & (still.tick > still.tick.max() // 2)
    pos, vel = (delayed(values, gains.age_steps)[rows] for values in still[:2])
    found = np.full((2, pos.shape[1]), np.nan)
    for joint, torque in enumerate(still.torque_nm[rows].T):
        free = abs(torque) < gains.torque_limit_nm[joint] * (1 - 1e-6)
        basis = np.c_[-pos[free, joint], -vel[free, joint], np.ones(free.sum())]
        if free.sum() < 8:
            continue
        fit = np.linalg.lstsq(basis, torque[free])[0]
        error = abs(basis @ fit - torque[free]).max()
        if error <= 1e-4 * torque[free].std() + 1e-9 and fit[:2].min() > -1e-4:
            found[:, joint] = [tidy(fit[i], error / basis[:, i].std() + 1e-9) for i in (0, 1)]
    return gains._replace(kp=found[0], kd=found[1])


def _loops(still: Steps, limits_nm: np.ndarray) -> Gains:
    changed = np.flatnonzero((np.diff(still.torque_nm, axis=0) != 0).any(axis=1))
    period_steps = int(np.median(np.diff(changed))) if len(changed) > 1 else 1
    first_within = int(np.median(still.within[changed + 1] % period_steps)) if len(changed) else 0
    blank = Gains(limits_nm, limits_nm, limits_nm, period_steps, 0, first_within)
    options = [_fitted(blank._replace(age_steps=age), still) for age in range(_OLDEST_STEPS + 1)]
    return max(options, key=lambda option: np.isfinite(option.kp).sum())


def rest_pose(still: Steps) -> np.ndarray:
    """Returns the angles that the loops hold while the outputs are 0, or NaN."""
    gains = _loops(still, _torque_limits(still.torque_nm))
    late = gains.asked_by_step(still)[still.tick > still.tick.max() // 2]
    return np.where(gains.kp > 0, np.fmax.reduce(late, axis=0), np.nan)


def learn_gains(still: Steps, moving: Steps, violent: Steps) -> Gains:
    """Learns the loops from three probes: with outputs of 0, with small ones and with huge ones."""
    torque_nm = np.vstack([steps.torque_nm for steps in (still, moving, violent)])
    gains = _loops(still, _torque_limits(torque_nm))

    def unsteadiness(option: Gains) -> float:
        by_tick = option.targets(moving, int(moving.tick.max()) + 1)[option.tick_of(moving)]
        return round(
            float(np.nansum(abs(option.asked_by_step(moving) - by_tick)) / len(by_tick)), 3
        )

    delays = range(gains.delay_steps, int(moving.within.max()) + 1, gains.period_steps)
    return min((gains._replace(delay_steps=delay) for delay in delays), key=unsteadiness)
