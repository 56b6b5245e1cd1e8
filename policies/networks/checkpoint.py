"""Rebuilds the actor in an rsl_rl training checkpoint as its ONNX export would be.

A checkpoint holds only named weights. Their names give the layers, and the run's
`params/agent.yaml` gives what has no weights: the activation and the action distribution.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ...files.documents import read_yaml, unquoted
from ...files.errors import InputError, error_context, unknown_name
from .arithmetic import ARITHMETIC, add, div, mul, sub, tanh
from .graph import Graph, Tensor
from .layers import STATE_ROLES, batch_norm, linear, recurrent_layer, rms_norm
from .shapes import chunk
from .torch_archive import TorchArchive, is_tensor

_CONFIG_PLACES = ("params/agent.yaml", "param/agent.yaml", "agent.yaml")
_NORMALISER_EPS = 0.01  # rsl_rl neither stores it nor lets a config change it.
_ACTIVATIONS = {
    **{name: name for name in ("elu", "selu", "relu", "tanh", "sigmoid", "softplus", "gelu")},
    **{"crelu": "celu", "lrelu": "leaky_relu", "swish": "silu", "mish": "mish", "identity": None},
}
_CLASSES = re.compile(r"(ActorCritic|StudentTeacher)(Recurrent)?|(MLP|RNN)Model")
# Up to rsl_rl 3, one module held the actor and the critic. These are its parts' later names.
_OLD_PARTS = {
    "actor": "mlp",
    "student": "mlp",
    "actor_obs_normalizer": "obs_normalizer",
    "student_obs_normalizer": "obs_normalizer",
    "memory_a": "rnn",
    "memory_s": "rnn",
}
_ONLY_FOR_TRAINING = re.compile(
    r"(critic|teacher)(_obs_normalizer)?\..*|memory_[ct]\..*|(distribution\.)?(log_)?std(_param)?"
    r"|obs_normalizer\.(_var|count)|.*\.num_batches_tracked"
)
_CRITIC_NORMALISERS = {"privileged_obs_norm_state_dict", "critic_obs_norm_state_dict"}


def _needs_export(reason: str) -> InputError:
    return InputError(f"{reason}; export the policy to ONNX or TorchScript")


def agent_config_of(checkpoint: Path) -> Path | None:
    """The `agent.yaml` of the run that a checkpoint belongs to."""
    places = (checkpoint.parent / place for place in _CONFIG_PLACES)
    return next((place for place in places if place.is_file()), None)


def checkpoint_to_onnx(archive: TorchArchive, config_path: Path | None) -> bytes:
    """The model that gives the actor's mean action, with its normaliser and memory."""
    weights, role = _actor_weights(archive)
    if config_path is None:
        raise InputError(
            "a training checkpoint does not store its activation, and there is no "
            "params/agent.yaml beside it; copy that from the run, or write one with the line "
            "`policy: {activation: elu}`, naming the activation that it was trained with"
        )
    config = unquoted(read_yaml(config_path))
    with error_context(config_path):
        settings = _model_settings(config, role)
    actor = _Actor(weights, settings)
    outputs = actor.build()
    if unused := sorted({name.partition(".")[0] for name in weights}):
        parts = ", ".join(unused[:8])[:300]
        raise _needs_export(f"its policy also has weights for {parts}, which rsl_rl's actors lack")
    return actor.graph.serialised(outputs)


def _actor_weights(archive: TorchArchive) -> tuple[dict[str, np.ndarray], str]:
    """The weights under their current names, and whether they are an `actor` or a `student`."""
    saved = archive.load()
    keys = ("student_state_dict", "actor_state_dict", "model_state_dict")
    key = next((key for key in keys if isinstance(saved, dict) and key in saved), None)
    if key is None:
        raise _needs_export("this is neither TorchScript nor a training checkpoint of rsl_rl")
    stored = dict(saved[key])
    for name, tensor in (saved.get("obs_norm_state_dict") or {}).items():
        stored[f"obs_normalizer.{name}"] = tensor
    other_normalisers = {k for k, v in saved.items() if re.search("obs.*norm", str(k)) and v}
    for name in sorted(other_normalisers - _CRITIC_NORMALISERS - {"obs_norm_state_dict"}):
        if "amp" not in name:
            raise _needs_export(
                f"it has {name[:80]}, a normaliser that rsl_rl itself does not save"
            )
    weights = {}
    for name, tensor in stored.items():
        part, dot, rest = name.removeprefix("_orig_mod.").partition(".")
        name = _OLD_PARTS.get(part, part) + dot + rest
        if is_tensor(tensor) and not _ONLY_FOR_TRAINING.fullmatch(name):
            weights[name] = archive.array(tensor)
    return weights, "student" if key == "student_state_dict" else "actor"


def _class_of(section: Any, default: str = "") -> str:
    """The last part of a section's `class_name`, which may be qualified by its module."""
    name = section.get("class_name") if isinstance(section, dict) else None
    return re.split("[.:]", name)[-1] if isinstance(name, str) else default


def _model_settings(config: dict[str, Any], role: str) -> dict[str, Any]:
    sections = [(key, config.get(key)) for key in (role, "policy")]
    for key, section in sections:
        if not isinstance(section, dict):
            continue
        activation = section.get("activation")
        if not (isinstance(activation, str) or section.get("network_cfg")):
            continue
        if not _CLASSES.fullmatch(kind := _class_of(section, "MLPModel")):
            raise _needs_export(
                f"{key}.class_name is {kind[:80]}, whose code Surefoot does not know"
            )
        if isinstance(activation, str) and activation.lower() not in _ACTIVATIONS:
            raise unknown_name(f"{key}.activation", activation[:80], _ACTIVATIONS)
        return section
    raise InputError(
        f"it has neither {role}.activation nor policy.activation; add the one that was trained with"
    )


class _Actor:
    """Takes each weight out of `weights` as it uses it, so that what is left was not understood."""

    def __init__(self, weights: dict[str, np.ndarray], settings: dict[str, Any]) -> None:
        self._weights, self._settings = weights, settings
        self._states: dict[str, Tensor] = {}
        self.graph = Graph()

    def _take(self, name: str) -> Tensor:
        if name not in self._weights:
            raise _needs_export(f"its policy has no weight {name}, which rsl_rl's own actors have")
        return Tensor.of(self._weights.pop(name))

    def _numbers(self, pattern: str) -> list[int]:
        found = (re.fullmatch(pattern, name) for name in self._weights)
        return sorted(int(match[1]) for match in found if match)

    def build(self) -> dict[str, Tensor]:
        firsts = ("rnn.rnn.weight_ih_l0", "mlp.input_layer.weight")
        first = next((name for name in firsts if name in self._weights), "mlp.0.weight")
        width = (self._weights[first] if first in self._weights else self._take(first)).shape[1]
        x = self.graph.input("obs", (1, width))
        if "obs_normalizer._mean" in self._weights:
            mean, std = self._take("obs_normalizer._mean"), self._take("obs_normalizer._std")
            x = div(self.graph, sub(self.graph, x, mean), add(self.graph, std, _NORMALISER_EPS))
        for layer in self._numbers(r"rnn\.rnn\.weight_ih_l(\d+)"):
            x = self._recurrent(x, layer)
        network = self._settings.get("network_cfg")
        kind = _class_of(network, "MLP")
        if kind not in ("MLP", "ResidualMLP"):
            raise _needs_export(f"its network is a {kind[:80]}")
        x = self._mlp(x) if kind == "MLP" else self._residual_mlp(x)
        return {"actions": self._mean_action(x), **self._states}

    def _recurrent(self, x: Tensor, layer: int) -> Tensor:
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        weights = [self._take(f"rnn.rnn.{name}_l{layer}") for name in names]
        gates, size = weights[1].shape
        kind = "LSTM" if gates == 4 * size else "GRU"
        stems = [f"{role}{layer}" for role in STATE_ROLES[kind]]
        states = [self.graph.input(f"{stem}_in", (1, 1, size)) for stem in stems]
        sequence = self.graph.reshape(x, (1, 1, -1))
        output, new_states = recurrent_layer(kind, self.graph, sequence, states, weights)
        self._states |= {f"{stem}_out": new for stem, new in zip(stems, new_states, strict=True)}
        return self.graph.reshape(output, (1, size))

    def _linear(self, x: Tensor, name: str) -> Tensor:
        bias = self._take(f"{name}.bias") if f"{name}.bias" in self._weights else None
        return linear(self.graph, x, self._take(f"{name}.weight"), bias)

    def _activated(self, x: Tensor, activation: str) -> Tensor:
        operation = _ACTIVATIONS[activation.lower()]
        return ARITHMETIC[operation](self.graph, x) if operation else x

    def _mlp(self, x: Tensor) -> Tensor:
        layers = self._numbers(r"mlp\.(\d+)\.weight")
        ranks = {self._weights[f"mlp.{layer}.weight"].ndim for layer in layers}
        if layers != list(range(0, 2 * len(layers), 2)) or ranks != {2}:
            raise _needs_export(
                "its actor is not linear layers with one activation between each two"
            )
        # An explicit network takes its own settings, with ELU as rsl_rl's default.
        settings = self._settings.get("network_cfg") or self._settings
        for layer in layers[:-1]:
            x = self._activated(self._linear(x, f"mlp.{layer}"), settings.get("activation", "elu"))
        x = self._linear(x, f"mlp.{layers[-1]}")
        return self._activated(x, settings.get("last_activation") or "identity")

    def _batch_norm(self, x: Tensor, name: str) -> Tensor:
        parts = ("weight", "bias", "running_mean", "running_var")
        weight, bias, mean, variance = (self._take(f"{name}.{part}") for part in parts)
        return batch_norm(self.graph, x, weight, bias, mean, variance)

    def _residual_mlp(self, x: Tensor) -> Tensor:
        x = self._linear(self._batch_norm(x, "mlp.input_norm"), "mlp.input_layer")
        for block in self._numbers(r"mlp\.blocks\.(\d+)\.linear1\.weight"):
            y = x
            for half in (1, 2):
                y = self._linear(y, f"mlp.blocks.{block}.linear{half}")
                y = self._activated(self._batch_norm(y, f"mlp.blocks.{block}.norm{half}"), "relu")
            x = add(self.graph, x, y)
        x = rms_norm(self.graph, x, x.shape[-1:], self._take("mlp.output_norm.weight"), 1e-6)
        return self._linear(x, "mlp.output_layer")

    def _mean_action(self, x: Tensor) -> Tensor:
        graph, distribution = self.graph, self._settings.get("distribution_cfg")
        has_std = self._settings.get("state_dependent_std") is True
        usual = "HeteroscedasticGaussianDistribution" if has_std else "GaussianDistribution"
        kind = _class_of(distribution, usual)
        if kind == "GaussianDistribution":
            return x
        # The other distributions' networks give two values for each action.
        first, second = chunk(graph, x, 2, 1)
        if kind == "HeteroscedasticGaussianDistribution":
            return first
        if kind == "SquashedGaussianDistribution":
            scaled = mul(graph, self._take("distribution.range_scale"), tanh(graph, first))
            return add(graph, self._take("distribution.range_offset"), scaled)
        if kind == "BetaDistribution":
            low, high = map(float, (distribution or {}).get("action_range", (-1, 1)))
            alpha, beta = (add(graph, self._activated(y, "softplus"), 1) for y in (first, second))
            mean = div(graph, alpha, add(graph, alpha, beta))
            return add(graph, mul(graph, mean, high - low), low)
        raise _needs_export(f"its actions follow a {kind[:80]}")
