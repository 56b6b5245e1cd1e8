"""A damaged motion file is read, or is refused clearly."""

import io
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from fuzzing import damaged, runs_or_is_refused, spoilt, trying
from hypothesis import strategies as st
from motion_samples import FRAMES, HINTS, csv_text

from surefoot.policies.motions import read_motion

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


PICKLED = {
    "fps": 30,
    "root_pos": FRAMES[:, :3],
    "root_rot": FRAMES[:, 3:7].tolist(),
    "dof_pos": FRAMES[:, 7:],
}
NAMED = PICKLED | {"dof_names": np.array([f"joint{i}" for i in range(29)], object)}
MOTIONS = {
    "csv": csv_text().encode(),
    "npz": npz(qpos=FRAMES),
    "pkl": pickle.dumps(PICKLED),
    "2.pkl": pickle.dumps(NAMED, 2),
    "5.pkl": pickle.dumps({"take": NAMED}, 5),
}


@trying(100, st.sampled_from(list(MOTIONS)), st.data())
def test_damaged_motions(g1, kind, data):
    (path := Path(f"clip.{kind}")).write_bytes(damaged(MOTIONS[kind], data.draw))
    runs_or_is_refused(lambda: read_motion(path, g1, HINTS))


@trying(50, st.data())
def test_misshapen_motions(g1, data):
    Path("clip.pkl").write_bytes(pickle.dumps(spoilt(PICKLED, data.draw)))
    runs_or_is_refused(lambda: read_motion(Path("clip.pkl"), g1, HINTS))
    arrays = {"fps": 30, "joint_pos": FRAMES[:, 7:], "joint_names": tuple(g1.joint_names)}
    arrays |= {"body_pos_w": FRAMES[:, None, :3], "body_quat_w": FRAMES[:, None, 3:7]}
    with suppress(ValueError):  # A ragged array cannot be saved.
        Path("clip.npz").write_bytes(npz(**spoilt(arrays, data.draw)))
    runs_or_is_refused(lambda: read_motion(Path("clip.npz"), g1, HINTS))


@trying(25, st.data())
def test_damaged_joblib_files(mirror, g1, data):
    content = (mirror / "TeleHuman/PBHC/example/motion_data/Side_kick.pkl").read_bytes()
    Path("clip.pkl").write_bytes(damaged(content[:420], data.draw) + content[420:])
    runs_or_is_refused(lambda: read_motion(Path("clip.pkl"), g1, HINTS))
