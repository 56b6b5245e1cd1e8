"""Helpers for seeded tests that a reader gives a result or a clear error, whatever a file holds.

Good files are spoilt in one or two places, since a reader refuses pure noise at once.
`FUZZ=20 pytest -k fuzzed` tries twenty times as many.
"""

import copy
import os
from functools import reduce
from operator import getitem

import yaml
from conftest import ROOT
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import Recorder
from surefoot.sim import InputError
from surefoot.sim.episode import Episode, Setup

GONE = object()
ODD = [GONE, None, True, "", "x", "*", "../up", "a\0b", 0, -1, 1, 3, 0.5, 1e-12, 1e30, 10**40]
ODD += [float("nan"), float("inf"), [], [0], [1, 0], [0, 0, 0], [[]], ["x"], {}, {"x": 1}, {"*": 0}]


def trying(examples, *strategies):
    seeded = settings(
        max_examples=examples * int(os.environ.get("FUZZ", 1)),
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: seeded(given(*strategies)(test))


def places_in(value, path=()):
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value[:4]) if isinstance(value, list) else children:
        yield *path, key
        yield from places_in(child, (*path, key))


def spoilt(document, draw):
    document = copy.deepcopy(document)
    *way, key = draw(st.sampled_from(list(places_in(document))), label="place")
    parent = reduce(getitem, way, document)
    if (value := draw(st.sampled_from(ODD), label="value")) is GONE:
        del parent[key]
    else:
        parent[key] = value
    return document


def damaged(content, draw):
    start = draw(st.integers(0, len(content)), label="start")
    cut = draw(st.sampled_from([0, 1, 1, 1, 4, 100, len(content)]), label="cut")
    return content[:start] + draw(st.binary(max_size=4), label="bytes") + content[start + cut :]


def runs_or_is_refused(attempt):
    try:
        attempt()
    except InputError as error:
        assert 10 < len(str(error)) < 3000


def drive(policy, robot=None):
    (source,), robot = find_policies_and_robot([policy], robot, print)
    Recorder(Episode(Setup(robot=robot, policy=source.as_data()), load_policy)).run(0.06)


def yaml_of(path, *, without=()):
    document = yaml.safe_load((ROOT / path).read_bytes())
    return {key: value for key, value in document.items() if key not in without}
