"""The statistics and the rounds of a race, on scores that are drawn and not simulated."""

import numpy as np
import pytest

from surefoot.bench.campaign import planning
from surefoot.bench.campaign.results import Results
from surefoot.bench.campaign.runs import Run
from surefoot.bench.pick.elimination import Elimination
from surefoot.bench.pick.outcome import Preflight
from surefoot.bench.pick.request import PickRequest
from surefoot.bench.pick.rounds import Race
from surefoot.bench.pick.screening import Screening
from surefoot.bench.pick.standings import outcome_of
from surefoot.bench.reports.comparison import compare_within
from surefoot.bench.reports.summary import write_summary

MEANS = {"a": 0.2, "b": 0.5, "c": 0.79, "d": 0.8}


def eliminate(scores, tolerance=0):
    race = Elimination(scores.shape[1], len(scores), tolerance)
    for row in scores:
        race.add(row)
    return race


def test_a_steady_gap_multiplies_the_evidence_by_the_stake_on_it():
    race = eliminate(np.tile([0.25, 0.75], (12, 1)))
    # No stake on the first case, and 0.99 from then on: 1.495 ** 8 is the first power above 20.
    assert race.dropped_after.tolist() == [9, 0]
    assert race.evidence.tolist() == pytest.approx([1.495**8, 1])


def test_a_close_policy_is_tied_and_one_beyond_the_tolerance_is_dropped():
    race = eliminate(np.tile([0.7, 0.55, 0.65, 0.68], (30, 1)), tolerance=0.1)
    # With the head start the gap of 0.05 is 0.15, and 1.165 ** 16 is the first power above 10.
    assert race.tied_after.tolist() == [0, 0, 17, 20]
    assert race.dropped_after.tolist() == [0, 23, 0, 0]
    assert race.finalists.tolist() == [0, 3, 2]


@pytest.mark.slow
def test_a_policy_that_is_better_by_more_than_the_tolerance_is_seldom_tied():
    rng, tied = np.random.default_rng(1), 0
    for _ in range(200):  # It loses most cases narrowly, and its mean is 0.102 above the others'.
        scores = np.c_[np.where(rng.random(60) < 0.12, 1, 0.025), np.full((60, 3), 0.04)]
        tied += eliminate(scores, tolerance=0.1).tied_after[0] > 0
    assert 0 < tied <= 20


@pytest.mark.parametrize("kind", ["equal", "rare collapses"])
@pytest.mark.slow
def test_the_best_is_seldom_dropped(kind):
    rng, dropped = np.random.default_rng(1), 0
    for _ in range(200):
        if kind == "equal":
            scores = 1.0 * (rng.random((50, 8)) < 0.5)
        else:  # The others win nine cases in ten, which would deceive a t-test.
            scores = np.c_[np.full(50, 0.73), np.where(rng.random((50, 7)) < 0.1, 0, 0.8)]
        dropped += eliminate(scores).dropped_after[0] > 0
    assert dropped <= 10


@pytest.fixture
def request_():
    words = [f"{label}=holosoma" for label in MEANS]
    return PickRequest.of(words, None, "out", {"seeds": "0-39"}, print)


def play(request, folder, labels="abcd", *, order=1, stop_after=None, tolerance=None, **budget):
    """Races on drawn scores. Every seventh run of b breaks."""
    with Results.extending(folder, request.campaign) as results:

        def make(keys):
            for label, case in keys[::order]:
                if results.count == stop_after:
                    raise KeyboardInterrupt
                noise = np.random.default_rng([ord(label), case.seed]).normal(0, 0.05)
                run = {"outcome": "fell", "scores": {"score": MEANS[label] + noise}}
                run = {"outcome": "error"} if label == "b" and case.seed % 7 == 0 else run
                results.add(Run(policy=label, case=case, survival_s=0, **run))
                yield

        race = Race(results, labels, request.cases, tolerance)
        list(race.rounds(make, **budget))
        return race


def decided(race):
    return race.elimination.dropped_after.tolist(), race.elimination.evidence.tolist(), race.ending


def test_the_order_of_runs_interruptions_budgets_and_late_arrivals_change_nothing(
    request_, tmp_path
):
    whole = play(request_, tmp_path / "whole")
    assert whole.remaining == ["d", "c"] or whole.remaining == ["c", "d"]
    assert whole.ending == "cases" and whole.results.count < 120
    assert decided(play(request_, tmp_path / "reversed", "dcba", order=-1)) == decided(whole)

    with pytest.raises(KeyboardInterrupt):
        play(request_, tmp_path / "resumed", stop_after=27)
    assert not Results(tmp_path / "resumed").progress().is_finished
    assert play(request_, tmp_path / "resumed", max_runs=45).ending == "max_runs"
    assert play(request_, tmp_path / "resumed", deadline=0).ending == "minutes"
    resumed = play(request_, tmp_path / "resumed")
    assert decided(resumed) == decided(whole) and list(resumed.results) == list(whole.results)
    assert resumed.results.progress().is_finished

    assert play(request_, tmp_path / "late", "ab").remaining == ["b"]
    assert decided(play(request_, tmp_path / "late")) == decided(whole)


def outcome(request, race, **levels):
    cards = {
        label: Preflight(level=level, summary="It walks.", report="report.html")
        for label, level in levels.items()
    }
    return outcome_of(request, Screening(request.campaign, {}, {}, {}, {}), race, cards)


def test_a_budget_is_kept_and_the_answer_says_that_it_ended_the_race(request_):
    found = outcome(request_, play(request_, request_.folder, max_runs=11))
    assert (found.runs_made, found.runs_possible, len(found.best)) == (8, 160, 4)
    assert "for now" in found.sentence and "not yet separated" in found.sentence


def test_a_tolerance_ends_the_race_with_a_tie_and_without_it_the_race_goes_on(request_):
    race = play(request_, request_.folder, tolerance=0.2)
    found = outcome(request_, race)
    assert found.ending == "tolerance" and sorted(found.best) == ["c", "d"]
    assert found.cases_played < 25 and "at a tolerance of 0.2" in found.sentence
    assert found.verdicts[found.best[1]].startswith("tie after")
    assert race.results.progress().is_finished
    assert outcome(request_, play(request_, request_.folder, tolerance=0)).cases_played == 40


def test_a_leader_that_fails_its_preflight_gives_way_to_a_finalist_that_does_not(request_):
    race = play(request_, request_.folder)
    leader, second = race.remaining
    found = outcome(request_, race, **{leader: "fail", second: "warn"})
    assert found.best == [second, leader]
    assert f"{leader}, which leads, fails its preflight" in found.sentence
    found = outcome(request_, race, **{leader: "fail", second: "fail"})
    assert found.best == [leader, second] and "preflight FAILS" in found.sentence
    assert f"{second} cannot be told from it in 40 seeds" in found.sentence


def test_the_summary_and_compare_agree_with_the_race(request_):
    race = play(request_, request_.folder)
    found = outcome(request_, race)
    found.write(request_.folder)
    expected = [(entry.policy, entry.score) for entry in found.checkpoints]
    summary, comparison = write_summary(race.results), compare_within(race.results)
    assert [(row["policy"], row["score"]) for row in summary["policies"]] == expected
    assert [(row["policy"], row["score"]) for row in comparison["ranking"]] == expected
    assert summary["progress"]["finished"] and not comparison["incomplete"]


def test_named_tests_are_raced_in_a_fixed_shuffled_order():
    first, again = (PickRequest.of(["holosoma"], "scenarios", None, {}, print) for _ in range(2))
    listed = first.campaign.suite.chosen_cases(planning.suite_options("scenarios", {}))
    assert first.cases == again.cases != listed and set(first.cases) == set(listed)
