import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from adapter_samples import ADAPTER
from conftest import ROOT

from surefoot.bench import preflight
from surefoot.bench.reports.preflight_charts import response_charts
from surefoot.diagnosis import limits
from surefoot.diagnosis.margins import Probe, levels_of
from surefoot.diagnosis.preflight import catalogue_margins, running
from surefoot.diagnosis.preflight.card import judge
from surefoot.diagnosis.preflight.rules import RULES
from surefoot.diagnosis.preflight.runs import FULL_ROUTINE, run_routine
from surefoot.diagnosis.preflight.trials import (
    MARGIN_KEYS,
    Trials,
    measure_margin,
    measure_vibration,
)
from surefoot.diagnosis.routine import Subject
from surefoot.policies.catalogue import from_catalogue
from surefoot.recordings.storage import load_recording
from surefoot.sim import InputError
from surefoot.sim.conditions import Conditions
from surefoot.sim.robots import find_robot

STANDER = "felipeosmar/unitree_rl_mjlab/deploy/robots/go2/config/policy/velocity/v0"


def by_topic(card):
    return {finding["topic"]: finding for finding in card["findings"]}


def quick_trials(name, robot, key):
    """One trial of each kind, in this process."""
    trials = running.trials_of(Subject(from_catalogue(name), find_robot(robot)))
    trials.add(run_routine(trials.subject))
    trials.add(run_routine(trials.subject, running.IMPERFECT))
    trials.add(measure_vibration(trials.subject, running.IMPERFECT))
    trials.add(measure_margin(trials.subject, Probe(key)))
    return trials


@pytest.mark.slow
def test_cards_say_what_is_wrong_and_agree_with_limits(cli, mirror, monkeypatch):
    monkeypatch.setattr(running, "DIRECTIONS_DEG", (225,))
    monkeypatch.setattr(Trials, "margin_keys", ("delay_ms", "friction", "push_n"))
    monkeypatch.setattr(running, "IMPERFECT_SEEDS", [0])
    monkeypatch.setattr(
        limits, "PROBES", [Probe("delay_ms"), Probe("friction"), Probe("push_n", 225)]
    )
    shutil.copytree(mirror / STANDER, "go2_export")
    label, out = "<b>it's", Path("-my card")
    words = "go2_robot_lab", f"{label}=go2_export", "--robot=go2", "--jobs=1", f"--out={out}"
    document = json.loads(cli("preflight", *words, "--json", expect=1).out)
    harsh, stander = document["policies"]

    assert "is harsh on its motors" in harsh["summary"]
    assert "is sensitive to delay" in harsh["summary"]
    assert 10 <= harsh["margins"]["delay_ms"] < 25
    assert 0.9 * 23.5 < harsh["measures"]["peak_torque_nm"] <= 23.5  # Near its own limit.
    assert (stander["policy"], stander["summary"]) == (label, "It stands, but does not walk.")
    assert by_topic(stander)["walking"]["level"] == "fail"
    assert "fails 6 of the 7 wiring trials: in “walk”" in by_topic(stander)["wiring"]["sentence"]
    assert set(stander["margins"].values()) == {None}

    for finding in harsh["findings"] + stander["findings"]:
        assert RULES[finding["topic"]].describe() in finding["sentence"]
        assert Path(shlex.split(finding["command"])[-1]).is_file()
    delay, push = (by_topic(harsh)[topic] for topic in ("delay_ms", "push_n"))
    recording = load_recording(out / delay["recording"])
    assert recording.falls()[0].time_s == pytest.approx(delay["time_s"], abs=0.05)
    next_ms = harsh["margins"]["delay_ms"] + 2
    assert recording.moment_at(2).conditions.delay_ms == pytest.approx(next_ms)
    (fall,) = load_recording(out / push["recording"]).falls()
    assert fall.push.force_n == pytest.approx(1.05 * harsh["margins"]["push_n"], rel=0.01)

    (found,) = json.loads(cli("limits", "go2_robot_lab", "--jobs=1", "--json").out)["policies"]
    found["push_n"] = found["push_n"]["walking"][5]
    for key in ("delay_ms", "friction", "push_n"):
        assert found[key]["worst"] == harsh["margins"][key]
    assert found["push_n"]["worst"] < found["push_n"]["best"]

    shutil.rmtree("go2_export")  # The folder keeps a copy.
    for finding in (delay, push, by_topic(stander)["wiring"]):
        cli(*shlex.split(finding["command"])[1:], "--verify")

    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>it" not in page and "<script" not in page
    assert "FL calf" in page and not re.search(r"\b(safe|nan)\b|://(?!www.w3.org/2000/svg)", page)
    stored = page + (out / "preflight.json").read_text(encoding="utf-8")
    stored += str(load_recording(out / by_topic(stander)["ideal"]["recording"]).header)
    assert str(Path.cwd()) not in stored

    with pytest.raises(InputError, match="holds the preflight of"):
        preflight("holosoma", out=out)


@pytest.mark.slow
def test_a_gentle_policy_passes(mirror):
    card = judge(quick_trials("go2_rl_lab", "go2", "delay_ms"))
    assert card.level == "pass" and "is gentle on its motors" in card.summary
    assert card.margins["delay_ms"] > 25


@pytest.mark.slow
def test_a_calfs_speed_is_judged_against_its_geared_motor(mirror):
    # Menagerie's own feet and light rotors, which let the calves go fast.
    Path("robot.yaml").write_text("{extends: go2, condim: null, real_motors: null}")
    trials = running.trials_of(Subject(from_catalogue("go2_rl_lab"), find_robot("robot.yaml")))
    trials.add(run_routine(trials.subject))
    for seed in running.IMPERFECT_SEEDS:
        trials.add(run_routine(trials.subject, running.IMPERFECT, seed))
    speed = judge(trials).finding("speed")
    assert speed.level == "warn" and "calf reaches 13.5 rad/s, which is 86%" in speed.sentence


@pytest.mark.slow
def test_a_released_folder_is_replaced_and_only_strict_fails_a_warning(cli, monkeypatch):
    monkeypatch.setattr(Trials, "margin_keys", ())
    monkeypatch.setattr(running, "IMPERFECT_SEEDS", [])
    shutil.copytree(ROOT / "tests/formats/preflight-1", "card")
    arguments = "preflight", "holosoma", "--out=card", "--jobs=1", "--noise=1"
    assert "WARN holosoma: It walks" in cli(*arguments).out
    assert json.loads(Path("card/preflight.json").read_bytes())["imperfect_robot"]["noise"] == 1
    cli(*arguments, "--strict", expect=1)


@pytest.mark.slow
def test_a_tracker_is_judged_by_its_motion(mirror, g1):
    trials = quick_trials("twist2", "g1", "motor_strength")
    trials.add(measure_margin(trials.subject, Probe("push_n", 90)))
    card = judge(trials)
    assert card.summary.startswith("It follows its motion")
    assert 0 < card.finding("tracking").value < 0.25 and not card.finding("walking")
    margin, levels = trials.margin("motor_strength"), levels_of("motor_strength", g1)
    assert levels.index(margin.failed) == levels.index(margin.passed) + 1
    assert "of its motion, it loses the motion" in card.finding("push_n").sentence
    assert {finding.recording for finding in card.findings} <= set(trials.recordings)
    assert "--motion" in " ".join(card.notes)
    assert [chart.title for chart in response_charts(trials)] == ["Mean joint error, rad"]


def test_a_fall_on_the_imperfect_robot_is_a_fail_with_its_cause(mirror):
    late = Conditions(delay_ms=60)
    trials = Trials(Subject(from_catalogue("go2_robot_lab"), find_robot("go2")))
    trials.add(run_routine(trials.subject, late, 0))
    trials.add(measure_vibration(trials.subject, late))
    card = judge(trials)
    assert "because of 60 ms of delay" in card.finding("imperfect").sentence
    assert [card.finding(topic).level for topic in ("imperfect", "vibration")] == ["fail"] * 2


@pytest.mark.slow
def test_a_policy_that_cannot_stand_or_that_crashes_gets_a_short_card():
    Path("limp.py").write_text(ADAPTER.replace("8 * robot.kp", "0 * robot.kp"))
    Path("tired.py").write_text(ADAPTER.replace("10**9", "3"))
    Path("crash.py").write_text(ADAPTER.replace("self.calls += 1", "__import__('os')._exit(3)"))
    words = (f"{name}={name}.py:Swayer" for name in ("limp", "tired", "crash"))
    document = preflight(*words, jobs=1)
    limp, tired, crash = document["policies"]
    assert document["level"] == "fail" and Path(document["out"], "report.html").is_file()
    assert limp["summary"] == "It cannot stand." and set(by_topic(limp)) == {"wiring", "ideal"}
    assert limp["margins"]["delay_ms"] is None
    assert "RuntimeError: tired" in by_topic(tired)["ideal"]["sentence"]
    assert "exit status 3" in crash["findings"][0]["sentence"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["holosoma", "--noise=-1"], "--noise"),
        (["holosoma", "--randomize=nan"], "--randomize"),
        (["holosoma", "--motion-fps=30"], "name it with --motion"),
        (["holosoma", "--motion=dance.csv"], "is a walker"),
        (["holosoma", "--out=results"], "holds other results"),
        (["holosoma", "--delay=0.02"], "is in ms"),
        (["expert"], "is for an arm"),
        ([], "name at least one policy"),
    ],
)
def test_bad_input_gets_a_sentence(refused, words, message):
    Path("results").mkdir()
    Path("results/report.html").write_text("of a campaign")
    assert message in refused("preflight", *words)
    assert not Path("runs").exists()


def test_the_routine_keeps_to_a_policys_own_commands(g1):
    phases = Subject(from_catalogue("run_residual"), g1.source).phases(FULL_ROUTINE)
    assert [p.name for p in phases] == ["stand", "walk", "walk fast", "stop", "turn", "stop"]
    phases = Subject(from_catalogue("openwbt"), g1.source).phases(FULL_ROUTINE)
    assert "walk fast" not in [phase.name for phase in phases]
    assert max(abs(part) for phase in phases for part in phase.command) == 0.3


def test_stored_margins_are_shown_only_for_what_they_were_measured_on(g1, monkeypatch):
    holosoma, file = from_catalogue("holosoma"), Path("margins.csv")
    monkeypatch.setattr(catalogue_margins, "FILE", file)
    stamp = catalogue_margins.stamp_of(holosoma, g1.source)
    rows = [f"{name},g1,{stamp},64,1,0.3,5,0.6,150" for name in ("holosoma", "homie", "gone")]
    file.write_text("\n".join([",".join(["policy,robot,stamp", *MARGIN_KEYS]), *rows]))
    (stored,) = catalogue_margins.catalogue_margins("g1")
    assert (stored.policy.label, stored.margins["delay_ms"]) == ("holosoma", 64)
    assert not catalogue_margins.catalogue_margins("go2")
    monkeypatch.setattr(catalogue_margins, "METHOD", 0)
    assert not catalogue_margins.catalogue_margins("g1")


def test_the_manual_gives_every_threshold():
    manual = (Path(__file__).parents[2] / "docs/preflight.md").read_text(encoding="utf-8")
    for rule in RULES.values():
        (row,) = [line for line in manual.splitlines() if line.startswith(f"| {rule.title} |")]
        limits = [limit for limit in (rule.warn, rule.fail) if limit]
        assert all(f"{rule.worse} {rule.form.format(limit)}" in row for limit in limits), row
