"""Input past a stated limit is refused quickly, within 1 GB of memory."""

import io
import pickle
import resource
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import zstandard
from conftest import ROOT, command

RECORDING = ROOT / "tests/formats/recording-1.mcap"


def alias_bomb():
    return "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))


def zip_bomb(*names):
    """Its directory says 4 GB, which is all that a reader should look at."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, bytes(10**6))
            archive.getinfo(name).file_size = 4 * 10**9
    return file.getvalue()


def long_clip():
    np.savez_compressed(file := io.BytesIO(), qpos=np.zeros((10**6, 36), "f2"), fps=1000)
    return file.getvalue()


def list_bomb():
    return pickle.dumps({"dof_pos": [[0.0] * 10**5] * 10**5})


def zstd_bomb():
    frame = zstandard.compress(bytes(10**8))
    chunk = struct.pack("<QQQII4sQ", 0, 0, 1, 0, 4, b"zstd", len(frame)) + frame
    return b"\x89MCAP0\r\n" + 100 * (struct.pack("<BQ", 6, len(chunk)) + chunk)


TRACK = "bench tracking holosoma_dance wbc --motion-fps=30 --motions"
TOO_MUCH = [
    ("policy.yaml", alias_bomb, "policies check", "once its aliases are expanded"),
    ("robot.yaml", lambda: "a: " + "[" * 60 + "]" * 60, "bench tour holosoma --robot", "50 levels"),
    ("clip.npz", lambda: zip_bomb("qpos.npy"), TRACK, "limit of 1 GB"),
    ("clip.pkl", list_bomb, TRACK, "limit of 300 MB"),
    ("clip.csv", lambda: b"0.123456," * 12_000_000, TRACK, "limit of 100 MB"),
    ("long.npz", long_clip, TRACK, "limit of 10,000,000 numbers"),
    ("model.pt", lambda: zip_bomb("model/data.pkl"), "policies check", "limit of 500 MB"),
    ("run.mcap", zstd_bomb, "replay --verify", "limit of 2 GB"),
    ("0-999999999", str, "bench tour holosoma --seeds", "100,000"),
    ("99998x99998", str, f"video {RECORDING} -o x.mp4 --size", "3840"),
]


@pytest.mark.parametrize("name, content, arguments, words", TOO_MUCH, ids=[c[0] for c in TOO_MUCH])
@pytest.mark.slow
def test_too_much_is_refused_under_a_cap(mirror, name, content, arguments, words):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    Path(name).write_bytes(made if isinstance(made := content(), bytes) else made.encode())
    done = subprocess.run(
        command(*arguments.split(), name), preexec_fn=cap, capture_output=True, text=True
    )
    assert done.returncode == 2 and words in done.stderr, done.stderr
