"""Overlays, cameras and videos."""

import contextlib
import math
import operator
import os
import time
from functools import partial
from pathlib import Path

import imageio.v3 as iio
import imageio_ffmpeg
import mujoco
import numpy as np
import psutil
import pytest
from conftest import recorder_for

from surefoot.files.errors import InputError
from surefoot.recordings.storage import save_recording
from surefoot.rendering import headless, video
from surefoot.rendering.camera import Camera, Rect, tiled
from surefoot.rendering.captions import Caption, caption_image, cjk_font_path
from surefoot.rendering.joint_load import AT_LIMIT_RGB, load_shares, loaded_bodies, torque_ranges_nm
from surefoot.rendering.labels import FreeSpace, force_label, run_labels
from surefoot.rendering.overlays import ContactForces, push_arrow
from surefoot.rendering.picture import write_picture
from surefoot.rendering.quality import DRAFT
from surefoot.rendering.runs import DrawnRun, followed_heading_deg
from surefoot.rendering.stage import Stage
from surefoot.rendering.visual_model import VisualModel
from surefoot.sim.conditions import Conditions
from surefoot.sim.events import AddPush, Drive, SetConditions, StandUp
from surefoot.sim.pushes import Push
from surefoot.sim.terrain import Floor

FELLING = Push(start_s=7, duration_s=0.1, body="torso_link", force_n=900, direction=(0, 1, 0))


@pytest.fixture(scope="module")
def eventful():
    """Walks, is felled at 7 s, and is stood up at 9.5 s."""
    events = [(250, Drive(velocity=(0.4, 0, 0))), (3500, AddPush(push=FELLING)), (4750, StandUp())]
    return recorder_for().follow(events).run(11)


@pytest.fixture
def saved(eventful):
    save_recording(eventful, path := Path("run.mcap"))
    return path


def frames_of(path):
    reader = imageio_ffmpeg.read_frames(str(path))
    facts = next(reader)
    return facts, [
        np.frombuffer(frame, np.uint8).reshape(*facts["size"][::-1], 3) for frame in reader
    ]


def test_contact_forces_of_a_standing_robot_carry_its_weight(g1):
    recording = recorder_for().run(2)
    contacts = ContactForces(g1, recording, Floor()).ground_contacts(recording.ticks[-1])
    assert sum(force[2] for _, _, force in contacts) == pytest.approx(
        9.81 * g1.model.body_mass.sum(), rel=0.05
    )
    assert recording.ticks["feet"][-1] == 0b11


@pytest.mark.slow
def test_a_video_is_h264_at_true_speed_and_shows_the_push(saved, cli):
    cli("video", saved, saved, "-o", "cmp.mp4", "--from=6.8", "--to=7.2", "--size=642x362")
    facts, frames = frames_of("cmp.mp4")
    assert (facts["codec"], facts["pix_fmt"][:7]) == ("h264", "yuv420p")
    assert (facts["size"], facts["fps"], len(frames)) == ((642, 362), 30, 13)
    orange = [
        (frame[..., 0] > 190) & (frame[..., 1] < 140) & (frame[..., 2] < 80) for frame in frames
    ]
    assert not orange[1].any() and orange[8][:, :321].any() and orange[8][:, 321:].any()


@pytest.mark.slow
def test_a_video_that_is_drawn_in_parts_shows_the_same_frames(saved, cli, monkeypatch):
    monkeypatch.setattr(video, "_MIN_DRAFT_FRAMES_PER_PART", 5)
    for cores in (1, 3):
        monkeypatch.setattr(video, "usable_cores", lambda cores=cores: cores)
        flags = "--from=7", "--to=8", "--fps=22", "--size=320x240", "--draft"
        cli("video", saved, "-o", f"it's {cores}.mp4", *flags)
    (whole, one), (joined, three) = frames_of("it's 1.mp4"), frames_of("it's 3.mp4")
    assert (joined["fps"], joined["duration"], len(three)) == (22, whole["duration"], 23)
    nearest = [np.abs(np.int16(one) - frame).mean(axis=(1, 2, 3)).argmin() for frame in three]
    assert nearest == list(range(23))


@pytest.mark.slow
def test_a_gif_with_ghosts_slows_round_the_fall(saved, cli):
    cli(
        "video",
        saved,
        saved,
        "-o",
        "cmp.gif",
        "--from=6",
        "--to=9",
        "--size=160x120",
        "--fps=10",
        "--slow-motion=4",
        "--layout=ghost",
        "--draft",
    )
    facts, frames = frames_of("cmp.gif")
    assert facts["codec"].startswith("gif") and len(frames) == pytest.approx(31 + 3 * 12, abs=4)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--size=641x360"], "multiple of 2"),
        (["--from=-1"], "--from: "),
        (["--from=50"], "past the end"),
        (["--from=3", "--to=2"], "earlier than"),
        (["--camera=below"], "side"),
        (["--at=3"], "--at is for a .png"),
        (["--background=transparent"], "is for a .png"),
        (["--size=99998x360"], "3840"),
    ],
)
def test_a_video_that_cannot_be_made(saved, refused, flags, words):
    assert words in refused("video", saved, "-o", "cmp.mp4", *flags)


@pytest.mark.slow
def test_without_gl_the_scores_are_kept(cli, monkeypatch):
    monkeypatch.setattr(headless, "gl_backends", lambda: ["glfw"])  # It needs a display.
    outcome = cli(
        "bench",
        "scenarios",
        "holosoma",
        "--tests=friction/icy_straight",
        "--repeats=1",
        "--out=out",
    )
    assert "apt-get install" in outcome.err and "fell" in Path("out/runs.csv").read_text()
    assert Path("out/report.html").exists() and not list(Path("out").glob("videos/*"))


@pytest.mark.parametrize("scale", [1, 1.5, 2])
def test_a_pixels_ray_passes_through_the_point_that_it_shows(scale):
    camera, rect = (
        Camera(look_at_m=(1, 2, 0.7)),
        Rect(*(round(scale * side) for side in (300, 40, 900, 600))),
    )
    point = np.array([1.2, 2.1, 1.1])
    ray = camera.ray(rect, *camera.pixel(rect, point))
    assert camera.eye_m + math.dist(camera.eye_m, point) * ray == pytest.approx(point)


@pytest.mark.parametrize("count", range(1, 17))
def test_tiles_stay_inside_and_never_overlap(count):
    cover = np.zeros((720, 1280), int)
    for x, y, width, height in tiled(Rect(300, 40, 975, 620), count):
        cover[y : y + height, x : x + width] += 1
    assert cover.max() == 1 and cover.sum() == cover[40:660, 300:1275].sum()


@pytest.mark.slow
def test_a_picture_shows_the_feet_in_green(g1):
    write_picture(g1, Path("g1.png"))
    red, green, blue = iio.imread("g1.png").astype(int).transpose(2, 0, 1)
    rows, _ = np.nonzero((green > red + 60) & (green > blue + 30))
    assert len(rows) > 500 and rows.min() > 0.7 * len(red)
    with pytest.raises(InputError, match="should end in"):
        write_picture(g1, Path("g1.pdf"))


@pytest.fixture(scope="module")
def stage(g1):
    return Stage(VisualModel(g1), DRAFT)


@pytest.mark.slow
@pytest.mark.parametrize("body", ["torso_link", "left_elbow_link", "right_knee_link"])
def test_a_force_label_covers_neither_its_arrow_nor_the_robot(stage, body):
    qpos, rect = stage.standing_qpos, Rect(0, 0, 480, 620)
    arrow = push_arrow(FELLING.model_copy(update={"body": body}), stage, qpos, Floor())
    for azimuth_deg in range(0, 360, 30):
        camera = Camera(azimuth_deg, look_at_m=(0, 0, 0.7))
        space = FreeSpace(rect, [stage.boxes_px(qpos, camera, rect)])
        space.take_arrow(arrow, camera)
        (label,) = force_label(200, arrow, camera, rect, 16, space)
        box = Rect(label.x, label.y, *label.box_px)
        assert not any(box.contains(*camera.pixel(rect, p)) for p in np.linspace(*arrow[1:3], 30))
        for x, y in [(box.x + i * box.width / 2, box.y + box.height / 2) for i in range(3)]:
            assert not stage.pick(qpos, [], camera.eye_m, camera.ray(rect, x, y))


@pytest.mark.slow
def test_a_ray_meets_the_drawn_robot_where_mujoco_says(stage, g1):
    data = mujoco.MjData(model := g1.visual_spec().compile())
    data.qpos[:] = stage.standing_qpos
    mujoco.mj_kinematics(model, data)
    for height_m in (0.95, 1.05):
        origin_m, way, geom = (
            np.array([2, 0.03, height_m]),
            np.array([-1.0, 0, 0]),
            np.zeros(1, np.int32),
        )
        distance_m = mujoco.mj_ray(model, data, origin_m, way, None, True, -1, geom)
        name, point_m = stage.pick(stage.standing_qpos, [], origin_m, way)
        body = data.body(model.geom_bodyid[geom[0]])
        assert name == body.name
        assert body.xpos + point_m == pytest.approx(origin_m + distance_m * way, abs=0.01)


def test_a_tile_names_the_imperfections_from_when_they_are_switched_on():
    lagging = SetConditions(changes=Conditions(sensor_delay_ms=40).model_dump(exclude={"friction"}))
    runs = [DrawnRun(recorder_for().follow([(100, lagging)]).run(0.4), (1, 1, 1))]
    rect = Rect(0, 0, 640, 480)
    before, after = (run_labels(rect, runs, time_s, 16, FreeSpace(rect)) for time_s in (0.1, 0.3))
    assert [caption.text for caption in before] == ["holosoma"]
    assert [caption.text for caption in after] == ["holosoma", "40 ms sensor delay"]


def test_the_chase_camera_looks_the_way_that_the_robot_faces():
    recording = recorder_for().follow([(0, Drive(velocity=(0, 0, 1)))]).run(3)
    heading_deg = math.degrees(recording.heading_at(2.6))
    assert heading_deg > 90 and followed_heading_deg(recording, 3) == pytest.approx(
        heading_deg, abs=8
    )


def test_joint_load_reaches_one_exactly_where_motors_saturate(eventful, g1):
    shares = load_shares(eventful.ticks["torque"], torque_ranges_nm(eventful, slice(None)))
    assert shares[50:300].max() < 0.9 and shares.max() == pytest.approx(1, abs=1e-4)
    tick, joint = np.unravel_index(shares.argmax(), shares.shape)
    colours = loaded_bodies(eventful, g1, eventful.times_s[tick])
    assert colours[g1.model.jnt_bodyid[1 + joint]] == AT_LIMIT_RGB


def test_joint_load_follows_the_curves_of_real_motors():
    weak = Conditions(motors="real", motor_strength=0.1)
    recording = (
        recorder_for()
        .follow([(100, SetConditions(changes=weak.model_dump(exclude={"friction"})))])
        .run(1)
    )
    ranges_nm = torque_ranges_nm(recording, slice(None))
    assert ranges_nm[11, 3, 1] < 0.4 * ranges_nm[10, 3, 1]
    assert load_shares(recording.ticks["torque"], ranges_nm).max() == pytest.approx(1, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    "job, words",
    [
        (partial(operator.truediv, 1, 0), "ZeroDivisionError: division by zero"),
        (partial(os._exit, 3), "exit status 3"),
    ],
)
def test_a_failed_gl_process_always_has_a_reason(job, words):
    refusal = pytest.raises(InputError, match=f"^drawing failed: .*{words}")
    with refusal, headless.gl_workers() as (worker,):
        worker(job)


@pytest.mark.slow
def test_a_failing_ffmpeg_gives_its_reason(eventful, monkeypatch):
    fake = Path("ffmpeg").absolute()
    fake.write_text("#!/bin/sh\necho No space left on device >&2\nexit 1\n")
    fake.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(fake))
    with pytest.raises(InputError, match=r"out\.mp4: ffmpeg failed: No space left"):
        video.export_video(
            [DrawnRun(eventful)], Path("out.mp4"), video.VideoOptions(size="320x240", draft=True)
        )
    assert not list(Path().glob("*.mp4"))


@pytest.mark.slow
def test_ctrl_c_leaves_no_file_and_no_process_and_the_folder_is_never_imported(eventful):
    for name in ("sitecustomize", "numpy", "OpenGL", "imageio_ffmpeg"):
        Path(f"{name}.py").write_text("raise SystemExit('the current folder was imported')")
    others, started = set(psutil.Process().children(recursive=True)), []

    def interrupt(share):
        started.extend(set(psutil.Process().children(recursive=True)) - others)
        raise KeyboardInterrupt

    options = video.VideoOptions(size="160x120", draft=True)
    with pytest.raises(KeyboardInterrupt):
        video.export_video([DrawnRun(eventful)], Path("out/long.mp4"), options, interrupt)
    assert started and not list(Path("out").iterdir())
    for process in started:
        with contextlib.suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.time() < process.create_time() + 60
                time.sleep(0.01)


def test_chinese_names_are_drawn_as_themselves():
    if not cjk_font_path():
        assert not os.environ.get("CI"), "install fonts-droid-fallback"
        pytest.skip("this machine has no font with Chinese characters")
    one, other = (caption_image(Caption(0, 0, name, 20)).tobytes() for name in ("策略", "模型"))
    assert one != other  # As boxes they would be the same.
