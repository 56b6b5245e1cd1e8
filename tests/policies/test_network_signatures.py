"""ONNX files whose signature is unusual, or which draw random numbers."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from networks import linear_network
from onnx import TensorProto, helper, numpy_helper

from surefoot.files.errors import InputError
from surefoot.policies.networks import Network

PATH = Path("policy.onnx")


@pytest.fixture
def model():
    linear_network(PATH, {"obs": 5}, 3)
    return onnx.load(PATH)


def opened(model, **options):
    onnx.save(model, path := Path(f"{len(list(Path().iterdir()))}.onnx"))
    return Network(path, **{"input_widths": [5], "output_width": 3} | options)


def tensor(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def assert_acts_as_the_plain_one(network):
    np.testing.assert_array_equal(network(np.arange(5)), Network(PATH)(np.arange(5)))


def add_noise(model, place):
    node = helper.make_node("RandomNormalLike", ["actions"], ["noise"])
    if place == "branch":
        node.output[0] = "inner"
        branch = helper.make_graph([node], "branch", [], [tensor("inner", 1, 3)])
        node = helper.make_node("If", ["yes"], ["noise"], then_branch=branch, else_branch=branch)
    elif place == "function":
        model.functions.append(
            helper.make_function("mine", "Draw", ["actions"], ["noise"], [node], model.opset_import)
        )
        model.opset_import.append(helper.make_opsetid("mine", 1))
        node = helper.make_node("Draw", ["actions"], ["noise"], domain="mine")
    elif place == "dropout":
        node = helper.make_node("Dropout", ["actions", "", "yes"], ["noise"])
    model.graph.initializer.append(numpy_helper.from_array(np.array(True), "yes"))
    model.graph.node.extend([node, helper.make_node("Add", ["actions", "noise"], ["sampled"])])


@pytest.mark.parametrize("place", ["graph", "branch", "function", "dropout"])
def test_sampled_actions_are_refused_but_their_mean_runs(model, place):
    add_noise(model, place)
    model.graph.output.insert(0, tensor("sampled", 1, 3))
    with pytest.raises(InputError, match=r"random numbers .* set output .* 'actions'"):
        opened(model)
    assert_acts_as_the_plain_one(opened(model, output="actions"))
    del model.graph.output[1]
    with pytest.raises(InputError, match=r"\((RandomNormalLike|Dropout)\).* export the mean"):
        opened(model)


def test_a_dropout_that_is_switched_off_runs(model):
    model.graph.initializer.append(numpy_helper.from_array(np.array(False), "no"))
    model.graph.node.append(helper.make_node("Dropout", ["actions", "", "no"], ["kept"]))
    model.graph.output[0].name = "kept"
    assert_acts_as_the_plain_one(opened(model))


@pytest.mark.parametrize("shape", [("rows", "width"), (1, None), None])
def test_the_observation_settles_an_open_width(model, shape):
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("obs", TensorProto.FLOAT, shape))
    assert_acts_as_the_plain_one(opened(model))
    if shape:
        with pytest.raises(InputError, match="do not take the 6 values of the observation"):
            opened(model, input_widths=[6])


def test_the_joints_settle_which_output_holds_the_actions(model):
    model.graph.node.append(helper.make_node("ReduceMean", ["actions"], ["value"], axes=[1]))
    model.graph.output.insert(0, tensor("value", 1, 1))
    assert_acts_as_the_plain_one(opened(model))
    model.graph.node.append(helper.make_node("Abs", ["actions"], ["std"]))
    model.graph.output.append(tensor("std", 1, 3))
    with pytest.raises(InputError, match="set output to 'actions' or 'std'"):
        opened(model)


def test_weights_of_64_bits_are_named(model):
    model.graph.node.append(helper.make_node("Elu", ["actions"], ["last"]))
    model.graph.output[0].name = "last"
    for weights in model.graph.initializer:
        doubles = numpy_helper.to_array(weights).astype(float)
        weights.CopyFrom(numpy_helper.from_array(doubles, weights.name))
    for each in (*model.graph.input, *model.graph.output):
        each.type.tensor_type.elem_type = TensorProto.DOUBLE
    with pytest.raises(InputError, match=r"weights are 64-bit.* as 32-bit"):
        opened(model)
