"""A spoilt robot.yaml runs, or is refused clearly."""

from pathlib import Path

import pytest
import yaml
from fuzzing import drive, runs_or_is_refused, spoilt, trying, yaml_of
from hypothesis import strategies as st

from surefoot.files import assets
from surefoot.sim.robots import find_robot

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::RuntimeWarning")]


@trying(20, st.data())
def test_robot_files(data):
    Path("robot.yaml").write_text(
        yaml.safe_dump(spoilt(yaml_of("sim/robots/builtin/g1.yaml"), data.draw))
    )
    assets.fetch(find_robot("g1").file.downloads)
    runs_or_is_refused(lambda: drive("holosoma", "robot.yaml"))
