"""Network files."""

import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from networks import linear_network

from surefoot.files.errors import InputError
from surefoot.policies.networks import Network

SHORT = ("scenarios", "--tests=locomotion/backward_walk", "--repeats=1", "--videos=none")


@pytest.fixture
def mine(cli):
    """Puts a copy of a real policy in the folder `mine`."""
    cli("policies", "import", "holosoma", "-o", "mine")


def write_archive(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_files_that_are_not_networks_are_named(mine, refused):
    weights = Path("mine/fastsac_g1_29dof.onnx").read_bytes()
    Path("cut.onnx").write_bytes(weights[:5000])
    Path("pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:ab\n")
    write_archive("model_500.pt", {"model_500/data.pkl": pickle.dumps({})})
    write_archive("hostile.pt", {"p/code/a.py": "", "p/data.pkl": b"cos\nmkdir\n(S'ran'\ntR."})
    linear_network(Path("bare.onnx"), {"obs": 3}, 3)
    for name, words in {
        "cut.onnx": "truncated",
        "pointer.onnx": "Git LFS pointer",
        "model_500.pt": "training checkpoint",
        "hostile.pt": "os.mkdir, which Surefoot never runs",
        "bare.onnx": "nothing says how this network is wired",
        "holosomma": "did you mean 'holosoma'",
        "absent/policy.onnx": "no file or folder",
    }.items():
        assert words in refused("bench", "tour", name)
    assert not Path("ran").exists()
    assert "for the robot t1" in refused("bench", "tour", "holosoma", "holosoma_t1")


def test_an_input_that_nothing_feeds_is_refused():
    linear_network(Path("two.onnx"), {"obs": 3, "heights": 5}, 3)
    with pytest.raises(InputError, match="nothing feeds its input 'heights'"):
        Network(Path("two.onnx"))


def test_a_torchscript_lstm_keeps_its_memory(mirror):
    network = Network(mirror / "unitreerobotics/unitree_rl_gym/deploy/pre_train/g1/motion.pt")
    calls = [network(np.zeros(47))[:4] for _ in range(2)]
    np.testing.assert_allclose(
        calls,
        [(-0.14128, 0.31793, 0.05001, -0.08852), (-0.29649, -0.22693, 0.25514, 0.43738)],
        atol=1e-5,
    )


@pytest.mark.slow
def test_a_sidecar_is_found_hashed_and_kept_with_the_results(mine, cli, refused):
    model = onnx.load("mine/fastsac_g1_29dof.onnx")
    Path("export").mkdir()
    onnx.save(model, "export/policy.onnx", save_as_external_data=True, location="policy.onnx.data")
    cli("bench", *SHORT, "export/policy.onnx", "--out=out")
    assert sorted(path.name for path in Path("out/inputs").glob("*/*")) == [
        "policy.onnx",
        "policy.onnx.data",
    ]
    Path("export/policy.onnx.data").unlink()
    assert "policy.onnx.data, which is missing" in refused("bench", *SHORT, "export/policy.onnx")
    shutil.rmtree("export")
    assert "ticks match" in cli("replay", Path("out").rename("moved"), "--verify").out


@pytest.mark.parametrize("is_built_in", [False, True])
def test_one_row_of_a_fixed_batch_is_run(is_built_in):
    (matrix,) = linear_network(path := Path("batch.onnx"), {"obs": 5}, 3)
    model = onnx.load(path)
    for tensor in (model.graph.input[0], model.graph.output[0]):
        tensor.type.tensor_type.shape.dim[0].dim_value = 64
    if is_built_in:
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([64, 5]), "shape"))
        model.graph.node.insert(0, onnx.helper.make_node("Reshape", ["obs", "shape"], ["rows"]))
        model.graph.node[1].input[0] = "rows"
    onnx.save(model, path)
    network = Network(path)
    assert (network.fixed_batch, network.input_widths, network.output_width) == (64, [5], 3)
    assert network(np.arange(5)) == pytest.approx(np.arange(5) @ matrix, abs=1e-7)


@pytest.mark.slow
def test_a_plain_onnx_file_needs_no_onnx_package():
    linear_network(Path("plain.onnx"), {"foot_location": 5}, 3)
    code = (
        "import pathlib, sys; from surefoot.policies import networks;"
        "networks.sidecar_files(path := pathlib.Path('plain.onnx')); networks.Network(path);"
        "sys.exit('onnx' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
