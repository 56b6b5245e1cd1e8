"""The policies that Surefoot knows by name. Their weights are downloaded on first use."""

from functools import cache
from pathlib import Path
from typing import Any

from ..files import assets
from ..files.documents import read_yaml, validate, with_overrides
from ..files.errors import unknown_name
from ..sim.control import Role
from .schema import PolicyFile
from .source import PolicySource

FOLDER = Path(__file__).parent / "builtin"

# Best first, by the published tour. Those that it did not score follow their relatives.
NAMES = (
    "gr00t_wbc",
    "amo",
    "homie",
    "robomimic",
    "asap",
    "rl_mjlab",
    "holosoma",
    "holosoma_ppo",
    "run_residual",
    "rl_lab",
    "falcon",
    "openwbt",
    "rl_gym",
    "playground",
    "clobot",
    "holosoma_t1",
    "holosoma_t1_ppo",
    "wbc",
    "twist2",
    "holosoma_dance",
    "dance_102",
    "gangnam_style",
)
FOR_ARMS = ("expert", "small")
"""These are our own, and come with Surefoot."""


def document_of(name: str) -> dict[str, Any]:
    return with_parent(read_yaml(FOLDER / f"{name}.yaml"))


def with_parent(document: dict[str, Any]) -> dict[str, Any]:
    """Resolve `extends`, by which a file states only how it differs from a catalogue policy."""
    changes = dict(document)
    if (parent := changes.pop("extends", None)) is None:
        return document
    if parent not in NAMES:
        raise unknown_name("policy to extend", str(parent), NAMES)
    return with_overrides(document_of(parent), changes)


def select_wiring(document: dict[str, Any], *, published: bool) -> PolicyFile:
    """One wiring of a policy file: its makers', or that of the published benchmark."""
    file = validate(PolicyFile, document)
    changes = (file.published or {}) if published else {}
    return validate(PolicyFile, with_overrides(document, changes | {"published": None}))


@cache
def from_catalogue(name: str, *, published: bool = False) -> PolicySource:
    return PolicySource(label=name, file=select_wiring(document_of(name), published=published))


def first_available(family: str, role: Role = "walker") -> PolicySource:
    """The best that needs no download, or else the best that a package index alone can supply."""
    sources = [source for source in for_robot(family, role) if not source.file.unverified]
    at_hand = (source for source in sources if assets.is_available_offline(source.file.downloads))
    return next(at_hand, None) or next(s for s in sources if s.file.downloads[0].wheel)


def for_robot(family: str, role: Role = "walker", *, published: bool = False) -> list[PolicySource]:
    sources = [from_catalogue(name, published=published) for name in NAMES]
    return [source for source in sources if (source.file.robot, source.file.role) == (family, role)]
