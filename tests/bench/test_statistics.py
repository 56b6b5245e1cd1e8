"""Intervals and paired tests, against independent calculations."""

import itertools

import numpy as np
import pytest
from scipy import stats

from surefoot.bench.campaign import statistics


@pytest.mark.parametrize(
    "successes, interval", [(374, (70.82, 78.41)), (330, (61.74, 70.02)), (0, (0, 0.76))]
)
def test_wilson_gives_the_published_intervals(successes, interval):
    assert 100 * np.array(statistics.wilson_interval(successes, 500)) == pytest.approx(
        interval, abs=0.005
    )


def test_holm():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("first, second", [(1, 9), (7, 7), (30, 12), (0, 1)])
def test_mcnemar_is_the_exact_binomial_test(first, second):
    assert statistics.mcnemar_p(first, second) == pytest.approx(
        stats.binomtest(first, first + second).pvalue
    )


def test_the_bootstrap_keeps_its_error_rate_on_small_samples():
    generator = np.random.default_rng(1)
    alarms = [
        statistics.paired_bootstrap(generator.normal(size=6), 500)[2] < 0.05 for _ in range(400)
    ]
    assert np.mean(alarms) < 0.07
    assert statistics.paired_bootstrap(generator.normal(1, size=30))[2] < 0.001


def test_the_seeds_said_to_settle_a_tie_do_so_about_four_times_in_five():
    needed = statistics.cases_to_settle(6, 2, 20, comparisons=2)
    draws = np.random.default_rng(0).multinomial(needed, [0.3, 0.1, 0.6], 1000)
    assert 0.7 < np.mean([statistics.mcnemar_p(a, b) < 0.025 for a, b, _ in draws]) < 0.9


def test_the_weighted_sign_test_counts_every_way_that_the_signs_could_fall():
    differences = np.array([4, 4, 1, 1, 1, -1, 2, 0, -1, 2.0])
    sums = np.array(list(itertools.product((-1, 1), repeat=10))) @ differences
    expected = np.mean(abs(sums) >= differences.sum())
    assert statistics.sign_flip_p(differences) == pytest.approx(expected)
    assert statistics.sign_flip_p(np.sign(differences)) == statistics.mcnemar_p(7, 2)


def test_three_alike_gaps_are_not_taken_for_certainty():
    assert statistics.paired_bootstrap(np.array([117.0, 117.1, 116.9]))[2] == 1 / 64
