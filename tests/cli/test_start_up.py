"""What each command has to import."""

import subprocess
import sys

import pytest


@pytest.mark.slow
def test_scoring_loads_no_gl():
    script = """
import sys
from surefoot.cli.main import main
assert main("bench scenarios holosoma --tests locomotion/backward_walk --repeats 1".split()) == 0
assert not {"glfw", "OpenGL", "imgui_bundle", "surefoot.manipulation", "mink"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_the_simulation_loads_no_network_runtime():
    script = "import sys, surefoot.sim.episode; assert 'onnxruntime' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
