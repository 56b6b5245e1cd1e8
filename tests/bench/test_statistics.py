import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from surefoot.bench.campaign import statistics
from surefoot.bench.campaign.results import Results
from surefoot.bench.campaign.suite import Case, Run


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


@pytest.fixture
def folder_of(tour):
    """Writes a result folder in which each policy completes just the given seeds of 0-39."""
    real = Results(tour).campaign

    def write(name, completions, **changes):
        policies = [real.policies[0].relabelled(label) for label in completions]
        with Results.extending(
            Path(name), real.model_copy(update={"policies": policies, **changes})
        ) as results:
            results.expect(completions, [Case("tour", seed) for seed in range(40)])
            for label, seeds in completions.items():
                for seed in range(40):
                    outcome, survival_s = (
                        ("complete", 125.02) if seed in seeds else ("fell", 60 + seed)
                    )
                    results.add(
                        Run(
                            policy=label,
                            case=Case("tour", seed),
                            outcome=outcome,
                            survival_s=survival_s,
                        )
                    )
        return name

    return write


def test_compare_groups_ties_and_lists_the_seeds_that_differ(folder_of, cli):
    folder = folder_of("field", {"weak": range(5), "good": range(30), "best": range(1, 33)})
    found = json.loads(cli("compare", folder, "--json").out)
    assert found["ties"] == [["best", "good"], ["weak"]]
    tie = found["pairs"][0]
    assert (tie["only_first"], tie["only_second"]) == (["30", "31", "32"], ["0"]) and tie[
        "cases_to_settle"
    ] > 40
    assert "would settle it" in cli("compare", folder).out


def test_the_gate_fails_only_on_a_real_loss(folder_of, cli, refused, tour):
    old = folder_of("old", {"mine": range(30)})
    cli("compare", old, folder_of("noise", {"mine": range(2, 31)}), "--fail-if-worse")
    cli("compare", old, folder_of("better", {"mine": range(40)}), "--fail-if-worse")
    assert (
        "new renamed"
        in cli(
            "compare", old, folder_of("worse", {"renamed": range(10)}), "--fail-if-worse", expect=1
        ).err
    )
    finer = Results(tour).campaign.physics.model_copy(update={"step_s": 0.001})
    assert "step_s 0.002 and 0.001" in refused(
        "compare", old, folder_of("finer", {"mine": range(30)}, physics=finer)
    )
    assert "--published" in refused(
        "compare", old, folder_of("published", {"mine": range(30)}, published=True)
    )
