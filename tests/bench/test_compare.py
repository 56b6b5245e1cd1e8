"""`compare`, its gate, and the verdicts in a summary, on folders of made-up runs."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, plan

from surefoot.bench.campaign.results import Results
from surefoot.bench.campaign.runs import Run


def write_folder(name, planned, completes, *, labels, stop_after=None, **changes):
    """Writes a result folder in which `completes(label, case)` decides each run."""
    campaign, cases = planned
    policies = [campaign.policies[0].relabelled(label) for label in labels]
    campaign = campaign.model_copy(update={"policies": policies, **changes})
    with Results.extending(Path(name), campaign) as results:
        results.expect(labels, cases)
        for number, case in enumerate(cases[:stop_after]):
            for label in labels:
                done = completes(label, case)
                run = Run(
                    policy=label,
                    case=case,
                    outcome="complete" if done else "fell",
                    survival_s=125.02 if done else 60 + number % 40,
                    scores={"pass_rate_1": int(done)},
                    measures={"power_w": 10.0 * len(label)},
                )
                results.add(run)
    return name


@pytest.fixture(scope="module")
def forty_seeds(wheels):
    return plan("tour", ["holosoma"], seeds="0-39")


@pytest.fixture
def folder_of(forty_seeds):
    """Writes a tour's folder in which each policy completes just the given seeds of 0-39."""

    def write(name, completions, seeds=40, **others):
        planned = forty_seeds[0], forty_seeds[1][:seeds]

        def completes(label, case):
            return case.seed in completions[label]

        return write_folder(name, planned, completes, labels=list(completions), **others)

    return write


def test_compare_groups_ties_and_lists_the_seeds_that_differ(folder_of, cli):
    folder = folder_of("field", {"weak": range(5), "good": range(30), "best": range(1, 33)})
    found = json.loads(cli("compare", folder, "--json").out)
    assert found["ties"] == [["best", "good"], ["weak"]] and len(found["pairs"]) == 3
    tie = found["pairs"][0]
    assert (tie["only_first"], tie["only_second"]) == (["30", "31", "32"], ["0"])
    assert tie["cases_to_settle"] > 40 and tie["measures"] == {"power_w": [40, 40]}
    assert "would settle it" in cli("compare", folder).out
    against = json.loads(cli("compare", folder, "--baseline=weak", "--json").out)["pairs"]
    assert [(p["first"], p["better"]) for p in against] == [("weak", "best"), ("weak", "good")]

    policies = json.loads(cli("report", folder, "--json").out)["policies"]
    assert [policy["verdict"] for policy in policies] == ["best", "tie", "worse"]
    assert "best is better" in Path(folder, "report.html").read_text(encoding="utf-8")


def test_a_large_field_takes_at_most_two_tests_for_each_policy(folder_of, cli):
    levels = {"top": 40, "mid": 20, "low": 0}
    field = {f"{name}{i}": range(level) for name, level in levels.items() for i in range(4)}
    found = json.loads(cli("compare", folder_of("field", field), "--json").out)
    assert found["ties"] == [[f"{name}{i}" for i in range(4)] for name in levels]
    assert len(found["pairs"]) <= 2 * len(field)


def test_bench_and_compare_rank_scenarios_by_the_same_score(cli):
    planned = plan("scenarios", ["holosoma"], tests="push_standing,distance,friction")

    def completes(label, case):  # One has more runs, and the other more categories.
        return case.test.startswith("push") == (label == "many")

    folder = write_folder("out", planned, completes, labels=["many", "broad"])
    ranking = json.loads(cli("compare", folder, "--json").out)["ranking"]
    policies = json.loads(cli("report", folder, "--json").out)["policies"]
    for rows in (ranking, policies):
        assert [(r["policy"], r["score"]) for r in rows] == [("broad", 0.6667), ("many", 0.3333)]
    assert "0.667" in cli("compare", folder).out


def test_the_gate_fails_only_on_a_real_loss(folder_of, forty_seeds, cli, refused):
    old = folder_of("old", {"mine": range(30)})
    cli("compare", old, folder_of("noise", {"mine": range(2, 31)}), "--fail-if-worse")
    cli("compare", old, folder_of("better", {"mine": range(40)}), "--fail-if-worse")
    worse = folder_of("worse", {"renamed": range(10)})
    assert "new renamed" in cli("compare", old, worse, "--fail-if-worse", expect=1).err
    finer = forty_seeds[0].physics.model_copy(update={"step_s": 0.001})
    assert "step_s 0.002 and 0.001" in refused(
        "compare", old, folder_of("finer", {"mine": range(30)}, physics=finer)
    )
    assert "--published" in refused(
        "compare", old, folder_of("published", {"mine": range(30)}, published=True)
    )
    two = folder_of("two", {"mine": range(30)}, seeds=2)
    assert "run more" in cli("compare", two, two, "--fail-if-worse").err


def test_an_unfinished_or_mismatched_campaign_never_passes_the_gate(folder_of, cli, refused):
    both = {"mine": range(40), "other": range(40)}
    old, cut = folder_of("old", both), folder_of("cut", both, stop_after=2)
    for first, second in ((old, cut), (cut, old), (cut, cut)):
        gate = cli("compare", first, second, "--fail-if-worse", expect=1)
        assert "cut is unfinished: 76 of 80 runs are missing" in gate.err
    assert "76 of 80" in cli("compare", cut).err and "76 of 80" in cli("report", cut).err
    assert "76 of 80" in Path("cut/report.html").read_text(encoding="utf-8")
    cli("compare", cut, cut, "--fail-if-worse", expect=1)  # A report does not finish it.

    fewer = folder_of("fewer", both, seeds=10)
    gate = cli("compare", old, fewer, "--fail-if-worse", expect=1)
    assert "new mine lacks 30 of the 40 cases of old mine" in gate.err

    empty = folder_of("empty", both, stop_after=0)
    for arguments in (["report", empty], ["compare", old, empty, "--fail-if-worse"]):
        assert "no runs yet (80 of 80 runs are missing)" in refused(*arguments)


def test_a_folder_with_no_plan_is_finished_only_if_its_summary_counts_every_run(cli):
    whole = shutil.copytree(ROOT / "tests/formats/results-1", "whole")
    cli("compare", whole, whole, "--fail-if-worse")
    Path(cut := shutil.copytree(whole, "cut"), "summary.json").unlink()
    assert "did not reach its end" in cli("report", cut).err
    assert "did not reach its end" in cli("compare", whole, cut, "--fail-if-worse", expect=1).err
    cli("bench", "tour", "holosoma", "--delay=200", "--seeds=0", "--videos=none", "--out=cut")
    cli("compare", whole, cut, "--fail-if-worse")
