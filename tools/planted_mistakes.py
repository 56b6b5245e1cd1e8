"""Measures how often `policies check` names wiring mistakes that were planted in right policies.

    python tools/planted_mistakes.py [--seed 2] [--singles 60] [--pairs 20]

It needs SUREFOOT_MIRROR. Only mistakes that make a policy fail its trials are counted, and a pair
is two mistakes of which each does so alone. A mistake is named if the first fix that `check`
proposes changes the planted settings and no others. Exits with 1 if a figure is missed.
"""

import argparse
import copy
import itertools
import os
import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surefoot.diagnosis.check import check
from surefoot.diagnosis.check_trials import CheckTrials
from surefoot.diagnosis.routine import Subject
from surefoot.diagnosis.wiring.joint_fixes import joint_orders
from surefoot.files.errors import InputError
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.runtime.wiring import JointWiring
from surefoot.policies.schema import PolicyFile
from surefoot.policies.source import PolicySource
from surefoot.sim.robots import Robot, load_robot

Document = dict[str, Any]
Planter = Callable[[Document, Robot, random.Random], str | None]
"""Changes a policy file in place and says how, or returns None if the mistake does not apply."""

HUMANOIDS = [
    *("asap", "falcon", "gr00t_wbc", "holosoma", "holosoma_ppo", "holosoma_t1", "homie"),
    *("openwbt", "playground", "rl_gym", "rl_lab", "rl_mjlab", "robomimic", "h1_rl_gym"),
    *("wbc_agile_velocity", "legged_rl_lab"),
    "{mirror}/mht3/softmimic_mjlab/deploy/robots/g1_23dof/config/policy/velocity/v0",
    "{mirror}/unitreerobotics/unitree_rl_lab/deploy/robots/g1/config/policy/velocity/v0",
    "{mirror}/unitreerobotics/unitree_rl_mjlab/deploy/robots/g1/config/policy/velocity/v0",
]
QUADRUPEDS = [
    *("go2_rl_lab", "go2_om1", "go2_robot_lab", "go1_playground"),
    "{mirror}/fan-ziqi/rl_sar/policy/go2/himloco",
    "{mirror}/pzy22/toy_leg/logs/rough_go2",
]
MENAGERIE = "{mirror}/google-deepmind/mujoco_menagerie"
FAILING_BUT_RIGHT = [
    ("{mirror}/felipeosmar/unitree_rl_mjlab/deploy/robots/go2/config/policy/velocity/v0", "go2"),
    ("go2_om1", MENAGERIE + "/unitree_go2/scene.xml"),
    ("h1_rl_gym", MENAGERIE + "/unitree_h1/scene.xml"),
]
"""Policies and robots whose wiring is right, and which fail for another reason."""
MOST_DRAWS = 6
LEAST_SINGLES, LEAST_PAIRS, MOST_SOUND_S = 0.95, 0.8, 5


def terms(document: Document, *names: str) -> list[Document]:
    """Returns the observation's terms of these names."""
    every = [term for group in document["observation"] for term in group.get("terms", [group])]
    return [term for term in every if term["term"] in names]


def wiring_of(document: Document, robot: Robot) -> JointWiring:
    """Resolves a policy file's joints."""
    return JointWiring(PolicyFile.model_validate(document), robot)


def wrong_joint_order(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Lists the joints as another stack would."""
    listed = wiring_of(document, robot).listed.tolist()
    orders = {words: sorted(listed, key=o.index) for words, o in joint_orders(robot).items()}
    if not (others := [words for words, order in orders.items() if order != listed]):
        return None
    words = chance.choice(others)
    document["joints"] = [robot.joint_names[joint] for joint in orders[words]]
    return f"joints in {words}"


def gains_in_actuator_order(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Lists the gains one kind of motor after another, as older mjlab exporters did."""
    wiring = wiring_of(document, robot)
    limits_nm = chance.choice([robot.torque_limit, robot.motors.driving_torque_nm]).tolist()
    kinds = sorted(set(limits_nm))
    chance.shuffle(kinds)
    order = sorted(wiring.listed, key=lambda joint: (kinds.index(limits_nm[joint]), joint))
    for key in ("kp", "kd"):
        values = getattr(wiring, key).copy()
        values[wiring.listed] = values[order]
        document[key] = dict(zip(robot.joint_names, values.tolist(), strict=True))
    return "gains in actuator order"


def wrong_history(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Turns round the history's layout or direction."""
    key, usual, other = chance.choice(
        [("layout", "by_term", "by_frame"), ("order", "oldest_first", "newest_first")]
    )
    holders = [holder for holder in (document, *document["observation"]) if "history" in holder]
    for holder in holders:
        holder["history"][key] = other if holder["history"].get(key, usual) == usual else usual
    return f"history {key}" if holders else None


def wrong_action_scale(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Scales the actions too much or too little."""
    factor, wiring = chance.choice([0.5, 2, 4]), wiring_of(document, robot)
    scales = {robot.joint_names[joint]: factor * wiring.scale[joint] for joint in wiring.driven}
    document["action"]["scale"] = scales
    return f"action scale times {factor}"


def wrong_period(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Runs the network at half or twice its rate."""
    document["period_s"] = chance.choice([0.01, 0.04])
    return f"period {document['period_s']}"


def wrong_command_sign(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Reverses some axes of the command."""
    signs = chance.choice([(1, -1, -1), (1, 1, -1), (1, -1, 1), (-1, 1, 1)])
    for term in terms(document, "command"):
        term["scale"] = (np.take(signs, term.get("pick", range(3))) * term.get("scale", 1)).tolist()
    return f"command signs {signs}"


def wrong_command_scale(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Forgets legged_gym's command scales, or applies them to a policy that has none."""
    for term in terms(document, "command"):
        old = np.broadcast_to(term.get("scale", 1), len(axes := term.get("pick", range(3))))
        new = np.take([2, 2, 0.25] if (abs(old) == 1).all() else [1, 1, 1], axes)
        term["scale"] = (new * np.sign(old)).tolist()
    return "command scale"


def swapped_terms(document: Document, robot: Robot, chance: random.Random) -> str | None:
    """Swaps two terms of one size."""
    names = chance.choice(
        [("base_ang_vel", "gravity"), ("gravity", "command"), ("joint_pos_rel", "joint_vel")]
    )
    if len(found := terms(document, *names)) != 2:
        return None
    for term, other in zip(found, copy.deepcopy(found)[::-1], strict=True):
        term.clear()
        term.update(other)
    return f"{' and '.join(names)} swapped"


def wrong_scale(name: str, *scales: float) -> Planter:
    """Returns a planter that gives a term one of these scales."""

    def plant(document: Document, robot: Robot, chance: random.Random) -> str | None:
        scale = chance.choice(scales)
        for term in (found := terms(document, name)):
            term["scale"] = scale
        return f"{name} scaled by {scale}" if found else None

    return plant


def wrong_term(name: str, other: str) -> Planter:
    """Returns a planter that observes a similar quantity in place of a term."""

    def plant(document: Document, robot: Robot, chance: random.Random) -> str | None:
        for term in (found := terms(document, name)):
            term["term"] = other
        return f"{other} for {name}" if found else None

    return plant


PLANTERS: dict[str, Planter] = {
    "joints": wrong_joint_order,
    "gains": gains_in_actuator_order,
    "history": wrong_history,
    "action.scale": wrong_action_scale,
    "period_s": wrong_period,
    "command.sign": wrong_command_sign,
    "command.scale": wrong_command_scale,
    "observation order": swapped_terms,
    "base_ang_vel.scale": wrong_scale("base_ang_vel", 1.0, 0.25),
    "joint_vel.scale": wrong_scale("joint_vel", 1.0, 0.05),
    "gravity.scale": wrong_scale("gravity", -1.0),
    "base_ang_vel": wrong_term("base_ang_vel", "base_ang_vel_world"),
    "joint_pos": wrong_term("joint_pos_rel", "joint_pos"),
}
"""By the name that `check` gives to the setting."""


class RightPolicy(NamedTuple):
    """A right policy on its robot."""

    source: PolicySource
    robot: Robot

    @staticmethod
    def of(word: str, robot: str | None = None) -> "RightPolicy":
        """Loads a catalogue name, or a path in the mirror."""
        mirror = Path(os.environ["SUREFOOT_MIRROR"]).absolute()
        word, robot = word.format(mirror=mirror), robot and robot.format(mirror=mirror)
        (source,), robot_source = find_policies_and_robot([word], robot, lambda message: None)
        label = Path(word).relative_to(mirror).parts[1] if Path(word).is_absolute() else word
        return RightPolicy(source.relabelled(label), load_robot(robot_source))

    def planted(self, seeds: dict[str, float]) -> tuple[PolicySource, str] | None:
        """Returns the policy with a mistake in each setting, unless it still passes."""
        document = self.source.file.model_dump(exclude_defaults=True)
        words = [PLANTERS[key](document, self.robot, random.Random(s)) for key, s in seeds.items()]
        source = self.source.with_file(PolicyFile.model_validate(document))
        if None in words or source.digest == self.source.digest:
            return None
        try:
            passes = all(trial.passes for trial in CheckTrials(Subject(source, self.robot.source)))
        except InputError:  # It is refused when it is loaded, so it needs no search.
            return None
        return None if passes else (source, " + ".join(map(str, words)))


class Case(NamedTuple):
    """A policy with planted mistakes."""

    subject: RightPolicy
    settings: set[str]
    source: PolicySource
    words: str


def doubted(source: PolicySource) -> PolicySource:
    """As with `--suspect all`."""
    return source.model_copy(update={"guesses": ["all"]})


def draw_case(
    group: list[RightPolicy], first: str, size: int, chance: random.Random
) -> Case | None:
    """Plants a mistake in the setting `first` and in `size - 1` others, unless none spoils."""
    for _ in range(MOST_DRAWS):
        subject, others = chance.choice(group), [key for key in PLANTERS if key != first]
        seeds = {key: chance.random() for key in (first, *chance.sample(others, size - 1))}
        parts = [{key: seed} for key, seed in seeds.items() if size > 1]
        if all(map(subject.planted, parts)) and (planted := subject.planted(seeds)):
            return Case(subject, set(seeds), *planted)
    return None


def planted_cases(groups: list[list[RightPolicy]], size: int, seed: int) -> Iterator[Case]:
    """Yields different cases without end, for each setting and each group of robots in turn."""
    chance, seen = random.Random(f"{seed} {size}"), set()
    for first, group in itertools.cycle(itertools.product(PLANTERS, groups)):
        if (case := draw_case(group, first, size, chance)) and case.source.digest not in seen:
            seen.add(case.source.digest)
            yield case


def moves_as_before(subject: RightPolicy, file: PolicyFile) -> bool:
    """Whether a fixed policy walks, strafes and turns as the right one does."""
    fixed = subject.source.with_file(file)
    right, found = (
        CheckTrials(Subject(source, subject.robot.source)) for source in (subject.source, fixed)
    )
    return all(
        abs(right.run(name, quick=True).error - found.run(name, quick=True).error) < 1e-4
        for name in ("walk", "strafe", "turn")
    )


def share_named(groups: list[list[RightPolicy]], size: int, count: int, seed: int) -> float:
    """Checks `count` planted cases, and prints each and the totals."""
    named, restored, spent_s = 0, 0, 0.0
    for subject, settings, source, words in itertools.islice(
        planted_cases(groups, size, seed), count
    ):
        began_s = time.process_time()
        findings = check(Subject(doubted(source), subject.robot.source))
        spent_s += (cost_s := time.process_time() - began_s)
        best = findings.fixes[0] if findings.fixes else None
        is_named = best is not None and set(best.settings) == settings
        is_restored = best is not None and is_named and moves_as_before(subject, best.file)
        named, restored = named + is_named, restored + is_restored
        change = best.change if best else "no fix"
        mark = "exact " if is_restored else "named " if is_named else "MISSED"
        print(
            f"{mark} {source.label} on {subject.robot.name}: {words} -> {change} "
            f"({findings.search_trials} trials, {cost_s:.1f} s)",
            flush=True,
        )
    if not count:
        return 1.0
    print(
        f"{named} of {count} {'single mistakes' if size == 1 else 'pairs'} named, {restored} with "
        f"the very values that were lost, in {spent_s / count:.1f} s of CPU each\n"
    )
    return named / count


def right_policies_are_left_alone(sound: list[RightPolicy], failing: list[RightPolicy]) -> bool:
    """Checks policies that are wired rightly, and prints what was proposed and the time taken."""
    wrong, slowest_s = 0, 0.0
    for subject in (*sound, *failing):
        began_s = time.process_time()
        findings = check(Subject(doubted(subject.source), subject.robot.source))
        if findings.ok:
            slowest_s = max(slowest_s, time.process_time() - began_s)
        if findings.fixes or findings.ok != (subject in sound):
            wrong += 1
            print(f"WRONG  {findings.verdict}")
    count = len(sound) + len(failing)
    print(f"{count - wrong} of {count} right policies judged rightly and given no fix")
    print(f"The slowest sound policy took {slowest_s:.1f} s of CPU\n")
    return not wrong and slowest_s < MOST_SOUND_S


def main() -> int:
    """Runs the three measurements."""
    parser = argparse.ArgumentParser(description="Plants wiring mistakes, and checks them.")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--singles", type=int, default=60)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--skip-right", action="store_true", help="check no unchanged policy")
    flags = parser.parse_args()
    groups = [[RightPolicy.of(word) for word in words] for words in (HUMANOIDS, QUADRUPEDS)]
    sound, failing = (
        [*itertools.chain(*groups)],
        [RightPolicy.of(*pair) for pair in FAILING_BUT_RIGHT],
    )
    met = [
        flags.skip_right or right_policies_are_left_alone(sound, failing),
        share_named(groups, 1, flags.singles, flags.seed) >= LEAST_SINGLES,
        share_named(groups, 2, flags.pairs, flags.seed) >= LEAST_PAIRS,
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
