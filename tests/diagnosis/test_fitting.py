import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import recorder_for
from log_samples import FIGURES, columns, known, read, write_csv, write_map

from surefoot.cli.main import main
from surefoot.diagnosis.fitting.comparison import replay
from surefoot.diagnosis.fitting.noise import noise_of
from surefoot.diagnosis.preflight.imperfect import IMPERFECT, basis_of, usual_imperfections
from surefoot.diagnosis.preflight.running import PreflightOptions
from surefoot.recordings.storage import save_recording
from surefoot.sim.events import Drive
from surefoot.sim.robots import find_robot

pytestmark = pytest.mark.usefixtures("mirror")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, mirror):
    """A folder with a simulated `log.csv`, and the robot `mine` that was fitted to it."""
    folder = tmp_path_factory.mktemp("fit")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_csv(columns(known(slice(None))))
        assert not main(
            ["logs", "fit", "log.csv", "--robot=go2", f"--map={write_map()}", "-o=mine"]
        )
    return folder


@pytest.mark.slow
def test_a_fit_finds_the_values_of_a_simulated_log(fitted):
    fit = json.loads((fitted / "mine/fit.json").read_text())
    assert len(fit["values"]) == 11
    for value in fit["values"]:
        truth = FIGURES["KNOWN"][value["key"]][value["group"]]
        within = 1 if value["key"] == "delay_ms" else 0.15 * truth
        assert not value["unsettled"] and abs(value["value"] - truth) < within, value
    for key, truth in FIGURES["KNOWN_NOISE"].items():
        assert fit["noise"][key] == pytest.approx(truth, rel=0.25)


@pytest.mark.slow
def test_a_fitted_folder_remembers_its_map_and_a_second_fit_writes_nothing(fitted, cli, refused):
    log, robot = fitted / "log.csv", f"--robot={fitted / 'mine'}"
    found = json.loads(cli("logs", "compare", log, robot, "--json").out)
    assert found["joint_error_rad"] < 0.002 and found["window_s"] == 0.5
    assert "FL_calf_joint" in Path(found["out"], "report.html").read_text()
    write_csv(columns(known(slice(400, 1020))))
    assert "does not help" in cli("logs", "fit", "log.csv", robot, "-o", "again", expect=1).err
    assert not Path("again").exists()
    assert "exists already" in refused("logs", "fit", log, robot, "-o", fitted / "mine")


@pytest.mark.slow
def test_a_preflight_takes_what_was_measured(fitted):
    robot = find_robot(fitted / "mine")
    conditions = usual_imperfections(robot)
    assert conditions.delay_ms == robot.file.measured.delay_ms and 0.08 < conditions.noise < 0.11
    flagged = PreflightOptions(noise=1).imperfections_of(robot)
    assert flagged == conditions.replace(noise=1)
    measured, stress = basis_of(flagged, robot).split(". A stress test")
    assert "ms delay" in measured and "noise 1" in stress
    assert "noise 0.05 when it stands" in basis_of(IMPERFECT, find_robot("go2"))


@pytest.mark.slow
def test_joints_that_hardly_move_stay_at_stock(cli):
    log = known(slice(400, 1020))
    for key in ("dof_pos", "dof_vel", "des_dof_pos"):
        log[key][:, ::3] = 0
    np.savez("log.npz", **log)
    Path("map.yaml").write_text("checks: false")
    cli("logs", "fit", "log.npz", "--robot=go2", "--map=map.yaml", "-o", "mine")
    text = Path("mine/robot.yaml").read_text()
    assert "left at stock: armature of hip (these joints hardly move)" in text
    assert "*hip*" not in yaml.safe_load(text)["measured"]["armature"]


@pytest.mark.slow
def test_a_real_go2_is_predicted_better_on_another_log(samples, cli):
    fitted_on, other = (samples / FIGURES["AIR"].format(number) for number in (1, 9))
    cli("logs", "fit", fitted_on, "--robot=go2", "-o", "mine")
    stock, fitted = (replay(read(other, robot=name)).gap for name in ("go2", "./mine"))
    assert fitted.joint_error_rad < 0.007 < 0.012 < stock.joint_error_rad


@pytest.mark.slow
def test_the_go2s_real_motors_are_nearer_to_real_hops(samples):
    log = read("go2_hops")
    ideal, real = (replay(log, motors=motors).gap for motors in ("ideal", "real"))
    assert real.joint_error_rad < 0.75 * ideal.joint_error_rad < ideal.standstill_error_rad / 2
    assert 20 < real.measures["peak_joint_speed_rad_s"] < 23


def test_a_standing_go2_has_the_noise_that_its_file_states(samples):
    log = read(samples / FIGURES["GROUND"].format("0424_145344"))
    found, stated = noise_of([log]), log.robot.file.real_motors.noise
    assert found.model_dump() == pytest.approx(stated.model_dump(), rel=0.3)


def test_a_replay_repeats_a_run_on_the_same_robot(mirror):
    """So what a fit finds in the replay is what runs on the fitted robot then have."""
    measured = {"armature": 0.02, "damping": {"*calf*": 0.2}, "friction_loss": 0.4, "strength": 0.9}
    measured |= {"delay_ms": 8, "extra_mass_kg": 2, "foot_friction": 0.5}
    Path("robot.yaml").write_text(yaml.safe_dump({"extends": "go2", "measured": measured}))
    recorder = recorder_for("go2_rl_lab", "robot.yaml")
    recorder.send(Drive(velocity=(0.6, 0, 0.4)))
    save_recording(recorder.run(2), Path("run.mcap"))
    same, stock = (replay(read("run.mcap", robot=name)).gap for name in ("robot.yaml", "go2"))
    assert same.joint_error_rad < 1e-4 and stock.joint_error_rad > 0.01


def test_gains_that_change_within_a_window_are_followed():
    np.savez("log.npz", **known())
    log = read("log.npz")
    softer = np.where(np.arange(240)[:, None] < 50, log.kp, 0.5 * log.kp)
    ramp = np.linspace(1, 1.0001, 240)[:, None] * log.kp
    plain, soft, ramped = (
        replay(replace(log, kp=kp)).simulated.joint_pos for kp in (log.kp, softer, ramp)
    )
    assert abs(soft - plain)[:50].max() < 0.005 < 0.02 < abs(soft - plain)[50:100].max()
    assert abs(ramped - plain).max() < 0.005
