"""TorchScript files give what torch gives, over a sequence of calls, or are refused by name."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from surefoot.files.errors import InputError
from surefoot.policies.networks import Network, normaliser_in
from surefoot.policies.networks.loading import onnx_model
from surefoot.policies.networks.randomness import remove_noise

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
    pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning"),
]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def mlp(*widths):
    layers = [nn.Linear(a, b) for a, b in pairwise(widths)]
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.ELU())][:-1])


def saved(module):
    torch.jit.script(module).save(path := Path(f"{len(list(Path().iterdir()))}.pt"))
    return path


def assert_same_as_torch(path, *widths, named=()):
    network, script = Network(path, named), torch.jit.load(path).eval()
    assert network.input_widths == list(widths)
    for _ in range(5):
        inputs = [torch.randn(1, width) * 2 for width in widths]
        ours = network(*(values.numpy()[0] for values in inputs))
        with torch.no_grad():
            np.testing.assert_allclose(ours, script(*inputs).numpy().ravel(), atol=2e-6, rtol=1e-5)


class Functional(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(7, 7) for _ in range(3)])

    def forward(self, x):
        for layer in self.layers:
            x = F.elu(layer(x), 0.5) + F.leaky_relu(x) * F.silu(x) - F.gelu(x, approximate="tanh")
        for column in range(1, 6, 2):
            x[:, column] = x[:, column - 1] * column
        x = torch.where(x > 0.1, x.clamp(max=0.7), 1 - x.abs()) / x.std(-1, keepdim=True)
        return F.softmax(x, -1) + torch.tanh(x)[:, [6, 5, 4, 0, 1, 2, 3]] * x.mean()


class Estimator(nn.Module):
    """As HIMLoco: a speed and a unit latent from the history, beside the newest frame."""

    def __init__(self):
        super().__init__()
        self.estimator, self.actor = mlp(30, 16, 7), mlp(12, 16, 4)

    def forward(self, history):
        speed, latent = self.estimator(history).split([3, 4], -1)
        return self.actor(torch.cat((history[:, :5], speed, F.normalize(latent)), 1))


class ConvolvedHistory(nn.Module):
    """No layer is as wide as the input, which is 7 values and then 4 frames of 5."""

    def __init__(self):
        super().__init__()
        self.frames, self.actor = nn.Linear(5, 6), mlp(7 + 6, 8, 3)
        self.encoder = nn.Sequential(nn.Conv1d(6, 3, 3, stride=2, padding=1), nn.Flatten())

    def forward(self, x):
        frames = self.frames(x[:, 7:].view(x.shape[0], 4, -1))
        with torch.no_grad():
            latent = self.encoder(frames.permute(0, 2, 1))
        return self.actor(torch.cat([x[:, :7], latent], -1))


class Slices(nn.Module):
    def __init__(self):
        super().__init__()
        self.left, self.right = mlp(4, 64, 2), mlp(5, 64, 2)

    def forward(self, x):
        return torch.stack([self.left(x[:, :4]), self.right(x[:, 4:9])], 1).flatten(1)


class Normalised(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.randn(1, 6))
        self.register_buffer("std", torch.rand(1, 6))
        self.mlp = nn.Sequential(nn.Linear(6, 8), nn.Unflatten(-1, (2, 4)))

    def forward(self, x):
        return self.mlp((x - self.mean) / (self.std + 0.01))[..., 0, :]


class Recurrent(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.rnn, self.actor = nn.LSTM(5, 6, layers), mlp(6, 8, 3)
        self.register_buffer("hidden_state", torch.zeros(layers, 1, 6))
        self.register_buffer("cell_state", torch.zeros(layers, 1, 6))

    def forward(self, x):
        x, (hidden, cell) = self.rnn(x.unsqueeze(0), (self.hidden_state, self.cell_state))
        self.hidden_state[:] = hidden
        self.cell_state[:] = cell
        return self.actor(x.squeeze(0))


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn, self.cell = nn.GRU(5, 6, 2, batch_first=True), nn.GRUCell(6, 3)
        self.register_buffer("hidden", torch.zeros(2, 1, 6))
        self.register_buffer("last", torch.zeros(1, 3))

    def forward(self, x):
        x, hidden = self.rnn(x[:, None], self.hidden)
        self.hidden.copy_(hidden)
        self.last.copy_(self.cell(x[:, -1], self.last))
        return self.last * 2


class HistoryBuffer(nn.Module):
    def __init__(self):
        super().__init__()
        self.actor = mlp(4 * 5 + 3, 8, 3)
        self.register_buffer("history", torch.ones(1, 4, 5))
        self.register_buffer("action", torch.zeros(1, 3))

    def forward(self, x):
        newest = self.history[:, -1]  # A view, which sees what is written later.
        self.history[:, :-1] = self.history[:, 1:].clone()
        self.history[:, -1] = x
        newest[:, :2] *= 0.5
        self.action[:] = self.actor(torch.cat([self.history.flatten(1), self.action], 1))
        return self.action + newest[:, :3]


class RolledHistory(nn.Module):
    def __init__(self):
        super().__init__()
        self.actor, self.history = mlp(15, 8, 2), torch.full((3, 5), 7.0)

    def forward(self, x):
        self.history = torch.cat([self.history.roll(-1, 0)[:-1], x])
        return self.actor(self.history.view(1, -1))

    @torch.jit.export
    def reset(self):
        self.history[:] = 0.25


def every_layer():
    activations = [nn.ReLU(True), nn.SELU(), nn.CELU(), nn.LeakyReLU(), nn.Tanh(), nn.Sigmoid()]
    activations += [nn.Softplus(), nn.GELU(), nn.SiLU(), nn.Mish(), nn.PReLU(6), nn.Hardtanh()]
    norms = [nn.LayerNorm(6), nn.BatchNorm1d(6), nn.RMSNorm(6), nn.Dropout(), nn.Identity()]
    norms[1].running_mean.normal_()
    return [nn.Sequential(nn.Linear(5, 6, bias=False), part) for part in activations + norms]


class SideBySide(nn.Module):
    def __init__(self):
        super().__init__()
        self.branches = nn.ModuleList(every_layer())

    def forward(self, x):
        return torch.cat([branch(x) for branch in self.branches], 1)


MODULES = {
    "layers": (SideBySide, 5),
    "functional": (Functional, 7),
    "estimator": (Estimator, 30),
    "convolution": (ConvolvedHistory, 27),
    "slices": (Slices, 9),
    "normaliser": (Normalised, 6),
    "lstm": (lambda: Recurrent(2), 5),
    "gru": (Gated, 5),
    "history": (HistoryBuffer, 5),
}


@pytest.mark.parametrize("traced", [False, True], ids=["scripted", "traced"])
@pytest.mark.parametrize("name", MODULES)
def test_a_module_gives_what_torch_gives(name, traced):
    make, width = MODULES[name]
    module = make().eval().requires_grad_(False)
    stored = {key: value.clone() for key, value in module.state_dict().items()}
    script = torch.jit.trace(module, torch.zeros(1, width), check_trace=False) if traced else None
    module.load_state_dict(stored)  # Tracing has run it once.
    (script or torch.jit.script(module)).save("policy.pt")
    assert_same_as_torch(Path("policy.pt"), width)


def test_a_frozen_module():
    torch.jit.freeze(torch.jit.script(Estimator().eval())).save("frozen.pt")
    assert_same_as_torch(Path("frozen.pt"), 30)


def test_a_module_saved_while_training_runs_as_after_eval():
    assert_same_as_torch(saved(SideBySide().train()), 5)


def test_recurrent_state_keeps_its_released_names_and_restores():
    network = Network(saved(Recurrent(2)))
    assert {name: array.shape for name, array in network.state.items()} == dict.fromkeys(
        ["hidden0_in", "hidden1_in", "cell0_in", "cell1_in"], (1, 1, 6)
    )
    first = network(np.ones(5))
    state, second = network.state, network(np.ones(5))
    network.state = json.loads(json.dumps({name: array.tolist() for name, array in state.items()}))
    assert network(np.ones(5)).tolist() == second.tolist() != first.tolist()
    network.reset()
    assert network(np.ones(5)).tolist() == first.tolist()


def test_a_buffer_starts_as_reset_leaves_it():
    network = Network(saved(module := RolledHistory()))
    module.reset()
    for x in torch.randn(4, 1, 5):
        np.testing.assert_allclose(network(x.numpy()[0]), module(x).detach()[0], atol=1e-6)


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder, self.actor = mlp(20, 8, 3), mlp(4 + 3, 8, 2)

    def forward(self, x, history):
        return self.actor(torch.cat([x, self.encoder(history)], -1))


class StateAsArguments(Recurrent):
    def forward(self, x, h, c):
        x, (h, c) = self.rnn(x.unsqueeze(0), (h, c))
        return self.actor(x.squeeze(0)), h, c


def test_further_arguments_are_named_inputs_or_recurrent_state():
    assert_same_as_torch(saved(TwoInputs()), 4, 20, named=["history"])
    network = Network(saved(module := StateAsArguments(2)))
    state = torch.zeros(2, 2, 1, 6)
    for x in torch.randn(3, 1, 5):
        action, *state = module(x, *state)
        np.testing.assert_allclose(network(x.numpy()[0]), action.detach()[0], atol=1e-6)


class Sampled(Slices):
    def forward(self, x):
        return self.left(x) + torch.randn_like(x[:, :2])


class Branching(Slices):
    def forward(self, x):
        return self.left(x) if x.sum() > 0 else -self.left(x)


class Counting(Slices):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return self.left(x) * self.calls


class Endless(Slices):
    def forward(self, x):
        count = 0
        while count >= 0:
            count = count % 2 + 1
        return self.left(x)


class Huge(Slices):
    def forward(self, x):
        return self.left(x).repeat(100_000, 100_000)[:1, :2]


@pytest.mark.parametrize(
    "module, words",
    [
        (Branching, "a branch or a size in its code depends on its input"),
        (Counting, "keeps calls between calls"),
        (Endless, "limit of 100,000 steps"),
        (Huge, "limit of 150,000,000 numbers"),
        (nn.Tanh, "how wide its input is"),
    ],
)
def test_what_cannot_be_translated_is_named(module, words):
    with pytest.raises(InputError, match=f"{words}.*export the policy to ONNX"):
        Network(saved(module()))


def test_a_network_that_samples_is_refused_and_has_a_mean():
    path = saved(module := Sampled())
    with pytest.raises(InputError, match="draws random numbers"):
        Network(path)
    assert remove_noise(model := onnx_model(path))
    Path("mean.onnx").write_bytes(model.SerializeToString())
    mean = Network(Path("mean.onnx"))
    x = torch.randn(1, mean.input_widths[0])
    np.testing.assert_allclose(mean(x[0].numpy()), module.left(x)[0].detach(), atol=1e-6)


def test_a_normaliser_is_seen():
    mean, std = normaliser_in(saved(module := Normalised()))
    np.testing.assert_allclose([mean, std], [module.mean[0], module.std[0] + 0.01], rtol=1e-6)
    assert normaliser_in(saved(Estimator())) is None


def test_the_real_exports(mirror):
    for pattern, width in (("*/rl_sar/**/himloco.pt", 270), ("*/LeggedLabDeploy/**/policy.pt", 96)):
        assert_same_as_torch(next(mirror.glob(pattern)), width)
