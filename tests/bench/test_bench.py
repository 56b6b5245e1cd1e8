import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import command, rows_of

from surefoot.bench.campaign.results import Results
from surefoot.recordings.storage import load_recording

FEW = (
    "bench",
    "scenarios",
    "holosoma",
    "holosoma_ppo",
    "--tests=friction/icy_straight,locomotion/backward_walk",
    "--videos=none",
)


@pytest.mark.slow
def test_a_result_folder_holds_scores_recordings_and_videos(tour):
    rows, summary = rows_of(tour), json.loads((tour / "summary.json").read_bytes())
    assert list(rows[0])[:8] == [
        "policy",
        "test",
        "seed",
        "outcome",
        "survival_s",
        "targets",
        "pos_err_cm",
        "yaw_err_deg",
    ]
    failed = {f"{row['policy']}-seed{row['seed']}" for row in rows if row["outcome"] == "fell"}
    assert failed and {path.stem for path in tour.glob("recordings/*")} == failed
    assert {path.stem for path in tour.glob("videos/*")} < failed and len(
        list(tour.glob("videos/*"))
    ) == 2
    assert all(path.stat().st_size < 4e6 for path in tour.glob("recordings/*"))
    for policy in summary["policies"]:
        own = [row for row in rows if row["policy"] == policy["policy"]]
        pooled = sum(int(r["targets"]) * float(r["pos_err_cm"]) for r in own) / sum(
            int(r["targets"]) for r in own
        )
        assert policy["pos_err_cm"] == pytest.approx(pooled, abs=1e-3) and policy["errors_doubtful"]


@pytest.mark.slow
def test_one_job_gives_the_rows_that_two_gave(tour, cli):
    cli(
        "bench",
        "tour",
        "holosoma",
        "holosoma_ppo",
        "--seeds=1",
        "--jobs=1",
        "--videos=none",
        "--out=one",
    )
    assert rows_of("one") == [row for row in rows_of(tour) if row["seed"] == "1"]
    assert cli("replay", tour, "--seed=1", "--policy=holosoma", "--verify").out.endswith(
        "ticks match\n"
    )


@pytest.fixture(scope="module")
def unbroken_table(tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    subprocess.run(command(*FEW, "--jobs=1", "--out", out), check=True)
    return (out / "runs.csv").read_bytes()


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_campaign_resumes_to_the_same_table(cli, interruption, unbroken_table):
    journal = Path("cut/runs.jsonl")
    process = subprocess.Popen(
        command(*FEW, "--jobs=2", "--out=cut"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (journal.exists() and journal.stat().st_size):
        time.sleep(0.01)
    process.send_signal(interruption)
    assert process.wait() == (130 if interruption == signal.SIGINT else -9)
    kept = journal.read_bytes()
    journal.write_bytes(kept + b'{"policy": "holo')
    assert "already in cut" in cli(*FEW, "--jobs=2", "--out=cut").err
    assert Path("cut/runs.csv").read_bytes() == unbroken_table
    assert journal.read_bytes().startswith(kept) and len(rows_of("cut")) == 20


@pytest.mark.slow
def test_no_earlier_result_is_overwritten(tour, refused):
    before = (tour / "runs.csv").read_bytes()
    for arguments, words in (
        (["holosoma=holosoma_ppo"], "weights or wiring of holosoma changed"),
        (["holosoma", "--delay=10"], "delay_ms 0.0 and 10.0"),
        (["holosoma_t1"], "the robot differs"),
    ):
        assert words in refused("bench", "tour", *arguments, "--out", tour)
    assert (tour / "runs.csv").read_bytes() == before
    Path("notes").mkdir()
    Path("notes/runs.csv").write_text("mine")
    assert "holds other files" in refused("bench", "tour", "holosoma", "--out=notes")


def test_two_campaigns_cannot_share_a_folder(tour, refused):
    with Results.extending(tour, Results(tour).campaign):
        assert "another command" in refused("bench", "tour", "holosoma", "--out", tour)


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--seeds=5-2"], "--seeds"),
        (["--seeds=a"], "--seeds"),
        (["--seeds="], "--seeds"),
        (["--seeds=0-4000000000"], "limit of 100,000"),
        (["--jobs=0"], "--jobs"),
        (["--videos=some"], "--videos"),
        (["--friction=0"], "friction"),
        (["--tests=a"], "does not apply"),
        (["--robot=g2"], "unknown robot"),
        (["--out", os.devnull + "/out"], "cannot write"),
        (["--colour"], "--colour"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(refused, flags, words):
    assert words in refused("bench", "tour", "holosoma", *flags)
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_harder_conditions_reach_the_physics_and_the_result_says_so(cli):
    summary = json.loads(
        cli(
            "bench",
            "tour",
            "holosoma",
            "--seeds=0",
            "--delay=100",
            "--friction=0.2",
            "--payload=8",
            "--videos=none",
            "--json",
        ).out
    )
    assert summary["title"].endswith("100 ms delay, friction 0.2, 8 kg payload")
    recording = load_recording(next(Path(summary["out"]).glob("recordings/*")))
    _, floor, conditions, _ = recording.moment_at(4)
    assert (conditions.delay_ms, floor.friction, conditions.payload_kg) == (100, 0.2, 8)
    assert summary["policies"][0]["survival_mean_s"] < 30


@pytest.mark.slow
def test_names_stay_text_in_the_report_and_the_table(cli):
    names = ["<script>document.title+!1</script>", "@cmd()", "../../up", "[red]x"]
    arguments = [f"{name}=holosoma" for name in names]
    printed = cli(
        "bench",
        "scenarios",
        *arguments,
        "--tests=friction/icy_straight",
        "--repeats=1",
        "--jobs=1",
        "--videos=none",
        "--out=a/out",
    ).out
    assert all(name in printed for name in names)
    assert "'@cmd()" in [row["policy"] for row in rows_of("a/out")]
    assert len(list(Path("a/out/recordings").iterdir())) == 4 and list(Path("a").iterdir()) == [
        Path("a/out")
    ]
    page = Path("a/out/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;" in page


@pytest.mark.slow
def test_the_report_renders_offline_in_a_browser(tour):
    if not (browser := shutil.which("chromium")):
        assert not os.environ.get("CI"), "CI must have chromium"
        pytest.skip("chromium is not installed")
    flags = (
        "--headless --disable-gpu --disable-background-networking --disable-component-update "
        "--no-first-run"
    )
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    arguments = [
        browser,
        *flags.split(),
        *as_root,
        f"--user-data-dir={Path.cwd()}",
        "--dump-dom",
        (tour / "report.html").as_uri(),
    ]
    page = subprocess.run(arguments, capture_output=True, text=True, timeout=90, check=True).stdout
    assert (page.count("<video"), page.count('<a class="cell'), page.count("surefoot replay")) == (
        2,
        6,
        6,
    )
    assert (
        "Apache-2.0" in page
        and "mujoco 4.2.0" in page
        and "http" not in re.sub(r"http-equiv|http(:|%3A)//www.w3.org/2000/svg", "", page)
    )
