import ast
import subprocess
import sys

import pytest
from conftest import ROOT

LAYERS = ["sim", "policies", "recordings", "bench", "manipulation", "viewer", "cli"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_up_the_list_only(layer):
    allowed = {layer, "sim"} if layer == "recordings" else set(LAYERS[: LAYERS.index(layer) + 1])
    for path in (ROOT / layer).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                assert node.module.partition(".")[0] in allowed, f"{path} imports {node.module}"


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
