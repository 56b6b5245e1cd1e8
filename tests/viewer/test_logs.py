from pathlib import Path

import numpy as np
import pytest
from log_samples import known
from workspaces import driving, finish_jobs

from surefoot.files.errors import InputError
from surefoot.rendering.joint_load import torque_ranges_nm
from surefoot.viewer import logs, opening


@pytest.mark.slow
def test_a_log_opens_with_its_simulation_as_a_ghost(mirror, cli):
    np.savez("log.npz", **known())
    work = driving("go2_rl_lab", robot="go2")
    cli("logs", "compare", "log.npz", "--robot=go2", "--out=gap")
    for paths in ([Path("log.npz")], sorted(Path("gap/recordings").iterdir())):
        opening.open_paths(work, paths)
        finish_jobs(work)
        (run,) = work.session.runs
        assert (run.recording.label, run.ghosts[0].label) == ("log.npz", "simulated go2")
        np.testing.assert_allclose(
            run.recording.ticks["qpos"][:, 7:], known()["dof_pos"], atol=1e-6
        )
        errors = logs.joint_errors(run.recording, run.ghosts[0])
        assert errors.rms_rad[0] == 0 and errors.rms_rad[100] > 0.01
    assert torque_ranges_nm(run.recording, slice(5))[0, 0].tolist() == [-23.7, 23.7]
    work.session.seek(run.recording.times_s[10])
    work.session.step(1)
    assert work.session.time_s == run.recording.times_s[11]
    with pytest.raises(InputError, match="has no policy to run"):
        work.session.what_if()
