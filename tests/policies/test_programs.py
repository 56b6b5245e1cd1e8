"""Deploy programs as policies. Each runs in a network namespace, as Surefoot always starts it."""

import json
import time
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import recorder_for, rows_of
from programs import command_of, holder, program, walker, walker_command

from surefoot.bench.campaign.results import Results
from surefoot.diagnosis.against import compare
from surefoot.diagnosis.margins import MarginTrial, Probe
from surefoot.diagnosis.routine import Meter, Subject
from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import load_policy, load_stored_policy
from surefoot.policies.programs import pacing
from surefoot.policies.programs.child import layout
from surefoot.policies.programs.messages import Remote, StateWriter, crc_of, dtype_of
from surefoot.policies.schema.program import presses_of
from surefoot.policies.writing import write_policy
from surefoot.recordings.recorder import first_difference, resume
from surefoot.recordings.storage import load_recording, recording_bytes
from surefoot.sim.conditions import Conditions
from surefoot.sim.events import Drive, PressButton, StandUp
from surefoot.sim.robots import find_robot

slow = pytest.mark.slow


def stored(recording):
    Path("run.mcap").write_bytes(recording_bytes(recording))
    return load_recording(Path("run.mcap"))


@pytest.mark.parametrize(
    ("message", "size", "crc"),
    [
        ("unitree_hg.LowState", 2092, 0xD64BB04A),
        ("unitree_hg.LowCmd", 1004, 0xFE172F9F),
        ("unitree_go.LowState", 1180, 0x85F11EA6),
        ("unitree_go.LowCmd", 812, 0x4B5A4880),
    ],
)
def test_the_structs_have_the_sdks_sizes_and_crcs(message, size, crc):
    assert layout.spans_of(message)[1] == dtype_of(message).itemsize == size
    assert crc_of(bytes(size)) == crc


def test_the_torsos_imu_and_the_remote_are_right(g1):
    episode = recorder_for().episode
    world, draw = episode.world, np.random.default_rng(0).normal
    world.qpos[3:], world.qvel[:] = draw(0, 0.4, 33), draw(size=35)
    world.qpos[3:7] /= np.linalg.norm(world.qpos[3:7])
    mujoco.mj_forward(world.model, world.data)
    writer = StateWriter(program("true").file.program, g1)
    packet = writer.packet(episode.sensors.read(1), Remote(4, 0.5, 0.25, -1), (0, 1, 0), True)
    parts, topics = layout.state_parts("unitree_hg"), layout.topics_of("unitree_hg")
    sent = {t: np.frombuffer(packet[part], dtype_of(topics[t]))[0] for t, part in parts.items()}
    torso, velocity = world.model.body("torso_link").id, np.zeros(6)
    mujoco.mj_objectVelocity(world.model, world.data, mujoco.mjtObj.mjOBJ_XBODY, torso, velocity, 1)
    assert sent[layout.TORSO_IMU]["quaternion"] == pytest.approx(world.data.xquat[torso], abs=1e-6)
    assert sent[layout.TORSO_IMU]["gyroscope"] == pytest.approx(velocity[:3], abs=1e-6)
    assert sent[layout.REMOTE].tolist() == (-0.25, 0.5, 1, 0, 4)


def test_a_modifier_goes_down_first_and_waits_add_up():
    presses, last_s = presses_of("l2+UP, 3s ,A")
    expected = [(0.1, 0.6, 32), (0.4, 0.6, 4096), (3.7, 3.9, 256)]
    assert np.array(presses) == pytest.approx(np.array(expected)) and last_s == pytest.approx(3.7)


def test_the_wall_clock_is_never_caught_up_with(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(pacing.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(pacing.time, "sleep", lambda s: now.append(now.pop() + s))
    pacer, starts_s = pacing.Pacer(0.01), []
    for work_s in [0.001, 0.3, *[0.001] * 101]:
        pacer.wait()
        starts_s.append(now[0])
        now[0] += work_s
    assert np.diff(starts_s)[4:] == pytest.approx(0.01)
    assert (pacer.worst_s, pacer.lost_s, pacer.recently_lost_s) == pytest.approx((0.29, 0.28, 0))


@slow
def test_on_the_virtual_clock_it_walks_repeats_and_verifies():
    recorder = recorder_for(walker(), conditions=Conditions(noise=0.2, sensor_delay_ms=4))
    recorder.send(Drive(velocity=(0.5, 0, 0)))
    recording, mine = recorder.run(6, meter := Meter(recorder.episode)), recorder.episode.policy
    assert meter.mean(2) == pytest.approx((0.43, 0, 0), abs=0.06)
    assert mine.program.output[:2] == [
        "switcher: (0, {'form': '0', 'name': ''}) (0, None)",
        "state: 5 True",
    ]
    assert (mine.program.report().loop_hz, mine.program.report().warnings()) == (50, [])

    again = resume(stored(recording), 5.5, load_policy)  # It is started again.
    assert not again.differs
    assert again.run(6).ticks.tobytes() == recording.ticks.tobytes()
    with pytest.raises(InputError, match=r"is a program .* --trust-code"):
        resume(recording, 1, load_stored_policy)

    recorder.send(PressButton(buttons=["select"]))
    assert "exited with code 0" in recorder.run(7).ending.detail
    recorder.send(StandUp())
    assert recorder.run(7).ending is None and not recorder.episode.is_down
    assert first_difference(stored(recording), load_stored_policy) is None
    recording.ticks["targets"][100, 3] += 0.01
    assert "tick 100" in first_difference(recording, load_stored_policy)


@slow
def test_on_the_wall_clock_it_meets_us_over_dds_and_a_late_run_is_invalid():
    recorder = recorder_for(walker(clock="wall", period_s=0.002, buttons="A,A,A,A,A"))
    mine = recorder.episode.policy.program
    mine.is_strict = False
    # However busy the machine is, its command soon changes. How well it walks is not tested.
    recorder.run(60, lambda: "mode: policy" in mine.output and mine.report().loop_hz)
    assert "state: 5 True" in mine.output and "'name': ''" in mine.output[0]
    assert mine.report().matched == [layout.REQUEST, layout.RESPONSE, "rt/lowcmd", "rt/lowstate"]
    assert recorder.episode.command.kp[3] == pytest.approx(99.098, abs=0.001)

    recorder.episode.world.stand(recorder.episode.robot.stance)  # In case it has fallen.
    verifiable = recorder.recording.excerpt()
    recorder.episode._last_fall_s, mine.is_strict = None, True
    time.sleep(0.15)
    assert recorder.run(120).ending.outcome == "invalid"
    assert mine.report().worst_lateness_ms > 140
    assert first_difference(stored(verifiable), load_stored_policy) is None
    with pytest.raises(InputError, match="no rewind"):
        resume(verifiable, 0.1, load_policy)


@slow
@pytest.mark.parametrize("clock", ["virtual", "wall"])
def test_a_go2_gets_its_messages_and_its_order_of_motors(mirror, clock):
    source = holder("go", "lo", robot="go2", messages="unitree_go", clock=clock)
    episode = recorder_for(source, "go2").episode
    episode.policy.program.is_strict = False
    episode.run(lambda: episode.world.time_s > 0.1)
    assert [line.split(": ")[-1] for line in episode.policy.program.output] == ["True", "1.0"]
    kp = dict(zip(episode.robot.joint_names, episode.command.kp, strict=True))
    assert (kp["FR_hip_joint"], kp["FL_hip_joint"], kp["RL_calf_joint"]) == (100, 103, 111)
    assert not episode.command.speed_rad_s.any()
    assert not episode.command.kd.any()  # A speed of 16000 switches the damper off.


@slow
@pytest.mark.parametrize(
    ("arguments", "keys", "words"),
    [
        (("hg", "lo", "exit"), {}, ["exited with code 1", "RuntimeError: no such config"]),
        (("hg", "lo", "never"), {"timeout_s": 0.2}, ["never connected", "matched: none"]),
        (("hg", "lo", "crc"), {}, ["bad CRC", "matched: rt/lowcmd, rt/lowstate"]),
        (("hg", "lo", "ankles"), {}, ["parallel motors (mode_pr 1)"]),
        (("hg", "lo", "limp"), {"buttons": "B"}, ["every joint limp after the buttons B"]),
        (("hg", "lo", "off"), {}, ["every joint limp", "mode 0"]),
        (("go", "lo"), {}, ["uses unitree_go.LowState", "speaks unitree_hg"]),
        (("go", "lo"), {"clock": "wall"}, ["uses unitree_go.Low", "speaks unitree_hg"]),
    ],
)
def test_what_is_wrong_is_said(arguments, keys, words):
    ending = recorder_for(holder(*arguments, **keys)).run(2).ending
    assert ending.outcome == "error" and all(each in ending.detail for each in words), ending


@slow
def test_a_motor_with_the_mode_0_is_off():
    recorder = recorder_for(holder("hg", "lo", "off_3"))
    ticks = recorder.run(0.3).ticks
    assert not ticks["torque"][:, 3].any() and ticks["torque"][:, 9].any()
    (said,) = recorder.episode.policy.program.report().warnings()
    assert "left_knee_joint the mode 0" in said


@slow
def test_limp_joints_are_named_and_a_keyboard_thread_holds_nothing_up():
    for fault, warnings in (("limp_3", ["leaves left_knee_joint limp"]), ("keyboard", [])):
        recorder = recorder_for(holder("hg", "lo", fault))
        assert recorder.run(0.3).ending is None
        said = recorder.episode.policy.program.report().warnings()
        assert len(said) == len(warnings) and all(map(str.__contains__, said, warnings))


@slow
def test_the_comparison_names_what_differs():
    def compared(*faults):
        return compare(Subject(walker(*faults), find_robot("g1")), from_catalogue("holosoma"))

    found = {joint.joint: joint for joint in compared("soft_knee", "crossed").differing}
    assert {name: (joint.differs, joint.pattern) for name, joint in found.items()} == {
        "left_knee_joint": (["kp"], ""),
        "waist_yaw_joint": (["target"], "offset by +0.100 rad"),
        "left_elbow_joint": (["target"], "is the policy's right_elbow_joint"),
        "right_elbow_joint": (["target"], "is the policy's left_elbow_joint"),
    }
    assert "gets other inputs" in compared("raw_gyro").verdict


@slow
def test_overrun_is_a_margin_for_which_the_program_is_started_again():
    trial = MarginTrial(Subject(walker(), find_robot("g1")), Probe("overrun_ms"), 0)
    assert (trial.passes(200), trial.passes(2)) == (False, True)


@slow
def test_it_is_imported_compared_scored_and_verified(cli, refused):
    flags = "--robot", "g1", "--buttons", "start,0.5s,A", "--sticks", "1,1,1", "-o", "mine"
    imported = cli("policies", "import", "--program", walker_command(), *flags)
    assert "virtual clock" in imported.out and "USB and serial" in imported.err
    compared = json.loads(cli("policies", "check", "mine", "--against", "holosoma", "--json").out)
    assert compared["ok"] and max(j["target_error_rad"] for j in compared["joints"]) < 1e-4

    flags = "--seeds", "0", "--videos", "none", "--jobs", "1", "--out", "both", "--json"
    summary = json.loads(cli("bench", "quick", "mine", "holosoma", *flags).out)
    following = {policy["policy"]: policy["following"] for policy in summary["policies"]}
    assert following["mine"] == pytest.approx(following["holosoma"], abs=0.05)
    assert "DIFFERS" not in cli("replay", "both", "--policy", "mine", "--verify").out
    assert "--trust-code" in refused("shrink", "both", "--policy", "mine", "--seed", "0")


@slow
def test_an_interface_that_only_its_config_names_is_learnt(cli):
    command = command_of("holder.py", "hg", "of_config")
    flags = "--robot", "g1", "--buttons", "none", "--clock", "wall", "-o", "mine"
    assert "do not repeat" in cli("policies", "import", "--program", command, *flags).out
    assert "interface: eno7" in Path("mine/policy.yaml").read_text()


@slow
def test_an_invalid_run_is_kept_but_counts_as_missing(cli):
    cli("bench", "quick", "holosoma", "--seeds=0", "--videos=none", "--jobs=1", "--out=out")
    results = Results(Path("out"))
    (run,) = results
    results.add(run.model_copy(update={"case": run.case._replace(seed=1), "outcome": "invalid"}))
    assert [row["outcome"] for row in rows_of("out")] == [run.outcome, "invalid"]
    assert list(Results(Path("out"))) == [run]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--program", "true", "--buttons", "start,Z"], "'Z' is neither a wait"),
        (["--program", "true", "--buttons", "A", "--sticks", "1,0"], "three speeds"),
        (["--program", "cd x && ./run", "--buttons", "A"], "no shell reads it"),
        (["--program", "deploy.py lo", "--buttons", "A"], "write python deploy.py"),
        (["--program", "'", "--buttons", "A"], "closing quotation"),
        (["--program", "true"], "--buttons"),
        (["holosoma", "--buttons", "A"], "only with --program"),
    ],
)
def test_bad_flags_are_refused(refused, arguments, words):
    assert words in refused("policies", "import", *arguments, "--robot", "g1", "-o", "mine")
    assert not Path("mine").exists()


def test_its_files_count_and_keys_without_effect_are_refused(refused):
    Path("run.sh").write_text("1")
    before = program("sh run.sh")
    Path("run.sh").write_text("2")
    assert program("sh run.sh").digest != before.digest
    path = write_policy(program("true", clock="wall"), Path("mine"))
    assert "no rewind" in refused("limits", "mine")
    path.write_text(path.read_text() + "kp: 10\n")
    assert "kp has no effect on a program" in refused("policies", "check", "mine")
