"""The real window on a virtual screen, with real key presses and clicks."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from conftest import command
from PIL import ImageGrab

from surefoot.bench.campaign.results import Results
from surefoot.files.errors import InputError
from surefoot.recordings.storage import load_recording
from surefoot.rendering.visual_model import Detail, VisualModel
from surefoot.sim.events import SetConditions, SetFloor, StandUp, Swap
from surefoot.sim.robots import find_robot, load_robot

pytestmark = pytest.mark.slow

TORSO = (795, 275)
"""Where the follow camera keeps it, at 1280×720."""
ACCENT = (77, 153, 255)


@contextmanager
def virtual_screen(size):
    assert shutil.which("Xvfb") and shutil.which("xdotool"), (
        "install xvfb and xdotool, or use `make test`"
    )
    arguments = f"Xvfb -displayfd 1 -screen 0 {size}x24 -nolisten tcp -noreset".split()
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def display():
    with virtual_screen("1280x720") as name:
        yield name


class Desk:
    """Keys and clicks queue up in the window in order, so none of them needs a pause."""

    def __init__(self, display, arguments, **environment):
        config = {"DISPLAY": display, "XDG_CONFIG_HOME": str(Path("config").absolute())}
        self.display, self.environment = display, os.environ | config | environment
        self.process = subprocess.Popen(command(*arguments), env=self.environment)
        self.do("mousemove", 640, 60)
        self.saw_progress = False

    def shows_the_stage(self):
        screen = self.screen()
        is_drawn = screen[60:600, 700].mean() > 60
        self.saw_progress |= not is_drawn and (screen[340:380, 450:830] == ACCENT).all(axis=2).any()
        return is_drawn

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def click(self, x, y):
        self.do("mousemove", x, y, "click", 1)

    def catch_up(self):
        """Waits until the input so far is handled, which Ctrl and a letter would overtake."""
        for place, is_lit in (((1240, 20), True), ((640, 60), False)):
            self.do("mousemove", *place)
            self.wait_for(lambda is_lit=is_lit: (self.screen()[12, 1202, 2] > 70) == is_lit)

    def wait_for_dialog(self, is_open=True):
        """A dialog dims the sky."""
        self.wait_for(lambda: (self.screen()[60, 700, 2] < 150) == is_open)

    def between_two_frames(self, *words):
        self.process.send_signal(signal.SIGSTOP)
        self.do(*words, "sleep", 0.2)
        self.process.send_signal(signal.SIGCONT)

    def screen(self):
        return np.array(ImageGrab.grab((0, 0, 1280, 720), xdisplay=self.display), np.int16)

    def wait_for(self, condition):
        deadline = time.monotonic() + 90
        while not (result := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        return result

    def recorded(self, path="live.mcap"):
        def read():
            try:
                return load_recording(Path(path))
            except InputError:
                return None

        return self.wait_for(read)

    def let_run(self, seconds):
        """Simulated seconds, so that a slow machine only makes the test slower."""
        until_s = self.recorded().end_s + seconds
        self.wait_for(lambda: self.recorded().end_s >= until_s)

    def quit(self):
        self.do("key", "ctrl+q")
        assert self.process.wait(90) == 0


@pytest.fixture
def open_window(display):
    desks = []

    def launch(*arguments, display=display, **environment):
        desks.append(desk := Desk(display, arguments, **environment))
        desk.wait_for(desk.shows_the_stage)
        return desk

    yield launch
    for desk in desks:
        desk.process.kill()
        desk.process.wait()


def test_drive_swap_and_push(open_window, cli):
    desk = open_window("holosoma", "holosoma_ppo", "--record", "live.mcap")
    desk.do("keydown", "w")
    desk.let_run(2.5)
    desk.do("key", "Right")
    desk.let_run(1)
    desk.do("keyup", "w", "keydown", "q")
    desk.let_run(2)
    desk.do("keyup", "q")
    desk.let_run(1.5)
    desk.click(*TORSO)
    desk.wait_for(lambda: desk.recorded().pushes)
    desk.do("key", "t", "key", "y", "key", "BackSpace")
    desk.wait_for(lambda: isinstance(desk.recorded().events[-1][1], StandUp))
    desk.quit()

    recording = load_recording(Path("live.mcap"))
    (swap_step,) = (step for step, event in recording.events if isinstance(event, Swap))
    (push,) = recording.pushes
    at_swap = recording.ticks[recording.index_at(swap_step * recording.step_s)]
    assert at_swap["qpos"][0] > 1 and at_swap["qvel"][0] > 0.3 and recording.label == "holosoma_ppo"
    assert recording.heading_at(push.start_s) > 1
    assert not recording.ticks["down"][: recording.index_at(push.start_s)].any()
    assert (push.force_n, push.duration_s) == (200, 0.1) and np.linalg.norm(push.point_m) < 0.4
    assert push.direction[:2] == pytest.approx((-0.77, 0.64), abs=0.05)  # The way the camera looks.
    assert {SetConditions, SetFloor} < {type(event) for _, event in recording.events}
    cli("replay", "live.mcap", "--verify")


def test_at_twice_the_scale_a_drag_aims_a_push_and_a_kill_loses_little(open_window, cli):
    with virtual_screen("2560x1440") as large:
        arguments = "holosoma", "--record", "live.mcap", "--scale=2"
        desk = open_window(*arguments, display=large, XDG_SESSION_TYPE="wayland")
        desk.let_run(0.5)
        x, y = (2 * value for value in TORSO)
        desk.do("mousemove", x, y, "mousedown", 1, "mousemove", x + 80, y, "mouseup", 1)
        (push,) = desk.wait_for(lambda: desk.recorded().pushes)
        desk.process.kill()
        desk.process.wait()
    assert push.force_n == 100 and push.direction == pytest.approx((0.643, 0.766, 0), abs=0.01)
    assert "cut short" in cli("replay", "live.mcap", "--verify").err


def test_every_panel_and_overlay_draws_in_opengl_2(open_window):
    arguments = "holosoma", "holosoma_ppo", "--together", "--terrain=rough", "--record=live.mcap"
    desk = open_window(*arguments, "--noise=0.5", MESA_GL_VERSION_OVERRIDE="2.1")
    before = desk.screen()
    desk.do("key", "i", "key", "h", "key", "h", "key", "r", "key", "v", "key", "c")
    desk.between_two_frames("mousemove", 141, 51, "click", 1, "mousemove", 700, 600)
    desk.wait_for(lambda: desk.screen()[108, 14:20].max() < 200 and desk.screen()[136, 100, 2] > 50)
    for y in (244, 272, 300, 328):
        desk.click(24, y)
    assert desk.screen()[60:640, 960:1270].mean() < 0.5 * before[60:640, 960:1270].mean()
    desk.click(1030, 51)  # Inputs.
    desk.click(52, 20)  # A menu that stayed open would swallow the next click.
    desk.do("key", "Escape")
    desk.click(193, 51)  # World.
    desk.click(96, 247)
    desk.wait_for(lambda: desk.recorded().moment_at(1e9).conditions.motors == "real")
    desk.click(1010, 20)
    desk.wait_for(lambda: desk.screen()[20, 1090, 2] < 120)  # The dialog dims the lit button.
    desk.do("key", "Return")
    desk.wait_for(Path("runs/my-tests/data/driven/test.jsonl").exists)
    desk.do("key", "F1")
    desk.catch_up()
    desk.quit()
    second = load_recording(Path("live-2.mcap"))
    assert second.label == "holosoma_ppo" and second.header.setup.conditions.noise == 0.5


def test_a_quadrupeds_first_launch_leaves_its_layout_to_trackers(open_window, mirror, cli):
    model = VisualModel(load_robot(find_robot("go1"))).cache_path(Detail.DRAFT)
    model.unlink(missing_ok=True)
    desk = open_window("go1_playground", "--record=live.mcap")
    assert desk.saw_progress and model.exists()
    desk.let_run(1)
    desk.click(795, 320)
    (push,) = desk.wait_for(lambda: desk.recorded().pushes)
    assert push.force_n == 80

    # Enter ends the typing of a file name, and starts no export.
    desk.between_two_frames("keydown", "ctrl", "keydown", "e", "keyup", "ctrl", "keyup", "e")
    desk.wait_for_dialog()
    desk.click(700, 219)
    for key in ("Return", "Escape"):
        # imgui says one frame late that the typing has ended, and these clicks take some.
        desk.do("click", 3, "click", 3, "key", key)
    desk.wait_for_dialog(is_open=False)
    desk.do("key", "i")
    desk.catch_up()
    assert not desk.recorded().ticks["command"].any()  # The E of Ctrl+E turned nothing.
    shutil.copy("live.mcap", "copy.mcap")
    desk.do("key", "ctrl+o")
    desk.wait_for_dialog()
    desk.do("type", "copy.mcap")
    desk.do("key", "Return")
    # The dialog no longer dims the sky, and the Record button is no longer red.
    desk.wait_for(lambda: (seen := desk.screen())[60, 700, 2] > 200 and seen[20, 783, 0] < 60)
    desk.quit()
    assert not Path("runs").exists()
    stored = json.loads(Path("config/surefoot/window.json").read_text())
    assert stored["recent"] == [str(Path("copy.mcap").absolute())]

    clip = mirror / "amazon-far/TWIST2/assets/example_motions/0807_yanjie_walk_001.pkl"
    desk = open_window("wbc", "twist2", "--motion", clip, "--record=tracking.mcap")
    desk.wait_for(lambda: desk.screen()[60:640, 960:1270].mean() < 60)  # The instruments.
    desk.wait_for(lambda: desk.screen()[123:134, 16:60].max() > 200)  # The second has loaded.
    desk.do("key", "Right")
    desk.wait_for(lambda: desk.recorded("tracking.mcap").label == "twist2")
    desk.quit()
    cli("replay", "tracking.mcap", "--verify")


def test_a_real_log_plays_beside_its_simulation(open_window, mirror, samples, monkeypatch):
    monkeypatch.setenv("SUREFOOT_MIRROR", str(mirror))
    log = samples / "aoqianz/rl_sar/src/rl_sar/models/go2_xzh/obs_20250419_220426.csv"
    desk = open_window("replay", log, "--robot=go2")

    def ghost_pixels():
        red, _, blue = desk.screen()[120:600, 320:].T
        return (red > blue + 40).sum()

    desk.wait_for(lambda: ghost_pixels() > 3000)
    desk.do("key", "i", "key", "v", "key", "period")
    desk.catch_up()
    desk.quit()


def test_rewind_a_failing_seed_hand_it_over_and_export_that(open_window, tour, cli):
    fallen = min(
        (run for run in Results(tour) if run.felled_by and run.case.seed),
        key=lambda run: (run.case.seed, run.survival_s),
    )
    desk = open_window("replay", tour, "--seed=0", "--policy=holosoma")
    desk.click(150, 113)
    desk.do("type", f"{fallen.case.seed} fell")
    desk.do("key", "Return")
    desk.click(150, 160)
    desk.wait_for(lambda: desk.screen()[300:500, 793:796].mean(axis=(0, 2)).min() < 40)  # Tiles.
    desk.do("key", "space", "key", "BackSpace", "key", "j")
    desk.click(820, 20)
    desk.click(96, 51)  # Drive, whose list shows when the other policy has loaded.
    desk.wait_for(lambda: min(desk.screen()[y : y + 11, 16:60].max() for y in (103, 123)) > 200)
    desk.do("key", "Right")
    path = desk.wait_for(lambda: next(Path("runs").glob("*-3.mcap"), None))
    desk.wait_for(lambda: desk.recorded(path).events)
    desk.catch_up()
    desk.do("key", "ctrl+e")
    desk.wait_for_dialog()
    desk.click(700, 303)  # The sizes.
    desk.click(700, 391)
    desk.click(446, 499)  # Draft.
    desk.do("key", "Return")
    video = desk.wait_for(lambda: next(Path("runs").glob("video-*.mp4"), None))
    desk.quit()

    recordings = [load_recording(other) for other in path.parent.glob("*.mcap")]
    (branched,) = (recording for recording in recordings if recording.events)
    ((step, swap),) = branched.events
    assert swap.policy["label"] != fallen.policy and step * branched.step_s == pytest.approx(
        fallen.felled_by.time_s - 1, abs=0.03
    )
    facts = next(imageio_ffmpeg.read_frames(str(video)))
    assert facts["duration"] > 1 and facts["size"] == (640, 360)
    cli("replay", path, "--verify")


def test_two_arms_replay_side_by_side_with_their_cameras(open_window, cli):
    for robot in ("franka", "ur5e"):
        bench = ("bench", "manipulation", "expert", "--tests=pick", "--repeats=1", "--videos=none")
        cli(*bench, "--robot", robot, "--out", robot)
    desk = open_window("replay", "franka", "ur5e", "--test=pick", "--repeat=0")

    def wrist_sees_the_red_cube(left):
        red, green, _ = desk.screen()[510:650, left : left + 140].T
        return (red > 2 * green + 40).sum() > 100

    desk.wait_for(lambda: wrist_sees_the_red_cube(642) and wrist_sees_the_red_cube(1129))
    desk.quit()


def test_doctor_and_the_window_say_what_is_missing(display, cli, refused, monkeypatch):
    assert "no display" in refused("holosoma")
    findings = json.loads(cli("doctor", "--json").out)
    assert "no display" in findings["window GL"] and findings["mujoco"] == "4.2.0"
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.setenv("MESA_GL_VERSION_OVERRIDE", "2.1")
    findings = json.loads(cli("doctor", "--json").out)
    assert "unavailable" not in findings["window GL"] + findings["video GL"]
    assert findings["window GL"].endswith("OpenGL 2.1")
