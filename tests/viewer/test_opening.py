"""Opening policies, robots, recordings and tasks in a workspace that is running."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from workspaces import driving, finish_jobs, play_until

from surefoot.diagnosis.routine import Subject
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import first_difference
from surefoot.recordings.storage import save_recording
from surefoot.sim.pushes import Push
from surefoot.viewer import live_runs, opening
from surefoot.viewer.findings import check_findings, open_finding
from surefoot.viewer.modes import ArmTask
from surefoot.viewer.panels.open_dialog import listing
from surefoot.viewer.preferences import Preferences, read_preferences, write_preferences


def opened(work, *paths):
    with work.notices.of_errors():
        opening.open_paths(work, [Path(path) for path in paths])
    finish_jobs(work)
    return work.notices


def weights():
    source = from_catalogue("holosoma_ppo")
    return source.folder() / source.file.network


@pytest.mark.slow
def test_opening_a_policy_a_recording_and_a_result_folder(tour, cli):
    work = driving()
    cli("policies", "import", "mine=holosoma_ppo", "-o", "mine")
    opened(work, "mine")
    play_until(work, 0.5)
    assert (
        work.session.selected.recording.label == work.policy_list.entries[0].source.label == "mine"
    )

    save_recording(work.session.selected.recording, Path("run.mcap"))
    opened(work, "run.mcap")
    assert work.session.selected.recorder is None and work.session.end_s == 0.5
    opened(work, tour)
    assert len(work.session.runs) == 2 and work.mode.case in work.mode.results.cases
    assert [Path(path).name for path in work.opened.recent] == ["tour", "run.mcap", "mine"]


@pytest.mark.parametrize(
    "name",
    [
        *("notes.txt", "half.onnx", "model_100.pt", "policy.yaml", "run.mcap", "clip.npz"),
        *("robot.urdf", "scene.xml", "robot.yaml", "results/campaign.json", "missing"),
    ],
)
def test_a_damaged_file_gives_a_message_and_the_run_goes_on(name):
    session, path = (work := driving()).session, Path(name)
    path.parent.mkdir(exist_ok=True)
    if name != "missing":
        path.write_bytes(weights().read_bytes()[:5000])
    notice = opened(work, path.parts[0])
    assert notice.is_problem and "failed:" not in notice.message, notice
    play_until(work, 0.1)
    assert (
        work.session is session and session.time_s == pytest.approx(0.1) and not work.opened.recent
    )


def test_a_watched_folder_adds_each_checkpoint_once_it_is_whole():
    work, folder = driving(), Path("run")
    folder.mkdir()
    shutil.copy(weights(), folder / "model_100.onnx")
    opened(work, folder)

    def labels_after_a_look():
        opening.load_new_checkpoints(work, work.opened.watcher)
        finish_jobs(work)
        return [e.source.label for e in work.policy_list.entries if "model" in e.source.label]

    (folder / "model_200.onnx").write_bytes(weights().read_bytes()[:5000])
    before = labels_after_a_look()
    assert not work.notices.is_problem  # It may still be growing.
    assert labels_after_a_look() == before and work.notices.is_problem
    shutil.copy(weights(), folder / "model_200.onnx")
    assert labels_after_a_look() == before
    assert labels_after_a_look() == labels_after_a_look() == [*before, "run/model_200"]
    assert listing(folder) == [("model_100.onnx", False), ("model_200.onnx", False)]


def test_a_folder_named_like_a_catalogue_policy_opens_as_the_folder(cli):
    work = driving("holosoma_ppo")
    cli("policies", "import", "mine=holosoma_ppo", "-o", "holosoma")
    opened(work, "holosoma")
    assert work.session.source_of(work.session.selected).user_files and work.opened.watcher
    work.opened.replace(["holosoma"])  # As typed on the command line, it is the catalogue's.
    assert not (work.opened.watcher or work.opened.policy_arguments)


def test_motions_start_a_tracker_and_then_join_its_playlist(mirror):
    work, clip = driving(), next(mirror.rglob("liedown_01.npz"))
    for count in (1, 2):
        opened(work, clip)
        assert (len(work.mode.clips), work.mode.index) == (count, count - 1)
    live_runs.restart(work, work.mode.next())
    assert work.mode.index == 0 and work.session.selected.recording.label == "wbc"


def test_choosing_a_robot_brings_its_policies_and_a_push_of_its_size(mirror):
    work = driving()
    assert work.push_n == 200
    opening.change_robot(work, "go2")
    finish_jobs(work)
    assert work.session.selected.robot.name == "go2" and work.push_n == 90
    assert all(entry.source.file.robot == "go2" for entry in work.policy_list.entries)

    opened(work, next(mirror.rglob("go2.urdf")))
    work.session.command([0.5, 0, 0])
    play_until(work, 2)
    assert work.session.selected.robot.source.user_files and not work.session.is_down(
        work.session.selected
    )


@pytest.mark.slow
def test_an_arm_runs_live_is_disturbed_and_swaps():
    work = driving()
    opening.change_robot(work, "franka")
    finish_jobs(work)
    live_runs.restart(work, ArmTask("pick", 1))
    play_until(work, 0.2)
    recording = work.session.selected.recording
    prop = recording.header.setup.floor.props[0]
    push = {"duration_s": 0.1, "force_n": 20 * prop.mass_kg, "direction": (0, 1, 0)}
    work.session.push(Push(start_s=0, body=f"prop/{prop.name}", **push))
    play_until(work, 0.8)
    column = 7 + len(recording.header.joint_names) + 1
    assert np.ptp(recording.ticks["qpos"][:, column]) > 0.03
    play_until(work, 30, frame_s=0.25)
    assert (
        recording.ending.outcome == "complete" and first_difference(recording, load_policy) is None
    )

    live_runs.swap(
        work, work.policy_list.entries[0].source
    )  # The task is over, so it starts again.
    assert work.session.end_s == 0 and work.mode == ArmTask("pick", 1)


@pytest.mark.slow
def test_a_finding_of_check_opens_its_replay():
    session = (work := driving()).session
    subject = Subject(from_catalogue("holosoma"), work.policy_list.robot.source)
    findings, _ = found = check_findings(subject, float)
    walk = next(finding for finding in findings if finding.sentence.startswith("Walk"))
    assert findings[0].level == walk.level == "pass"
    open_finding(work, found, walk)
    finish_jobs(work)
    assert work.session.selected.recording.measured_velocity()[-50:, 0].mean() > 0.2
    assert work.set_aside is session


def test_preferences_come_back_and_a_damaged_file_gives_the_defaults(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    write_preferences(stored := Preferences(scale=1, size=(1000, 700), recent=["策略.onnx"]))
    assert read_preferences() == stored
    (tmp_path / "surefoot" / "window.json").write_text('{"size": ')
    assert read_preferences() == Preferences()
