"""rsl_rl's checkpoints, in the layout of each of its versions, run as their exports would."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from torch import nn

from surefoot.files.errors import InputError
from surefoot.policies.networks import Network, is_checkpoint, normaliser_in, sidecar_files

pytestmark = pytest.mark.slow

CHECKPOINT = Path("run/model_1500.pt")


def prefixed(prefix, weights):
    return {f"{prefix}{name}": value for name, value in weights.items()}


class Actor:
    def __init__(self, activation=nn.ELU, memory=None, outputs=3):
        torch.manual_seed(0)
        self.rnn = memory and memory(5, 6, num_layers=2)
        self.mlp = nn.Sequential(
            nn.Linear(6 if memory else 5, 8), activation(), nn.Linear(8, outputs)
        )
        self.normaliser = {"_mean": torch.randn(1, 5), "_std": torch.rand(1, 5)}
        self.normaliser |= {"_var": self.normaliser["_std"] ** 2, "count": torch.tensor(9)}
        self.state = None

    def __call__(self, x):
        x = (x - self.normaliser["_mean"]) / (self.normaliser["_std"] + 0.01)
        if self.rnn:
            x, self.state = self.rnn(x, self.state)
        return self.mlp(x).detach()[0]

    def weights(self, mlp, normaliser, memory):
        weights = prefixed(mlp, self.mlp.state_dict())
        weights |= prefixed(memory, self.rnn.state_dict()) if self.rnn else {}
        return weights | (prefixed(normaliser, self.normaliser) if normaliser else {})


CRITIC = {"std": torch.ones(3), "critic.0.weight": torch.ones(1, 9)}
LAYOUTS = {
    "2": lambda actor: {
        "model_state_dict": actor.weights("actor.", None, "memory_a.rnn.") | CRITIC,
        "obs_norm_state_dict": actor.normaliser,
        "critic_obs_norm_state_dict": actor.normaliser,
    },
    "3": lambda actor: {
        "model_state_dict": actor.weights("actor.", "actor_obs_normalizer.", "memory_a.rnn.")
        | CRITIC
    },
    "3 distilled": lambda actor: {
        "model_state_dict": actor.weights("student.", "student_obs_normalizer.", "memory_s.rnn.")
        | {"teacher.0.weight": torch.ones(1, 9)}
    },
    "5": lambda actor: {
        "actor_state_dict": actor.weights("mlp.", "obs_normalizer.", "rnn.rnn.")
        | {"distribution.std_param": torch.ones(3)},
        "critic_state_dict": CRITIC,
    },
}


def save_run(saved, **config):
    Path("run/params").mkdir(parents=True, exist_ok=True)
    torch.save(saved | {"iter": 1500}, CHECKPOINT)
    if config:
        Path("run/params/agent.yaml").write_text(yaml.safe_dump(config))
    return CHECKPOINT


def assert_same(network, actor):
    for x in torch.randn(4, 1, 5):
        np.testing.assert_allclose(network(x.numpy()[0]), actor(x), atol=1e-5)


@pytest.mark.parametrize("memory", [None, nn.LSTM, nn.GRU])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(layout, memory):
    actor, section = Actor(nn.SiLU, memory), "actor" if layout == "5" else "policy"
    path = save_run(LAYOUTS[layout](actor), **{section: {"activation": "swish"}})
    assert_same(Network(path), actor)
    assert is_checkpoint(path) and sidecar_files(path) == [Path("run/params/agent.yaml")]
    assert normaliser_in(path).mean.tolist() == actor.normaliser["_mean"][0].tolist()


@pytest.mark.parametrize(
    "settings",
    [
        {"state_dependent_std": True},
        {"distribution_cfg": {"class_name": "rsl_rl.modules:HeteroscedasticGaussianDistribution"}},
    ],
)
def test_a_network_that_also_gives_its_deviation_runs_its_mean(settings):
    path = save_run(LAYOUTS["5"](actor := Actor(outputs=6)), actor={"activation": "elu"} | settings)
    assert_same(Network(path), lambda x: actor(x)[:3])


def test_the_activation_is_never_guessed_and_an_edit_is_noticed():
    path = save_run(LAYOUTS["2"](actor := Actor(nn.Tanh)))
    with pytest.raises(InputError, match=r"no params/agent\.yaml"):
        Network(path)
    config = Path("run/params/agent.yaml")
    for text, words in {
        "seed: 1": "neither actor.activation nor policy.activation",
        "policy: {activation: tahn}": "unknown policy.activation",
        "policy: {activation: elu, class_name: Mine}": "policy.class_name is Mine",
    }.items():
        config.write_text(text)
        with pytest.raises(InputError, match=words):
            Network(path)
    config.write_text("policy: {activation: elu}")
    Network(path)
    config.write_text("policy: {activation: tanh}")
    assert_same(Network(path), actor)


def test_weights_that_rsl_rl_lacks_are_named():
    saved = LAYOUTS["3"](Actor())
    saved["model_state_dict"]["estimator.0.weight"] = torch.ones(3, 5)
    with pytest.raises(InputError, match="also has weights for estimator"):
        Network(save_run(saved, policy={"activation": "elu"}))


def test_nothing_in_a_checkpoint_is_run():
    class Command:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    saved = LAYOUTS["5"](actor := Actor()) | {"infos": {"hook": Command(), "ids": {1, 2}}}
    assert_same(Network(save_run(saved, actor={"activation": "elu"})), actor)
    assert not Path("ran").exists()


def test_a_half_written_checkpoint_is_called_that():
    content = save_run(LAYOUTS["5"](Actor()), actor={"activation": "elu"}).read_bytes()
    for length in (0, len(content) // 2):
        CHECKPOINT.write_bytes(content[:length])
        with pytest.raises(InputError, match="truncated"):
            Network(CHECKPOINT)
