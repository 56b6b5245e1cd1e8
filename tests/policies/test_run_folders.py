"""A run folder means its newest checkpoint, and a sweep goes on past a bad file."""

import os
import shutil
from pathlib import Path

import onnx
import pytest
from exports import GO2_RL_LAB, RL_LAB, run_with_checkpoints

from surefoot.files.errors import InputError
from surefoot.policies.lookup import find_checkpoints_and_robot, find_policies_and_robot


@pytest.fixture
def run(mirror):
    """A real export, with checkpoints of which the one at step 900 has its weights."""
    return run_with_checkpoints(mirror, {0: 0.5, 900: 1, 1000: 1.1})


def find(*words):
    said = []
    policies, _ = find_policies_and_robot(words, None, said.append)
    return [policy.file.network for policy in policies], " ".join(said)


@pytest.mark.slow
def test_a_run_folder_is_its_newest_checkpoint_and_a_pattern_is_a_sweep(run):
    networks, said = find("run")
    assert networks == ["model_1000.pt"] and "policy.onnx holds other weights" in said
    assert find("run/model_*.pt")[0] == ["model_0.pt", "model_900.pt", "model_1000.pt"]
    (run / "model_1000.pt").unlink()
    assert find("run") == (["policy.onnx"], "")


@pytest.mark.parametrize("name", ["go2_om1", "om1", "holosoma"])
@pytest.mark.slow
def test_a_catalogue_name_goes_before_a_folder_and_says_so(run, name):
    usual, said = find(name)
    assert not said
    run.rename(name)
    note = f"Taking the built-in policy {name}. For yours in this folder, write ./{name}."
    assert find(name) == find(f"label={name}") == (usual, note)
    assert len(find_checkpoints_and_robot([name], None, print)[0]) == 1
    for mine in (f"./{name}", Path(name)):
        assert find(mine)[0] == ["model_1000.pt"]
        assert len(find_checkpoints_and_robot([mine], None, print)[0]) == 4


@pytest.mark.slow
def test_other_names_that_hide_a_folder_say_how_to_reach_it(run, cli, refused):
    run = run.rename("all")
    assert "write ./all" in find("all")[1]
    run.rename("go2")
    assert "write ./go2" in refused("policies", "check", "go2")
    assert "check ./holosoma" in cli("policies", "import", "holosoma", "-o", "holosoma").err
    assert "write ./holosoma" in cli("policies", "import", "holosoma", "-o", "copy").err


@pytest.mark.slow
def test_a_checkpoint_that_is_still_being_written_is_passed_over(run):
    shutil.rmtree(run / "exported")
    (run / "model_1100.pt").write_bytes((run / "model_1000.pt").read_bytes()[:5000])
    networks, said = find("run")
    assert networks == ["model_1000.pt"] and "model_1100.pt" in said


@pytest.mark.slow
def test_an_imported_checkpoint_takes_its_agent_config_along(run, cli):
    cli("policies", "import", "run/model_900.pt", "-o", "mine")
    shutil.rmtree(run)
    cli("policies", "check", "mine", "--quick")


@pytest.mark.slow
def test_a_sweep_lists_every_checkpoint_with_its_step_or_its_problem(run, mirror):
    (run / "model_950.pt").write_bytes(b"")
    words = ["run", "run/model_0.pt", str(mirror / RL_LAB), "om1"]
    checkpoints, robot = find_checkpoints_and_robot(words, None, lambda text: None)
    assert [(each.label, each.step, each.policy is not None) for each in checkpoints] == [
        ("run/model_0", 0, True),
        ("run/model_900", 900, True),
        ("run/model_950", 950, False),
        ("run/model_1000", 1000, True),
        ("run/policy", None, True),
        ("v0/policy", None, False),
        ("om1", None, True),
    ]
    assert "truncated" in checkpoints[2].problem and "robot g1" in checkpoints[5].problem
    assert robot.family == "go2"


@pytest.mark.parametrize(
    ("file", "hint"),
    [
        ("logs/rsl_rl/go2/monday/model_50.pt", "such as mine/logs/rsl_rl/go2/monday"),
        ("urdf/dog.urdf", "goes after --robot"),
    ],
)
def test_a_folder_that_is_no_policy_says_what_may_have_been_meant(file, hint):
    (path := Path("mine", file)).parent.mkdir(parents=True)
    path.touch()
    with pytest.raises(InputError, match=hint):
        find("mine")


def test_a_sweep_with_nothing_to_run_is_refused():
    Path("model_1.pt").write_bytes(b"")
    for word, message in (("model_*.pt", "truncated"), ("nothing/*.pt", "no file or folder")):
        with pytest.raises(InputError, match=message):
            find_checkpoints_and_robot([word], None, print)


def test_a_policy_with_two_networks_is_one_candidate(mirror, cli):
    cli("policies", "import", "gr00t_wbc", "-o", "mine")
    assert len(find_checkpoints_and_robot(["mine"], None, print)[0]) == 1


def labels_of(*words):
    return [each.label for each in find_checkpoints_and_robot(words, None, lambda _: None)[0]]


def save(mirror, run, *names):
    shutil.copytree(mirror / GO2_RL_LAB / "params", Path(run, "params"), dirs_exist_ok=True)
    for name in names:
        Path(run, name).parent.mkdir(exist_ok=True)
        shutil.copyfile(mirror / GO2_RL_LAB / "exported/policy.onnx", Path(run, name))


def test_every_network_of_a_run_is_listed_even_if_its_config_is_named(mirror):
    save(mirror, "go2_a", "policy.onnx", "policy_1000.onnx", "exported/policy_2000.onnx")
    Path("go2_a/model_5.pt").touch()
    Path("go2_a/model_best.pt").touch()
    names = ("model_5", "model_best", "policy", "policy_1000", "policy_2000")
    expected = [f"go2_a/{name}" for name in names]
    assert sorted(labels_of("go2_a")) == sorted(labels_of("go2_a/params/deploy.yaml")) == expected


def test_a_label_names_its_run_and_stays_when_files_and_runs_arrive(mirror):
    save(mirror, "logs/a", "model_1.onnx")
    os.utime("logs/a/model_1.onnx", (0, 0))
    assert labels_of("logs") == labels_of("logs/a") == labels_of("logs/a/*.onnx") == ["a/model_1"]
    save(mirror, "logs/b", "model_1.onnx")
    save(mirror, "logs/a", "exported/model_1.onnx")
    Path("logs/latest").symlink_to("b")
    expected = ["a/model_1", "a/exported/model_1.onnx", "b/model_1"]
    assert labels_of("logs") == labels_of("logs/a", "logs/b") == expected
    save(mirror, "other/b", "model_2.onnx")
    assert labels_of("logs/b", "other/b") == ["logs/b/model_1", "other/b/model_2"]


@pytest.mark.slow
def test_an_export_with_an_open_width_and_its_value_first_is_known_as_its_checkpoint(run):
    (run / "model_1000.pt").unlink()
    model = onnx.load(path := run / "exported/policy.onnx")
    graph = model.graph
    graph.input[0].type.tensor_type.shape.dim[1].dim_param = "width"
    graph.node.append(onnx.helper.make_node("ReduceMean", [graph.output[0].name], ["value"]))
    graph.output.insert(0, onnx.helper.make_tensor_value_info("value", 1, [1, 1]))
    onnx.save(model, path)
    assert find("run") == (["policy.onnx"], "")
