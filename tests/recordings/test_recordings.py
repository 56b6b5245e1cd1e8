import csv
from pathlib import Path

import numpy as np
import pytest
from conftest import recorder_for

from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import branch, first_difference
from surefoot.recordings.storage import RecordingWriter, load_recording, save_recording
from surefoot.rendering.wording import describe_fall
from surefoot.sim.events import AddPush, Drive, ScalePush, SetConditions, SetFloor, StandUp, Swap
from surefoot.sim.pushes import Push
from surefoot.sim.terrain import FLOORS

FELLING = Push(start_s=7, duration_s=0.1, body="torso_link", force_n=900, direction=(0, 1, 0))


def eventful_recorder():
    return recorder_for().follow(
        [
            (250, Drive(velocity=(0.4, 0, 0))),
            (1000, SetConditions(changes={"delay_ms": 20})),
            (2000, Swap(policy=from_catalogue("holosoma_ppo").relabelled("=cmd()").as_data())),
            (3000, SetFloor(floor=FLOORS["wet"])),
            (3500, AddPush(push=FELLING)),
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


def test_a_recording_comes_back_whole(eventful, saved):
    loaded = load_recording(saved)
    assert loaded.ticks.tobytes() == eventful.ticks.tobytes()
    assert (loaded.events, loaded.pushes, list(loaded.snapshots)) == (
        eventful.events,
        eventful.pushes,
        [0, 2500, 5000],
    )
    (fall,) = loaded.falls()
    assert describe_fall(loaded, fall).endswith("after a 900 N push on the torso")


@pytest.mark.parametrize("time_s", [0, 1.98, 2, 4.5, 5, 6, 7.04, 9.5])
def test_rewinding_is_exact_across_swaps_floors_and_latency(saved, time_s):
    recording = load_recording(saved)
    assert (
        branch(recording, time_s, load_policy).run(11).ticks.tobytes() == recording.ticks.tobytes()
    )


def test_a_branch_without_the_push_stays_up_and_verifies(eventful):
    other = branch(eventful, 6.5, load_policy, [ScalePush(key=FELLING.id, factor=0)]).run(9)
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
