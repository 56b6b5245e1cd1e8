import csv
import math
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from conftest import recorder_for

from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import load_policy
from surefoot.recordings import video
from surefoot.recordings.camera import Camera, Rect, tiled
from surefoot.recordings.overlays import Forces
from surefoot.recordings.recorder import branch, first_difference
from surefoot.recordings.storage import RecordingWriter, load_recording, save_recording
from surefoot.sim.errors import InputError
from surefoot.sim.events import Drive, ScalePush, SetDelay, SetFloor, Shove, StandUp, Swap
from surefoot.sim.pushes import Push
from surefoot.sim.terrain import FLOORS, Floor

FELLING = Push(start_s=7, duration_s=0.1, body="torso_link", force_n=900, direction=(0, 1, 0))


def eventful_recorder():
    return recorder_for().follow(
        [
            (250, Drive(velocity=(0.4, 0, 0))),
            (1000, SetDelay(delay_s=0.02)),
            (2000, Swap(policy=from_catalogue("holosoma_ppo").relabelled("=cmd()").as_data())),
            (3000, SetFloor(floor=FLOORS["wet"])),
            (3500, Shove(push=FELLING)),
            (4750, StandUp()),
        ]
    )


@pytest.fixture(scope="module")
def eventful():
    return eventful_recorder().run(11)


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


def test_a_recording_comes_back_whole(eventful, saved):
    loaded = load_recording(saved)
    assert loaded.ticks.tobytes() == eventful.ticks.tobytes()
    assert (loaded.events, loaded.pushes, list(loaded.snapshots)) == (
        eventful.events,
        eventful.pushes,
        [0, 2500, 5000],
    )
    (fall,) = loaded.falls()
    assert fall.describe().endswith("after a 900 N push on the torso")


@pytest.mark.parametrize("time_s", [0, 1.98, 2, 4.5, 5, 6, 7.04, 9.5])
def test_rewinding_is_exact_across_swaps_floors_and_latency(saved, time_s):
    recording = load_recording(saved)
    assert (
        branch(recording, time_s, load_policy).run(11).ticks.tobytes() == recording.ticks.tobytes()
    )


def test_a_branch_without_the_push_stays_up_and_verifies(eventful):
    other = branch(eventful, 6.5, load_policy, [ScalePush(key=FELLING.key, factor=0)]).run(9)
    assert not other.falls() and not other.pushes and eventful.falls()
    assert first_difference(other, load_policy) is None


def test_an_excerpt_verifies_from_its_snapshot(eventful):
    save_recording(eventful.excerpt(6, 8), path := Path("part.mcap"))
    part = load_recording(path)
    assert (part.start_s, part.end_s) == (5, 8) and first_difference(part, load_policy) is None


@pytest.mark.parametrize("field", ["hash", "qpos", "targets"])
def test_verify_finds_a_single_changed_tick(saved, cli, field):
    recording = load_recording(saved)
    recording.ticks[field][40] += 1
    save_recording(recording, saved)
    assert f"tick 40 (0.80 s) differs in {field}" in cli("replay", saved, "--verify", expect=1).out


def test_a_file_cut_anywhere_opens_up_to_its_last_flush():
    recorder, path, flushed = eventful_recorder(), Path("live.mcap"), {}
    with path.open("wb") as file:
        writer = RecordingWriter(file, recorder.recording, 0)
        for half_seconds in range(1, 13):
            recorder.run(half_seconds / 2)
            writer.catch_up()
            flushed[file.tell()] = half_seconds / 2
    content = path.read_bytes()
    for size in np.random.default_rng(0).integers(min(flushed), len(content), 40):
        path.write_bytes(content[:size])
        cut = load_recording(path)
        assert cut.cut_short and cut.end_s >= max(
            end_s for at, end_s in flushed.items() if at <= size
        )
    assert first_difference(cut, load_policy) is None


def test_damage_gives_a_clear_error_or_nothing_wrong(eventful, saved):
    content, generator = saved.read_bytes(), np.random.default_rng(0)
    for at in generator.integers(0, len(content), 60):
        saved.write_bytes(content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :])
        try:
            assert eventful.ticks.tobytes().startswith(load_recording(saved).ticks.tobytes())
        except InputError as error:
            assert "run.mcap" in str(error)


def test_export(eventful, saved, cli, refused):
    cli("export", saved, "-o", "run.csv")
    cli("export", saved, "-o", "run.npz")
    rows, arrays = (
        list(csv.DictReader(Path("run.csv").read_text().splitlines())),
        np.load("run.npz"),
    )
    assert list(rows[0])[:9] == [
        "time",
        "policy",
        "base_x",
        "base_y",
        "base_z",
        "cmd_vx",
        "cmd_vy",
        "cmd_wz",
        "push_n",
    ]
    assert len(rows) == len(arrays["time"]) == 551
    assert [rows[i]["policy"] for i in (200, 201)] == ["holosoma", "'=cmd()"]
    assert [float(row["time"]) for row in rows if float(row["push_n"])] == [
        7.02,
        7.04,
        7.06,
        7.08,
        7.1,
    ]
    assert np.array_equal(
        np.array([row["base_x"] for row in rows], np.float32), eventful.ticks["qpos"][:, 0]
    )
    assert arrays["vx"][100:200].mean() == pytest.approx(0.33, abs=0.08)
    assert ".csv or .npz" in refused("export", saved, "-o", "run.xlsx")
    assert "not a Surefoot recording" in refused("export", "run.csv", "-o", "again.csv")


def test_contact_forces_of_a_standing_robot_carry_its_weight(g1):
    recording = recorder_for().run(2)
    contacts = Forces(g1, recording, Floor()).ground_contacts(recording.ticks[-1])
    assert sum(force[2] for _, _, force in contacts) == pytest.approx(
        9.81 * g1.model.body_mass.sum(), rel=0.05
    )
    assert recording.ticks["feet"][-1] == 0b11


def test_a_video_is_h264_at_true_speed_and_shows_the_push(saved, cli):
    cli(
        "video",
        saved,
        saved,
        "-o",
        "cmp.mp4",
        "--from=6.5",
        "--to=7.5",
        "--size=642x362",
        "--fps=30",
    )
    facts, frames = frames_of("cmp.mp4")
    assert (facts["codec"], facts["pix_fmt"][:7], facts["size"], facts["fps"], len(frames)) == (
        "h264",
        "yuv420p",
        (642, 362),
        30,
        31,
    )
    orange = [
        (frame[..., 0] > 220) & (frame[..., 1] < 140) & (frame[..., 2] < 80) for frame in frames
    ]
    assert not orange[10].any() and orange[17][:, :321].any() and orange[17][:, 321:].any()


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
    )
    facts, frames = frames_of("cmp.gif")
    assert facts["codec"].startswith("gif") and len(frames) == pytest.approx(31 + 3 * 12, abs=4)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--size=641x360"], "multiple of 2"),
        (["--from=50"], "past the end"),
        (["--from=3", "--to=2"], "earlier than"),
        (["--size=99998x360"], "3840"),
    ],
)
def test_a_video_that_cannot_be_made(saved, refused, flags, words):
    assert words in refused("video", saved, "-o", "cmp.mp4", *flags)


def test_without_gl_the_scores_are_kept(cli, monkeypatch):
    monkeypatch.setattr(video, "gl_backends", lambda: ["glfw"])  # It needs a display.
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
