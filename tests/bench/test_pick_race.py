"""The statistics and the rounds of a race, on scores that are drawn and not simulated."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from surefoot.bench.campaign import planning
from surefoot.bench.campaign.results import Results
from surefoot.bench.campaign.runs import Run
from surefoot.bench.pick.elimination import Elimination
from surefoot.bench.pick.gaps import Finalist, Gap, in_order_of_choice
from surefoot.bench.pick.outcome import Curve, Preflight
from surefoot.bench.pick.page import race_section
from surefoot.bench.pick.request import PickRequest
from surefoot.bench.pick.rounds import Race
from surefoot.bench.pick.screening import Screening
from surefoot.bench.pick.sentence import declines
from surefoot.bench.pick.standings import outcome_of
from surefoot.bench.reports.comparison import compare_within
from surefoot.bench.reports.report import write_report
from surefoot.bench.reports.summary import write_summary

MEANS = {"a": 0.2, "b": 0.5, "c": 0.798, "d": 0.8}
GENTLENESS = {"a": 0.9, "b": 0.5, "c": 0.6, "d": 0.5}


def eliminate(scores, tolerance=0):
    race = Elimination(scores.shape[1], len(scores), tolerance)
    for row in scores:
        race.play([row])
    return race


def test_a_steady_gap_multiplies_the_evidence_by_the_stake_on_it():
    race = eliminate(np.tile([0.25, 0.75], (12, 1)))
    # No stake on the first case, and 0.99 from then on: 1.495 ** 8 is the first power above 20.
    assert race.dropped_after.tolist() == [9, 0]
    assert race.evidence.tolist() == pytest.approx([1.495**8, 1])


def test_beyond_the_short_list_a_close_policy_is_set_aside_and_a_far_one_is_dropped():
    means = [0.7, 0.55, 0.65, 0.68, 0.695, 0.694, 0.693, 0.692]
    race = eliminate(np.tile(means, (30, 1)), tolerance=0.1)
    # With the head start the gap of 0.05 is 0.15, and 1.165 ** 16 is the first power above 10.
    assert race.set_aside_after.tolist() == [0, 0, 17, 20, 0, 0, 0, 0]
    assert race.dropped_after.tolist() == [0, 23, 0, 0, 0, 0, 0, 0]
    assert race.remaining.tolist() == [0, 4, 5, 6, 7] and race.is_settled


def test_a_gap_is_students_paired_interval_on_the_cases_that_both_met():
    ours, theirs = np.random.default_rng(0).random((2, 40))
    expected = ttest_rel(ours[:25], theirs[:25]).confidence_interval(0.99)
    assert Gap.between(ours, theirs[:25])[1:] == pytest.approx(expected)
    assert Gap.between(ours[:3], ours[:3] - 0.5)[1:] == (-1, 1)


def test_among_true_ties_the_gentler_is_taken_and_then_the_later():
    def first_of(*rows, cases=50):
        noise = np.resize([0.03, -0.03], cases)
        finalists = [
            Finalist(label, score + place * noise / 2, gentleness, step)
            for place, (label, score, gentleness, step) in enumerate(rows)
        ]
        ordered, reason = in_order_of_choice(finalists)
        return ordered[0].label, reason

    leader = ("leader", 0.5, 0.4, 200)
    assert first_of(leader, ("soft", 0.499, 0.45, 100)) == ("soft", "gentler")
    assert first_of(leader, ("late", 0.499, 0.395, 300)) == ("late", "later")
    assert first_of(leader, ("worse", 0.47, 0.9, 300)) == ("leader", "score")
    assert first_of(leader, ("unknown", 0.499, 0.9, 300), cases=4) == ("leader", "score")


@pytest.mark.slow
def test_a_policy_that_is_better_by_more_than_the_tolerance_is_seldom_set_aside():
    rng, tied = np.random.default_rng(1), 0
    for _ in range(200):  # It loses most cases narrowly, and its mean is 0.102 above the others'.
        scores = np.c_[np.where(rng.random(60) < 0.12, 1, 0.025), np.full((60, 6), 0.04)]
        tied += eliminate(scores, tolerance=0.1).set_aside_after[0] > 0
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


def play(request, folder, labels="abcd", *, order=1, stop_after=None, tolerance=0, **budget):
    """Races on drawn scores. Every seventh run of b breaks."""
    with Results.extending(folder, request.campaign) as results:

        def make(keys):
            for label, case in keys[::order]:
                if results.count == stop_after:
                    raise KeyboardInterrupt
                noise = np.random.default_rng([ord(label), case.seed]).normal(0, 0.03)
                parts = {"following": MEANS[label], "pushes": 0.5, "gentleness": GENTLENESS[label]}
                run = {"outcome": "fell", "scores": {"score": MEANS[label] + noise, **parts}}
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


def outcome(request, race, curves=(), **levels):
    cards = {
        label: Preflight(
            level=level, summary="It walks.", failures=["delay: 5 ms"], report="report.html"
        )
        for label, level in levels.items()
    }
    return outcome_of(request, Screening(request.campaign, {}, {}, {}, {}), race, cards, curves)


def test_a_budget_is_kept_and_the_answer_says_that_it_ended_the_race(request_):
    found = outcome(request_, play(request_, request_.folder, max_runs=11))
    assert (found.runs_made, found.runs_possible, len(found.best)) == (8, 160, 4)
    assert "for now" in found.sentence and "not yet separated" in found.sentence


def test_a_race_ends_once_its_finalists_truly_tie_and_takes_the_gentler(request_):
    race = play(request_, request_.folder, tolerance=0.1)
    found = outcome(request_, race)
    assert (found.ending, race.remaining[0]) == ("tolerance", "d") and found.cases_played < 40
    assert found.best == ["c", "d"] and "for the lead, it is the gentlest" in found.sentence
    assert [entry.better_at for entry in found.short_list] == [["gentleness"], ["following"]]
    assert race.results.progress().is_finished
    assert outcome(request_, play(request_, request_.folder)).cases_played == 40


def test_a_finalist_that_fails_its_preflight_gives_way_and_if_all_do_none_is_ready(request_):
    race = play(request_, request_.folder)
    found = outcome(request_, race, c="fail", d="warn")
    assert found.best == ["d", "c"] and found.ready
    assert "c would come first, but fails its preflight (delay: 5 ms)" in found.sentence
    assert "--preflights 2 tries the rest" in outcome(request_, race, c="fail").sentence
    found = outcome(request_, race, c="fail", d="fail")
    assert found.best == ["c", "d"] and found.ready is False
    assert found.sentence.startswith("None is ready: all 2 finalists fail. c fails its preflight")
    found.write(request_.folder)
    assert 'class="answer fail"' in race_section(race.results)


@pytest.mark.parametrize("later", ["fewer seeds", "a late arrival"])
def test_every_figure_rests_on_the_seeds_that_decided_whatever_else_is_stored(request_, later):
    if later == "fewer seeds":
        play(request_, request_.folder)
        race = play(request_ := request_._replace(cases=request_.cases[:3]), request_.folder)
    else:
        play(request_, request_.folder, "abc", max_runs=30)
        race = play(request_, request_.folder, max_runs=30)
    (found := outcome(request_, race)).write(request_.folder)
    results, seeds = race.results, request_.cases[: found.cases_played]
    assert found.runs_made == 4 * len(seeds) <= min(found.runs_possible, results.count - 1)
    for entry in found.checkpoints:
        scores = [run.scores.get("score", 0) for run in results.runs_of(entry.policy, seeds)]
        assert entry.score == pytest.approx(np.mean(scores), abs=1e-4)
    expected = [(entry.policy, entry.score) for entry in found.checkpoints]
    summary, comparison = write_summary(results), compare_within(results)
    assert [(row["policy"], row["score"]) for row in summary["policies"]] == expected
    assert [(row["policy"], row["score"]) for row in comparison["ranking"]] == expected
    assert summary["progress"]["finished"] and not comparison["incomplete"]
    page = write_report(results, summary, race_section(results)).read_text()
    assert f"on {len(seeds)} seeds" in page and "Case by case" not in page
    assert len(results.folder.table.read_text().splitlines()) == 1 + results.count


def test_it_says_when_the_reward_keeps_rising_while_the_score_falls(request_, monkeypatch):
    monkeypatch.setattr(type(request_.checkpoints[0]), "run", "walk")
    steps = {"a": 0, "d": 100, "c": 200, "b": 300}
    stepped = [replace(each, step=steps[each.label]) for each in request_.checkpoints]
    race, request_ = play(request_, request_.folder), request_._replace(checkpoints=stepped)

    def said(*rewards):
        curve = Curve(run="walk", tag="reward", steps=[0, 100, 300], rewards=rewards)
        return " ".join(declines(outcome(request_, race, [curve])))

    assert "after step 100, from 10 to 14 at step 300, while the score falls" in said(8, 10, 14)
    assert not said(0, 10, 6)


def test_named_tests_are_raced_in_a_fixed_shuffled_order():
    first, again = (PickRequest.of(["holosoma"], "scenarios", None, {}, print) for _ in range(2))
    listed = first.campaign.suite.chosen_cases(planning.suite_options("scenarios", {}))
    assert first.cases == again.cases != listed and set(first.cases) == set(listed)
