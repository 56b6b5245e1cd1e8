"""Stills, filmstrips, the landing of a fall, and the colours of robots and policies."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
from conftest import recorder_for

from surefoot.policies.policy import load_stored_policy
from surefoot.recordings.landing import with_landing
from surefoot.recordings.storage import save_recording
from surefoot.rendering.captions import rgb_bytes
from surefoot.rendering.export import VideoOptions, planned
from surefoot.rendering.plots import plots_of
from surefoot.rendering.runs import PALETTE, DrawnRun
from surefoot.rendering.wording import limb_in_words
from surefoot.sim.events import AddPush, Drive
from surefoot.sim.pushes import Push
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.tasks.tour import TourPlan


@pytest.fixture(scope="module")
def walk():
    return recorder_for().follow([(0, Drive(velocity=(0.5, 0, 0)))]).run(3)


@pytest.fixture
def saved(walk):
    save_recording(walk, path := Path("walk.mcap"))
    return path


@pytest.fixture
def fallen():
    """A tour that ends in mid-fall."""
    push = Push(start_s=4, duration_s=0.1, body="torso_link", force_n=1500, direction=(0, 1, 0))
    return recorder_for(task=TourPlan(seed=0)).follow([(0, AddPush(push=push))]).run()


def columns_with(image, rgb):
    return np.flatnonzero((abs(image[..., :3].astype(int) - rgb_bytes(rgb)) < 8).all(2).any(0))


@pytest.mark.slow
def test_a_fall_lands_with_the_policy_acting_and_the_run_stays_as_it_was(fallen):
    stored, ending = fallen.ticks.copy(), fallen.ending
    landed = with_landing(fallen, load_stored_policy)
    assert landed.end_s == pytest.approx(fallen.end_s + 2, abs=0.03)
    assert landed.ticks[: len(stored)].tobytes() == stored.tobytes() == fallen.ticks.tobytes()
    assert landed.ending == ending == fallen.ending and landed.pushes == fallen.pushes
    after = landed.ticks[len(stored) :]
    assert after["qpos"][:, 2].min() < min(0.17, stored["qpos"][-1, 2])
    assert np.diff(after["step"]) * landed.step_s == pytest.approx(0.02)
    assert np.diff(after["targets"], axis=0).any(axis=1).all()

    run = DrawnRun(fallen)
    run.land(load_stored_policy, pytest.fail)
    assert planned([run], Path("a.mp4"), VideoOptions()).range_s[1] == landed.end_s


@pytest.mark.slow
def test_a_run_that_cannot_be_repeated_keeps_its_end_and_says_why(fallen):
    fallen.ticks["hash"][-1] += 1
    warnings, run = [], DrawnRun(fallen)
    run.land(load_stored_policy, warnings.append)
    assert run.end_s == fallen.end_s and "without its landing" in warnings[0]


@pytest.mark.slow
def test_a_clean_transparent_still_is_the_robot_with_smooth_edges_and_its_shadow(saved, cli):
    flags = "--at=2", "--clean", "--background=transparent", "--size=321x240", "--camera=front"
    cli("video", saved, "-o", "still.png", *flags)
    alpha = iio.imread("still.png")[..., 3]
    rows, columns = np.nonzero(alpha == 255)
    assert alpha.shape == (240, 321) and not (alpha[:20].any() or alpha[:, :100].any())
    assert np.ptp(rows) > 130 and columns.mean() == pytest.approx(160, abs=8)
    assert len(np.unique(alpha[:100])) > 10 and 10 < alpha[170:, 190:].max() < 128


@pytest.mark.slow
def test_a_filmstrip_has_a_row_for_each_policy_and_a_field_names_each(saved, cli):
    cli("video", saved, saved, "-o", "strip.png", "--frames=3", "--draft", "--background=white")
    strip = iio.imread("strip.png")
    assert strip.shape == (920, 960, 3)
    for row, colour in zip(np.split(strip[:880], 2), PALETTE, strict=False):
        assert len(columns_with(row, colour))
        assert all((cell[40:] < 70).all(2).sum() > 200 for cell in np.split(row, 3, axis=1))

    cli("video", saved, saved, saved, "-o", "field.png", "--layout=field", "--draft", "--plots")
    field = iio.imread("field.png")
    left, middle, right = (columns_with(field[:250], colour).mean() for colour in PALETTE[:3])
    assert left + 100 < middle < right - 100 and len(columns_with(field[530:], PALETTE[2])) > 300


def test_the_plots_hold_the_command_and_the_speed_over_the_ground(walk):
    export = planned([DrawnRun(walk)], Path("a.mp4"), VideoOptions(plots=True))
    forward, *_, load = plots_of(export, (1, 3))
    commanded, measured = forward.lines
    travelled_m = np.ptp(walk.ticks["qpos"][walk.index_at(1) :, 0])
    assert (commanded.values == 0.5).all() and 10 < load.lines[0].values.max() <= 100
    assert measured.values.mean() == pytest.approx(travelled_m / 2, abs=0.03)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["-o", "a.png", "--at=3.5"], "outside the run, which goes from 0.00 to 3.00 s"),
        (["-o", "a.png", "--at=1", "--frames=4"], "--at is for a still"),
        (["-o", "a.png", "--frames=999"], "--frames"),
        (["-o", "a.png", "--fps=10"], "--fps is for an .mp4"),
        (["-o", "a.pdf"], ".mp4, .gif or .png"),
    ],
)
def test_a_figure_that_cannot_be_made(saved, refused, flags, words):
    assert words in refused("video", saved, *flags) and not list(Path().glob("a.*"))


def test_captions_name_the_limb(g1, samples):
    anymal = load_robot(find_robot("anymal_c"))
    bodies = "depth_camera_right_camera", "LH_shank_fixed", "RF_FOOT"
    limbs = [limb_in_words(anymal, body) for body in bodies]
    assert limbs == ["trunk", "left hind shank", "right front foot"]
    assert limb_in_words(g1, "left_shoulder_yaw_link") == "left shoulder"
