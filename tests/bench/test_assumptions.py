"""What the terminal says was assumed is in every command's JSON and page too."""

import html
import json
from pathlib import Path

import pytest
from exports import GO2_RL_LAB, GO2_URDF, copy_of, edit

ONE_RUN = ("--tests=locomotion/backward_walk", "--repeats=1", "--videos=none")


@pytest.mark.parametrize(
    "command, flags, document",
    [
        ("bench scenarios", (*ONE_RUN, "--out=out"), "summary.json"),
        ("pick", ("--seeds=0", "--preflights=0", "--out=out"), "pick.json"),
        ("preflight", ("--out=out",), "preflight.json"),
        ("policies check", ("--quick",), None),
    ],
)
@pytest.mark.slow
def test_every_assumption_is_kept(mirror, cli, command, flags, document):
    def change(config):
        del config["commands"]
        config["fsm"] = {"passive": 1}
        if command == "preflight":  # A policy that falls has few trials.
            config["stiffness"] = [1] * 12

    edit(copy_of(mirror / GO2_RL_LAB) / "params/deploy.yaml", change)
    arguments = (*command.split(), "run", "--robot", mirror / GO2_URDF, "--jobs=1", "--json")
    _, out, err = cli(*arguments, *flags, expect=int(command == "preflight"))
    assumptions = json.loads(out)["assumptions"]
    assert {"assumed", "not_applied", "inferred", "changed"} <= {a["kind"] for a in assumptions}
    named = {line.partition(": ")[2] for line in err.splitlines() if line.startswith("  ")}
    assert len(named) > 5 and named <= {each["text"] for each in assumptions}
    if document:
        assert json.loads(Path("out", document).read_text())["assumptions"] == assumptions
        page = html.unescape(Path("out/report.html").read_text(encoding="utf-8"))
        assert all(each["text"] in page for each in assumptions)
