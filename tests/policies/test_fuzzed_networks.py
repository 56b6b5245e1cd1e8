"""A damaged TorchScript file or checkpoint runs, or is refused clearly."""

import io
import re
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from fuzzing import damaged, runs_or_is_refused, trying
from hypothesis import strategies as st
from test_checkpoints import LAYOUTS, Actor
from test_torchscript import Estimator, HistoryBuffer, Recurrent

from surefoot.policies.networks import Network, sidecar_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
]

MODULES = {"estimator": Estimator, "history": HistoryBuffer, "lstm": lambda: Recurrent(1)}
WORDS = [b"0", b"-1", b"10000000000", b"None", b"[]", b"self", b"inf", b"'x'", b"mul", b"repeat"]
WORDS += [b"forward", b"x", b"__import__", b"[[0]]"]


@cache
def members_of(kind):
    torch.manual_seed(0)
    file = io.BytesIO()
    if kind in MODULES:
        torch.jit.save(torch.jit.script(MODULES[kind]()), file)
    else:
        torch.save(LAYOUTS[kind](Actor(memory=torch.nn.GRU)), file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return file.getvalue()


def run(content):
    Path("agent.yaml").write_text("policy: {activation: elu}")
    (path := Path(f"{hash(content)}.pt")).write_bytes(content)

    def call():
        sidecar_files(path)
        network = Network(path)
        assert network(np.ones(network.input_widths[0])).shape == (network.output_width,)

    runs_or_is_refused(call)


@trying(50, st.sampled_from(["estimator", "lstm", "2", "5"]), st.data())
def test_damaged_bytes(kind, data):
    members = members_of(kind)
    names = [name for name in members if name.endswith(("data.pkl", "data/0"))]
    if name := data.draw(st.sampled_from([*names, None]), label="member"):
        run(zipped(members | {name: damaged(members[name], data.draw)}))
    else:
        run(damaged(zipped(members), data.draw))


@trying(15, st.sampled_from(list(MODULES)), st.data())
def test_altered_code(kind, data):
    """One word or number is replaced, so that the code still parses."""
    members = members_of(kind)
    # Torch numbers the file if the same process has scripted this class before.
    name = next(name for name in members if "test_torchscript" in name and name.endswith(".py"))
    source = members[name]
    words = list(re.compile(rb"\w+").finditer(source, source.index(b"def forward")))
    start, end = data.draw(st.sampled_from(words), label="word").span()
    new = data.draw(st.sampled_from(WORDS), label="replacement")
    run(zipped(members | {name: source[:start] + new + source[end:]}))
